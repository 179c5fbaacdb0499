// Package cleanup removes what other passes leave behind: branches that can go
// only one way, parameters that merge nothing, dead code and needless blocks.
package cleanup

import (
	"wopt/ir"
	"wopt/passes/pass"
)

type cleaner struct {
	w *pass.Worker
	f *ir.Func

	same   []ir.Value // by parameter: the one value that it is so far taken to hold
	uses   []uint32   // by value: its uses in live code
	work   []ir.Value
	args   []ir.Value
	edges  []ir.Edge
	cases  []uint32
	hashes []hashed
}

// maxRounds bounds the times that one clean-up makes room for another.
const maxRounds = 4

// Run cleans f up.
func Run(w *pass.Worker, f *ir.Func) {
	c := pass.Scratch[cleaner](w)
	c.w, c.f = w, f
	c.foldTerminators()
	for range maxRounds {
		f.RemoveUnreachable()
		c.replaceParams()
		c.removeDead()
		c.removeBlocks()
		if !c.foldTerminators() {
			return
		}
	}
}
