package command

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"wopt"
	"wopt/command/internal/flags"
	"wopt/internal/match"
	"wopt/passes/pass"
	"wopt/wasm"
)

// job is what a command line that optimizes asks for.
type job struct {
	options wopt.Options
	wasmOptFlags
	editFlags
	finalizeFlags
	stages
	check  checking
	budget budget

	input, output string
	text          bool
	mapIn, mapOut string
	profile       string
	symbolMap     string
	debugFiles
	format                 format
	stats, quiet           bool
	help, version          bool
	cpuProfile, memProfile string
}

const maxWorkers = 1024

func (j *job) flags() flags.Set {
	o := &j.options
	return append(flags.Set{
		j.programGroup(),
		{Title: "Levels", Flags: []flags.Flag{
			{Names: "-O0", Help: "re-encode only", Set: j.setLevel(0, 0)},
			{Names: "-O1", Help: "quick clean-up", Set: j.setLevel(1, 0)},
			{Names: "-O2", Help: "smaller and no slower (the default)", Set: j.setLevel(2, 0)},
			{Names: "-O3 -O4", Help: "fastest output", Set: j.setLevel(3, 0)},
			{Names: "-Os -O", Help: "smallest output that is no slower", Set: j.setLevel(2, 1)},
			{Names: "-Oz", Help: "fewest bytes", Set: j.setLevel(2, 2)},
			{Names: "--compressed", Help: "with -Os or -Oz: fewest bytes after brotli or gzip", Set: flags.To(&o.Compressed, true)},
			{Names: "--profile", Value: "FILE", Help: "counts from 'wopt profile': make hot code fast and the rest small", Set: flags.String(&j.profile)},
		}},
		assumptionFlags("Assumptions; the output may do anything on a run that breaks one", &o.Assume),
		{Title: "Output", Flags: []flags.Flag{
			{Names: "-o --output", Value: "FILE", Help: "where to write; - is stdout (default: NAME.opt.wasm)", Set: flags.String(&j.output)},
			{Names: "-S --emit-text", Help: "write the text format", Set: flags.To(&j.text, true)},
			{Names: "-g --debuginfo", Help: "keep names and DWARF", Set: flags.To(&o.KeepNames, true)},
			{Names: "--separate-dwarf", Value: "FILE", Help: "write DWARF and names to a side file", Set: flags.String(&j.dwarfOut)},
			{Names: "--separate-dwarf-url", Value: "URL", Help: "where the output says that file is (default: its relative path)", Set: flags.String(&j.dwarfURL)},
			{Names: "--input-dwarf", Value: "FILE", Help: "the input's side file (default: the one that it names)", Set: flags.String(&j.dwarfIn)},
			{Names: "--input-symbol-map", Value: "FILE", Help: "the function names of a stripped input", Set: flags.String(&j.symbolMapIn)},
			{Names: "--symbol-map", Value: "FILE", Help: "write the function names to a side file", Set: flags.String(&j.symbolMap)},
			{Names: "--strip-section", Value: "PATTERN", Help: "drop custom sections; * is any text", Set: flags.Append(&o.Strip)},
			{Names: "-ism --input-source-map", Value: "FILE", Help: "the input's source map", Set: flags.String(&j.mapIn)},
			{Names: "-osm --output-source-map", Value: "FILE", Help: "where to write the output's; from DWARF if there is no -ism", Set: flags.String(&j.mapOut)},
			{Names: "-osu --output-source-map-url", Value: "URL", Help: "where the output says that its map is", Set: flags.String(&o.SourceMapURL)},
			{Names: "-q --quiet", Help: "print no summary and no progress", Set: flags.To(&j.quiet, true)},
		}},
		{Title: "A report on stdout, with sizes, the check and budgets", Flags: j.format.flags()},
		j.check.flags(),
		j.budget.flags("the output"),
		{Title: "Passes", Flags: []flags.Flag{
			{Names: "--passes", Value: "A,B", Help: "run just these; 'help' lists them, 'none' only lifts and lowers", Set: flags.List(flags.Append(&o.Passes))},
			{Names: "--skip-pass -sp", Value: "PASS[@FUNCS]", Help: "turn off a list of passes, or one for an index, a range or a name", Set: passesToSkip(&o.Skip)},
			{Names: "--no-inline", Value: "[FUNCS]", Help: "neither inline nor merge these functions", Set: j.addNoInline},
			{Names: "--allow-feature", Value: "A,B", Help: "let the output use features that the input does not", Set: featureList(&o.Allow)},
			{Names: "--limit", Value: "NAME=N", Help: "set a host's limit, such as locals=100; NAME=none lifts it", Set: flags.List(j.setLimit)},
			{Names: "-j", Value: "N", Help: "workers (default: all cores)", Set: flags.Number(&o.Workers, 1, maxWorkers)},
			{Names: "-j*", Set: flags.Number(&o.Workers, 1, maxWorkers)},
		}},
		{Title: "Looking inside", Flags: []flags.Flag{
			{Names: "--stats", Help: "print each pass's time, and how often each rule fired", Set: flags.To(&j.stats, true)},
			{Names: "--dump", Value: "FUNCS", Help: "print the IR of these functions after each pass", Set: flags.String(&o.Dump)},
			{Names: "--explain", Help: "say why each call was or was not inlined, and each switch threaded", Set: flags.To(&o.Explain, true)},
			{Names: "--verify-ir", Help: "verify the IR after each pass", Set: flags.To(&o.VerifyIR, true)},
			{Names: "--cpuprofile", Value: "FILE", Help: "write a pprof profile of wopt's own time", Set: flags.String(&j.cpuProfile)},
			{Names: "--memprofile", Value: "FILE", Help: "write a pprof profile of wopt's own allocations", Set: flags.String(&j.memProfile)},
			{Names: "--version", Help: "print the version", Set: flags.To(&j.version, true)},
			{Names: "-h --help", Help: "print this text", Set: flags.To(&j.help, true)},
		}},
	}, j.wasmOptGroups()...)
}

func (j *job) setLimit(setting string) error {
	var names []string
	for l := pass.Limit(0); l.String() != ""; l++ {
		names = append(names, l.String())
	}
	name, value, _ := strings.Cut(setting, "=")
	l, n := slices.Index(names, name), math.MaxInt
	if l < 0 {
		return fmt.Errorf("there is no limit %q%s", name, cmp.Or(match.Suggest(name, names), "; there are "+strings.Join(names, ", ")))
	}
	if value != "none" && flags.Number(&n, 0, math.MaxInt)(value) != nil {
		return fmt.Errorf("write %s=NUMBER, or %[1]s=none to lift the limit", name)
	}
	if j.options.Limits == nil {
		j.options.Limits = pass.Limits{}
	}
	j.options.Limits[pass.Limit(l)] = n
	return nil
}

// featureAliases gives wasm-opt's names for features, where they differ from ours.
var featureAliases = map[string]string{
	"simd": "simd128", "threads": "atomics", "nontrapping-float-to-int": "nontrapping-fptoint",
	"bulk-memory-opt": "bulk-memory", "typed-function-references": "function-references",
}

// featureList returns a flag's Set function that adds the listed features to p.
func featureList(p *wasm.Features) func(string) error {
	return flags.List(func(name string) error {
		feature, ok := wasm.FeatureByName(cmp.Or(featureAliases[name], name))
		if known := wasm.AllFeatures.Names(); !ok && name != "none" && name != "mvp" {
			return fmt.Errorf("there is no feature %q%s", name, cmp.Or(match.Suggest(name, known), "; there are "+strings.Join(known, ", ")))
		}
		*p |= feature.WithPrerequisites()
		return nil
	})
}

// passesToSkip splits a list of passes at its commas, but not a function's name.
func passesToSkip(p *[]string) func(string) error {
	return func(s string) error {
		if strings.Contains(s, "@") {
			return flags.Append(p)(s)
		}
		return flags.List(flags.Append(p))(s)
	}
}
