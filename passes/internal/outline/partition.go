package outline

import (
	"math/bits"

	"wopt/internal/dense"
)

// partitioner groups places by key, in linear time.
type partitioner struct {
	keys []uint32 // the caller sets one for each place

	slots   []uint32 // a hash table of class numbers plus one
	classes []class
	moved   []place
}

// class is the places with one key.
type class struct{ key, start, size uint32 }

func (p *partitioner) resize(n int) []uint32 {
	if cap(p.keys) < n {
		p.keys, p.moved = make([]uint32, n, n+n/4), make([]place, n+n/4)
	}
	p.keys = p.keys[:n]
	return p.keys
}

// count returns the classes in order of appearance, without their starts,
// and replaces each key by its class's number.
func (p *partitioner) count() []class {
	classes := p.classes[:0]
	if len(p.keys) <= 8 {
		for i, key := range p.keys {
			n := 0
			for n < len(classes) && classes[n].key != key {
				n++
			}
			if n == len(classes) {
				classes = append(classes, class{key: key})
			}
			classes[n].size++
			p.keys[i] = uint32(n)
		}
		p.classes = classes
		return classes
	}
	width := bits.Len(uint(len(p.keys))) + 1
	p.slots = dense.Cleared(p.slots, 1<<width)
	slots, mask := p.slots, uint32(1)<<width-1
	for i, key := range p.keys {
		slot := key * 0x9e3779b1 >> (32 - width)
		for slots[slot] != 0 && classes[slots[slot]-1].key != key {
			slot = (slot + 1) & mask
		}
		if slots[slot] == 0 {
			classes = append(classes, class{key: key})
			slots[slot] = uint32(len(classes))
		}
		n := slots[slot] - 1
		classes[n].size++
		p.keys[i] = n
	}
	p.classes = classes
	return classes
}

// split brings together the places that share a key, keeping their order.
// The classes are valid until the partitioner is used again.
func (p *partitioner) split(places []place) []class {
	p.count()
	return p.arrange(places)
}

// arrange is the rest of split after count.
func (p *partitioner) arrange(places []place) []class {
	classes := p.classes
	if len(classes) == 1 {
		return classes
	}
	var end uint32
	for i := range classes {
		end += classes[i].size
		classes[i].start = end
	}
	for i := len(places) - 1; i >= 0; i-- {
		c := &classes[p.keys[i]]
		c.start--
		p.moved[c.start] = places[i]
	}
	copy(places, p.moved)
	return classes
}

func (c class) of(places []place) []place { return places[c.start : c.start+c.size] }
