// Package escape keeps an object's fields in variables for as long as nothing else can see it. One
// that never escapes is not allocated. One that does is allocated where it first may, with the stores so far folded in.
//
//	p = new {0}; p.x = a; call f(p.x, p)   =>   p = new {a}; call f(a, p)
package escape

import (
	"wopt/internal/analysis/fold"
	"wopt/internal/cost"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	// maxElements bounds the arrays that are held in variables.
	maxElements = 16
	// maxRounds bounds how deeply nested objects are taken apart.
	maxRounds = 3
)

// Run delays or removes the allocations of f.
func Run(w *pass.Worker, f *ir.Func) {
	s := pass.Scratch[scalarizer](w)
	s.w, s.f = w, f
	for round := 0; round < maxRounds && s.findObjects(); round++ {
		if !s.scalarize() && !s.splitPhis() {
			return
		}
	}
}

type scalarizer struct {
	w         *pass.Worker
	f         *ir.Func
	objects   []object
	index     []int32 // by value: one more than its place in objects
	variables ir.Variables
	insts     []ir.Value
}

// point is a place in a block: before its instruction at, or before its terminator.
type point struct {
	block ir.Block
	at    int
}

type object struct {
	v                 ir.Value
	types             []wasm.ValType // of its fields or elements
	accesses, escapes []point
	// made is where it is allocated from now on. Its block is NoBlock if it never is.
	made   point
	chosen bool

	variables []ir.Variable
	values    []ir.Value // what the variables hold, so far in the block current
	current   ir.Block
}

// findObjects lists the allocations of a known, small size.
func (s *scalarizer) findObjects() bool {
	f := s.f
	s.objects, s.index = s.objects[:0], dense.Cleared(s.index, f.NumValues())
	for _, b := range f.Blocks() {
		for _, v := range f.Insts(b) {
			if types, ok := s.fieldTypes(v); ok {
				s.objects = append(s.objects, object{v: v, types: types})
				s.index[v] = int32(len(s.objects))
			}
		}
	}
	return len(s.objects) > 0
}

func (s *scalarizer) fieldTypes(v ir.Value) (types []wasm.ValType, ok bool) {
	f := s.f
	var length uint64
	switch f.Op(v) {
	case wasm.StructNew, wasm.StructNewDefault:
		for _, field := range f.Module().Types[f.Instr(v).Type()].Fields {
			types = append(types, field.Type)
		}
		return types, true
	case wasm.ArrayNewFixed:
		length, ok = uint64(len(f.Args(v))), true
	case wasm.ArrayNew, wasm.ArrayNewDefault:
		length, ok = f.IntValue(f.Arg(v, len(f.Args(v))-1))
	}
	if !ok || length > maxElements {
		return nil, false
	}
	for range length {
		types = append(types, f.Module().Types[f.Instr(v).Type()].Fields[0].Type)
	}
	return types, true
}

func (s *scalarizer) objectOf(v ir.Value) *object {
	if int(v) >= len(s.index) || s.index[v] == 0 {
		return nil
	}
	return &s.objects[s.index[v]-1]
}

// accessed returns the object that v reads or writes a known field of, and the field.
func (s *scalarizer) accessed(v ir.Value) (*object, int) {
	f := s.f
	switch op := f.Op(v); {
	case op >= wasm.StructGet && op <= wasm.StructSet:
		return s.objectOf(f.Arg(v, 0)), int(f.Instr(v).B)
	case op >= wasm.ArrayGet && op <= wasm.ArraySet:
		o := s.objectOf(f.Arg(v, 0))
		if i, ok := f.IntValue(f.Arg(v, 1)); ok && o != nil && i < uint64(len(o.types)) {
			return o, int(i)
		}
	}
	return nil, 0
}

func (s *scalarizer) findUses() {
	f := s.f
	escape := func(values []ir.Value, here point) {
		for _, v := range values {
			if o := s.objectOf(v); o != nil {
				o.escapes = append(o.escapes, here)
			}
		}
	}
	for _, b := range f.Blocks() {
		for at, v := range f.Insts(b) {
			args := f.Args(v)
			if o, _ := s.accessed(v); o != nil {
				o.accesses, args = append(o.accesses, point{b, at}), args[1:]
			}
			escape(args, point{b, at})
		}
		end := point{b, len(f.Insts(b))}
		escape(f.Args(f.Term(b)), end)
		for _, e := range f.Succs(b) {
			escape(f.EdgeArgs(e), end)
		}
	}
}

// meet returns the last point that dominates both.
func (s *scalarizer) meet(p, q point) point {
	met := point{block: s.f.Dominators().Common(p.block, q.block)}
	met.at = len(s.f.Insts(met.block))
	for _, x := range [...]point{p, q} {
		if x.block == met.block {
			met.at = min(met.at, x.at)
		}
	}
	return met
}

// isAfter reports whether the object has been allocated whenever control is at p.
func (s *scalarizer) isAfter(o *object, p point) bool {
	if p.block == o.made.block {
		return p.at >= o.made.at
	}
	return o.made.block != ir.NoBlock && s.f.Dominators().Dominates(o.made.block, p.block)
}

// place finds the last point for o's allocation that runs at most once, and that each access is surely before or after.
func (s *scalarizer) place(o *object) {
	f, home := s.f, s.f.BlockOf(o.v)
	dom, loops := f.Dominators(), f.Loops()
	for _, p := range o.escapes {
		o.made = s.meet(o.made, p)
	}
	for moved := o.made.block != ir.NoBlock; moved; {
		for b := o.made.block; b != home && (loops.Irreducible() || f.IsPad(b) || !loops.Contains(loops.Of(b), home)); b = o.made.block {
			o.made = point{dom.Parent(b), len(f.Insts(dom.Parent(b)))}
		}
		moved = false
		for _, p := range o.accesses {
			if dom.Place(p.block) > dom.Place(o.made.block) && !s.isAfter(o, p) {
				o.made, moved = s.meet(o.made, p), true
			}
		}
	}
}

// pays weighs the accesses that go against the zeros that a default allocation would have to spell out.
func (s *scalarizer) pays(o *object) bool {
	const accessBytes = 7
	f, saved := s.f, 0
	if o.made.block == ir.NoBlock {
		return len(o.accesses) > 0
	}
	for _, p := range o.accesses {
		if !s.isAfter(o, p) {
			saved += accessBytes
		}
	}
	policy := cost.For(s.w.Settings)
	if op := f.Op(o.v); op == wasm.StructNew || op == wasm.ArrayNewFixed {
		return saved > 0 || policy.Speed && o.made.block != f.BlockOf(o.v)
	}
	zeros := 0
	for _, t := range o.types {
		zeros += wasm.Zero(t.Unpacked()).Size()
	}
	return saved > 0 && (policy.Speed || zeros <= 2*saved)
}

func (s *scalarizer) scalarize() (changed bool) {
	f := s.f
	s.findUses()
	for i := range s.objects {
		o := &s.objects[i]
		s.place(o)
		o.chosen = s.pays(o)
		changed = changed || o.chosen
	}
	if !changed {
		return false
	}
	s.variables.Reset(f)
	made := map[point][]*object{}
	for i := range s.objects {
		if o := &s.objects[i]; o.chosen {
			for _, t := range o.types {
				o.variables = append(o.variables, s.variables.Declare(t.Unpacked(), f.NewLocals(1)))
			}
			o.values, made[o.made] = make([]ir.Value, len(o.types)), append(made[o.made], o)
		}
	}
	for _, b := range f.Blocks() {
		s.rewrite(b, made)
	}
	s.variables.Resolve()
	return true
}

func (s *scalarizer) rewrite(b ir.Block, made map[point][]*object) {
	f := s.f
	s.insts = s.insts[:0]
	insts := f.Insts(b)
	for at := 0; ; at++ {
		for _, o := range made[point{b, at}] {
			s.allocate(o, b)
		}
		if at == len(insts) {
			break
		}
		v := insts[at]
		if o := s.objectOf(v); o != nil && o.chosen {
			s.begin(o, b)
		} else if o, field := s.accessed(v); o == nil || !o.chosen || s.isAfter(o, point{b, at}) {
			s.insts = append(s.insts, v)
		} else if f.NumResults(v) == 0 {
			s.write(o, field, b, f.Arg(v, len(f.Args(v))-1))
		} else {
			f.Replace(v, s.unpack(v, o.types[field], s.read(o, field, b)))
		}
	}
	f.SetInsts(b, s.insts)
}

func (s *scalarizer) begin(o *object, b ir.Block) {
	f := s.f
	if o.made.block == ir.NoBlock {
		s.w.Count("escape/removed")
	}
	for i, t := range o.types {
		switch f.Op(o.v) {
		case wasm.StructNew, wasm.ArrayNewFixed:
			s.write(o, i, b, f.Arg(o.v, i))
		case wasm.ArrayNew:
			s.write(o, i, b, f.Arg(o.v, 0))
		default:
			s.write(o, i, b, f.Const(wasm.Zero(t.Unpacked())))
		}
	}
}

func (o *object) enter(b ir.Block) {
	if o.current != b {
		o.current = b
		clear(o.values)
	}
}

func (s *scalarizer) write(o *object, field int, b ir.Block, v ir.Value) {
	o.enter(b)
	o.values[field] = v
	s.variables.Define(o.variables[field], b, v)
}

func (s *scalarizer) read(o *object, field int, b ir.Block) ir.Value {
	if o.enter(b); o.values[field] == ir.NoValue {
		o.values[field] = s.variables.Use(o.variables[field], b)
	}
	return o.values[field]
}

func (s *scalarizer) allocate(o *object, b ir.Block) {
	f := s.f
	s.w.Count("escape/delayed")
	in := wasm.Instr{Op: wasm.StructNew, A: f.Instr(o.v).A}
	if f.Module().Types[in.A].Kind == wasm.ArrayKind {
		in.Op, in.B = wasm.ArrayNewFixed, uint32(len(o.types))
	}
	args := make([]ir.Value, len(o.types))
	for i := range args {
		args[i] = s.read(o, i, b)
	}
	f.Rewrite(o.v, in, args...)
	s.insts = append(s.insts, o.v)
}

// unpack returns what the read get yields from a field of type t that was given the value stored.
func (s *scalarizer) unpack(get ir.Value, t wasm.ValType, stored ir.Value) ir.Value {
	f := s.f
	emit := func(op wasm.Op, x ir.Value, n uint64) ir.Value {
		s.insts = append(s.insts, f.Make(wasm.Instr{Op: op, Pos: f.Instr(get).Pos}, wasm.I32, x, f.Int(wasm.I32, n)))
		return *dense.Last(s.insts)
	}
	switch width := t.PackedBits(); f.Op(get) {
	case wasm.StructGetU, wasm.ArrayGetU:
		return emit(wasm.I32And, stored, fold.Mask(width))
	case wasm.StructGetS, wasm.ArrayGetS:
		return emit(wasm.I32ShrS, emit(wasm.I32Shl, stored, uint64(32-width)), uint64(32-width))
	}
	return stored
}
