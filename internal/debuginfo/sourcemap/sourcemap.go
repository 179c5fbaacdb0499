// Package sourcemap reads a module's source map and writes the map of its
// optimized form. In such a map, columns of the one line are byte offsets.
package sourcemap

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"wopt/wasm"
)

// Map is a source map of version 3.
type Map struct {
	fields   map[string]json.RawMessage // all but the mappings pass through
	segments []segment                  // by rising offset
	sources  []string
	entries  []location // of each function's entry, by input index
}

// A location is a place in a source file. Lines and columns count from zero.
type location struct {
	source       int // index in the map's sources, or none
	line, column int
	name         int // index in the map's names, or none
}

const none = -1

var nowhere = location{source: none, name: none}

// A segment gives the location of the bytes from offset to the next segment.
type segment struct {
	offset int
	location
}

// Parse reads a source map.
func Parse(data []byte) (*Map, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	var m Map
	var known struct {
		Version  int
		Sources  []string
		Names    []string
		Mappings *string
	}
	if err := cmp.Or(err, json.Unmarshal(data, &m.fields), json.Unmarshal(data, &known)); err != nil {
		return nil, fmt.Errorf("not a source map: %w", err)
	}
	if known.Version != 3 || known.Mappings == nil {
		return nil, errors.New(`not a source map: it needs "version": 3 and "mappings"`)
	}
	if m.segments, err = decodeMappings(*known.Mappings, len(known.Sources), len(known.Names)); err != nil {
		return nil, fmt.Errorf("damaged source map: %w", err)
	}
	m.sources = known.Sources
	slices.SortStableFunc(m.segments, func(a, b segment) int { return cmp.Compare(a.offset, b.offset) })
	return &m, nil
}

// find returns the location of the byte at offset.
func (m *Map) find(offset int) location {
	i := sort.Search(len(m.segments), func(i int) bool { return m.segments[i].offset > offset })
	if i == 0 {
		return nowhere
	}
	return m.segments[i-1].location
}

// Place gives the same Pos to all instructions of module that share a source
// location, so that passes can compare locations. It must precede Rewrite.
func (m *Map) Place(module *wasm.Module) error {
	m.entries = make([]location, len(module.Funcs))
	first := map[location]uint32{}
	var code wasm.Code
	for f := range module.Funcs {
		fn := &module.Funcs[f]
		if err := code.Decode(fn); err != nil {
			return err
		}
		m.entries[f] = m.find(int(fn.Offset) - 1)
		fn.Positions = make([]uint32, len(code.Instrs))
		for i, in := range code.Instrs {
			at := m.find(int(in.Pos))
			if first[at] == 0 {
				first[at] = in.Pos
			}
			fn.Positions[i] = first[at]
		}
	}
	return nil
}

// Rewrite returns the map for a new file. The instructions of rewritten hold
// their offsets in the file that m describes; written is the same module
// decoded from the new file.
func (m *Map) Rewrite(rewritten, written *wasm.Module) ([]byte, error) {
	var segments []segment
	var from, to wasm.Code
	start := 0 // of the function's size field
	for f := written.NumImports(wasm.FuncSpace); f < len(written.Funcs); f++ {
		fn := &written.Funcs[f]
		if err := cmp.Or(from.Decode(&rewritten.Funcs[f]), to.Decode(fn)); err != nil {
			return nil, err
		}
		if start == 0 {
			start = int(fn.Offset) + len(fn.Body) - fn.Size() - wasm.UnsignedSize(uint64(fn.Size()))
		}
		// Engines report a stack overflow at the entry, before the first instruction.
		last := m.entry(rewritten.Funcs[f].Origin, from.Instrs)
		segments = append(segments, segment{start, last})
		for i, in := range from.Instrs {
			// An instruction that the optimizer made up goes with the one before it.
			if at := m.find(int(in.Pos)); in.Pos != 0 && at != last {
				segments = append(segments, segment{int(to.Instrs[i].Pos), at})
				last = at
			}
		}
		start = int(fn.Offset) + len(fn.Body)
	}
	return m.encode(segments), nil
}

// entry returns the location of a function's entry. A new function takes that of its first instruction from the input.
func (m *Map) entry(origin wasm.FuncOrigin, instrs []wasm.Instr) location {
	if origin.Known {
		return m.entries[origin.Index]
	}
	if i := slices.IndexFunc(instrs, func(in wasm.Instr) bool { return in.Pos != 0 }); i >= 0 {
		return m.find(int(instrs[i].Pos))
	}
	return nowhere
}

// encode returns m with other segments. wasm-opt 121 reads the first four fields
// only in this order, needs them all, and does not undo escapes that json.Marshal would add.
func (m *Map) encode(segments []segment) []byte {
	list := func(name string) string { return cmp.Or(string(m.fields[name]), "[]") }
	out := fmt.Appendf(nil, `{"version":3,"sources":%s,"names":%s,"mappings":"%s"`, list("sources"), list("names"), encodeMappings(segments))
	for _, name := range slices.Sorted(maps.Keys(m.fields)) {
		if !slices.Contains([]string{"version", "sources", "names", "mappings"}, name) {
			key, _ := json.Marshal(name)
			out = fmt.Appendf(out, ",%s:%s", key, m.fields[name])
		}
	}
	return append(out, '}')
}
