// Package rules holds the rewrite rules on numbers and vectors. They are written
// once, in the .rules files; the matcher's tables and the proofs both come from there.
//
// A file is a list of entries. An entry goes on over indented lines, and ";" starts a comment.
//
//	types i32 i64                  the entries below stand once for each of these
//	def (not x) = (xor x -1)       a macro; without brackets, a named term
//	name flags: pattern => result if condition condition
//
// Terms are Wasm ops in prefix form. An op or macro without a prefix takes the
// entry's type. A name matches any value and #name any constant; in a result or
// a condition, ops on constants are computed at once. Lists in braces stand for
// one entry with all the first items, one with all the second, and so on.
//
// Beyond Wasm there are the scalar min_s, min_u, max_s and max_u; (test x) as the
// root of both sides, where only zero or not zero matters; and the queries zeros,
// ones, umin, umax, smin, smax, never-nan and never-minus-zero on a matched value.
//
// A pattern also matches with the operands of a commutative op or of a comparison
// swapped, and with a select's arms swapped under the opposite comparison. Write
// constants on the right, and compare with them only by eq, ne, lt and ge.
//
// A rule fires only where the bytes that it frees pay for those that it adds. The flags are:
//
//	always   fire whatever the cost, to reach a canonical form
//	speed    as always, but only at the speed levels
//	size     only at the size levels
//	late     only in the last walk, which runs no other rule
//	fast     only with --fast-math, since it may yield another NaN
//	narrow   z3 cannot prove it at full width in time, so it is proved on smaller numbers
//	slow     as narrow in the quick proofs, but at full width in the complete ones
package rules

import (
	"embed"
	"sync"

	"wopt/internal/analysis/fold"
	"wopt/wasm"
)

// Form says what a term is.
type Form uint8

// The forms.
const (
	Apply    Form = iota // Op of Args
	Extremum             // the minimum or maximum of Args, which is a select in the code
	Test                 // whether its one argument is not zero
	Variable             // the value in Slot
	Constant             // the constant in Slot
	Literal              // Bits; in a vector, both halves

	// The queries, each about the variable in Slot.
	Zeros
	Ones
	UnsignedMin
	UnsignedMax
	SignedMin
	SignedMax
	NeverNaN
	NeverMinusZero
)

// Term is a pattern, a result or a condition.
type Term struct {
	Form Form
	Kind fold.Kind // of an Extremum
	Slot uint8
	// Static says that the term's value is known once the pattern has matched.
	Static bool
	Op     wasm.Op
	Type   wasm.ValType
	Bits   uint64
	Args   []*Term

	key uint64 // equal for terms that value numbering makes one
}

// Flags say when a rule fires. The package comment explains each.
type Flags uint8

// The flags.
const (
	Always Flags = 1 << iota
	Speed
	Size
	Late
	FastMath
	narrow
	slow
)

// Rule rewrites what matches its pattern to its result, if all of its conditions hold.
type Rule struct {
	// Name is the rule's counter.
	Name       string
	Flags      Flags
	Conditions []*Term
	// Features are those that the result needs.
	Features wasm.Features

	pattern, result *Term
	firstType       bool // of those that its entry stands for
}

//go:embed *.rules
var files embed.FS

// Each file's rules are tried in order, and the files in this one.
var fileNames = []string{"macros", "arithmetic", "bits", "compare", "convert", "select", "float", "vector", "late"}

// parseAll panics on a fault in the embedded files, which any test shows.
func parseAll() []*Rule {
	var p parser
	for _, name := range fileNames {
		text, err := files.ReadFile(name + ".rules")
		if err == nil {
			err = p.parse(string(text))
		}
		if err != nil {
			panic(name + ".rules: " + err.Error())
		}
	}
	return p.rules
}

var indexes = sync.OnceValue(func() [2]*Index {
	var early, late []*Rule
	for _, r := range parseAll() {
		if r.Flags&Late != 0 {
			late = append(late, r)
		} else {
			early = append(early, r)
		}
	}
	return [2]*Index{newIndex(early), newIndex(late)}
})

// Main returns the rules that simplify code.
func Main() *Index { return indexes()[0] }

// Last returns the rules that leave the canonical forms for shorter ones.
func Last() *Index { return indexes()[1] }
