package check

import (
	"fmt"
	"slices"

	"wopt/check/internal/machine"
	"wopt/wasm"
)

// Asyncify says that the second module was made able to pause. It then has the protocol's five exports
// besides the first's, and may share the protocol's two globals. It is compared twice: with no pause, and
// with a host that unwinds and rewinds its stack at each call of an import that may pause.
type Asyncify struct {
	// Pauses reports whether the import may. If it is nil, none does.
	Pauses func(module, name string) bool
}

var (
	protocolFuncs   = [...]string{"start_unwind", "stop_unwind", "start_rewind", "stop_rewind", "get_state"}
	protocolGlobals = []string{"__asyncify_state", "__asyncify_data"}
)

// compareAsyncified runs the two comparisons, and sums them up in one report.
func compareAsyncified(o Options, compare func(Options) (*Report, error)) (*Report, error) {
	paused := o
	o.Asyncify = &Asyncify{}
	r, err := compare(o)
	if err != nil || r.Verdict == Different || r.Verdict == NotChecked || paused.Asyncify.Pauses == nil {
		return r, err
	}
	if paused.Effort == Deep {
		paused.Effort = Standard // only a call from the host can be rewound
	}
	again, err := compare(paused)
	if err != nil {
		return nil, err
	}
	if again.Effort = r.Effort; again.Verdict == Different {
		again.Notes = append(again.Notes, "this shows only when the host unwinds and rewinds the stack at its imports")
		return again, nil
	}
	if r.Pauses = again.Pauses; again.Reached.Blocks > r.Reached.Blocks {
		r.Reached = again.Reached
	}
	return r, nil
}

// findProtocol takes what Asyncify has added out of the second module's interface.
func (s *session) findProtocol() error {
	if s.Asyncify == nil {
		return nil
	}
	b := s.b.Clone()
	var funcs [len(protocolFuncs)]wasm.FuncIdx
	for i, name := range protocolFuncs {
		name = machine.ProtocolModule + "_" + name
		at := slices.IndexFunc(b.Exports, func(e wasm.Export) bool { return e.Name == name && e.Kind == wasm.ExternFunc })
		if at < 0 {
			return s.differInInterface(fmt.Sprintf("the export %q", name), "added by Asyncify", "absent")
		}
		funcs[i] = wasm.FuncIdx(b.Exports[at].Index)
		b.Exports = slices.Delete(b.Exports, at, at+1)
	}
	b.Exports = slices.DeleteFunc(b.Exports, func(e wasm.Export) bool { return slices.Contains(protocolGlobals, e.Name) })
	for i := b.NumImports(wasm.GlobalSpace) - 1; i >= 0 && slices.Contains(protocolGlobals, b.Globals[i].Import.Name); i-- {
		b.Globals[i].Import, b.Globals[i].Init = nil, wasm.ConstExpr{wasm.Zero(b.Globals[i].Type)}
	}
	s.b, s.protocol = b, &machine.Protocol{StartUnwind: funcs[0], StopUnwind: funcs[1], StartRewind: funcs[2], StopRewind: funcs[3]}
	s.protocol.Pauses = make([]bool, b.NumImports(wasm.FuncSpace))
	if slices.ContainsFunc(s.a.Funcs, func(fn wasm.Func) bool { return fn.Import != nil && fn.Import.Module == machine.ProtocolModule }) {
		s.note("the module switches its own stacks, so each call is compared only as far as the first switch")
		return nil
	}
	memory, found := firstMemory(b, funcs[0])
	s.protocol.Memory = memory
	for f := range s.protocol.Pauses {
		from := b.Funcs[f].Import
		s.protocol.Pauses[f] = found && s.Asyncify.Pauses != nil && s.Asyncify.Pauses(from.Module, from.Name)
	}
	return nil
}

// firstMemory returns the memory that f, or a function below it, reads first. For start_unwind, that holds the saved stack.
func firstMemory(m *wasm.Module, f wasm.FuncIdx) (memory wasm.MemoryIdx, found bool) {
	var code wasm.Code
	for queue, i := []wasm.FuncIdx{f}, 0; i < len(queue) && code.Decode(&m.Funcs[queue[i]]) == nil; i++ {
		for _, in := range code.Instrs {
			if in.Op.Info().Imm == wasm.ImmMemArg {
				return in.Memory(), true
			} else if in.Op.Info().Imm == wasm.ImmFunc && !slices.Contains(queue, in.Func()) {
				queue = append(queue, in.Func())
			}
		}
	}
	return 0, false
}
