package rules

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"wopt/internal/testenv"
)

// ask returns z3's answer to each question: unsat where it finds that there is no counterexample.
func ask(t *testing.T, questions []string) []string {
	var script strings.Builder
	for _, q := range questions {
		tactic := "qfbv"
		if strings.Contains(q, "to_fp") {
			tactic = "qffp"
		}
		fmt.Fprintf(&script, "(push)\n%s(check-sat-using (try-for %s 120000))\n(pop)\n", q, tactic)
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

func TestEveryRuleIsProved(t *testing.T) {
	rules := parseAll()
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

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		newIndex(parseAll())
	}
}
