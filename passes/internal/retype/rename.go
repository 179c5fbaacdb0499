package retype

import (
	"slices"

	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/passes/internal/program"
	"wopt/wasm"
)

// naming gives the private types that are still in use their places in one new recursive group.
type naming struct {
	indices map[wasm.TypeIdx]wasm.TypeIdx
	order   []wasm.TypeIdx // the old index of each new type
	// layouts lists, for each type that has been asked about, the old indices of the fields that it keeps.
	layouts map[wasm.TypeIdx][]uint32
}

// newIndex is the IndexMap from old types to new.
func (r *retyper) newIndex(s wasm.Space, index uint32) uint32 {
	t := wasm.TypeIdx(index)
	if s != wasm.TypeSpace || r.p.Public[t] {
		return index
	}
	if _, ok := r.indices[t]; !ok {
		if r.parents[t] != t {
			r.newIndex(s, uint32(r.parents[t]))
		}
		r.indices[t], r.order = wasm.TypeIdx(len(r.p.Public)+len(r.order)), append(r.order, t)
	}
	return uint32(r.indices[t])
}

func (r *retyper) newType(s *slot) wasm.ValType { return r.final(s).MapIndices(r.newIndex) }

func (r *retyper) newTypes(slots []slot) (types []wasm.ValType) {
	for i := range slots {
		types = append(types, r.newType(&slots[i]))
	}
	return types
}

// layout starts with the parent's fields, as a subtype must.
func (r *retyper) layout(t wasm.TypeIdx) []uint32 {
	layout, ok := r.layouts[t]
	if ok {
		return layout
	}
	parent := r.parents[t]
	if parent != t {
		layout = slices.Clone(r.layout(parent))
	}
	for i := range r.fields[t] {
		if r.fields[t][i].accessed && (parent == t || !r.has(parent, i)) {
			layout = append(layout, uint32(i))
		}
	}
	r.layouts[t] = layout
	return layout
}

func (r *retyper) rename() {
	m := r.p.Module.Module
	r.indices, r.layouts = map[wasm.TypeIdx]wasm.TypeIdx{}, map[wasm.TypeIdx][]uint32{}
	for f, referenced := range r.p.Referenced() {
		if r.ownSignatures[f] == nil && (referenced || r.p.Bodies[f] != nil) {
			m.Funcs[f].Type = wasm.TypeIdx(r.newIndex(wasm.TypeSpace, uint32(m.Funcs[f].Type)))
		}
	}
	r.renameBodies()
	for i := range m.Globals {
		m.Globals[i].Type = r.newType(&r.globals[i])
	}
	for i := range m.Tables {
		m.Tables[i].Type = m.Tables[i].Type.MapIndices(r.newIndex)
	}
	for i := range m.Elems {
		m.Elems[i].Type = m.Elems[i].Type.MapIndices(r.newIndex)
	}
	for i := range m.Tags {
		m.MapItem(wasm.TagSpace, uint32(i), r.newIndex)
	}
	own := make([]wasm.Type, len(m.Funcs))
	for f, s := range r.ownSignatures {
		if s != nil {
			own[f] = wasm.Type{Params: r.newTypes(s.params), Results: r.newTypes(s.results)}
		}
	}
	r.defineTypes()
	types := stackcode.NewFuncTypes(m)
	for f, s := range r.ownSignatures {
		if s != nil {
			m.Funcs[f].Type = types.Index(own[f].Params, own[f].Results)
		}
	}
}

func (r *retyper) defineTypes() {
	m := r.p.Module.Module
	for i := 0; i < len(r.order); i++ {
		t := r.order[i]
		old := m.Types[t]
		def := wasm.Type{Name: old.Name, Kind: old.Kind, SameGroup: i > 0}
		if parent := r.parents[t]; parent != t {
			super := wasm.TypeIdx(r.newIndex(wasm.TypeSpace, uint32(parent)))
			def.Supers, m.Types[super].Open = []wasm.TypeIdx{super}, true
		}
		for _, index := range r.layout(t) {
			x := &r.fields[t][index]
			def.Fields = append(def.Fields, wasm.Field{Name: old.Fields[index].Name, Type: r.newType(&x.slot), Mutable: x.mutable()})
		}
		for range len(old.Fields) - len(def.Fields) {
			r.w.Count("retype/field")
		}
		if s := r.typeSignatures[t]; s != nil {
			def.Params, def.Results = r.newTypes(s.params), r.newTypes(s.results)
		}
		m.Types = append(m.Types, def)
	}
	if len(r.order) > 0 {
		program.Brand(m, wasm.TypeIdx(len(r.p.Public)), r.p.Public)
	}
}

func (r *retyper) renameBodies() {
	for _, b := range r.bodies {
		f := b.f
		constants := func(values []ir.Value) {
			for _, v := range values {
				if f.Op(v) == wasm.RefFunc {
					f.SetType(v, wasm.RefTo(wasm.DefinedHeap(r.p.Funcs[f.Instr(v).A].Type), false))
				} else if f.Op(v) == wasm.RefNull {
					f.Replace(v, program.Zero(f, f.Type(v)))
				}
			}
		}
		value := func(v ir.Value) { f.SetType(v, f.Type(v).MapIndices(r.newIndex)) }
		for _, block := range b.blocks() {
			for _, p := range f.Params(block) {
				value(p)
			}
			for v := range program.Instructions(f, block) {
				if f.Op(v) != ir.OpPad {
					r.renameInstruction(f, v)
				}
				constants(f.Args(v))
				for i := range f.NumResults(v) {
					value(f.Result(v, i))
				}
			}
			for _, e := range f.Succs(block) {
				constants(f.EdgeArgs(e))
			}
		}
	}
}

func (r *retyper) renameInstruction(f *ir.Func, v ir.Value) {
	in, args := f.Instr(v), f.Args(v)
	switch in.Op {
	case wasm.StructNew:
		all := args
		args = nil
		for _, index := range r.layout(in.Type()) {
			args = append(args, all[index])
		}
		if !slices.ContainsFunc(args, func(arg ir.Value) bool { return !program.IsZero(f, arg) }) {
			in.Op, args = wasm.StructNewDefault, nil
		}
	case wasm.StructGet, wasm.StructGetS, wasm.StructGetU, wasm.StructSet:
		in.B = uint32(slices.Index(r.layout(in.Type()), in.B))
	}
	if in = in.MapIndices(r.newIndex); in != f.Instr(v) || len(args) != len(f.Args(v)) || in.Op == wasm.StructNew {
		f.Rewrite(v, in, args...)
	}
}
