package ifconvert

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/ir"
	"wopt/passes/internal/simplify"
	"wopt/passes/internal/simplifycfg"
	"wopt/passes/internal/valuetest"
	"wopt/passes/pass"
	"wopt/wasm"
)

// A choice is written "condition ? a : b" with T for its type and W for its width.
// The names x, y and z are parameters of type T, and c and n of type i32. What stands
// around it has ? for the choice. The last field lists the ops that must go.
var integerChoices = [][3]string{
	{"(T.eq y 0) ? (T.add x y) : z", "?", "add"},
	{"(T.ne 1 y) ? z : (T.mul y x)", "?", "mul"},
	{"(T.eqz y) ? (T.shr_s x y) : z", "?", "shr_s"},
	{"(T.eq y -1) ? (T.and x y) : z", "?", "and"},
	{"(T.eq y 1) ? (T.div_u x 1) : z", "?", "div_u"},
	{"(T.eq x y) ? x : y", "?", "choice"},
	{"(T.ne x y) ? x : y", "?", "choice"},
	{"(T.eq x 7) ? 7 : x", "?", "choice"},
	{"(T.eqz y) ? x : (T.or y x)", "?", "choice"},
	{"(T.ne y 0) ? (T.sub x y) : x", "?", "choice"},
	{"(T.eqz (T.and x 16)) ? x : (T.xor x 16)", "?", "choice"},
	{"(T.eq (T.and 16 x) 16) ? x : (T.xor 16 x)", "?", "choice"},
	{"(T.eqz (T.and x 4096)) ? x : (T.sub x 4096)", "?", "choice"},
	{"(T.eqz (T.and x 64)) ? (T.add x 64) : x", "?", "choice"},
	{"(T.gt_s x -1) ? x : (T.xor x (T.shl 1 -1))", "?", "choice"},
	{"(T.lt_s x 0) ? x : (T.xor x (T.shl 1 -1))", "?", "choice"},
	{"(T.ne (T.and x 4) 0) ? 32 : 0", "?", "choice"},
	{"(T.ne (T.and x 64) 0) ? 2 : 0", "?", "choice"},
	{"(T.eqz (T.and x 4)) ? 32 : 0", "?", "choice"},
	{"(T.eqz (T.and x 8)) ? 5 : 13", "?", "choice"},
	{"(T.eqz (T.and x 8)) ? 13 : 5", "?", "choice"},
	{"(T.eqz (T.and x 2)) ? 1 : 17", "?", "choice"},
	{"(T.eqz (T.and x 2)) ? y : (T.or y 8)", "?", "choice"},
	{"(i32.and n (i32.const 4)) ? 32 : 0", "?", "choice"},
	{"(i32.and n (i32.const 32)) ? 4 : 0", "?", "choice"},
	{"(i64.eqz (i64.and l (i64.const 0x10000000000))) ? 0 : 8", "?", "choice"},
	{"(i64.eqz (i64.and l (i64.const 4))) ? 0 : 4", "?", "choice"},
	{"(T.eqz x) ? W : (T.clz x)", "?", "choice"},
	{"(T.gt_u x 0) ? (T.ctz x) : W", "?", "choice"},
	{"(T.eqz y) ? x : (T.or (T.shl x y) (T.shr_u x (T.sub W y)))", "?", "choice shl shr_u"},
	{"(T.eqz y) ? x : (T.or (T.shl x (T.and (T.sub 0 y) (T.sub W 1))) (T.shr_u x (T.and y (T.sub W 1))))", "?", "choice shl shr_u"},
	{"(T.eqz (T.and y (T.sub W 1))) ? x : (T.or (T.shl x y) (T.shr_u x (T.sub W y)))", "?", "choice shl shr_u"},
	{"(T.eqz (T.and y (T.sub W 1))) ? x : (T.xor (T.shl x y) (T.shr_u x (T.sub W y)))", "?", "choice shl shr_u"},
	{"(T.gt_u x y) ? (T.sub x y) : 0", "(T.add y ?)", "add sub"},
	{"(T.le_u x y) ? 0 : (T.sub x y)", "(T.add ? y)", "add sub"},
	{"(T.gt_u x 10) ? (T.sub x 10) : 0", "(T.add ? 10)", "add sub"},
	{"(T.ge_u x 10) ? (T.sub x 10) : 0", "(T.add ? 10)", "add sub"},
	{"(T.gt_s x 9) ? x : 10", "(T.sub ? (select 10 x (T.lt_s x 10)))", "choice"},
	{"(T.lt_u x 11) ? x : 10", "(T.xor ? (select 10 x (T.gt_u x 10)))", "choice"},
	{"(T.le_s 1 x) ? x : 0", "(T.sub ? (select 0 x (T.gt_s 0 x)))", "choice"},
	{"(T.gt_u x 0) ? x : 1", "(T.sub ? (select 1 x (T.le_u x 1)))", "choice"},
	{"(T.gt_u x y) ? y : x", "(T.sub ? (select x y (T.le_u x y)))", "choice"},
	{"(T.lt_s x y) ? x : y", "(select ? x (T.gt_s ? x))", "choice"},
	{"(T.ge_u y x) ? y : x", "(select x ? (T.le_u x ?))", "choice"},
	{"(T.lt_s x 0) ? -1 : 0", "?", "choice"},
	{"(T.gt_s x -1) ? 0 : -1", "?", "choice"},
	{"(T.ge_s x 0) ? -1 : 0", "?", "choice"},
	{"(T.lt_s x 0) ? 1 : 0", "?", "choice"},
	{"(T.lt_s x 0) ? (T.sub 0 x) : x", "(T.sub ? (select x (T.sub 0 x) (T.gt_s x 0)))", "choice"},
	{"c ? 0 : 1", "?", "choice"},
	{"c ? 1 : 0", "?", "choice"},
	{"(T.lt_u x y) ? -1 : 0", "?", "choice"},
	{"(T.lt_u x y) ? 0 : -1", "?", "choice"},
	{"c ? (select x (T.mul y y) c) : z", "?", "mul"},
	{"c ? z : (select (T.mul y y) x c)", "?", "mul"},
	{"(T.lt_s x y) ? (select (T.mul y y) z (T.le_s y x)) : y", "?", "mul"},
	{"(i32.or c (i32.const 4)) ? x : y", "?", "choice"},
	{"(i32.eq c (i32.const 0)) ? x : y", "?", "eq eqz ne"},
	{"c ? 3 : 5", "(T.mul ? 7)", "mul"},
}

var booleanChoices = [][3]string{
	{"(T.ge_s x y) ? (T.lt_s x z) : 0", "?", "choice"},
	{"(T.ge_s x y) ? 1 : (T.lt_s x z)", "?", "choice"},
	{"(T.ge_s x y) ? 0 : (T.lt_s x z)", "?", "choice"},
	{"(T.ge_s x y) ? (T.lt_s x z) : 1", "?", "choice"},
	{"(i64.eqz l) ? (i64.lt_s l (i64.extend_i32_s x)) : 0", "?", "choice"},
	{"(i64.eqz l) ? 64 : (i32.wrap_i64 (i64.ctz l))", "?", "choice"},
	{"(i64.lt_s l (i64.const 0)) ? -1 : 0", "?", "choice"},
}

var wideChoices = [][3]string{
	{"n ? (T.extend_i32_u (i32.clz n)) : 32", "?", "choice"},
	{"n ? (T.extend_i32_s (i32.ctz n)) : 32", "?", "choice"},
	{"(i32.lt_s n (i32.const 0)) ? -1 : 0", "?", "choice"},
	{"n ? (T.or (T.shl x (T.extend_i32_u n)) (T.shr_u x (T.extend_i32_u (i32.sub (i32.const 64) n)))) : x", "?", "choice shl shr_u"},
	{"n ? (T.or (T.shr_u x (T.extend_i32_u n)) (T.shl x (T.sub 64 (T.extend_i32_u n)))) : x", "?", "choice shl shr_u"},
}

// Here p and q are n and c converted to T.
var floatChoices = [][3]string{
	{"(T.le p 0) ? (T.sub 0 p) : p", "?", "choice sub"},
	{"(T.lt 0 p) ? p : (T.sub 0 p)", "?", "choice sub"},
	{"(T.lt p 0) ? (T.neg p) : p", "?", "choice neg"},
	{"(T.ge p 0) ? p : (T.neg p)", "?", "choice neg"},
	{"(T.lt p q) ? p : q", "?", "choice"},
	{"(T.le p q) ? q : p", "?", "choice"},
	{"(T.gt p 2.5) ? p : 2.5", "?", "choice"},
	{"(T.lt 2.5 p) ? 2.5 : p", "?", "choice"},
	{"(T.eq y 0) ? (T.add p y) : z", "?", "add"},
	{"(T.eq y 0) ? (T.add y p) : z", "?", "add"},
	{"(T.ne y 1) ? z : (T.mul y p)", "?", "mul"},
	{"c ? (select x (T.mul y y) c) : z", "?", "mul"},
	{"c ? (T.reinterpret_iW (iW.reinterpret_T x)) : y", "?", "reinterpret_i32 reinterpret_i64"},
}

var spellings = []string{
	"(select %[2]s %[3]s %[1]s)",
	"(select %[3]s %[2]s (i32.eqz %[1]s))",
	"(select %[2]s %[3]s (i32.ne (i32.const 0) %[1]s))",
	"(if (result T) %[1]s (then %[2]s) (else %[3]s))",
	"(if (result T) (i32.eqz %[1]s) (then %[3]s) (else %[2]s))",
	"(block (result T) (drop (br_if 0 %[2]s %[1]s)) %[3]s)",
}

var operand = regexp.MustCompile(`\(i\d\d\.const \S+|[^\s()]+`)

func source(body, typ string) string {
	if typ[0] == 'f' {
		body = "(local $p T) (local $q T) (local.set $p (T.convert_i32_s n)) (local.set $q (T.convert_i32_u c)) " + body
	}
	body = operand.ReplaceAllStringFunc(strings.NewReplacer("W", typ[1:], "br_if 0", "br_if\x00").Replace(body), func(word string) string {
		switch {
		case len(word) == 1 && word >= "a":
			return "(local.get $" + word + ")"
		case word[0] == '-' || word[0] >= '0' && word[0] <= '9':
			return "(T.const " + word + ")"
		}
		return word
	})
	header := "(module (func (param $x T) (param $y T) (param $z T) (param $c i32) (param $n i32) (param $l i64) (result T) "
	return strings.NewReplacer("T", typ, "\x00", " 0").Replace(header + body + "))")
}

func TestChoicesFoldHoweverTheyAreWritten(t *testing.T) {
	for _, group := range []struct {
		typ     string
		choices [][3]string
	}{
		{"i32", integerChoices}, {"i64", integerChoices}, {"i32", booleanChoices}, {"i64", wideChoices}, {"f32", floatChoices}, {"f64", floatChoices},
	} {
		for _, c := range group.choices {
			cond, arms, _ := strings.Cut(c[0], " ? ")
			a, b, _ := strings.Cut(arms, " : ")
			for _, spelling := range spellings {
				body := strings.ReplaceAll(c[1], "?", fmt.Sprintf(spelling, cond, a, b))
				if !loses(t, source(body, group.typ), strings.Fields(c[2])) {
					t.Errorf("in %s, %s keeps one of: %s", group.typ, body, c[2])
					break
				}
			}
		}
	}
}

func loses(t *testing.T, source string, gone []string) bool {
	m := passtest.Lift(t, source)
	w := pass.NewContext(t.Context(), pass.Settings{Level: pass.O3}, 1).Serial()
	var before, after ir.Func
	before.Load(m, 0)
	after.Load(m, 0)
	for _, run := range []func(*pass.Worker, *ir.Func){simplify.Run, Run, simplify.Run} {
		simplifycfg.Run(w, &after)
		run(w, &after)
	}
	simplifycfg.Run(w, &after)
	valuetest.Compare(t, rand.New(rand.NewPCG(1, 1)), &before, &after, 20)
	kept := len(after.Blocks()) > 1 && gone[0] == "choice" || slices.ContainsFunc(after.Blocks(), func(b ir.Block) bool {
		return slices.ContainsFunc(after.Insts(b), func(v ir.Value) bool {
			_, name, _ := strings.Cut(after.Op(v).String(), ".")
			return slices.Contains(gone, name) || after.Op(v) == wasm.Select && gone[0] == "choice"
		})
	})
	if kept {
		t.Log(&after)
	}
	return !kept
}
