package mergefunc

import (
	"slices"

	"wopt/internal/stackcode"
	"wopt/passes/internal/heat"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	maxNewParams = 24
	maxMembers   = 64 // keeps a selector to one byte
	// maxOpenGroups bounds the groups that a function is tried in.
	maxOpenGroups = 8
	funcOverhead  = 4 // bytes of a function's type, size, locals and end
	callSize      = 3
)

// group is functions that are to share a body.
type group struct {
	members []*member
	// column gives, for each value, the first value that equals it in every member.
	column []int
	varies []bool // for each value, whether the members differ in it
	saving int
}

// varying lists the first values of the columns in which the members differ.
func (g *group) varying() (constants, calls []int) {
	for i, first := range g.column {
		switch {
		case first != i || !g.varies[i]:
		case isCall(g.members[0].values[i].Op):
			calls = append(calls, i)
		default:
			constants = append(constants, i)
		}
	}
	return constants, calls
}

// with returns g and x together, without a saving.
func (g *group) with(x *member) *group {
	next := &group{members: append(slices.Clip(g.members), x), column: make([]int, len(x.values)), varies: make([]bool, len(x.values))}
	type cell struct {
		column int
		value  wasm.Instr
	}
	first := map[cell]int{}
	for i, value := range x.values {
		c := cell{value: value}
		if len(g.members) > 0 {
			c.column, next.varies[i] = g.column[i], g.varies[i] || value != g.members[0].values[i]
		}
		if _, ok := first[c]; !ok {
			first[c] = i
		}
		next.column[i] = first[c]
	}
	return next
}

// callees returns the functions that the members call as the given value, each once.
func (g *group) callees(value int) []wasm.FuncIdx {
	var callees []wasm.FuncIdx
	for _, x := range g.members {
		if f := x.values[value].Func(); !slices.Contains(callees, f) {
			callees = append(callees, f)
		}
	}
	return callees
}

// pricer weighs ways to merge the functions of one form.
type pricer struct {
	level     pass.Level
	m         *wasm.Module
	weights   []heat.Weight
	params    int
	selfCalls int
	room      int     // for new parameters
	delays    []delay // of each value
}

// delay is the time that it takes to make a value vary, in calls.
type delay struct {
	site  heat.Site
	calls float32
}

func newPricer(c *pass.Context, m *wasm.Module, f wasm.FuncIdx, weights []heat.Weight) (*pricer, error) {
	p := &pricer{level: c.Level, m: m, weights: weights, params: len(m.FuncType(f).Params)}
	p.room = min(maxNewParams, wasm.MaxArity-p.params, wasm.MaxLocals-len(stackcode.LocalTypes(nil, m, &m.Funcs[f])))
	s := pass.Scratch[scratch](c.Serial())
	if err := s.code.Decode(&m.Funcs[f]); err != nil {
		return nil, err
	}
	s.nesting.Find(&s.code)
	for i, site := range s.Sites(&s.code, &s.nesting) {
		switch in := &s.code.Instrs[i]; {
		case !isValue(f, in):
			if isCall(in.Op) {
				p.selfCalls++
			}
		case isCall(in.Op) || stackcode.NeedsConstant(s.code.Instrs[i+1].Op):
			p.delays = append(p.delays, delay{site, 1})
		default:
			p.delays = append(p.delays, delay{site, 1.0 / 16})
		}
	}
	return p, nil
}

type scratch struct {
	heat.Estimator
	code    wasm.Code
	nesting stackcode.Nesting
}

// groups puts each member where it adds most to the saving, and returns the groups that pay.
func (p *pricer) groups(class []*member) []*group {
	var groups []*group
	for _, x := range class {
		best, at, gain := new(group).with(x), len(groups), 0
		best.saving = p.saving(best)
		for i := max(0, len(groups)-maxOpenGroups); i < len(groups); i++ {
			if len(groups[i].members) == maxMembers {
				continue
			}
			g := groups[i].with(x)
			if g.saving = p.saving(g); g.saving-groups[i].saving > gain {
				best, at, gain = g, i, g.saving-groups[i].saving
			}
		}
		if at == len(groups) {
			groups = append(groups, nil)
		}
		groups[at] = best
	}
	return slices.DeleteFunc(groups, func(g *group) bool { return len(g.members) < 2 || g.saving <= 0 })
}

// saving returns the bytes that merging g saves, less the tolls on the work that it adds.
func (p *pricer) saving(g *group) int {
	constants, calls := g.varying()
	params := len(constants) + min(1, len(calls))
	if params > p.room {
		return -1 << 30
	}
	first := g.members[0]
	// The shared body, and perhaps a type for it.
	cost := first.size + 2 + 2*params*p.selfCalls + 3 + p.params + params
	var delays []delay
	for i, value := range first.values {
		switch {
		case !g.varies[i]:
			continue
		case isCall(value.Op):
			cost += 2
		default:
			cost += 2 - value.Size()
		}
		delays = append(delays, p.delays[i])
	}
	for _, i := range calls {
		cost += dispatcherSize(len(p.m.FuncType(first.values[i].Func()).Params), len(g.callees(i)), len(g.members))
	}
	saving := -cost
	for _, x := range g.members {
		bytes, stub := passingCost(x, p.params, constants, len(calls) > 0)
		var added float32
		if stub {
			added = p.weights[x.f].Of(heat.Site{Runs: 1})
		}
		for _, d := range delays {
			added += float32(d.calls * p.weights[x.f].Of(d.site))
		}
		saving += x.size + 2 - bytes - int(heat.CallToll(p.level, added))
	}
	return saving
}

// passingCost returns the bytes that it takes to pass x's values, and whether a stub does that.
func passingCost(x *member, params int, constants []int, selector bool) (bytes int, stub bool) {
	values := 0
	if selector {
		values = 2
	}
	for _, i := range constants {
		values += x.values[i].Size()
	}
	stubSize := funcOverhead + 2*params + values + callSize
	if x.named || stubSize < x.calls*values {
		return stubSize, true
	}
	return x.calls * values, false
}

func dispatcherSize(params, callees, members int) int {
	return funcOverhead + 4 + members + callees*(4+2*params+callSize)
}
