package rules

import (
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"wopt/internal/testing/testenv"
	"wopt/wasm"
)

// ask returns z3's answer to each question: unsat where it finds that there is no counterexample.
func ask(t *testing.T, questions []string) []string {
	var script strings.Builder
	for _, q := range questions {
		tactic := "qfbv"
		if strings.Contains(q, "to_fp") {
			tactic = "qffp"
		}
		fmt.Fprintf(&script, "(push)\n%s(check-sat-using (try-for %s 300000))\n(pop)\n", q, tactic)
	}
	z3 := exec.CommandContext(t.Context(), testenv.Tool(t, "z3"), "-in")
	z3.Stdin = strings.NewReader(script.String())
	output, err := z3.Output()
	answers := strings.Fields(string(output))
	if err != nil || len(answers) != len(questions) {
		t.Fatalf("z3: %v\n%s", err, strings.ReplaceAll(string(output), "unsat\n", ""))
	}
	return answers
}

func (t *Term) String() string {
	switch t.Form {
	case Literal:
		return fmt.Sprintf("%#x", t.Bits)
	case Apply, Extremum, Test:
		return fmt.Sprint("(", t.Op, t.Args, ")")
	}
	return fmt.Sprint("v", t.Slot)
}

var complete = flag.Bool("complete", false, "prove each rule for all of its types, not only the first, and the slow ones at full width")

func TestEveryRuleIsProved(t *testing.T) {
	rules := slices.DeleteFunc(parseAll(), func(r *Rule) bool { return !r.firstType && !*complete })
	var questions []string
	for _, r := range rules {
		questions = append(questions, question(r, r.pattern))
	}
	for i, answer := range ask(t, questions) {
		if r := rules[i]; answer != "unsat" {
			t.Errorf("%s: z3 says %s to a counterexample for %v", r.Name, answer, r.pattern)
		}
	}
}

func TestWrongRulesFailTheProof(t *testing.T) {
	var p parser
	macros, _ := files.ReadFile("macros.rules")
	err := p.parse(string(macros) + `
types i32 i64
rounds-down narrow: (div_s x 2) => (shr_s x 1)
loses-a-trap narrow: (div_u x x) => 1
adds-a-trap: (neg x) => (div_s x -1)
overflows: (lt_s (add x 1) x) => 0
count-wraps: (shl (shl x #a) #b) => (shl x (add #a #b))
not-boolean: (select b 0 c) => (and b (from-i32 c)) if (bool b)
zero-count: (xor (shl x n) (shr_u x (sub BITS n))) => (rotl x n)
off-by-one: (select a #c (lt_s a #d)) => (min_s a #c) if (eq #d (add #c 1))
types f32 f64
quiets-nan narrow: (mul x 1) => x
not-only-nan fast narrow: (add x 0) => x
minus-zero: (select (neg x) x (lt x 0)) => (abs x) if (never-nan x)
unordered: (no (lt x y)) => (ge x y)
types f32x4
operand-order: (bitselect a b (lt a b)) => (pmin a b)
`)
	if err != nil {
		t.Fatal(err)
	}
	var questions []string
	for _, r := range p.rules {
		questions = append(questions, question(r, r.pattern))
	}
	for i, answer := range ask(t, questions) {
		if answer != "sat" {
			t.Errorf("%s: z3 says %s", p.rules[i].Name, answer)
		}
	}
}

// A rule is proved as it is written, and matched in other spellings too. This
// proves the two exchanges that give those, for every op that allows them.
func TestExchangesAreProved(t *testing.T) {
	var questions []string
	var patterns []*Term
	add := func(pattern *Term) {
		if other := pattern.swapped(false); other != nil {
			patterns, questions = append(patterns, pattern), append(questions, question(&Rule{result: other}, pattern))
		}
	}
	variable := func(slot uint8, t wasm.ValType) *Term { return sealed(Term{Form: Variable, Slot: slot, Type: t}) }
	for _, op := range opsInPatterns() {
		info := op.Info()
		if len(info.Params) != 2 {
			continue
		}
		t := sealed(Term{Op: op, Type: info.Results[0], Args: []*Term{variable(0, info.Params[0]), variable(1, info.Params[1])}})
		add(t)
		if choice := (Term{Op: wasm.Select, Type: t.Type, Args: []*Term{variable(2, t.Type), variable(3, t.Type), t}}); t.Type == wasm.I32 {
			add(sealed(choice))
		} else if choice.Op = wasm.V128Bitselect; t.Type == wasm.V128 {
			add(sealed(choice))
		}
	}
	for i, answer := range ask(t, questions) {
		if answer != "unsat" {
			t.Errorf("z3 says %s to a counterexample for exchanging in %v", answer, patterns[i])
		}
	}
}

func opsInPatterns() (ops []wasm.Op) {
	var terms []*Term
	for _, r := range parseAll() {
		terms = append(terms, r.pattern)
	}
	for len(terms) > 0 {
		t := terms[0]
		if terms = append(terms[1:], t.Args...); t.Form == Apply && !slices.Contains(ops, t.Op) {
			ops = append(ops, t.Op)
		}
	}
	return ops
}

func TestFaultyEntriesAreRefused(t *testing.T) {
	for entry, want := range map[string]string{
		"a: (add x y => x":                  "brackets",
		"a: (add x y) => z":                 "z is not in the pattern",
		"a: (add x) => x":                   "takes 2 operands",
		"a: (eqz x) => x":                   "has type",
		"a: (plus x y) => x":                "no op i64.plus",
		"a: ({add sub} x {0 1 2}) => x":     "differ in length",
		"a soon: (add x 0) => x":            "unknown flag",
		"a: (add x y) => x if (eqz y)":      "only through a query",
		"a: (add x y) => x unless (umax y)": "want NAME",
	} {
		if err := new(parser).parse("types i64\n" + entry); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", entry, err, want)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		newIndex(parseAll())
	}
}
