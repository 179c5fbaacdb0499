// Package limit keeps a module within the limits of the hosts that accept it.
package limit

import (
	"maps"
	"math"
	"slices"
	"strings"

	"wopt/passes/pass"
	"wopt/wasm"
)

// host is a kind of engine or chain, and the limits past which it refuses a module.
type host struct {
	// free hold for every module that is within them, since that costs next to nothing.
	free pass.Limits
	// costly would cost other modules many bytes. They hold only if shows finds the host's interface.
	costly pass.Limits
	shows  func(m *wasm.Module) bool
}

// web is from "Implementation-defined Limits" in the WebAssembly JavaScript Interface,
// but for br-table (V8, src/wasm/wasm-limits.h) and elem-segments (wasmparser, src/limits.rs).
// Locals and parameters also count together there, which lowering sees to.
var web = pass.Limits{
	pass.BodySize: 7_654_321, pass.Locals: wasm.MaxLocals, pass.Params: wasm.MaxArity, pass.Results: wasm.MaxArity,
	pass.BrTable: 65_520, pass.DataSegments: 100_000, pass.ElemSegments: 100_000,
	pass.Functions: wasm.MaxItems, pass.Globals: wasm.MaxItems, pass.ModuleSize: wasm.MaxFileSize,
}

var hosts = []host{
	{free: web},
	// Engines that compile a function to a JVM method: the Java Virtual Machine Specification,
	// section 4.11. The bytes of a body stand in for those of its bytecode.
	{free: pass.Limits{pass.BodySize: 65_535, pass.Params: 255, pass.ParamSlots: 255}},
	// CosmWasm: the defaults in packages/vm/src/config.rs.
	{
		free:   pass.Limits{pass.Locals: 100, pass.Params: 100},
		costly: pass.Limits{pass.Results: 1, pass.Functions: 20_000, pass.TotalParams: 10_000, pass.TotalLocals: 10_000},
		shows: func(m *wasm.Module) bool {
			return slices.ContainsFunc(m.Exports, func(e wasm.Export) bool { return strings.HasPrefix(e.Name, "interface_version_") })
		},
	},
	// Gear: the defaults of Limits in its schedule.
	{
		free:   pass.Limits{pass.Locals: 1024, pass.Params: 128, pass.BrTable: 256, pass.DataSegments: 1024},
		costly: pass.Limits{pass.Globals: 256, pass.TypeSectionSize: 20_480, pass.ModuleSize: 524_288},
		shows: func(m *wasm.Module) bool {
			return slices.ContainsFunc(m.Funcs, func(fn wasm.Func) bool {
				return fn.Import != nil && fn.Import.Module == "env" && strings.HasPrefix(fn.Import.Name, "gr_")
			})
		},
	},
}

// smallestTable is below every host's limit on a br_table.
const smallestTable = 255

// Guard holds the limits that a run must keep.
type Guard struct {
	// Limits has, for each measure, the user's bound or else the tightest that the module has been seen to meet.
	Limits pass.Limits
	user   pass.Limits
	known  []pass.Limits
}

// NewGuard returns the guard for the input m. The user's limits take the place of the hosts'.
func NewGuard(m *wasm.Module, user pass.Limits) *Guard {
	g := &Guard{Limits: pass.Limits{}, user: user}
	maps.Copy(g.Limits, user)
	for _, h := range hosts {
		if g.known = append(g.known, h.free); h.shows != nil && h.shows(m) {
			g.known = append(g.known, h.costly)
		}
	}
	g.Tighten(m)
	return g
}

// Tighten adds the limits that m now meets, and returns its usage.
func (g *Guard) Tighten(m *wasm.Module) Usage {
	usage := Measure(m, smallestTable)
	for _, limits := range g.known {
		for l, n := range limits {
			if _, set := g.user[l]; !set && usage[l] <= n {
				g.Limits[l] = min(g.Limits.Max(l), n)
			}
		}
	}
	return usage
}

// Breach is a measure that is past its limit.
type Breach struct {
	Limit      pass.Limit
	Value, Max int
	Func       *wasm.Func // nil for a measure of the whole module
	// User says that the user set the limit, and Web that browsers would refuse the module.
	User, Web bool
}

// Breaches lists what is past the limits in m.
func (g *Guard) Breaches(m *wasm.Module) (found []Breach) {
	check := func(usage *Usage, from, to pass.Limit, fn *wasm.Func) {
		for l := from; l <= to; l++ {
			if _, user := g.user[l]; usage[l] > g.Limits.Max(l) {
				found = append(found, Breach{l, usage[l], g.Limits[l], fn, user, usage[l] > web.Max(l)})
			}
		}
	}
	var code wasm.Code
	for i := range m.Funcs {
		usage := measureFunc(m, &m.Funcs[i], &code, g.Limits.Max(pass.BrTable))
		check(&usage, 0, pass.BrTable, &m.Funcs[i])
	}
	usage := Measure(m, math.MaxInt)
	check(&usage, pass.BrTable+1, pass.ModuleSize, nil)
	return found
}
