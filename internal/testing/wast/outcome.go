package wast

import (
	"fmt"
	"slices"
	"strings"
)

// Ending is the way in which a call or an instantiation ends.
type Ending string

// The endings. Each kind of trap is one.
const (
	Returns           Ending = "return"
	Throws            Ending = "exception"
	Exhausts          Ending = "stack exhaustion"
	Unreachable       Ending = "trap: unreachable"
	MemoryBounds      Ending = "trap: memory bounds"
	TableBounds       Ending = "trap: table bounds"
	BadIndirectCall   Ending = "trap: bad indirect call"
	DivisionByZero    Ending = "trap: division by zero"
	IntegerOverflow   Ending = "trap: integer overflow"
	InvalidConversion Ending = "trap: invalid conversion"
	NullReference     Ending = "trap: null reference"
	FailedCast        Ending = "trap: failed cast"
	ArrayBounds       Ending = "trap: array bounds"
	UnalignedAtomic   Ending = "trap: unaligned atomic"
	UnsharedWait      Ending = "trap: wait on unshared memory"
)

// phrasebook maps an error message to the endings that it can mean. The first
// phrase that the message contains decides.
type phrasebook []struct {
	phrase  string
	endings []Ending
}

func (b phrasebook) endings(message string) []Ending {
	for _, entry := range b {
		if strings.Contains(message, entry.phrase) {
			return entry.endings
		}
	}
	return nil
}

var scriptPhrases = phrasebook{
	{"unreachable", []Ending{Unreachable}},
	{"out of bounds memory", []Ending{MemoryBounds}},
	{"out of bounds table", []Ending{TableBounds}},
	{"out of bounds array", []Ending{ArrayBounds}},
	{"undefined element", []Ending{BadIndirectCall}},
	{"uninitialized element", []Ending{BadIndirectCall}},
	{"indirect call", []Ending{BadIndirectCall}},
	{"divide by zero", []Ending{DivisionByZero}},
	{"integer overflow", []Ending{IntegerOverflow}},
	{"invalid conversion", []Ending{InvalidConversion}},
	{"null", []Ending{NullReference}},
	{"cast", []Ending{FailedCast}},
	{"unaligned atomic", []Ending{UnalignedAtomic}},
	{"expected shared memory", []Ending{UnsharedWait}},
}

// Expectation is how a command should end.
type Expectation struct {
	Ending  Ending
	Checked bool // Results is given
	Results []Pattern
}

// String returns the ending, or the results where they are given.
func (e Expectation) String() string {
	if e.Checked {
		return fmt.Sprint(e.Results)
	}
	return string(e.Ending)
}

// outcome is how a command did end.
type outcome struct {
	// endings has several entries where the engine has one message for them,
	// and none if it failed in another way, such as by refusing a module.
	endings []Ending
	message string
	results []Value
}

func returned(results ...Value) outcome { return outcome{endings: []Ending{Returns}, results: results} }

func (o outcome) meets(e Expectation) bool {
	return slices.Contains(o.endings, e.Ending) && (!e.Checked || slices.EqualFunc(e.Results, o.results, Pattern.matches))
}

func (o outcome) String() string {
	if o.message != "" {
		return o.message
	}
	return fmt.Sprint(o.results)
}
