package wasm

// bottomHeap is below every heap type. Only unreachable code has references to it.
const bottomHeap HeapType = 0

// Subtyping compares the types of one module. It is safe for concurrent use. A
// type that is added to the module later equals only itself; after types are
// changed or renumbered, a new Subtyping is needed.
type Subtyping struct {
	m         *Module
	canonical []TypeIdx
}

// NewSubtyping returns the relations between the types of m, which must be valid.
func NewSubtyping(m *Module) *Subtyping {
	s := &Subtyping{m: m, canonical: make([]TypeIdx, 0, len(m.Types))}
	seen := make(map[string]TypeIdx, len(m.Types))
	var key []byte
	for start := TypeIdx(0); int(start) < len(m.Types); {
		end := m.GroupEnd(start)
		key = s.appendShape(key[:0], start, end)
		first, ok := seen[string(key)]
		if !ok {
			first, seen[string(key)] = start, start
		}
		for ; start < end; start, first = start+1, first+1 {
			s.canonical = append(s.canonical, first)
		}
	}
	return s
}

// appendShape encodes a recursive group so that equivalent groups get equal
// bytes: its own types by their place in it, earlier ones by their canonical index.
func (s *Subtyping) appendShape(b []byte, start, end TypeIdx) []byte {
	relative := func(_ Space, index uint32) uint32 {
		if TypeIdx(index) >= start {
			return index - uint32(start)
		}
		return uint32(end - start + s.canonical[index])
	}
	for _, t := range s.m.Types[start:end] {
		t.MapIndices(relative)
		b = appendType(b, &t)
	}
	return b
}

// Canonical returns the first type of the module that is equivalent to t.
// Casts and call_indirect cannot tell equivalent types apart.
func (s *Subtyping) Canonical(t TypeIdx) TypeIdx {
	if int(t) < len(s.canonical) {
		return s.canonical[t]
	}
	return t
}

// Equal reports whether a and b are equivalent.
func (s *Subtyping) Equal(a, b ValType) bool { return s.IsSubtype(a, b) && s.IsSubtype(b, a) }

// IsSubtype reports whether a value of type a may stand where b is expected.
func (s *Subtyping) IsSubtype(a, b ValType) bool {
	return a == b || a.IsRef() && b.IsRef() && (b.Nullable() || !a.Nullable()) && s.IsSubheap(a.Heap(), b.Heap())
}

// IsSubheap reports whether the heap type a is b or lies below it.
func (s *Subtyping) IsSubheap(a, b HeapType) bool {
	switch a {
	case bottomHeap:
		return true
	case HeapNone, HeapNoFunc, HeapNoExtern, HeapNoExn:
		return s.m.TopHeap(a) == s.m.TopHeap(b)
	}
	for a, b = s.canonicalHeap(a), s.canonicalHeap(b); a != b; {
		parent := s.parent(a)
		if parent == a {
			return false
		}
		a = parent
	}
	return true
}

// Join returns the least type above both a and b, or false if there is none.
func (s *Subtyping) Join(a, b ValType) (ValType, bool) {
	if a == b {
		return a, true
	}
	if !a.IsRef() || !b.IsRef() || s.m.TopHeap(a.Heap()) != s.m.TopHeap(b.Heap()) {
		return 0, false
	}
	h := a.Heap()
	if s.IsSubheap(h, b.Heap()) {
		h = b.Heap()
	}
	for !s.IsSubheap(b.Heap(), h) {
		h = s.parent(h)
	}
	return RefTo(h, a.Nullable() || b.Nullable()), true
}

func (s *Subtyping) canonicalHeap(h HeapType) HeapType {
	if t, ok := h.Defined(); ok {
		return DefinedHeap(s.Canonical(t))
	}
	return h
}

// parent returns the canonical heap type just above h, or h if there is not exactly one.
func (s *Subtyping) parent(h HeapType) HeapType {
	if index, ok := h.Defined(); ok {
		t := &s.m.Types[index]
		if len(t.Supers) > 0 {
			return DefinedHeap(s.Canonical(t.Supers[0]))
		}
		return [...]HeapType{FuncKind: HeapFunc, StructKind: HeapStruct, ArrayKind: HeapArray}[t.Kind]
	}
	switch h {
	case HeapStruct, HeapArray, HeapI31:
		return HeapEq
	case HeapEq:
		return HeapAny
	}
	return h
}

func (s *Subtyping) allSubtypes(a, b []ValType) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if !s.IsSubtype(a[i], b[i]) {
			return false
		}
	}
	return true
}

// extends reports whether t may declare super as its supertype.
func (s *Subtyping) extends(t, super *Type) bool {
	if t.Kind != super.Kind || len(t.Fields) < len(super.Fields) {
		return false
	}
	for i, above := range super.Fields {
		field := t.Fields[i]
		if field.Mutable != above.Mutable || !s.IsSubtype(field.Type, above.Type) ||
			field.Mutable && !s.IsSubtype(above.Type, field.Type) {
			return false
		}
	}
	return s.allSubtypes(super.Params, t.Params) && s.allSubtypes(t.Results, super.Results)
}
