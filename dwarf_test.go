package wopt_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wopt"
	"wopt/internal/debuginfo/dwarfinfo"
	"wopt/internal/debuginfo/position"
	"wopt/internal/format/section"
	"wopt/internal/stackcode"
	"wopt/internal/testing/gen"
	"wopt/ir"
	"wopt/wasm"
)

func withoutCustoms(module []byte) []byte {
	return section.Filter(module, func(string) bool { return false })
}

// withLines adds DWARF in which each byte of code has its address for its line.
func withLines(module []byte) []byte {
	sized := func(b []byte) []byte { return append(binary.LittleEndian.AppendUint32(nil, uint32(len(b))), b...) }
	const setAddressTo1, copyRow, nextByteAndLine, endSequence = "\x00\x05\x02\x01\x00\x00\x00", "\x01", "\x10", "\x00\x01\x01"
	header := sized([]byte("\x01\x01\x01\x00\x02\x0d\x00\x01\x01\x01\x01\x00\x00\x00\x01\x00\x00\x01\x00a.c\x00\x00\x00\x00\x00"))
	size := section.Offset(module, wasm.CodeSection) + section.Size(module, wasm.CodeSection) - int(dwarfinfo.CodeOffset(module))
	program := setAddressTo1 + copyRow + strings.Repeat(nextByteAndLine, max(size-1, 0)) + endSequence
	module = section.AppendCustom(module, ".debug_line", sized(slices.Concat([]byte{4, 0}, header, []byte(program))))
	module = section.AppendCustom(module, ".debug_abbrev", []byte{1, 0x11, 0, 0x10, 0x17, 0, 0, 0}) // a unit with a line table
	return section.AppendCustom(module, ".debug_info", sized([]byte{4, 0, 0, 0, 0, 0, 4, 1, 0, 0, 0, 0}))
}

// Generated modules have what the compiled ones lack, such as exceptions, tail calls and GC.
func TestDWARFOfGeneratedModules(t *testing.T) {
	placed, inlined := 0, 0
	for seed := range uint64(80) {
		data, level := gen.Module(seed, wasm.AllFeatures).Encode(wasm.EncodeOptions{}), []wopt.Level{wopt.O3, wopt.Oz}[seed%2]
		result := optimize(t, withLines(data), wopt.Options{Level: level, KeepNames: true})
		if !bytes.Equal(withoutCustoms(result.Output), withoutCustoms(optimize(t, data, wopt.Options{Level: level}).Output)) {
			t.Fatalf("seed %d: the code differs", seed)
		}
		info, err := dwarfinfo.Read(result.Output, result.Output)
		if err != nil {
			t.Fatalf("seed %d: %v; notes: %q", seed, err, result.Notes)
		}
		in, _ := wasm.Decode(data)
		out, _ := wasm.Decode(result.Output)
		calls := map[int]bool{} // by line
		for f := range in.Funcs {
			for _, instr := range stackcode.Instrs(&in.Funcs[f]) {
				calls[int(instr.Pos-dwarfinfo.CodeOffset(data))] = ir.IsCall(instr.Op) || ir.IsTailCall(instr.Op)
			}
		}
		for f := range out.Funcs {
			for _, instr := range stackcode.Instrs(&out.Funcs[f]) {
				frames := info.Frames(instr.Pos)
				if !position.InTrace(instr.Op) || len(frames) == 0 {
					continue
				}
				placed, inlined = placed+1, inlined+len(frames)-1
				for _, caller := range frames[1:] {
					if caller.Line != 0 && !calls[caller.Line] {
						t.Fatalf("seed %d: %v at %#x is inlined at a line that is no call: %v", seed, instr.Op, instr.Pos, frames)
					}
				}
			}
		}
	}
	if placed == 0 || inlined == 0 {
		t.Errorf("%d instructions have a place, with %d inlined frames", placed, inlined)
	}
}

// Damaged DWARF must not fail a build or change its code, and what is kept of it must be readable.
func TestDamagedDWARF(t *testing.T) {
	data, err := os.ReadFile(filepath.Join("command", "testdata", "traps", "traps.wasm"))
	if err != nil {
		t.Fatal(err)
	}
	want, random, dropped := withoutCustoms(optimize(t, data, wopt.Options{}).Output), rand.New(rand.NewPCG(1, 2)), 0
	const trials = 60
	for range trials {
		damaged := slices.Clone(data)
		sections := slices.DeleteFunc(section.Split(damaged), func(s section.Section) bool { return !dwarfinfo.IsSection(s.Name) })
		for range 1 + random.IntN(3) {
			payload := sections[random.IntN(len(sections))].Payload
			payload[random.IntN(len(payload))] = byte(random.Uint32())
		}
		result := optimize(t, damaged, wopt.Options{KeepNames: true, SourceMapFromDWARF: true})
		if !bytes.Equal(withoutCustoms(result.Output), want) {
			t.Fatal("the code differs")
		}
		if notes := strings.Join(result.Notes, "\n"); !dwarfinfo.Has(result.Output) {
			if dropped++; !strings.Contains(notes, "dropped the input's DWARF") || strings.Contains(notes, "fault") {
				t.Errorf("notes: %s", notes)
			}
		} else if _, err := dwarfinfo.Read(result.Output, result.Output); err != nil {
			t.Errorf("the output's DWARF: %v", err)
		}
	}
	if dropped == 0 || dropped == trials {
		t.Errorf("%d of %d were dropped", dropped, trials)
	}
}

// Neither function has code of its own: the linker has dropped one, and the compiler has inlined the other everywhere.
func TestEntriesOfDeadFunctionsGo(t *testing.T) {
	data := corpus(t, "c-image-dwarf")
	out := optimize(t, data, wopt.Options{Level: wopt.O1, KeepNames: true}).Output
	for name, want := range map[string]bool{"stbi_failure_reason": false, "stbi__err": true} {
		text := []byte("\x00" + name + "\x00")
		if before, after := bytes.Contains(data, text), bytes.Contains(out, text); !before || after != want {
			t.Errorf("%s: in the input %v, in the output %v", name, before, after)
		}
	}
}

// DWARF that an earlier tool has left behind must not be passed on as true.
func TestStaleDWARF(t *testing.T) {
	data := corpus(t, "c-image-dwarf")
	stale := optimize(t, data, wopt.Options{Level: wopt.O0}).Output
	for _, s := range section.Split(data) {
		if dwarfinfo.IsSection(s.Name) {
			stale = section.AppendCustom(stale, s.Name, s.Payload)
		}
	}
	if result := optimize(t, stale, wopt.Options{Level: wopt.O1, KeepNames: true}); dwarfinfo.Has(result.Output) || len(result.Notes) != 1 {
		t.Errorf("notes: %q", result.Notes)
	}
}
