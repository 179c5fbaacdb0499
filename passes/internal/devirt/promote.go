package devirt

import (
	"cmp"
	"math"
	"slices"

	"wopt/internal/profile"
	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	// leastShare is the part of the indirect calls of its type that a function must get, to be tested for.
	leastShare = 0.3
	// sameCount is how near a function's count must be to a call's, to be taken for its only target.
	sameCount = 0.01
)

// kind is what an indirect call says of its targets.
type kind struct {
	table wasm.TableIdx
	typ   wasm.TypeIdx
}

// entry is a slot of a fixed table, and how often a profile shows its function called through one.
type entry struct {
	slot  uint64
	calls float32
}

type promoter struct {
	m       *ir.Module
	entries map[kind][]entry // the hot ones, the busiest first
}

// Promote is indirect call promotion. It puts a test for the likely slots before each hot
// indirect call in f, with a call of that constant slot behind it, which Run then makes direct.
//
//	call_indirect i    =>    if i == 7: call_indirect 7
//	                         else:      call_indirect i
func Promote(w *pass.Worker, f *ir.Func) {
	if w.Profile == nil {
		return
	}
	p := pass.Scratch[promoter](w)
	for _, b := range f.Blocks() {
		// From the end, so that each instruction moves once.
		for i := len(f.Insts(b)) - 1; i >= 0; i-- {
			call := f.Insts(b)[i]
			count, _ := w.Profile.At(f.Instr(call).Pos)
			if f.Op(call) != wasm.CallIndirect || !w.Profile.IsHot(count) || f.IsConst(f.Arg(call, len(f.Args(call))-1)) {
				continue
			}
			p.findEntries(f.Module(), w.Profile)
			if likely := p.likely(f.Instr(call), count); len(likely) > 0 {
				w.Count("promote/call")
				testFor(f, b, i, likely)
			}
		}
	}
}

func (p *promoter) findEntries(m *ir.Module, counts *profile.Counts) {
	if p.m == m {
		return
	}
	p.m, p.entries = m, map[kind][]entry{}
	seen := make([]bool, len(m.Funcs))
	for _, e := range m.Elems {
		for i := 0; i < len(e.Items) && e.Mode == wasm.Active; i++ {
			slot := e.Offset[0].Bits + uint64(i)
			listed, _ := stackcode.ItemFunc(e.Items[i])
			if held, fixed := m.TableEntry(e.Table, slot); fixed && held == listed && !seen[held] {
				if calls := counts.IndirectCalls(&m.Funcs[held]); counts.IsHot(calls) {
					k := kind{e.Table, m.Funcs[held].Type}
					p.entries[k], seen[held] = append(p.entries[k], entry{slot, calls}), true
				}
			}
		}
	}
	for _, list := range p.entries {
		slices.SortStableFunc(list, func(a, b entry) int { return cmp.Compare(b.calls, a.calls) })
	}
}

// likely guesses the targets of a call that ran count times. A profile does not say where
// each call went, only how often each function was entered other than by a direct call.
func (p *promoter) likely(call wasm.Instr, count float32) []entry {
	list, total := p.entries[kind{call.Table(), call.Type()}], float32(0)
	for i, e := range list {
		if math.Abs(float64(e.calls/count)-1) <= sameCount {
			return list[i : i+1]
		}
		total += e.calls
	}
	n := 0
	for n < len(list) && list[n].calls >= max(total, count)*leastShare {
		n++
	}
	return list[:n]
}

// testFor ends b at its i'th instruction, an indirect call, with the tests for the likely slots.
func testFor(f *ir.Func, b ir.Block, i int, likely []entry) {
	call := f.Insts(b)[i]
	args, pos := slices.Clone(f.Args(call)), f.Instr(call).Pos
	index := args[len(args)-1]
	rest := f.Split(b, i+1)
	f.RemoveInsts(b, func(v ir.Value) bool { return v == call })
	callIn := func(at ir.Block, slot ir.Value) {
		args[len(args)-1] = slot
		copied := f.Duplicate(f, call, args...)
		f.Append(at, copied)
		e := f.Jump(at, rest)
		for r := range f.NumResults(call) {
			f.AddEdgeArg(e, f.Result(copied, r))
		}
	}
	equal := wasm.I32Eq
	if f.Type(index) == wasm.I64 {
		equal = wasm.I64Eq
	}
	for _, e := range likely {
		slot, hit := f.Int(f.Type(index), e.slot), f.NewBlock(b)
		miss := f.NewBlock(hit)
		f.SetTerm(b, f.Make(wasm.Instr{Op: wasm.BrIf, Pos: pos}, 0, f.Emit(b, wasm.Instr{Op: equal, Pos: pos}, wasm.I32, index, slot)))
		f.AddEdge(b, hit)
		f.AddEdge(b, miss)
		callIn(hit, slot)
		b = miss
	}
	callIn(b, index)
	for r := range f.NumResults(call) {
		result := f.Result(call, r)
		merged := f.AddParam(rest, f.Type(result))
		f.SetLocal(merged, f.Local(result))
		f.Replace(result, merged)
	}
}
