// Package unroll makes a small innermost loop run two iterations for each jump back.
// Every iteration keeps its own tests, so nothing need be known of how often it runs.
//
//	h: A; br_if x; br h   =>   h: A; br_if x; A; br_if x; br h
//
// A simple compiler, such as wazero's, forgets the memory's base, length and
// checked addresses at a loop's header, and moves registers on the way there.
package unroll

import (
	"slices"

	"wopt/internal/dense"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

const (
	// The bytes of a loop that is doubled, at most. One that only searches or sums gains most.
	maxReading, maxWriting = 90, 50
	// leastDepth is how many loops must be guessed to be running, this one included.
	leastDepth = 2
	// maxLoops bounds the work of restoring SSA form in one function.
	maxLoops = 64
)

type unroller struct {
	f      *ir.Func
	cloner ir.Cloner
	bodies dense.Groups[ir.Block, ir.Block] // by header
	chosen []ir.Block
	copies []ir.Block // by block
}

// Run unrolls the loops of f that are worth it.
func Run(w *pass.Worker, f *ir.Func) {
	loops := f.Loops()
	if len(loops.Headers()) == 0 || loops.Irreducible() {
		return
	}
	u := pass.Scratch[unroller](w)
	u.f, u.chosen = f, u.chosen[:0]
	u.bodies.Reset()
	for _, b := range f.Blocks() {
		u.bodies.Add(loops.Of(b), b)
	}
	u.bodies.Seal(f.NumBlocks())
	for _, h := range loops.Headers() {
		if len(u.chosen) < maxLoops && loops.Innermost(h) && u.worthIt(w, h) {
			u.chosen = append(u.chosen, h)
		}
	}
	if len(u.chosen) == 0 {
		return
	}
	u.cloner.Reset(f)
	u.copies = dense.Cleared(u.copies, f.NumBlocks())
	for _, h := range u.chosen {
		w.Count("unroll/loop")
		u.double(h)
	}
	u.cloner.Finish()
}

func (u *unroller) worthIt(w *pass.Worker, h ir.Block) bool {
	f, size, limit := u.f, 0, maxReading
	if w.Profile.ColdBlock(f, h) || w.Profile == nil && f.Loops().Depth(h)+f.Module().Usage(f.Index()).Depth < leastDepth {
		return false
	}
	for _, b := range u.bodies.Of(h) {
		for _, v := range f.Insts(b) {
			if ir.IsCall(f.Op(v)) {
				return false
			}
			if f.Effects(v)&wasm.WritesMemory != 0 {
				limit = maxWriting
			}
		}
		if size += f.BlockSize(b); size > limit || !f.CanClone(b) {
			return false
		}
	}
	return true
}

// double copies the loop h, and sends the back edges of each to the header of the other.
func (u *unroller) double(h ir.Block) {
	f, body := u.f, u.bodies.Of(h)
	last := slices.MaxFunc(body, f.CompareLayout)
	for _, b := range body {
		u.copies[b] = u.cloner.Clone(b, last)
	}
	for _, b := range body {
		for i, e := range f.Succs(b) {
			if to := f.To(e); to == h {
				f.Attach(e, u.copies[h])
			} else if slices.Contains(body, to) {
				f.Attach(f.Succs(u.copies[b])[i], u.copies[to])
			}
		}
	}
}
