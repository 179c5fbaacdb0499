// Package symbols writes and reads function names in a side file. Its format
// is that of wasm-opt and Emscripten: one "index:name" line for each function.
// In a component's file, a line that starts with # opens each core module.
package symbols

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wopt/internal/display"
	"wopt/wasm"
)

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
				name = "new"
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
