package limit

import (
	"math"

	"wopt/internal/cost/bytecost"
	"wopt/internal/format/section"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Usage is how much of each limit a module takes. For a limit on each function, it is the most that any takes.
type Usage [pass.ModuleSize + 1]int

// Measure returns the usage of m. It may overlook a br_table of up to smallTable labels, which spares it decoding.
func Measure(m *wasm.Module, smallTable int) Usage {
	encoded := m.Encode(wasm.EncodeOptions{})
	total := Usage{
		pass.DataSegments: len(m.Datas), pass.ElemSegments: len(m.Elems), pass.Functions: len(m.Funcs), pass.Globals: len(m.Globals),
		pass.TypeSectionSize: section.Size(encoded, wasm.TypeSection), pass.ModuleSize: len(encoded),
	}
	var code wasm.Code
	for i := range m.Funcs {
		usage := measureFunc(m, &m.Funcs[i], &code, smallTable)
		for l := range pass.BrTable + 1 {
			total[l] = max(total[l], usage[l])
		}
		total[pass.TotalParams] += usage[pass.Params]
		total[pass.TotalLocals] += usage[pass.Locals]
	}
	return total
}

func measureFunc(m *wasm.Module, fn *wasm.Func, code *wasm.Code, smallTable int) Usage {
	usage := signature(m.Types[fn.Type].Params, len(m.Types[fn.Type].Results))
	usage[pass.BodySize], usage[pass.Locals] = fn.Size(), Locals(fn)
	if len(fn.Body) > smallTable && code.DecodeIndices(fn) == nil {
		for _, in := range code.Instrs {
			if in.Op == wasm.BrTable {
				usage[pass.BrTable] = max(usage[pass.BrTable], len(code.Targets(in))-1)
			}
		}
	}
	return usage
}

// Locals returns how many locals fn declares.
func Locals(fn *wasm.Func) (n int) {
	for _, run := range fn.Locals {
		n += int(run.Count)
	}
	return n
}

func signature(params []wasm.ValType, results int) Usage {
	usage := Usage{pass.Params: len(params), pass.ParamSlots: len(params), pass.Results: results}
	for _, t := range params {
		if t == wasm.I64 || t == wasm.F64 {
			usage[pass.ParamSlots]++
		}
	}
	return usage
}

// within reports whether each measure that u takes any of is within the limits.
func (u *Usage) within(limits pass.Limits) bool {
	for l, n := range u {
		if n > 0 && n > limits.Max(pass.Limit(l)) {
			return false
		}
	}
	return true
}

// Fits reports whether fn, a function of m, is within the limits on each function.
func Fits(limits pass.Limits, m *wasm.Module, fn *wasm.Func, scratch *wasm.Code) bool {
	usage := measureFunc(m, fn, scratch, limits.Max(pass.BrTable))
	return usage.within(limits)
}

// FitsSignature reports whether a function may have these parameters, and this many results.
func FitsSignature(limits pass.Limits, params []wasm.ValType, results int) bool {
	usage := signature(params, results)
	return usage.within(limits)
}

// Room keeps count of the functions that a pass adds to a module.
type Room struct {
	limits pass.Limits
	used   Usage
}

// NewRoom returns the room that the limits leave in m.
func NewRoom(limits pass.Limits, m *wasm.Module) *Room {
	return &Room{limits, Measure(m, math.MaxInt)}
}

// AddFunc reports whether there is room for one more function, with a type of its own, and if so takes it.
func (r *Room) AddFunc(params []wasm.ValType, results, locals int) bool {
	after := signature(params, results)
	after[pass.Locals] = locals
	adds := Usage{pass.Functions: 1, pass.TotalParams: len(params), pass.TotalLocals: locals, pass.TypeSectionSize: bytecost.Type + len(params) + results}
	used := r.used
	for l, n := range adds {
		if n > 0 {
			used[l] += n
			after[l] = used[l]
		}
	}
	if !after.within(r.limits) {
		return false
	}
	r.used = used
	return true
}
