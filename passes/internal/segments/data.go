package segments

import (
	"cmp"
	"slices"
	"wopt/internal/assume"
	"wopt/internal/stackcode"
	"wopt/wasm"
)

// activeDatas lists the segments of each memory that starts with zeros.
func activeDatas(m *wasm.Module, assumed assume.Set) [][]wasm.DataIdx {
	importIsZero := assumed.Has(assume.ZeroFilledMemory) && m.NumImports(wasm.MemorySpace) == 1 // two may be one memory
	segments := make([][]wasm.DataIdx, len(m.Memories))
	for i, d := range m.Datas {
		if d.Mode == wasm.Active && (m.Memories[d.Memory].Import == nil || importIsZero) && len(d.Bytes) > 0 {
			segments[d.Memory] = append(segments[d.Memory], wasm.DataIdx(i))
		}
	}
	return segments
}

// splitAtKept groups a memory's segments by the ones that must stay whole, so that
// no group spans such a segment. It returns nothing if one overlaps another segment.
func splitAtKept(m *wasm.Module, segments []wasm.DataIdx) [][]wasm.DataIdx {
	start := func(d wasm.DataIdx) uint64 {
		offset, _ := stackcode.FixedOffset(m.Datas[d].Offset)
		return offset
	}
	groups := [][]wasm.DataIdx{nil}
	var end, keptEnd uint64
	for _, d := range slices.SortedFunc(slices.Values(segments), func(a, b wasm.DataIdx) int { return cmp.Compare(start(a), start(b)) }) {
		kept := stackcode.ReadByTools(&m.Datas[d])
		if start(d) < keptEnd || kept && start(d) < end {
			return nil
		}
		if end = max(end, start(d)+uint64(len(m.Datas[d].Bytes))); kept {
			groups, keptEnd = append(groups, nil), end
		} else {
			groups[len(groups)-1] = append(groups[len(groups)-1], d)
		}
	}
	for _, group := range groups {
		slices.Sort(group)
	}
	return groups
}

const (
	// compressedGap is the run of zeros that costs a compressor as much as a segment's header.
	compressedGap = 256
	// longestFilledGap is the most zeros that are written out to join two segments, in order to get under a limit.
	longestFilledGap = 4096
	shortestHeader   = 5
	longestHeader    = 20
)

// dataPacker packs one memory after another.
type dataPacker struct {
	m *wasm.Module
	// keptGap is the run of zeros that is wanted within a segment even though it costs bytes.
	keptGap                   int
	spareSegments, spareBytes int

	memory wasm.MemoryIdx
}

func (p *dataPacker) offset(s span[byte]) wasm.ConstExpr {
	return stackcode.OffsetExpr(s.start, p.m.Memories[p.memory].Limits)
}

func (p *dataPacker) header(s span[byte]) int {
	return headerSize(uint32(p.memory), p.offset(s), len(s.items))
}

func (p *dataPacker) size(spans []span[byte]) (size int) {
	for _, s := range spans {
		size += p.header(s) + len(s.items)
	}
	return size
}

// pack replaces the segments of a memory, if that pays or there are too many.
func (p *dataPacker) pack(memory wasm.MemoryIdx, segments []wasm.DataIdx) bool {
	p.memory = memory
	var writes []span[byte]
	for _, d := range segments {
		start, _ := stackcode.FixedOffset(p.m.Datas[d].Offset)
		writes = append(writes, span[byte]{start, p.m.Datas[d].Bytes})
	}
	image, room := overlay(writes, uint64(max(longestHeader, p.keptGap))), len(segments)+p.spareSegments
	for gap := uint64(compressedGap); len(image) > room; gap *= 2 {
		if gap > longestFilledGap {
			return false
		}
		image = overlay(writes, gap)
	}
	for gap := p.keptGap; ; gap = gap * 3 / 4 {
		pieces := p.cut(image, gap, room)
		if growth := p.size(pieces) - p.size(writes); growth < p.spareBytes || room < len(segments) {
			p.spareBytes = max(0, p.spareBytes-max(0, growth))
			p.spareSegments -= max(min(p.spareSegments, 0), len(pieces)-len(segments))
			p.store(pieces, writes, segments)
			return true
		}
		if gap < shortestHeader {
			return false
		}
	}
}

// cut makes at most room pieces of image, at the longest runs of zeros. It cuts none up to keptGap long.
func (p *dataPacker) cut(image []span[byte], keptGap, room int) []span[byte] {
	// at cuts every run longer than long, and the first spare ones that are longer than short.
	at := func(long, short, spare int) []span[byte] {
		return cut(image, func(b byte) bool { return b == 0 }, func(gap int, next span[byte]) bool {
			if gap <= max(short, shortestHeader) || gap <= p.header(next) {
				return false
			}
			if gap <= long {
				spare--
			}
			return gap > long || spare >= 0
		})
	}
	for short, long := keptGap, keptGap; ; short, long = long, long*5/4+shortestHeader {
		if pieces := at(long, long, 0); len(pieces) <= room && short == long {
			return pieces
		} else if len(pieces) <= room {
			return at(long, short, room-len(pieces))
		}
	}
}

// store puts the pieces in the segments that held writes, and in new ones if need be.
func (p *dataPacker) store(pieces, writes []span[byte], segments []wasm.DataIdx) {
	m, memory := p.m, p.memory
	// Code sees every active segment as empty, so any of them can take any piece.
	for n, d := range segments {
		if m.Datas[d].Bytes = nil; n >= len(pieces) || pieces[n].start != writes[n].start {
			m.Datas[d].Name = ""
		}
	}
	for n, piece := range pieces {
		if n == len(segments) {
			segments, m.Datas = append(segments, wasm.DataIdx(len(m.Datas))), append(m.Datas, wasm.Data{Memory: memory})
		}
		d := &m.Datas[segments[n]]
		d.Offset, d.Bytes = p.offset(piece), piece.items
	}
}
