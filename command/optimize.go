package command

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"wopt"
	"wopt/check"
	"wopt/command/internal/atomicfile"
	"wopt/internal/debuginfo/symbols"
	"wopt/internal/format/input"
	"wopt/wasm"
	"wopt/wasm/text"
)

// optimize is the command without a subcommand.
func (s *session) optimize(args []string, as program) error {
	j := &job{wasmOptFlags: wasmOptFlags{program: as}}
	j.check.options.Effort = check.Quick
	files, err := j.parse(args, s.Getenv("WOPT_FLAGS"))
	switch {
	case err != nil:
		return usageError("wopt", err)
	case j.help:
		return s.printHelp(j.helpText())
	case j.version:
		return s.printVersion(as)
	case slices.Contains(j.options.Passes, "help"):
		return s.printPasses()
	}
	if err := s.settle(j, files); err != nil {
		return usageError("wopt", err)
	}
	if s.ownsProcess && j.memProfile == "" {
		runtime.MemProfileRate = 0
	}
	return withProfiles(j, func() error { return s.run(j) })
}

// parse applies the command line, then the flags of the environment, and returns the files named.
func (j *job) parse(args []string, extra string) ([]string, error) {
	// In wasm-opt, the word after a pass is never its value. wopt takes it for one where the line makes no sense otherwise.
	trial := job{wasmOptFlags: j.wasmOptFlags}
	if files, rest, _ := trial.flags().Parse(args); len(files)+min(len(rest), 1) > 1 || trial.bareNoInline && !trial.noInlineArg {
		args = attachValues(args)
	}
	files, rest, err := j.flags().Parse(args)
	if err != nil {
		return nil, err
	}
	// A toolchain calls several times for one module, and the environment's flags are for the call that optimizes.
	receiver := j
	if j.sideStep = j.isSideStep(); j.sideStep {
		receiver = &job{}
	}
	stray, strayRest, err := receiver.flags().Parse(attachValues(strings.Fields(extra)))
	j.check.off = j.check.off || receiver.check.off
	if stray = append(stray, strayRest...); len(stray) > 0 {
		err = fmt.Errorf("%q is not a flag", stray[0])
	}
	if err != nil {
		return nil, fmt.Errorf("in WOPT_FLAGS: %w", err)
	}
	if len(files) == 0 && len(rest) > 0 {
		files, rest = rest[:1], rest[1:]
	}
	j.check.options.WASI.Args, j.check.options.Assume = rest, j.options.Assume
	return files, nil
}

// settle fills in the defaults, and refuses flags that do not go together.
func (s *session) settle(j *job, files []string) error {
	o := &j.options
	o.Level, o.NoInlineAbove = j.level(), j.inlineLimit()
	if j.sideStep {
		o.Level, j.quiet = wopt.O0, j.quiet || j.asWasmOpt()
	}
	if err := j.settleEdits(); err != nil {
		return err
	}
	o.Plugins, o.Skip = s.Plugins, s.translateSkips(j)
	o.Prove, o.RequireProof = j.check.proves, j.check.requiresProof
	o.Log, o.Progress = s.Stderr, s.progress.show
	if j.quiet || o.Dump != "" || o.Explain {
		s.progress.turnOff()
	}
	switch {
	case len(files) == 1:
		j.input = files[0]
	case len(files) > 1:
		return fmt.Errorf("one input at a time, not %s%s", strings.Join(files, " and "), suggestSubcommand(files[0]))
	case j.asWasmOpt() && !isTerminal(s.Stdin):
		j.input = standardStream
	default:
		return errors.New("no input file")
	}
	if !j.asWasmOpt() {
		j.output = cmp.Or(j.output, j.defaultOutput())
	}
	switch {
	case j.output == standardStream && !j.text && isTerminal(s.Stdout):
		return errors.New("stdout is a terminal; give -o FILE, or -S for text")
	case j.bareNoInline && !j.noInlineArg:
		return errors.New("--no-inline needs a value: --no-inline=FUNCS")
	case j.check.off && j.check.required:
		return errors.New("--require-check does not go with --no-check")
	case j.check.off && j.check.leastCoverage > 0:
		return errors.New("--min-coverage does not go with --no-check")
	case j.dwarfOut != "" && j.text:
		return errors.New("DWARF holds byte offsets, so --separate-dwarf does not go with -S")
	case j.dwarfURL != "" && j.dwarfOut == "":
		return errors.New("--separate-dwarf-url needs --separate-dwarf")
	case j.mapOut != "" && j.text:
		return errors.New("a source map holds byte offsets, so -osm does not go with -S")
	}
	return checkPaths(
		j.check.inputs(
			role{"module", j.input}, role{"source map", j.mapIn}, role{"profile", j.profile},
			role{"DWARF file", j.dwarfIn}, role{"symbol map", j.symbolMapIn}, role{"graph", j.graph}),
		[]role{
			{"module", j.output}, {"source map", j.mapOut}, {"symbol map", j.symbolMap}, {"function map", j.functionMapPath()},
			{"DWARF file", j.dwarfOut}, {"saved scenario", j.check.saveTo}, {"CPU profile", j.cpuProfile}, {"memory profile", j.memProfile},
			{"report", j.reportPath()}, {"list of names", j.namesPath()},
		})
}

func (j *job) functionMapPath() string {
	if j.printFunctionMap && j.symbolMap != standardStream {
		return standardStream
	}
	return ""
}

func (j *job) reportPath() string {
	if j.format != formatText {
		return standardStream
	}
	return ""
}

func (j *job) defaultOutput() string {
	if j.text {
		return beside(j.input, ".opt.wat")
	}
	return beside(j.input, ".opt.wasm")
}

// beside returns the path of an output that is named after a module. What comes from stdin goes to stdout.
func beside(module, ending string) string {
	if module == standardStream {
		return standardStream
	}
	if ext := filepath.Ext(module); ext == ".wasm" || ext == ".wat" {
		module = strings.TrimSuffix(module, ext)
	}
	return module + ending
}

func (s *session) run(j *job) error {
	data, err := s.read(j.input)
	if err != nil {
		return err
	}
	if err := s.readDebugFiles(j, data); err != nil {
		return err
	}
	if err := s.readAsyncify(j); err != nil {
		return err
	}
	if j.profile != "" {
		if j.options.Profile, err = s.read(j.profile); err != nil {
			return err
		}
	}
	if err := s.prepare(&j.check.comparison); err != nil {
		return err
	}
	if err := j.check.recordingsFit(data); err != nil {
		return inFile(j.input, err)
	}
	out, err := s.produceEdited(j, data)
	if err != nil {
		if out != nil {
			s.printJobReport(j.format, newJobReport(j, out))
		}
		return j.locate(err)
	}
	return s.deliver(j, out)
}

// deliver writes what a job has made, if the check has shown as much as was asked for.
func (s *session) deliver(j *job, out *outcome) (err error) {
	if j.emitModuleName && !j.options.KeepNames && input.IsCore(out.Output) {
		out.Output = withModuleName(out.Output, out.Modules[0].Module.Name)
	}
	var features wasm.Features
	for _, m := range out.Modules {
		features |= m.Features
	}
	report := newJobReport(j, out)
	if err := s.measureDownload(j, out, report); err != nil {
		return err
	}
	if report.Budgets, err = s.tally(&j.budget, out.Output, features, len(out.input)); err != nil {
		return err
	}
	if err := j.check.demand(report.Check); err != nil {
		s.printJobReport(j.format, report)
		return inFile(j.input, err)
	}
	files, err := j.files(out.Result)
	if err != nil {
		return err
	}
	if j.namesPath() != "" {
		files = append(files, atomicfile.File{Path: j.namesPath(), Data: out.names})
	}
	if err := s.write(files...); err != nil {
		return err
	}
	report.Written = j.output != ""
	s.summarize(j, out, report)
	s.printJobReport(j.format, report)
	return overBudget("the output", report.Budgets)
}

// locate says which file or flag an error of the optimizer is about.
func (j *job) locate(err error) error {
	if _, ok := errors.AsType[*wopt.OptionError](err); ok {
		return usageError("wopt", err)
	}
	if _, ok := errors.AsType[*wopt.SourceMapError](err); ok && j.mapIn != "" {
		return inFile(j.mapIn, err)
	}
	if _, ok := errors.AsType[*wopt.ProfileError](err); ok {
		return inFile(j.profile, err)
	}
	if _, ok := errors.AsType[*wopt.ProofError](err); ok {
		err = fail(exitInconclusive, "%v\nNothing was written, because of --require-proof", err)
	}
	if _, ok := errors.AsType[*wopt.LimitError](err); ok {
		err = fail(exitOverBudget, "cannot get within --limit: %v\nNothing was written", err)
	}
	return inFile(j.input, err)
}

// files returns all that the job writes.
func (j *job) files(result *wopt.Result) ([]atomicfile.File, error) {
	var files []atomicfile.File
	add := func(path string, data []byte) {
		if path != "" {
			files = append(files, atomicfile.File{Path: path, Data: data})
		}
	}
	output := result.Output
	if j.text && j.output != "" {
		var err error
		if output, err = asText(output); err != nil {
			return nil, inFile(j.input, err)
		}
	}
	add(j.output, output)
	add(j.mapOut, result.SourceMap)
	add(j.dwarfOut, result.DebugFile)
	if j.symbolMap != "" || j.printFunctionMap {
		var modules []*wasm.Module
		for _, m := range result.Modules {
			modules = append(modules, m.Module)
		}
		names := symbols.Format(modules)
		if err := j.keepsNames(names); err != nil {
			return nil, err
		}
		add(j.symbolMap, names)
		add(j.functionMapPath(), names)
	}
	return files, nil
}

func asText(binary []byte) ([]byte, error) {
	if !input.IsCore(binary) {
		return nil, errors.New("-S prints only core modules, and this is a component")
	}
	m, err := wasm.Decode(binary)
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	err = text.Print(&b, m)
	return b.Bytes(), err
}
