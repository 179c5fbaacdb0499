package ir

import (
	"encoding/binary"
	"slices"

	"wopt/internal/dense"
	"wopt/wasm"
)

// Packer turns functions into bodies. It keeps its storage between calls.
//
// A body is a stream of varints: counts, the constants, then each block's
// parameters and instructions, then each block's edges. Unpacking numbers values
// in stream order and blocks in layout order, which also drops all that is dead.
type Packer struct {
	out    []byte
	layout []Block
	consts []Value
	value  []Value // new ids, by old
	block  []Block
	next   Value
	pos    uint32
	counts counts
}

// The bits that say which fields of an instruction follow.
const (
	hasType = 1 << iota
	hasA
	hasBits
	hasLocal
	hasAlign
	hasRare // B, Small and several results
	isGuarded
)

// Pack returns f as a body for Module.SetBody.
func (p *Packer) Pack(f *Func) Body {
	f.RemoveUnreachable()
	p.number(f)
	p.out, p.pos = dense.Reserved(p.out, 8*int(p.next)), 0
	p.counts = counts{values: int(p.next), blocks: len(p.layout)}
	tied := 0
	if f.tied {
		tied = 1
	}
	p.put(uint64(f.locals)<<1 | uint64(tied))
	p.put(uint64(len(p.consts)))
	for _, v := range p.consts {
		p.putValue(f, v)
	}
	p.put(uint64(len(p.layout)))
	for _, b := range p.layout {
		p.putBlock(f, b)
	}
	for _, b := range p.layout {
		p.put(uint64(len(f.Succs(b))))
		p.counts.edges += len(f.Succs(b))
		for _, e := range f.Succs(b) {
			p.put(uint64(p.block[f.To(e)]))
			for _, arg := range f.EdgeArgs(e) {
				p.put(uint64(p.value[arg]))
			}
		}
	}
	summary, calls := f.summarize()
	return Body{counts: p.counts, packed: slices.Clone(p.out), calls: slices.Clip(calls), summary: summary}
}

func (p *Packer) number(f *Func) {
	p.layout = append(p.layout[:0], f.Blocks()...)
	slices.SortFunc(p.layout[1:], f.CompareLayout)
	p.value, p.block = dense.Cleared(p.value, f.NumValues()), dense.Cleared(p.block, f.NumBlocks())
	p.consts, p.next = p.consts[:0], 1
	for _, b := range p.layout {
		for _, v := range f.Insts(b) {
			p.numberConsts(f, f.Args(v))
		}
		p.numberConsts(f, f.Args(f.Term(b)))
		for _, e := range f.Succs(b) {
			p.numberConsts(f, f.EdgeArgs(e))
		}
	}
	for i, b := range p.layout {
		p.block[b] = Block(i + 1)
		for _, v := range f.Params(b) {
			p.numberValue(f, v)
		}
		for _, v := range f.Insts(b) {
			p.numberValue(f, v)
		}
		p.numberValue(f, f.Term(b))
	}
}

func (p *Packer) numberConsts(f *Func, args []Value) {
	for _, v := range args {
		if p.value[v] == NoValue && f.IsConst(v) {
			p.consts = append(p.consts, v)
			p.numberValue(f, v)
		}
	}
}

func (p *Packer) numberValue(f *Func, v Value) {
	n := Value(1)
	if f.NumResults(v) > 1 {
		n += Value(f.NumResults(v))
	}
	for i := range n {
		p.value[v+i] = p.next + i
	}
	p.next += n
}

func (p *Packer) put(x uint64) { p.out = binary.AppendUvarint(p.out, x) }

func (p *Packer) putBlock(f *Func, b Block) {
	p.put(uint64(len(f.Params(b))))
	for _, v := range f.Params(b) {
		p.put(uint64(f.Type(v)))
		p.put(uint64(f.Local(v)))
	}
	p.put(uint64(len(f.Insts(b))))
	for _, v := range f.Insts(b) {
		p.putValue(f, v)
	}
	p.putValue(f, f.Term(b))
	if f.TermOp(b) == wasm.BrTable {
		for _, c := range f.Cases(b) {
			p.put(uint64(c))
		}
	}
}

func (p *Packer) putValue(f *Func, v Value) {
	x := &f.values[v]
	p.put(uint64(x.Op))
	flags := len(p.out)
	p.out = append(p.out, 0)
	field := func(bit byte, n uint64) {
		if n != 0 {
			p.out[flags] |= bit
			p.put(n)
		}
	}
	field(hasType, uint64(x.typ))
	field(hasA, uint64(x.A))
	field(hasBits, x.Bits)
	field(hasLocal, uint64(x.local))
	field(hasAlign, uint64(x.Align))
	field(hasRare, uint64(x.B)<<24|uint64(max(x.results, 1)-1)<<8|uint64(x.Small))
	if x.guarded {
		p.out[flags] |= isGuarded
	}
	p.out = binary.AppendVarint(p.out, int64(x.Pos)-int64(p.pos))
	p.pos = x.Pos
	p.put(uint64(x.numArgs))
	p.counts.args += int(x.numArgs)
	for _, arg := range f.Args(v) {
		p.put(uint64(p.value[arg]))
	}
	if x.results > 1 {
		for i := range int(x.results) {
			p.put(uint64(f.Type(f.Result(v, i))))
		}
	}
}
