package asyncify

import (
	"cmp"
	"slices"

	"wopt/internal/cost"
	"wopt/internal/dense"
	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/wasm"
)

// frame is what a function saves: one value for each slot, and then the site's number. All sites
// share the code that saves and restores, so a slot is meant to end up as one local.
type frame struct {
	slotOf []*slot // by value
	webs   dense.Sets[ir.Value]
	// members lists the values of each web that has a saved one, and savedAt the blocks of the sites that save a value.
	members dense.Groups[ir.Value, ir.Value]
	savedAt dense.Groups[ir.Value, ir.Block]
	order   []*slot // as they lie in memory
	span    []ir.Block
	taken   []ir.Value // by block: the web that has last claimed it
}

type slot struct {
	typ   wasm.ValType
	local ir.Local
	index int
	busy  []bool // by block: at its end, or at its call
}

// assignSlots lets values share a slot if they are not live together. It keeps a web in one, since lowering will keep it in one local.
func (x *instrumenter) assignSlots() {
	f := x.f
	x.order = x.order[:0]
	if len(x.resumed) == 0 {
		return
	}
	x.slotOf, x.taken = dense.Cleared(x.slotOf, f.NumValues()), dense.Cleared(x.taken, f.NumBlocks())
	x.findWebs()
	var strays []ir.Value
	for web := range ir.Value(f.NumValues()) {
		members := slices.Clone(x.members.Of(web))
		x.span = x.span[:0]
		members = slices.DeleteFunc(members, func(v ir.Value) bool {
			clashes := slices.ContainsFunc(x.savedAt.Of(v), func(b ir.Block) bool { return x.taken[b] == web })
			if clashes {
				strays = append(strays, v)
			} else {
				x.claim(v, web)
			}
			return clashes
		})
		if len(members) > 0 {
			x.place(members...)
		}
	}
	for _, v := range strays {
		x.span = x.span[:0]
		x.claim(v, ir.NoValue)
		x.place(v)
	}
	// i32 goes last, to be pushed with the number.
	slices.SortStableFunc(x.order, func(a, b *slot) int { return cmp.Compare(a.typ, b.typ) })
	for i, s := range x.order {
		s.index, s.busy = i, nil
	}
}

func (x *instrumenter) findWebs() {
	f := x.f
	x.webs.Reset(f.NumValues())
	for _, b := range f.Blocks() {
		for _, e := range f.Preds(b) {
			for i, arg := range f.EdgeArgs(e) {
				if p := f.Params(b)[i]; !f.IsConst(arg) && f.Local(arg) == f.Local(p) && f.Local(p) != ir.NoLocal && f.Type(arg) == f.Type(p) {
					x.webs.Merge(arg, p)
				}
			}
		}
	}
	x.savedAt.Reset()
	wanted := make([]bool, f.NumValues())
	for _, s := range x.resumed {
		for _, v := range s.saved {
			x.savedAt.Add(v, s.block)
			wanted[x.webs.Find(v)] = true
		}
	}
	x.savedAt.Seal(f.NumValues())
	x.members.Reset()
	for v := range ir.Value(f.NumValues()) {
		if web := x.webs.Find(v); wanted[web] {
			x.members.Add(web, v)
		}
	}
	x.members.Seal(f.NumValues())
}

// claim adds to the span the blocks where v needs its slot.
func (x *instrumenter) claim(v, web ir.Value) {
	for _, b := range x.savedAt.Of(v) {
		x.taken[b], x.span = web, append(x.span, b)
	}
	x.eachLiveOut(v, func(b ir.Block) { x.span = append(x.span, b) })
	if x.f.Op(v) == ir.OpParam && x.f.BlockOf(v) == ir.Entry {
		x.span = append(x.span, ir.NoBlock) // two parameters never share a local
	}
}

// place gives the values a slot that is free over the span.
func (x *instrumenter) place(values ...ir.Value) {
	f, t := x.f, x.f.Type(values[0])
	i := slices.IndexFunc(x.order, func(s *slot) bool {
		return s.typ == t && !slices.ContainsFunc(x.span, func(b ir.Block) bool { return s.busy[b] })
	})
	if i < 0 {
		i, x.order = len(x.order), append(x.order, &slot{typ: t, local: f.NewLocals(1), busy: make([]bool, f.NumBlocks())})
	}
	s := x.order[i]
	for _, b := range x.span {
		s.busy[b] = true
	}
	for _, v := range values {
		x.slotOf[v] = s
		f.SetLocal(v, s.local)
	}
}

// numbered reports whether the frame ends with the site's number.
func (x *instrumenter) numbered() bool { return len(x.resumed) > 1 || x.passes }

func (x *instrumenter) call(b ir.Block, helper wasm.FuncIdx, result wasm.ValType, args ...ir.Value) ir.Value {
	return x.f.Emit(b, stackcode.Call(helper), result, args...)
}

// addSaving returns the block that saves the frame and leaves.
func (x *instrumenter) addSaving() ir.Block {
	f := x.f
	if len(x.resumed) == 0 {
		return ir.NoBlock
	}
	if len(x.order) == 0 && !x.numbered() {
		return x.bailBlock()
	}
	b := f.NewBlock(ir.NoBlock)
	for _, s := range x.order {
		f.SetLocal(f.AddParam(b, s.typ), s.local)
	}
	if x.numbered() {
		f.AddParam(b, wasm.I32)
	}
	values := slices.Clone(f.Params(b))
	if marker := x.nodes[f.Index()].marker; marker != 0 {
		values = append(values, f.Const(wasm.ConstI32(marker)))
	}
	for len(values) > 0 {
		t, n := f.Type(values[0]), 1
		for n < min(len(values), longestPush) && f.Type(values[n]) == t {
			n++
		}
		x.call(b, x.runtime.push[t][n-1], 0, values[:n]...)
		values = values[n:]
	}
	f.Jump(b, x.bailBlock())
	return b
}

// savedArgs returns what a site passes to the block that saves.
func (x *instrumenter) savedArgs(s *site) []ir.Value {
	var args []ir.Value
	for _, slot := range x.order {
		args = append(args, x.f.Undefined(slot.typ))
	}
	for i, v := range s.saved {
		args[x.slotOf[v].index] = x.f.Params(s.block)[i]
	}
	if x.numbered() {
		args = append(args, x.f.Int(wasm.I32, uint64(s.number)))
	}
	return args
}

// restore pops the slots in b, and returns their values.
func (x *instrumenter) restore(b ir.Block) []ir.Value {
	f, r := x.f, &x.runtime
	values := make([]ir.Value, len(x.order))
	if cost.For(x.w.Settings).Size || len(values) < 3 {
		for i, s := range slices.Backward(x.order) {
			values[i] = x.call(b, r.pop[s.typ], s.typ)
		}
	} else {
		var size, offset uint64
		for _, s := range x.order {
			size += storableOf(s.typ).size
		}
		base := x.call(b, r.take, r.pointer, f.Int(r.pointer, size))
		for i, s := range x.order {
			values[i] = f.Emit(b, r.access(storableOf(s.typ).load, offset), s.typ, base)
			f.Guard(values[i])
			offset += storableOf(s.typ).size
		}
	}
	for i, s := range x.order {
		f.SetLocal(values[i], s.local)
	}
	return values
}
