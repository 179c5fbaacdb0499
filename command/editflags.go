package command

import (
	"cmp"
	"fmt"
	"slices"

	"wopt/command/internal/flags"
	"wopt/internal/assume"
	"wopt/internal/edit"
	"wopt/passes/pass"
	"wopt/wasm"
)

// editFlags holds the flags that change what a module does or shows.
type editFlags struct {
	edits    []string          // the names of earlyEdits, in the order given
	passArgs map[string]string // which may follow the flags that they are for
	minify   edit.Minification
	graph    string // the file that describes the host, for wasm-metadce
}

const (
	lowerMemory64   = "memory64-lowering"
	mostWebSegments = 100_000
)

// earlyEdit is an edit that comes before optimization, under the name of wasm-opt's pass.
type earlyEdit struct {
	name, alias, help string
	make              func(j *job) (edit.Edit, error)
}

var earlyEdits = []earlyEdit{
	{"post-emscripten", "", "drop the JavaScript that emcc has copied out, and bypass needless invoke_* calls", func(j *job) (edit.Edit, error) {
		return edit.PostEmscripten(j.hasPassArg("post-emscripten-side-module")), nil
	}},
	{"legalize-js-interface", "", "pass each i64 to and from the host as two halves", func(j *job) (edit.Edit, error) {
		return edit.Legalize(edit.Legalization{
			ExportOriginals: j.hasPassArg("legalize-js-interface-export-originals"),
			ExportedHelpers: j.hasPassArg("legalize-js-interface-exported-helpers"),
		}), nil
	}},
	{"fpcast-emu", "", "let indirect calls reach functions of any type", func(j *job) (edit.Edit, error) {
		var arity int
		if err := flags.Number(&arity, 0, wasm.MaxArity)(cmp.Or(j.passArgs["max-func-params"], "16")); err != nil {
			return nil, fmt.Errorf("max-func-params: %w", err)
		}
		return edit.EmulateCasts(arity), nil
	}},
	{lowerMemory64, "--table64-lowering", "make 64-bit memories and tables 32-bit", plainly(edit.LowerMemory64())},
	{"intrinsic-lowering", "", "replace call.without.effects with plain calls, as every level but -O0 does", plainly(edit.LowerIntrinsics())},
	{"limit-segments", "", "join data segments until browsers accept their number", plainly(edit.LimitSegments(mostWebSegments))},
	{"generate-dyncalls", "", "export a dynCall_* for each signature in the table", plainly(edit.DynCalls(false))},
	{"generate-i64-dyncalls", "", "the same, for the signatures with an i64", plainly(edit.DynCalls(true))},
	{"stack-check", "", "check each change of the stack pointer", func(j *job) (edit.Edit, error) {
		return edit.StackCheck(j.passArgs["stack-check-handler"]), nil
	}},
	{"safe-heap", "", "check the address and alignment of each access", func(j *job) (edit.Edit, error) {
		if j.options.Assume.Has(assume.LowMemoryUnused) {
			return edit.SafeHeap(assume.LowMemory), nil
		}
		return edit.SafeHeap(1), nil
	}},
	{"log-execution", "", "tell the host of each function, loop and return", plainly(edit.LogExecution())},
	{"instrument-locals", "", "tell the host of each use of a local", plainly(edit.LogLocals())},
	{"instrument-memory", "", "tell the host of each load and store", plainly(edit.LogMemory())},
}

func plainly(e edit.Edit) func(*job) (edit.Edit, error) {
	return func(*job) (edit.Edit, error) { return e, nil }
}

func (e *editFlags) editGroup() flags.Group {
	group := flags.Group{Title: "Edits, as in wasm-opt; they change what the module does or shows"}
	for _, row := range earlyEdits {
		group.Flags = append(group.Flags, flags.Flag{Names: "--" + row.name + " " + row.alias, Help: row.help, Set: func(string) error {
			e.addEdit(row.name)
			return nil
		}})
	}
	minify := func(name, help string, how edit.Minification) flags.Flag {
		return flags.Flag{Names: name, Help: help, Set: func(string) error {
			e.minify = max(e.minify, how)
			return nil
		}}
	}
	group.Flags = append(group.Flags,
		minify("--minify-imports", "shorten the names of imports from env and WASI, and print a map", edit.MinifyImports),
		minify("--minify-imports-and-exports", "the same, and those of exports", edit.MinifyExports),
		minify("--minify-imports-and-exports-and-modules", "the same, and take all imports from one module", edit.MinifyModules))
	return group
}

func (e *editFlags) addEdit(name string) {
	if !slices.Contains(e.edits, name) {
		e.edits = append(e.edits, name)
	}
}

func (e *editFlags) addPassArg(key, value string) {
	if e.passArgs == nil {
		e.passArgs = map[string]string{}
	}
	e.passArgs[key] = value
}

func (e *editFlags) hasPassArg(key string) bool {
	_, ok := e.passArgs[key]
	return ok
}

// sequence returns one edit that makes the named ones, or nil if there are none.
func (j *job) sequence(names []string) (edit.Edit, error) {
	var all []edit.Edit
	for _, name := range names {
		e, err := earlyEdits[slices.IndexFunc(earlyEdits, func(row earlyEdit) bool { return row.name == name })].make(j)
		if err != nil {
			return nil, err
		}
		all = append(all, func(c *pass.Context, m *wasm.Module) error {
			if err := e(c, m); err != nil {
				return fmt.Errorf("--%s: %w", name, err)
			}
			return nil
		})
	}
	return edit.Sequence(all...), nil
}
