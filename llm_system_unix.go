//go:build unix

// Mapping files and allocating memory on Unix.

package main

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

func llmMapFile(file *os.File, size int) ([]byte, error) {
	// Private, because some shared folders of virtual machines refuse shared mappings.
	data, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_PRIVATE)
	if err == nil && runtime.GOOS == "linux" {
		// A cold file is then read into huge pages, where the file system can do that.
		// Later runs map it in a few hundred faults instead of many thousands.
		const madviseHugePage = 14 // x/sys/unix has this name only on Linux
		_ = unix.Madvise(data, madviseHugePage)
	}
	return data, err
}

func llmUnmapFile(data []byte) error { return unix.Munmap(data) }

func llmAllocate(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func llmFree(memory []byte) { _ = unix.Munmap(memory) }
