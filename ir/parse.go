package ir

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"wopt/wasm"
)

// Parse makes f the function index of m, from the text form that String prints.
// Any word can name a block or a value, and a semicolon starts a comment. It
// does not verify f.
func (f *Func) Parse(m *Module, index wasm.FuncIdx, text string) error {
	f.clear(m, index, counts{})
	p := parser{f: f, values: map[string]Value{}, blocks: map[string]Block{}, types: typesByName(m)}
	var lines []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line, _, _ = strings.Cut(line, ";")
		line = strings.TrimSpace(line)
		lines = append(lines, line)
		if strings.HasSuffix(line, ":") {
			p.blocks[words(line[:len(line)-1] + " _")[0]] = f.NewBlock(NoBlock)
		}
	}
	for i, line := range lines {
		if err := p.line(line); err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if len(p.blocks) == 0 {
		return errors.New("the text has no block")
	}
	for _, use := range p.early {
		v, ok := p.values[use.name]
		if !ok {
			return fmt.Errorf("%q is never defined", use.name)
		}
		f.Replace(use.standIn, v)
	}
	return nil
}

type parser struct {
	f      *Func
	block  Block
	values map[string]Value
	blocks map[string]Block
	types  map[string]wasm.ValType
	early  []earlyUse
}

// earlyUse is a use that comes before its definition in the text.
type earlyUse struct {
	name    string
	standIn Value
}

func typesByName(m *Module) map[string]wasm.ValType {
	all := []wasm.ValType{wasm.I32, wasm.I64, wasm.F32, wasm.F64, wasm.V128}
	for h := wasm.HeapExn; h <= wasm.HeapNoExn; h++ {
		all = append(all, wasm.RefTo(h, true), wasm.RefTo(h, false))
	}
	for t := range m.Types {
		h := wasm.DefinedHeap(wasm.TypeIdx(t))
		all = append(all, wasm.RefTo(h, true), wasm.RefTo(h, false))
	}
	types := map[string]wasm.ValType{}
	for _, t := range all {
		types[typeName(t)] = t
	}
	return types
}

func words(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(" \t,()", r) })
}

func (p *parser) line(line string) error {
	switch header, isHeader := strings.CutSuffix(line, ":"); {
	case line == "":
		return nil
	case isHeader && len(words(header)) > 0:
		p.block = p.blocks[words(header)[0]]
		names, types, err := p.definitions(words(header)[1:])
		for i, name := range names {
			p.values[name] = p.f.AddParam(p.block, types[i])
		}
		return err
	case p.block == NoBlock || p.f.Term(p.block) != NoValue:
		return errors.New("an instruction must be in a block, before its terminator")
	}
	line, targets, _ := strings.Cut(line, "->")
	defined, rest, ok := strings.Cut(line, " = ")
	if !ok {
		defined, rest = "", line
	}
	return p.inst(words(defined), words(rest), words(targets))
}

func (p *parser) definitions(words []string) (names []string, types []wasm.ValType, err error) {
	for pair := range slices.Chunk(words, 2) {
		t, ok := p.types[pair[len(pair)-1]]
		if !ok || len(pair) < 2 {
			return nil, nil, fmt.Errorf("%q needs a type after it", pair[0])
		}
		names, types = append(names, pair[0]), append(types, t)
	}
	return names, types, nil
}

// operation is an instruction's text, read.
type operation struct {
	wasm.Instr
	args    []Value
	cases   []uint32
	guarded bool
}

func (p *parser) inst(defined, rest, targets []string) error {
	f := p.f
	names, types, err := p.definitions(defined)
	if err != nil {
		return err
	}
	op, err := p.operation(rest)
	if err != nil {
		return err
	}
	v := f.MakeMulti(op.Instr, types, op.args...)
	f.values[v].guarded = op.guarded
	for i, name := range names {
		p.values[name] = f.Result(v, i)
	}
	if !isTerminator(op.Op) && len(targets) == 0 {
		f.Append(p.block, v)
		return nil
	}
	f.SetTerm(p.block, v)
	if err := p.edges(targets); err != nil || op.Op != wasm.BrTable {
		return err
	}
	if len(op.cases) == 0 || int(slices.Max(op.cases)) >= len(f.Succs(p.block)) {
		return errors.New("each case must be the place of a successor")
	}
	f.SetCases(p.block, op.cases)
	return nil
}

func (p *parser) edges(words []string) error {
	e := NoEdge
	for _, word := range words {
		if b, ok := p.blocks[word]; ok {
			e = p.f.AddEdge(p.block, b)
			continue
		}
		arg, err := p.operand(word)
		if err != nil || e == NoEdge {
			return fmt.Errorf("%q is neither a block nor an argument", word)
		}
		p.f.AddEdgeArg(e, arg)
	}
	return nil
}

func (p *parser) operation(words []string) (op operation, err error) {
	if len(words) == 0 {
		return op, errors.New("an op is missing")
	}
	var known bool
	switch words[0] {
	case opName(OpPad):
		op.Op = OpPad
	case opName(wasm.SelectT):
		op.Op = wasm.SelectT
	default:
		if op.Op, known = wasm.OpByName(words[0]); !known {
			return op, fmt.Errorf("%q is not an op", words[0])
		}
	}
	for _, field := range immediates(op.Op) {
		field.set(&op.Instr, field.omitted(op.Op))
	}
	for _, word := range words[1:] {
		if name, text, named := strings.Cut(word, "="); named {
			err = p.immediate(&op, name, text)
		} else if word == "guarded" {
			op.guarded = true
		} else {
			var arg Value
			arg, err = p.operand(word)
			op.args = append(op.args, arg)
		}
		if err != nil {
			return op, err
		}
	}
	return op, nil
}

func (p *parser) immediate(op *operation, name, text string) error {
	if name == "cases" {
		for word := range strings.SplitSeq(text, "/") {
			n, err := strconv.ParseUint(word, 10, 32)
			if err != nil {
				return err
			}
			op.cases = append(op.cases, uint32(n))
		}
		return nil
	}
	for _, field := range immediates(op.Op) {
		if t, isType := p.types[text]; field.name == name && field.slot == slotType && isType {
			field.set(&op.Instr, uint64(t))
			return nil
		} else if field.name == name {
			n, err := strconv.ParseUint(text, 0, 64)
			field.set(&op.Instr, n)
			return err
		}
	}
	return fmt.Errorf("%s takes no %q", opName(op.Op), name)
}

func (p *parser) operand(word string) (Value, error) {
	text, kind, isConst := strings.Cut(word, ":")
	if isConst {
		in, err := p.constant(text, kind)
		if err != nil {
			return NoValue, fmt.Errorf("%q is not a constant", word)
		}
		return p.f.Const(in), nil
	}
	v, ok := p.values[word]
	if !ok {
		v = p.f.Make(wasm.Instr{Op: opPending}, 0)
		p.early = append(p.early, earlyUse{word, v})
	}
	return v, nil
}

func (p *parser) constant(text, kind string) (in wasm.Instr, err error) {
	switch t := p.types[kind]; {
	case t == wasm.I32 || t == wasm.I64:
		in = wasm.Zero(t)
		digits, negative := strings.CutPrefix(text, "-")
		if in.Bits, err = strconv.ParseUint(digits, 0, 64); negative {
			in.Bits = -in.Bits
		}
		in.Bits &= AllOnes(t)
	case t == wasm.F32 || t == wasm.F64:
		in = wasm.Zero(t)
		in.Bits, err = floatBits(text, t)
	case t == wasm.V128:
		var low, high uint64
		_, err = fmt.Sscanf(text, "%16x_%16x", &high, &low)
		in = wasm.ConstV128(low, high)
	case t.Nullable() && text == "null":
		in = wasm.Zero(t)
	case kind == "func":
		in.Op = wasm.RefFunc
		if _, err = fmt.Sscan(text, &in.A); int(in.A) >= len(p.f.module.Funcs) {
			err = strconv.ErrRange
		}
	default:
		err = strconv.ErrSyntax
	}
	return in, err
}

func floatBits(text string, t wasm.ValType) (uint64, error) {
	if hex, raw := strings.CutPrefix(text, "#"); raw {
		return strconv.ParseUint(hex, 16, 64)
	}
	if t == wasm.F32 {
		x, err := strconv.ParseFloat(text, 32)
		return uint64(math.Float32bits(float32(x))), err
	}
	x, err := strconv.ParseFloat(text, 64)
	return math.Float64bits(x), err
}
