package link

import (
	"encoding/binary"
	"fmt"
	"slices"

	"wopt/check/internal/seeded"
	"wopt/internal/format/recording"
	"wopt/wasm"
)

// Variant picks the mock memories, tables, globals and tags.
type Variant uint64

// The variants with a purpose. Any later one is like Aliased without the
// aliasing, with other values.
const (
	// Plain gives each import an object of its own, empty and of the least size.
	Plain Variant = iota
	// Aliased gives imports of one type the same object, larger than asked for and not empty.
	Aliased
	// Unfitting moves the segments whose offsets are imported out of bounds.
	Unfitting
	// FirstRecorded and those after it stand for linkings.
	FirstRecorded Variant = 1 << 32
)

const (
	stackPages  = 2  // given to a module that imports its stack pointer
	filledPages = 16 // how much of an imported memory is not empty
)

// mocks makes the imported state. It decides by names and types, never by indices.
type mocks struct {
	variant Variant
	offsets map[key]bool // the imported globals that place segments
	stack   bool         // the stack pointer is imported

	linking *Linking // nil unless a real host is followed
	given   map[key]*recording.Event
}

func newMocks(v Variant, p *Pair) *mocks {
	h := &mocks{variant: v, offsets: map[key]bool{}}
	for _, f := range []*face{p.a, p.b} {
		placing := map[uint32]bool{}
		note := func(offset wasm.ConstExpr) {
			for _, in := range offset {
				if in.Op == wasm.GlobalGet {
					placing[in.A] = true
				}
			}
		}
		for i := range f.m.Datas {
			note(f.m.Datas[i].Offset)
		}
		for i := range f.m.Elems {
			note(f.m.Elems[i].Offset)
		}
		for _, p := range f.imports {
			if p.kind == wasm.ExternGlobal && placing[p.index] {
				h.offsets[p.key()] = true
			}
			h.stack = h.stack || p.name == "__stack_pointer"
		}
	}
	return h
}

// object returns a name for the object that an import gets.
func (h *mocks) object(m *wasm.Module, p port) key {
	if h.variant == Aliased && (p.kind != wasm.ExternGlobal || m.Globals[p.index].Mutable && !isLinkerGlobal(p)) {
		return key{typ: p.typ}
	}
	return p.key()
}

func isLinkerGlobal(p port) bool {
	return p.name == "__stack_pointer" || p.module == "GOT.mem" || p.module == "GOT.func"
}

// supply turns the imported state into definitions.
func (h *mocks) supply(s *Side, imports []port) error {
	m, first := s.Module, map[key]uint32{}
	constants := map[wasm.GlobalIdx]wasm.ConstExpr{}
	for _, p := range imports {
		if p.kind == wasm.ExternFunc {
			continue
		}
		object := h.object(m, p)
		if index, ok := first[object]; ok {
			s.alias(p.kind.Space(), p.index, index)
		} else {
			first[object] = p.index
		}
		if err := h.define(s, p, object); err != nil {
			return fmt.Errorf("no mock can be made for the import %q: %w", p.importName(), err)
		}
		if h.linking != nil {
			h.give(s, p)
		}
		if p.kind == wasm.ExternGlobal && m.Globals[p.index].Import == nil {
			constants[wasm.GlobalIdx(p.index)] = m.Globals[p.index].Init
		}
	}
	inlineGlobals(m, constants)
	if len(s.Objects) > 0 {
		s.putImportsFirst()
	}
	m.MapIndices(s.Alias.Map)
	return nil
}

func (s *Side) alias(space wasm.Space, from, to uint32) {
	for len(s.Alias[space]) < s.Module.Len(space) {
		s.Alias[space] = append(s.Alias[space], uint32(len(s.Alias[space])))
	}
	s.Alias[space][from] = to
}

func (h *mocks) define(s *Side, p port, object key) (err error) {
	switch m := s.Module; p.kind {
	case wasm.ExternMemory:
		m.Memories[p.index].Import = nil
	case wasm.ExternTag:
		m.Tags[p.index].Import = nil
	case wasm.ExternTable:
		t := &m.Tables[p.index]
		if t.Import = nil; !t.Type.Nullable() {
			t.Init, err = Default(m, t.Type)
		}
	case wasm.ExternGlobal:
		g := &m.Globals[p.index]
		value := h.value(p, object, g.Type)
		if g.Import = nil; !g.Type.IsRef() {
			g.Init = wasm.ConstExpr{Constant(g.Type, value)}
			return nil
		}
		if g.Type == wasm.ExternRef && g.Mutable && h.linking == nil {
			s.Externs = append(s.Externs, Extern{wasm.GlobalIdx(p.index), value.Low})
		}
		g.Init, err = Default(m, g.Type)
	}
	return err
}

// value picks the first value of an imported global.
func (h *mocks) value(p port, object key, t wasm.ValType) seeded.Value {
	r := seeded.Rand(seeded.Mix(seeded.Hash(object.module+"."+object.name+object.typ), uint64(h.variant)))
	switch {
	case t != wasm.I32 && t != wasm.I64:
		return r.Value(t)
	case h.offsets[p.key()] && h.variant == Unfitting:
		return seeded.Value{Low: 1 << 31}
	case p.name == "__stack_pointer":
		return seeded.Value{Low: stackPages * wasm.PageSize}
	case p.name == "__memory_base" && h.stack:
		return seeded.Value{Low: stackPages * wasm.PageSize}
	case p.module == "GOT.mem":
		return seeded.Value{Low: uint64(1024 + 16*r.Below(1024))}
	case h.offsets[p.key()] && h.variant == Plain:
		return seeded.Value{}
	case h.offsets[p.key()]:
		return seeded.Value{Low: uint64(1 + r.Below(2))}
	case h.variant == Plain:
		return seeded.Value{Low: uint64(1 + r.Below(64))}
	}
	return r.Value(t)
}

// enlarge grows the imported memories and tables alike on both sides: to hold
// the segments, and beyond that unless the variant is plain.
func (h *mocks) enlarge(a, b *Side) {
	if h.variant == Unfitting || h.linking != nil {
		return
	}
	const mostRoom = 1 << 12
	grow := func(la, lb *wasm.Limits, need uint64) {
		size := la.Min
		if h.variant != Plain {
			size++
		}
		if need <= mostRoom {
			size = max(size, need)
		}
		if la.HasMax {
			size = min(size, la.Max)
		}
		la.Min, lb.Min = size, size
	}
	for i, item := range a.Memories {
		if other := b.Memories[i].Index; item.Visibility == Imported && isFirst(a.Memories, i) {
			need := (h.movableEnd(a.dataEnd(item.Index), b.dataEnd(other)) + wasm.PageSize - 1) / wasm.PageSize
			if h.stack {
				need = max(need, stackPages) + 1
			}
			grow(&a.Module.Memories[item.Index].Limits, &b.Module.Memories[other].Limits, need)
		}
	}
	for i, item := range a.Tables {
		if other := b.Tables[i].Index; item.Visibility == Imported && isFirst(a.Tables, i) {
			need := h.movableEnd(a.elemEnd(item.Index), b.elemEnd(other))
			grow(&a.Module.Tables[item.Index].Limits, &b.Module.Tables[other].Limits, need)
		}
	}
}

// movableEnd says how far the segments reach. The plain variant makes room only
// for those that it placed itself.
func (h *mocks) movableEnd(a, b uint64) uint64 {
	if h.variant == Plain && len(h.offsets) == 0 {
		return 0
	}
	return max(a, b)
}

// isFirst reports whether no earlier item is the same object as item i.
func isFirst(items []Item, i int) bool {
	return !slices.ContainsFunc(items[:i], func(item Item) bool { return item.Index == items[i].Index })
}

// fill gives the imported memories contents, so that a lost zero shows.
func (h *mocks) fill(s *Side) {
	for i, item := range s.Memories {
		if h.variant == Plain || h.linking != nil || item.Visibility != Imported || !isFirst(s.Memories, i) {
			continue
		}
		r := seeded.Rand(seeded.Mix(seeded.Hash(item.Name), uint64(h.variant)))
		bytes := make([]byte, min(s.Module.Memories[item.Index].Limits.Min, filledPages)*wasm.PageSize)
		for at := 0; at < len(bytes); at += 8 {
			binary.LittleEndian.PutUint64(bytes[at:], r.Uint64()|0x0101010101010101)
		}
		s.Data = append(s.Data, Placed{wasm.MemoryIdx(item.Index), 0, bytes})
	}
}
