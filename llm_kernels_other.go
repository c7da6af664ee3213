//go:build !amd64

package main

func llmAssemblyLevels() []*llmKernels { return nil }
