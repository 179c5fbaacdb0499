package outline

import (
	"slices"

	"wopt/internal/debuginfo/position"
	"wopt/internal/stackcode"
	"wopt/wasm"
)

// routine is a run that becomes a function. Its parameters are the operands
// that the run takes from the stack, the locals that enter it, and the
// constants that vary. Its results are the operands that the run leaves, then
// the locals that leave it.
type routine struct {
	index  wasm.FuncIdx
	places []place
	length int

	operands, results []wasm.ValType
	// These hold distances from the start of the run.
	arguments []int // to the accesses and constants that a caller passes
	returned  []int // to the accesses of the locals that a caller gets back
	private   []int // to the accesses of the locals that are no parameters
	// holder gives, by distance, one more than the routine's own local that an instruction becomes an access to.
	holder []uint8
	// spills are the globals that carry the last returned locals, where a function has too few results.
	spills []wasm.GlobalIdx
	fn     wasm.Func
	shared position.Body // for debug information
}

// plan works out r's interface from its places.
func (r *routine) plan(s *stream, l *layout) {
	p := r.places[0]
	r.planOperands(s)
	l.describe(s, p, r.length)
	r.holder = make([]uint8, r.length)
	for n, slot := range l.locals {
		var enters, leaves bool
		for _, p := range r.places {
			in, out := l.flow(n, s, p, r.length)
			enters, leaves = enters || in, leaves || out
		}
		if enters {
			r.arguments = append(r.arguments, slot.first)
		} else {
			r.private = append(r.private, slot.first)
		}
		if leaves {
			r.returned = append(r.returned, slot.first)
		}
	}
	var varying []int
	twins := map[int]int{}
	for _, i := range l.constants {
		if !s.varies(r.places, i) {
			continue
		}
		if n := s.twin(r.places, varying, i); n >= 0 {
			twins[i] = varying[n]
		} else {
			varying = append(varying, i)
		}
	}
	r.arguments = append(r.arguments, varying...)
	// The order of the run keeps callers like the code that they replace, and a
	// second round finds more in it.
	slices.Sort(r.arguments)
	slices.SortStableFunc(r.private, func(a, b int) int { return int(s.typeAt(p+place(b))) - int(s.typeAt(p+place(a))) })
	for n, i := range slices.Concat(r.arguments, r.private) {
		r.holder[i] = uint8(len(r.operands) + n + 1)
	}
	for i := range r.length {
		if role := s.shapeAt(p + place(i)).role; role == getsLocal || role == setsLocal {
			r.holder[i] = r.holder[l.locals[l.slotAt[i]].first]
		} else if twin, ok := twins[i]; ok {
			r.holder[i] = r.holder[twin]
		}
	}
}

func (r *routine) planOperands(s *stream) {
	depth := 0
	for i := range r.length {
		sh := s.shapeAt(r.places[0] + place(i))
		if depth == 0 {
			missing := max(0, len(sh.pops)-len(r.results))
			r.operands = slices.Insert(r.operands, 0, sh.pops[:missing]...)
			r.results = append(r.results[:len(r.results)-(len(sh.pops)-missing)], sh.pushes...)
		}
		switch sh.role {
		case opens:
			depth++
		case closes:
			depth--
		}
	}
}

// typeAt returns the type of the local or constant at p.
func (s *stream) typeAt(p place) wasm.ValType {
	sh := s.shapeAt(p)
	if sh.role == setsLocal {
		return sh.pops[0]
	}
	return sh.pushes[0]
}

func (r *routine) typesAt(s *stream, distances []int) []wasm.ValType {
	types := make([]wasm.ValType, len(distances))
	for n, i := range distances {
		types[n] = s.typeAt(r.places[0] + place(i))
	}
	return types
}

// define makes r's body from the run as it stands at the start of instrs, which are from's.
func (r *routine) define(body, from *wasm.Code, instrs []wasm.Instr, keepPositions bool) {
	body.Reset()
	add := func(in wasm.Instr, pos uint32) {
		in.Pos = pos
		body.Instrs = append(body.Instrs, in)
	}
	for i := range r.operands {
		add(stackcode.Local(wasm.LocalGet, i), instrs[0].Pos)
	}
	for i, in := range instrs[:r.length] {
		switch holder := int(r.holder[i]) - 1; {
		case holder >= 0 && (in.Op == wasm.LocalSet || in.Op == wasm.LocalTee):
			add(stackcode.Local(in.Op, holder), in.Pos)
		case holder >= 0:
			add(stackcode.Local(wasm.LocalGet, holder), in.Pos)
		case in.Op == wasm.BrTable:
			labels := from.Targets(in)
			in.A, body.Labels = uint32(len(body.Labels)), append(body.Labels, labels...)
			add(in, in.Pos)
		default:
			add(in, in.Pos)
		}
	}
	last := instrs[r.length-1].Pos
	for n, i := range r.returned {
		add(stackcode.Local(wasm.LocalGet, int(r.holder[i])-1), last)
		if global, ok := r.spill(n); ok {
			add(wasm.Instr{Op: wasm.GlobalSet, A: uint32(global)}, last)
		}
	}
	add(wasm.Instr{Op: wasm.End}, last)
	body.Store(&r.fn, keepPositions)
}

// spill returns the global that carries the nth returned local, if one does.
func (r *routine) spill(n int) (wasm.GlobalIdx, bool) {
	if n -= len(r.returned) - len(r.spills); n >= 0 {
		return r.spills[n], true
	}
	return 0, false
}

// appendCall appends to out what replaces the run at the start of instrs.
func (r *routine) appendCall(positions *position.Table, out, instrs []wasm.Instr) []wasm.Instr {
	add := func(in wasm.Instr) {
		in.Pos = instrs[0].Pos
		out = append(out, in)
	}
	for _, i := range r.arguments {
		if in := instrs[i]; in.Op == wasm.LocalSet || in.Op == wasm.LocalTee {
			add(stackcode.Local(wasm.LocalGet, in.A))
		} else {
			add(in)
		}
	}
	call, run := stackcode.Call(r.index), instrs[:r.length]
	if call.Pos = position.Likeliest(run); positions != nil {
		call.Pos = positions.Shared(call.Pos, &position.Copy{Body: &r.shared, Positions: position.Of(run), Frameless: true})
	}
	out = append(out, call)
	for n, i := range slices.Backward(r.returned) {
		if global, ok := r.spill(n); ok {
			add(wasm.Instr{Op: wasm.GlobalGet, A: uint32(global)})
		}
		add(stackcode.Local(wasm.LocalSet, instrs[i].A))
	}
	return out
}
