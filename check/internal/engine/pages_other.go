//go:build !linux

package engine

// growPages returns a buffer with the bytes of old and then zeros.
func growPages(old []byte, size uint64) ([]byte, error) {
	return append(make([]byte, 0, size), old...), nil
}

func freePages([]byte) {}
