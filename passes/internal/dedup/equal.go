package dedup

import (
	"encoding/binary"

	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// maxRounds bounds the length of a chain of calls that tells two functions apart.
const maxRounds = 50

// equalFuncs returns the sets of two or more functions that do the same. It
// first assumes that callees make no difference and then splits the sets where
// they do, so recursive functions are found equal too.
func equalFuncs(c *pass.Context, m *wasm.Module, refs stackcode.Refs) ([][]wasm.FuncIdx, error) {
	var all []wasm.FuncIdx
	for f := range m.Funcs {
		if fn := &m.Funcs[f]; fn.Import == nil && !stackcode.Pinned(&c.Settings, fn) {
			all = append(all, wasm.FuncIdx(f))
		}
	}
	classes := stackcode.Split([][]wasm.FuncIdx{all}, func(f wasm.FuncIdx) sketch { return sketchOf(m, refs, f) })
	// The one that is kept brings its own counts, so a cold function cannot stand for a hot one.
	classes = stackcode.Split(classes, func(f wasm.FuncIdx) bool { return c.Profile.HoldsHot(&m.Funcs[f]) })
	bodies, err := bodiesWithoutCallees(c, m, classes)
	if err != nil {
		return nil, err
	}
	classes = stackcode.Split(classes, func(f wasm.FuncIdx) string { return bodies[f] })

	leader := make([]uint32, len(m.Funcs))
	var key []byte
	callees := func(f wasm.FuncIdx) string {
		key = key[:0]
		for _, ref := range refs[f] {
			if ref.IsCall() {
				key = binary.AppendUvarint(key, uint64(leader[ref.Index]))
			}
		}
		return string(key)
	}
	for round := 0; ; round++ {
		for f := range leader {
			leader[f] = uint32(f)
		}
		if round == maxRounds {
			return stackcode.Split(classes, callees), nil
		}
		for _, class := range classes {
			for _, f := range class {
				leader[f] = uint32(class[0])
			}
		}
		before := redundant(classes)
		if classes = stackcode.Split(classes, callees); redundant(classes) == before {
			return classes, nil
		}
	}
}

// redundant counts the functions that would go. Any split makes it smaller.
func redundant(classes [][]wasm.FuncIdx) (n int) {
	for _, class := range classes {
		n += len(class) - 1
	}
	return n
}

// sketch is what can be compared without decoding a body again.
type sketch struct {
	typ        wasm.TypeIdx
	size, refs int
}

func sketchOf(m *wasm.Module, refs stackcode.Refs, f wasm.FuncIdx) sketch {
	o := sketch{m.Funcs[f].Type, m.Funcs[f].Size(), len(refs[f])}
	for _, ref := range refs[f] {
		if ref.IsCall() {
			o.size -= wasm.UnsignedSize(uint64(ref.Index))
		}
	}
	return o
}

// bodiesWithoutCallees encodes the locals and code of each member of the classes.
func bodiesWithoutCallees(c *pass.Context, m *wasm.Module, classes [][]wasm.FuncIdx) ([]string, error) {
	bodies, wanted := make([]string, len(m.Funcs)), make([]bool, len(m.Funcs))
	for _, class := range classes {
		for _, f := range class {
			wanted[f] = true
		}
	}
	return bodies, stackcode.EditSome(c, m, func(f wasm.FuncIdx) bool { return wanted[f] },
		func(_ *pass.Worker, f wasm.FuncIdx, code *wasm.Code) bool {
			for i := range code.Instrs {
				if in := &code.Instrs[i]; in.Op == wasm.Call || in.Op == wasm.ReturnCall {
					in.A = 0
				}
			}
			bodies[f] = stackcode.Key(&c.Settings, &m.Funcs[f], code)
			return false
		})
}
