package pack

import (
	"wopt/passes/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// activeDatas lists the segments of each memory that the module defines.
func activeDatas(m *wasm.Module) [][]wasm.DataIdx {
	segments := make([][]wasm.DataIdx, len(m.Memories))
	for i, d := range m.Datas {
		if d.Mode == wasm.Active && m.Memories[d.Memory].Import == nil && len(d.Bytes) > 0 {
			segments[d.Memory] = append(segments[d.Memory], wasm.DataIdx(i))
		}
	}
	return segments
}

// packData replaces the segments of a memory by at most room new ones, if that pays.
func packData(s *pass.Settings, m *wasm.Module, memory wasm.MemoryIdx, segments []wasm.DataIdx, room int) bool {
	limits := m.Memories[memory].Limits
	header := func(s span[byte]) int {
		return headerSize(uint32(memory), stackcode.OffsetExpr(s.start, limits), len(s.items))
	}
	size := func(spans []span[byte]) (size int) {
		for _, s := range spans {
			size += header(s) + len(s.items)
		}
		return size
	}
	var writes []span[byte]
	for _, d := range segments {
		start, _ := stackcode.FixedOffset(m.Datas[d].Offset)
		writes = append(writes, span[byte]{start, m.Datas[d].Bytes})
	}
	keptGap := 0
	if s.Compressed {
		keptGap = compressedGap
	}
	const longestHeader = 20
	image := overlay(writes, uint64(max(longestHeader, keptGap)))
	var pieces []span[byte]
	for {
		pieces = cut(image, func(b byte) bool { return b == 0 }, func(gap int, next span[byte]) bool {
			return gap > keptGap && gap > 4 && gap > header(next)
		})
		if len(pieces) <= max(room, len(image)) {
			break
		}
		keptGap = keptGap*5/4 + 4
	}
	if len(pieces) > room || len(writes) == 0 || !s.Compressed && size(pieces) >= size(writes) {
		return false
	}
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
		d.Offset, d.Bytes = stackcode.OffsetExpr(piece.start, limits), piece.items
	}
	return true
}
