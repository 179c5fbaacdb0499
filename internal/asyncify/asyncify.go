// Package asyncify lets a module pause: a call can unwind the stack into memory, and rewind it later.
// It speaks the protocol of Binaryen's Asyncify. docs/asyncify.md describes both that and the method.
//
// A Job sees the module four times. New reads the input, to say what earlier passes must
// leave alone. Plan, Instrument and Link then run in a row, on the optimized module.
package asyncify

import (
	"fmt"
	"slices"

	"wopt/internal/display"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Options mirrors wopt.Asyncify, which documents the fields.
type Options struct {
	Imports                       []string
	IgnoreImports, IgnoreIndirect bool
	Remove, Add, Only             []string
	PropagateAdd                  bool
	Asserts, Verbose              bool
	ImportGlobals, ExportGlobals  bool
	Memory                        string
	SecondaryMemoryPages          int
}

// Features returns those that the options ask for, whatever the input uses.
func (o *Options) Features() (features wasm.Features) {
	if o.ImportGlobals || o.ExportGlobals {
		features |= wasm.FeatureMutableGlobals
	}
	if o.SecondaryMemoryPages > 0 {
		features |= wasm.FeatureMultiMemory
	}
	return features
}

// Refusal says why a module cannot be made to pause as the options ask.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error {
	return Refusal("asyncify: " + fmt.Sprintf(format, args...))
}

// Job makes one module able to pause.
type Job struct {
	*Options
	// Pinned marks, by index in the input, the functions that must be neither inlined nor merged before Plan.
	Pinned []bool
	// Watchful marks, likewise, those that are not instrumented though a call of theirs may unwind.
	// To them a callee that loops forever does return, and a table's entry is not to be inlined.
	Watchful []bool
	// Notes are for the user.
	Notes []string
	// Stuck lists the functions in which some pause traps. Link sets it.
	Stuck []string

	lists lists
	// From Plan on:
	graph   *graph
	nodes   []node
	runtime runtime
	stuck   []bool // by function
}

// New reads the lists against the input m, which it leaves as it is.
func New(c *pass.Context, m *wasm.Module, o *Options) (*Job, error) {
	j := &Job{Options: o, Pinned: make([]bool, len(m.Funcs)), Watchful: make([]bool, len(m.Funcs))}
	if err := j.readLists(m); err != nil {
		return nil, err
	}
	if len(o.Remove)+len(o.Add)+len(o.Only) == 0 && !slices.ContainsFunc(m.Funcs, isControl) {
		return j, nil
	}
	g, err := j.newGraph(c, m)
	if err != nil {
		return nil, err
	}
	for f := range nodeID(len(m.Funcs)) {
		fn := &m.Funcs[f]
		excluded := g.roles[f] != ordinary || j.lists.remove.has(fn) && g.reaches[f]
		j.Pinned[f] = j.Pinned[f] || excluded || j.lists.names(fn)
		j.Watchful[f] = excluded
		for _, callee := range g.callees.Of(f) {
			if g.isFunc(callee) && g.instruments(callee) && !g.instruments(f) {
				j.Pinned[callee], j.Watchful[f] = true, true
			}
		}
	}
	return j, nil
}

// Plan decides how each function of m is instrumented, and adds the runtime that they will call.
func (j *Job) Plan(c *pass.Context, m *wasm.Module) (err error) {
	if j.graph, err = j.newGraph(c, m); err != nil {
		return err
	}
	if err := j.survey(c, m); err != nil {
		return err
	}
	j.stuck = make([]bool, len(m.Funcs))
	return j.addRuntime(m, c.Features)
}

// Wants reports whether Instrument must see the function.
func (j *Job) Wants(f wasm.FuncIdx) bool {
	return int(f) < len(j.stuck) && (j.rewrites(nodeID(f)) || j.watches(nodeID(f)))
}

func describe(m *wasm.Module, f wasm.FuncIdx) string {
	switch fn := &m.Funcs[f]; {
	case fn.Import != nil:
		return display.Text(fn.Import.Module + "." + fn.Import.Name)
	case fn.Name != "":
		return display.Text(fn.Name)
	case fn.Origin.Known:
		return fmt.Sprint("function ", fn.Origin.Index)
	}
	return "a new function"
}
