package mergefunc

import (
	"slices"

	"wopt/internal/cost"
	"wopt/internal/cost/bytecost"
	"wopt/internal/limit"
	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	maxNewParams = 24
	maxMembers   = 64 // keeps a selector to one byte
	// maxOpenGroups bounds the groups that a function is tried in.
	maxOpenGroups = 8
	// callSize allows for an index of two bytes: a merged function has few calls.
	callSize = bytecost.Call + 1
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

// params returns the merged function's parameters: the members' own, the varying constants, and a selector for the varying calls.
func (g *group) params(m *wasm.Module, constants, calls []int) []wasm.ValType {
	params := slices.Clone(m.FuncType(g.members[0].f).Params)
	for _, i := range constants {
		params = append(params, stackcode.ConstType(g.members[0].values[i].Op))
	}
	if len(calls) > 0 {
		params = append(params, wasm.I32)
	}
	return params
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
	policy    cost.Policy
	limits    pass.Limits
	m         *wasm.Module
	weights   []cost.Weight
	params    int
	selfCalls int
	room      int     // for new parameters
	delays    []delay // of each value
}

// delay is the time that it takes to make a value vary, in calls.
type delay struct {
	site  cost.Site
	calls float32
}

func newPricer(c *pass.Context, m *wasm.Module, f wasm.FuncIdx, weights []cost.Weight) (*pricer, error) {
	p := &pricer{policy: cost.For(&c.Settings), limits: c.Limits, m: m, weights: weights, params: len(m.FuncType(f).Params)}
	p.room = min(maxNewParams, wasm.MaxLocals-len(stackcode.LocalTypes(nil, m, &m.Funcs[f])))
	s := pass.Scratch[scratch](c.Serial())
	if err := s.code.Decode(&m.Funcs[f]); err != nil {
		return nil, err
	}
	for i, site := range s.Sites(m, f, &s.code, nil) {
		switch in := &s.code.Instrs[i]; {
		case !isValue(f, in):
			if isCall(in.Op) {
				p.selfCalls++
			}
		case isCall(in.Op) || stackcode.NeedsConstant(s.code.Instrs[i+1].Op):
			p.delays = append(p.delays, delay{site, cost.Call})
		default:
			p.delays = append(p.delays, delay{site, cost.Read})
		}
	}
	return p, nil
}

type scratch struct {
	cost.Estimator
	code wasm.Code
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

// saving returns the bytes that merging g saves, less the price of the time that it adds.
func (p *pricer) saving(g *group) int {
	constants, calls := g.varying()
	params := len(constants) + min(1, len(calls))
	if params > p.room || !limit.FitsSignature(p.limits, g.params(p.m, constants, calls), 0) {
		return -1 << 30
	}
	first := g.members[0]
	// The shared body, and perhaps a type for it.
	size := first.size + 2 + 2*params*p.selfCalls + 3 + p.params + params
	var delays []delay
	for i, value := range first.values {
		switch {
		case !g.varies[i]:
			continue
		case isCall(value.Op):
			size += 2
		default:
			size += 2 - value.Size()
		}
		delays = append(delays, p.delays[i])
	}
	for _, i := range calls {
		size += dispatcherSize(len(p.m.FuncType(first.values[i].Func()).Params), len(g.callees(i)), len(g.members))
	}
	saving := -size
	for _, x := range g.members {
		bytes, stub := passingCost(x, p.params, constants, len(calls) > 0)
		var added float32
		if stub {
			added = p.weights[x.f].Heat(cost.Site{Frequency: 1})
		}
		for _, d := range delays {
			added += float32(d.calls * p.weights[x.f].Heat(d.site))
		}
		saving += x.size + 2 - bytes - int(p.policy.Price(added))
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
	stubSize := bytecost.Func + 2*params + values + callSize
	if x.named || stubSize < x.calls*values {
		return stubSize, true
	}
	return x.calls * values, false
}

func dispatcherSize(params, callees, members int) int {
	return bytecost.Func + 4 + members + callees*(4+2*params+callSize)
}
