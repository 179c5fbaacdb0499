package check

import (
	"fmt"
	"slices"

	"wopt/check/internal/inputs"
	"wopt/check/internal/link"
	"wopt/check/internal/machine"
	"wopt/check/internal/seeded"
	"wopt/wasm"
)

// watcher looks on, in a deep check, while the host's calls reach functions
// inside. It captures states to run them from, and tests what was assumed of them.
type watcher struct {
	*session
	captured [][]machine.Step // by function of the first module
	entries  []int            // so far, likewise
	chunks   map[uint64][]byte
	assumed  []wasm.FuncIdx // of the second module
	vanished []wasm.FuncIdx // of the first module: nothing stands for them

	masks [2][]byte                            // by side and function: watched at the start of a call
	calls [2]map[wasm.FuncIdx][][]seeded.Value // the arguments seen in the call in progress
}

const (
	watchedEntries = 64      // of one function, in one call
	chunksAtOnce   = 512     // that one captured state may differ in
	mostChunks     = 1 << 15 // in all captured states
)

// The reasons to watch a function.
const (
	toCapture byte = 1 << iota
	toCount
)

func newWatcher(s *session) *watcher {
	w := &watcher{
		session: s, captured: make([][]machine.Step, len(s.a.Funcs)), entries: make([]int, len(s.a.Funcs)),
		chunks: map[uint64][]byte{}, masks: [2][]byte{make([]byte, len(s.a.Funcs)), make([]byte, len(s.b.Funcs))},
	}
	survives := make([]bool, len(s.a.Funcs))
	for f := range wasm.FuncIdx(len(s.b.Funcs)) {
		origin := &s.b.Funcs[f].Origin
		if !s.comparable(f) {
			continue
		}
		if survives[origin.Index] = true; s.changed(f) {
			w.masks[sideA][origin.Index] |= toCapture
		}
		if len(origin.Assumed) > 0 {
			w.assumed = append(w.assumed, f)
			w.masks[sideA][origin.Index] |= toCount
			w.masks[sideB][f] |= toCount
		}
	}
	for f := s.a.NumImports(wasm.FuncSpace); f < len(s.a.Funcs) && len(w.assumed) > 0; f++ {
		if !survives[f] {
			w.vanished, w.masks[sideA][f] = append(w.vanished, wasm.FuncIdx(f)), toCount
		}
	}
	return w
}

// arm gets one side ready for a call. Only the host's own calls are watched.
func (w *watcher) arm(side int, m *machine.Machine, t *trial, step *machine.Step) {
	if w.calls[side] = nil; step.Kind == machine.Function {
		m.Watch(nil, nil)
		return
	}
	w.calls[side] = map[wasm.FuncIdx][][]seeded.Value{}
	m.Watch(w.masks[side], func(f wasm.FuncIdx, args []seeded.Value) bool {
		w.calls[side][f] = append(w.calls[side][f], args)
		if w.masks[side][f]&toCapture != 0 && (t.variant == link.Plain || t.stored != nil) {
			w.capture(m, f, args)
		}
		return len(w.calls[side][f]) < watchedEntries
	})
}

// capture keeps the state at a function's first entry, and at ever rarer later ones.
func (w *watcher) capture(m *machine.Machine, f wasm.FuncIdx, args []seeded.Value) {
	const last = 256
	if w.entries[f]++; w.entries[f] == last {
		w.masks[sideA][f] &^= toCapture
	}
	if !slices.Contains([]int{1, 2, 8, 32, last}, w.entries[f]) || len(w.chunks) > mostChunks {
		return
	}
	if step, ok := m.Capture(chunksAtOnce, w.chunks); ok {
		step.Args = args
		w.captured[f] = append(w.captured[f], step)
	}
}

// forget drops the captured states, which hold only for the state that they were captured from.
func (w *watcher) forget() {
	clear(w.captured)
	clear(w.chunks)
}

// backgrounds returns the captured states that are quick to set up. In them the
// heap and the like have been initialized, which any function may need.
func (w *watcher) backgrounds() (states []machine.Step) {
	const mostWrites = 48
	for _, steps := range w.captured {
		if i := len(steps) - 1; i >= 0 && len(steps[i].Writes) > 0 && len(steps[i].Writes) <= mostWrites {
			states = append(states, steps[i])
		}
	}
	return states
}

// broken returns an assumption that the last call has shown to be false. The
// original may get other arguments from the calls that were inlined, so it takes
// more entries to the rewritten function than fitting ones to the original.
func (w *watcher) broken() *link.Mismatch {
	for _, f := range w.assumed {
		origin := &w.b.Funcs[f].Origin
		before, after := w.calls[sideA][origin.Index], w.calls[sideB][f]
		if len(after) == 0 || len(before) >= watchedEntries {
			continue
		}
		unfit := slices.DeleteFunc(slices.Clone(before), func(args []seeded.Value) bool { return inputs.Holds(origin, args) })
		if len(unfit) == 0 || len(after) <= len(before)-len(unfit) || w.mayStandForAnother(f) {
			continue
		}
		for _, fact := range origin.Assumed {
			t, assumed := w.a.FuncType(origin.Index).Params[fact.Param], inputs.ValueOf(fact.Value)
			if got := unfit[0][fact.Param]; got != assumed {
				where := fmt.Sprintf("parameter %d of function %d", fact.Param, origin.Index)
				return &link.Mismatch{Where: where, A: "is " + got.Format(t), B: "was assumed to be " + assumed.Format(t)}
			}
		}
	}
	return nil
}

// mayStandForAnother reports whether the call entered a function that may have been merged into f.
func (w *watcher) mayStandForAnother(f wasm.FuncIdx) bool {
	return slices.ContainsFunc(w.vanished, func(other wasm.FuncIdx) bool {
		return len(w.calls[sideA][other]) > 0 && len(w.a.FuncType(other).Params) >= len(w.b.FuncType(f).Params)
	})
}
