package wasm

import (
	"bytes"
	"testing"
)

// Every start of three bytes that has a short form means what the general reader and writer say.
func TestShortFormsAgreeWithTheGeneralOnes(t *testing.T) {
	found := 0
	for word := range uint32(1 << 24) {
		code := []byte{byte(word), byte(word >> 8), byte(word >> 16), 0xff}
		read, form := shortAt(code)
		if form == nil {
			continue
		}
		found++
		var got, want Instr
		form.read(read, &got)
		r := reader{buf: code}
		if r.instr(&want, nil); !r.ok() || got != want || r.pos != int(form.size) {
			t.Fatalf("% x is %+v in %d bytes, not %+v in %d", code, want, r.pos, got, form.size)
		}
		var written [4]byte
		if back := &shortByOp[got.Op]; !back.fits(&got) || !bytes.Equal(back.append(written[:0], &got), code[:r.pos]) {
			t.Fatalf("% x is not written back as it was", code[:r.pos])
		}
	}
	if found < 1<<23 {
		t.Errorf("only %d starts have a short form", found)
	}
}

func TestLongImmediatesDoNotFitShortForms(t *testing.T) {
	for _, in := range []Instr{
		{Op: LocalGet, A: 128}, ConstI32(64), ConstI32(-1), {Op: I32Load, Bits: 128}, {Op: I32Load, A: 1},
		{Op: Block, Bits: uint64(ResultBlock(I32))}, {Op: BrTable, B: 1}, {Op: I32TruncSatF32S},
	} {
		if shortByOp[in.Op].fits(&in) {
			t.Errorf("%v %+v fits", in.Op, in)
		}
	}
}
