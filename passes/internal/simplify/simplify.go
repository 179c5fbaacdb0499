// Package simplify rewrites values in one walk down the dominator tree. Each
// instruction is folded if what is known of its operands decides it, rewritten
// by the rules, and then numbered, so that equal values become one.
//
//	if x <u 10:                      if x <u 10:
//	  a = x & 255                      call g(x, 1)
//	  call g(a, a != 10)
//
// Instructions and blocks that fall out of use are left for simplifycfg.
package simplify

import (
	"wopt/internal/analysis/fold"
	"wopt/internal/analysis/known"
	"wopt/internal/cost"
	"wopt/internal/cost/bytecost"
	"wopt/internal/dense"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/passes/internal/rules"
	"wopt/passes/pass"
	"wopt/wasm"
)

// maxDepth bounds how often the result of a rule is rewritten in turn.
const maxDepth = 6

// Run simplifies f.
func Run(w *pass.Worker, f *ir.Func) { pass.Scratch[walker](w).run(w, f, nil) }

// RunKnowing is Run, given what is known of loop phis, of which one walk can learn nothing.
func RunKnowing(w *pass.Worker, f *ir.Func, params known.Table) {
	pass.Scratch[walker](w).run(w, f, params)
}

type walker struct {
	w      *pass.Worker
	policy cost.Policy
	f      *ir.Func
	dom    *ir.Dominators
	hints  *hint.Func
	rules  *rules.Index
	skip   rules.Flags // of the rules that this level leaves out
	last   bool        // the walk is Shorten's

	leftUnused bool // some instruction has lost its last use

	facts  known.Table
	seeds  known.Table
	notes  []note   // by value
	uses   []uint32 // by value; they decide what pays, never what is right
	blocks []blockState
	scopes
	numbering

	block ir.Block
	pos   uint32 // of the current instruction
	out   []ir.Value
	depth int

	cases  []uint32
	ranges []caseRange
}

// note is what the walk records of a value, besides its facts.
type note struct {
	extremum fold.Kind // if it is a select that is a minimum or a maximum
	released bool      // nothing uses it, so its operands no longer count it
	scoped
}

type blockState struct {
	visited, live bool
	entries       uint32 // the live edges into it seen so far
	entry         ir.Edge
	mark          mark // the scope at its end
}

func (s *walker) start(w *pass.Worker, f *ir.Func, index *rules.Index) {
	s.w, s.policy, s.f, s.rules, s.last = w, cost.For(w.Settings), f, index, false
	switch {
	case s.policy.Speed:
		s.skip = rules.Size
	case s.policy.Size:
		s.skip = rules.Speed
	default:
		s.skip = rules.Size | rules.Speed
	}
	if !w.Assume.Has(pass.FastMath) {
		s.skip |= rules.FastMath
	}
	s.uses = f.CountUses(s.uses)
	s.facts, s.notes = dense.Cleared(s.facts, f.NumValues()), dense.Cleared(s.notes, f.NumValues())
}

func (s *walker) run(w *pass.Worker, f *ir.Func, seeds known.Table) {
	s.hints = pass.Scratch[hint.Func](w)
	s.hints.InPlace = true
	f.RemoveUnreachable()
	s.start(w, f, rules.Main())
	s.dom, s.seeds = f.Dominators(), seeds
	s.blocks, s.ranges = dense.Cleared(s.blocks, f.NumBlocks()), dense.Cleared(s.ranges, f.NumEdges())
	s.scopes.reset()
	s.numbering.reset(f.NumValues())
	for _, b := range s.dom.Preorder() {
		if s.enter(b) {
			s.body(b)
			s.terminator(b)
			s.blocks[b].mark = s.mark()
			s.leave(b)
		}
	}
}

func (s *walker) body(b ir.Block) {
	s.out = s.out[:0]
	for _, v := range s.f.Insts(b) {
		s.pos = s.f.Instr(v).Pos
		s.visit(v)
	}
}

// visit adds v to the block, or what stands for it, which it returns.
func (s *walker) visit(v ir.Value) ir.Value {
	with := s.simplified(v)
	if with == v {
		s.out = append(s.out, v)
		return v
	}
	if with != ir.NoValue {
		s.replace(v, with)
	}
	s.dropOperands(v, 0)
	return with
}

// simplified returns v if it stays. Otherwise v goes, with its effects, and the
// result is the value that takes its place, if it had one.
func (s *walker) simplified(v ir.Value) ir.Value {
	if s.last {
		return s.shortened(v)
	}
	s.useConstants(v)
	switch op := s.f.Op(v); classes[op] {
	case arithmetic:
		return s.arithmetic(v)
	case choice:
		return s.choice(v)
	case access:
		return s.access(v)
	case bulk:
		return s.bulk(v)
	case reference:
		return s.reference(v)
	case handler:
		return v
	}
	return s.numbered(v)
}

func (s *walker) arithmetic(v ir.Value) ir.Value {
	f := s.f
	if c := s.folded(v); c != ir.NoValue {
		s.w.Count("simplify/fold")
		return c
	}
	s.putConstantLast(v)
	if f.Op(v) == wasm.I32Eqz {
		if x, inverted := s.condition(f.Arg(v, 0)); !inverted {
			s.setArg(v, 0, x)
		}
	}
	s.facts[v] = s.compute(v)
	traps := s.mayTrap(v)
	if bits, ok := s.facts[v].Constant(); ok {
		s.w.Count("simplify/known-value")
		c := s.integer(f.Type(v), bits)
		if !traps {
			return c
		}
		s.replace(v, c)
		return v
	}
	if with := s.rewritten(v); with != ir.NoValue {
		return with
	}
	if with := s.throughParameter(v); with != ir.NoValue {
		return with
	}
	return s.numbered(v)
}

// folded returns the constant that v computes. A splat stays, as it is shorter than a vector.
func (s *walker) folded(v ir.Value) ir.Value {
	args := s.f.Args(v)
	if len(args) == 0 || !s.f.IsConst(args[0]) && s.f.Type(args[0]) != wasm.V128 || fold.SplatBits(s.f.Op(v)) != 0 {
		return ir.NoValue
	}
	c := fold.Value(s.f, v, args)
	s.grow()
	return c
}

func (s *walker) putConstantLast(v ir.Value) {
	args := s.f.Args(v)
	if len(args) != 2 || !s.f.IsConst(args[0]) || s.f.IsConst(args[1]) {
		return
	}
	if op, ok := fold.Mirror(s.f.Op(v)); ok {
		s.f.Rewrite(v, wasm.Instr{Op: op}, args[1], args[0])
	}
}

// mayTrap reports whether the arithmetic v may trap, and guards a division that cannot.
func (s *walker) mayTrap(v ir.Value) bool {
	f := s.f
	if f.Op(v).Info().Effects == 0 || f.Effects(v)&wasm.AnyTrap == 0 {
		return false
	}
	o := fold.Describe(f.Op(v))
	if !o.Kind.OnIntegers() {
		return true
	}
	dividend, divisor := s.known(f.Arg(v, 0)), s.known(f.Arg(v, 1))
	if divisor.Has(0) || o.Kind == fold.DivS && divisor.Has(fold.Mask(o.In)) && dividend.Has(1<<(o.In-1)) {
		return true
	}
	s.w.Count("simplify/safe-division")
	f.Guard(v)
	return false
}

// useConstants puts a constant for each operand whose value is known here, where that is no longer.
func (s *walker) useConstants(v ir.Value) {
	for i, arg := range s.f.Args(v) {
		bits, ok := s.facts[arg].Constant()
		if t := s.f.Type(arg); ok && !s.f.IsConst(arg) && !t.IsRef() && constantSize(t, bits) <= bytecost.LocalAccess {
			s.w.Count("simplify/known-operand")
			s.setArg(v, i, s.integer(t, bits))
		}
	}
}

// class sorts ops by the code that simplifies them.
type class uint8

const (
	other class = iota
	arithmetic
	choice
	access
	bulk
	reference
	handler
)

var classes = func() (table [wasm.NumOps]class) {
	for op := wasm.Op(1); op < wasm.NumOps; op++ {
		switch info := op.Info(); {
		case op == wasm.Select || op == wasm.SelectT:
			table[op] = choice
		case op == wasm.CatchTag || op == wasm.CatchAll:
			table[op] = handler
		case op == wasm.MemoryCopy || op == wasm.MemoryFill:
			table[op] = bulk
		case info.Width != 0 && info.Effects&wasm.Synchronizes == 0:
			table[op] = access
		case op >= wasm.RefNull && op <= wasm.I31GetU:
			table[op] = reference
		case len(info.Results) == 1 && info.Effects&^wasm.AnyTrap == 0:
			table[op] = arithmetic
		}
	}
	return table
}()
