package check

import (
	"fmt"
	"io/fs"
	"slices"

	"wopt/check/internal/engine"
	"wopt/internal/assume"
	"wopt/internal/format/lead"
	"wopt/wasm"
)

// Options configures a comparison. The zero value is the standard check.
type Options struct {
	Effort Effort
	Engine Engine
	// Seed picks the generated inputs. Equal seeds give equal reports.
	Seed uint64
	// Fuel limits one call or WASI run, or a recorded call between two calls to
	// the host, in about one unit per instruction. Zero picks a limit that suits the Effort.
	Fuel uint64
	// Calls limits the generated calls. Zero picks a number that suits the
	// Effort and the modules; a negative number generates none.
	Calls int
	// WASI is what a WASI module sees, unless a scenario's run says otherwise.
	WASI WASI
	// Scenario holds runs to make before any generated ones. It may be nil.
	Scenario *Scenario
	// Recordings holds what real hosts did to the first module. They are replayed
	// whole before all else, and calls are also generated from their states.
	Recordings []*Recording
	// Optimized says that the second module was made from the first, and so may
	// use less stack, may add no import, and must compile under wazero if the
	// first does. Deep implies it.
	Optimized bool
	// Changes, if not nil, names the imports and exports that were renamed or removed on purpose.
	Changes *InterfaceChanges
	// Assume holds what the second module was allowed to assume. A run stops counting where the
	// first module or its host breaks one of those, and the mock host breaks none.
	Assume Assumptions
	// Nodes, if not nil, lends the Node processes, which saves starting them for each of many comparisons.
	Nodes *NodePool
	// Asyncify, if not nil, says that the second module can pause, and where.
	Asyncify *Asyncify
	// Proved, if not nil, names the functions of the second module that Deep need not run against their originals.
	Proved func(wasm.FuncIdx) bool
	// Leads holds calls that Deep tries first, such as those of wopt.UnprovedFunc.
	Leads []*Lead
	// Progress, if not nil, is told now and then how far a stage has come.
	Progress func(stage string, done, total int)
}

// Lead is wopt.Lead.
type Lead = lead.Input

// Assumptions is the type of wopt.Options.Assume.
type Assumptions = assume.Set

// NodePool keeps Node processes between comparisons, until it is closed. Its zero value is ready, and safe for concurrent use.
type NodePool = engine.NodePool

// WASI is the world of a WASI program. Clocks and random bytes are always fake.
type WASI struct {
	Args  []string // after the program's name, which is the same on both sides
	Env   []string // as NAME=value
	Stdin []byte
	// Dir, if not nil, is copied into memory for each run, and is the
	// program's "/" and ".". It is never written.
	Dir fs.FS
}

// Effort says how far a comparison goes.
type Effort uint8

// The efforts.
const (
	// Standard runs a WASI command to its end and explores the exports.
	Standard Effort = iota
	// Quick does the same on a budget that follows the size of the code.
	Quick
	// Deep adds to Standard: it runs each changed function against its
	// original. It needs CompareModules, and origins on the second module.
	Deep
)

var effortNames = []string{"standard", "quick", "deep"}

func (e Effort) String() string { return nameOf(effortNames, e) }

// MarshalText returns the effort's name.
func (e Effort) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads an effort's name.
func (e *Effort) UnmarshalText(text []byte) error { return parseName(effortNames, text, e) }

// Engine says what runs the modules.
type Engine uint8

// The engines.
const (
	// Wazero runs short work in wazero's interpreter and long work in its
	// compiler. It confirms each difference in the interpreter.
	Wazero Engine = iota
	// Interpreter uses only wazero's interpreter.
	Interpreter
	// Node uses the node program on PATH, which also runs GC, 64-bit memories,
	// multiple memories and relaxed SIMD.
	Node
	// Auto is Wazero or, for modules and recordings that only Node can run, Node if it is on PATH.
	Auto
)

var engineNames = []string{"wazero", "interpreter", "node", "auto"}

func (e Engine) String() string { return nameOf(engineNames, e) }

// MarshalText returns the engine's name.
func (e Engine) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads an engine's name.
func (e *Engine) UnmarshalText(text []byte) error { return parseName(engineNames, text, e) }

func nameOf[T ~uint8](names []string, value T) string {
	if int(value) >= len(names) {
		return fmt.Sprintf("unknown(%d)", uint8(value))
	}
	return names[value]
}

func parseName[T ~uint8](names []string, text []byte, value *T) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return fmt.Errorf("%q is not one of %q", text, names)
	}
	*value = T(i)
	return nil
}
