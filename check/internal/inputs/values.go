package inputs

import (
	"encoding/binary"
	"slices"

	"wopt/check/internal/machine"
	"wopt/check/internal/seeded"
	"wopt/wasm"
)

var little = binary.LittleEndian

// value returns an edge value, or one made from the target's constants.
func (g *Generator) value(t *Target, typ wasm.ValType) seeded.Value {
	constants := g.constantsOf(t)
	switch typ {
	case wasm.I32, wasm.I64:
		if g.OneIn(2) {
			return seeded.Value{Low: g.integer(t)}.Fit(typ)
		}
	case wasm.F32, wasm.F64:
		if len(constants.floats) > 0 && g.OneIn(3) {
			if in := seeded.Pick(&g.Rand, constants.floats); in.Op == wasm.Zero(typ).Op {
				return seeded.Value{Low: g.nudge(in.Bits)}.Fit(typ)
			}
		}
	case wasm.V128:
		if len(constants.vectors) > 0 && g.OneIn(4) {
			return ValueOf(seeded.Pick(&g.Rand, constants.vectors))
		}
	}
	return g.Value(typ)
}

// integer returns one of the target's constants, or a value that one of them turns into another.
func (g *Generator) integer(t *Target) uint64 {
	constants := g.constantsOf(t).ints
	if len(constants) == 0 {
		return uint64(g.Below(16))
	}
	i := g.Below(len(constants))
	x, y := constants[i].Bits, constants[max(0, i-1-g.Below(2))].Bits
	switch g.Below(16) {
	case 0:
		return x + y
	case 1:
		return x - y
	case 2:
		return x ^ y
	case 3:
		return -x
	case 4:
		return x << (y % 64)
	case 5:
		return uint64(int64(x) / int64(max(y, 1)))
	case 6:
		return g.memorySize - uint64(g.Below(9))
	}
	return g.nudge(x)
}

func (g *Generator) nudge(x uint64) uint64 {
	if g.OneIn(3) {
		return x + uint64(2*g.Below(2)) - 1
	}
	return x
}

// pointer returns an aligned address in the last half page, which is seldom in use.
func (g *Generator) pointer() uint64 {
	const places, spacing = 120, 256
	return g.memorySize - wasm.PageSize/2 + uint64(g.Below(places))*spacing
}

func addWrite(step *machine.Step, address uint64, bytes []byte) {
	step.Writes = append(slices.Clip(step.Writes), machine.Write{Address: address, Bytes: bytes})
}

const alphabet = "aabcdeEfxyzAZ_ \n\t0011239.,:;=+-*/\\\"'()[]{}<>#%$|&"

// fill gives the memory at address contents: text, noise, fields of a record, or a piece of the module's data.
func (g *Generator) fill(t *Target, step *machine.Step, address uint64) {
	length := 8 << g.Below(5)
	bytes := make([]byte, 0, length+8)
	kind := g.Below(6)
	if data := g.a.Side.Data; kind == 0 && len(data) > 0 {
		if source := seeded.Pick(&g.Rand, data).Bytes; len(source) > 0 {
			source = source[g.Below(len(source)):]
			bytes = append(bytes, source[:min(length, len(source))]...)
		}
	}
	for len(bytes) < length {
		switch kind {
		case 0, 1:
			bytes = append(bytes, alphabet[g.Below(len(alphabet))])
		case 2:
			bytes = little.AppendUint64(bytes, g.Uint64())
		case 3:
			bytes = little.AppendUint64(bytes, g.value(t, seeded.Pick(&g.Rand, []wasm.ValType{wasm.I32, wasm.I64, wasm.F32, wasm.F64})).Low)
		default:
			bytes = little.AppendUint32(bytes, uint32(g.field()))
		}
	}
	addWrite(step, address, bytes)
}

// field returns what a word of a record often holds.
func (g *Generator) field() uint64 {
	switch g.Below(4) {
	case 0:
		return 0
	case 1:
		return uint64(g.Below(1 + g.Below(32)))
	case 2:
		return uint64(g.Below(4))
	}
	return g.pointer()
}

// feed changes what a load finds.
func (g *Generator) feed(t *Target, step *machine.Step, hit machine.Hit) {
	var v seeded.Value
	switch use, typ := hit.Use, hit.Type; {
	case use.Op == wasm.BrTable && !g.OneIn(4):
		v.Low = uint64(g.Below(int(use.B)))
		if g.OneIn(2) {
			v.Low += uint64(g.Below(64))
		}
	case use.Op == wasm.CallIndirect && len(g.callable(use)) > 0 && !g.OneIn(4):
		v.Low = seeded.Pick(&g.Rand, g.callable(use))
	case use.Op >= wasm.I32Const && use.Op <= wasm.F64Const && g.OneIn(3):
		v.Low = g.nudge(use.Bits)
		if g.OneIn(6) {
			v.Low = -v.Low
		}
	case typ == wasm.I32 && hit.Width == 4 && g.OneIn(2):
		v.Low = g.field()
	case hit.Width == 1 && g.OneIn(3):
		v.Low = uint64(g.Below(256))
	default:
		v = g.value(t, typ)
	}
	addWrite(step, hit.Address, little.AppendUint64(little.AppendUint64(nil, v.Low), v.High)[:hit.Width])
}

// callable returns the slots that a call_indirect can call at first.
func (g *Generator) callable(call wasm.Instr) []uint64 {
	slots, known := g.slots[call.Type()]
	if !known {
		m := g.b.Side.Module
		want := &m.Types[call.Type()]
		for slot, f := range g.b.Side.Slots[call.Table()] {
			if f == 0 {
				continue
			}
			if have := m.FuncType(wasm.FuncIdx(f - 1)); slices.Equal(have.Params, want.Params) && slices.Equal(have.Results, want.Results) {
				slots = append(slots, uint64(slot))
			}
		}
		g.slots[call.Type()] = slots
	}
	return slots
}
