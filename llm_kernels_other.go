//go:build !amd64 && !arm64

// Other CPUs have only the portable level.

package main

func llmAssemblyLevels() []*llmKernels { return nil }
