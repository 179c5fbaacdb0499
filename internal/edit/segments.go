package edit

import (
	"cmp"
	"fmt"
	"slices"

	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// LimitSegments joins the closest data segments, with zeros between them, until there are no more than most.
func LimitSegments(most int) Edit {
	return func(c *pass.Context, m *wasm.Module) error {
		excess := len(m.Datas) - most
		if excess <= 0 {
			return nil
		}
		spans := orderedSpans(m)
		var joins []int // of each span with the one before it
		for i := 1; i < len(spans); i++ {
			if spans[i-1].memory == spans[i].memory {
				joins = append(joins, i)
			}
		}
		gap := func(i int) uint64 { return spans[i].start - spans[i-1].end }
		slices.SortStableFunc(joins, func(a, b int) int { return cmp.Compare(gap(a), gap(b)) })
		zeros := uint64(0)
		for _, i := range joins[:min(excess, len(joins))] {
			zeros += min(gap(i), wasm.MaxFileSize)
		}
		if len(joins) < excess || zeros >= wasm.MaxFileSize {
			return fmt.Errorf("%d data segments cannot be made %d: they are passive, overlap, lie too far apart or have no constant address", len(m.Datas), most)
		}
		into := make([]uint32, len(m.Datas))
		for i := range into {
			into[i] = uint32(i)
		}
		for _, i := range slices.Sorted(slices.Values(joins[:excess])) {
			first := into[spans[i-1].data]
			d := &m.Datas[first]
			if first == spans[i-1].data {
				d.Bytes = slices.Clip(d.Bytes) // so that append copies
			}
			d.Bytes = append(append(d.Bytes, make([]byte, gap(i))...), m.Datas[spans[i].data].Bytes...)
			into[spans[i].data] = first
		}
		return mergeDatas(c, m, into)
	}
}

type span struct {
	memory     wasm.MemoryIdx
	start, end uint64
	data       uint32
}

// orderedSpans lists the active segments by address. It returns nothing unless the order of their writes cannot matter.
func orderedSpans(m *wasm.Module) (spans []span) {
	for i := range m.Datas {
		if d := &m.Datas[i]; d.Mode == wasm.Active {
			if !stackcode.DataFits(m, d) {
				return nil
			}
			start, _ := stackcode.FixedOffset(d.Offset)
			spans = append(spans, span{d.Memory, start, start + uint64(len(d.Bytes)), uint32(i)})
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(cmp.Compare(a.memory, b.memory), cmp.Compare(a.start, b.start)) })
	for i := 1; i < len(spans); i++ {
		if spans[i-1].memory == spans[i].memory && spans[i-1].end > spans[i].start {
			return nil
		}
	}
	return spans
}

// mergeDatas leaves only the segments that are their own entry of into. Code sees every active segment as empty, so any can stand for another.
func mergeDatas(c *pass.Context, m *wasm.Module, into []uint32) error {
	to, next := make([]uint32, len(into)), uint32(0)
	for i, first := range into {
		if first == uint32(i) {
			to[i] = next
			next++
		}
	}
	for i, first := range into {
		to[i], m.Datas[i] = to[first], m.Datas[first]
	}
	return stackcode.Renumber(c, m, &wasm.Renumbering{wasm.DataSpace: to})
}
