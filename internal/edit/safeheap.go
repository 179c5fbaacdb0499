package edit

import (
	"fmt"

	"wopt/internal/analysis/callgraph"
	"wopt/internal/stackcode"
	"wopt/wasm"
)

// SafeHeap checks each access to the first memory. One below the address lowest or past the end of the heap
// calls the import env.segfault, and one that is less aligned than it says calls env.alignfault.
func SafeHeap(lowest uint64) Edit {
	return editing(func(e *editor) error {
		if len(e.Memories) == 0 {
			return nil
		}
		h := &heapGuard{editor: e, lowest: lowest, pointer: e.Memories[0].Limits.AddrType(), checks: map[accessShape]wasm.FuncIdx{}}
		exempt, err := h.findHeapEnd()
		if err != nil {
			return err
		}
		return e.rewrite(func(b *builder, at site) error {
			if !isAccess(at.Instr) || exempt[at.in] {
				return nil
			}
			operands, _, _ := e.Signature(at.Instr, nil, nil)
			rest := b.spill(operands[1:])
			b.add(pointers[h.pointer].constant(at.Offset()), call(h.check(accessShape{at.Op.Info().Width, 1 << at.Align})))
			b.reload(rest)
			b.add(at.Instr)
			return nil
		})
	})
}

// isAccess reports whether in has an address in the first memory as its first operand, and a static offset.
func isAccess(in wasm.Instr) bool {
	imm := in.Op.Info().Imm
	return (imm == wasm.ImmMemArg || imm == wasm.ImmMemArgLane) && in.Memory() == 0
}

// accessShape is the width and the alignment of an access, in bytes.
type accessShape struct{ width, align uint8 }

type heapGuard struct {
	*editor
	lowest  uint64
	pointer wasm.ValType
	heapEnd []wasm.Instr // pushes the address after the heap
	checks  map[accessShape]wasm.FuncIdx
}

// findHeapEnd sets heapEnd. It returns the functions that must run unchecked: those that heapEnd
// calls, and those that the start function calls, which may be yet to write what heapEnd reads.
func (h *heapGuard) findHeapEnd() (exempt []bool, err error) {
	const locator = "emscripten_get_sbrk_ptr"
	p := pointers[h.pointer]
	index, exported := h.exported(wasm.ExternFunc, locator)
	_, imported := h.findImport(locator)
	f, hasSbrk := h.findImport("sbrk")
	switch {
	case exported && h.hasType(wasm.FuncIdx(index), nil, list(h.pointer)):
		f = wasm.FuncIdx(index)
		h.heapEnd = []wasm.Instr{call(f), p.load}
	case !imported && hasSbrk && h.hasType(f, list(h.pointer), list(h.pointer)):
		h.heapEnd = []wasm.Instr{p.constant(0), call(f)}
	default:
		f = h.importFunc(locator, nil, list(h.pointer))
		h.heapEnd = []wasm.Instr{call(f), p.load}
	}
	refs, err := stackcode.FindRefs(h.c, h.Module)
	if err != nil {
		return nil, err
	}
	callees := make([][]wasm.FuncIdx, len(h.Funcs))
	for caller, list := range refs {
		for _, ref := range list {
			if ref.IsCall() {
				callees[caller] = append(callees[caller], wasm.FuncIdx(ref.Index))
			}
		}
	}
	exempt = make([]bool, len(h.Funcs))
	if exempt[f] = true; h.HasStart {
		exempt[h.Start] = true
	}
	callgraph.Closure(exempt, callees)
	return exempt, nil
}

// check returns the function that takes the pointer and the offset of such an access, and returns the pointer.
func (h *heapGuard) check(shape accessShape) wasm.FuncIdx {
	if f, ok := h.checks[shape]; ok {
		return f
	}
	const pointer, offset = 0, 1
	p, name := pointers[h.pointer], fmt.Sprintf("SAFE_HEAP_CHECK_%d_%d", shape.width, shape.align)
	h.checks[shape] = h.addFunc(h.build(name, list(h.pointer, h.pointer), list(h.pointer), func(b *builder) {
		start, end := b.temp(h.pointer), b.temp(h.pointer)
		b.add(get(pointer), get(offset), op(p.add), tee(start), p.constant(h.lowest), op(p.ltU))
		b.add(get(start), p.constant(uint64(shape.width)), op(p.add), tee(end), get(pointer), op(p.ltU), op(wasm.I32Or)) // the sum wrapped
		b.add(get(end))
		b.add(h.heapEnd...)
		b.add(op(p.gtU), op(wasm.I32Or), op(wasm.If), call(h.importFunc("segfault", nil, nil)), op(wasm.End))
		if shape.align > 1 {
			b.add(get(start), p.constant(uint64(shape.align-1)), op(p.and), p.constant(0), op(p.ne))
			b.add(op(wasm.If), call(h.importFunc("alignfault", nil, nil)), op(wasm.End))
		}
		b.add(get(pointer))
	}))
	return h.checks[shape]
}
