package text

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"wopt/internal/format/watlex"
	"wopt/wasm"
)

func (p *printer) identifyLocals(fn *wasm.Func) {
	if p.locals = nil; len(fn.LocalNames) == 0 {
		return
	}
	count := len(p.funcType(fn.Type).Params)
	for _, run := range fn.Locals {
		count += int(run.Count)
	}
	p.locals = identify(count, func(i int) string { return fn.LocalNames[wasm.LocalIdx(i)] })
}

// function writes a function, unless it is imported.
func (p *printer) function(index int) error {
	fn := &p.m.Funcs[index]
	if fn.Import != nil {
		return nil
	}
	if err := p.code.Decode(fn); err != nil {
		return err
	}
	p.raw("\n")
	p.line()
	p.openItem(wasm.ExternFunc, index)
	var locals []wasm.ValType
	for _, run := range fn.Locals {
		locals = append(locals, slices.Repeat([]wasm.ValType{run.Type}, int(run.Count))...)
	}
	p.declarations("local", locals, len(p.funcType(fn.Type).Params), p.locals, p.line)
	body := p.code.Instrs
	if last := len(body) - 1; last >= 0 && body[last].Op == wasm.End {
		body = body[:last]
	}
	p.body(body)
	p.close()
	p.locals = nil
	return nil
}

// findLabels marks the blocks that some instruction names.
func (p *printer) findLabels(body []wasm.Instr) {
	p.wanted = append(p.wanted[:0], make([]bool, len(body))...)
	var open []int
	want := func(label wasm.LabelIdx) {
		if uint64(label) < uint64(len(open)) {
			p.wanted[open[len(open)-1-int(label)]] = true
		}
	}
	for i, in := range body {
		if endsBlock(in.Op) && len(open) > 0 {
			open = open[:len(open)-1]
		}
		switch in.Op.Info().Imm {
		case wasm.ImmLabel, wasm.ImmCastLabel:
			want(in.Label())
		case wasm.ImmLabelTable:
			for _, label := range p.code.Targets(in) {
				want(label)
			}
		case wasm.ImmTryTable:
			for _, clause := range p.code.Clauses(in) {
				want(clause.Label)
			}
		}
		if opensBlock(in.Op) {
			open = append(open, i)
		}
	}
}

const labelPrefix = "$L"

func (p *printer) body(body []wasm.Instr) {
	p.findLabels(body)
	labelled := 0
	for i, in := range body {
		label, inBlock := 0, endsArm(in.Op) && len(p.labels) > 0
		if inBlock {
			label, p.labels = p.labels[len(p.labels)-1], p.labels[:len(p.labels)-1]
		} else if p.wanted[i] {
			labelled++
			label = labelled
		}
		p.line()
		if (in.Op == wasm.If || in.Op == wasm.BrIf) && in.Hint() != wasm.NoHint {
			p.open("@" + hintAnnotation)
			p.name(hintValues[in.Hint()])
			p.close()
		}
		p.word(in.Op.String())
		if label != 0 && (!inBlock || in.Op == wasm.End) {
			p.numberAfter(labelPrefix, uint64(label))
		}
		p.immediates(in)
		if opensBlock(in.Op) || inBlock && !endsBlock(in.Op) {
			p.labels = append(p.labels, label)
		}
	}
	p.labels = p.labels[:0]
}

func (p *printer) label(label wasm.LabelIdx) {
	if uint64(label) < uint64(len(p.labels)) {
		p.numberAfter(labelPrefix, uint64(p.labels[len(p.labels)-1-int(label)]))
	} else {
		p.number(uint64(label))
	}
}

func (p *printer) constExpr(expr wasm.ConstExpr) {
	for _, in := range expr {
		p.open(in.Op.String())
		// Only an invalid expression has instructions with lists, and it keeps none.
		if imm := in.Op.Info().Imm; imm != wasm.ImmLabelTable && imm != wasm.ImmTryTable {
			p.immediates(in)
		}
		p.close()
	}
}

// wrappedExpr writes expr inside (keyword ...), unless it is one instruction.
func (p *printer) wrappedExpr(keyword string, expr wasm.ConstExpr) {
	if len(expr) != 1 {
		p.open(keyword)
		defer p.close()
	}
	p.constExpr(expr)
}

func (p *printer) immediates(in wasm.Instr) {
	switch imm := in.Op.Info().Imm; imm {
	case wasm.ImmNone, wasm.ImmZeroByte:
	case wasm.ImmLocal:
		p.indexIn(p.locals, in.A)
	case wasm.ImmI32:
		p.integer(int64(int32(in.Bits)))
	case wasm.ImmI64:
		p.integer(int64(in.Bits))
	case wasm.ImmF32:
		p.float(in.Bits, 32)
	case wasm.ImmF64:
		p.float(in.Bits, 64)
	case wasm.ImmV128:
		p.vector(in)
	case wasm.ImmLane:
		p.number(uint64(in.Small))
	case wasm.ImmMemArg, wasm.ImmMemArgLane:
		p.memArg(in, imm == wasm.ImmMemArgLane)
	case wasm.ImmBlock, wasm.ImmTryTable, wasm.ImmLabel, wasm.ImmLabelTable, wasm.ImmCastLabel:
		p.controlImmediates(in, imm)
	case wasm.ImmValType:
		p.typeImmediate(in)
	case wasm.ImmTypeTable:
		if in.B != 0 {
			p.index(wasm.TableSpace, in.B)
		}
		p.typeUse(in.Type(), nil)
	case wasm.ImmTypeField:
		p.index(wasm.TypeSpace, in.A)
		p.indexIn(p.fields[in.Type()], in.B)
	case wasm.ImmTypeCount:
		p.index(wasm.TypeSpace, in.A)
		p.number(uint64(in.B))
	default:
		p.indices(indexLayouts[imm], []uint32{in.A, in.B})
	}
}

func (p *printer) indices(layout indexLayout, indices []uint32) {
	first := layout.optional
	if slices.ContainsFunc(indices[:first], func(index uint32) bool { return index != 0 }) {
		first = 0
	}
	for i := first; i < len(layout.spaces); i++ {
		p.index(layout.spaces[i], indices[i])
	}
}

func (p *printer) controlImmediates(in wasm.Instr, imm wasm.ImmKind) {
	const labelsPerLine = 16
	switch imm {
	case wasm.ImmBlock:
		p.blockType(in.Block())
	case wasm.ImmTryTable:
		p.blockType(in.Block())
		for _, clause := range p.code.Clauses(in) {
			p.open(catchKeywords[wasm.Catch{All: clause.All, WithRef: clause.WithRef}])
			if !clause.All {
				p.index(wasm.TagSpace, uint32(clause.Tag))
			}
			p.label(clause.Label)
			p.close()
		}
	case wasm.ImmLabelTable:
		p.depth++
		for i, label := range p.code.Targets(in) {
			if i > 0 && i%labelsPerLine == 0 {
				p.line()
			}
			p.label(label)
		}
		p.depth--
	case wasm.ImmCastLabel:
		from, to := in.CastTypes()
		p.label(in.Label())
		p.valType(from)
		p.valType(to)
	default:
		p.label(in.Label())
	}
}

func (p *printer) typeImmediate(in wasm.Instr) {
	switch in.Op {
	case wasm.RefNull:
		p.heapType(in.ValType().Heap())
	case wasm.SelectT:
		p.results(in.ValType())
	default:
		p.valType(in.ValType())
	}
}

func (p *printer) memArg(in wasm.Instr, hasLane bool) {
	if in.Memory() != 0 {
		p.index(wasm.MemorySpace, in.A)
	}
	if in.Offset() != 0 {
		p.numberAfter("offset=", in.Offset())
	}
	if align := uint64(1) << in.Align; align != uint64(in.Op.Info().Width) {
		p.numberAfter("align=", align)
	}
	if hasLane {
		p.number(uint64(in.Small))
	}
}

func (p *printer) integer(v int64) {
	if v < 0 {
		p.numberAfter("-", -uint64(v))
	} else {
		p.number(uint64(v))
	}
}

// float writes the shortest decimal that reads back as the same bits.
func (p *printer) float(bits uint64, width int) {
	layout, sign := watlex.LayoutOf(width), ""
	if bits&layout.Sign != 0 {
		sign, bits = "-", bits&^layout.Sign
	}
	p.word(sign)
	switch {
	case bits == layout.Exponent:
		p.raw("inf")
	case bits == layout.Exponent|layout.Quiet:
		p.raw("nan")
	case bits > layout.Exponent:
		p.raw("nan:0x" + strconv.FormatUint(bits&layout.Fraction, 16))
	case width == 32:
		p.raw(strconv.FormatFloat(float64(math.Float32frombits(uint32(bits))), 'g', -1, 32))
	default:
		p.raw(strconv.FormatFloat(math.Float64frombits(bits), 'g', -1, 64))
	}
}

func (p *printer) vector(in wasm.Instr) {
	low, high := in.V128()
	if in.Op == wasm.V128Const {
		p.word(fmt.Sprintf("i32x4 0x%08x 0x%08x 0x%08x 0x%08x", uint32(low), low>>32, uint32(high), high>>32))
		return
	}
	for _, half := range []uint64{low, high} {
		for shift := 0; shift < 64; shift += 8 {
			p.number(half >> shift & 0xff)
		}
	}
}
