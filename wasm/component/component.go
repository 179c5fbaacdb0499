// Package component reaches the core modules inside a WebAssembly component.
// It reads only the framing of sections, and copies all else as it stands.
package component

import (
	"encoding/binary"
	"fmt"

	"wopt/wasm"
)

// MaxNesting bounds the depth of components within a component.
const MaxNesting = 100

const (
	headerSize    = 8
	versionOffset = 4
	version       = 0x0d

	moduleSection    = 1
	componentSection = 4
	lastSection      = 12

	maxSizeLength = 5 // of a section's size, in bytes

	adviceDamaged = "the file is damaged, so build or fetch it again"
)

// Is reports whether data starts like a component.
func Is(data []byte) bool { return wasm.IsComponent(data) }

// Rewrite returns the component data with each core module, those of nested
// components too, replaced by what rewrite returns for it. It calls rewrite in
// the order of the file, with each module's offset in data, and only once the
// framing of the whole file is known to be sound. An error is either rewrite's
// own or a *wasm.Error.
func Rewrite(data []byte, rewrite func(module []byte, offset int) ([]byte, error)) ([]byte, error) {
	if err := walk(data, func(piece) error { return nil }); err != nil {
		return nil, err
	}
	open := [][]byte{nil} // the output of each component that has not ended yet
	err := walk(data, func(p piece) error {
		last := len(open) - 1
		switch contents := data[p.start:p.end:p.end]; p.kind {
		case verbatim:
			open[last] = append(open[last], contents...)
		case coreModule:
			module, err := rewrite(contents, p.start)
			if err != nil {
				return err
			}
			open[last] = appendSection(open[last], moduleSection, module)
		case nestedStart:
			open = append(open, nil)
		case nestedEnd:
			open[last-1] = appendSection(open[last-1], componentSection, open[last])
			open = open[:last]
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return open[0], nil
}

func appendSection(b []byte, id byte, contents []byte) []byte {
	return append(binary.AppendUvarint(append(b, id), uint64(len(contents))), contents...)
}

type pieceKind uint8

const (
	verbatim pieceKind = iota
	coreModule
	nestedStart
	nestedEnd
)

// piece is a range of the file, or the start or end of a nested component.
type piece struct {
	kind       pieceKind
	start, end int
}

// walk shows visit each piece of the component data, up to the first error.
func walk(data []byte, visit func(piece) error) error {
	if len(data) > wasm.MaxFileSize {
		return pastLimit(0, "bytes in the file", wasm.MaxFileSize)
	}
	w := walker{data: data, visit: visit}
	err := w.enter(len(data))
	for err == nil && (w.pos < len(data) || len(w.ends) > 1) {
		if last := len(w.ends) - 1; w.pos == w.ends[last] {
			w.ends = w.ends[:last]
			err = visit(piece{kind: nestedEnd})
		} else {
			err = w.section(w.ends[last])
		}
	}
	return err
}

type walker struct {
	data  []byte
	pos   int
	ends  []int // of the components around pos
	visit func(piece) error
}

// enter reads the header of the component that lies between pos and end.
func (w *walker) enter(end int) error {
	start := w.pos
	if !Is(w.data[start:end]) {
		return &wasm.Error{Offset: start, Cause: "a component should start here, but its header is missing", Advice: adviceDamaged}
	}
	if found := binary.LittleEndian.Uint16(w.data[start+versionOffset:]); found != version {
		return &wasm.Error{
			Offset: start + versionOffset,
			Cause:  fmt.Sprintf("the component has version %d of the format, and only version %d is supported", found, version),
			Advice: "build it with a toolchain for WASI 0.2 or 0.3",
		}
	}
	if len(w.ends) > MaxNesting {
		return pastLimit(start, "nested components", MaxNesting)
	}
	w.pos, w.ends = start+headerSize, append(w.ends, end)
	return w.visit(piece{verbatim, start, w.pos})
}

// section reads a section of the component that ends at limit.
func (w *walker) section(limit int) error {
	start, id := w.pos, w.data[w.pos]
	size, n := binary.Uvarint(w.data[start+1 : limit])
	payload := start + 1 + n
	switch {
	case id > lastSection:
		return &wasm.Error{Offset: start, Cause: fmt.Sprintf("malformed component section id %d", id), Advice: adviceDamaged}
	case n < 0 || n > maxSizeLength:
		return &wasm.Error{Offset: start + 1, Cause: "integer representation too long", Advice: adviceDamaged}
	case n == 0 || size > uint64(limit-payload):
		if len(w.ends) > 1 {
			return &wasm.Error{Offset: start, Cause: "a section runs past the end of its nested component", Advice: adviceDamaged}
		}
		return &wasm.Error{
			Offset: start,
			Cause:  "unexpected end of file in a section of the component",
			Advice: "the file is cut short, so build or fetch it again",
		}
	}
	end := payload + int(size)
	if id == componentSection {
		w.pos = payload
		if err := w.visit(piece{kind: nestedStart}); err != nil {
			return err
		}
		return w.enter(end)
	}
	if w.pos = end; id == moduleSection {
		return w.visit(piece{coreModule, payload, end})
	}
	return w.visit(piece{verbatim, start, end})
}

func pastLimit(offset int, what string, limit int) error {
	return &wasm.Error{
		Offset: offset,
		Cause:  fmt.Sprintf("too many %s: the limit is %d", what, limit),
		Advice: "make the component smaller in this respect",
	}
}
