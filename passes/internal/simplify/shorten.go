package simplify

import (
	"wopt/ir"
	"wopt/passes/internal/rules"
	"wopt/passes/internal/simplifycfg"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Shorten trades the canonical forms that Run leaves for shorter ones. It looks at
// each instruction alone, and cleans up itself in the rare case that there is a need.
func Shorten(w *pass.Worker, f *ir.Func) { pass.Scratch[walker](w).shorten(w, f) }

func (s *walker) shorten(w *pass.Worker, f *ir.Func) {
	s.start(w, f, rules.Last())
	s.last, s.leftUnused = true, false
	for _, s.block = range f.Blocks() {
		s.body(s.block)
		if f.TermOp(s.block) == wasm.BrIf {
			s.simplifyTest(s.block)
		}
		f.SetInsts(s.block, s.out)
	}
	if s.leftUnused {
		simplifycfg.Run(w, f)
	}
}

func (s *walker) shortened(v ir.Value) ir.Value {
	switch classes[s.f.Op(v)] {
	case arithmetic:
		if with := s.rewritten(v); with != ir.NoValue {
			return with
		}
	case choice:
		if s.f.Op(v) == wasm.Select {
			if with := s.rewritten(v); with != ir.NoValue {
				return with
			}
		}
		s.simplifyChoice(v)
	}
	return v
}
