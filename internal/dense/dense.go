// Package dense has the containers that suit small, dense ids: slices that are
// reused from one function to the next, and a union-find.
package dense

// Cleared returns n zero elements, in buf's storage if it is large enough.
func Cleared[T any](buf []T, n int) []T {
	if cap(buf) < n {
		return make([]T, n, n+n/8)
	}
	buf = buf[:n]
	clear(buf)
	return buf
}

// Grown returns buf extended with zero elements to at least n.
func Grown[T any](buf []T, n int) []T {
	if n <= len(buf) {
		return buf
	}
	return append(buf, make([]T, n-len(buf))...)
}

// Reserved returns buf emptied, with room for n elements and for some growth.
// Growing a long slice by append would leave several times its size as garbage.
func Reserved[T any](buf []T, n int) []T {
	if n += n / 4; cap(buf) < n {
		return make([]T, 0, n+n/8)
	}
	return buf[:0]
}

// Pop removes and returns the last element of *stack.
func Pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	top := (*stack)[last]
	*stack = (*stack)[:last]
	return top
}

// Last returns the last element of s.
func Last[T any](s []T) *T { return &s[len(s)-1] }

// Sets is a union-find over the ids below some bound.
type Sets[ID ~uint32] struct{ parent []ID }

// Reset puts each id below n in a set of its own.
func (s *Sets[ID]) Reset(n int) {
	s.parent = Cleared(s.parent, n)
	for i := range s.parent {
		s.parent[i] = ID(i)
	}
}

// Find returns the id that stands for x's set.
func (s *Sets[ID]) Find(x ID) ID {
	for s.parent[x] != x {
		s.parent[x] = s.parent[s.parent[x]]
		x = s.parent[x]
	}
	return x
}

// Merge adds x's set to that of into, whose representative stays.
func (s *Sets[ID]) Merge(x, into ID) { s.parent[s.Find(x)] = s.Find(into) }

// Groups holds a list of items for each key. Add all items, call Seal, then read.
type Groups[Key ~uint32, Item any] struct {
	keys   []Key
	added  []Item
	start  []uint32
	sorted []Item
}

// Reset empties every list.
func (g *Groups[Key, Item]) Reset() { g.keys, g.added = g.keys[:0], g.added[:0] }

// Reserve is Reset, with room for n items.
func (g *Groups[Key, Item]) Reserve(n int) {
	g.keys, g.added = Reserved(g.keys, n), Reserved(g.added, n)
}

// Add appends item to key's list.
func (g *Groups[Key, Item]) Add(key Key, item Item) {
	g.keys, g.added = append(g.keys, key), append(g.added, item)
}

// Seal makes the lists of all keys below n readable.
func (g *Groups[Key, Item]) Seal(n int) {
	g.start = Cleared(g.start, n+2)
	for _, key := range g.keys {
		g.start[key+2]++
	}
	for i := 2; i < len(g.start); i++ {
		g.start[i] += g.start[i-1]
	}
	g.sorted = Cleared(g.sorted, len(g.added))
	for i, key := range g.keys {
		g.sorted[g.start[key+1]] = g.added[i]
		g.start[key+1]++
	}
}

// Of returns key's items in the order they were added.
func (g *Groups[Key, Item]) Of(key Key) []Item { return g.sorted[g.start[key]:g.start[key+1]] }

// Arena hands out slices from a few large chunks, which Reset reuses.
type Arena[T any] struct{ free, chunk []T }

// Reset makes every slice handed out so far invalid.
func (a *Arena[T]) Reset() { a.free = a.chunk }

// Make returns an empty slice with room for n elements.
func (a *Arena[T]) Make(n int) []T {
	if len(a.free) < n {
		a.chunk = make([]T, max(2*len(a.chunk), n, 256))
		a.free = a.chunk
	}
	s := a.free[:0:n]
	a.free = a.free[n:]
	return s
}

// Append is append for slices that live in the arena.
func (a *Arena[T]) Append(s []T, more ...T) []T {
	if len(s)+len(more) > cap(s) {
		s = append(a.Make(max(2*cap(s), len(s)+len(more))), s...)
	}
	return append(s, more...)
}

// Iota returns the ids below n, in order.
func Iota[ID ~uint32](n int) []ID {
	list := make([]ID, n)
	for i := range list {
		list[i] = ID(i)
	}
	return list
}

// Stamps is a set of ids that is emptied in constant time. Call Reset before the first use.
type Stamps[ID ~uint32] struct {
	marks []uint64
	now   uint64
}

// Reset empties the set.
func (s *Stamps[ID]) Reset() { s.now++ }

// Has reports whether id is in the set.
func (s *Stamps[ID]) Has(id ID) bool { return int(id) < len(s.marks) && s.marks[id] == s.now }

// Add puts id in the set.
func (s *Stamps[ID]) Add(id ID) {
	s.marks = Grown(s.marks, int(id)+1)
	s.marks[id] = s.now
}
