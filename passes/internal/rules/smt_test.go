package rules

import (
	"fmt"
	"strings"

	"wopt/internal/analysis/fold"
	"wopt/wasm"
)

// prover writes one rule as a question for z3. It knows ops by their names in
// the text format, and shares no arithmetic with the folder.
type prover struct {
	shrink  int // what all widths are divided by
	out     strings.Builder
	defined map[*Term]string
	names   map[string]bool
	// traps holds a formula for each way in which the terms since it was reset may trap.
	traps map[string][]string
}

func (p *prover) width(t wasm.ValType) int {
	if t == wasm.V128 {
		return 128
	}
	return int(fold.Bits(t)) / p.shrink
}

func (p *prover) say(format string, args ...any) { fmt.Fprintf(&p.out, format+"\n", args...) }

func bv(x uint64, width int) string {
	return fmt.Sprintf("(_ bv%d %d)", x&fold.Mask(uint8(width)), width)
}

func call(head string, args ...string) string {
	return "(" + head + " " + strings.Join(args, " ") + ")"
}

func extract(x string, from, width int) string {
	return fmt.Sprintf("((_ extract %d %d) %s)", from+width-1, from, x)
}

func extend(how string, x string, by int) string {
	return fmt.Sprintf("((_ %s_extend %d) %s)", how, by, x)
}

// question asks for operands on which the two sides differ: in their value, or
// in whether and how they trap. The instructions below the root stay in the code,
// so they did not trap.
func question(r *Rule, pattern *Term) string {
	p := &prover{shrink: 1, defined: map[*Term]string{}, names: map[string]bool{}, traps: map[string][]string{}}
	if r.Flags&narrow != 0 || r.Flags&slow != 0 && !*complete {
		p.shrink = narrowing(pattern)
	}
	for _, arg := range pattern.Args {
		p.term(arg)
	}
	for _, condition := range r.Conditions {
		p.say("(assert (distinct %s %s))", p.term(condition), bv(0, p.width(wasm.I32)))
	}
	zero, overflow := p.takeTraps()
	p.say("(assert (not (or %s %s)))", zero, overflow)
	left := p.term(pattern)
	leftZero, leftOverflow := p.takeTraps()
	right := p.term(r.result)
	zero, overflow = p.takeTraps()
	if r.Flags&FastMath != 0 {
		left, right = float(left, p.width(pattern.Type)), float(right, p.width(pattern.Type)) // there is only one NaN of that sort
	}
	p.say("(assert (not (and (= %s %s) (= %s %s) (or %s %s (= %s %s)))))", leftZero, zero, leftOverflow, overflow, zero, overflow, left, right)
	return p.out.String()
}

// narrowing picks the divisor that leaves eight bits to an f32, if there is one, or else to an i64 or f64.
func narrowing(t *Term) int {
	by := 8
	if t.Type == wasm.F32 {
		by = 4
	}
	for _, arg := range t.Args {
		by = min(by, narrowing(arg))
	}
	return by
}

func (p *prover) takeTraps() (zero, overflow string) {
	zero, overflow = call("or false", p.traps["zero"]...), call("or false", p.traps["overflow"]...)
	clear(p.traps)
	return zero, overflow
}

func (p *prover) declare(name string, width int) (fresh bool) {
	if fresh = !p.names[name]; fresh {
		p.names[name] = true
		p.say("(declare-const %s (_ BitVec %d))", name, width)
	}
	return fresh
}

func (p *prover) term(t *Term) string {
	if name, ok := p.defined[t]; ok {
		return name
	}
	formula := p.formula(t)
	name := fmt.Sprint("t", len(p.defined))
	p.defined[t] = name
	p.say("(define-fun %s () (_ BitVec %d) %s)", name, p.width(t.Type), formula)
	return name
}

func (p *prover) formula(t *Term) string {
	width, zero := p.width(t.Type), bv(0, p.width(wasm.I32))
	var args []string
	for _, arg := range t.Args {
		args = append(args, p.term(arg))
	}
	switch t.Form {
	case Literal:
		return p.literal(t)
	case Variable, Constant:
		name := fmt.Sprint("v", t.Slot)
		p.declare(name, width)
		p.names[fmt.Sprint(name, " is ", width)] = true
		return name
	case Test:
		return truth(call("distinct", args[0], zero), width)
	case Extremum:
		name := map[fold.Kind]string{fold.MinS: "min_s", fold.MinU: "min_u", fold.MaxS: "max_s", fold.MaxU: "max_u"}[t.Kind]
		return p.integer(name, width, width, args)
	case Apply:
		if t.Op == wasm.Select {
			return call("ite", call("=", args[2], zero), args[1], args[0])
		}
		return p.apply(t, args)
	}
	return p.query(t)
}

func (p *prover) literal(t *Term) string {
	switch width := p.width(t.Type); {
	case t.Type == wasm.V128:
		return call("concat", bv(t.Bits, 64), bv(t.Bits, 64))
	case (t.Type == wasm.F32 || t.Type == wasm.F64) && p.shrink > 1:
		full := int(fold.Bits(t.Type))
		return floatBits(call(toFloat(width), "RNE", float(bv(t.Bits, full), full)), width)
	default:
		return bv(t.Bits, width)
	}
}

// query stands for any answer that is true of the variable.
func (p *prover) query(t *Term) string {
	v, width := fmt.Sprint("v", t.Slot), p.width(t.Type)
	name := fmt.Sprint(v, "q", t.Form)
	if !p.declare(name, width) {
		return name
	}
	operand := width
	for _, w := range []int{8, 16, 32, 64} {
		if p.names[fmt.Sprint(v, " is ", w)] {
			operand = w
		}
	}
	unclaimed := call("=", name, bv(0, width))
	claim := map[Form]string{
		Zeros: call("=", call("bvand", name, v), bv(0, width)), Ones: call("=", call("bvand", name, v), name),
		UnsignedMin: call("bvule", name, v), UnsignedMax: call("bvuge", name, v),
		SignedMin: call("bvsle", name, v), SignedMax: call("bvsge", name, v),
		NeverNaN:       call("or", unclaimed, call("not", call("fp.isNaN", float(v, operand)))),
		NeverMinusZero: call("or", unclaimed, call("distinct", v, bv(1<<(operand-1), operand))),
	}[t.Form]
	p.say("(assert %s)", claim)
	return name
}

func truth(condition string, width int) string {
	return call("ite", condition, bv(1, width), bv(0, width))
}

func (p *prover) apply(t *Term, args []string) string {
	shape, name, _ := strings.Cut(t.Op.String(), ".")
	scalar := p.integer
	if shape[0] == 'f' {
		scalar = p.floating
	}
	var lane, lanes int
	if _, err := fmt.Sscanf(shape[1:], "%dx%d", &lane, &lanes); err != nil {
		return scalar(name, p.width(t.Args[0].Type), p.width(t.Type), args)
	}
	var results []string
	for i := lanes - 1; i >= 0; i-- {
		var parts []string
		for j, arg := range args {
			if t.Args[j].Type == wasm.V128 {
				parts = append(parts, extract(arg, i*lane, lane))
			} else {
				parts = append(parts, extract(extend("zero", arg, 64), 0, lane))
			}
		}
		result := scalar(name, lane, lane, parts)
		if comparisons[name] != "" || floatComparisons[name] != "" {
			result = call("bvneg", result)
		}
		results = append(results, result)
	}
	return call("concat", results...)
}
