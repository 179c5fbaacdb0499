// Package jumpthread is jump threading: it redirects an edge past a branch whose
// outcome that edge decides. Jumps does so locally, DFA through state machines
// (DFA jump threading, as in LLVM), and Dispatch through loops that stand in for goto.
package jumpthread

import (
	"slices"

	"wopt/internal/analysis/consteval"
	"wopt/internal/cost"
	"wopt/internal/dense"
	"wopt/internal/prove/hint"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// maxHubs bounds the dispatch loops that are rewritten in one function, since
// each costs a walk over all of it.
const maxHubs = 8

// Dispatch rewrites loops in which a jump sets a selector and returns to one
// br_table, the hub. Compilers write these for want of a goto, or to let a
// function resume in the middle.
//
//	hub(s): br_table s, a, b, c        hub(s): br_table s, a, b, c
//	a: ...; br hub(2)             =>   a: ...; br c
//	c: ...; br hub(1)                  c: ...; br hub(1)
//
// Every target stays an entry, so a jump that closes a cycle must still pass the
// hub. At speed levels small cycles are first copied into loops with one entry.
func Dispatch(w *pass.Worker, f *ir.Func) {
	pass.Scratch[hint.Func](w).Threaded = true
	d := pass.Scratch[dispatcher](w)
	d.w, d.f = w, f
	for _, hub := range d.findHubs() {
		if d.hub = hub; f.Removed(hub) {
			continue
		}
		if cost.For(w.Settings).Speed && d.findJumps() {
			d.copyLoops()
		}
		if d.findJumps() {
			d.threadForward()
		}
	}
}

type dispatcher struct {
	w      *pass.Worker
	f      *ir.Func
	hub    ir.Block
	hubs   []ir.Block
	values consteval.Values

	jumps []ir.Edge // into the hub, from inside its loop, with a known selector
	exit  []ir.Edge // by jump: the edge by which it leaves the hub

	order     ordering
	loops     loopCopier
	variables ir.Variables
	variable  []ir.Variable // by value of the hub
	args      []ir.Value
}

// findHubs lists the loop headers that do nothing but switch on a parameter.
func (d *dispatcher) findHubs() []ir.Block {
	f := d.f
	d.hubs = d.hubs[:0]
	for _, b := range f.Blocks() {
		if len(d.hubs) < maxHubs && selectorOf(f, b) != ir.NoValue && f.Loops().Of(b) == b {
			d.hubs = append(d.hubs, b)
		}
	}
	return d.hubs
}

// selectorOf returns the parameter on which b switches, if it does little else, or NoValue.
func selectorOf(f *ir.Func, b ir.Block) ir.Value {
	if f.TermOp(b) == wasm.BrTable && len(f.Insts(b)) <= maxChain {
		if selector := source(f, f.Arg(f.Term(b), 0)); isParamOf(f, selector, b) {
			return selector
		}
	}
	return ir.NoValue
}

// findJumps fills in jumps and exit, and reports whether there are any.
func (d *dispatcher) findJumps() bool {
	f := d.f
	d.jumps, d.exit = d.jumps[:0], dense.Cleared(d.exit, f.NumEdges())
	dom := f.Dominators()
	for _, e := range f.Preds(d.hub) {
		if !dom.Dominates(d.hub, f.From(e)) || !f.Branches(f.From(e)) || f.From(e) == d.hub {
			continue
		}
		if exit := d.run(e); exit != ir.NoEdge && f.To(exit) != d.hub {
			d.jumps, d.exit[e] = append(d.jumps, e), exit
		}
	}
	slices.Sort(d.jumps)
	return len(d.jumps) > 0
}

// run returns the edge by which a jump along e leaves the hub, or NoEdge if
// that, or any instruction of the hub, is unknown.
func (d *dispatcher) run(e ir.Edge) ir.Edge {
	f := d.f
	selector := selectorOf(f, d.hub)
	if selector == ir.NoValue {
		return ir.NoEdge
	}
	bits, ok := f.IntValue(f.EdgeArg(e, f.ParamIndex(selector)))
	if !ok {
		return ir.NoEdge
	}
	d.values.Reset(f)
	d.values.Assume(selector, bits)
	for _, v := range f.Insts(d.hub) {
		if !d.values.Run(v) {
			return ir.NoEdge
		}
	}
	return d.values.Taken(d.hub)
}

// target returns where e leads, looking through the hub if e is a jump.
func (d *dispatcher) target(e ir.Edge) ir.Block {
	if exit := d.exit[e]; exit != ir.NoEdge {
		return d.f.To(exit)
	}
	return d.f.To(e)
}

// threadForward makes every jump direct that gives no cycle a second entry.
func (d *dispatcher) threadForward() {
	f, all := d.f, len(d.jumps)
	dom, place := f.Dominators(), d.order.sort(d)
	d.jumps = slices.DeleteFunc(d.jumps, func(e ir.Edge) bool {
		from, to := f.From(e), d.target(e)
		return place[to] < place[from] && !dom.Dominates(to, from)
	})
	d.w.Explain("dispatch loop: %d of %d jumps made direct; the others close cycles", len(d.jumps), all)
	if len(d.jumps) == 0 {
		return
	}
	d.declareVariables()
	for _, e := range d.jumps {
		d.bypass(e)
		d.w.Count("dispatch/forward")
	}
	d.useVariables()
	d.variables.Resolve()
}

// declareVariables makes a variable of each value of the hub.
func (d *dispatcher) declareVariables() {
	f := d.f
	d.variables.Reset(f)
	d.variable = dense.Cleared(d.variable, f.NumValues())
	for _, values := range [][]ir.Value{f.Params(d.hub), f.Insts(d.hub)} {
		for _, v := range values {
			d.variable[v] = d.variables.Declare(f.Type(v), f.Local(v))
			d.variables.Define(d.variable[v], d.hub, v)
		}
	}
}

func (d *dispatcher) inHub(v ir.Value) bool { return int(v) < len(d.variable) && d.variable[v] != 0 }

// bypass sends the jump e to its target, and gives the hub's variables the
// values that passing through it would have.
func (d *dispatcher) bypass(e ir.Edge) {
	f, exit := d.f, d.run(e)
	if len(f.Succs(f.From(e))) > 1 {
		e = f.Succs(f.SplitEdge(e))[0]
	}
	from := f.From(e)
	after := func(v ir.Value) ir.Value {
		switch {
		case !d.inHub(v):
			return v
		case f.Op(v) == ir.OpParam:
			return f.EdgeArg(e, f.ParamIndex(v))
		}
		bits, _ := d.values.Get(v)
		return f.Int(f.Type(v), bits)
	}
	for _, values := range [][]ir.Value{f.Params(d.hub), f.Insts(d.hub)} {
		for _, v := range values {
			if now := after(v); now != v {
				d.variables.Define(d.variable[v], from, d.onEntry(now, from))
			}
		}
	}
	d.args = d.args[:0]
	for _, arg := range f.EdgeArgs(exit) {
		d.args = append(d.args, after(arg))
	}
	f.Redirect(e, f.To(exit), d.args...)
}

// onEntry returns what stands for v in b, a block other than the hub.
func (d *dispatcher) onEntry(v ir.Value, b ir.Block) ir.Value {
	if !d.inHub(v) {
		return v
	}
	return d.variables.Use(d.variable[v], b)
}

func (d *dispatcher) useVariables() {
	f := d.f
	for _, b := range f.Blocks() {
		if b == d.hub {
			continue
		}
		for _, v := range f.Insts(b) {
			d.useInOperands(v, b)
		}
		d.useInOperands(f.Term(b), b)
		for _, e := range f.Succs(b) {
			for i, arg := range f.EdgeArgs(e) {
				if d.inHub(arg) {
					f.SetEdgeArg(e, i, d.onEntry(arg, b))
				}
			}
		}
	}
}

func (d *dispatcher) useInOperands(v ir.Value, b ir.Block) {
	for i, arg := range d.f.Args(v) {
		if d.inHub(arg) {
			d.f.SetArg(v, i, d.onEntry(arg, b))
		}
	}
}
