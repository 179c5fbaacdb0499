// Package divide turns division by a constant into multiplication and shifts,
// which some engines do not do themselves.
//
//	i32.div_u x, 10    =>    i32.wrap_i64((i64.extend_i32_u x) * 0xcccccccd >>u 35)
//
// An i64 has no wider product, so there it takes only signed division by a power of two.
package divide

import (
	"math/bits"

	"wopt/internal/analysis/fold"
	"wopt/ir"
	"wopt/passes/pass"
	"wopt/wasm"
)

type divider struct {
	f   *ir.Func
	out []ir.Value
	pos uint32
}

// Run rewrites the divisions and remainders in f.
func Run(w *pass.Worker, f *ir.Func) {
	d := pass.Scratch[divider](w)
	d.f = f
	for _, b := range f.Blocks() {
		d.out = d.out[:0]
		for _, v := range f.Insts(b) {
			if with := d.expand(v); with != ir.NoValue {
				w.Count("divide/by-constant")
				f.Replace(v, with)
			} else {
				d.out = append(d.out, v)
			}
		}
		f.SetInsts(b, d.out)
	}
}

func (d *divider) expand(v ir.Value) ir.Value {
	f, o := d.f, fold.Describe(d.f.Op(v))
	if o.Kind < fold.DivS || o.Kind > fold.RemU {
		return ir.NoValue
	}
	x, signed := f.Arg(v, 0), o.Kind == fold.DivS || o.Kind == fold.RemS
	c, ok := f.IntValue(f.Arg(v, 1))
	negative := signed && fold.Signed(c, o.In) < 0
	if negative {
		c = -c & fold.Mask(o.In)
	}
	if !ok || c < 2 || c >= 1<<(o.In-1) {
		return ir.NoValue
	}
	d.pos = f.Instr(v).Pos
	var quotient ir.Value
	switch {
	case signed && c&(c-1) == 0:
		quotient = d.signedByPower(x, uint64(bits.TrailingZeros64(c)), uint64(o.In))
	case o.In == 64:
		return ir.NoValue
	case signed:
		quotient = d.signed(x, c)
	default:
		quotient = d.unsigned(x, c)
	}
	switch {
	case o.Kind == fold.RemS || o.Kind == fold.RemU:
		return d.emit(fold.Sub, x, d.with(fold.Mul, quotient, c))
	case negative:
		return d.emit(fold.Sub, f.Int(f.Type(v), 0), quotient)
	}
	return quotient
}

// signedByPower adds one less than the divisor to a negative x, so that the shift rounds toward zero.
func (d *divider) signedByPower(x ir.Value, log, width uint64) ir.Value {
	bias := d.with(fold.ShrU, d.with(fold.ShrS, x, width-1), width-log)
	return d.with(fold.ShrS, d.emit(fold.Add, x, bias), log)
}

// reciprocal returns the least m and shift for which x*m >> shift is x/c for every x
// up to 1<<n. Granlund and Montgomery show that m*c may exceed 1<<shift by 1<<(shift-n) at most.
func reciprocal(c, n uint64) (m, shift uint64) {
	for shift = n; ; shift++ {
		if m = (1<<shift)/c + 1; m*c-1<<shift <= 1<<(shift-n) {
			return m, shift
		}
	}
}

func (d *divider) signed(x ir.Value, c uint64) ir.Value {
	m, shift := reciprocal(c, 31)
	floor := d.emit(fold.Wrap, d.with(fold.ShrS, d.with(fold.Mul, d.emit(fold.ExtendS, x), m), shift))
	return d.emit(fold.Sub, floor, d.with(fold.ShrS, x, 31))
}

func (d *divider) unsigned(x ir.Value, c uint64) ir.Value {
	m, shift := reciprocal(c, 32)
	wide := d.emit(fold.ExtendU, x)
	product := d.with(fold.Mul, wide, m&fold.Mask(32))
	if m > fold.Mask(32) {
		// The top bit of m would overflow the product, so it is added after part of the shift.
		product, shift = d.emit(fold.Add, d.with(fold.ShrU, product, 32), wide), shift-32
	}
	return d.emit(fold.Wrap, d.with(fold.ShrU, product, shift))
}

func (d *divider) with(kind fold.Kind, x ir.Value, c uint64) ir.Value {
	return d.emit(kind, x, d.f.Int(d.f.Type(x), c))
}

func (d *divider) emit(kind fold.Kind, args ...ir.Value) ir.Value {
	op := fold.IntOp(kind, d.f.Type(args[0]))
	v := d.f.Make(wasm.Instr{Op: op, Pos: d.pos}, op.Info().Results[0], args...)
	d.out = append(d.out, v)
	return v
}
