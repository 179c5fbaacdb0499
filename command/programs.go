package command

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"wopt/command/internal/flags"
	"wopt/internal/edit"
)

// program is a name that the command can be called by.
type program string

const (
	programWopt     program = ""
	programWasmOpt  program = "wasm-opt"
	programMetaDCE  program = "wasm-metadce"
	programFinalize program = "wasm-emscripten-finalize"
)

// binaryenPrograms are those of Binaryen that wopt stands in for.
var binaryenPrograms = []program{programWasmOpt, programMetaDCE, programFinalize}

func (s *session) program(calledAs string) program {
	base := filepath.Base(calledAs)
	if name := program(strings.TrimSuffix(strings.ToLower(base), ".exe")); slices.Contains(binaryenPrograms, name) {
		return name
	}
	// TinyGo runs whatever file WASMOPT names.
	if calledAs == s.Getenv("WASMOPT") && base != calledAs {
		return programWasmOpt
	}
	return programWopt
}

const metaDCEHelp = `Under this name, wopt removes the exports that a host does not reach, and all that
only they need. It prints "unused: NAME" for each node of the host that nothing reaches.

Usage:
  wasm-metadce --graph-file=GRAPH FILE -o OUT

GRAPH is a JSON list of nodes. Each has a "name", and may have "reaches": [NAME, ...],
"root": true, "export": NAME, or "import": [MODULE, NAME].
The flags for output, debug information and the check are wopt's.
`

const finalizeHelp = `Under this name, wopt makes the edits that emcc asks for after linking.

Usage:
  wasm-emscripten-finalize [flags] FILE -o OUT

The flags for output and source maps are wopt's.
`

// finalizeFlags holds the flags of wasm-emscripten-finalize.
type finalizeFlags struct {
	keepsI64, noDynCalls, onlyI64DynCalls bool
	checksStack, standalone, keepsDWARF   bool
}

// programGroup returns the flags that only this program has.
func (j *job) programGroup() flags.Group {
	switch f := &j.finalizeFlags; j.program {
	case programMetaDCE:
		return flags.Group{Title: "Flags", Flags: []flags.Flag{
			{Names: "-f --graph-file", Value: "FILE", Help: "the host's graph", Set: flags.String(&j.graph)},
		}}
	case programFinalize:
		return flags.Group{Title: "Flags", Flags: []flags.Flag{
			{Names: "-bi --bigint -nj --no-legalize-javascript-ffi", Help: "leave i64 in imports and exports", Set: flags.To(&f.keepsI64, true)},
			{Names: "--no-dyncalls", Help: "add no dynCall_* export", Set: flags.To(&f.noDynCalls, true)},
			{Names: "--dyncalls-i64", Help: "add only those with an i64", Set: flags.To(&f.onlyI64DynCalls, true)},
			{Names: "--check-stack-overflow", Help: "check each change of the stack pointer", Set: flags.To(&f.checksStack, true)},
			{Names: "--standalone-wasm", Help: "need no JavaScript: add no dynCall_*, and trap on overflow", Set: flags.To(&f.standalone, true)},
			{Names: "--dwarf", Help: "with -g: keep DWARF too", Set: flags.To(&f.keepsDWARF, true)},
			{Names: "--side-module --minimize-wasm-changes", Set: flags.Ignore},
		}}
	}
	return flags.Group{}
}

func (j *job) helpText() (string, flags.Set) {
	if intro, ok := map[program]string{programMetaDCE: metaDCEHelp, programFinalize: finalizeHelp}[j.program]; ok {
		return intro, flags.Set{j.programGroup()}
	}
	return optimizeHelp, j.flags()
}

// isSideStep reports whether the command line is one of a toolchain's steps before or after
// optimizing. There emcc gives --optimize-level as a setting, not to ask for a level's passes.
func (j *job) isSideStep() bool {
	switch {
	case j.program == programMetaDCE || j.program == programFinalize:
		return true
	case j.hasO || j.hasPass || len(j.options.Passes) > 0:
		return false
	case j.minify != edit.MinifyNothing:
		return j.asWasmOpt() || j.hasLevel
	}
	return j.asWasmOpt() && !j.hasLevel && j.output == "" && (j.printFunctionMap || j.symbolMap != "")
}

// settleProgram turns the flags that only this program has into edits.
func (j *job) settleProgram() error {
	if j.program == programMetaDCE && j.graph == "" {
		return errors.New("wasm-metadce needs the host's graph: --graph-file=FILE")
	}
	if j.program != programFinalize {
		return nil
	}
	if j.checksStack {
		if j.addEdit("stack-check"); !j.standalone {
			j.addPassArg("stack-check-handler", "__handle_stack_overflow")
		}
	}
	switch {
	case j.noDynCalls || j.standalone:
	case j.onlyI64DynCalls:
		j.addEdit("generate-i64-dyncalls")
	default:
		j.addEdit("generate-dyncalls")
	}
	if !j.keepsI64 {
		j.addEdit("legalize-js-interface")
	}
	if !j.keepsDWARF {
		j.options.Strip = append(j.options.Strip, ".debug_*")
	}
	j.check.off = true // the edits are all that it does
	return nil
}
