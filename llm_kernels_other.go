//go:build !amd64 && !arm64

package main

func llmAssemblyLevels() []*llmKernels { return nil }
