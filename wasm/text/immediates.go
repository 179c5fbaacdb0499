package text

import (
	"math/bits"
	"strings"

	"wopt/internal/format/watlex"
	"wopt/wasm"
)

// indexLayout describes immediates that are just indices, in the order of the
// text, which is also that of Instr.A and Instr.B.
type indexLayout struct {
	spaces []wasm.Space
	// optional counts the leading indices that may all be left out when zero.
	optional int
}

var indexLayouts = map[wasm.ImmKind]indexLayout{
	wasm.ImmGlobal:       {spaces: []wasm.Space{wasm.GlobalSpace}},
	wasm.ImmFunc:         {spaces: []wasm.Space{wasm.FuncSpace}},
	wasm.ImmTag:          {spaces: []wasm.Space{wasm.TagSpace}},
	wasm.ImmType:         {spaces: []wasm.Space{wasm.TypeSpace}},
	wasm.ImmElem:         {spaces: []wasm.Space{wasm.ElemSpace}},
	wasm.ImmData:         {spaces: []wasm.Space{wasm.DataSpace}},
	wasm.ImmTypeData:     {spaces: []wasm.Space{wasm.TypeSpace, wasm.DataSpace}},
	wasm.ImmTypeElem:     {spaces: []wasm.Space{wasm.TypeSpace, wasm.ElemSpace}},
	wasm.ImmTypeType:     {spaces: []wasm.Space{wasm.TypeSpace, wasm.TypeSpace}},
	wasm.ImmTable:        {spaces: []wasm.Space{wasm.TableSpace}, optional: 1},
	wasm.ImmTableTable:   {spaces: []wasm.Space{wasm.TableSpace, wasm.TableSpace}, optional: 2},
	wasm.ImmTableElem:    {spaces: []wasm.Space{wasm.TableSpace, wasm.ElemSpace}, optional: 1},
	wasm.ImmMemory:       {spaces: []wasm.Space{wasm.MemorySpace}, optional: 1},
	wasm.ImmMemoryMemory: {spaces: []wasm.Space{wasm.MemorySpace, wasm.MemorySpace}, optional: 2},
	wasm.ImmMemoryData:   {spaces: []wasm.Space{wasm.MemorySpace, wasm.DataSpace}, optional: 1},
}

// catchKeywords names the clauses of a try_table.
var catchKeywords = map[wasm.Catch]string{
	{}: "catch", {WithRef: true}: "catch_ref", {All: true}: "catch_all", {All: true, WithRef: true}: "catch_all_ref",
}

func (p *parser) immediates(in *wasm.Instr) {
	if in.Op == wasm.Select && p.atForm("result") {
		in.Op = wasm.SelectT
	}
	switch imm := in.Op.Info().Imm; imm {
	case wasm.ImmNone, wasm.ImmZeroByte:
	case wasm.ImmLocal:
		in.A = p.indexIn(p.locals)
	case wasm.ImmI32:
		in.Bits = p.number(watlex.Int, 32)
	case wasm.ImmI64:
		in.Bits = p.number(watlex.Int, 64)
	case wasm.ImmF32:
		in.Bits = p.number(watlex.Float, 32)
	case wasm.ImmF64:
		in.Bits = p.number(watlex.Float, 64)
	case wasm.ImmV128:
		p.vector(in)
	case wasm.ImmLane:
		in.Small = uint8(p.number(watlex.Uint, 8))
	case wasm.ImmMemArg, wasm.ImmMemArgLane:
		p.memArg(in, imm == wasm.ImmMemArgLane)
	case wasm.ImmBlock, wasm.ImmTryTable, wasm.ImmLabel, wasm.ImmLabelTable, wasm.ImmCastLabel:
		p.controlImmediates(in, imm)
	case wasm.ImmValType:
		in.A = uint32(p.typeImmediate(in))
	case wasm.ImmTypeTable:
		in.B = p.optionalIndex(wasm.TableSpace)
		in.A = uint32(p.typeUse(p.refuseBinder))
	case wasm.ImmTypeField:
		in.A = p.index(wasm.TypeSpace)
		in.B = p.indexIn(p.fieldsOf(in.Type()))
	case wasm.ImmTypeCount:
		in.A, in.B = p.index(wasm.TypeSpace), p.u32()
	default:
		in.A, in.B = p.indices(indexLayouts[imm])
	}
}

func (p *parser) indices(layout indexLayout) (a, b uint32) {
	var read [2]uint32
	first := 0
	if !isIndex(p.tok) || layout.optional < len(layout.spaces) && !isIndex(p.ahead) {
		first = layout.optional
	}
	for i := first; i < len(layout.spaces); i++ {
		read[i] = p.index(layout.spaces[i])
	}
	return read[0], read[1]
}

func (p *parser) controlImmediates(in *wasm.Instr, imm wasm.ImmKind) {
	code := &p.code
	switch imm {
	case wasm.ImmBlock:
		in.Bits = uint64(p.blockType())
	case wasm.ImmTryTable:
		in.Bits, in.A = uint64(p.blockType()), uint32(len(code.Catches))
		for p.catchClause() {
			in.B++
		}
	case wasm.ImmLabelTable:
		for in.A = uint32(len(code.Labels)); in.B == 0 || isIndex(p.tok); in.B++ {
			code.Labels = append(code.Labels, p.label())
		}
	case wasm.ImmCastLabel:
		in.A = uint32(p.label())
		from := p.refType()
		in.Bits = uint64(from) | uint64(p.refType())<<32
	default:
		in.A = uint32(p.label())
	}
}

func (p *parser) catchClause() bool {
	for clause, keyword := range catchKeywords {
		if !p.form(keyword) {
			continue
		}
		if !clause.All {
			clause.Tag = wasm.TagIdx(p.index(wasm.TagSpace))
		}
		clause.Label = p.label()
		p.close()
		p.code.Catches = append(p.code.Catches, clause)
		return true
	}
	return false
}

func (p *parser) typeImmediate(in *wasm.Instr) wasm.ValType {
	switch in.Op {
	case wasm.RefNull:
		return wasm.RefTo(p.heapType(), true)
	case wasm.SelectT:
		types := p.results()
		if len(types) != 1 {
			p.failAt(int(in.Pos), "a typed select must have exactly one result")
		}
		return types[0]
	}
	return p.refType()
}

func (p *parser) memArg(in *wasm.Instr, hasLane bool) {
	// A lone number is the lane, not the memory.
	moreFollows := isUnsigned(p.ahead) || strings.HasPrefix(p.ahead.Text, "offset=") || strings.HasPrefix(p.ahead.Text, "align=")
	if !hasLane || moreFollows || p.at(watlex.ID) {
		in.A = p.optionalIndex(wasm.MemorySpace)
	}
	in.Bits = p.keyedNumber("offset=", 0)
	at := p.tok.Offset
	align := p.keyedNumber("align=", uint64(in.Op.Info().Width))
	if bits.OnesCount64(align) != 1 {
		p.failAt(at, "the alignment must be a power of two")
	}
	in.Align = uint8(bits.TrailingZeros64(align))
	if hasLane {
		in.Small = uint8(p.number(watlex.Uint, 8))
	}
}

func (p *parser) keyedNumber(key string, otherwise uint64) uint64 {
	digits, ok := strings.CutPrefix(p.tok.Text, key)
	if !ok {
		return otherwise
	}
	v, err := watlex.Uint(digits, 64)
	p.checkNumber(p.next(), 64, err)
	return v
}

// vector reads the lanes of a v128.const or a shuffle.
func (p *parser) vector(in *wasm.Instr) {
	read, width := watlex.Uint, 8
	if in.Op == wasm.V128Const {
		shape, ok := watlex.ShapeByName(p.tok.Text)
		if !ok {
			p.expected("a shape, such as i32x4")
		}
		p.next()
		read, width = shape.Reader(), shape.Width
	}
	var halves [2]uint64
	for bit := 0; bit < 128; bit += width {
		halves[bit/64] |= p.number(read, width) << (bit % 64)
	}
	v := wasm.ConstV128(halves[0], halves[1])
	in.Bits, in.A, in.B = v.Bits, v.A, v.B
}
