// Package simplifycfg cleans up after other passes: branch folding, phi
// simplification, dead code elimination and block merging.
package simplifycfg

import (
	"wopt/ir"
	"wopt/passes/pass"
)

type cleaner struct {
	w     *pass.Worker
	f     *ir.Func
	edits uint64 // of f, when it was last left clean

	same    []ir.Value // by parameter: the one value that it is so far taken to hold
	uses    []uint32   // by value: its uses in live code
	doubted []ir.Block // those with a value that may be dead
	doubts  int        // in the current block
	work    []ir.Value
	args    []ir.Value
	edges   []ir.Edge
	cases   []uint32
	hashes  []hashed
}

// maxRounds bounds the times that one clean-up makes room for another.
const maxRounds = 4

// Run cleans f up.
func Run(w *pass.Worker, f *ir.Func) {
	c := pass.Scratch[cleaner](w)
	if c.f == f && c.edits == f.Edits() {
		return // nothing has touched it since
	}
	c.w, c.f = w, f
	c.foldTerminators()
	for range maxRounds {
		f.RemoveUnreachable()
		c.replaceParams()
		c.removeDead()
		c.removeBlocks()
		if !c.foldTerminators() {
			c.edits = f.Edits()
			return
		}
	}
}
