package wast

import (
	"context"
	"fmt"

	"wopt/wasm"
)

// Program is a script with its valid modules loaded, ready to run many times.
type Program struct {
	// Features are those that the modules use between them.
	Features wasm.Features

	commands []Command
	modules  map[int]*wasm.Module // by command
	binaries map[int][]byte
}

// Load reads and validates the modules that the script says are valid.
func Load(script []Command) (*Program, error) {
	p := &Program{commands: script, modules: map[int]*wasm.Module{}, binaries: map[int][]byte{}}
	for i, c := range script {
		if c.Kind != Define && c.Kind != Unlinkable {
			continue
		}
		m, features, err := c.Module.Load()
		if err != nil {
			return nil, fmt.Errorf("the module at line %d: %w", c.Line, err)
		}
		p.modules[i], p.binaries[i] = m, c.Module.Source
		if !c.Module.Binary {
			p.binaries[i] = m.Encode(wasm.EncodeOptions{Names: true})
		}
		if c.Kind == Define {
			p.Features |= features
		}
	}
	return p, nil
}

// Rewrite returns p with each valid module replaced by what rewrite makes of
// its binary. The line is that of the module's command.
func (p *Program) Rewrite(rewrite func(line int, binary []byte) []byte) *Program {
	q := *p
	q.binaries = map[int][]byte{}
	for i, c := range p.commands {
		if binary, ok := p.binaries[i]; ok {
			q.binaries[i] = rewrite(c.Line, binary)
		}
	}
	return &q
}

// Engine runs programs: it is Wazero or a *Node.
type Engine interface {
	fmt.Stringer
	// run returns an outcome for each of p's commands.
	run(ctx context.Context, p *Program) ([]outcome, error)
}

// Result is the verdict on one command that ran.
type Result struct {
	Line    int
	Failure string // empty if the command ended as expected
}

// Run gives a verdict on each instantiation, call and read of a global in p.
// It returns an error if the engine could not finish the script.
func (p *Program) Run(ctx context.Context, e Engine) ([]Result, error) {
	p, err := p.withoutWide()
	if err != nil {
		return nil, err
	}
	outcomes, err := e.run(ctx, p)
	if err != nil {
		return nil, err
	}
	var results []Result
	for i, c := range p.commands {
		if c.Kind != Instantiate && c.Kind != Invoke && c.Kind != Get {
			continue
		}
		result := Result{Line: c.Line}
		if !outcomes[i].meets(c.Want) {
			what := fmt.Sprintf("%q %v", c.Name, c.Args)
			if c.Kind == Instantiate {
				what = "instantiation"
			}
			result.Failure = fmt.Sprintf("%s: got %v, want %v", what, outcomes[i], c.Want)
		}
		results = append(results, result)
	}
	return results, nil
}

// export finds what the command c uses, in the module as the script gave it.
func (p *Program) export(c Command) (m *wasm.Module, e wasm.Export, ok bool) {
	m = p.modules[p.commands[c.Target].Target]
	kind := wasm.ExternFunc
	if c.Kind == Get {
		kind = wasm.ExternGlobal
	}
	for _, e := range m.Exports {
		if e.Name == c.Name && e.Kind == kind {
			return m, e, true
		}
	}
	return m, e, false
}

// signature returns the types that pass to and from an exported function or global.
func signature(m *wasm.Module, e wasm.Export) (params, results []wasm.ValType) {
	if e.Kind == wasm.ExternGlobal {
		return nil, []wasm.ValType{m.Globals[e.Index].Type}
	}
	t := m.FuncType(wasm.FuncIdx(e.Index))
	return t.Params, t.Results
}

var numberClasses = map[wasm.ValType]Class{wasm.I32: I32, wasm.I64: I64, wasm.F32: F32, wasm.F64: F64, wasm.V128: V128}

// takeNumber reads a number or a vector from the start of words.
func takeNumber(t wasm.ValType, words []uint64) (v Value, rest []uint64) {
	v = Value{Class: numberClasses[t], Bits: [2]uint64{words[0]}}
	switch t {
	case wasm.I32, wasm.F32:
		v.Bits[0] = uint64(uint32(words[0]))
	case wasm.V128:
		v.Bits[1] = words[1]
		return v, words[2:]
	}
	return v, words[1:]
}

// hostFields are the fields of the module "spectest", which scripts may import.
const hostFields = `
	(func (export "print"))
	(func (export "print_i32") (param i32))
	(func (export "print_i64") (param i64))
	(func (export "print_f32") (param f32))
	(func (export "print_f64") (param f64))
	(func (export "print_i32_f32") (param i32 f32))
	(func (export "print_f64_f64") (param f64 f64))
	(global (export "global_i32") i32 (i32.const 666))
	(global (export "global_i64") i64 (i64.const 666))
	(global (export "global_f32") f32 (f32.const 666.6))
	(global (export "global_f64") f64 (f64.const 666.6))
	(table (export "table") 10 20 funcref)
	(memory (export "memory") 1 2)`
