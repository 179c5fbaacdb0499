package sourcemap

import (
	"bytes"
	"encoding/json"
)

// Place is the source of the bytes from Offset on. Lines and columns count from 1, and File is empty where there is none.
type Place struct {
	Offset       int
	File         string
	Line, Column int
}

// Format returns the source map of places, which come by rising offset. Of two at one offset, the last counts.
func Format(places []Place) []byte {
	sources, numbers := []string{}, map[string]int{}
	var segments []segment
	for i, p := range places {
		if i+1 < len(places) && places[i+1].Offset == p.Offset {
			continue
		}
		at := nowhere
		if p.File != "" {
			if _, ok := numbers[p.File]; !ok {
				numbers[p.File], sources = len(sources), append(sources, p.File)
			}
			at = location{numbers[p.File], p.Line - 1, max(p.Column-1, 0), none}
		}
		if len(segments) == 0 || segments[len(segments)-1].location != at {
			segments = append(segments, segment{p.Offset, at})
		}
	}
	var list bytes.Buffer
	encoder := json.NewEncoder(&list)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(sources) // strings always encode
	m := Map{fields: map[string]json.RawMessage{"sources": bytes.TrimSpace(list.Bytes())}}
	return m.encode(segments)
}

// At returns the place of the byte at offset.
func (m *Map) At(offset int) Place {
	at := m.find(offset)
	if at.source == none {
		return Place{Offset: offset}
	}
	return Place{offset, m.sources[at.source], at.line + 1, at.column + 1}
}
