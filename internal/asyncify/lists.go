package asyncify

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"wopt/internal/display"
	"wopt/internal/match"
	"wopt/wasm"
)

// lists holds the functions that the user's lists name.
type lists struct{ remove, add, only listed }

// listed marks functions by their index in the input.
type listed []bool

func (l listed) has(fn *wasm.Func) bool {
	return fn.Origin.Known && int(fn.Origin.Index) < len(l) && l[fn.Origin.Index]
}

// names reports whether the user asked for fn to be instrumented. Its indirect calls then always count.
func (l *lists) names(fn *wasm.Func) bool { return l.add.has(fn) || l.only.has(fn) }

func (j *Job) readLists(m *wasm.Module) (err error) {
	if len(j.Only) > 0 && len(j.Remove)+len(j.Add) > 0 {
		return refuse("the only-list does not go with an add-list or a remove-list")
	}
	names := make([]string, len(m.Funcs))
	for _, e := range slices.Backward(m.Exports) {
		if e.Kind == wasm.ExternFunc {
			names[e.Index] = e.Name
		}
	}
	for f := range names {
		names[f] = cmp.Or(m.Funcs[f].Name, names[f])
	}
	if j.lists.remove, err = j.readList(m, names, "remove-list", j.Remove); err != nil {
		return err
	}
	if j.lists.add, err = j.readList(m, names, "add-list", j.Add); err != nil {
		return err
	}
	for f := range wasm.FuncIdx(len(m.Funcs)) {
		if j.lists.add[f] && j.lists.remove[f] {
			return refuse("%s is in both the add-list and the remove-list", describe(m, f))
		}
	}
	j.lists.only, err = j.readList(m, names, "only-list", j.Only)
	return err
}

func (j *Job) readList(m *wasm.Module, names []string, title string, patterns []string) (listed, error) {
	chosen, byName := make(listed, len(names)), map[string][]wasm.FuncIdx{}
	for f := 0; f < len(names) && len(patterns) > 0; f++ {
		byName[names[f]] = append(byName[names[f]], wasm.FuncIdx(f))
	}
	for _, written := range patterns {
		pattern := unescape(written)
		found := byName[pattern]
		if strings.Contains(pattern, "*") {
			found = nil
			for f := m.NumImports(wasm.FuncSpace); f < len(names); f++ {
				if match.Wildcard(pattern, names[f]) {
					found = append(found, wasm.FuncIdx(f))
				}
			}
		}
		if len(found) == 0 {
			j.Notes = append(j.Notes, fmt.Sprintf("asyncify: no function matches %s in the %s", display.Text(written), title))
		}
		for _, f := range found {
			if m.Funcs[f].Import != nil {
				return nil, refuse("%s in the %s is an import; those go in asyncify-imports", display.Text(written), title)
			}
			chosen[f] = true
		}
	}
	return chosen, nil
}

var escape = regexp.MustCompile(`\\[0-9a-fA-F]{2}`)

// unescape undoes the spelling in which wasm-opt prints names, such as f\28int\29.
func unescape(name string) string {
	return escape.ReplaceAllStringFunc(name, func(s string) string {
		b, _ := hex.DecodeString(s[1:]) // the pattern admits only hex digits
		return string(b)
	})
}

// importPauses reports whether the options let the import pause.
func (o *Options) importPauses(from *wasm.Import) bool {
	if len(o.Imports) == 0 {
		return !o.IgnoreImports
	}
	return slices.ContainsFunc(o.Imports, func(pattern string) bool { return match.Wildcard(pattern, from.Module+"."+from.Name) })
}
