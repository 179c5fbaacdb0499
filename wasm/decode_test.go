package wasm_test

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"slices"
	"strings"
	"testing"

	"wopt/wasm"
)

const header = "\x00asm\x01\x00\x00\x00"

func leb(n int) string { return string(binary.AppendUvarint(nil, uint64(n))) }

func sized(contents string) string { return leb(len(contents)) + contents }

func section(id wasm.SectionID, contents string) string { return leb(int(id)) + sized(contents) }

func custom(name, contents string) string { return section(wasm.CustomSection, sized(name)+contents) }

// oneFunc declares a function without parameters or results.
var oneFunc = header + section(wasm.TypeSection, "\x01\x60\x00\x00") + section(wasm.FunctionSection, "\x01\x00")

func withBody(localsAndCode string) string {
	return oneFunc + section(wasm.CodeSection, "\x01"+sized(localsAndCode))
}

func TestBadInput(t *testing.T) {
	for _, c := range []struct{ name, data, message string }{
		{"empty", "", "the file is empty"},
		{"page", "\ufeff\r\n<!DOCTYPE html><title>404</title>", "an HTML page"},
		{"gzip", "\x1f\x8b\x08\x00", "unpack it first, with gunzip"},
		{"native", "\x7fELF\x02\x01\x01\x00", "compile for a WebAssembly target"},
		{"other", "\x1b[2Jhello", "it has 1b 5b 32 4a"},
		{"component", "\x00asm\x0d\x00\x01\x00", "this is a component"},
		{"version", "\x00asm\x02\x00\x00\x00", "unknown binary version 2"},
		{"object file", withBody("\x00\x0b") + custom("linking", "\x02"), "link it first"},
		{"cut in the header", header[:5], "cut short"},
		{"cut in a size", header + "\x01\x80", "cut short"},
		{"cut in a section", oneFunc[:len(oneFunc)-1], "the function section has only 1 of its 2 bytes; the file is cut short"},
		{"cut before the code", oneFunc, "cut short"},
		{"cut before the data", header + section(wasm.DataCountSection, "\x01"), "cut short"},
		{"continuation type", header + section(wasm.TypeSection, "\x01\x5d\x00"), "the stack-switching proposal is not supported"},
		{"page size", header + section(wasm.MemorySection, "\x01\x08\x01\x00"), "custom-page-sizes proposal"},
		{"string op", withBody("\x00\xfb\x82\x01\x00\x0b"), "stringref proposal"},
		{"unknown op", withBody("\x00\xff\x0b"), "byte 23 (0x17): function 0: illegal opcode 0xff"},
		{"section order", oneFunc + section(wasm.ImportSection, "\x00"), "the import section comes after the function section"},
		{"section twice", oneFunc + section(wasm.FunctionSection, "\x00"), "a second function section"},
		{"section too long", header + section(wasm.TypeSection, "\x00\x00"), "section size mismatch"},
		{"name", header + custom("\xff", ""), "malformed UTF-8"},
		{"long integer", header + section(wasm.StartSection, "\x80\x80\x80\x80\x80\x00"), "too long"},
		{"no final end", withBody("\x00\x01"), "unexpected end"},
		{"code after the end", withBody("\x00\x0b\x01"), "follow the function's final end"},
		{"no data count", withBody("\x00\xfc\x89\x00\x00\x0b") + section(wasm.DataSection, "\x01\x01\x00"), "data count section required"},
		{"locals", withBody("\x02" + leb(wasm.MaxLocals) + "\x7f\x01\x7e\x0b"), "too many locals: 50001, and the limit is 50000"},
		{"parameters", header + section(wasm.TypeSection, "\x01\x60"+sized(strings.Repeat("\x7f", wasm.MaxArity+1))+"\x00"), "too many parameters"},
		{"nesting", withBody("\x00" + strings.Repeat("\x02\x40", wasm.MaxNesting+1)), "too many nested blocks"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, _, err := load([]byte(c.data))
			_ = refusal(t, err, c.message)
		})
	}
}

func TestEveryCutIsCalledACut(t *testing.T) {
	data := everything(t).Encode(wasm.EncodeOptions{Names: true})
	sections, err := wasm.Sections(data)
	if err != nil {
		t.Fatal(err)
	}
	for end := 1; end < len(data); end++ {
		_, _, err := load(data[:end])
		between := slices.ContainsFunc(sections, func(s wasm.Section) bool { return s.Start == end })
		if err != nil || !between {
			_ = refusal(t, err, "cut short")
		}
	}
}

func TestFalseCountsAllocateLittle(t *testing.T) {
	huge := leb(wasm.MaxItems)
	inputs := []string{
		withBody(huge), withBody("\x00\x0e" + huge), withBody("\x00\x1f\x40" + huge),
		header + section(wasm.TypeSection, "\x01\x4e"+huge),
		header + section(wasm.ElementSection, "\x01\x01\x00"+huge),
	}
	for id := wasm.CustomSection; id <= wasm.TagSection; id++ {
		inputs = append(inputs, header+section(id, huge), header+section(id, huge+strings.Repeat("\xff", wasm.MaxItems)))
	}
	for _, input := range inputs {
		data := []byte(input)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := load(data)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > 64<<10 {
			t.Errorf("%.30q: allocated %d bytes; error %v", input, allocated, err)
		}
	}
}

func TestAtTheLimits(t *testing.T) {
	const depth = 100_000
	for name, body := range map[string]string{
		"nesting": "\x00" + strings.Repeat("\x02\x40", depth) + "\x0c" + leb(depth) + strings.Repeat("\x0b", depth+1),
		"locals":  "\x02" + leb(wasm.MaxLocals-1) + "\x7f\x01\x7e\x20" + leb(wasm.MaxLocals-1) + "\x50\x21" + leb(wasm.MaxLocals-2) + "\x0b",
	} {
		t.Run(name, func(t *testing.T) {
			data := []byte(withBody(body))
			m, features, err := load(data)
			if err != nil {
				t.Fatal(err)
			}
			checkBodyRoundTrip(t, &m.Funcs[0])
			checkRoundTrip(t, m, features, len(data))
		})
	}
}

func TestDamagedAnnotationsAreIgnored(t *testing.T) {
	names := "\x01" + sized("\x02\x00\x01f\x09\x01g") + "\x02" + sized("\x05")
	hints := "\x02" + "\x00\x01\x7f\x01\x01" + "\x07\x01\x00\x01\x01"
	m, _, err := load([]byte(withBody("\x00\x0b") + custom("name", names) + custom("metadata.code.branch_hint", hints)))
	if err != nil {
		t.Fatal(err)
	}
	if fn := m.Funcs[0]; fn.Name != "f" || fn.Hints != nil || m.Customs != nil {
		t.Errorf("got %+v and %v", fn, m.Customs)
	}
}

func TestHintsFollowTheirBranch(t *testing.T) {
	// The padded count of locals moves the branch when it is encoded again.
	hinted := func(offset, body string) []byte {
		hints := custom("metadata.code.branch_hint", "\x01\x00\x01"+offset+"\x01\x00")
		return []byte(oneFunc + hints + section(wasm.CodeSection, "\x01"+sized(body)))
	}
	m, _, err := load(hinted("\x05", "\x80\x80\x00\x41\x00\x0d\x00\x0b"))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := m.Funcs[0].Hints, []wasm.BranchHint{{Offset: 2, Hint: wasm.Unlikely}}; !slices.Equal(got, want) {
		t.Errorf("got hints %v, want %v", got, want)
	}
	if got, want := m.Encode(wasm.EncodeOptions{}), hinted("\x03", "\x00\x41\x00\x0d\x00\x0b"); !bytes.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
