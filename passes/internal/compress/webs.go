package compress

import (
	"iter"
	"math/bits"
	"slices"

	"wopt/internal/dense"
	"wopt/wasm"
)

// shortLocals is how many locals have an index of one byte. Only those are given anew.
const shortLocals = 128

// localSet is a set of short locals.
type localSet [shortLocals / 64]uint64

func (s *localSet) add(l uint8)      { s[l/64] |= 1 << (l % 64) }
func (s *localSet) remove(l uint8)   { s[l/64] &^= 1 << (l % 64) }
func (s *localSet) has(l uint8) bool { return s[l/64]>>(l%64)&1 != 0 }

func (s localSet) union(t localSet) localSet { return localSet{s[0] | t[0], s[1] | t[1]} }
func (s localSet) meets(t localSet) bool     { return s[0]&t[0]|s[1]&t[1] != 0 }

// all yields the rank and the index of each local.
func (s localSet) all() iter.Seq2[webID, uint8] {
	return func(yield func(webID, uint8) bool) {
		rank := webID(0)
		for i, word := range s {
			for ; word != 0; word, rank = word&(word-1), rank+1 {
				if !yield(rank, uint8(64*i+bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

type webID uint32

// A web is the reads of a local and all the writes that reach them. It can move to another local as a whole.
type web struct {
	typ   wasm.ValType
	local uint8
	// entry says that it holds what the local has at first: an argument, or a zero.
	entry bool
}

// webs is the interference graph of a body.
type webs struct {
	list     []web
	accesses dense.Groups[webID, int]   // the offsets in the text of its index bytes, rising
	rivals   dense.Groups[webID, webID] // those that are live where it is written, and the other way round; with repeats

	flow   flow
	liveIn []localSet // by block
	// A node is an access, or a local that is live into a block. Sets of nodes are webs.
	firstNode []webID // by block
	sets      dense.Sets[webID]
	number    []webID // by a set's representative: one more than its web
}

func shortAccess(in *wasm.Instr) (uint8, bool) {
	return uint8(in.A), in.Op >= wasm.LocalGet && in.Op <= wasm.LocalTee && in.A < shortLocals
}

// maxGraph bounds a body's instructions times its locals, and so the memory that its graph takes.
const maxGraph = 1 << 24

// find builds the graph, and reports whether it could.
func (w *webs) find(b *body) bool {
	code, types := &b.code, b.types
	if w.flow.find(code); len(code.Instrs)*min(len(types), shortLocals) > maxGraph || !w.findLiveness(code) {
		return false
	}
	// Validation must see a local without a default set before it is read, so such a local moves whole.
	var whole localSet
	for l, t := range types[:min(len(types), shortLocals)] {
		if !t.Defaultable() {
			if whole.add(uint8(l)); l < b.params {
				w.liveIn[0].add(uint8(l))
			}
		}
	}
	w.join(code, whole)
	w.list, w.number = w.list[:0], dense.Cleared(w.number, int(*dense.Last(w.firstNode)))
	of := func(node webID, l uint8) webID {
		number := &w.number[w.sets.Find(node)]
		if *number == 0 {
			w.list = append(w.list, web{typ: types[l], local: l})
			*number = webID(len(w.list))
		}
		return *number - 1
	}
	w.accesses.Reset()
	w.rivals.Reset()
	for rank, l := range w.liveIn[0].all() {
		id := of(w.firstNode[0]+rank, l)
		w.list[id].entry = true
		for other := range id {
			w.conflict(id, other)
		}
	}
	for i := range code.Instrs {
		if l, ok := shortAccess(&code.Instrs[i]); ok {
			w.accesses.Add(of(webID(i), l), b.offsets[i]+1)
		}
	}
	w.findRivals(code, of)
	w.accesses.Seal(len(w.list))
	w.rivals.Seal(len(w.list))
	return true
}

func (w *webs) conflict(a, b webID) {
	w.rivals.Add(a, b)
	w.rivals.Add(b, a)
}

func (w *webs) liveOut(b block) (live localSet) {
	for _, s := range w.flow.succs.Of(b) {
		live = live.union(w.liveIn[s])
	}
	return live
}

// findLiveness gives up on loops that nest so deep that it would take too long.
func (w *webs) findLiveness(code *wasm.Code) bool {
	const maxSweeps = 24
	extents := w.flow.extents
	w.liveIn = dense.Cleared(w.liveIn, len(extents))
	order := dense.Iota[block](len(extents))
	slices.SortStableFunc(order, func(a, b block) int { return extents[b].start - extents[a].start })
	for range maxSweeps {
		changed := false
		for _, b := range order {
			live := w.liveOut(b)
			for i := extents[b].end - 1; i >= extents[b].start; i-- {
				if l, ok := shortAccess(&code.Instrs[i]); ok && code.Instrs[i].Op == wasm.LocalGet {
					live.add(l)
				} else if ok {
					live.remove(l)
				}
			}
			w.liveIn[b], changed = live, changed || live != w.liveIn[b]
		}
		if !changed {
			return true
		}
	}
	return false
}

// join puts each read in a set with what reaches it.
func (w *webs) join(code *wasm.Code, whole localSet) {
	nodes := webID(len(code.Instrs))
	w.firstNode = w.firstNode[:0]
	for _, live := range w.liveIn {
		w.firstNode, nodes = append(w.firstNode, nodes), nodes+webID(bits.OnesCount64(live[0])+bits.OnesCount64(live[1]))
	}
	w.firstNode = append(w.firstNode, nodes+shortLocals)
	w.sets.Reset(int(nodes + shortLocals))
	var current [shortLocals]webID
	define := func(node webID, l uint8) {
		if current[l] = node; whole.has(l) {
			w.sets.Merge(node, nodes+webID(l))
		}
	}
	for b, x := range w.flow.extents {
		for rank, l := range w.liveIn[b].all() {
			define(w.firstNode[b]+rank, l)
		}
		for i := x.start; i < x.end; i++ {
			if l, ok := shortAccess(&code.Instrs[i]); ok && code.Instrs[i].Op == wasm.LocalGet {
				w.sets.Merge(webID(i), current[l])
			} else if ok {
				define(webID(i), l)
			}
		}
		for _, s := range w.flow.succs.Of(block(b)) {
			for rank, l := range w.liveIn[s].all() {
				w.sets.Merge(w.firstNode[s]+rank, current[l])
			}
		}
	}
}

func (w *webs) findRivals(code *wasm.Code, of func(webID, uint8) webID) {
	var current [shortLocals]webID
	for b, x := range w.flow.extents {
		if x.start == x.end {
			continue
		}
		live := w.liveOut(block(b))
		for _, s := range w.flow.succs.Of(block(b)) {
			for rank, l := range w.liveIn[s].all() {
				current[l] = of(w.firstNode[s]+rank, l)
			}
		}
		for i := x.end - 1; i >= x.start; i-- {
			l, ok := shortAccess(&code.Instrs[i])
			if !ok {
				continue
			}
			if current[l] = of(webID(i), l); code.Instrs[i].Op == wasm.LocalGet {
				live.add(l)
				continue
			}
			live.remove(l)
			for _, other := range live.all() {
				w.conflict(current[l], current[other])
			}
		}
	}
}
