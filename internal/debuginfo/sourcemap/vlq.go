package sourcemap

import (
	"errors"
	"fmt"
	"strings"
)

// A number is written in base-64 digits of five bits, lowest first, with its
// sign in the lowest bit. Each is a delta from the same field of the previous segment.
const (
	digits    = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	digitBits = 5
	moreBit   = 1 << digitBits
)

// fields are a segment's offset, source, line, column and name.
type fields [5]int

func decodeMappings(mappings string, sources, names int) ([]segment, error) {
	mappings = strings.TrimRight(mappings, ";")
	if strings.Contains(mappings, ";") {
		return nil, errors.New("it has several lines, so it is not for a WebAssembly module")
	}
	var segments []segment
	var f fields
	for text := range strings.FieldsFuncSeq(mappings, func(r rune) bool { return r == ',' }) {
		n, err := f.advance(text)
		s := segment{f[0], nowhere}
		if n >= 4 {
			s.source, s.line, s.column = f[1], f[2], f[3]
		}
		if n == 5 {
			s.name = f[4]
		}
		if err == nil && (s.offset < 0 || n >= 4 && (s.source < 0 || s.source >= sources) || n == 5 && (s.name < 0 || s.name >= names)) {
			err = errors.New("its offset, source or name is out of range")
		}
		if err != nil {
			return nil, fmt.Errorf("mapping %d: %w", len(segments)+1, err)
		}
		segments = append(segments, s)
	}
	return segments, nil
}

// advance adds one segment's deltas to f and returns how many it has.
func (f *fields) advance(text string) (int, error) {
	n, value, shift := 0, 0, 0
	for _, c := range text {
		digit := strings.IndexRune(digits, c)
		if digit < 0 || shift > 32 || n == len(f) {
			return 0, fmt.Errorf("unexpected %q", c)
		}
		value |= digit &^ moreBit << shift
		if shift += digitBits; digit&moreBit != 0 {
			continue
		}
		if value&1 != 0 {
			f[n] -= value >> 1
		} else {
			f[n] += value >> 1
		}
		n, value, shift = n+1, 0, 0
	}
	if shift != 0 || n == 2 || n == 3 {
		return 0, errors.New("it is cut short")
	}
	return n, nil
}

func encodeMappings(segments []segment) string {
	var out []byte
	var last fields
	for i, s := range segments {
		if i > 0 {
			out = append(out, ',')
		}
		values := []int{s.offset, s.source, s.line, s.column, s.name}
		if s.source == none {
			values = values[:1]
		} else if s.name == none {
			values = values[:4]
		}
		for j, v := range values {
			out = appendNumber(out, v-last[j])
			last[j] = v
		}
	}
	return string(out)
}

func appendNumber(out []byte, v int) []byte {
	u := v << 1
	if v < 0 {
		u = -v<<1 | 1
	}
	for ; u >= moreBit; u >>= digitBits {
		out = append(out, digits[u%moreBit|moreBit])
	}
	return append(out, digits[u])
}
