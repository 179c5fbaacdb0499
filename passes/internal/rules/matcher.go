package rules

import (
	"slices"

	"wopt/internal/analysis/fold"
	"wopt/wasm"
)

// The slots of a match: the variables, then the root, then the instructions below it.
const (
	RootSlot = maxVariables
	NumSlots = 16
)

// Step checks operand Arg of the instruction in slot From against a term.
type Step struct {
	From, Arg uint8
	// Slot receives the operand or, if Again is set, must hold it already.
	Slot  uint8
	Again bool
	Form  Form
	Kind  fold.Kind
	Op    wasm.Op
	Bits  uint64
}

// Matcher is one way to write a rule's pattern, as a list of checks.
type Matcher struct {
	*Rule
	// Root is the pattern. Steps check all that is below it, parents first.
	Root  *Term
	Steps []Step
	// Result names the matched instructions that it keeps as variables.
	Result *Term
	// Names says that the rule only finds out that a select is this minimum or maximum.
	Names fold.Kind
}

func (r *Rule) matchers() []Matcher {
	var all []Matcher
	result := computed(r.result)
	for _, root := range spellings(computed(r.pattern), true, map[uint64]bool{}) {
		m := Matcher{Rule: r, Root: root}
		seen := []*Term{RootSlot: root}
		m.addSteps(root, RootSlot, &seen)
		m.Result = reusing(result, seen)
		if arms := root.Args; root.Form == Apply && root.Op == wasm.Select && result.Form == Extremum &&
			result.key == result.with(result.Op, arms[0], arms[1]).key {
			m.Names = result.Kind
		}
		all = append(all, m)
	}
	return all
}

// with returns t with another op and other operands.
func (t *Term) with(op wasm.Op, args ...*Term) *Term {
	changed := *t
	changed.Op, changed.Args = op, args
	return sealed(changed)
}

// withEach returns t with change applied to each operand.
func (t *Term) withEach(change func(*Term) *Term) *Term {
	for i, arg := range t.Args {
		if changed := change(arg); changed != arg {
			args := slices.Clone(t.Args)
			args[i] = changed
			t = t.with(t.Op, args...)
		}
	}
	return t
}

// computed folds the ops in t whose operands are all literals.
func computed(t *Term) *Term {
	t = t.withEach(computed)
	if t.Form != Apply || slices.ContainsFunc(t.Args, func(arg *Term) bool { return arg.Form != Literal }) {
		return t
	}
	bits, _ := fold.Describe(t.Op).Scalar(t.Args[0].Bits, t.Args[len(t.Args)-1].Bits)
	return literal(bits, t.Type)
}

// spellings lists the patterns that mean the same as t. A term that was seen
// before is matched by identity, so one spelling of it will do.
func spellings(t *Term, root bool, seen map[uint64]bool) []*Term {
	if len(t.Args) == 0 || seen[t.key] {
		return []*Term{t}
	}
	seen[t.key] = true
	all := []*Term{t}
	for i, arg := range t.Args {
		for _, other := range spellings(arg, false, seen)[1:] {
			for _, base := range all {
				if base.Args[i] == arg {
					args := slices.Clone(base.Args)
					args[i] = other
					all = append(all, base.with(t.Op, args...))
				}
			}
		}
	}
	for _, base := range all {
		if other := base.swapped(root); other != nil {
			all = append(all, other)
		}
	}
	return all
}

// swapped returns t with its first two operands exchanged, if code can look like that.
func (t *Term) swapped(root bool) *Term {
	if op, ok := t.mirror(); ok {
		if t.Args[1].Static && !t.Args[0].Static && t.Form != Extremum || t.Args[0] == t.Args[1] && (root || op == t.Op) {
			return nil
		}
		return t.with(op, t.Args[1], t.Args[0])
	}
	if t.Op != wasm.Select && t.Op != wasm.V128Bitselect {
		return nil
	}
	cond := t.Args[2]
	op, ok := fold.Inverse(cond.Op)
	if !ok {
		return nil
	}
	return t.with(t.Op, t.Args[1], t.Args[0], cond.with(op, cond.Args...))
}

// addSteps adds the checks for t's operands. Seen lists the terms by slot.
func (m *Matcher) addSteps(t *Term, from uint8, seen *[]*Term) {
	for i, arg := range t.Args {
		step := Step{From: from, Arg: uint8(i), Slot: arg.Slot, Form: arg.Form, Kind: arg.Kind, Op: arg.Op, Bits: arg.Bits}
		switch slot := slotOf(arg, *seen); {
		case arg.Form == Literal:
			step.Op = wasm.Zero(arg.Type).Op
		case slot >= 0:
			step.Slot, step.Again = uint8(slot), true
		case len(arg.Args) == 0:
			(*seen)[arg.Slot] = arg
		default:
			step.Slot, *seen = uint8(len(*seen)), append(*seen, arg)
		}
		if m.Steps = append(m.Steps, step); !step.Again {
			m.addSteps(arg, step.Slot, seen)
		}
	}
}

func slotOf(t *Term, seen []*Term) int {
	return slices.IndexFunc(seen, func(s *Term) bool { return s != nil && s.key == t.key })
}

// reusing replaces each part of t that the pattern matched by a variable for its slot.
func reusing(t *Term, seen []*Term) *Term {
	if slot := slotOf(t, seen); slot > RootSlot {
		return &Term{Form: Variable, Type: t.Type, Slot: uint8(slot)}
	}
	return t.withEach(func(arg *Term) *Term { return reusing(arg, seen) })
}
