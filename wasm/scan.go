package wasm

import (
	"bytes"
	"iter"
	"slices"
)

// occurrences yields the instructions of fn that have one of the given ops.
// It stops at a malformed instruction.
func (fn *Func) occurrences(ops ...Op) iter.Seq[Instr] {
	return func(yield func(Instr) bool) {
		if !slices.ContainsFunc(ops, fn.mayContain) {
			return
		}
		var in Instr
		var lists Code
		for r := (reader{buf: fn.Body}); r.more(); lists.Reset() {
			start := uint32(r.pos)
			if r.instr(&in, &lists); r.ok() && slices.Contains(ops, in.Op) {
				in.Pos = fn.Offset + start
				if !yield(in) {
					return
				}
			}
		}
	}
}

// mayContain searches for the first bytes of op's encoding, which is far quicker than decoding.
func (fn *Func) mayContain(op Op) bool {
	code := op.Info().code
	if code.prefix() == 0 {
		return bytes.IndexByte(fn.Body, byte(code)) >= 0
	}
	number := byte(code.number())
	return bytes.Contains(fn.Body, []byte{code.prefix(), number}) ||
		bytes.Contains(fn.Body, []byte{code.prefix(), number | 0x80})
}

// firstDataUse returns the first instruction that names a data segment. If
// there is one, the binary format needs a data count section.
func (m *Module) firstDataUse() (Instr, bool) {
	for i := range m.Funcs {
		for in := range m.Funcs[i].occurrences(MemoryInit, DataDrop, ArrayNewData, ArrayInitData) {
			return in, true
		}
	}
	return Instr{}, false
}

// declaredFuncs marks the functions that a body may name in a ref.func: those
// that are exported or that occur in a constant expression.
func (m *Module) declaredFuncs() []bool {
	declared := make([]bool, len(m.Funcs))
	mark := Visitor(func(s Space, index uint32) {
		if s == FuncSpace && uint64(index) < uint64(len(declared)) {
			declared[index] = true
		}
	})
	for _, s := range []Space{TableSpace, GlobalSpace, ElemSpace} {
		for i := range m.Len(s) {
			m.MapItem(s, uint32(i), mark)
		}
	}
	for _, e := range m.Exports {
		mark(e.Kind.Space(), e.Index)
	}
	return declared
}

// DeclareFuncRefs makes the declarative segments list just the functions that
// a body names in a ref.func and that nothing else declares. Segments keep
// their indices: a spare one is emptied, and removed only from the end.
func (m *Module) DeclareFuncRefs() {
	first := -1
	for i, e := range slices.Backward(m.Elems) {
		if e.Mode == Declarative {
			m.Elems[i].Items = nil
			// Code may use the segment where its type matters, so that stays.
			if e.Type == FuncRef || e.Type == funcIndexType {
				first = i
			}
		}
	}
	items, segmentsUsed := m.undeclaredFuncRefs()
	switch {
	case len(items) == 0:
	case first >= 0:
		m.Elems[first].Items = items
	default:
		m.Elems = append(m.Elems, Elem{Mode: Declarative, Type: funcIndexType, Items: items})
	}
	for last := len(m.Elems) - 1; last >= segmentsUsed && m.Elems[last].Mode == Declarative && len(m.Elems[last].Items) == 0; last-- {
		m.Elems = m.Elems[:last]
	}
}

// undeclaredFuncRefs also returns one more than the highest element segment that the code names.
func (m *Module) undeclaredFuncRefs() (items []ConstExpr, segmentsUsed int) {
	needed := make([]bool, len(m.Funcs))
	note := Visitor(func(s Space, index uint32) {
		switch s {
		case FuncSpace:
			needed[index] = true
		case ElemSpace:
			segmentsUsed = max(segmentsUsed, int(index)+1)
		}
	})
	for i := range m.Funcs {
		for in := range m.Funcs[i].occurrences(RefFunc, TableInit, ElemDrop, ArrayNewElem, ArrayInitElem) {
			in.MapIndices(note)
		}
	}
	for f, declared := range m.declaredFuncs() {
		if needed[f] && !declared {
			items = append(items, ConstExpr{{Op: RefFunc, A: uint32(f)}})
		}
	}
	return items, segmentsUsed
}
