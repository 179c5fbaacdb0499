// Package lower turns SSA form back into stack code, in these stages:
//
//	prepare    reshape the graph and its values to suit stack code
//	structure  lay the blocks out as a flat list of nodes, inside nested scopes
//	stackify   decide which values stay on the stack, and list the code's items
//	allocate   give the other values locals, with as few copies as can be
//	emit       write instructions, and tidy what the copies left behind
package lower

import (
	"cmp"
	"errors"

	"wopt/internal/profile"
	"wopt/ir"
	"wopt/wasm"
)

// Options are the choices that lowering follows.
type Options struct {
	// ShareConstants keeps long constants in locals where that is shorter.
	ShareConstants bool
	// ShortConstants computes floats and vectors from shorter constants.
	ShortConstants bool
	// ForSpeed spends bytes on forms that engines run faster.
	ForSpeed bool
	// Profile, if not nil, tells ForSpeed which branches are hot, and which way they go.
	//
	// Deprecated: it is for wopt's driver.
	Profile *profile.Counts
	// Thorough lowers some functions twice and keeps the shorter result.
	Thorough bool
	// Regular gives up the short forms that depend most on their surroundings, so that like code
	// gets like bytes: blocks have no results, and operands keep their order.
	Regular bool
	// FewLocals, if not zero, is the number of declared locals past which bytes are spent to need fewer.
	FewLocals int
	// KeepPositions asks for wasm.Func.Positions.
	KeepPositions bool
}

// ErrTooManyLocals says that a function would need more than wasm.MaxLocals.
var ErrTooManyLocals = errors.New("the function needs more locals than engines allow")

// Lowerer lowers one function after another, and keeps its storage between them.
type Lowerer struct {
	preparer  preparer
	layout    layout
	stacker   stacker
	allocator allocator
	emitter   emitter
	homes     []home // of the parameters of blocks, in the attempt that is kept
}

// Lower makes f the locals and body of fn. It leaves f unfit for further use, but that the [ir.Func.Local]
// of a block's parameter is the one that lifting fn would give it. AddHandlerTypes must have run on f's module.
func (l *Lowerer) Lower(f *ir.Func, fn *wasm.Func, options Options) error {
	l.homes = l.homes[:0]
	err := l.lower(f, fn, options)
	for _, h := range l.homes {
		f.SetLocal(h.param, ir.Local(h.index)+1)
	}
	return err
}

func (l *Lowerer) lower(f *ir.Func, fn *wasm.Func, options Options) error {
	options.FewLocals = min(cmp.Or(options.FewLocals, wasm.MaxLocals), wasm.MaxLocals)
	if err := l.preparer.prepare(f, options); err != nil {
		return err
	}
	l.allocator.reset()
	if err := l.attempt(f, fn, options); err != nil {
		return err
	}
	l.homes = l.allocator.appendHomes(l.homes)
	// A hoisted copy holds its local from there on: from the entry for a zero, and across all arms of a br_table.
	if len(l.allocator.declared) > options.FewLocals {
		l.allocator.sparing = true
		return l.attempt(f, fn, options)
	}
	// A copy on a br_if's edge is often shorter in a block of its own, which structuring can make an arm.
	if options.Thorough && l.allocator.splitBranchesWithCopies() {
		other := *fn
		if l.attempt(f, &other, options) == nil && other.Size() < fn.Size() && len(l.allocator.declared) <= options.FewLocals {
			*fn, l.homes = other, l.allocator.appendHomes(l.homes[:0])
		}
	}
	return nil
}

// maxAttempts allows for one round that fixes the edges at fault, and one that fixes all edges.
const maxAttempts = 3

// attempt goes round again while an edge that cannot hold code is left with copies.
func (l *Lowerer) attempt(f *ir.Func, fn *wasm.Func, options Options) error {
	for round := 1; round <= maxAttempts; round++ {
		l.preparer.recount()
		l.layout.structure(f, &l.preparer, options)
		l.stacker.stackify(&l.layout, &l.preparer)
		l.allocator.allocate(&l.stacker)
		if l.allocator.fixStuckEdges(round > 1) {
			continue
		}
		if l.allocator.assignLocals() > wasm.MaxLocals {
			return ErrTooManyLocals
		}
		l.emitter.emit(&l.allocator, fn)
		return nil
	}
	return errors.New("an edge's copies have no place to go")
}
