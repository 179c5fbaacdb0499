// Package ir is wopt's SSA form: a control-flow graph with block parameters,
// and one op for each Wasm op.
//
// A block holds parameters, instructions in the order they run, and one
// terminator. Constants float outside all blocks. The terminators are:
//
//	br                       one successor
//	br_if c                  two: the first if c is not zero
//	br_table i               any number, chosen through Cases
//	return, return_call*,
//	unreachable              none
//	throw, throw_ref         none, or an unwind edge
//	call*                    the normal edge, then an unwind edge
//	pad                      one per clause, then perhaps an unwind edge
//
// An unwind edge leads to a pad: a block with no instructions that ends in
// OpPad. Each clause of a pad leads to a handler, a block with no other
// predecessor that begins with catch or catch_all. That instruction yields the
// payload and then the exception. A call's results do not exist on its unwind edge.
package ir

import (
	"errors"

	"wopt/internal/dense"
	"wopt/wasm"
)

// Value is an instruction, a result of one, a block parameter or a constant.
type Value uint32

// Block is a basic block.
type Block uint32

// Edge leads from a block to a successor, and carries an argument for each of
// the successor's parameters.
type Edge uint32

// The zero ids mean "none".
const (
	NoValue Value = 0
	NoBlock Block = 0
	NoEdge  Edge  = 0
)

// Entry is the first block. Its parameters are the function's, and no edge leads to it.
const Entry Block = 1

// Func is one function in SSA form. Its storage is reused by Reset. Slices
// that its methods return are views: do not change them, and do not keep them
// across an edit of the thing that they describe.
type Func struct {
	module *Module
	index  wasm.FuncIdx

	values  []value
	forward []Value // what each value was replaced by
	args    []Value
	cases   []uint32
	blocks  []block
	edges   []edge
	consts  constTable

	valueLists dense.Arena[Value]
	edgeLists  dense.Arena[Edge]

	locals     Local
	replaced   bool
	tied       bool
	edits      uint64
	graphEdits uint64
	budget     int // see spend

	dominators Dominators
	loops      Loops
	order      []Block
	orderAt    uint64
}

// Reset makes f an empty body for function index of m: an entry block with the
// function's parameters and no terminator.
func (f *Func) Reset(m *Module, index wasm.FuncIdx) {
	size := len(m.Funcs[index].Body)
	f.clear(m, index, counts{values: size / 4, args: size / 4, blocks: size / 24, edges: size / 16})
	f.NewBlock(NoBlock)
	for _, t := range m.FuncType(index).Params {
		f.SetLocal(f.AddParam(Entry, t), f.NewLocals(1))
	}
}

// counts says how much storage a function is expected to need.
type counts struct{ values, args, blocks, edges int }

func (f *Func) clear(m *Module, index wasm.FuncIdx, n counts) {
	f.module, f.index = m, index
	f.values = append(dense.Reserved(f.values, n.values), value{})
	f.forward = append(dense.Reserved(f.forward, n.values), NoValue)
	f.blocks = append(dense.Reserved(f.blocks, n.blocks), block{dead: true})
	f.edges = append(dense.Reserved(f.edges, n.edges), edge{})
	f.args, f.cases = dense.Reserved(f.args, n.args), f.cases[:0]
	f.consts.reset()
	f.valueLists.Reset()
	f.edgeLists.Reset()
	f.locals, f.replaced, f.tied, f.budget = NoLocal, false, false, baseBudget+budgetPerValue*n.values
	f.graphEdited()
}

// The budget for a function's edge arguments. Real functions use a small part of it.
const baseBudget, budgetPerValue = 1 << 19, 32

// ErrTooLarge says that a function's SSA form is far larger than its stack code,
// as when thousands of locals are live on thousands of edges into one block.
// Edits panic with it. Lifting returns it, and a pipeline leaves such a function as it was.
var ErrTooLarge = errors.New("the function has too many variables that are live on too many branches")

// spend takes n edge arguments, or the like in work, from the budget. That keeps time and memory linear.
func (f *Func) spend(n int) {
	if f.budget -= n; f.budget < 0 {
		panic(ErrTooLarge)
	}
}

// Module returns the module that f belongs to.
func (f *Func) Module() *Module { return f.module }

// Index returns f's index in its module.
func (f *Func) Index() wasm.FuncIdx { return f.index }

// Results returns the types that f returns.
func (f *Func) Results() []wasm.ValType { return f.module.FuncType(f.index).Results }

// NumValues returns a bound on value ids, for sizing side tables.
func (f *Func) NumValues() int { return len(f.values) }

// NumBlocks returns a bound on block ids.
func (f *Func) NumBlocks() int { return len(f.blocks) }

// NumEdges returns a bound on edge ids.
func (f *Func) NumEdges() int { return len(f.edges) }

// Edits returns a count that grows whenever f is changed.
func (f *Func) Edits() uint64 { return f.edits }

// Tie records that other functions now count on f's new body, as after
// inlining, so the body that f was lifted from can no longer stand in for it.
func (f *Func) Tie() { f.tied = true }

// Tied reports whether Tie was called since f was lifted.
func (f *Func) Tied() bool { return f.tied }

func (f *Func) graphEdited() {
	f.edits++
	f.graphEdits++
}

// Local names a local of the input, or of a function inlined into it. Values
// that came through one local can usually share one again, so lowering tries that first.
type Local uint32

// NoLocal marks a value that was never in a local.
const NoLocal Local = 0

// NewLocals reserves n local names and returns the first.
func (f *Func) NewLocals(n int) Local {
	f.locals += Local(n)
	return f.locals - Local(n) + 1
}

// Local returns the local that v came through.
func (f *Func) Local(v Value) Local { return f.values[v].local }

// SetLocal records the local that v came through.
func (f *Func) SetLocal(v Value, l Local) { f.values[v].local = l }
