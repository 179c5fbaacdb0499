package ir

import (
	"encoding/binary"

	"wopt/wasm"
)

type unpacker struct {
	f   *Func
	in  []byte
	pos uint32
}

// Load makes f a copy of the lifted function index of m.
func (f *Func) Load(m *Module, index wasm.FuncIdx) {
	f.clear(m, index, m.bodies[index].counts)
	u := unpacker{f: f, in: m.bodies[index].packed}
	header := u.get()
	f.locals, f.tied = Local(header>>1), header&1 != 0
	for range u.get() {
		x := u.fields()
		u.get() // no operands
		f.Const(x.Instr)
	}
	for range u.get() {
		u.block()
	}
	for b := Entry; int(b) < len(f.blocks); b++ {
		n := int(u.get())
		f.blocks[b].succs = f.edgeLists.Make(n)
		for range n {
			to := Block(u.get())
			args := f.valueLists.Make(len(f.Params(to)))
			for range f.Params(to) {
				args = append(args, Value(u.get()))
			}
			f.edges[f.AddEdge(b, to)].args = args
		}
	}
}

func (u *unpacker) get() uint64 {
	if first := u.in[0]; first < 0x80 {
		u.in = u.in[1:]
		return uint64(first)
	}
	x, n := binary.Uvarint(u.in)
	u.in = u.in[n:]
	return x
}

func (u *unpacker) block() {
	f := u.f
	b := f.NewBlock(NoBlock)
	x := &f.blocks[b]
	n := int(u.get())
	x.params = f.valueLists.Make(n)
	for range n {
		p := f.AddParam(b, wasm.ValType(u.get()))
		f.SetLocal(p, Local(u.get()))
	}
	n = int(u.get())
	x.insts = f.valueLists.Make(n)
	for range n {
		x.insts = append(x.insts, u.value(b))
	}
	x.term = u.value(b)
	if term := &f.values[x.term]; term.Op == wasm.BrTable {
		term.A = uint32(len(f.cases))
		for range term.B {
			f.cases = append(f.cases, uint32(u.get()))
		}
	}
}

func (u *unpacker) fields() value {
	var x value
	x.Op = wasm.Op(u.get())
	flags := u.get()
	field := func(bit uint64) uint64 {
		if flags&bit == 0 {
			return 0
		}
		return u.get()
	}
	x.typ, x.A, x.Bits = wasm.ValType(field(hasType)), uint32(field(hasA)), field(hasBits)
	x.local, x.Align = Local(field(hasLocal)), uint8(field(hasAlign))
	rare := field(hasRare)
	x.B, x.results, x.Small = uint32(rare>>24), uint16(rare>>8), uint8(rare)
	if x.results > 0 || x.typ != 0 {
		x.results++
	}
	x.guarded = flags&isGuarded != 0
	delta := u.get()
	u.pos += uint32(delta>>1) ^ -uint32(delta&1)
	x.Pos = u.pos
	return x
}

func (u *unpacker) value(b Block) Value {
	f := u.f
	x := u.fields()
	x.block, x.firstArg, x.numArgs = b, uint32(len(f.args)), uint32(u.get())
	for range x.numArgs {
		f.args = append(f.args, Value(u.get()))
	}
	v := Value(len(f.values))
	f.values, f.forward = append(f.values, x), append(f.forward, NoValue)
	if x.results > 1 {
		for i := range uint32(x.results) {
			f.Make(wasm.Instr{Op: OpResult, A: i}, wasm.ValType(u.get()))
		}
	}
	return v
}
