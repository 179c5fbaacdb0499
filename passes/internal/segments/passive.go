package segments

import (
	"bytes"
	"slices"

	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	// codePerGap bounds the code for a run of zeros: a fill, and one more copy.
	codePerGap = 40
	// codePerInit bounds the code that keeps the traps of a memory.init.
	codePerInit = 40
	// mostPieces bounds the code that the pass adds to a module, and so to any function.
	mostPieces = 8192
)

// passive is how code uses a passive segment, and what is left of it.
type passive struct {
	inits   int  // the copies from it, all of constant ranges
	opaque  bool // it is read in some other way
	dropped bool
	pieces  []span[byte] // nil if it stays whole
	starts  []uint64     // of each piece, in the packed segment
}

// PackPassive leaves the long runs of zeros out of passive segments. Each
// memory.init of such a segment becomes copies of its pieces, and fills between them.
func PackPassive(c *pass.Context, m *wasm.Module) error {
	zeros := make([]byte, codePerGap)
	segments, some := make([]passive, len(m.Datas)), false
	for i := range m.Datas {
		d := &m.Datas[i]
		segments[i].opaque = d.Mode != wasm.Passive || stackcode.ReadByTools(d) || !bytes.Contains(d.Bytes, zeros)
		some = some || !segments[i].opaque
	}
	if !some || !c.Features.Has(wasm.FeatureBulkMemory) { // memory.init outlasts the lowering of copies and fills
		return nil
	}
	refs, err := stackcode.FindRefs(c, m)
	if err != nil {
		return err
	}
	for f := range m.Funcs {
		if refs.Has(wasm.FuncIdx(f), func(ref stackcode.Ref) bool { return ref.Space == wasm.DataSpace }) {
			noteUses(m, stackcode.Instrs(&m.Funcs[f]), segments)
		}
	}
	room := mostPieces
	for i := range segments {
		if s := &segments[i]; !s.opaque && s.inits > 0 && s.pack(&m.Datas[i], room/s.inits, c.Compressed) {
			room -= s.inits * len(s.pieces)
			c.Serial().Count("pack-passive/segment")
		}
	}
	readsPacked := func(ref stackcode.Ref) bool {
		return ref.Op == wasm.MemoryInit && ref.Space == wasm.DataSpace && segments[ref.Index].pieces != nil
	}
	wanted := func(f wasm.FuncIdx) bool { return refs.Has(f, readsPacked) }
	return stackcode.EditSome(c, m, wanted, func(_ *pass.Worker, f wasm.FuncIdx, code *wasm.Code) bool {
		w := initWriter{m: m, fn: &m.Funcs[f], locals: map[wasm.ValType]int{}}
		for _, in := range code.Instrs {
			if in.Op == wasm.MemoryInit && segments[in.B].pieces != nil {
				w.expand(in, &segments[in.B])
			} else {
				w.out = append(w.out, in)
			}
		}
		code.Instrs = w.out
		return true
	})
}

func noteUses(m *wasm.Module, instrs []wasm.Instr, segments []passive) {
	for i, in := range instrs {
		switch {
		case in.Op == wasm.DataDrop:
			segments[in.A].dropped = true
		case in.Op == wasm.MemoryInit && i >= 2 && instrs[i-2].Op == wasm.I32Const && instrs[i-1].Op == wasm.I32Const &&
			instrs[i-1].Bits > 0 && instrs[i-2].Bits+instrs[i-1].Bits <= uint64(len(m.Datas[in.B].Bytes)):
			segments[in.B].inits++
		case in.Op == wasm.MemoryInit || in.Op.Info().Imm == wasm.ImmTypeData:
			segments[in.B].opaque = true
		}
	}
}

// pack cuts d into at most room pieces, if that saves bytes.
func (s *passive) pack(d *wasm.Data, room int, compressed bool) bool {
	shortest := s.inits * codePerGap
	if compressed {
		shortest *= compressedGap
	}
	for ; shortest < len(d.Bytes); shortest *= 2 {
		pieces := cut([]span[byte]{{0, d.Bytes}}, func(b byte) bool { return b == 0 }, func(gap int, _ span[byte]) bool { return gap > shortest })
		if len(pieces) == 0 {
			pieces = []span[byte]{{0, d.Bytes[:1]}} // only its length shows whether a segment has been dropped
		}
		if len(pieces) > room {
			continue
		}
		var packed []byte
		for _, piece := range pieces {
			s.starts, packed = append(s.starts, uint64(len(packed))), append(packed, piece.items...)
		}
		if len(d.Bytes)-len(packed) <= shortest+s.inits*(codePerInit+codePerGap*len(pieces)) {
			return false
		}
		s.pieces, d.Bytes = pieces, packed
		return true
	}
	return false
}

// initWriter rewrites the copies in one function.
type initWriter struct {
	m      *wasm.Module
	fn     *wasm.Func
	out    []wasm.Instr
	locals map[wasm.ValType]int // that hold a destination
}

// expand replaces a memory.init, whose two constant operands end w.out.
func (w *initWriter) expand(init wasm.Instr, s *passive) {
	limits := w.m.Memories[init.Memory()].Limits
	from, size := w.out[len(w.out)-2].Bits, w.out[len(w.out)-1].Bits
	w.out = w.out[:len(w.out)-2]
	number := func(n uint64) wasm.Instr { return stackcode.OffsetExpr(n, limits)[0] }
	small := func(n uint64) wasm.Instr { return wasm.ConstI32(int32(n)) }
	emit := func(lists ...[]wasm.Instr) {
		for _, in := range slices.Concat(lists...) {
			in.Pos = init.Pos
			w.out = append(w.out, in)
		}
	}

	// Both traps must come before the first write. The address of the segment's byte n is at(n).
	var at func(n uint64) []wasm.Instr
	if last := len(w.out) - 1; last >= 0 && stackcode.DataFits(w.m, &wasm.Data{Memory: init.Memory(), Offset: w.out[last:], Bytes: make([]byte, size)}) {
		base := w.out[last].Bits
		w.out, at = w.out[:last], func(n uint64) []wasm.Instr { return []wasm.Instr{number(base + n - from)} }
	} else {
		local, add := w.local(limits.AddrType()), wasm.Instr{Op: wasm.I32Add}
		if limits.Is64 {
			add.Op = wasm.I64Add
		}
		base := stackcode.Local(wasm.LocalGet, local)
		emit([]wasm.Instr{stackcode.Local(wasm.LocalTee, local), base, number(size), {Op: wasm.MemoryCopy, A: init.A, B: init.A}})
		at = func(n uint64) []wasm.Instr { return []wasm.Instr{base, number(n - from), add} }
	}
	if s.dropped {
		emit([]wasm.Instr{number(0), small(1), small(0), init})
	}

	next, end := from, from+size
	fillTo := func(n uint64) {
		if next < n {
			emit(at(next), []wasm.Instr{small(0), number(n - next), {Op: wasm.MemoryFill, A: init.A}})
		}
	}
	for i, piece := range s.pieces {
		if first, last := max(piece.start, from), min(piece.end(), end); first < last {
			fillTo(first)
			emit(at(first), []wasm.Instr{small(s.starts[i] + first - piece.start), small(last - first), init})
			next = last
		}
	}
	fillTo(end)
}

func (w *initWriter) local(t wasm.ValType) int {
	if _, ok := w.locals[t]; !ok {
		w.locals[t] = len(stackcode.LocalTypes(nil, w.m, w.fn))
		w.fn.Locals = append(slices.Clip(w.fn.Locals), wasm.LocalRun{Count: 1, Type: t})
	}
	return w.locals[t]
}
