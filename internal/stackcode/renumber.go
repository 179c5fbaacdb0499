package stackcode

import (
	"encoding/binary"
	"slices"

	"wopt/internal/prove/hint"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Renumber applies r to m and to the bodies that it keeps.
func Renumber(c *pass.Context, m *wasm.Module, r *wasm.Renumbering) error {
	err := reindexing{
		kept:     func(f wasm.FuncIdx) bool { return r.Map(wasm.FuncSpace, uint32(f)) != wasm.Removed },
		newIndex: func(ref Ref) uint32 { return r.Map(ref.Space, ref.Index) },
		edit:     func(code *wasm.Code) { code.MapIndices(r.Map) },
	}.apply(c, m)
	m.Renumber(r)
	pass.Kept[hint.Module](c).Renumbering = r
	return err
}

// Retarget sends each direct call of a function to its target.
func Retarget(c *pass.Context, m *wasm.Module, target []wasm.FuncIdx) error {
	pass.Kept[hint.Module](c).Target = target
	newIndex := func(ref Ref) uint32 {
		if ref.IsCall() {
			return uint32(target[ref.Index])
		}
		return ref.Index
	}
	edit := func(code *wasm.Code) {
		for i := range code.Instrs {
			in := &code.Instrs[i]
			in.A = newIndex(Ref{Op: in.Op, Index: in.A})
		}
	}
	return reindexing{kept: func(wasm.FuncIdx) bool { return true }, newIndex: newIndex, edit: edit}.apply(c, m)
}

// reindexing changes the indices in bodies. Where it can, it splices their bytes without decoding them.
type reindexing struct {
	kept     func(f wasm.FuncIdx) bool
	newIndex func(ref Ref) uint32
	edit     func(code *wasm.Code) // does the same to a decoded body
}

func (x reindexing) apply(c *pass.Context, m *wasm.Module) error {
	refs, err := FindRefs(c, m)
	if err != nil {
		return err
	}
	err = c.ForEach(len(m.Funcs), func(w *pass.Worker, i int) (err error) {
		if f := wasm.FuncIdx(i); x.kept(f) && refs.Has(f, x.moves) {
			refs[f], err = x.body(w, &m.Funcs[f], refs[f])
		}
		return err
	})
	if err == nil {
		pass.Kept[knownRefs](c).remember(m, refs)
	}
	return err
}

func (x reindexing) moves(ref Ref) bool { return x.newIndex(ref) != ref.Index }

// body edits fn, and returns its new references.
func (x reindexing) body(w *pass.Worker, fn *wasm.Func, refs []Ref) ([]Ref, error) {
	// Hints, and the positions of an input body, go by offsets that a splice would move.
	byOffset := fn.Hints != nil || fn.Offset != 0 && w.KeepPositions
	if !byOffset && !slices.ContainsFunc(refs, func(ref Ref) bool { return !ref.followsOpcode() && x.moves(ref) }) {
		return x.splice(pass.Scratch[spliced](w), fn, refs), nil
	}
	code := &pass.Scratch[decoded](w).Code
	if err := code.Decode(fn); err != nil {
		return nil, err
	}
	x.edit(code)
	code.Store(fn, w.KeepPositions)
	return listRefs(w, fn)
}

// followsOpcode reports whether ref's index is an unsigned number just after a one-byte opcode.
func (ref Ref) followsOpcode() bool {
	imm := ref.Op.Info().Imm
	return imm == wasm.ImmFunc || imm == wasm.ImmGlobal || ref.IsIndirectCall() && ref.Space == wasm.TypeSpace
}

type spliced struct{ bytes []byte }

func (x reindexing) splice(buf *spliced, fn *wasm.Func, refs []Ref) []Ref {
	refs = slices.Clone(refs)
	out, copied := buf.bytes[:0], 0
	var was, now uint32 // the old and new offsets of the last instruction
	for i := range refs {
		ref := &refs[i]
		if i == 0 || ref.at != was {
			was, now = ref.at, uint32(int(ref.at)+len(out)-copied)
		}
		ref.at = now
		if index := x.newIndex(*ref); index != ref.Index {
			start := int(was) + 1
			_, size := binary.Uvarint(fn.Body[start:])
			out = binary.AppendUvarint(append(out, fn.Body[copied:start]...), uint64(index))
			ref.Index, copied = index, start+size
		}
	}
	buf.bytes = append(out, fn.Body[copied:]...)
	fn.Body, fn.Offset = slices.Clip(slices.Clone(buf.bytes)), 0
	return refs
}
