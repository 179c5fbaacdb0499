package dwarfinfo

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"wopt/internal/debuginfo/position"
	"wopt/wasm"
)

// DWARF gives an address one place, but the place of shared code depends on who
// calls it. This section, of compressed JSON, holds the rest. Other tools pass over it.
const (
	sharedSection = ".debug_wopt_shared"
	sharedVersion = 1
)

type sharedCode struct {
	Version int `json:"version"`
	// Code is the CRC-32 of the code section, since another tool may change that and keep this.
	Code uint32 `json:"code"`
	// Sites pairs the addresses that a trace can hold with their nodes, by rising address.
	Sites [][2]int `json:"sites"`
	position.Stored
	// Frames holds the frames of each node that stands for an offset of the input,
	// innermost first: a function and a file from Strings, a line and a column.
	Frames  [][][4]int `json:"frames"`
	Strings []string   `json:"strings"`
}

// A site is an instruction of the output that a trace can point at.
type site struct{ address, pos uint32 }

func (r *rewriter) sharedSection() []wasm.Custom {
	positions := make([]uint32, len(r.sites))
	for i, s := range r.sites {
		positions[i] = s.pos
	}
	stored, numbers, offsets := r.out.Positions.Store(positions)
	if len(stored.Nodes) == 0 {
		return nil
	}
	s := sharedCode{Version: sharedVersion, Code: crc32.ChecksumIEEE(r.outCode.bytes), Stored: stored}
	for i, number := range numbers {
		if number != 0 {
			s.Sites = append(s.Sites, [2]int{int(r.sites[i].address), number})
		}
	}
	known := map[string]int{}
	intern := func(text string) int {
		if _, ok := known[text]; !ok {
			known[text], s.Strings = len(s.Strings), append(s.Strings, text)
		}
		return known[text]
	}
	for _, offset := range offsets {
		frames := [][4]int{}
		if offset != 0 {
			for _, f := range r.namedFrames(offset) {
				frames = append(frames, [4]int{intern(f.Function), intern(f.File), f.Line, f.Column})
			}
		}
		s.Frames = append(s.Frames, frames)
	}
	var b bytes.Buffer
	w, _ := zlib.NewWriterLevel(&b, zlib.BestSpeed)          // the level is valid
	_ = errors.Join(json.NewEncoder(w).Encode(s), w.Close()) // a buffer takes all
	return []wasm.Custom{{Name: sharedSection, Bytes: b.Bytes()}}
}

// namedFrames is Frames, with at least the function's name.
func (r *rewriter) namedFrames(offset uint32) []Frame {
	frames := r.Frames(offset)
	if len(frames) == 0 {
		frames = []Frame{{}}
	}
	if outer := &frames[len(frames)-1]; outer.Function == "" {
		outer.Function = r.name(r.functionAt(offset - r.code.offset))
	}
	return frames
}

// Tracer finds the source of whole stack traces.
type Tracer struct {
	info      *Info
	shared    sharedCode
	table     *position.Table
	positions []uint32 // by node
}

// Tracer returns a Tracer. After an error it still works, but gives shared code one of its places.
func (d *Info) Tracer() (*Tracer, error) {
	t := &Tracer{info: d}
	if d.shared == nil {
		return t, nil
	}
	if err := t.load(); err != nil {
		return &Tracer{info: d}, fmt.Errorf("the section %s: %w", sharedSection, err)
	}
	return t, nil
}

func (t *Tracer) load() error {
	s := &t.shared
	text, err := zlib.NewReader(bytes.NewReader(t.info.shared))
	if err != nil {
		return err
	}
	err = json.NewDecoder(io.LimitReader(text, int64(budgetPerByte*(len(t.info.shared)+len(t.info.code.bytes))))).Decode(s)
	switch {
	case s.Version > sharedVersion:
		return fmt.Errorf("version %d is from a later wopt", s.Version)
	case err != nil:
		return err
	case s.Code != crc32.ChecksumIEEE(t.info.code.bytes):
		return errors.New("another tool has changed the code since")
	}
	outside := func(i, n int) bool { return i < 0 || i >= n }
	badFrame := func(f [4]int) bool { return outside(f[0], len(s.Strings)) || outside(f[1], len(s.Strings)) }
	if len(s.Frames) != len(s.Nodes) || slices.ContainsFunc(slices.Concat(s.Frames...), badFrame) ||
		slices.ContainsFunc(s.Sites, func(site [2]int) bool { return outside(site[1], len(s.Nodes)+1) }) {
		return errors.New("a number is out of range")
	}
	t.table, t.positions, err = s.Load()
	return err
}

// Trace returns the frames of the source for each offset of a stack trace, all
// innermost first. An offset of 0 is a frame that is not known, and so is a nil result.
//
// Where code is shared, its callers tell which copy was meant. The innermost of
// those offsets then gets the frames of them all, and the others get an empty list.
func (t *Tracer) Trace(offsets []uint32) [][]Frame {
	frames := make([][]Frame, len(offsets))
	var stack position.Stack
	stack.Reset(t.table)
	for i, offset := range slices.Backward(offsets) {
		if t.position(offset) == 0 {
			frames[i] = t.info.Frames(offset)
			continue
		}
		frames[i] = []Frame{}
		if stack.Push(t.position(offset)); i == 0 || t.position(offsets[i-1]) == 0 {
			frames[i] = t.resolve(&stack)
			stack.Reset(t.table)
		}
	}
	return frames
}

func (t *Tracer) position(offset uint32) uint32 {
	i, found := slices.BinarySearchFunc(t.shared.Sites, int(offset)-int(t.info.code.offset), func(site [2]int, address int) int { return site[0] - address })
	if !found {
		return 0
	}
	return t.positions[t.shared.Sites[i][1]]
}

// resolve returns the frames of a stack, innermost first.
func (t *Tracer) resolve(stack *position.Stack) []Frame {
	const mostDoubts = 256
	nodes := stack.Offsets()
	frames := t.frames(nodes)
	var other position.Stack
	for i, doubts := 0, stack.Doubts; i < min(len(doubts), mostDoubts); i++ {
		other.Reset(t.table)
		other.Push(doubts[i].Other)
		// The two agree up to some frame, which is the one in doubt.
		depth := min(doubts[i].Depth, len(nodes))
		own := frames[len(t.frames(nodes[:depth])):]
		for k, f := range t.frames(other.Offsets()) {
			if place := (Line{File: f.File, Line: f.Line}); k < len(own) && (f.File != own[k].File || f.Line != own[k].Line) {
				if !slices.Contains(own[k].Others, place) {
					own[k].Others = append(own[k].Others, place)
				}
				break
			}
		}
		for _, inner := range other.Doubts {
			doubts = append(doubts, position.Doubt{Depth: depth + inner.Depth, Other: inner.Other})
		}
	}
	slices.Reverse(frames)
	return frames
}

// frames returns the frames of nodes, outermost first.
func (t *Tracer) frames(nodes []uint32) []Frame {
	frames, text := []Frame{}, t.shared.Strings
	for _, node := range nodes {
		stored := t.shared.Frames[node-1]
		for i, f := range slices.Backward(stored) {
			frames = append(frames, Frame{Function: text[f[0]], File: text[f[1]], Line: f[2], Column: f[3], Inlined: i < len(stored)-1})
		}
	}
	return frames
}
