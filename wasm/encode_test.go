package wasm_test

import (
	"slices"
	"strings"
	"testing"

	"wopt/wasm"
	"wopt/wasm/text"
)

func printed(t *testing.T, m *wasm.Module) string {
	t.Helper()
	var b strings.Builder
	if err := text.Print(&b, m); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestEncodingKeepsEverything(t *testing.T) {
	m := everything(t)
	decoded, _, err := load(m.Encode(wasm.EncodeOptions{Names: true}))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := printed(t, decoded), printed(t, m); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestShortestForms(t *testing.T) {
	const tables = `(func) (table 1 funcref) (table 1 externref) (table 1 funcref)`
	for _, c := range []struct {
		source   string
		id       wasm.SectionID
		contents string
	}{
		{tables + `(elem (table 0) (i32.const 0) funcref (ref.func 0))`, wasm.ElementSection, "\x01\x00\x41\x00\x0b\x01\x00"},
		{tables + `(elem (table 2) (i32.const 0) func 0)`, wasm.ElementSection, "\x01\x02\x02\x41\x00\x0b\x00\x01\x00"},
		{tables + `(elem (i32.const 0) funcref (ref.null func))`, wasm.ElementSection, "\x01\x04\x41\x00\x0b\x01\xd0\x70\x0b"},
		{tables + `(elem (table 1) (i32.const 0) externref)`, wasm.ElementSection, "\x01\x06\x01\x41\x00\x0b\x6f\x00"},
		{tables + `(elem (ref 0) (ref.func 0))`, wasm.ElementSection, "\x01\x05\x64\x00\x01\xd2\x00\x0b"},
		{`(memory 1) (data (memory 0) (i32.const 64) "a")`, wasm.DataSection, "\x01\x00\x41\xc0\x00\x0b\x01a"},
		{`(table 1 funcref (ref.null func))`, wasm.TableSection, "\x01\x70\x00\x01"},
		{`(rec (type (sub final (func))))`, wasm.TypeSection, "\x01\x60\x00\x00"},
		{`(func (local i32) (local i32))`, wasm.CodeSection, "\x01\x04\x01\x02\x7f\x0b"},
		{`(data "") (func data.drop 0)`, wasm.DataCountSection, "\x01"},
		{`(data "") (func (drop (i32.const 0x4fc)))`, wasm.DataCountSection, ""},
	} {
		data := parse(t, "(module "+c.source+")").Encode(wasm.EncodeOptions{})
		sections, err := wasm.Sections(data)
		got := ""
		for _, s := range sections {
			if s.ID == c.id {
				got = string(data[s.Payload:s.End])
			}
		}
		if got != c.contents || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.source, got, err, c.contents)
		}
	}
}

func TestCustomSectionsKeepTheirPlace(t *testing.T) {
	m := parse(t, `(module (func $f))`)
	m.Customs = []wasm.Custom{
		{Name: "producers", After: wasm.CodeSection},
		{Name: "first"},
		{Name: "after a section that went", After: wasm.GlobalSection},
		{Name: "dylink.0", After: wasm.TypeSection},
	}
	sections, err := wasm.Sections(m.Encode(wasm.EncodeOptions{Names: true}))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range sections {
		got = append(got, strings.TrimPrefix(s.ID.String()+s.Name, "custom"))
	}
	if want := []string{"dylink.0", "first", "type", "function", "after a section that went", "code", "name", "producers"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestImportsKeepTheirIndices(t *testing.T) {
	m := parse(t, `(module (import "" "a" (func)) (import "" "b" (global i32)) (import "" "c" (func)))`)
	m.Funcs[0], m.Funcs[1] = m.Funcs[1], m.Funcs[0]
	decoded, _, err := load(m.Encode(wasm.EncodeOptions{}))
	if err != nil || decoded.Funcs[0].Import.Name != "c" || decoded.Funcs[1].Import.Name != "a" {
		t.Errorf("got %+v, %v", decoded, err)
	}
}

func TestOpTableIsComplete(t *testing.T) {
	for op := wasm.Op(1); op < wasm.NumOps; op++ {
		info := op.Info()
		if named, ok := wasm.OpByName(info.Name); info.Name == "" || !ok || named != op && op != wasm.SelectT {
			t.Errorf("op %d is named %q", op, info.Name)
		}
		in := wasm.Instr{Op: op}
		switch info.Imm {
		case wasm.ImmValType:
			in.A = uint32(wasm.FuncRef)
		case wasm.ImmCastLabel:
			in.Bits = uint64(wasm.FuncRef)<<32 | uint64(wasm.ExternRef)
		case wasm.ImmLabelTable:
			in.B = 1
		}
		code, fn := wasm.Code{Instrs: []wasm.Instr{in}, Labels: []wasm.LabelIdx{0}}, wasm.Func{}
		code.Store(&fn, false)
		if err := code.Decode(&fn); err != nil || !slices.Equal(code.Instrs, []wasm.Instr{in}) {
			t.Errorf("%v comes back as %v, %v", op, code.Instrs, err)
		}
	}
}
