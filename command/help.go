package command

import (
	"maps"
	"slices"
	"strings"

	"wopt"
	"wopt/command/internal/flags"
	"wopt/internal/match"
	"wopt/passes"
)

const optimizeHelp = `wopt optimizes a WebAssembly module or component, then runs the input and the
output side by side to check that they behave the same.

Usage:
  wopt [flags] FILE              optimize; FILE is binary or text, and - is stdin
  wopt check [flags] A B         compare what two modules do
  wopt record FILE -- COMMAND    record the real host, for --recording
  wopt profile [flags] FILE      count what runs, for --profile
  wopt size [flags] A [B]        show where the bytes are, or what changed
  wopt symbolize FILE [TRACE]    give a stack trace its functions, files and lines
  wopt shim DIR                  take Binaryen's place, for emcc and other toolchains

Examples:
  wopt app.wasm                                  write app.opt.wasm
  wopt app.wasm -Oz --compressed -o web.wasm     the smallest download
  wopt app.wasm -O3 -g -o app.wasm               the fastest code, with debug info, in place
  wopt app.wasm -O0 -g -S -o -                   print the module as text
  wopt app.wasm -ism app.map -osm app.opt.map    keep a source map true

Under the names wasm-opt, wasm-metadce and wasm-emscripten-finalize, wopt stands in for those tools.
WOPT_FLAGS holds flags to add to every run that optimizes.

Exit codes: 0 done, 1 the modules differ, 2 bad usage or input, 3 too little
was checked, 4 over a budget or a limit, 5 a fault in wopt.
`

func (s *session) printHelp(intro string, set flags.Set) error {
	s.printf("%s", intro)
	set.WriteHelp(s.stdout)
	return nil
}

// printVersion writes, as wasm-opt, the one line that every toolchain can parse.
func (s *session) printVersion(as program) error {
	if as == programWopt {
		s.printf("wopt %s\n", wopt.Version)
		return nil
	}
	version, err := s.binaryenVersion()
	if err == nil {
		s.printf("%s version %s (wopt %s)\n", as, version, wopt.Version)
	}
	return err
}

// printPasses lists each pass with the levels that run it.
func (s *session) printPasses() error {
	levels := map[string][]string{}
	for _, level := range []wopt.Level{wopt.O1, wopt.O2, wopt.O3, wopt.Os, wopt.Oz} {
		for _, name := range (wopt.Options{Level: level, Plugins: s.Plugins}).Pipeline() {
			levels[name] = append(levels[name], strings.TrimPrefix(level.String(), "-O"))
		}
	}
	all := passes.All()
	for _, plugin := range s.Plugins {
		all = append(all, plugin.Pass)
	}
	width := 0
	for _, p := range all {
		width = max(width, len(p.Name))
	}
	s.printf("%-*s  %-9s  %s\n", width, "Pass", "At -O", "What it does")
	for _, p := range all {
		s.printf("%-*s  %-9s  %s\n", width, p.Name, strings.Join(levels[p.Name], " "), p.Summary)
	}
	return nil
}

// suggestSubcommand returns a hint if word looks like a mistyped subcommand.
func suggestSubcommand(word string) string {
	if subcommands[word] != nil {
		return "; " + word + " must come first"
	}
	return match.Suggest(word, slices.Sorted(maps.Keys(subcommands)))
}
