package simplify

import (
	"math/bits"

	"wopt/internal/analysis/fold"
	"wopt/ir"
	"wopt/passes/internal/rules"
	"wopt/wasm"
)

// match holds the values that a pattern matched, by slot.
type match [rules.NumSlots]ir.Value

// rewritten returns what the first rule that fits v makes of it, or NoValue.
func (s *walker) rewritten(v ir.Value) ir.Value {
	return s.apply(s.rules.For(s.f.Op(v), s.f.Type(v)), v, s.f.Args(v))
}

// apply tries a family of rules on the instruction root with operands args. A test has no root.
func (s *walker) apply(family *rules.Family, root ir.Value, args []ir.Value) ir.Value {
	if family == nil || s.depth >= maxDepth {
		return ir.NoValue
	}
	var m match
	m[rules.RootSlot] = root
	for word := range family.Words() {
		candidates := ^uint64(0)
		for i, arg := range args {
			candidates &= family.Allowing(word, i, s.f.Op(arg))
		}
		for ; candidates != 0; candidates &= candidates - 1 {
			r := &family.Matchers[word*64+bits.TrailingZeros64(candidates)]
			if !s.matches(r, args, &m) || !s.allowed(r, &m) {
				continue
			}
			if r.Names != fold.None {
				s.w.Count(r.Name)
				s.notes[root].extremum = r.Names
			} else if s.pays(r, &m) {
				s.w.Count(r.Name)
				return s.build(r.Result, &m)
			}
		}
	}
	return ir.NoValue
}

func (s *walker) matches(r *rules.Matcher, args []ir.Value, m *match) bool {
	f := s.f
	if r.Root.Form == rules.Extremum && s.notes[m[rules.RootSlot]].extremum != r.Root.Kind {
		return false
	}
	for i := range r.Steps {
		step := &r.Steps[i]
		var v ir.Value
		if step.From == rules.RootSlot {
			v = args[step.Arg]
		} else {
			v = f.Arg(m[step.From], int(step.Arg))
		}
		switch {
		case step.Again:
			if m[step.Slot] != v {
				return false
			}
		case step.Form == rules.Literal:
			if !s.isLiteral(v, step) {
				return false
			}
		case step.Form == rules.Apply && f.Op(v) != step.Op,
			step.Form == rules.Constant && !f.IsConst(v),
			step.Form == rules.Extremum && s.notes[v].extremum != step.Kind:
			return false
		default:
			m[step.Slot] = v
		}
	}
	return true
}

func (s *walker) isLiteral(v ir.Value, step *rules.Step) bool {
	if step.Op != wasm.V128Const {
		return s.f.Op(v) == step.Op && s.f.Instr(v).Bits == step.Bits
	}
	n, ok := fold.Constant(s.f, v)
	return ok && n == fold.Number{step.Bits, step.Bits}
}

func (s *walker) allowed(r *rules.Matcher, m *match) bool {
	for _, condition := range r.Conditions {
		if holds, ok := s.evaluate(condition, m); !ok || holds == 0 {
			return false
		}
	}
	return r.Flags&s.skip == 0 && s.w.Features.Has(r.Features)
}

// evaluate returns the bits of a static term. It reports false if the term traps.
func (s *walker) evaluate(t *rules.Term, m *match) (uint64, bool) {
	switch t.Form {
	case rules.Literal:
		return t.Bits, true
	case rules.Constant:
		return s.f.Instr(m[t.Slot]).Bits, true
	case rules.Apply, rules.Extremum:
		a, ok := s.evaluate(t.Args[0], m)
		var b uint64
		if ok && len(t.Args) > 1 {
			b, ok = s.evaluate(t.Args[1], m)
		}
		o := fold.Describe(t.Op)
		if t.Form == rules.Extremum {
			o = fold.Operation{Kind: t.Kind, In: fold.Bits(t.Type), Out: fold.Bits(t.Type)}
		}
		result, defined := o.Scalar(a, b)
		return result, ok && defined
	}
	return s.query(t.Form, m[t.Slot]) & fold.Mask(fold.Bits(t.Type)), true
}

func (s *walker) query(form rules.Form, v ir.Value) uint64 {
	switch form {
	case rules.Zeros:
		return s.known(v).Zeros()
	case rules.Ones:
		return s.known(v).Ones()
	case rules.UnsignedMin:
		return s.known(v).Min()
	case rules.UnsignedMax:
		return s.known(v).Max()
	case rules.SignedMin:
		return uint64(s.known(v).SignedMin())
	case rules.SignedMax:
		return uint64(s.known(v).SignedMax())
	case rules.NeverNaN:
		return uint64(^floatClasses(s.f, v, 0) & notANumber / notANumber)
	}
	return uint64(^floatClasses(s.f, v, 0) & minusZero / minusZero)
}

var choosers = map[fold.Kind]fold.Kind{fold.MinS: fold.LtS, fold.MinU: fold.LtU, fold.MaxS: fold.GtS, fold.MaxU: fold.GtU}

// build emits a rule's result.
func (s *walker) build(t *rules.Term, m *match) ir.Value {
	switch {
	case t.Form == rules.Variable || t.Form == rules.Constant:
		return m[t.Slot]
	case t.Form == rules.Test:
		return s.build(t.Args[0], m)
	case t.Form == rules.Literal && t.Type == wasm.V128:
		return s.compose(wasm.I64x2Splat, s.integer(wasm.I64, t.Bits))
	case t.Static:
		bits, _ := s.evaluate(t, m)
		return s.constant(fold.Number{bits}.Instr(t.Type))
	}
	var args [3]ir.Value
	for i, arg := range t.Args {
		args[i] = s.build(arg, m)
	}
	if t.Form == rules.Extremum {
		args[2] = s.compose(fold.IntOp(choosers[t.Kind], t.Type), args[0], args[1])
		return s.emit(wasm.Instr{Op: wasm.Select}, t.Type, args[:]...)
	}
	return s.emit(wasm.Instr{Op: t.Op}, t.Type, args[:len(t.Args)]...)
}
