package check

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"wopt/internal/format/jsonfile"
	"wopt/wasm"
)

// ScenarioVersion is the version of the scenario format.
const ScenarioVersion = 1

// Scenario is a list of runs to make on both modules. It is stored as JSON.
type Scenario struct {
	Version int   `json:"version"`
	Runs    []Run `json:"runs"`
}

// Run is a sequence of calls on a fresh instance.
type Run struct {
	Name string `json:"name,omitempty"`
	// WASI, if not nil, replaces Options.WASI. With no Calls, the run calls _start.
	WASI *RunWASI `json:"wasi,omitempty"`
	// Imports picks the mock memories, tables, globals and tags: 0 for the
	// plainest, and other numbers for larger, filled or aliased ones.
	Imports uint32 `json:"imports,omitempty"`
	// From, if not nil, has the calls go on from a recorded state, with its imports.
	From  *Recorded `json:"from,omitempty"`
	Calls []Call    `json:"calls,omitempty"`
}

// Recorded is a state of an instance in one of Options.Recordings. Both count from one.
type Recorded struct {
	Recording int `json:"recording"`
	Instance  int `json:"instance"`
	// Calls is how many calls into the module come before it. Those in progress run to their end.
	Calls int `json:"calls"`
}

// RunWASI is the stored form of WASI. Its paths are relative to the scenario
// file, and LoadScenario reads them.
type RunWASI struct {
	Args      []string `json:"args,omitempty"`
	Env       []string `json:"env,omitempty"`
	Stdin     string   `json:"stdin,omitempty"`
	StdinFile string   `json:"stdinFile,omitempty"`
	Dir       string   `json:"dir,omitempty"`

	loaded *WASI
}

// Call is one call, after the writes that set it up. It names an Export; a
// Table and a Slot in it; an Escaped function; or, in a deep check, a Function.
type Call struct {
	Export string `json:"export,omitempty"`
	// Table is an export's name, or an import's as "module.name".
	Table    string        `json:"table,omitempty"`
	Slot     *uint32       `json:"slot,omitempty"`
	Escaped  *uint32       `json:"escaped,omitempty"`  // counts the references handed to the host, from 0
	Function *wasm.FuncIdx `json:"function,omitempty"` // of the first module
	Args     []Value       `json:"args,omitempty"`
	Writes   []Write       `json:"writes,omitempty"`
	Globals  []SetGlobal   `json:"globals,omitempty"`
	// Pages, if not zero, first grows the first memory to that size.
	Pages uint32 `json:"pages,omitempty"`
	// Host seeds the mock imports during the call. At 0 they return zeros and do nothing else.
	Host uint32 `json:"host,omitempty"`
}

// Write puts bytes, or text, into the first memory that a host can see.
type Write struct {
	Address uint64 `json:"address"`
	Hex     Bytes  `json:"hex,omitempty"`
	Text    string `json:"text,omitempty"`
}

// SetGlobal gives a mutable global a value.
type SetGlobal struct {
	// Name is an export's name, an import's as "module.name" or, in a deep
	// check, "#" and an index in the first module.
	Name  string `json:"name"`
	Value Value  `json:"value"`
}

// Value is an argument, read by the type of its parameter: an integer such as
// -1 or 0xff; a float such as 1.5, -0, inf, nan or nan:0x7fa00000; a vector as
// 0x and 32 digits; or a reference as null or a small number that names one.
type Value string

// UnmarshalJSON accepts a string, a number or null.
func (v *Value) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(v))
	}
	*v = Value(data)
	return nil
}

// Bytes is stored as hexadecimal digits.
type Bytes []byte

// MarshalText returns the digits.
func (b Bytes) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, b), nil }

// UnmarshalText reads the digits.
func (b *Bytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.AppendDecode(nil, text)
	return err
}

// Encode returns the scenario as a file's contents.
func (s *Scenario) Encode() []byte {
	data, _ := json.MarshalIndent(s, "", "  ") // no field can fail to marshal
	return append(jsonfile.Escape(data), '\n')
}

// String returns the call on one line, without its set-up.
func (c Call) String() string {
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = printable(string(arg))
	}
	return c.target() + "(" + strings.Join(args, ", ") + ")"
}

func (c Call) target() string {
	switch {
	case c.Function != nil:
		return fmt.Sprintf("function %d", *c.Function)
	case c.Escaped != nil:
		return fmt.Sprintf("escaped function %d", *c.Escaped)
	case c.Slot != nil:
		return fmt.Sprintf("%s[%d]", printable(c.Table), *c.Slot)
	}
	return printable(c.Export)
}
