package main

import (
	"bytes"
	"errors"
	"os"
	"strings"

	"github.com/andybalholm/brotli"

	"wopt/internal/format/section"
	"wopt/wasm"
)

const brotliLevel = 9

// sizes are those of a module without its custom sections.
type sizes struct{ bytes, code, brotli float64 }

// strippedSizes returns all but the brotli size, which takes time, and the bytes to compress.
func strippedSizes(path string) (sizes, []byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return sizes{}, nil, err
	}
	data = section.Filter(data, func(string) bool { return false })
	s := sizes{bytes: float64(len(data)), brotli: noFigure}
	for _, part := range section.Split(data) {
		if part.ID == wasm.CodeSection {
			s.code = float64(len(part.Payload))
		}
	}
	return s, data, nil
}

func sizesOf(path string) (sizes, error) {
	s, data, err := strippedSizes(path)
	if err != nil {
		return s, err
	}
	var packed bytes.Buffer
	w := brotli.NewWriterLevel(&packed, brotliLevel)
	_, err = w.Write(data)
	err = errors.Join(err, w.Close())
	s.brotli = float64(packed.Len())
	return s, err
}

func codeSize(path string) (float64, error) {
	s, _, err := strippedSizes(path)
	return s.code, err
}

func (r record) sizes(prefix string) sizes {
	return sizes{r.number(prefix + "_bytes"), r.number(prefix + "_code"), r.number(prefix + "_brotli")}
}

// otherSizes returns the sizes of the other side, from the baseline where it has them.
func (b *bench) otherSizes(m *module, level string) (sizes, error) {
	if m.baseline != nil && !b.live {
		switch {
		case b.against == "input":
			return m.baseline.sizes("in"), nil
		case b.against == "wasm-opt" && (peerLevel(level) == "-Oz" || !isRun(m)):
			return m.baseline.sizes(strings.TrimPrefix(peerLevel(level), "-")), nil
		}
	}
	path, err := b.otherSide(m, level)
	if err != nil {
		return sizes{}, err
	}
	return sizesOf(path)
}

// compareSizes returns the sizes of wopt's output for m, and those of the other
// side. The first flag is the level.
func (b *bench) compareSizes(m *module, flags []string) (ours, theirs sizes, err error) {
	out, err := b.optimize(m.path, flags...)
	if err != nil {
		return ours, theirs, err
	}
	if ours, err = sizesOf(out.path); err != nil {
		return ours, theirs, err
	}
	theirs, err = b.otherSizes(m, flags[0])
	return ours, theirs, err
}

func sizeSuite(b *bench, modules []*module) (*table, error) {
	level := b.levelOr("Oz")
	columns := []column{ratio("Bytes"), ratio("Code"), ratio("Brotli"), ratio("Code over the input's"), amount("Code bytes", "%.0f")}
	return tabulate(b.title("Size", level), modules, columns, func(m *module) ([]float64, error) {
		ours, theirs, err := b.compareSizes(m, b.woptFlags(level))
		if err != nil {
			return nil, err
		}
		input, err := codeSize(m.path)
		return []float64{ours.bytes / theirs.bytes, ours.code / theirs.code, ours.brotli / theirs.brotli, ours.code / input, ours.code}, err
	})
}

// againSuite optimizes wopt's own output, which should gain next to nothing.
func againSuite(b *bench, modules []*module) (*table, error) {
	flags := b.woptFlags(b.levelOr("Oz"))
	title := "A second run of `wopt " + strings.Join(flags, " ") + "` over the first"
	return tabulate(title, modules, []column{ratio("Bytes"), ratio("Code")}, func(m *module) ([]float64, error) {
		var after [2]sizes
		input := m.path
		for i := range after {
			out, err := b.optimize(input, flags...)
			if err != nil {
				return nil, err
			}
			if after[i], _, err = strippedSizes(out.path); err != nil {
				return nil, err
			}
			input = out.path
		}
		return []float64{after[1].bytes / after[0].bytes, after[1].code / after[0].code}, nil
	})
}
