package wasm

import (
	"fmt"
	"strings"
	"sync"
)

// Op is an instruction's operation. Ops are numbered densely from one.
type Op uint16

// NumOps is one more than the last op.
const NumOps = endOfRelaxedVectorOps

// OpInfo is an op's row in the op table.
type OpInfo struct {
	Name string // in the text format
	Imm  ImmKind
	// Params and Results are set where they do not depend on the module, but
	// for addresses, which are given as I32. Module.Signature is exact.
	Params, Results []ValType
	Effects         Effects // apart from branching and from the use of locals
	Feature         Features
	Width           uint8 // bytes that a memory access touches
	Lanes           uint8 // the bound on a lane immediate
	Commutative     bool  // bit for bit, which rules out floats

	code  opcode
	typed bool // Params and Results are set
}

// Info returns the op's row, which must not be changed.
func (op Op) Info() *OpInfo { return &opTable[op] }

// String returns the op's name in the text format.
func (op Op) String() string {
	if op == 0 || op >= NumOps {
		return fmt.Sprintf("op(%d)", uint16(op))
	}
	return opTable[op].Name
}

// OpByName returns the op with a name in the text format. For "select" it is Select.
func OpByName(name string) (Op, bool) {
	op, ok := opsByName()[name]
	return op, ok
}

var opsByName = sync.OnceValue(func() map[string]Op {
	ops := make(map[string]Op, NumOps)
	for op := Op(1); op < NumOps; op++ {
		if op != SelectT {
			ops[op.String()] = op
		}
	}
	return ops
})

// opcode is an op's encoding: one byte, or a prefix byte above a twelve-bit number.
type opcode uint32

func (c opcode) prefix() byte   { return byte(c >> 12) }
func (c opcode) number() uint32 { return uint32(c & 0xfff) }

const (
	firstPrefix = 0xfb
	lastPrefix  = 0xfe
)

var opTable = func() (table [NumOps]OpInfo) {
	add := func(rows []opRow, feature Features, effects Effects) {
		for _, row := range rows {
			table[row.op] = row.needs(feature).does(effects).info
		}
	}
	add(controlOps, 0, 0)
	add(memoryOps, 0, 0)
	add(numericOps, 0, 0)
	add(referenceOps, 0, 0)
	add(atomicOps, FeatureThreads, Synchronizes)
	add(vectorOps, FeatureSIMD, 0)
	add(intVectorOps, FeatureSIMD, 0)
	add(floatVectorOps, FeatureSIMD, 0)
	add(relaxedVectorOps, FeatureSIMD|FeatureRelaxedSIMD, Relaxed)
	for op := range table {
		if info := &table[op]; info.Effects&Synchronizes != 0 && info.Width > 1 {
			info.Effects |= TrapUnaligned
		}
	}
	return table
}()

// plainOps and prefixedOps invert the table's encodings.
var plainOps, prefixedOps = func() (plain [256]Op, prefixed [lastPrefix - firstPrefix + 1][0x120]Op) {
	for op := Op(1); op < NumOps; op++ {
		code := opTable[op].code
		if code.prefix() == 0 {
			plain[code] = op
			continue
		}
		family := &prefixed[code.prefix()-firstPrefix]
		family[code.number()] = op
		if op == RefTest || op == RefCast {
			family[code.number()+1] = op // to a nullable type
		}
	}
	return plain, prefixed
}()

// opRow builds one row of the op table.
type opRow struct {
	op   Op
	info OpInfo
}

func def(op Op, code opcode, name string) opRow { return opRow{op, OpInfo{Name: name, code: code}} }

var typeLetters = map[rune]ValType{
	'i': I32, 'l': I64, 'f': F32, 'd': F64, 'v': V128,
	'x': ExnRef, 'e': RefTo(HeapEq, true), 'a': RefTo(HeapArray, true),
	'j': RefTo(HeapI31, true), 'J': RefTo(HeapI31, false),
}

// typed takes operand types, ">" and result types, spelled in typeLetters.
func (r opRow) typed(signature string) opRow {
	spell := func(letters string) []ValType {
		types := make([]ValType, len(letters))
		for i, letter := range letters {
			types[i] = typeLetters[letter]
		}
		return types
	}
	params, results, _ := strings.Cut(signature, ">")
	r.info.Params, r.info.Results, r.info.typed = spell(params), spell(results), true
	return r
}

func (r opRow) with(imm ImmKind) opRow {
	r.info.Imm = imm
	return r
}

func (r opRow) does(effects Effects) opRow {
	r.info.Effects |= effects
	return r
}

func (r opRow) needs(feature Features) opRow {
	r.info.Feature |= feature
	return r
}

func (r opRow) commutes() opRow {
	r.info.Commutative = true
	return r
}

func (r opRow) lanes(count uint8) opRow {
	r.info.Lanes = count
	return r.with(ImmLane)
}

// onLane makes a memory access work on one lane of its width.
func (r opRow) onLane() opRow {
	return r.lanes(16 / r.info.Width).with(ImmMemArgLane)
}

func (r opRow) accesses(width uint8) opRow {
	r.info.Width = width
	return r.with(ImmMemArg).does(TrapMemoryBounds)
}

func (r opRow) loads(width uint8) opRow   { return r.accesses(width).does(ReadsMemory) }
func (r opRow) stores(width uint8) opRow  { return r.accesses(width).does(WritesMemory) }
func (r opRow) updates(width uint8) opRow { return r.loads(width).does(WritesMemory) }
