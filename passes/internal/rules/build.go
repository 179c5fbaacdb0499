package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wopt/internal/analysis/fold"
	"wopt/wasm"
)

// maxVariables bounds the names in one rule. The slots above it hold matched instructions.
const maxVariables = 6

var (
	shapeTypes = map[string]wasm.ValType{
		"i32": wasm.I32, "i64": wasm.I64, "f32": wasm.F32, "f64": wasm.F64, "v128": wasm.V128,
		"i8x16": wasm.V128, "i16x8": wasm.V128, "i32x4": wasm.V128, "i64x2": wasm.V128, "f32x4": wasm.V128, "f64x2": wasm.V128,
	}
	extrema = map[string]fold.Kind{"min_s": fold.MinS, "min_u": fold.MinU, "max_s": fold.MaxS, "max_u": fold.MaxU}
	queries = map[string]Form{
		"zeros": Zeros, "ones": Ones, "umin": UnsignedMin, "umax": UnsignedMax, "smin": SignedMin, "smax": SignedMax,
		"never-nan": NeverNaN, "never-minus-zero": NeverMinusZero,
	}
)

// builder turns one reading of an entry into typed terms.
type builder struct {
	*parser
	choice, choices int
	names           []string
	variables       []*Term
	bound           bool // the pattern is done, so no new name may appear
	features        wasm.Features
	err             error
}

// scope is where a term is read: under a shape, and perhaps in a macro's body.
type scope struct {
	shape        string
	params, args []expr
	outer        *scope
}

func (b *builder) fail(format string, args ...any) *Term {
	if b.err == nil {
		b.err = fmt.Errorf(format, args...)
	}
	return &Term{Form: Literal, Static: true}
}

// term builds e, which must have type want unless that is zero.
func (b *builder) term(e expr, in *scope, want wasm.ValType) *Term {
	t := b.untested(b.chosen(e), in, want)
	if want != 0 && t.Type != want {
		b.fail("%v has type %v, not %v", e, t.Type, want)
	}
	return t
}

func (b *builder) chosen(e expr) expr {
	if !e.choice {
		return e
	}
	if b.choices != 0 && b.choices != len(e.items) {
		b.fail("the lists in braces differ in length")
		return e.items[0]
	}
	b.choices = len(e.items)
	return e.items[b.choice]
}

func (b *builder) untested(e expr, in *scope, want wasm.ValType) *Term {
	if i := slices.IndexFunc(in.params, func(p expr) bool { return p.word == e.word }); i >= 0 {
		return b.term(in.args[i], in.outer, want)
	}
	word, args := e.word, []expr(nil)
	if len(e.items) > 0 {
		word, args = b.chosen(e.items[0]).word, e.items[1:]
	}
	shape, name, prefixed := strings.Cut(word, ".")
	if !prefixed || shapeTypes[shape] == 0 {
		shape, name = in.shape, word
	}
	if m, ok := b.macros[macroName{shape, name}]; ok && len(m.params) == len(args) {
		return b.term(m.body, &scope{shape, m.params, args, in}, want)
	}
	if want == 0 {
		want = shapeTypes[shape]
	}
	switch {
	case args != nil:
		return b.application(shape, name, args, in, want)
	case strings.ContainsAny(word[:1], "-0123456789"):
		return b.literal(word, want)
	}
	return b.variable(word, want)
}

func (b *builder) literal(word string, t wasm.ValType) *Term {
	if t == wasm.F32 || t == wasm.F64 {
		x, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return b.fail("%v", err)
		}
		return literal(fold.FloatBits(x, fold.Bits(t)), t)
	}
	x, err := strconv.ParseInt(word, 0, 64)
	if err != nil {
		return b.fail("%v", err)
	}
	return literal(uint64(x), t)
}

func literal(bits uint64, t wasm.ValType) *Term {
	return sealed(Term{Form: Literal, Type: t, Bits: bits & fold.Mask(fold.Bits(t)), Static: true})
}

func (b *builder) variable(word string, t wasm.ValType) *Term {
	if i := slices.Index(b.names, word); i >= 0 {
		return b.variables[i]
	}
	if b.bound || len(b.names) == maxVariables {
		return b.fail("%s is not in the pattern, or is one name too many", word)
	}
	v := Term{Form: Variable, Type: t, Slot: uint8(len(b.names))}
	if word[0] == '#' {
		v.Form, v.Static = Constant, true
	}
	b.names, b.variables = append(b.names, word), append(b.variables, sealed(v))
	return b.variables[v.Slot]
}

func (b *builder) application(shape, name string, args []expr, in *scope, want wasm.ValType) *Term {
	if form, ok := queries[name]; ok {
		return b.query(form, b.term(args[0], in, 0))
	}
	t := Term{Type: shapeTypes[shape]}
	var params []wasm.ValType
	switch {
	case name == "test":
		t.Form, t.Type, params = Test, wasm.I32, []wasm.ValType{wasm.I32}
	case name == "select":
		t.Op, t.Type, params = wasm.Select, want, []wasm.ValType{want, want, wasm.I32}
	case extrema[name] != fold.None && t.Type != wasm.V128:
		t.Form, t.Op, t.Kind, params = Extremum, wasm.Select, extrema[name], []wasm.ValType{t.Type, t.Type}
	default:
		var ok bool
		if t.Op, ok = wasm.OpByName(shape + "." + name); !ok && t.Type == wasm.V128 {
			t.Op, ok = wasm.OpByName("v128." + name)
		}
		if !ok || t.Op.Info().Imm != wasm.ImmNone {
			return b.fail("there is no op %s.%s without immediates", shape, name)
		}
		t.Type, params = t.Op.Info().Results[0], t.Op.Info().Params
	}
	if len(args) != len(params) {
		return b.fail("%s takes %d operands", name, len(params))
	}
	t.Static, t.Args = t.Form != Test, make([]*Term, len(args))
	for i, arg := range args {
		t.Args[i] = b.term(arg, in, params[i])
		t.Static = t.Static && t.Args[i].Static
	}
	if !t.Static && t.Form == Apply {
		b.features |= t.Op.Info().Feature
	}
	return sealed(t)
}

func (b *builder) query(form Form, of *Term) *Term {
	if of.Form != Variable && of.Form != Constant {
		return b.fail("a query takes a name")
	}
	t := Term{Form: form, Type: of.Type, Slot: of.Slot, Static: true}
	if form >= NeverNaN {
		t.Type = wasm.I32
	}
	return sealed(t)
}

// sealed gives t its key, which does not change when its operands are mirrored.
func sealed(t Term) *Term {
	hash := func(op wasm.Op, args ...*Term) uint64 {
		h := uint64(t.Form) | uint64(t.Kind)<<8 | uint64(t.Slot)<<16 | uint64(op)<<24 | uint64(t.Type)<<40
		mix := func(x uint64) { h = (h*0x9e3779b97f4a7c15 ^ h>>29 ^ x) * 0xbf58476d1ce4e5b9 }
		mix(t.Bits)
		for _, arg := range args {
			mix(arg.key)
		}
		return h
	}
	t.key = hash(t.Op, t.Args...)
	if op, ok := t.mirror(); ok {
		t.key = min(t.key, hash(op, t.Args[1], t.Args[0]))
	}
	return &t
}

func (t *Term) mirror() (wasm.Op, bool) {
	if t.Form == Extremum {
		return t.Op, true
	}
	return fold.Mirror(t.Op)
}
