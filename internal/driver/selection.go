package driver

import (
	"strconv"
	"strings"

	"wopt/internal/match"
	"wopt/wasm"
)

// selection says which functions of the input an option chose.
type selection []bool

func (s selection) has(origin wasm.FuncOrigin) bool {
	return origin.Known && int(origin.Index) < len(s) && s[origin.Index]
}

func (s selection) add(origin wasm.FuncOrigin) {
	if origin.Known && int(origin.Index) < len(s) {
		s[origin.Index] = true
	}
}

// selectFuncs returns the functions of m that one of the patterns names.
func selectFuncs(m *wasm.Module, patterns ...string) selection {
	chosen := make(selection, len(m.Funcs))
	for _, pattern := range patterns {
		if first, last, ok := parseRange(pattern); ok {
			for f := first; f <= last && f < uint64(len(chosen)); f++ {
				chosen[f] = true
			}
			continue
		}
		for f := range m.Funcs {
			chosen[f] = chosen[f] || match.Wildcard(pattern, m.Funcs[f].Name)
		}
		for _, e := range m.Exports {
			if e.Kind == wasm.ExternFunc && m.Funcs[e.Index].Name == "" && match.Wildcard(pattern, e.Name) {
				chosen[e.Index] = true
			}
		}
	}
	return chosen
}

// parseRange reads "7" or "7-9".
func parseRange(s string) (first, last uint64, ok bool) {
	from, to, isRange := strings.Cut(s, "-")
	if !isRange {
		to = from
	}
	first, errFirst := strconv.ParseUint(from, 10, 32)
	last, errLast := strconv.ParseUint(to, 10, 32)
	return first, last, errFirst == nil && errLast == nil
}

// skipped returns, by pass, the functions that Options.Skip keeps from it.
func (o *Options) skipped(m *wasm.Module) map[string]selection {
	patterns := map[string][]string{}
	for _, entry := range o.Skip {
		if name, funcs, some := strings.Cut(entry, "@"); some {
			patterns[name] = append(patterns[name], funcs)
		} else if name == SSAStage {
			patterns[name] = append(patterns[name], "*")
		}
	}
	chosen := map[string]selection{}
	for name, funcs := range patterns {
		chosen[name] = selectFuncs(m, funcs...)
	}
	return chosen
}

// pinned returns the test for Options.NoInline, NoInlineAbove and the frames that the program itself looks at, or nil if there are none.
func (o *Options) pinned(m *wasm.Module) func(fn *wasm.Func) bool {
	watched := watchedFrames(m)
	if len(o.NoInline) == 0 && o.NoInlineAbove <= 0 && watched == nil {
		return nil
	}
	chosen := selectFuncs(m, o.NoInline...)
	var code wasm.Code
	for f := range m.Funcs {
		if fn := &m.Funcs[f]; o.NoInlineAbove > 0 && len(fn.Body) > o.NoInlineAbove && code.Decode(fn) == nil {
			chosen[f] = chosen[f] || len(code.Instrs)-1 > o.NoInlineAbove
		}
	}
	return func(fn *wasm.Func) bool { return chosen.has(fn.Origin) || watched.has(fn.Origin) }
}
