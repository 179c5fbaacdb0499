package command

import (
	"errors"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wopt/command/internal/flags"
	"wopt/command/internal/trace"
	"wopt/internal/debuginfo/dwarfinfo"
	"wopt/internal/display"
	"wopt/internal/format/input"
	"wopt/wasm"
)

const symbolizeHelp = `wopt symbolize gives each frame of a stack trace its function, file and line,
inlined frames too. It reads traces of V8, Firefox, Safari, wazero and Wasmtime.

Usage:
  wopt symbolize [flags] MODULE [TRACE]      without TRACE, it reads stdin

Examples:
  node app.js 2>&1 | wopt symbolize app.wasm
  wopt symbolize app.wasm crash.txt --dwarf builds/41/app.debug.wasm
  wopt symbolize app.wasm crash.txt --symbol-map app.symbols --source-map app.wasm.map
`

func (s *session) symbolize(args []string) error {
	var side sideFiles
	var symbolMap string
	var help bool
	set := flags.Set{{Title: "Side files", Flags: []flags.Flag{
		{Names: "--dwarf", Value: "FILE", Help: "the file from --separate-dwarf (default: the one that the module names)", Set: flags.String(&side.dwarf)},
		{Names: "--symbol-map", Value: "FILE", Help: "names for a stripped module", Set: flags.String(&symbolMap)},
		{Names: "--source-map", Value: "FILE", Help: "lines for a module without DWARF", Set: flags.String(&side.sourceMap)},
		{Names: "-h --help", Help: "print this text", Set: flags.To(&help, true)},
	}}}
	paths, rest, err := set.Parse(args)
	switch paths = append(paths, rest...); {
	case err != nil:
	case help:
		return s.printHelp(symbolizeHelp, set)
	case len(paths) == 0 || len(paths) > 2 || len(paths) == 1 && isTerminal(s.Stdin):
		err = errors.New("symbolize takes a module, and a stack trace in a file or on stdin")
	default:
		paths = append(paths, standardStream)
		err = checkPaths([]role{{"module", paths[0]}, {"trace", paths[1]}, {"DWARF file", side.dwarf}, {"symbol map", symbolMap}, {"source map", side.sourceMap}}, nil)
	}
	if err != nil {
		return usageError("wopt symbolize", err)
	}
	f, err := s.load(paths[0])
	if err != nil {
		return err
	}
	if !input.IsCore(f.data) {
		return inFile(f.path, errors.New("this is a component; give the core module that the trace is of"))
	}
	known, err := s.describe(f.path, f.data, side)
	if err != nil {
		return err
	}
	if err := s.applySymbolMap(symbolMap, []*wasm.Module{known.module}); err != nil {
		return err
	}
	return s.printTrace(paths[1], f, known)
}

func (s *session) printTrace(path string, f *file, known *description) error {
	sources := trace.Sources{Module: known.module, CodeOffset: dwarfinfo.CodeOffset(f.data), Map: known.sourceMap}
	if known.dwarf != nil {
		var err error
		if sources.DWARF, err = known.dwarf.Tracer(); err != nil {
			s.warn("shared code gets one of its places: %v", err)
		}
	}
	text, err := s.read(path)
	if err != nil {
		return err
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return inFile(path, err)
	}
	result := sources.Symbolize(string(text))
	switch {
	case result.Frames == 0:
		return inFile(path, errors.New("no line is a WebAssembly frame as V8, Firefox, Safari, wazero or Wasmtime print one"))
	case result.Foreign == result.Frames:
		return inFile(path, fmt.Errorf("no frame fits %s, so the trace is of another build or module", label(f.path)))
	case result.Foreign > 0:
		s.warn("left %s as found, for not fitting %s; is the trace of this build?", display.Count(result.Foreign, "frame"), label(f.path))
	}
	if known.dwarf == nil && known.sourceMap == nil {
		s.warn("%s has no DWARF, so no line is known; give --dwarf or --source-map", label(f.path))
	}
	s.printf("%s", result.Text)
	return nil
}
