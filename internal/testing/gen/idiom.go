package gen

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"wopt/wasm"
)

// form is an idiom or a part of one, as read from an S-expression.
//
// An op without a type takes the idiom's. "a|b" is either, and the same
// throughout the idiom unless a prime sets one use apart; CMP and BIN stand for
// long lists of that kind. A lower-case leaf is an expression, the same wherever it recurs, and "c" and
// "d" are conditions. Other leaves are constants; see number.
type form struct {
	word     string
	operands []*form
}

func readIdioms(source string) []*form {
	stack := []*form{{}}
	for word := range strings.FieldsSeq(strings.ReplaceAll(source, ")", " ) ")) {
		if word == ")" {
			stack = stack[:len(stack)-1]
			continue
		}
		name, opens := strings.CutPrefix(word, "(")
		f, parent := &form{word: name}, stack[len(stack)-1]
		parent.operands = append(parent.operands, f)
		if opens {
			stack = append(stack, f)
		}
	}
	return stack[0].operands
}

func (g *generator) idiom(t wasm.ValType) {
	switch {
	case t == wasm.V128:
		family := pick(g.dice, vectorIdioms...)
		i := g.newInstance(pick(g.dice, family.shapes...))
		i.write(pick(g.dice, family.idioms...), t)
	case isFloat(t):
		g.writeIdiom(pick(g.dice, floatIdioms...), t, t)
	case g.chance(15):
		g.writeIdiom(pick(g.dice, conversionIdioms[t]...), t, t)
	case t == wasm.I32 && g.chance(25):
		g.writeIdiom(pick(g.dice, conditionIdioms...), g.intType(), t)
	default:
		g.writeIdiom(pick(g.dice, intIdioms...), t, t)
	}
}

// writeIdiom pushes a result by way of an idiom on values of type on.
func (g *generator) writeIdiom(f *form, on, result wasm.ValType) {
	g.newInstance(on.String()).write(f, result)
}

// instance is one use of an idiom.
type instance struct {
	*generator
	shape   string // what its ops' names begin with
	slip    int    // the chance, in percent, that a part is a near miss
	chosen  map[string]string
	leaves  map[leafKey]func()
	letters map[byte]int64
}

type leafKey struct {
	word string
	t    wasm.ValType
}

func (g *generator) newInstance(shape string) *instance {
	return &instance{g, shape, pick(g.dice, 0, 0, 12), map[string]string{}, map[leafKey]func(){}, map[byte]int64{}}
}

// alternative returns the one that this instance takes of a word's alternatives.
func (i *instance) alternative(word string) string {
	if _, ok := i.chosen[word]; !ok {
		list := strings.Split(word, "|")
		switch class := strings.TrimRight(word, "'"); {
		case class == "CMP" && i.shape[0] == 'f':
			list = floatCompares
		case class == "CMP":
			list = intCompares
		case class == "BIN":
			list = []string{"add", "sub", "mul", "and", "or", "xor", "shl", "shr_s", "shr_u", "rotl", "rotr"}
		}
		i.chosen[word] = strings.TrimRight(pick(i.dice, list...), "'")
	}
	return i.chosen[word]
}

func (i *instance) write(f *form, t wasm.ValType) {
	part := func(n int, t wasm.ValType) func() { return func() { i.write(f.operands[n], t) } }
	name := i.alternative(f.word)
	switch {
	case f.operands == nil:
		i.leaf(name, t)
		return
	case name == "select":
		i.choose(t, part(0, t), part(1, t), part(2, wasm.I32))
		return
	}
	op := i.nearOp(i.dice, i.slip, i.resolve(name))
	if !i.has(op.Info().Feature) {
		i.value(op.Info().Results[0])
	} else if params := op.Info().Params; len(params) == 2 && mirrored(op) != 0 && i.chance(25) {
		part(1, params[1])()
		part(0, params[0])()
		i.op(mirrored(op))
	} else {
		for n, param := range params {
			part(n, param)()
		}
		i.apply(op)
	}
	if result := op.Info().Results[0]; result == wasm.I32 && t == wasm.I64 {
		i.op(wasm.I64ExtendI32U)
	} else if result == wasm.I64 && t == wasm.I32 {
		i.op(wasm.I32WrapI64)
	}
}

func (i *instance) resolve(name string) wasm.Op {
	for _, prefix := range []string{i.shape + ".", "v128."} {
		if op, ok := wasm.OpByName(prefix + name); ok {
			return op
		}
	}
	return namedOp(name)
}

var mirrors = strings.NewReplacer(".lt", ".gt", ".gt", ".lt", ".le", ".ge", ".ge", ".le")

// mirrored returns the op that gives op's result from swapped operands, or zero.
func mirrored(op wasm.Op) wasm.Op {
	if op.Info().Commutative {
		return op
	}
	if other, _ := wasm.OpByName(mirrors.Replace(op.String())); other != op {
		return other
	}
	return 0
}

func (i *instance) leaf(word string, t wasm.ValType) {
	if word[0] < 'a' || word[0] > 'z' {
		i.constant(word, t)
		return
	}
	if i.chance(i.slip / 2) {
		i.value(t)
		return
	}
	key := leafKey{word, t}
	if i.leaves[key] == nil {
		i.leaves[key] = i.operand(t)
		if seed := i.Uint64(); t == wasm.I32 && (word == "c" || word == "d") {
			i.leaves[key] = func() { i.replay(seed, false, 0, i.condition) }
		}
	}
	i.leaves[key]()
}

func (i *instance) constant(word string, t wasm.ValType) {
	if isFloat(t) || t == wasm.V128 && i.shape[0] == 'f' {
		x, err := strconv.ParseFloat(word, 64)
		if err != nil || i.chance(i.slip) {
			i.emit(i.literal(t))
		} else if t != wasm.V128 {
			i.emit(floatConst(t, x))
		} else {
			lane := map[int]wasm.ValType{32: wasm.F32, 64: wasm.F64}[i.width()]
			i.emit(splat(floatConst(lane, x).Bits, i.width()))
		}
		return
	}
	n := i.number(word)
	if i.chance(i.slip) {
		n += pick[int64](i.dice, 1, -1, int64(i.width()), 1<<32)
	}
	if t == wasm.V128 {
		i.emit(splat(uint64(n), i.width()))
	} else {
		i.emit(intConst(t, n))
	}
}

// width returns the bits in the idiom's type, or in one of its lanes.
func (i *instance) width() int {
	digits, _, _ := strings.Cut(i.shape[1:], "x")
	bits, _ := strconv.Atoi(digits)
	return bits
}

// number evaluates a constant such as "W-S", "P-1" or "~K". J and K are any
// numbers, P and Q powers of two, S and T shift counts, and W the width.
func (i *instance) number(word string) int64 {
	if n, err := strconv.ParseInt(word, 0, 64); err == nil {
		return n
	}
	if at := strings.LastIndexAny(word, "+-"); at > 0 {
		return i.number(word[:at]) + i.number(word[at:])
	}
	switch rest := word[1:]; {
	case word[0] == '~':
		return ^i.number(rest)
	case word[0] == '-':
		return -i.number(rest)
	case word[0] == '+':
		return i.number(rest)
	case word == "W":
		return int64(i.width())
	case word == "MIN":
		return math.MinInt64 >> (64 - i.width())
	}
	letter := word[0]
	if _, ok := i.letters[letter]; !ok {
		switch {
		case slices.Contains([]byte("PQ"), letter):
			i.letters[letter] = 1 << pick(i.dice, i.IntN(5), i.IntN(i.width()))
		case slices.Contains([]byte("ST"), letter):
			i.letters[letter] = int64(pick(i.dice, i.IntN(i.width()), i.IntN(4), 8, 16, 24))
		default:
			i.letters[letter] = i.someInt(i.width())
		}
	}
	return i.letters[letter]
}
