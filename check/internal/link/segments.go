package link

import (
	"bytes"
	"fmt"
	"maps"
	"math"

	"wopt/wasm"
)

// The largest memory and table that a check starts with.
const (
	maxPages    = 1 << 15
	maxElements = 1 << 22
)

func (s *Side) checkSizes() error {
	pages, elements := uint64(0), uint64(0)
	for _, memory := range s.Module.Memories {
		pages += min(memory.Limits.Min, math.MaxUint32)
	}
	for _, table := range s.Module.Tables {
		elements += min(table.Limits.Min, math.MaxUint32)
	}
	if pages > maxPages {
		return fmt.Errorf("a module starts with over %d pages of memory", maxPages)
	}
	if elements > maxElements {
		return fmt.Errorf("a module starts with over %d table elements", maxElements)
	}
	return nil
}

// end returns where a segment ends, without wrapping.
func end(offset uint64, length int) uint64 { return min(offset, 1<<62) + uint64(length) }

func (s *Side) dataEnd(memory uint32) (last uint64) {
	globals := integers(s.Module)
	for _, d := range s.Module.Datas {
		if d.Mode == wasm.Active && uint32(d.Memory) == memory {
			last = max(last, end(evaluate(d.Offset, globals), len(d.Bytes)))
		}
	}
	return last
}

func (s *Side) elemEnd(table uint32) (last uint64) {
	globals := integers(s.Module)
	for _, e := range s.Module.Elems {
		if e.Mode == wasm.Active && uint32(e.Table) == table {
			last = max(last, end(evaluate(e.Offset, globals), len(e.Items)))
		}
	}
	return last
}

// Filled returns the range of a table that holds all the slots which active segments fill.
func (s *Side) Filled(table wasm.TableIdx) (first, last uint64) {
	globals, last := integers(s.Module), s.elemEnd(uint32(table))
	first = last
	for _, e := range s.Module.Elems {
		if e.Mode == wasm.Active && e.Table == table {
			first = min(first, evaluate(e.Offset, globals))
		}
	}
	return first, last
}

// placeSegments works out what instantiation does, since engines hide the state
// that a failed one leaves. Only the element segments that apply stay active.
func (s *Side) placeSegments() {
	m, globals := s.Module, integers(s.Module)
	s.Slots = make([][]uint32, len(m.Tables))
	for i, table := range m.Tables {
		if table.Init == nil && m.TopHeap(table.Type.Heap()) == wasm.HeapFunc {
			s.Slots[i] = make([]uint32, table.Limits.Min)
		}
	}
	for i := range m.Elems {
		e := &m.Elems[i]
		if e.Mode != wasm.Active {
			continue
		}
		offset := evaluate(e.Offset, globals)
		if s.Overflows == 0 && end(offset, len(e.Items)) > m.Tables[e.Table].Limits.Min {
			s.Overflows = wasm.TrapTableBounds
		}
		if s.Overflows != 0 {
			*e = wasm.Elem{Mode: wasm.Passive, Type: e.Type}
			continue
		}
		s.placeItems(e, offset)
	}
	for i, d := range m.Datas {
		if d.Mode != wasm.Active {
			continue
		}
		offset := evaluate(d.Offset, globals)
		if s.Overflows == 0 && end(offset, len(d.Bytes)) > m.Memories[d.Memory].Limits.Min*wasm.PageSize {
			s.Overflows = wasm.TrapMemoryBounds
		}
		if s.Overflows == 0 {
			s.Data = append(s.Data, Placed{d.Memory, offset, d.Bytes})
		}
		m.Datas[i] = wasm.Data{Mode: wasm.Passive} // the same as a dropped one
	}
}

func (s *Side) placeItems(e *wasm.Elem, offset uint64) {
	for i, item := range e.Items {
		switch slots := s.Slots[e.Table]; {
		case slots == nil:
			return
		case item[0].Op == wasm.RefFunc:
			slots[offset+uint64(i)] = item[0].A + 1
		case item[0].Op == wasm.RefNull:
			slots[offset+uint64(i)] = 0
		default:
			s.Slots[e.Table] = nil
		}
	}
}

// sameContents reports whether the first memories of a and b start alike, however their data is packed.
func sameContents(a, b *Side) bool {
	image := func(s *Side) map[uint64][]byte {
		pages := map[uint64][]byte{}
		for _, d := range s.Data {
			for at, rest := d.Address, d.Bytes; len(rest) > 0; {
				if pages[at/wasm.PageSize] == nil {
					pages[at/wasm.PageSize] = make([]byte, wasm.PageSize)
				}
				n := copy(pages[at/wasm.PageSize][at%wasm.PageSize:], rest)
				at, rest = at+uint64(n), rest[n:]
			}
		}
		maps.DeleteFunc(pages, func(_ uint64, page []byte) bool { return bytes.Count(page, []byte{0}) == len(page) })
		return pages
	}
	return a.Module.Memories[0].Limits == b.Module.Memories[0].Limits && maps.EqualFunc(image(a), image(b), bytes.Equal)
}
