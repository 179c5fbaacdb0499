package command

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"wopt/command/internal/atomicfile"
	"wopt/command/internal/flags"
	"wopt/command/internal/sizes"
	"wopt/internal/compressed"
	"wopt/internal/debuginfo/symbols"
	"wopt/internal/format/input"
	"wopt/wasm"
)

const sizeHelp = `wopt size shows where the bytes of a module or component are, or what changed
between two. A function's retained size is all that would go if it went.

Usage:
  wopt size [flags] A [B]

Examples:
  wopt size app.wasm --retained
  wopt size app.wasm --why 'core::fmt::write'
  wopt size old.wasm new.wasm --markdown --max-growth 2%
  wopt size app.wasm --symbol-map app.symbols --html -o size.html
`

// Above this size the best brotli takes over five seconds, so it is not the default.
const bestBrotliLimit = 2 << 20

// sizeJob is what a command line of wopt size asks for.
type sizeJob struct {
	layout       sizes.Layout
	format       format
	output       string
	symbolMaps   []string
	sourceMaps   []string
	grouping     sizes.Grouping
	why          string
	quality      int
	picksQuality bool
	budget       budget
	help         bool
}

func (j *sizeJob) flags() flags.Set {
	return flags.Set{
		{Title: "Report", Flags: []flags.Flag{
			{Names: "--top", Value: "N", Help: "rows in each table; 0 for all (default: 20)", Set: flags.Number(&j.layout.Top, 0, math.MaxInt32)},
			{Names: "--retained", Help: "sort functions by retained size", Set: flags.To(&j.layout.ByRetained, true)},
			{Names: "--group-by", Value: "WHAT", Help: "package (a crate or namespace too) or file (default: whichever says more)", Set: flags.Text(&j.grouping)},
			{Names: "--why", Value: "FUNC", Help: "print the shortest paths that keep a function alive", Set: flags.String(&j.why)},
			{Names: "--json", Help: "all of it, as JSON", Set: flags.To(&j.format, formatJSON)},
			{Names: "--markdown", Help: "the table as Markdown, for a pull request", Set: flags.To(&j.format, formatMarkdown)},
			{Names: "--html", Help: "one page with a zoomable treemap", Set: flags.To(&j.format, formatHTML)},
			{Names: "-o --output", Value: "FILE", Help: "where to write it (default: stdout)", Set: flags.String(&j.output)},
			{Names: "--symbol-map", Value: "FILE", Help: "names for a stripped module: once for the last, or once for each", Set: flags.Append(&j.symbolMaps)},
			{Names: "--source-map", Value: "FILE", Help: "files for a module without DWARF, likewise", Set: flags.Append(&j.sourceMaps)},
			{Names: "--brotli-quality", Value: "N", Help: "0 to 11 (default: 11, or 5 for a file over 2 MiB)", Set: andMark(&j.picksQuality, flags.Number(&j.quality, 0, compressed.BestBrotli))},
			{Names: "-h --help", Help: "print this text", Set: flags.To(&j.help, true)},
		}},
		j.budget.flags("the last module"),
	}
}

func (s *session) size(args []string) error {
	j := &sizeJob{layout: sizes.Layout{Top: 20}, output: standardStream}
	paths, rest, err := j.flags().Parse(args)
	if err == nil && j.help {
		return s.printHelp(sizeHelp, j.flags())
	}
	paths = append(paths, rest...)
	if err = cmp.Or(err, j.check(paths)); err != nil {
		return usageError("wopt size", err)
	}
	if j.format == formatHTML && j.output == standardStream && isTerminal(s.Stdout) {
		return usageError("wopt size", errors.New("stdout is a terminal; give -o FILE for the page"))
	}
	files := make([]*file, len(paths))
	for i, path := range paths {
		if files[i], err = s.load(path); err != nil {
			return err
		}
	}
	report, err := s.sizeReport(j, files)
	if err != nil {
		return err
	}
	last := files[len(files)-1]
	tallies, err := s.tally(&j.budget, last.data, last.features, len(files[0].data))
	if err != nil {
		return err
	}
	if err := s.write(atomicfile.File{Path: j.output, Data: report}); err != nil {
		return err
	}
	return overBudget(label(last.path), tallies)
}

func (j *sizeJob) check(paths []string) error {
	switch {
	case len(paths) == 0 || len(paths) > 2:
		return fmt.Errorf("size takes one module or two, not %d", len(paths))
	case len(j.symbolMaps) > len(paths):
		return errors.New("there are more symbol maps than modules")
	case len(j.sourceMaps) > len(paths):
		return errors.New("there are more source maps than modules")
	case j.why != "" && (len(paths) > 1 || j.format == formatHTML):
		return errors.New("--why takes one module, and does not go with --html")
	case j.budget.growth != nil && len(paths) == 1:
		return errors.New("--max-growth needs two modules")
	}
	var inputs []role
	for _, path := range paths {
		inputs = append(inputs, role{"module", path})
	}
	for _, path := range j.symbolMaps {
		inputs = append(inputs, role{"symbol map", path})
	}
	for _, path := range j.sourceMaps {
		inputs = append(inputs, role{"source map", path})
	}
	return checkPaths(inputs, []role{{"report", j.output}})
}

// sizeReport is a profile or the difference between two.
type sizeReport interface {
	Table(sizes.Layout) string
	WritePage(io.Writer) error
}

func (s *session) sizeReport(j *sizeJob, files []*file) ([]byte, error) {
	if !j.picksQuality {
		j.quality = compressed.BestBrotli
		if max(len(files[0].data), len(files[len(files)-1].data)) > bestBrotliLimit {
			j.quality = compressed.QuickBrotli
		}
	}
	profiles, err := s.profileSizes(j, files)
	if err != nil {
		return nil, err
	}
	if j.layout.Markdown = j.format == formatMarkdown; j.why != "" {
		return j.explain(profiles[0])
	}
	by, errs := sizes.Choose(j.grouping, profiles...), make([]error, len(files))
	s.progress.show("measuring", 0, 0)
	var wg sync.WaitGroup
	for i, p := range profiles {
		wg.Go(func() {
			var gzipErr, brotliErr error
			p.Group(by)
			p.BrotliQuality = j.quality
			p.Gzip, gzipErr = compressed.Gzip(s.ctx, files[i].data)
			p.Brotli, brotliErr = compressed.Brotli(s.ctx, files[i].data, j.quality)
			errs[i] = cmp.Or(gzipErr, brotliErr, p.ShareBrotli(s.ctx))
		})
	}
	wg.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	var report sizeReport = profiles[0]
	if len(profiles) == 2 {
		report = sizes.NewDiff(profiles[0], profiles[1])
	}
	switch j.format {
	case formatJSON:
		return asJSON(report), nil
	case formatHTML:
		var page bytes.Buffer
		err := report.WritePage(&page)
		return page.Bytes(), err
	}
	return []byte(report.Table(j.layout)), nil
}

func (j *sizeJob) explain(p *sizes.Profile) ([]byte, error) {
	why, err := p.Why(j.why)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.File, err)
	} else if j.format == formatJSON {
		return asJSON(why), nil
	}
	return []byte(why.Table(j.layout)), nil
}

// profileSizes measures the files, with the names and source files that their debug information gives.
func (s *session) profileSizes(j *sizeJob, files []*file) (profiles []*sizes.Profile, err error) {
	forEach := func(paths []string) []string { return append(make([]string, len(files)-len(paths)), paths...) }
	symbolMaps, sourceMaps := forEach(j.symbolMaps), forEach(j.sourceMaps)
	for i, f := range files {
		if sourceMaps[i] != "" && !input.IsCore(f.data) {
			return nil, inFile(f.path, errors.New("a source map describes a core module, and this is a component"))
		}
		known, modules := make([]*description, len(f.modules)), make([]*wasm.Module, len(f.modules))
		for k, data := range f.modules {
			if known[k], err = s.describe(f.path, data, sideFiles{sourceMap: sourceMaps[i]}); err != nil {
				return nil, err
			}
			modules[k] = known[k].module
		}
		if err := s.applySymbolMap(symbolMaps[i], modules); err != nil {
			return nil, err
		}
		p, hasFiles := sizes.NewProfile(label(f.path), len(f.data), f.features, f.modules, modules), false
		for _, fn := range p.Functions {
			fn.File = known[fn.Module].fileOf(wasm.FuncIdx(fn.Index))
			hasFiles = hasFiles || fn.File != ""
		}
		if j.grouping == sizes.ByFile && !hasFiles {
			return nil, inFile(f.path, errors.New("--group-by file needs DWARF, or a map from --source-map"))
		}
		profiles = append(profiles, p)
	}
	return profiles, nil
}

func (s *session) applySymbolMap(path string, modules []*wasm.Module) error {
	if path == "" {
		return nil
	}
	names, err := s.read(path)
	if err != nil {
		return err
	}
	if err := symbols.Apply(names, modules); err != nil {
		return inFile(path, err)
	}
	return nil
}
