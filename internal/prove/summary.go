package prove

import (
	"math/bits"

	"wopt/wasm"
)

// globalSet is a set of globals that may hold more than was put in it. All imports are one member, as they may be one object.
type globalSet uint64

const everyGlobal = ^globalSet(0)

func only(m *wasm.Module, g wasm.GlobalIdx) globalSet {
	if m.Globals[g].Import != nil {
		return 1 << 63
	}
	return 1 << (g % 63)
}

func (set globalSet) has(m *wasm.Module, g wasm.GlobalIdx) bool { return set&only(m, g) != 0 }

// summary is what the prover has found of a function for itself, from a body that it had proved.
type summary struct {
	known bool
	// final says that the next step relied on a promise. Later forms may trap less than the body that the function can fall back to.
	final         bool
	effects       wasm.Effects
	read, written globalSet
	neverReturns  bool
	// rank is above that of each callee. It shows that a function without MayNotReturn is on no cycle of calls.
	rank   int
	result result
}

// result is what a function with one result always returns.
type result struct {
	constant  wasm.Instr
	param     int   // from one
	highZeros uint8 // of a number, taken as 64 bits
}

var unknown = summary{effects: wasm.AnyEffect, read: everyGlobal, written: everyGlobal}

// summarizer finds the summary of a program.
type summarizer struct {
	*program
	m       *wasm.Module
	callee  func(wasm.FuncIdx) *summary
	makers  map[slot]*inst
	consts  map[slot]wasm.Instr
	sources map[slot][]slot // of each parameter
}

func summarize(p *program, m *wasm.Module, callee func(wasm.FuncIdx) *summary) summary {
	z := summarizer{program: p, m: m, callee: callee, consts: make(map[slot]wasm.Instr, len(p.constants))}
	for _, c := range p.constants {
		z.consts[c.slot] = c.value
	}
	s := summary{known: true, neverReturns: true}
	for i := range p.insts {
		in := &p.insts[i]
		switch {
		case in.Op == wasm.Return && in.args.count == 1 && (s.neverReturns || s.result != result{}):
			r := z.returned(p.list(in.args)[0])
			if !s.neverReturns {
				r = r.join(s.result)
			}
			s.result, s.neverReturns = r, false
		case in.Op == wasm.Return:
			s.neverReturns = false
		case in.Op == wasm.Call:
			c := callee(in.Func())
			s.rank = max(s.rank, c.rank+1)
			s.effects, s.read, s.written = s.effects|c.effects, s.read|c.read, s.written|c.written
		case in.Op == wasm.GlobalSet:
			s.effects, s.written = s.effects|wasm.WritesGlobal, s.written|only(m, in.Global())
		case in.Op == wasm.GlobalGet && m.Globals[in.A].Mutable:
			s.effects, s.read = s.effects|wasm.ReadsGlobal, s.read|only(m, in.Global())
		case in.Op == wasm.CallIndirect || in.Op == wasm.CallRef:
			s.effects, s.read, s.written = wasm.AnyEffect, everyGlobal, everyGlobal
		case in.Op < wasm.NumOps && in.Op != wasm.GlobalGet:
			s.effects |= z.effects(in)
		}
		if p.blocks[in.block].isLoop {
			s.effects |= wasm.MayNotReturn
		}
	}
	return s
}

// effects returns those of the op table, less the traps that a constant operand rules out.
func (z *summarizer) effects(in *inst) wasm.Effects {
	info := in.Op.Info()
	switch {
	case synchronizes(z.m, in.Instr):
		return info.Effects | wasm.Synchronizes
	case readsFixedField(z.m, in.Instr):
		return info.Effects &^ wasm.ReadsHeap
	case info.Effects != 0 && isAccess(in.Instr):
		c, fixed := z.consts[z.list(in.args)[0]]
		if fixed && c.Bits < 1<<40 && c.Bits+in.Offset()+uint64(info.Width) <= min(z.m.Memories[in.Memory()].Limits.Min, 1<<32)*wasm.PageSize {
			return info.Effects &^ wasm.TrapMemoryBounds
		}
	case info.Effects&wasm.TrapDivideByZero != 0:
		if c := z.consts[z.list(in.args)[1]]; c.Bits != 0 && uint32(c.Bits) != 1<<32-1 {
			return 0
		}
	}
	return info.Effects
}

func (r result) join(other result) result {
	if r.constant != other.constant {
		r.constant = wasm.Instr{}
	}
	if r.param != other.param {
		r.param = 0
	}
	r.highZeros = min(r.highZeros, other.highZeros)
	return r
}

func (z *summarizer) returned(x slot) result {
	if z.makers == nil {
		z.makers, z.sources = map[slot]*inst{}, map[slot][]slot{}
		for i := range z.insts {
			if in := &z.insts[i]; in.results == 1 {
				z.makers[in.id] = in
			}
		}
		for _, e := range z.edges[1:] {
			for i, param := range z.list(z.blocks[e.to].params) {
				z.sources[param] = append(z.sources[param], z.list(e.args)[i])
			}
		}
	}
	budget := 40
	return z.value(x, &budget)
}

// value returns what is known of x, from a few of the values that it is made of.
func (z *summarizer) value(x slot, budget *int) (r result) {
	if *budget--; *budget < 0 {
		return r
	}
	if c, ok := z.consts[x]; ok {
		if r.constant = c; c.Op == wasm.I32Const || c.Op == wasm.I64Const {
			r.highZeros = uint8(bits.LeadingZeros64(c.Bits))
		}
		return r
	}
	for i, param := range z.params() {
		if param == x {
			return result{param: i + 1}
		}
	}
	in, from := z.makers[x], z.sources[x]
	switch {
	case in == nil:
	case in.Op == wasm.Call:
		if r = z.callee(in.Func()).result; r.param > 0 {
			return z.value(z.list(in.args)[r.param-1], budget)
		}
		return r
	case in.Op == wasm.Select:
		from = z.list(in.args)[:2]
	case in.Op == wasm.I32Or || in.Op == wasm.I32Xor:
		return result{highZeros: min(z.value(z.list(in.args)[0], budget).highZeros, z.value(z.list(in.args)[1], budget).highZeros)}
	case in.Op == wasm.I32And || in.Op == wasm.I64And || in.Op == wasm.I64ExtendI32U:
		return result{highZeros: z.value(z.list(in.args)[in.args.count-1], budget).highZeros}
	case in.Op >= wasm.I32Eqz && in.Op <= wasm.F64Ge:
		return result{highZeros: 63}
	case in.Op == wasm.I32Load8U || in.Op == wasm.I32Load16U || in.Op == wasm.I64Load8U || in.Op == wasm.I64Load16U || in.Op == wasm.I64Load32U:
		return result{highZeros: 64 - 8*in.Op.Info().Width}
	}
	for i, source := range from {
		if next := z.value(source, budget); i == 0 {
			r = next
		} else {
			r = r.join(next)
		}
	}
	return r
}
