package inline

import (
	"slices"

	"wopt/internal/cost"
	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// maxValues keeps a caller within the web's limit on locals, however many of its values are live at once.
const maxValues = wasm.MaxLocals * 4 / 5

// maxSize returns the bytes to which the caller may grow. It leaves a fifth
// of the limit for the error of the estimate, and for later passes.
func (in *inliner) maxSize() int { return min(maxCaller, in.w.Limits.Max(pass.BodySize)/5*4) }

// measureFrame finds how many values may be live at once in the caller.
func (in *inliner) measureFrame() {
	frame := in.pressure.measure(in.f)
	// Value numbering will lengthen live ranges, and locals are typed, so a third of the limit stays free.
	in.maxFrame = max(frame, in.w.Limits.Max(pass.Locals)/3*2)
	if in.f.Module().Usage(in.f.Index()).Recursive {
		in.maxFrame = min(in.maxFrame, cost.RecursiveFrame(frame))
	}
}

// frameFits reports whether the loaded callee's values fit beside those that are live across call.
func (in *inliner) frameFits(call ir.Value) bool {
	if in.callee.frame < 0 {
		in.callee.frame = in.callee.pressure.measure(&in.callee.Func)
	}
	return in.pressure.across(call)+in.callee.frame <= in.maxFrame
}

// pressure estimates register pressure. As in linear scan, a value is live from
// its definition to its last use, with the blocks in reverse postorder.
type pressure struct {
	start, end []int32 // by value
	live       []int32 // by position
}

// measure returns the most values that are live at once in f.
func (p *pressure) measure(f *ir.Func) int {
	p.start, p.end = dense.Cleared(p.start, f.NumValues()), dense.Cleared(p.end, f.NumValues())
	var at int32
	use := func(values []ir.Value) {
		for _, v := range values {
			p.end[v] = at
		}
	}
	visit := func(v ir.Value) {
		at++
		use(f.Args(v))
		p.start[v] = at
		for i := range f.NumResults(v) {
			p.start[f.Result(v, i)] = at
		}
	}
	for _, b := range f.Blocks() {
		for _, param := range f.Params(b) {
			visit(param)
		}
		for _, v := range f.Insts(b) {
			visit(v)
		}
		visit(f.Term(b))
		for _, e := range f.Succs(b) {
			use(f.EdgeArgs(e))
		}
	}
	p.live = dense.Cleared(p.live, int(at)+1)
	for v, start := range p.start {
		if start > 0 && p.end[v] > start { // constants have no start
			p.live[start]++
			p.live[p.end[v]]--
		}
	}
	for i := range at {
		p.live[i+1] += p.live[i]
	}
	return int(slices.Max(p.live))
}

// across returns how many values are live just after v, which was there when the function was measured.
func (p *pressure) across(v ir.Value) int { return int(p.live[p.start[v]]) }
