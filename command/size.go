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
	"wopt/command/internal/compressed"
	"wopt/command/internal/flags"
	"wopt/command/internal/sizes"
	"wopt/internal/debuginfo/symbols"
	"wopt/wasm"
)

const sizeHelp = `wopt size shows where the bytes of a module or component are, or what changed
between two. A function's retained size is all that would go if it went.

Usage:
  wopt size [flags] A [B]

Examples:
  wopt size app.wasm --retained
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
	quality      int
	picksQuality bool
	budget       budget
	help         bool
}

func (j *sizeJob) flags() flags.Set {
	return flags.Set{
		{Title: "Report", Flags: []flags.Flag{
			{Names: "--top", Value: "N", Help: "functions in the table; 0 for all (default: 20)", Set: flags.Number(&j.layout.Top, 0, math.MaxInt32)},
			{Names: "--retained", Help: "sort them by retained size", Set: flags.To(&j.layout.ByRetained, true)},
			{Names: "--json", Help: "all of it, as JSON", Set: flags.To(&j.format, formatJSON)},
			{Names: "--markdown", Help: "the table as Markdown, for a pull request", Set: flags.To(&j.format, formatMarkdown)},
			{Names: "--html", Help: "one page with a zoomable treemap", Set: flags.To(&j.format, formatHTML)},
			{Names: "-o --output", Value: "FILE", Help: "where to write it (default: stdout)", Set: flags.String(&j.output)},
			{Names: "--symbol-map", Value: "FILE", Help: "names for a stripped module: once for the last, or once for each", Set: flags.Append(&j.symbolMaps)},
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
	symbolMaps := append(make([]string, len(files)-len(j.symbolMaps)), j.symbolMaps...)
	profiles, errs := make([]*sizes.Profile, len(files)), make([]error, len(files))
	s.progress.show("measuring", 0, 0)
	var wg sync.WaitGroup
	for i, f := range files {
		wg.Go(func() { profiles[i], errs[i] = s.profileSize(f, symbolMaps[i], j.quality) })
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
	j.layout.Markdown = j.format == formatMarkdown
	return []byte(report.Table(j.layout)), nil
}

func (s *session) profileSize(f *file, symbolMap string, quality int) (*sizes.Profile, error) {
	modules := make([]*wasm.Module, len(f.modules))
	for i, data := range f.modules {
		modules[i], _ = wasm.Decode(data) // load has validated it
	}
	if symbolMap != "" {
		names, err := s.read(symbolMap)
		if err != nil {
			return nil, err
		}
		if err := symbols.Apply(names, modules); err != nil {
			return nil, inFile(symbolMap, err)
		}
	}
	p := sizes.NewProfile(label(f.path), len(f.data), f.features, f.modules, modules)
	var gzipErr, brotliErr error
	p.BrotliQuality = quality
	p.Gzip, gzipErr = compressed.Gzip(s.ctx, f.data)
	p.Brotli, brotliErr = compressed.Brotli(s.ctx, f.data, quality)
	return p, cmp.Or(gzipErr, brotliErr)
}
