package stackcode

import (
	"wopt/internal/dense"
	"wopt/wasm"
)

// Operands follows the operand stack through a valid body.
type Operands struct {
	// Locals holds the type of each parameter and local.
	Locals []wasm.ValType

	m            *wasm.Module
	stack        []wasm.ValType // zero where the type is not tracked
	frames       []frame
	pops, pushes []wasm.ValType
}

type frame struct {
	params, results []wasm.ValType
	height          int
	isLoop          bool
	bornDead, dead  bool
}

// Start puts o before the first instruction of fn.
func (o *Operands) Start(m *wasm.Module, fn *wasm.Func) {
	o.m, o.Locals, o.stack = m, LocalTypes(o.Locals[:0], m, fn), o.stack[:0]
	o.frames = append(o.frames[:0], frame{results: m.Types[fn.Type].Results})
}

// Dead reports whether the next instruction follows one that diverts control,
// in its own construct or in one around it.
func (o *Operands) Dead() bool { return dense.Last(o.frames).dead }

// Label returns the types that a branch to the label carries.
func (o *Operands) Label(label wasm.LabelIdx) []wasm.ValType {
	target := &o.frames[len(o.frames)-1-int(label)]
	if target.isLoop {
		return target.params
	}
	return target.results
}

// Step moves past in. It returns the types that in pops and pushes, valid until
// the next step; for an opener, those of the whole construct. It returns false
// in dead code, where a construct divides or closes, and where it lacks a type.
func (o *Operands) Step(in *wasm.Instr) (pops, pushes []wasm.ValType, known bool) {
	switch {
	case in.Op > wasm.Delegate:
	case Opens(in.Op):
		return o.open(in)
	case Divides(in.Op) || Closes(in.Op):
		o.leaveArm(in)
		return nil, nil, false
	case Diverts(in.Op):
		top := dense.Last(o.frames)
		known, top.dead = !top.dead, true
		return nil, nil, known
	}
	if o.Dead() {
		return nil, nil, false
	}
	known = o.signature(in)
	o.Exchange(len(o.pops), o.pushes)
	return o.pops, o.pushes, known
}

// Exchange is Step for an instruction in live code that only pops and pushes.
func (o *Operands) Exchange(pops int, pushes []wasm.ValType) {
	o.stack = append(o.stack[:len(o.stack)-pops], pushes...)
}

func (o *Operands) open(in *wasm.Instr) (pops, pushes []wasm.ValType, known bool) {
	params, results := o.m.BlockSignature(in.Block())
	o.pops = append(o.pops[:0], params...)
	if in.Op == wasm.If {
		o.pops = append(o.pops, wasm.I32)
	}
	dead := o.Dead()
	if !dead {
		o.stack = o.stack[:len(o.stack)-len(o.pops)]
	}
	o.frames = append(o.frames, frame{params, results, len(o.stack), in.Op == wasm.Loop, dead, dead})
	o.stack = append(o.stack, params...)
	return o.pops, results, !dead
}

func (o *Operands) leaveArm(in *wasm.Instr) {
	top := dense.Last(o.frames)
	o.stack, top.dead = o.stack[:top.height], top.bornDead
	switch in.Op {
	case wasm.Else:
		o.stack = append(o.stack, top.params...)
	case wasm.CatchTag:
		o.stack = append(o.stack, o.m.TagType(in.Tag()).Params...)
	case wasm.End, wasm.Delegate:
		o.stack = append(o.stack, top.results...)
		if len(o.frames) > 1 {
			dense.Pop(&o.frames)
		}
	}
}

// signature sets pops and pushes for an instruction that passes control on.
func (o *Operands) signature(in *wasm.Instr) (known bool) {
	p, r := o.pops[:0], o.pushes[:0]
	known = true
	switch in.Op {
	case wasm.LocalGet:
		r = append(r, o.Locals[in.A])
	case wasm.LocalSet:
		p = append(p, o.Locals[in.A])
	case wasm.LocalTee:
		p, r = append(p, o.Locals[in.A]), append(r, o.Locals[in.A])
	case wasm.Drop:
		p = append(p, *dense.Last(o.stack))
		known = p[0] != 0
	case wasm.RefIsNull:
		p, r = append(p, *dense.Last(o.stack)), append(r, wasm.I32)
		known = p[0] != 0
	case wasm.Select:
		t := o.stack[len(o.stack)-2]
		p, r, known = append(p, t, t, wasm.I32), append(r, t), t != 0
	case wasm.RefAsNonNull:
		t := *dense.Last(o.stack)
		p, r, known = append(p, t), append(r, 0), t != 0
		if known {
			r[0] = wasm.RefTo(t.Heap(), false)
		}
	case wasm.AnyConvertExtern, wasm.ExternConvertAny:
		p, r, known = append(p, 0), append(r, 0), false
	case wasm.RefFunc:
		r, known = append(r, 0), false
	case wasm.BrIf:
		carried := o.Label(in.Label())
		p, r = append(append(p, carried...), wasm.I32), append(r, carried...)
	case wasm.BrOnNull:
		carried := o.Label(in.Label())
		p, r, known = append(append(p, carried...), 0), append(append(r, carried...), 0), false
	case wasm.BrOnNonNull, wasm.BrOnCast, wasm.BrOnCastFail:
		carried := o.Label(in.Label())
		p, r, known = append(p, carried...), append(r, carried[:len(carried)-1]...), false
		if in.Op != wasm.BrOnNonNull {
			r = append(r, 0)
		}
	default:
		p, r, _ = o.m.Signature(*in, p, r)
	}
	o.pops, o.pushes = p, r
	return known
}
