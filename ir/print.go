package ir

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"wopt/wasm"
)

// String returns f in the text form that Parse reads. Blocks are in layout
// order, and blocks and values are numbered as they appear.
//
//	b1(v1 i32):
//	  v2 i32 = i32.load offset=4 v1
//	  br_if v2 -> b2(-1:i32), b3
func (f *Func) String() string {
	p := printer{f: f, values: map[Value]int{}, blocks: map[Block]int{}}
	layout := slices.Clone(f.Blocks())
	slices.SortFunc(layout[1:], f.CompareLayout)
	for i, b := range layout {
		p.blocks[b] = i + 1
		for _, v := range slices.Concat(f.Params(b), f.Insts(b), []Value{f.Term(b)}) {
			for _, result := range f.resultList(v) {
				p.values[result] = len(p.values) + 1
			}
		}
	}
	for _, b := range layout {
		p.block(b)
	}
	return p.String()
}

func (f *Func) resultList(v Value) []Value {
	results := make([]Value, f.NumResults(v))
	for i := range results {
		results[i] = f.Result(v, i)
	}
	return results
}

type printer struct {
	strings.Builder
	f      *Func
	values map[Value]int
	blocks map[Block]int
}

func (p *printer) block(b Block) {
	f := p.f
	fmt.Fprintf(p, "b%d%s:\n", p.blocks[b], parenthesized(join(f.Params(b), p.definition)))
	for _, v := range f.Insts(b) {
		p.inst(v)
		p.WriteByte('\n')
	}
	p.inst(f.Term(b))
	if len(f.Succs(b)) > 0 {
		p.WriteString(" -> " + join(f.Succs(b), func(e Edge) string {
			return fmt.Sprintf("b%d%s", p.blocks[f.To(e)], parenthesized(join(f.EdgeArgs(e), p.operand)))
		}))
	}
	p.WriteByte('\n')
}

func (p *printer) inst(v Value) {
	f, in := p.f, p.f.Instr(v)
	p.WriteString("  ")
	if f.NumResults(v) > 0 {
		p.WriteString(join(f.resultList(v), p.definition) + " = ")
	}
	p.WriteString(opName(in.Op))
	for _, field := range immediates(in.Op) {
		if n := field.get(in); n != field.omitted(in.Op) || field.always {
			fmt.Fprintf(p, " %s=%s", field.name, field.format(n))
		}
	}
	if in.Op == wasm.BrTable {
		cases := join(f.Cases(f.BlockOf(v)), func(c uint32) string { return fmt.Sprint(c) })
		p.WriteString(" cases=" + strings.ReplaceAll(cases, ", ", "/"))
	}
	if f.Guarded(v) {
		p.WriteString(" guarded")
	}
	if args := f.Args(v); len(args) > 0 {
		p.WriteString(" " + join(args, p.operand))
	}
}

func (p *printer) definition(v Value) string {
	return fmt.Sprintf("v%d %s", p.values[v], typeName(p.f.Type(v)))
}

func (p *printer) operand(v Value) string {
	switch in := p.f.Instr(v); in.Op {
	case wasm.I32Const:
		return fmt.Sprintf("%d:i32", int32(in.Bits))
	case wasm.I64Const:
		return fmt.Sprintf("%d:i64", int64(in.Bits))
	case wasm.F32Const:
		return floatText(float64(math.Float32frombits(uint32(in.Bits))), in.Bits, 32)
	case wasm.F64Const:
		return floatText(math.Float64frombits(in.Bits), in.Bits, 64)
	case wasm.V128Const:
		low, high := in.V128()
		return fmt.Sprintf("%016x_%016x:v128", high, low)
	case wasm.RefNull:
		return "null:" + typeName(in.ValType())
	case wasm.RefFunc:
		return fmt.Sprintf("%d:func", in.Func())
	}
	return fmt.Sprintf("v%d", p.values[v])
}

// floatText spells a NaN by its bits, and any other float in decimal.
func floatText(x float64, raw uint64, width int) string {
	if math.IsNaN(x) {
		return fmt.Sprintf("#%x:f%d", raw, width)
	}
	return fmt.Sprintf("%s:f%d", strconv.FormatFloat(x, 'g', -1, width), width)
}

func join[T any](items []T, text func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = text(item)
	}
	return strings.Join(parts, ", ")
}

func parenthesized(s string) string {
	if s == "" {
		return ""
	}
	return "(" + s + ")"
}

func opName(op wasm.Op) string {
	switch op {
	case OpParam:
		return "param"
	case OpResult:
		return "result"
	case OpPad:
		return "pad"
	case wasm.SelectT:
		return "select.typed"
	}
	return op.String()
}

// typeName spells a type as one word.
func typeName(t wasm.ValType) string {
	return strings.ReplaceAll(strings.Trim(t.String(), "()"), " ", ".")
}

// immediate is one named field of an instruction's text.
type immediate struct {
	name   string
	slot   immediateSlot
	always bool // printed even when zero
}

type immediateSlot uint8

const (
	slotA immediateSlot = iota
	slotB
	slotBits
	slotAlign
	slotSmall
	slotType
)

func (i immediate) get(in wasm.Instr) uint64 {
	return [...]uint64{uint64(in.A), uint64(in.B), in.Bits, uint64(in.Align), uint64(in.Small), uint64(in.A)}[i.slot]
}

func (i immediate) set(in *wasm.Instr, n uint64) {
	switch i.slot {
	case slotA, slotType:
		in.A = uint32(n)
	case slotB:
		in.B = uint32(n)
	case slotBits:
		in.Bits = n
	case slotAlign:
		in.Align = uint8(n)
	case slotSmall:
		in.Small = uint8(n)
	}
}

// omitted returns the value that the field has when the text leaves it out.
func (i immediate) omitted(op wasm.Op) uint64 {
	if i.slot == slotAlign {
		return uint64(bits.TrailingZeros8(op.Info().Width))
	}
	return 0
}

func (i immediate) format(n uint64) string {
	if i.slot == slotType {
		return typeName(wasm.ValType(n))
	}
	return fmt.Sprint(n)
}

func immediates(op wasm.Op) []immediate {
	switch {
	case op == wasm.BrIf:
		return []immediate{{"hint", slotSmall, false}}
	case op >= wasm.NumOps:
		return nil
	}
	return immediatesByKind[op.Info().Imm]
}

var immediatesByKind = map[wasm.ImmKind][]immediate{
	wasm.ImmGlobal:       {{"global", slotA, true}},
	wasm.ImmFunc:         {{"func", slotA, true}},
	wasm.ImmTag:          {{"tag", slotA, true}},
	wasm.ImmType:         {{"type", slotA, true}},
	wasm.ImmTypeTable:    {{"type", slotA, true}, {"table", slotB, false}},
	wasm.ImmTypeField:    {{"type", slotA, true}, {"field", slotB, true}},
	wasm.ImmTypeCount:    {{"type", slotA, true}, {"count", slotB, true}},
	wasm.ImmTypeData:     {{"type", slotA, true}, {"data", slotB, true}},
	wasm.ImmTypeElem:     {{"type", slotA, true}, {"elem", slotB, true}},
	wasm.ImmTypeType:     {{"to", slotA, true}, {"from", slotB, true}},
	wasm.ImmTable:        {{"table", slotA, false}},
	wasm.ImmTableTable:   {{"to", slotA, false}, {"from", slotB, false}},
	wasm.ImmTableElem:    {{"table", slotA, false}, {"elem", slotB, true}},
	wasm.ImmElem:         {{"elem", slotA, true}},
	wasm.ImmMemory:       {{"memory", slotA, false}},
	wasm.ImmMemoryMemory: {{"to", slotA, false}, {"from", slotB, false}},
	wasm.ImmMemoryData:   {{"memory", slotA, false}, {"data", slotB, true}},
	wasm.ImmData:         {{"data", slotA, true}},
	wasm.ImmMemArg:       {{"memory", slotA, false}, {"offset", slotBits, false}, {"align", slotAlign, false}},
	wasm.ImmMemArgLane:   {{"memory", slotA, false}, {"offset", slotBits, false}, {"align", slotAlign, false}, {"lane", slotSmall, true}},
	wasm.ImmLane:         {{"lane", slotSmall, true}},
	wasm.ImmV128:         {{"low", slotBits, true}, {"middle", slotA, true}, {"high", slotB, true}},
	wasm.ImmValType:      {{"type", slotType, true}},
}
