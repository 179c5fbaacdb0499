// Package wast reads and runs scripts in the format of the WebAssembly test
// suite. The modules can be rewritten first, which makes each script a test of
// the rewriter.
package wast

import (
	"wopt/wasm"
	"wopt/wasm/text"
)

// Kind is what a command does or claims.
type Kind uint8

// The kinds of command. A plain (module ...) is a Define and an Instantiate.
const (
	Define      Kind = iota // Module is valid
	Malformed               // Module cannot be read
	Invalid                 // Module can be read, but is not valid
	Unlinkable              // Module is valid, and its imports cannot be met
	Instantiate             // the definition Target
	Register                // the exports of the instance Target, under Name
	Invoke                  // the function Name of the instance Target
	Get                     // the global Name of the instance Target
)

// Command is one step of a script.
type Command struct {
	Kind   Kind
	Line   int
	Module *Module
	Target int // index of an earlier command
	Name   string
	Args   []Value
	Want   Expectation
}

// Module is a module as a script gives it.
type Module struct {
	Source []byte
	Binary bool
}

// Load reads and validates m.
func (m *Module) Load() (*wasm.Module, wasm.Features, error) {
	read := text.Parse
	if m.Binary {
		read = wasm.Decode
	}
	module, err := read(m.Source)
	if err != nil {
		return nil, 0, err
	}
	features, err := wasm.Validate(module)
	if err != nil && !m.Binary {
		err = text.Locate(m.Source, err)
	}
	return module, features, err
}
