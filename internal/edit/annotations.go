package edit

import (
	"encoding/binary"

	"wopt/internal/format/section"
	"wopt/wasm"
)

// promise is a set of things that a toolchain has said of a call.
type promise uint8

const (
	removable  promise = 1 << iota // it may go if its results are unused
	idempotent                     // made again with the same arguments, it only yields the same results
)

var promiseSections = map[string]promise{"binaryen.removable.if.unused": removable, "binaryen.idempotent": idempotent}

// annotations holds Binaryen's annotations of one file.
type annotations struct {
	callees map[wasm.FuncIdx]promise // for all direct calls of the function
	sites   map[uint32]promise       // by the call's offset in the file
	callers map[wasm.FuncIdx]bool    // the functions that hold those sites
}

// readAnnotations reads the file that m was decoded from. The sections have the layout of code
// metadata, where offset zero stands for the function. One that is damaged counts for nothing.
func readAnnotations(file []byte, m *wasm.Module) annotations {
	a := annotations{map[wasm.FuncIdx]promise{}, map[uint32]promise{}, map[wasm.FuncIdx]bool{}}
	var sizes []uint32
	for _, custom := range m.Customs {
		kind := promiseSections[custom.Name]
		if kind == 0 {
			continue
		}
		for _, mark := range readMarks(custom.Bytes, len(m.Funcs)) {
			if mark.offset == 0 {
				a.callees[mark.in] |= kind
				continue
			}
			if sizes == nil {
				sizes = entrySizes(file, m)
			}
			if fn, size := &m.Funcs[mark.in], sizes[mark.in]; mark.offset < uint64(size) {
				a.sites[fn.Offset+uint32(len(fn.Body))-size+uint32(mark.offset)] |= kind
				a.callers[mark.in] = true
			}
		}
	}
	return a
}

type mark struct {
	in     wasm.FuncIdx
	offset uint64
}

func readMarks(b []byte, funcs int) (marks []mark) {
	ok := true
	number := func() uint64 {
		value, size := binary.Uvarint(b)
		if ok = ok && size > 0; !ok {
			return 0
		}
		b = b[size:]
		return value
	}
	for n := number(); n > 0 && ok; n-- {
		f := number()
		for count := number(); count > 0 && ok; count-- {
			marks = append(marks, mark{wasm.FuncIdx(f), number()})
			ok = number() == 0 && ok && f < uint64(funcs) // neither annotation has a value
		}
	}
	if !ok || len(b) > 0 {
		return nil
	}
	return marks
}

// entrySizes returns the bytes of each function's locals and body, as they stand in the file.
func entrySizes(file []byte, m *wasm.Module) []uint32 {
	sizes := make([]uint32, len(m.Funcs))
	for _, s := range section.Split(file) {
		if s.ID == wasm.CodeSection {
			_, countSize := binary.Uvarint(s.Payload)
			rest := s.Payload[countSize:]
			for f := m.NumImports(wasm.FuncSpace); f < len(sizes); f++ {
				var entry []byte
				entry, rest, _ = section.CutVector(rest)
				sizes[f] = uint32(len(entry))
			}
		}
	}
	return sizes
}
