package engine

import "golang.org/x/sys/unix"

// growPages returns a buffer with the bytes of old and then zeros. It lies
// outside Go's heap, so only the pages that are touched take memory.
func growPages(old []byte, size uint64) ([]byte, error) {
	if old == nil {
		return unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	}
	return unix.Mremap(old[:cap(old)], int(size), unix.MREMAP_MAYMOVE)
}

func freePages(old []byte) {
	if old != nil {
		_ = unix.Munmap(old[:cap(old)]) // it is a whole mapping, so this cannot fail
	}
}
