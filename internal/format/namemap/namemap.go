// Package namemap writes and reads the list of minified imports and exports, in
// both of wasm-opt's forms: "OLD => NEW" lines, and the JSON of version 129 on.
package namemap

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wopt/internal/display"
	"wopt/internal/format/jsonfile"
	"wopt/wasm"
)

// FirstJSONVersion is the first version of wasm-opt that prints JSON.
const FirstJSONVersion = 129

// OneModule is where all imports come from once modules are minified. Neither form says whether they were.
const OneModule = "a"

const arrow = " => "

// Map lists the names that have changed.
type Map struct {
	Imports []Import
	Exports []Export
}

// Import is a renamed import. Module is the one that it came from before.
type Import struct{ Module, Old, New string }

// Export is a renamed export.
type Export struct{ Old, New string }

// Text returns a line for each name. An import and an export that share both names share a line.
func (m *Map) Text() (text []byte) {
	written := map[Export]bool{}
	write := func(name Export) {
		if !written[name] {
			written[name], text = true, append(text, display.Text(name.Old)+arrow+name.New+"\n"...)
		}
	}
	for _, i := range m.Imports {
		write(Export{i.Old, i.New})
	}
	for _, e := range m.Exports {
		write(e)
	}
	return text
}

type jsonMap struct {
	Imports [][3]string `json:"imports"`
	Exports [][2]string `json:"exports"`
}

// JSON returns an object with a list of [module, old, new] and a list of [old, new].
func (m *Map) JSON() []byte {
	lists := jsonMap{[][3]string{}, [][2]string{}}
	for _, i := range m.Imports {
		lists.Imports = append(lists.Imports, [3]string{i.Module, i.Old, i.New})
	}
	for _, e := range m.Exports {
		lists.Exports = append(lists.Exports, [2]string{e.Old, e.New})
	}
	data, _ := json.Marshal(lists) // strings always marshal
	return append(jsonfile.Escape(data), '\n')
}

// Parse reads either form. A line of text does not say what it renames, so it goes for all that has the name in before.
func Parse(file []byte, before *wasm.Module) (*Map, error) {
	file, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(file), []byte("{")) {
		return parseJSON(file)
	}
	short := map[string]string{}
	for i, line := range strings.Split(string(file), "\n") {
		if line = strings.TrimRight(line, " \t\r"); line == "" {
			continue
		}
		at := strings.LastIndex(line, arrow)
		if at < 0 {
			return nil, fmt.Errorf("line %d is not OLD => NEW", i+1)
		}
		short[line[:at]] = line[at+len(arrow):]
	}
	m := &Map{}
	for _, from := range Imports(before) {
		if name, ok := short[display.Text(from.Name)]; ok {
			m.Imports = append(m.Imports, Import{from.Module, from.Name, name})
		}
	}
	for _, e := range before.Exports {
		if name, ok := short[display.Text(e.Name)]; ok {
			m.Exports = append(m.Exports, Export{e.Name, name})
		}
	}
	return m, nil
}

func parseJSON(file []byte) (*Map, error) {
	var lists jsonMap
	if err := jsonfile.DecodeForeign(file, &lists); err != nil {
		return nil, fmt.Errorf("it is not a map of names: %w", err)
	}
	if lists.Imports == nil && lists.Exports == nil {
		return nil, errors.New(`it is not a map of names: it has neither "imports" nor "exports"`)
	}
	m := &Map{}
	for _, i := range lists.Imports {
		m.Imports = append(m.Imports, Import{i[0], i[1], i[2]})
	}
	for _, e := range lists.Exports {
		m.Exports = append(m.Exports, Export{e[0], e[1]})
	}
	return m, nil
}

// Imports returns the names of all of m's imports.
func Imports(m *wasm.Module) (all []*wasm.Import) {
	for kind := wasm.ExternFunc; kind <= wasm.ExternTag; kind++ {
		for i := range uint32(m.NumImports(kind.Space())) {
			all = append(all, m.ImportOf(kind.Space(), i))
		}
	}
	return all
}
