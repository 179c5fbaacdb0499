package flow

import (
	"encoding/binary"

	"wopt/ir"
	"wopt/wasm"
)

// shareConstants makes one object of the equal ones in globals, where nothing could tell them apart.
func (a *analysis) shareConstants() {
	for x := range a.anyNumber {
		a.distinct[x] = a.distinct[x] || a.distinct[a.atoms[x].parent] && a.atoms[x].parent != noAtom
	}
	f := a.p.Init
	first := map[string]wasm.GlobalIdx{}
	same := map[wasm.GlobalIdx]wasm.GlobalIdx{}
	for _, init := range a.p.Initializers {
		g, v := wasm.GlobalIdx(init.Index), a.p.Value(init)
		x := a.objects[site{f, v}]
		if x == noAtom || a.atoms[x].constant.Op == 0 || a.distinct[x] {
			continue
		}
		key, ok := constantKey(f, v, same)
		if !ok {
			continue
		}
		if earlier, found := first[key]; !found {
			first[key] = g
		} else if t := a.p.Globals[earlier].Type; a.p.Subtyping.IsSubtype(t, a.p.Globals[g].Type) {
			a.w.Count("flow/shared constant")
			same[g] = earlier
			get := f.Make(wasm.Instr{Op: wasm.GlobalGet, A: uint32(earlier)}, t)
			f.SetInsts(init.Block, []ir.Value{get})
			f.SetArg(f.Term(init.Block), 0, get)
		}
	}
}

// constantKey returns bytes that are equal for equal objects. It fails where an operand is more than one instruction.
func constantKey(f *ir.Func, v ir.Value, same map[wasm.GlobalIdx]wasm.GlobalIdx) (string, bool) {
	key := appendInstr(nil, f.Instr(v))
	for _, arg := range f.Args(v) {
		in := f.Instr(arg)
		if earlier, ok := same[in.Global()]; ok && in.Op == wasm.GlobalGet {
			in.A = uint32(earlier)
		} else if in.Op != wasm.GlobalGet && !f.IsConst(arg) {
			return "", false
		}
		key = appendInstr(key, in)
	}
	return string(key), true
}

func appendInstr(key []byte, in wasm.Instr) []byte {
	for _, n := range [...]uint64{uint64(in.Op), uint64(in.A), uint64(in.B), in.Bits} {
		key = binary.AppendUvarint(key, n)
	}
	return key
}
