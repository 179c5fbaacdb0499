package edit

import (
	"fmt"
	"math"
	"slices"

	"wopt/wasm"
)

const mostPages32 = 1 << 16

// LowerMemory64 makes each 64-bit memory and table a 32-bit one. Code goes on computing
// addresses in 64 bits, and drops the high half where it uses one.
func LowerMemory64() Edit {
	return editing(func(e *editor) error {
		wide, n := *e.Module, &offsetNarrower{e, map[wasm.GlobalIdx]wasm.GlobalIdx{}}
		wide.Memories, wide.Tables = slices.Clone(e.Memories), slices.Clone(e.Tables)
		for i := range e.Memories {
			if !narrowLimits(&e.Memories[i].Limits, mostPages32) {
				return fmt.Errorf("memory %d starts with more than the 4 GiB that 32 bits can address", i)
			}
		}
		for i := range e.Tables {
			if !narrowLimits(&e.Tables[i].Limits, math.MaxUint32) {
				return fmt.Errorf("table %d starts with more elements than 32 bits can count", i)
			}
		}
		for i := range e.Datas {
			if d := &e.Datas[i]; d.Mode == wasm.Active && wide.Memories[d.Memory].Limits.Is64 {
				d.Offset = n.narrow(d.Offset)
			}
		}
		for i := range e.Elems {
			if elem := &e.Elems[i]; elem.Mode == wasm.Active && wide.Tables[elem.Table].Limits.Is64 {
				elem.Offset = n.narrow(elem.Offset)
			}
		}
		return e.rewrite(func(b *builder, at site) error {
			e.narrowOperands(b, at.Instr, &wide)
			return nil
		})
	})
}

func narrowLimits(l *wasm.Limits, most uint64) bool {
	l.Is64, l.Max = false, min(l.Max, most)
	return l.Min <= most
}

var narrowConstOps = map[wasm.Op]wasm.Op{wasm.I64Add: wasm.I32Add, wasm.I64Sub: wasm.I32Sub, wasm.I64Mul: wasm.I32Mul}

type offsetNarrower struct {
	*editor
	lowHalves map[wasm.GlobalIdx]wasm.GlobalIdx
}

// narrow returns the low half of a constant expression.
func (e *offsetNarrower) narrow(offset wasm.ConstExpr) (low wasm.ConstExpr) {
	for _, in := range offset {
		switch in.Op {
		case wasm.I64Const:
			low = append(low, wasm.ConstI32(int32(in.Bits)))
		case wasm.GlobalGet:
			low = append(low, global(wasm.GlobalGet, e.lowHalf(in.Global())))
		default:
			low = append(low, op(narrowConstOps[in.Op]))
		}
	}
	return low
}

// lowHalf returns a global that holds the low half of g. No constant expression can
// wrap, so for an import NAME the host gives NAME32, as Emscripten's does for __memory_base.
func (e *offsetNarrower) lowHalf(g wasm.GlobalIdx) wasm.GlobalIdx {
	low, known := e.lowHalves[g]
	if known {
		return low
	}
	half := wasm.Global{Type: wasm.I32}
	if from := e.Globals[g].Import; from != nil {
		half.Import = &wasm.Import{Module: from.Module, Name: from.Name + "32"}
	} else {
		half.Init = e.narrow(e.Globals[g].Init)
	}
	e.lowHalves[g] = e.addGlobal(half)
	return e.lowHalves[g]
}

// narrowOperands converts the operands and the result of in, where their types in wide are not what they now must be.
func (e *editor) narrowOperands(b *builder, in wasm.Instr, wide *wasm.Module) {
	var space [4][4]wasm.ValType
	had, gave, _ := wide.Signature(in, space[0][:0], space[1][:0])
	takes, gives, _ := e.Signature(in, space[2][:0], space[3][:0])
	first := 0
	for first < len(had) && had[first] == takes[first] {
		first++
	}
	grows := in.Op == wasm.MemoryGrow || in.Op == wasm.TableGrow
	switch imm := in.Op.Info().Imm; {
	case first == len(had) && slices.Equal(gave, gives):
		return
	case (imm == wasm.ImmMemArg || imm == wasm.ImmMemArgLane) && in.Offset() > math.MaxUint32:
		// The access is sure to be out of bounds, and so is this one.
		rest := b.spill(had[1:])
		b.add(op(wasm.Drop), wasm.ConstI32(-int32(in.Op.Info().Width)))
		b.reload(rest)
		in.Bits = uint64(in.Op.Info().Width)
	case grows:
		// To grow by too much must fail, not wrap.
		delta := b.temp(wasm.I64)
		b.add(tee(delta), op(wasm.I32WrapI64), wasm.ConstI32(-1), get(delta), wasm.ConstI64(math.MaxUint32), op(wasm.I64LeU), op(wasm.Select))
	case first < len(had):
		rest := b.spill(had[first+1:])
		b.add(op(wasm.I32WrapI64))
		for i, local := range rest {
			if b.add(get(local)); had[first+1+i] != takes[first+1+i] {
				b.add(op(wasm.I32WrapI64))
			}
		}
	}
	if b.add(in); grows {
		b.add(op(wasm.I64ExtendI32S)) // failure is -1
	} else if !slices.Equal(gave, gives) {
		b.add(op(wasm.I64ExtendI32U))
	}
}
