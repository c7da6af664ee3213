//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func llmMapFile(file *os.File, size int) ([]byte, error) {
	// Private, because some shared folders of virtual machines refuse shared mappings.
	data, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_PRIVATE)
	if errors.Is(err, unix.ENOMEM) {
		return nil, llmNoMemory("the model", int64(size))
	} else if err != nil {
		return nil, fmt.Errorf("cannot map the file: %w", err)
	}
	llmPreferHugePages(data)
	return data, nil
}

func llmUnmapFile(data []byte) error { return unix.Munmap(data) }

func llmAllocate(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func llmFree(memory []byte) { _ = unix.Munmap(memory) }
