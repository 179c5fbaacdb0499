package check

import "wopt/wasm"

// ReportVersion is the version of a report's JSON form.
const ReportVersion = 1

// Report says what a comparison ran and what it found. It marshals as JSON.
type Report struct {
	Version int     `json:"version"`
	Verdict Verdict `json:"verdict"`
	// Reason says why the verdict is NotChecked or Inconclusive.
	Reason string `json:"reason,omitempty"`
	Effort Effort `json:"effort"`
	Engine Engine `json:"engine"`
	Seed   uint64 `json:"seed"`
	// Calls counts the calls and WASI runs that were compared to their end.
	Calls int `json:"calls"`
	// Commands counts the WASI runs among Calls.
	Commands int `json:"commands"`
	// Trapped counts those among Calls that ended in a trap, on both sides.
	Trapped int `json:"trapped"`
	// Replayed is what came from recordings, if any were given.
	Replayed *Replayed `json:"replayed,omitempty"`
	// HostCalls counts the calls to imports that were compared.
	HostCalls int `json:"hostCalls"`
	// Pauses counts the times that the second module was unwound and rewound; see Asyncify.
	Pauses int `json:"pauses,omitempty"`
	// Unfinished counts the calls that were compared only as far as they got.
	Unfinished Unfinished `json:"unfinished"`
	// Reached is the part of the second module that ran.
	Reached Coverage `json:"reached"`
	// Changed, in a deep check, is the part of the changed functions that ran
	// in calls compared to their end.
	Changed *Coverage `json:"changed,omitempty"`
	// Warnings names each recording, scenario and given input that breaks one of Options.Assume.
	Warnings []string `json:"warnings,omitempty"`
	// Notes says what else limits the verdict.
	Notes      []string    `json:"notes,omitempty"`
	Difference *Difference `json:"difference,omitempty"`
}

// Verdict is the outcome of a comparison. None of them proves two modules equal.
type Verdict uint8

// The verdicts.
const (
	NotChecked   Verdict = iota // the engine cannot run the modules
	Inconclusive                // no call ran to its end, or a recording could not be replayed to its end
	NoDifference                // some call ran to its end, and none differed
	Different
)

var verdictNames = []string{"not checked", "inconclusive", "no difference found", "different"}

func (v Verdict) String() string { return nameOf(verdictNames, v) }

// MarshalText returns the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads a verdict's name.
func (v *Verdict) UnmarshalText(text []byte) error { return parseName(verdictNames, text, v) }

// Replayed counts what was compared of the recordings.
type Replayed struct {
	// Instances counts those that were replayed to their end, and Unfinished the others.
	Instances  int `json:"instances"`
	Unfinished int `json:"unfinished"`
	// Calls counts the recorded ones among Report.Calls.
	Calls int `json:"calls"`
}

// Unfinished counts inconclusive calls by their cause.
type Unfinished struct {
	OutOfFuel     int `json:"outOfFuel"`
	StackOverflow int `json:"stackOverflow"`
	// BrokeAssumption counts those in which the first module broke one of Options.Assume.
	BrokeAssumption int `json:"brokeAssumption,omitempty"`
	// AtPause counts those in which the module switched stacks itself, or saved more than the host has room for.
	AtPause int `json:"atPause,omitempty"`
}

// Coverage counts the functions and basic blocks that ran.
type Coverage struct {
	Functions      int `json:"functions"`
	TotalFunctions int `json:"totalFunctions"`
	Blocks         int `json:"blocks"`
	TotalBlocks    int `json:"totalBlocks"`
}

// Percent returns the share of the blocks that ran. It is 100 for a module with no code.
func (c Coverage) Percent() float64 {
	if c.TotalFunctions == 0 {
		return 100
	}
	return 100 * float64(c.Blocks) / float64(max(c.TotalBlocks, 1))
}

// Difference is one way to tell two modules apart.
type Difference struct {
	Kind DifferenceKind `json:"kind"`
	// Where names the first thing that differs, such as a result or a byte.
	Where string `json:"where"`
	// A and B say what each module has there.
	A string `json:"a"`
	B string `json:"b"`
	// OutcomeA and OutcomeB say how the last call ends in each module.
	OutcomeA string `json:"outcomeA,omitempty"`
	OutcomeB string `json:"outcomeB,omitempty"`
	// Repeat is the shortest run found that shows the difference. Given as
	// Options.Scenario, with the same Options.WASI and Options.Recordings, it shows it again.
	Repeat *Scenario `json:"repeat"`
	// Function is the first module's function that a deep check called, if any.
	Function *wasm.FuncIdx `json:"function,omitempty"`
}

// DifferenceKind says which promise a difference breaks.
type DifferenceKind uint8

// The kinds of difference.
const (
	InInterface   DifferenceKind = iota // imports, exports, their types, what they are bound to, or whether the module loads
	InOutcome                           // results, exceptions, traps or the exit code
	InHostCall                          // the order or the arguments of calls to imports
	InState                             // a memory, table or global
	InTermination                       // one side does not end, or overflows its stack where it must not
	InAssumption                        // a call breaks what the optimizer assumed of its arguments
)

var differenceNames = []string{"interface", "outcome", "host call", "state", "termination", "assumption"}

func (k DifferenceKind) String() string { return nameOf(differenceNames, k) }

// MarshalText returns the kind's name.
func (k DifferenceKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kind's name.
func (k *DifferenceKind) UnmarshalText(text []byte) error { return parseName(differenceNames, text, k) }
