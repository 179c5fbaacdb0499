package dense

import "math/bits"

// Marks is a set of small numbers that gives them back in rising order, in time
// that grows with their count and only slightly with their spread.
type Marks struct {
	words []uint64
	used  []uint64 // one bit for each word that may hold a mark
}

// Reset empties the set and makes room for the numbers below n.
func (m *Marks) Reset(n int) {
	m.words, m.used = Cleared(m.words, n/64+1), Cleared(m.used, n/64/64+1)
}

// Add puts i in the set, and reports whether it is new there.
func (m *Marks) Add(i uint32) bool {
	word, bit := &m.words[i/64], uint64(1)<<(i%64)
	if *word&bit != 0 {
		return false
	}
	*word |= bit
	m.used[i/64/64] |= 1 << (i / 64 % 64)
	return true
}

// Remove takes i out of the set.
func (m *Marks) Remove(i uint32) { m.words[i/64] &^= 1 << (i % 64) }

// Drain empties the set, and appends its numbers to list in rising order.
func (m *Marks) Drain(list []uint32) []uint32 {
	for group, used := range m.used {
		for m.used[group] = 0; used != 0; used &= used - 1 {
			at := group*64 + bits.TrailingZeros64(used)
			for word := m.words[at]; word != 0; word &= word - 1 {
				list = append(list, uint32(at*64+bits.TrailingZeros64(word)))
			}
			m.words[at] = 0
		}
	}
	return list
}
