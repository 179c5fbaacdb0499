// Package segments rewrites the active segments of each memory and table that
// starts out blank, so that they leave the same contents in fewer bytes: later
// writes replace earlier ones, neighbours are joined, and long runs of zeros or
// nulls are left out. Spare segments are left empty, for the sweep to remove.
package segments

import (
	"cmp"
	"slices"

	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Run packs the segments of m.
func Run(c *pass.Context, m *wasm.Module) error {
	// What was written before a segment traps can be seen, so order then matters.
	if slices.ContainsFunc(m.Elems, func(e wasm.Elem) bool { return e.Mode == wasm.Active && !stackcode.ElemFits(m, &e) }) {
		return nil
	}
	for table, segments := range activeElems(m) {
		if packElems(m, wasm.TableIdx(table), segments, c.Limits.Max(pass.ElemSegments)) {
			c.Serial().Count("pack/table")
		}
	}
	if slices.ContainsFunc(m.Datas, func(d wasm.Data) bool { return d.Mode == wasm.Active && !stackcode.DataFits(m, &d) }) {
		return nil
	}
	p := dataPacker{m: m, spareSegments: min(c.Limits.Max(pass.DataSegments), wasm.MaxItems) - len(m.Datas)}
	if c.Compressed {
		// The lengths of the section and of its list may grow too.
		p.keptGap, p.spareBytes = compressedGap, max(0, c.MaxSize-len(m.Encode(wasm.EncodeOptions{}))-8)
	}
	for memory, segments := range activeDatas(m, c.Assume) {
		for _, group := range splitAtKept(m, segments) {
			if len(group) > 0 && p.pack(wasm.MemoryIdx(memory), group) {
				c.Serial().Count("pack/memory")
			}
		}
	}
	return nil
}

// span is what a segment writes, and where.
type span[T any] struct {
	start uint64
	items []T
}

func (s span[T]) end() uint64 { return s.start + uint64(len(s.items)) }

// overlay applies the writes in order. It returns what they leave, by rising
// address, with zero items in the gaps of up to maxGap that it joins spans across.
func overlay[T any](writes []span[T], maxGap uint64) []span[T] {
	sorted := slices.SortedFunc(slices.Values(writes), func(a, b span[T]) int { return cmp.Compare(a.start, b.start) })
	var image []span[T]
	for i := 0; i < len(sorted); {
		start, end := sorted[i].start, sorted[i].end()
		for i++; i < len(sorted) && sorted[i].start <= end+maxGap; i++ {
			end = max(end, sorted[i].end())
		}
		image = append(image, span[T]{start, make([]T, end-start)})
	}
	for _, w := range writes {
		after, _ := slices.BinarySearchFunc(image, w.start+1, func(s span[T], start uint64) int { return cmp.Compare(s.start, start) })
		into := image[after-1]
		copy(into.items[w.start-into.start:], w.items)
	}
	return image
}

// cut leaves out the blank items at the ends of each span, and the runs of
// them within it that worthCutting accepts, given the piece that would follow.
func cut[T any](image []span[T], blank func(T) bool, worthCutting func(gap int, next span[T]) bool) []span[T] {
	var pieces []span[T]
	for _, s := range image {
		// Going backwards, the length of the piece after a gap is known.
		first, from, to := len(pieces), len(s.items), len(s.items)
		piece := func() span[T] { return span[T]{s.start + uint64(from), s.items[from:to:to]} }
		for from > 0 {
			i := from
			for i > 0 && blank(s.items[i-1]) {
				i--
			}
			if i == 0 {
				break
			}
			if from == to {
				to = i
			} else if worthCutting(from-i, piece()) {
				pieces, to = append(pieces, piece()), i
			}
			for from = i; from > 0 && !blank(s.items[from-1]); {
				from--
			}
		}
		if from < to {
			pieces = append(pieces, piece())
		}
		slices.Reverse(pieces[first:])
	}
	return pieces
}

// headerSize returns the bytes of a segment besides its items.
func headerSize(index uint32, offset wasm.ConstExpr, items int) int {
	size := 2 + offset[0].Size() + wasm.UnsignedSize(uint64(items))
	if index != 0 {
		size += wasm.UnsignedSize(uint64(index))
	}
	return size
}
