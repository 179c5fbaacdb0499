package asyncify

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

// rewinder adds the edges from the entry to each call that is resumed. An edge into a loop would
// make the graph irreducible, so each loop on the way passes the rewinding on from its header.
type rewinder struct {
	variables  ir.Variables
	variableOf []ir.Variable // by value: for those that rewinding defines again
	renamed    []ir.Value
	current    []ir.Value // by value: what stands for it in the block being renamed
}

// region is the function, a loop with sites in it, or one site.
type region struct {
	site        *site
	header      ir.Block
	parts       []*region
	first, size int // its sites' numbers
	// entry takes the rewinding. Its last parameters are new definitions of carried,
	// and slots says which slot each parameter is filled from, if any.
	entry   ir.Block
	carried []ir.Value
	slots   []*slot
}

func (x *instrumenter) addRewinding() {
	f := x.f
	x.variables.Reset(f)
	if len(x.resumed) == 0 && !(x.passes && x.nodes[f.Index()].entered && defaultable(f.Results())) {
		return
	}
	regions := x.nest()
	body := f.Split(ir.Entry, 0)
	f.Jump(ir.Entry, body)
	for _, r := range regions[1:] {
		if r.site != nil {
			x.openSite(r)
		}
	}
	for _, r := range slices.Backward(regions[1:]) {
		if r.site == nil {
			x.openLoop(r)
		}
	}
	x.rename(regions[1:])
	for i := range x.sites {
		if s := &x.sites[i]; f.Op(f.Term(f.BlockOf(s.call))) == wasm.Br {
			s.test = f.BlockOf(s.call)
		}
	}
	for _, r := range regions[1:] {
		if r.site == nil {
			x.passOn(r)
		}
	}
	x.addPrologue(regions[0], body)
}

// nest returns the regions, each before its parts, and numbers the sites so that each region has a range.
func (x *instrumenter) nest() []*region {
	f, root := x.f, new(region)
	loops, byHeader := f.Loops(), map[ir.Block]*region{ir.NoBlock: root}
	for _, s := range x.resumed {
		part := &region{site: s, size: 1}
		for h := s.loop; ; h = loops.Parent(h) {
			r, known := byHeader[h]
			if !known {
				// What is live in a loop but made outside it is live at each of its sites.
				r = &region{header: h, carried: slices.DeleteFunc(slices.Clone(s.saved), func(v ir.Value) bool { return loops.Contains(h, f.BlockOf(v)) })}
				byHeader[h] = r
			}
			if r.size++; part != nil {
				r.parts = append(r.parts, part)
			}
			if part = r; known {
				part = nil
			}
			if h == ir.NoBlock {
				break
			}
		}
	}
	regions := []*region{root}
	for i := 0; i < len(regions); i++ {
		r := regions[i]
		if r.site != nil {
			r.site.number = r.first
		}
		// The largest goes last, where it is a table's default.
		slices.SortStableFunc(r.parts, func(a, b *region) int { return a.size - b.size })
		next := r.first
		for _, part := range r.parts {
			part.first, next = next, next+part.size
		}
		regions = append(regions, r.parts...)
	}
	return regions
}

// openSite begins a block at the instructions that are replayed.
func (x *instrumenter) openSite(r *region) {
	f, s := x.f, r.site
	before, rest := f.BlockOf(s.call), s.replayed
	if s.call != f.Term(before) {
		rest = append(rest, s.call)
	}
	s.block = f.NewBlock(before)
	f.Append(s.block, rest...)
	f.RemoveInsts(before, func(v ir.Value) bool { return f.BlockOf(v) == s.block })
	f.MoveTerm(before, s.block)
	f.Jump(before, s.block)
	r.entry, r.carried = s.block, slices.Concat(s.saved, s.ignored)
	for i, v := range r.carried {
		if r.slots = append(r.slots, nil); i < len(s.saved) {
			r.slots[i] = x.slotOf[v]
		}
	}
	x.carry(r)
}

// carry gives a region's entry a parameter for each carried value.
func (x *instrumenter) carry(r *region) {
	f := x.f
	for _, v := range r.carried {
		if f.Local(v) == ir.NoLocal {
			f.SetLocal(v, f.NewLocals(1))
		}
		f.SetLocal(f.AddParam(r.entry, f.Type(v)), f.Local(v))
		for _, e := range f.Preds(r.entry) {
			f.AddEdgeArg(e, v)
		}
	}
}

// openLoop empties a loop's header, and gives it a parameter for each slot that its parts need.
func (x *instrumenter) openLoop(r *region) {
	f := x.f
	r.entry = r.header
	f.Jump(r.entry, f.Split(r.entry, 0))
	missing := make([]bool, len(x.order))
	for _, part := range r.parts {
		for _, s := range part.slots {
			if s != nil {
				missing[s.index] = true
			}
		}
	}
	for _, v := range r.carried {
		missing[x.slotOf[v].index] = false
	}
	// A parameter of the loop's own means nothing while it rewinds, so it can serve its slot.
	for _, p := range f.Params(r.entry) {
		s := x.slotOf[p]
		if s == nil || !missing[s.index] {
			s = nil
		} else {
			missing[s.index] = false
		}
		r.slots = append(r.slots, s)
	}
	for _, s := range x.order {
		if missing[s.index] {
			f.SetLocal(f.AddParam(r.entry, s.typ), s.local)
			for _, e := range f.Preds(r.entry) {
				f.AddEdgeArg(e, f.Undefined(s.typ))
			}
			r.slots = append(r.slots, s)
		}
	}
	for _, v := range r.carried {
		r.slots = append(r.slots, x.slotOf[v])
	}
	x.carry(r)
}

// rename makes a variable of each carried value, since it now has several definitions.
func (x *instrumenter) rename(regions []*region) {
	f := x.f
	x.variableOf, x.current = dense.Cleared(x.variableOf, f.NumValues()), dense.Cleared(x.current, f.NumValues())
	entered := make([]*region, f.NumBlocks())
	for _, r := range regions {
		entered[r.entry] = r
		for _, v := range r.carried {
			if x.variableOf[v] == 0 {
				x.variableOf[v] = x.variables.Declare(f.Type(v), f.Local(v))
				x.variables.Define(x.variableOf[v], f.BlockOf(v), v)
			}
		}
	}
	for _, b := range f.Blocks() {
		if r := entered[b]; r != nil {
			params := f.Params(b)[len(f.Params(b))-len(r.carried):]
			for i, v := range r.carried {
				x.variables.Define(x.variableOf[v], b, params[i])
				x.current[v], x.renamed = params[i], append(x.renamed, v)
			}
		}
		x.renameIn(b)
		for _, v := range x.renamed {
			x.current[v] = ir.NoValue
		}
		x.renamed = x.renamed[:0]
	}
}

func (x *instrumenter) renameIn(b ir.Block) {
	f := x.f
	renamed := func(v ir.Value) ir.Value {
		if x.variableOf[v] == 0 || f.BlockOf(v) == b {
			return v
		}
		if x.current[v] == ir.NoValue {
			x.current[v], x.renamed = x.variables.Use(x.variableOf[v], b), append(x.renamed, v)
		}
		return x.current[v]
	}
	operands := func(user ir.Value) {
		for i, arg := range f.Args(user) {
			f.SetArg(user, i, renamed(arg))
		}
	}
	for _, v := range f.Insts(b) {
		operands(v)
	}
	operands(f.Term(b))
	for _, e := range f.Succs(b) {
		for i, arg := range f.EdgeArgs(e) {
			f.SetEdgeArg(e, i, renamed(arg))
		}
	}
}

// passOn makes a loop's header send a rewinding to the loop's parts.
func (x *instrumenter) passOn(r *region) {
	f := x.f
	values := make([]ir.Value, len(x.order))
	for i, s := range r.slots {
		if s != nil {
			values[s.index] = f.Params(r.entry)[i]
		}
	}
	body, dispatch := f.To(f.Succs(r.entry)[0]), f.NewBlock(r.entry)
	x.branch(r.entry, x.state(r.entry, 0), 0, dispatch, nil, body)
	x.dispatch(dispatch, r.parts, values)
}

func (x *instrumenter) addPrologue(root *region, body ir.Block) {
	f, b := x.f, x.f.NewBlock(ir.Entry)
	x.branch(ir.Entry, x.state(ir.Entry, 0), 0, b, nil, body)
	switch {
	case x.passes && len(x.resumed) == 0:
		x.call(b, x.runtime.enterOrPass, wasm.I32)
		f.Jump(b, x.bailBlock())
		return
	case x.passes:
		rest := f.NewBlock(b)
		x.branch(b, x.call(b, x.runtime.enterOrPass, wasm.I32), 0, x.bailBlock(), nil, rest)
		b = rest
	case x.numbered():
		x.call(b, x.runtime.enter, 0)
	}
	x.dispatch(b, root.parts, x.restore(b))
}

// dispatch ends b with a jump to the part that holds the site. Values are those of the slots.
func (x *instrumenter) dispatch(b ir.Block, parts []*region, values []ir.Value) {
	// To subtract takes as many bytes as this many cases.
	const longestPadding = 3
	f, first, last := x.f, parts[0].first, parts[len(parts)-1].first
	if len(parts) == 1 {
		f.Jump(b, parts[0].entry, x.entryArgs(parts[0], values)...)
		return
	}
	number := f.Emit(b, getGlobal(x.runtime.site), wasm.I32)
	if last-first+longestPadding > x.w.Limits.Max(pass.BrTable) || len(parts) == 2 && last > 1 {
		half, low, high := len(parts)/2, f.NewBlock(b), f.NewBlock(b)
		f.SetTerm(b, f.Make(op(wasm.BrIf), 0, f.Emit(b, op(wasm.I32LtU), wasm.I32, number, f.Int(wasm.I32, uint64(parts[half].first)))))
		f.AddEdge(b, low)
		f.AddEdge(b, high)
		x.dispatch(low, parts[:half], values)
		x.dispatch(high, parts[half:], values)
		return
	}
	if first > longestPadding {
		number, first = f.Emit(b, op(wasm.I32Sub), wasm.I32, number, f.Int(wasm.I32, uint64(first))), 0
	}
	f.SetTerm(b, f.Make(op(wasm.BrTable), 0, number))
	cases := slices.Repeat([]uint32{0}, first)
	for i, part := range parts {
		f.AddEdge(b, part.entry, x.entryArgs(part, values)...)
		if cases = append(cases, uint32(i)); i < len(parts)-1 {
			cases = append(cases, slices.Repeat([]uint32{uint32(i)}, part.size-1)...)
		}
	}
	f.SetCases(b, cases)
}

func (x *instrumenter) entryArgs(r *region, values []ir.Value) (args []ir.Value) {
	for i, s := range r.slots {
		if s != nil {
			args = append(args, values[s.index])
		} else {
			args = append(args, x.f.Undefined(x.f.Type(x.f.Params(r.entry)[i])))
		}
	}
	return args
}
