package compress

import (
	"wopt/internal/stackcode"
	"wopt/wasm"
)

// body is a function as instructions and as bytes.
type body struct {
	code    wasm.Code
	text    []byte // its encoding, between margins
	offsets []int  // in text, of each instruction and of the end
	types   []wasm.ValType
	params  int
}

// load reads fn, which must be in its shortest encoding.
func (b *body) load(m *wasm.Module, fn *wasm.Func) error {
	if err := b.code.Decode(fn); err != nil {
		return err
	}
	var zeros [margin]byte
	b.text = append(append(append(b.text[:0], zeros[:]...), fn.Body...), zeros[:]...)
	b.types, b.params = stackcode.LocalTypes(b.types[:0], m, fn), len(m.Types[fn.Type].Params)
	b.offsets = append(b.offsets[:0], margin)
	for i, in := range b.code.Instrs {
		b.offsets = append(b.offsets, b.offsets[i]+b.code.Size(in))
	}
	return nil
}
