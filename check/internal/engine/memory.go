package engine

import (
	"cmp"
	"fmt"

	"github.com/tetratelabs/wazero/experimental"
)

// linearMemory lends one buffer to instance after instance. Past its length it holds zeros.
type linearMemory struct {
	bytes    []byte
	most     uint64
	shrinkTo uint64 // if not zero, the size to take in place of the one asked for
}

func (m *linearMemory) Allocate(_, most uint64) experimental.LinearMemory {
	m.most = most
	return m
}

// Reallocate panics where it fails, which wazero turns into an error. A
// memory.grow that failed on one side would look like a difference.
func (m *linearMemory) Reallocate(size uint64) []byte {
	if size = cmp.Or(m.shrinkTo, size); size > uint64(cap(m.bytes)) {
		// Room to spare costs only addresses, but those may be limited too.
		const mostSpare = 64 << 20
		grown, err := growPages(m.bytes, min(m.most, size+min(size, mostSpare)))
		if err != nil {
			panic(fmt.Errorf("no room for a memory of %d bytes: %w", size, err))
		}
		m.bytes = grown
	}
	m.bytes = m.bytes[:size]
	return m.bytes
}

// Free does nothing, since wazero also calls it for a module that only imports the memory.
func (m *linearMemory) Free() {}

func (m *linearMemory) release() {
	// Clearing is quicker than mapping anew, but touches every page.
	const mostCleared = 4 << 20
	if cap(m.bytes) <= mostCleared {
		clear(m.bytes)
		m.bytes = m.bytes[:0]
	} else {
		m.close()
	}
}

func (m *linearMemory) close() {
	freePages(m.bytes)
	m.bytes = nil
}
