package inputs

import (
	"encoding/binary"
	"regexp"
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

// Text returns a few lines of brackets, numbers and words from the module's data.
func (g *Generator) Text() (text []byte) {
	var closers []byte
	for range 1 + g.Below(1+g.Below(48)) {
		switch choice := g.Below(8); {
		case choice == 0 || len(text) == 0 && choice < 4:
			i := g.Below(3)
			text, closers = append(text, "([{"[i]), append(closers, ")]}"[i])
		case choice == 1 && len(closers) > 0:
			text, closers = append(text, closers[len(closers)-1]), closers[:len(closers)-1]
		case choice == 2:
			text = append(text, g.Value(wasm.I32).Format(wasm.I32)...)
		case choice == 3:
			text = append(append(append(text, '"'), g.word()...), '"')
		case choice == 4:
			text = append(text, alphabet[g.Below(len(alphabet))])
		default:
			text = append(text, g.word()...)
		}
		text = append(text, seeded.Pick(&g.Rand, []string{" ", " ", " ", "", ",", ":", ";\n"})...)
	}
	slices.Reverse(closers)
	return append(append(text, closers...), '\n')
}

// word returns a run of letters from the module's data.
func (g *Generator) word() []byte {
	const tries, window = 8, 64
	for range min(tries, tries*len(g.a.Side.Data)) {
		data := seeded.Pick(&g.Rand, g.a.Side.Data).Bytes
		data = data[g.Below(len(data)+1):]
		if found := wordPattern.FindSubmatch(data[:min(len(data), window)]); found != nil {
			return found[1]
		}
	}
	return []byte("word")
}

var wordPattern = regexp.MustCompile(`[^A-Za-z]([A-Za-z]{2,})[^A-Za-z]`)
