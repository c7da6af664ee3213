package main

import "golang.org/x/sys/unix"

// llmPreferHugePages has a cold file read into huge pages, where the file system can.
// Later runs then map it in a few hundred faults instead of many thousands.
func llmPreferHugePages(data []byte) { _ = unix.Madvise(data, unix.MADV_HUGEPAGE) }
