package machine

import (
	"bytes"
	"fmt"
	"slices"

	"wopt/check/internal/engine"
	"wopt/check/internal/harness"
	"wopt/check/internal/seeded"
)

const chunkSize = harness.ChunkSize

var zeroChunk = make([]byte, chunkSize)

// memory follows a guest's memory by chunks, so that hashing and restoring it
// cost only as much as was written.
type memory struct {
	instance engine.Instance
	index    int
	base     uint64 // where the guest's address 0 lies

	chunks  []chunk
	sum     uint64   // of the chunks' terms
	stale   []uint32 // written since they were hashed
	touched []uint32 // written since the snapshot

	savedSize, savedSum uint64

	addresses []uint64 // scratch
}

type chunk struct {
	term, savedTerm uint64 // its share of the sum; zero for zeros
	saved           []byte // nil for zeros
	stale, touched  bool
}

func (m *memory) size() uint64 { return m.instance.Size(m.index) - m.base }

func (m *memory) holds(address, length uint64) bool {
	size := m.size()
	return address <= size && length <= size-address
}

func (m *memory) Read(address, length uint64) ([]byte, bool) {
	if !m.holds(address, length) {
		return nil, false
	}
	return m.instance.Read(m.index, m.base+address, length), true
}

func (m *memory) Write(address uint64, data []byte) bool {
	if !m.holds(address, uint64(len(data))) {
		return false
	}
	if len(data) > 0 {
		m.instance.Write(m.index, m.base+address, data)
		m.cover()
		for c := address / chunkSize; c <= (address+uint64(len(data))-1)/chunkSize; c++ {
			m.mark(uint32(c))
		}
	}
	return true
}

func (m *memory) grow(pages uint32) error {
	_, err := m.instance.Call(fmt.Sprint(harness.Grow, m.index), pages)
	return err
}

// cover keeps up with growth.
func (m *memory) cover() {
	if n := int(m.size() / chunkSize); n > len(m.chunks) {
		m.chunks = append(m.chunks, make([]chunk, n-len(m.chunks))...)
	}
}

func (m *memory) mark(index uint32) {
	if int(index) >= len(m.chunks) {
		return
	}
	c := &m.chunks[index]
	if !c.stale {
		c.stale, m.stale = true, append(m.stale, index)
	}
	if !c.touched {
		c.touched, m.touched = true, append(m.touched, index)
	}
}

// readMarks takes in and clears the guest's dirty map.
func (m *memory) readMarks() {
	m.cover()
	drain(m.instance, m.index, 0, len(m.chunks)+1, func(index uint32) {
		m.mark(index)
		m.mark(index + 1)
	})
}

// drain visits the bytes that are 1 in a map of the private area, and clears them.
func drain(instance engine.Instance, memory int, address uint64, length int, visit func(index uint32)) {
	marks := instance.Read(memory, address, uint64(length))
	first, last := bytes.IndexByte(marks, 1), 0
	for next := first; next >= 0; next = bytes.IndexByte(marks[last:], 1) {
		last += next + 1
		visit(uint32(last - 1))
	}
	for ; first >= 0 && first < last; first += chunkSize {
		instance.Write(memory, address+uint64(first), zeroChunk[:min(chunkSize, last-first)])
	}
}

func (m *memory) chunkBytes(index uint32) []byte {
	return m.instance.Read(m.index, m.base+uint64(index)*chunkSize, chunkSize)
}

func (m *memory) digest() uint64 {
	m.readMarks()
	m.addresses = m.addresses[:0]
	for _, index := range m.stale {
		m.addresses = append(m.addresses, m.base+uint64(index)*chunkSize)
	}
	for i, term := range m.instance.Hash(m.index, m.addresses, chunkSize) {
		c := &m.chunks[m.stale[i]]
		if term != 0 {
			term = seeded.Mix(term, uint64(m.stale[i]))
		}
		m.sum += term - c.term
		c.term, c.stale = term, false
	}
	m.stale = m.stale[:0]
	return seeded.Mix(m.sum, uint64(len(m.chunks)))
}

func (m *memory) takeSnapshot() {
	m.digest()
	for _, index := range m.touched {
		c := &m.chunks[index]
		if c.savedTerm, c.touched = c.term, false; c.term != 0 {
			c.saved = slices.Clone(m.chunkBytes(index))
		}
	}
	m.touched, m.savedSize, m.savedSum = m.touched[:0], m.size(), m.sum
}

// restore goes back to the snapshot. It fails if the memory has grown and the engine cannot undo that.
func (m *memory) restore() bool {
	m.readMarks()
	for _, index := range m.touched {
		c := &m.chunks[index]
		if saved := c.saved; c.stale || c.term != c.savedTerm {
			if saved == nil {
				saved = zeroChunk
			}
			m.instance.Write(m.index, m.base+uint64(index)*chunkSize, saved)
		}
		c.term, c.stale, c.touched = c.savedTerm, false, false
	}
	m.stale, m.touched, m.sum = m.stale[:0], m.touched[:0], m.savedSum
	m.chunks = m.chunks[:m.savedSize/chunkSize]
	return m.size() == m.savedSize || m.instance.Shrink(m.index, m.base+m.savedSize)
}

// firstDifference returns the lowest address at which two memories of one size differ.
func (m *memory) firstDifference(other *memory) (address uint64, a, b byte, found bool) {
	for index := range uint32(len(m.chunks)) {
		if m.chunks[index].term == other.chunks[index].term {
			continue
		}
		own, others := m.chunkBytes(index), other.chunkBytes(index)
		for i := range own {
			if own[i] != others[i] {
				return uint64(index)*chunkSize + uint64(i), own[i], others[i], true
			}
		}
	}
	return 0, 0, 0, false
}
