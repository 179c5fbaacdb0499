package position

import (
	"cmp"
	"errors"
	"maps"
	"slices"
)

// Stored is the part of a Table that leads stack traces through shared code, in a form for a file.
// In it, positions count from 1 through Nodes, and 0 is none.
type Stored struct {
	// Nodes holds a call, an inner position, a copy, which counts from 1, and a merged position.
	// A node with none of them stands for an offset in the input.
	Nodes  [][4]int     `json:"nodes"`
	Copies []storedCopy `json:"copies"`
}

type storedCopy struct {
	Frameless bool     `json:"frameless,omitempty"`
	Pairs     [][2]int `json:"pairs"` // a position of the shared code, and the copy's own
}

// Store keeps those of positions that are in shared code or call it, and all that they lead to.
// It returns the number of each, or 0, and the input offset of each node that stands for one.
func (t *Table) Store(positions []uint32) (stored Stored, numbers []int, offsets []uint32) {
	s := storer{table: t, shared: t.involved(), numbers: map[uint32]int{}, copyNumbers: map[*Copy]int{}}
	numbers = make([]int, len(positions))
	for i, pos := range positions {
		if s.shared[pos] {
			numbers[i] = s.number(pos)
		}
	}
	// A copy's own positions may be those of other shared code.
	for before := -1; before != len(s.Nodes); {
		before = len(s.Nodes)
		for i := 0; i < len(s.copies); i++ {
			s.pair(i)
		}
	}
	return s.Stored, numbers, s.offsets
}

// involved returns the positions that are in shared code, call it, or are made of such positions.
func (t *Table) involved() map[uint32]bool {
	set, bodies := map[uint32]bool{}, map[*Body]bool{}
	for _, n := range t.nodes {
		if n.copy != nil && !bodies[n.copy.Body] {
			bodies[n.copy.Body] = true
			for pos := range n.copy.Body.index {
				set[pos] = true
			}
		}
	}
	for i, n := range t.nodes { // each follows its parts
		if n.copy != nil || n.also != 0 || set[n.call] || set[n.inner] {
			set[firstNode+uint32(i)] = true
		}
	}
	return set
}

type storer struct {
	Stored
	table       *Table
	shared      map[uint32]bool
	numbers     map[uint32]int
	offsets     []uint32
	copyNumbers map[*Copy]int
	copies      []*Copy
	unpaired    [][]uint32 // by copy: the positions of its body that nothing has led to yet
}

func (s *storer) number(pos uint32) int {
	if pos == 0 || s.numbers[pos] != 0 {
		return s.numbers[pos]
	}
	n, offset := s.table.node(pos), pos
	if pos >= firstNode {
		offset = 0
	}
	if c := n.copy; c != nil && s.copyNumbers[c] == 0 {
		index := c.Body.index
		s.unpaired = append(s.unpaired, slices.SortedFunc(maps.Keys(index), func(a, b uint32) int { return cmp.Compare(index[a], index[b]) }))
		s.copies, s.Copies = append(s.copies, c), append(s.Copies, storedCopy{Frameless: c.Frameless})
		s.copyNumbers[c] = len(s.copies)
	}
	stored := [4]int{s.number(n.call), s.number(n.inner), s.copyNumbers[n.copy], s.number(n.also)}
	s.Nodes, s.offsets = append(s.Nodes, stored), append(s.offsets, offset)
	s.numbers[pos] = len(s.Nodes)
	return len(s.Nodes)
}

func (s *storer) pair(i int) {
	c := s.copies[i]
	left := slices.DeleteFunc(s.unpaired[i], func(pos uint32) bool {
		shared := s.numbers[pos]
		if shared != 0 {
			own := s.number(c.Positions[c.Body.index[pos]])
			s.Copies[i].Pairs = append(s.Copies[i].Pairs, [2]int{shared, own})
		}
		return shared != 0
	})
	s.unpaired[i] = left
}

// Load undoes Store. It returns the position for each number. A node that stood
// for an offset in the input becomes an offset equal to its number.
func (s *Stored) Load() (*Table, []uint32, error) {
	t, positions := &Table{nodes: make([]node, len(s.Nodes))}, make([]uint32, len(s.Nodes)+1)
	for i, n := range s.Nodes {
		if positions[i+1] = uint32(i + 1); n != [4]int{} {
			positions[i+1] = firstNode + uint32(i)
		}
	}
	var err error
	within := func(number, last int) int {
		if number < 0 || number > last {
			err = errors.New("a number is out of range")
			return 0
		}
		return number
	}
	at := func(number int) uint32 { return positions[within(number, len(s.Nodes))] }
	copies := []*Copy{nil}
	for _, stored := range s.Copies {
		c := &Copy{Body: &Body{index: map[uint32]int{}}, Frameless: stored.Frameless}
		for i, pair := range stored.Pairs {
			c.Body.index[at(pair[0])], c.Positions = i, append(c.Positions, at(pair[1]))
		}
		copies = append(copies, c)
	}
	for i, n := range s.Nodes {
		t.nodes[i] = node{call: at(n[0]), inner: at(n[1]), copy: copies[within(n[2], len(s.Copies))], also: at(n[3])}
	}
	return t, positions, err
}
