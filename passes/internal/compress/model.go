package compress

import (
	"encoding/binary"
	"math/bits"
	"sync"
)

// model estimates what bytes cost a compressor of the LZ family. Its output grows with the number of distinct
// short strings in its input, so the model counts the n-grams of all code. One that occurs elsewhere is
// part of a match, and the more often it does, the nearer that match is and the longer it can be.
type model struct {
	counts []uint16 // by hash; an overflow wraps, and only misjudges one gram
	shift  uint
	worths *[1 << 16]int16
}

// gramLength is in bytes: about the shortest match that pays at any distance.
const gramLength = 5

// margin is the zeros on each side of a text, so that every gram can be read as a word.
const margin = 8

// worths gives, by how often a gram occurs elsewhere, what it saves. One first repeat is worth about 100.
var worths = sync.OnceValue(func() *[1 << 16]int16 {
	t := new([1 << 16]int16)
	for n := 1; n < len(t); n++ {
		// Integers keep the output the same on every machine. The second term is a logarithm.
		high := bits.Len(uint(n+1)) - 1
		t[n] = int16(150*n/(n+1) + 40*(high<<high+n+1-1<<high)>>high)
	}
	return t
})

func newModel(codeSize int) *model {
	n := min(bits.Len(uint(codeSize))+3, 24)
	return &model{counts: make([]uint16, 1<<n), shift: uint(64 - n), worths: worths()}
}

// gram is the hash of a string in which some bytes are left open: base, plus factor times their value.
type gram struct{ base, factor uint64 }

// word returns the gram of text at an offset.
func word(text []byte, from int) uint64 {
	return binary.LittleEndian.Uint64(text[from:]) & (1<<(8*gramLength) - 1)
}

// across appends the grams of text that hold any byte from start up to end.
func across(list []gram, text []byte, start, end int) []gram {
	for from := start - gramLength + 1; from < end; from++ {
		list = append(list, gram{base: word(text, from) * multiplier})
	}
	return list
}

// around appends the grams of text that hold any of the bytes at the rising offsets, and leaves those open.
func around(list []gram, text []byte, offsets []int) []gram {
	from := 0
	for i, offset := range offsets {
		for from = max(from, offset-gramLength+1); from <= offset; from++ {
			var ones uint64
			for j := i; j < len(offsets) && offsets[j] < from+gramLength; j++ {
				ones |= 1 << (8 * (offsets[j] - from))
			}
			list = append(list, gram{(word(text, from) - ones*uint64(text[offset])) * multiplier, ones * multiplier})
		}
	}
	return list
}

// learn counts all the grams of a text.
func (m *model) learn(text []byte) {
	for from := margin - gramLength + 1; from < len(text)-margin; from++ {
		*m.count(gram{base: word(text, from) * multiplier}, 0)++
	}
}

func (m *model) count(g gram, open uint8) *uint16 {
	return &m.counts[(g.base+g.factor*uint64(open))>>m.shift]
}

func (m *model) add(grams []gram, open uint8) {
	for _, g := range grams {
		*m.count(g, open)++
	}
}

func (m *model) remove(grams []gram, open uint8) {
	for _, g := range grams {
		*m.count(g, open)--
	}
}

// worth returns what grams would save, if they were added.
func (m *model) worth(grams []gram, open uint8) (sum int) {
	for _, g := range grams {
		sum += int(m.worths[*m.count(g, open)])
	}
	return sum
}
