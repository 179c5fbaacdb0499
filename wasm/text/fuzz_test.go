package text_test

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"

	"wopt/wasm"
	"wopt/wasm/text"
)

// FuzzParse checks that any text is either refused with a place and a
// printable message, or survives both formats.
func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(printed(f, mustRead(f, sample))))
	for _, fault := range faults {
		f.Add([]byte(strings.Replace(fault.src, "^", "", 1)))
	}
	for op := wasm.Op(1); op < wasm.NumOps; op++ {
		if op.Info().Imm != wasm.ImmNone {
			f.Add([]byte("(type (array (mut i8)))(memory 1)(table 1 funcref)(data)(func unreachable " + op.String() + " 0 unreachable)"))
		}
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		m, err := read(src)
		if err != nil {
			checkRefusal(t, err)
			if m != nil {
				_ = text.Print(io.Discard, m) // an invalid module must not make it panic
			}
			return
		}
		roundTrip(t, m)
		decoded, err := wasm.Decode(encode(m))
		if err == nil {
			_, err = wasm.Validate(decoded)
		}
		if err != nil && strings.Contains(err.Error(), "object file") {
			return // text can spell the custom section that marks one
		}
		if err != nil || !bytes.Equal(encode(decoded), encode(m)) {
			t.Fatalf("the module does not survive the binary format: %v", err)
		}
	})
}

func checkRefusal(t *testing.T, err error) {
	e, ok := errors.AsType[*text.Error](err)
	if !ok || e.Line < 1 || e.Column < 1 || strings.ContainsFunc(e.Error(), func(r rune) bool { return !strconv.IsPrint(r) }) {
		t.Fatalf("bad refusal: %q", err)
	}
}
