package position

import (
	"slices"
	"testing"

	"wopt/wasm"
)

func loadsAt(positions ...uint32) (instrs []wasm.Instr) {
	for _, pos := range positions {
		instrs = append(instrs, wasm.Instr{Op: wasm.I32Load, Pos: pos})
	}
	return instrs
}

func offsets(t *Table, positions ...uint32) []uint32 {
	var s Stack
	s.Reset(t)
	for _, pos := range positions {
		s.Push(pos)
	}
	return s.Offsets()
}

func TestStack(t *testing.T) {
	table := &Table{}
	kept := NewBody(loadsAt(10, 11))
	outlined := table.Shared(20, &Copy{Body: kept, Positions: []uint32{20, table.Inlined(21, 22)}, Frameless: true})
	folded := table.Shared(5, &Copy{Body: kept, Positions: []uint32{30, 31}})
	// The outlined code has been outlined again, with other code.
	again := table.Shared(10, &Copy{Body: NewBody(loadsAt(40, 41)), Positions: []uint32{10, 11}, Frameless: true})
	for name, c := range map[string]struct{ frames, want []uint32 }{
		"inlined twice":         {[]uint32{table.Inlined(1, table.Inlined(2, 3))}, []uint32{1, 2, 3}},
		"outlined":              {[]uint32{outlined, 11}, []uint32{21, 22}},
		"outlined twice":        {[]uint32{outlined, again, 41}, []uint32{21, 22}},
		"outlined, inlined":     {[]uint32{table.Inlined(outlined, table.Inlined(10, 7))}, []uint32{20, 7}},
		"outlined, on top":      {[]uint32{outlined}, []uint32{20}},
		"folded":                {[]uint32{folded, 11}, []uint32{5, 31}},
		"folded into forwarder": {[]uint32{table.Bypassed(folded, 10), 8}, []uint32{5, 30, 8}},
	} {
		if got := offsets(table, c.frames...); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
		stored, numbers, inputOffsets := table.Store(c.frames)
		loaded, positions, err := stored.Load()
		if err != nil {
			t.Fatal(err)
		} else if slices.Contains(numbers, 0) { // not all of it is shared code
			continue
		}
		var frames, got []uint32
		for _, n := range numbers {
			frames = append(frames, positions[n])
		}
		for _, n := range offsets(loaded, frames...) {
			got = append(got, inputOffsets[n-1])
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s, once stored: got %v, want %v", name, got, c.want)
		}
	}
}

func TestStoredCycleEnds(t *testing.T) {
	stored := Stored{Nodes: [][4]int{{1, 1, 0, 0}}}
	table, positions, err := stored.Load()
	if got := offsets(table, positions[1]); err != nil || len(got) != 0 {
		t.Errorf("got %v, %v", got, err)
	}
	if _, _, err := (&Stored{Nodes: [][4]int{{2, 0, 0, 0}}}).Load(); err == nil {
		t.Error("a node that is not there was accepted")
	}
}
