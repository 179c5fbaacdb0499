package recorder

import (
	"wopt/internal/format/recording"
	"wopt/wasm"
)

// event begins an event that count values will follow, and gives the number of the last call to the host.
func (c *copier) event(kind recording.Kind, item, place code, count int) code {
	return c.journal(journalEvent, i32(kind), item, place, i32(count))
}

func (c *copier) note(kind recording.Kind, item, place code, count int) code {
	return do(wasm.Drop, c.event(kind, item, place, count))
}

func (c *copier) refuse(why refusal) code { return c.note(refused, i32(why), i32(0), 0) }

func numValues(list types) int {
	count := len(list)
	for _, t := range list {
		if t == wasm.V128 {
			count++
		}
	}
	return count
}

// words returns the bits of a number as one i64, or of a vector as two.
func words(t wasm.ValType, value code) []code {
	switch t {
	case wasm.I32:
		value = do(wasm.I64ExtendI32U, value)
	case wasm.F32:
		value = do(wasm.I64ExtendI32U, do(wasm.I32ReinterpretF32, value))
	case wasm.F64:
		value = do(wasm.I64ReinterpretF64, value)
	case wasm.V128:
		return []code{do(wasm.I64x2ExtractLane, value), apply(wasm.Instr{Op: wasm.I64x2ExtractLane, Small: 1}, value)}
	}
	return []code{value}
}

// halves splits an i64, which JavaScript would have to allocate.
func halves(bits code) code {
	return seq(do(wasm.I32WrapI64, bits), do(wasm.I32WrapI64, do(wasm.I64ShrU, bits, code{wasm.ConstI64(32)})))
}

func (c *copier) number(t wasm.ValType, value code) (out code) {
	for _, word := range words(t, value) {
		out = append(out, c.journal(journalValue, i32(recording.Number), halves(word))...)
	}
	return out
}

func (c *copier) value(kind recording.ValueKind, bits code) code {
	return c.journal(journalValue, i32(kind), bits, i32(0))
}

func (c *copier) external(t wasm.ValType, value code) code {
	if c.m.TopHeap(t.Heap()) == wasm.HeapAny {
		return do(wasm.ExternConvertAny, value)
	}
	return value
}

func (c *copier) object(t wasm.ValType, value code, how int) code {
	value = c.external(t, value)
	if !c.features.Has(wasm.FeatureGC) {
		return c.journal(journalObject, value, i32(how))
	}
	isEq := on(wasm.RefTest, wasm.RefTo(wasm.HeapEq, false), do(wasm.AnyConvertExtern, value))
	return c.journal(journalObject, value, do(wasm.Select, i32(how|comparable), i32(how), isEq))
}

// noteObject tells what a slot or a global holds, if that has changed.
func (c *copier) noteObject(kind recording.Kind, port uint32, slot code, t wasm.ValType, value code) code {
	cell, how := 2*port, 0
	if kind == recording.SetGlobal || kind == recording.SeeGlobal {
		cell++
	}
	if kind == recording.SetGlobal || kind == recording.SetSlot {
		how = fromHost
	}
	return when(c.journal(journalChanged, c.external(t, value), i32(cell), slot), c.note(kind, i32(port), slot, 1), c.object(t, value, how))
}

// values adds the locals from first on to the event in hand. It leaves each
// function reference among them as its receiver must have it.
func (c *copier) values(list types, first uint32, how int) (out code) {
	for i, t := range list {
		switch local := first + uint32(i); {
		case !t.IsRef():
			out = append(out, c.number(t, get(local))...)
		case c.isObject(t):
			out = append(out, c.object(t, get(local), how)...)
		case c.isFuncRef(t) && t.Heap() == wasm.HeapFunc:
			out = append(out, seq(call(c.noteFunction(), get(local)), c.convert(local, t, how))...)
		default:
			out = append(out, seq(c.value(recording.Null, i32(0)), when(not(do(wasm.RefIsNull, get(local))), c.refuse(typedReference)))...)
		}
	}
	return out
}

// noteFunction returns the function that adds a funcref to the event in hand.
func (c *copier) noteFunction() wasm.FuncIdx {
	return c.helper(helperKey{job: "function"}, types{wasm.FuncRef}, nil, func(*function) code {
		return seq(
			when(do(wasm.RefIsNull, get(0)), c.value(recording.Null, i32(0)), do(wasm.Return)),
			c.value(recording.Function, c.journal(journalIdentify, get(0))))
	})
}
