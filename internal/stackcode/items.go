package stackcode

import (
	"cmp"
	"strconv"
	"strings"

	"wopt/internal/debuginfo/position"
	"wopt/internal/debuginfo/symbols"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Public marks the items of a space that are imported or exported.
func Public(m *wasm.Module, s wasm.Space) []bool {
	public := make([]bool, m.Len(s))
	for i := range m.NumImports(s) {
		public[i] = true
	}
	for _, e := range m.Exports {
		if e.Kind.Space() == s {
			public[e.Index] = true
		}
	}
	return public
}

// OpenTables marks the tables whose entries can be put to any use but a call.
func (refs Refs) OpenTables(m *wasm.Module) []bool {
	open := Public(m, wasm.TableSpace)
	for _, list := range refs {
		for _, ref := range list {
			if ref.Op == wasm.TableGet || ref.Op == wasm.TableCopy {
				open[ref.Index] = true
			}
		}
	}
	return open
}

// Escaping marks the functions whose identity can be seen: those that are
// exported, and those that can be had as a reference. The entries of a table
// that is only called through are not among them.
func (refs Refs) Escaping(m *wasm.Module) []bool {
	escaping := make([]bool, len(m.Funcs))
	mark := wasm.Visitor(func(s wasm.Space, index uint32) {
		if s == wasm.FuncSpace {
			escaping[index] = true
		}
	})
	for _, e := range m.Exports {
		mark(e.Kind.Space(), e.Index)
	}
	for _, s := range [...]wasm.Space{wasm.TableSpace, wasm.GlobalSpace} {
		for i := range m.Len(s) {
			m.MapItem(s, uint32(i), mark)
		}
	}
	open := refs.OpenTables(m)
	for i, e := range m.Elems {
		if e.Mode == wasm.Passive || e.Mode == wasm.Active && open[e.Table] {
			m.MapItem(wasm.ElemSpace, uint32(i), mark)
		}
	}
	for _, list := range refs {
		for _, ref := range list {
			if ref.Op == wasm.RefFunc {
				escaping[ref.Index] = true
			}
		}
	}
	return escaping
}

// FixedOffset returns the value of a segment's offset, if it is a lone constant.
func FixedOffset(offset wasm.ConstExpr) (uint64, bool) {
	if len(offset) != 1 || offset[0].Op != wasm.I32Const && offset[0].Op != wasm.I64Const {
		return 0, false
	}
	return offset[0].Bits, true
}

// OffsetExpr returns the expression for a segment's offset under the given limits.
func OffsetExpr(offset uint64, limits wasm.Limits) wasm.ConstExpr {
	if limits.Is64 {
		return wasm.ConstExpr{wasm.ConstI64(int64(offset))}
	}
	return wasm.ConstExpr{wasm.ConstI32(int32(offset))}
}

// DataFits reports whether an active segment is sure to lie within its memory.
func DataFits(m *wasm.Module, d *wasm.Data) bool {
	return fits(d.Offset, len(d.Bytes), min(m.Memories[d.Memory].Limits.Min, 1<<47)*wasm.PageSize)
}

// ReadByTools reports whether other tools look d up by name in the file, so that it must
// stay whole: llvm-cov reads __llvm_prf_names, and Emscripten the JavaScript in em_asm and em_js.
func ReadByTools(d *wasm.Data) bool {
	return len(d.Bytes) > 0 && (strings.HasPrefix(d.Name, "__llvm") || d.Name == "em_asm" || d.Name == "em_js" || d.Name == "em_lib_deps")
}

// ElemFits reports whether an active segment is sure to lie within its table.
func ElemFits(m *wasm.Module, e *wasm.Elem) bool {
	return fits(e.Offset, len(e.Items), m.Tables[e.Table].Limits.Min)
}

func fits(offset wasm.ConstExpr, length int, size uint64) bool {
	start, ok := FixedOffset(offset)
	return ok && start <= size && uint64(length) <= size-start
}

// ItemFunc returns the function of an element that is a lone ref.func.
func ItemFunc(item wasm.ConstExpr) (wasm.FuncIdx, bool) {
	if len(item) != 1 || item[0].Op != wasm.RefFunc {
		return 0, false
	}
	return item[0].Func(), true
}

// FuncItem returns the element that refers to f.
func FuncItem(f wasm.FuncIdx) wasm.ConstExpr { return wasm.ConstExpr{{Op: wasm.RefFunc, A: uint32(f)}} }

// NameIfNamed returns the name for a function made from fn: none if fn has none.
func NameIfNamed(fn *wasm.Func, name string) string {
	if fn.Name == "" {
		return ""
	}
	return name
}

// MergedName returns the name for a function that stands in for several: the
// first's name, then the second's or the number of others.
func MergedName(m *wasm.Module, funcs []wasm.FuncIdx) string {
	const marker = symbols.Merged
	first, _, again := strings.Cut(m.Funcs[funcs[0]].Name, marker)
	second := m.Funcs[funcs[1]].Name
	switch {
	case first == "":
		return second
	case again || strings.Contains(second, marker):
		return first + marker + "others)"
	case len(funcs) > 2:
		return first + marker + strconv.Itoa(len(funcs)-1) + " others)"
	case second == "" || second == first:
		return first
	}
	return first + marker + second + ")"
}

// Forward makes fn pass its parameters, then the extra constants, to target.
// A tail call keeps a loop of tail calls through fn flat. With debug
// information, was relates fn's old body to target's.
func Forward(s *pass.Settings, m *wasm.Module, fn *wasm.Func, target wasm.FuncIdx, extra []wasm.Instr, tail bool, was *position.Copy) {
	var code wasm.Code
	for i := range m.Types[fn.Type].Params {
		code.Instrs = append(code.Instrs, Local(wasm.LocalGet, i))
	}
	call := Call(target)
	if tail {
		call.Op = wasm.ReturnCall
	}
	code.Instrs = append(append(code.Instrs, extra...), call, wasm.Instr{Op: wasm.End})
	pos := cmp.Or(cmp.Or(fn.Positions...), fn.Offset)
	for i := range code.Instrs {
		code.Instrs[i].Pos = pos
	}
	if was != nil {
		code.Instrs[len(code.Instrs)-2].Pos = s.Positions.Shared(pos, &position.Copy{Body: was.Body, Positions: was.Positions, Frameless: true})
	}
	fn.Locals, fn.LocalNames = nil, nil
	code.Store(fn, s.KeepPositions)
}

// Instrs returns the instructions of fn, which is valid.
func Instrs(fn *wasm.Func) []wasm.Instr {
	var code wasm.Code
	_ = code.Decode(fn)
	return code.Instrs
}

// HasTailCall reports whether f's body makes a tail call.
func (refs Refs) HasTailCall(f wasm.FuncIdx) bool {
	return refs.Has(f, func(ref Ref) bool { return IsTailCall(ref.Op) })
}

// MayHaveSubtype reports whether the host can give f any subtype of its declared type.
func MayHaveSubtype(m *wasm.Module, f wasm.FuncIdx) bool {
	return m.Funcs[f].Import != nil && m.FuncType(f).Open
}
