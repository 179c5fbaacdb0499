package ir

import (
	"encoding/binary"
	"slices"

	"wopt/internal/dense"
	"wopt/wasm"
)

// Packer turns functions into bodies. It keeps its storage between calls.
//
// A body holds its values, constants first and then block by block, as
// appendValue writes them. Then come numbers of one width: all operands, each
// block's counts, and each edge's target and arguments. Unpacking numbers values
// in that order and blocks in layout order, which also drops all that is dead.
//
// Deprecated: its format is the driver's. It stays the way for a Module pass to make a Body.
type Packer struct {
	out     []byte
	layout  []Block
	listed  []Value // the old id of each new value
	value   []Value // new ids, by old
	block   []Block
	uses    []uint32 // by old id
	numbers []uint32
	calls   callList
}

// Pack returns f as a body for Module.SetBody.
func (p *Packer) Pack(f *Func) Body {
	f.RemoveUnreachable()
	body := Body{locals: f.locals, tied: f.tied}
	body.consts = p.number(f)
	p.out, p.numbers = dense.Reserved(p.out, 12*len(p.listed)), dense.Reserved(p.numbers, 3*len(p.listed))
	p.putValues(f)
	body.counts = counts{values: len(p.listed), args: len(p.numbers), blocks: len(p.layout)}
	body.counts.edges = p.putGraph(f)
	body.numbers = len(p.numbers)
	body.width = p.putNumbers()
	body.packed = slices.Clone(p.out)
	f.summarize(&body, p.uses, &p.calls)
	return body
}

// number lists the values and blocks that stay, counts their uses, and returns how many are constants.
func (p *Packer) number(f *Func) (consts int) {
	p.layout = append(p.layout[:0], f.Blocks()...)
	slices.SortFunc(p.layout[1:], f.CompareLayout)
	p.value, p.block = dense.Cleared(p.value, f.NumValues()), dense.Cleared(p.block, f.NumBlocks())
	p.uses, p.listed = dense.Cleared(p.uses, f.NumValues()), dense.Reserved(p.listed, f.NumValues())
	for _, b := range p.layout {
		for _, v := range f.Insts(b) {
			p.countUses(f, f.Args(v))
		}
		p.countUses(f, f.Args(f.Term(b)))
		for _, e := range f.Succs(b) {
			p.countUses(f, f.EdgeArgs(e))
		}
	}
	consts = len(p.listed)
	for i, b := range p.layout {
		p.block[b] = Block(i + 1)
		p.listed = append(p.listed, f.Params(b)...)
		for _, v := range f.Insts(b) {
			p.list(f, v)
		}
		p.list(f, f.Term(b))
	}
	for i, v := range p.listed {
		p.value[v] = Value(i + 1)
	}
	return consts
}

func (p *Packer) countUses(f *Func, args []Value) {
	for _, v := range args {
		if p.uses[v]++; f.IsConst(v) && p.uses[v] == 1 {
			p.listed = append(p.listed, v)
		}
	}
}

func (p *Packer) list(f *Func, v Value) {
	p.listed = append(p.listed, v)
	if n := f.NumResults(v); n > 1 {
		for i := range n {
			p.listed = append(p.listed, f.Result(v, i))
		}
	}
}

func (p *Packer) putValues(f *Func) {
	var pos uint32
	for _, v := range p.listed {
		x := &f.values[v]
		p.out = appendValue(p.out, x, pos)
		pos = x.Pos
		// Counting the uses has resolved them.
		for _, arg := range f.args[x.firstArg:][:x.numArgs] {
			p.put(int(p.value[arg]))
		}
	}
}

func (p *Packer) put(n int) { p.numbers = append(p.numbers, uint32(n)) }

func (p *Packer) putGraph(f *Func) (edges int) {
	for _, b := range p.layout {
		x := &f.blocks[b]
		p.numbers = append(p.numbers, uint32(len(x.params)), uint32(len(x.insts)), uint32(len(x.preds)), uint32(len(x.succs)))
		if f.TermOp(b) == wasm.BrTable {
			p.numbers = append(p.numbers, f.Cases(b)...)
		}
	}
	for _, b := range p.layout {
		edges += len(f.Succs(b))
		for _, e := range f.Succs(b) {
			p.put(int(p.block[f.To(e)]))
			for _, arg := range f.edges[e].args {
				p.put(int(p.value[arg]))
			}
		}
	}
	return edges
}

// putNumbers appends the numbers, each in as many bytes as the largest needs, and returns that width.
func (p *Packer) putNumbers() (width int) {
	var all uint32
	for _, n := range p.numbers {
		all |= n
	}
	width = byteLength(uint64(all))
	for _, n := range p.numbers {
		p.out = binary.LittleEndian.AppendUint32(p.out, n)[:len(p.out)+width]
	}
	p.out = append(p.out, make([]byte, slack)...)
	return width
}
