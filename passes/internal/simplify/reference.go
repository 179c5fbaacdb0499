package simplify

import (
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/ir"
	"wopt/wasm"
)

func (s *walker) types() *wasm.Subtyping { return s.f.Module().Subtyping() }

// reference simplifies an op on references, structs or arrays.
func (s *walker) reference(v ir.Value) ir.Value {
	if with := s.decided(v); with != ir.NoValue {
		s.w.Count("simplify/reference")
		return with
	}
	f := s.f
	s.useDefaults(v)
	if traps := f.Op(v).Info().Effects & wasm.AnyTrap; traps == wasm.TrapNullReference && !f.Guarded(v) {
		// Only the first operand can be null. Once v has run, it was not.
		if x := f.Arg(v, 0); s.known(x).Has(0) {
			s.assume(x, true)
		} else if f.Op(v).Info().Effects&wasm.AnyWrite == 0 {
			s.w.Count("simplify/not-null")
			f.Guard(v)
		}
	}
	if f.Op(v) == wasm.RefCast {
		s.learnCast(v)
	}
	return s.numbered(v)
}

// typeOf returns the type that x is known to have here.
func (s *walker) typeOf(x ir.Value) wasm.ValType {
	t := s.f.Type(x)
	if check := s.notes[x].checked; check != ir.NoValue {
		t = s.f.Instr(check).ValType()
	}
	return t.WithNull(t.Nullable() && s.known(x).Has(0))
}

// learnType records that the operand of a cast or a test has passed it.
func (s *walker) learnType(check ir.Value) {
	x, t := s.f.Arg(check, 0), s.f.Instr(check).ValType()
	if !s.f.IsConst(x) && s.types().IsSubheap(t.Heap(), s.typeOf(x).Heap()) {
		s.save(x)
		s.notes[x].checked = check
	}
	if !t.Nullable() {
		s.assume(x, true)
	}
}

func (s *walker) learnCast(v ir.Value) {
	if f := s.f; !f.Guarded(v) && s.types().IsSubtype(s.typeOf(f.Arg(v, 0)), f.Instr(v).ValType()) {
		s.w.Count("simplify/safe-cast")
		f.Guard(v)
	}
	s.learnType(v)
}

// useDefaults makes an object of zeros without spelling them out.
func (s *walker) useDefaults(v ir.Value) {
	f, in := s.f, s.f.Instr(v)
	args := f.Args(v)
	notZero := func(x ir.Value) bool {
		n, ok := fold.Constant(f, x)
		return f.Op(x) != wasm.RefNull && (!ok || n != fold.Number{})
	}
	switch {
	case in.Op == wasm.StructNew && len(args) > 0 && !slices.ContainsFunc(args, notZero):
		in.Op, args = wasm.StructNewDefault, nil
	case in.Op == wasm.ArrayNew && !notZero(args[0]):
		in.Op, args = wasm.ArrayNewDefault, args[1:]
	default:
		return
	}
	s.w.Count("simplify/default-object")
	f.Rewrite(v, in, args...)
}

// decided returns v's result if its operand's type, or the instruction that made it, tells.
func (s *walker) decided(v ir.Value) ir.Value {
	f := s.f
	if len(f.Args(v)) == 0 {
		return ir.NoValue
	}
	x, in := f.Arg(v, 0), f.Instr(v)
	switch in.Op {
	case wasm.RefIsNull:
		if bit, ok := s.compute(v).Constant(); ok {
			return s.integer(wasm.I32, bit)
		}
	case wasm.RefEq:
		return s.equality(x, f.Arg(v, 1))
	case wasm.RefAsNonNull, wasm.RefCast:
		if s.types().IsSubtype(f.Type(x), f.Type(v)) {
			return x
		}
		if earlier := s.notes[x].checked; earlier != ir.NoValue && f.Op(earlier) == wasm.RefCast && s.types().IsSubtype(f.Type(earlier), f.Type(v)) {
			return f.Resolve(earlier)
		}
	case wasm.AnyConvertExtern:
		if f.Op(x) == wasm.ExternConvertAny && s.types().IsSubtype(f.Type(f.Arg(x, 0)), f.Type(v)) {
			return f.Arg(x, 0)
		}
	case wasm.RefTest:
		return s.test(x, in.ValType())
	case wasm.I31GetU:
		if f.Op(x) == wasm.RefI31 && s.known(f.Arg(x, 0)).SignedMin() >= 0 {
			return f.Arg(x, 0)
		}
	case wasm.I31GetS:
		if f.Op(x) == wasm.RefI31 && s.known(f.Arg(x, 0)).FitsSigned(31) {
			return f.Arg(x, 0)
		}
	case wasm.StructGet, wasm.StructGetS, wasm.StructGetU:
		return s.field(v, uint64(in.B))
	case wasm.ArrayGet, wasm.ArrayGetS, wasm.ArrayGetU:
		if i, ok := f.IntValue(f.Arg(v, 1)); ok {
			return s.field(v, i)
		}
	case wasm.ArrayLen:
		return s.length(x)
	}
	return ir.NoValue
}

func (s *walker) equality(a, b ir.Value) ir.Value {
	switch {
	case a == b:
		return s.integer(wasm.I32, 1)
	case s.f.Op(a) == wasm.RefNull:
		return s.emit(wasm.Instr{Op: wasm.RefIsNull}, wasm.I32, b)
	case s.f.Op(b) == wasm.RefNull:
		return s.emit(wasm.Instr{Op: wasm.RefIsNull}, wasm.I32, a)
	case s.areDistinct(a, b):
		return s.integer(wasm.I32, 0)
	}
	return ir.NoValue
}

// test decides a ref.test, or turns it into a test for null. Heap types form
// trees, so two that are not above one another share no object.
func (s *walker) test(x ir.Value, target wasm.ValType) ir.Value {
	heap := s.typeOf(x).Heap()
	made, exact := s.allocation(x)
	if exact {
		heap = wasm.DefinedHeap(made.Type())
	}
	var objectsPass bool
	switch {
	case s.types().IsSubheap(heap, target.Heap()):
		objectsPass = true
	case !exact && s.types().IsSubheap(target.Heap(), heap):
		return ir.NoValue
	}
	if objectsPass == target.Nullable() {
		if objectsPass {
			return s.integer(wasm.I32, 1)
		}
		return s.integer(wasm.I32, 0)
	}
	null := s.emit(wasm.Instr{Op: wasm.RefIsNull}, wasm.I32, x)
	if objectsPass {
		return s.compose(wasm.I32Eqz, null)
	}
	return null
}

func (s *walker) length(array ir.Value) ir.Value {
	switch args := s.f.Args(array); s.f.Op(array) {
	case wasm.ArrayNew, wasm.ArrayNewDefault, wasm.ArrayNewData, wasm.ArrayNewElem:
		return args[len(args)-1]
	case wasm.ArrayNewFixed:
		return s.integer(wasm.I32, uint64(len(args)))
	}
	if made, ok := s.allocation(array); ok && made.Op == wasm.ArrayNewFixed {
		return s.integer(wasm.I32, uint64(made.B))
	}
	return ir.NoValue
}
