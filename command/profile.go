package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"wopt/check"
	"wopt/command/internal/atomicfile"
	"wopt/command/internal/flags"
	"wopt/internal/display"
	"wopt/internal/format/profiledata"
	"wopt/wasm"
)

const profileHelp = `wopt profile runs a recording, a WASI command or a scenario, and saves how often
each function and block ran. With --profile=FILE, wopt then makes the hot code fast
and the rest small. The host is that of 'wopt check': what is printed is dropped.

Usage:
  wopt profile [flags] FILE [-- program arguments]

Examples:
  wopt profile app.wasm --stdin typical.json -- --pretty    write app.profile.json
  wopt profile lib.wasm --recording lib.recording           replay a real host
  wopt profile lib.wasm --scenario calls.json -o lib.json
  wopt app.wasm -Os --profile app.profile.json              use the counts
`

// profileJob is what a command line of wopt profile asks for.
type profileJob struct {
	comparison
	output      string
	quiet, help bool
}

func (j *profileJob) flags() flags.Set {
	return flags.Set{
		{Title: "What to run", Flags: append(j.runFlags("calls and runs to make"), j.moduleFlag("run this core module of a component"))},
		{Title: "Output", Flags: []flags.Flag{
			{Names: "-o --output", Value: "FILE", Help: "where to write; - is stdout (default: NAME.profile.json)", Set: flags.String(&j.output)},
			{Names: "-q --quiet", Help: "print no summary and no progress", Set: flags.To(&j.quiet, true)},
			{Names: "-h --help", Help: "print this text", Set: flags.To(&j.help, true)},
		}},
	}
}

func (s *session) profile(args []string) error {
	j := &profileJob{}
	paths, programArgs, err := j.flags().Parse(args)
	j.options.WASI.Args = programArgs
	switch {
	case err != nil:
	case j.help:
		return s.printHelp(profileHelp, j.flags())
	case len(paths) != 1:
		err = fmt.Errorf("profile takes one module, not %d; a program's arguments go after --", len(paths))
	default:
		j.output = cmp.Or(j.output, beside(paths[0], ".profile.json"))
		err = checkPaths(j.inputs(role{"module", paths[0]}), []role{{"profile", j.output}})
	}
	if err != nil {
		return usageError("wopt profile", err)
	}
	if j.quiet {
		s.progress.turnOff()
	}
	f, err := s.load(paths[0])
	if err != nil {
		return err
	}
	if err := s.prepare(&j.comparison); err != nil {
		return err
	}
	return s.runProfile(j, f)
}

func (s *session) runProfile(j *profileJob, f *file) error {
	module, err := j.pick(f.modules)
	if err != nil {
		return inFile(f.path, err)
	}
	data, warnings, err := check.Profile(s.ctx, module, j.options)
	if err != nil {
		return inFile(f.path, err)
	}
	for _, warning := range warnings {
		s.warn("%s", warning)
	}
	if err := s.write(atomicfile.File{Path: j.output, Data: data}); err != nil || j.quiet {
		return err
	}
	stored, err := profiledata.Parse(data)
	if err == nil && j.output != standardStream {
		s.say("%s -> %s: %s ran", label(f.path), j.output, display.Count(len(stored.Functions), "function"))
	}
	return err
}

// pick returns the core module to run. Of several, that is the one that is a WASI command.
func (j *profileJob) pick(modules [][]byte) ([]byte, error) {
	if j.picksModule && j.module >= len(modules) {
		return nil, errNoModule(j.module, len(modules))
	}
	if j.picksModule || len(modules) == 1 {
		return modules[j.module], nil
	}
	commands := slices.DeleteFunc(slices.Clone(modules), func(module []byte) bool {
		m, err := wasm.Decode(module)
		return err != nil || !slices.ContainsFunc(m.Exports, func(e wasm.Export) bool { return e.Name == "_start" })
	})
	if len(commands) != 1 {
		return nil, errors.New("a profile is of one core module of a component; say which with --module")
	}
	return commands[0], nil
}
