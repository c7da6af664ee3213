//go:build unix && !linux

package main

func llmPreferHugePages([]byte) {}
