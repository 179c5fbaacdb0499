// Package symbols writes and reads function names in a side file. Its format
// is that of wasm-opt and Emscripten: one "index:name" line for each function.
// In a component's file, a line that starts with # opens each core module.
package symbols

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wopt/internal/display"
	"wopt/wasm"
)

// unnamedNew stands for the name of a function that the optimizer made from nameless ones.
const unnamedNew = "new"

// Format returns the side file of the modules. A function that has no name
// goes by its export or import, or else by its index in the optimizer's input.
func Format(modules []*wasm.Module) []byte {
	var b []byte
	for i, m := range modules {
		if len(modules) > 1 {
			b = fmt.Appendf(b, "# core module %d\n", i)
		}
		for f, name := range Names(m) {
			if origin := m.Funcs[f].Origin; name == "" && origin.Known {
				name = strconv.Itoa(int(origin.Index))
			} else if name == "" {
				name = unnamedNew
			}
			b = fmt.Appendf(b, "%d:%s\n", f, display.Text(name))
		}
	}
	return b
}

// Names returns each function's name, export or import, or "" if it has none.
func Names(m *wasm.Module) []string {
	names := make([]string, len(m.Funcs))
	for f, fn := range m.Funcs {
		if names[f] = fn.Name; fn.Name == "" && fn.Import != nil {
			names[f] = fn.Import.Module + "." + fn.Import.Name
		}
	}
	for _, e := range m.Exports {
		if e.Kind == wasm.ExternFunc && names[e.Index] == "" {
			names[e.Index] = e.Name
		}
	}
	return names
}

// Apply gives the functions of the modules their names from a side file.
func Apply(file []byte, modules []*wasm.Module) error {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return err
	}
	headers := 0
	for i, line := range strings.Split(string(text), "\n") {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") {
			headers++
		}
		if line == "" || line[0] == '#' {
			continue
		}
		index, name, found := strings.Cut(line, ":")
		f, err := strconv.ParseUint(index, 10, 32)
		if !found || err != nil {
			return fmt.Errorf("line %d: expected index:name", i+1)
		}
		module := max(headers-1, 0)
		if module >= len(modules) || f >= uint64(len(modules[module].Funcs)) {
			return fmt.Errorf("line %d: the module has no function %d, so these are another module's names", i+1, f)
		}
		modules[module].Funcs[f].Name = name
	}
	return nil
}

// Borrow gives the functions of m that have no name those of its side file, if that is a whole module.
func Borrow(m *wasm.Module, side []byte) {
	full, err := wasm.Decode(side)
	for f := 0; err == nil && len(full.Funcs) == len(m.Funcs) && f < len(m.Funcs); f++ {
		m.Funcs[f].Name = cmp.Or(m.Funcs[f].Name, full.Funcs[f].Name)
	}
}

// Loses reports whether a quarter or more of the lines of old hold a name that next lacks.
// Fewer may be just exports and imports that have gone since an earlier build.
func Loses(old, next []byte) bool {
	kept := map[string]bool{}
	for _, name := range listed(next) {
		kept[name] = true
	}
	names, lost := listed(old), 0
	for _, name := range names {
		if !kept[name] && name != unnamedNew && strings.Trim(name, "0123456789") != "" {
			lost++
		}
	}
	return lost > 0 && 4*lost >= len(names)
}

func listed(file []byte) (names []string) {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	for line := range strings.Lines(string(text)) {
		index, name, found := strings.Cut(strings.TrimSpace(line), ":")
		if _, err := strconv.ParseUint(index, 10, 32); found && err == nil {
			names = append(names, name)
		}
	}
	return names
}

// Covers reports whether a side file has as many lines as m has functions.
func Covers(file []byte, m *wasm.Module) bool { return len(listed(file)) == len(m.Funcs) }
