package reduce

import (
	"slices"

	"wopt/internal/stackcode"
	"wopt/wasm"
)

// longestRun bounds the instructions that one edit replaces, a construct counting as one.
const longestRun = 14

// fillers are what a run of instructions may be replaced with.
var fillers = [][]wasm.Instr{
	nil,
	{wasm.Zero(wasm.I32)}, {wasm.ConstI32(1)}, {{Op: wasm.LocalGet}}, {wasm.Zero(wasm.I64)}, {{Op: wasm.Drop}},
	{wasm.Zero(wasm.F32)}, {wasm.Zero(wasm.F64)}, {wasm.Zero(wasm.V128)}, {wasm.Zero(wasm.FuncRef)},
	{{Op: wasm.LocalGet, A: 1}}, {{Op: wasm.Unreachable}},
}

func (r *reducer) shrinkBody(f wasm.FuncIdx) {
	var code wasm.Code
	for at := 0; r.budget > 0 && code.Decode(&r.best.Funcs[f]) == nil && at < len(code.Instrs)-1; {
		if !r.replaceRun(f, &code, at) && !r.unwrap(f, &code, at) && !r.straighten(f, &code, at) {
			at++
		}
	}
	r.removeLocals(f)
}

// splice tries code with instrs[from:to] replaced.
func (r *reducer) splice(f wasm.FuncIdx, code wasm.Code, from, to int, with []wasm.Instr) bool {
	code.Instrs = slices.Concat(code.Instrs[:from], with, code.Instrs[to:])
	return r.try(func(m *wasm.Module) { code.Store(&m.Funcs[f], false) })
}

// nesting returns how op changes the depth of constructs.
func nesting(op wasm.Op) int {
	if stackcode.Opens(op) {
		return 1
	} else if stackcode.Closes(op) {
		return -1
	}
	return 0
}

// runEnds returns where the runs of whole constructs that start at from can end: the short
// ones, the first longer one that ends in a drop, and the one that takes all that is left of its block.
func runEnds(instrs []wasm.Instr, from int) []int {
	var ends []int
	kept := longestRun
	for i, depth := from, 0; ; i++ {
		depth += nesting(instrs[i].Op)
		if depth < 0 || depth == 0 && len(ends) > 0 && stackcode.Divides(instrs[i].Op) {
			return ends
		}
		if depth == 0 {
			if ends = append(ends[:min(len(ends), kept)], i+1); len(ends) > longestRun && instrs[i].Op == wasm.Drop {
				kept = longestRun + 1
			}
		}
	}
}

func (r *reducer) replaceRun(f wasm.FuncIdx, code *wasm.Code, at int) bool {
	for _, end := range slices.Backward(runEnds(code.Instrs, at)) {
		for _, filler := range fillers {
			if r.splice(f, *code, at, end, filler) {
				return true
			}
		}
	}
	return false
}

// unwrap replaces the construct that opens at at with one of its arms.
func (r *reducer) unwrap(f wasm.FuncIdx, code *wasm.Code, at int) bool {
	if nesting(code.Instrs[at].Op) != 1 {
		return false
	}
	end := runEnds(code.Instrs, at)[0]
	var before []wasm.Instr
	if code.Instrs[at].Op == wasm.If {
		before = []wasm.Instr{{Op: wasm.Drop}}
	}
	for start, i, depth := at+1, at+1, 0; i < end; i++ {
		if depth += nesting(code.Instrs[i].Op); depth < 0 || depth == 0 && stackcode.Divides(code.Instrs[i].Op) {
			edited := wasm.Code{Instrs: code.Instrs, Labels: slices.Clone(code.Labels), Catches: slices.Clone(code.Catches)}
			if r.splice(f, edited, at, end, append(before, liftOut(&edited, code.Instrs[start:i])...)) {
				return true
			}
			start = i + 1
		}
	}
	return false
}

// liftOut returns an arm with its labels renumbered for the removal of its enclosing
// construct. A branch to that construct goes to the next one out.
func liftOut(code *wasm.Code, arm []wasm.Instr) []wasm.Instr {
	arm = slices.Clone(arm)
	depth := 0
	adjust := func(label wasm.LabelIdx) wasm.LabelIdx {
		if int(label) > depth {
			return label - 1
		}
		return label
	}
	for i, in := range arm {
		if nesting(in.Op) < 0 {
			depth--
		}
		switch in.Op.Info().Imm {
		case wasm.ImmLabel, wasm.ImmCastLabel:
			arm[i].A = uint32(adjust(in.Label()))
		case wasm.ImmLabelTable:
			for j, label := range code.Targets(in) {
				code.Targets(in)[j] = adjust(label)
			}
		case wasm.ImmTryTable:
			for j, clause := range code.Clauses(in) {
				code.Clauses(in)[j].Label = adjust(clause.Label)
			}
		}
		if nesting(in.Op) > 0 {
			depth++
		}
	}
	return arm
}

// straighten tries to remove targets from the br_table or try_table at index at.
func (r *reducer) straighten(f wasm.FuncIdx, code *wasm.Code, at int) bool {
	in := code.Instrs[at]
	var options [][]wasm.Instr
	switch in.Op.Info().Imm {
	case wasm.ImmLabelTable:
		for _, label := range code.Targets(in) {
			options = append(options, []wasm.Instr{{Op: wasm.Drop}, {Op: wasm.Br, A: uint32(label)}})
		}
		fallthrough
	case wasm.ImmTryTable:
		if in.B > 1 {
			first, last := in, in
			first.B--
			last.A, last.B = in.A+1, in.B-1
			options = append(options, []wasm.Instr{first}, []wasm.Instr{last})
		}
	}
	return slices.ContainsFunc(options, func(with []wasm.Instr) bool { return r.splice(f, *code, at, at+1, with) })
}

func (r *reducer) removeLocals(f wasm.FuncIdx) {
	next := wasm.LocalIdx(len(r.best.FuncType(f).Params))
	for _, run := range r.best.Funcs[f].Locals {
		next += wasm.LocalIdx(run.Count)
	}
	for i, run := range slices.Backward(r.best.Funcs[f].Locals) {
		for range run.Count {
			next--
			r.try(func(m *wasm.Module) {
				fn := &m.Funcs[f]
				if fn.Locals[i].Count--; fn.Locals[i].Count == 0 {
					fn.Locals = slices.Delete(fn.Locals, i, i+1)
				}
				editBody(fn, func(code *wasm.Code) { closeGap(code, next) })
			})
		}
	}
}

// closeGap renumbers the locals above one that is gone. Its own uses go to the next.
func closeGap(code *wasm.Code, gone wasm.LocalIdx) {
	for i, in := range code.Instrs {
		if in.Op.Info().Imm == wasm.ImmLocal && in.Local() > gone {
			code.Instrs[i].A--
		}
	}
}
