package edit

import (
	"slices"
	"strings"

	"wopt/internal/stackcode"
	"wopt/wasm"
)

// PostEmscripten removes the JavaScript text that emcc has copied out of the module, with the exports that led to it.
// The loader reads a side module's EM_ASM and EM_JS at run time, so there those stay. It also makes direct each
// call through invoke_* that cannot throw.
func PostEmscripten(sideModule bool) Edit {
	return editing(func(e *editor) error {
		sections, prefixes := []string{"em_lib_deps"}, []string{"__em_lib_deps_"}
		bounds := []string{"__start_em_js", "__stop_em_js"}
		if !sideModule {
			sections, prefixes = append(sections, "em_asm", "em_js"), append(prefixes, "__em_js__")
		}
		for _, name := range sections {
			start, hasStart := e.exportedAddress("__start_" + name)
			stop, hasStop := e.exportedAddress("__stop_" + name)
			if bounds = append(bounds, "__start_"+name, "__stop_"+name); !hasStart || !hasStop || start >= stop {
				continue
			}
			if err := e.eraseData(start, stop); err != nil {
				return err
			}
		}
		e.removeExports(func(name string) bool {
			return slices.Contains(bounds, name) || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		})
		return e.bypassInvokes()
	})
}

// exportedAddress returns the value of a constant global. In relocatable code it counts from the module's base.
func (e *editor) exportedAddress(name string) (uint64, bool) {
	g, ok := e.exported(wasm.ExternGlobal, name)
	if !ok {
		return 0, false
	}
	return stackcode.FixedOffset(e.Globals[g].Init)
}

// eraseData zeroes a range of addresses in the segment that holds it, or empties the segment if that is all of it.
func (e *editor) eraseData(start, stop uint64) error {
	for i, address := range e.dataAddresses() {
		d := &e.Datas[i]
		if !address.known || start < address.at || stop-address.at > uint64(len(d.Bytes)) {
			continue
		}
		if stop-start < uint64(len(d.Bytes)) {
			d.Bytes = slices.Clone(d.Bytes)
			clear(d.Bytes[start-address.at : stop-address.at])
			return nil
		}
		if d.Bytes = nil; d.Mode == wasm.Active {
			return nil
		}
		return e.rewrite(func(b *builder, at site) error {
			if at.Op == wasm.MemoryInit && at.B == uint32(i) {
				b.add(op(wasm.Drop), op(wasm.Drop), op(wasm.Drop))
			}
			return nil
		})
	}
	return nil
}

type dataAddress struct {
	at    uint64
	known bool
}

// dataAddresses finds where each segment goes. With threads they are passive, and the
// linker's start function, or one that it calls, copies each whole to a constant address.
func (e *editor) dataAddresses() []dataAddress {
	addresses := make([]dataAddress, len(e.Datas))
	for i, d := range e.Datas {
		if d.Mode == wasm.Active && d.Memory == 0 {
			addresses[i] = addressAtEnd(d.Offset)
		}
	}
	if !e.HasStart {
		return addresses
	}
	starters := []wasm.FuncIdx{e.Start}
	for _, in := range stackcode.Instrs(&e.Funcs[e.Start]) {
		if in.Op == wasm.Call {
			starters = append(starters, in.Func())
		}
	}
	for _, f := range slices.Compact(slices.Sorted(slices.Values(starters))) {
		code := stackcode.Instrs(&e.Funcs[f])
		for i, in := range code {
			if in.Op == wasm.MemoryInit && i >= 3 && code[i-2].Unplaced() == wasm.ConstI32(0) && code[i-1].Op == wasm.I32Const && e.Datas[in.B].Mode == wasm.Passive {
				addresses[in.B] = addressAtEnd(code[:i-2])
			}
		}
	}
	return addresses
}

// addressAtEnd reads the address that code ends with: a constant, a global that is the module's base, or their sum.
func addressAtEnd(code []wasm.Instr) dataAddress {
	last := code[len(code)-1]
	if at, ok := stackcode.FixedOffset(wasm.ConstExpr{last}); ok || len(code) == 1 {
		return dataAddress{at, true}
	}
	if len(code) < 3 || last.Op != wasm.I32Add && last.Op != wasm.I64Add {
		return dataAddress{}
	}
	base, offset := code[len(code)-3], code[len(code)-2]
	if offset.Op == wasm.GlobalGet {
		base, offset = offset, base
	}
	at, ok := stackcode.FixedOffset(wasm.ConstExpr{offset})
	return dataAddress{at, ok && base.Op == wasm.GlobalGet}
}
