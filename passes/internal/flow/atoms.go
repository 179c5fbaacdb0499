package flow

import (
	"wopt/internal/stackcode"
	"wopt/ir"
	"wopt/passes/internal/program"
	"wopt/wasm"
)

// atom is something that a value may be. Atoms form a forest in which a parent stands for
// all its children. They are numbered in preorder, so those under one are an interval.
type atom uint32

type atomKind uint8

const (
	special   atomKind = iota // null, or host
	cone                      // every object or function whose type is at most heap
	exact                     // every object or function whose type is heap
	object                    // those that one instruction allocates
	function                  // one function
	imported                  // the value of an immutable imported global
	anyNumber                 // numbers and vectors of every type
	number
)

// The atoms that every program has. Host is what the host made, and any extern or exception.
// It is the parent of the imported atoms.
const (
	noAtom atom = iota
	null
	host
)

type atomInfo struct {
	kind   atomKind
	depth  uint8
	parent atom
	end    atom          // of its interval
	heap   wasm.HeapType // of a cone, an exact type, an object or a function
	// constant names the one value that the atom stands for, if there is one.
	constant wasm.Instr
	// made says that some object or function under the atom may exist.
	made bool
}

// forest holds the atoms. Numbers are added as they are found.
type forest struct {
	atoms     []atomInfo
	anyNumber atom
	cones     map[wasm.HeapType]atom
	objects   map[site]atom
	constants map[wasm.Instr]atom
}

// site is an instruction of the program.
type site struct {
	f *ir.Func
	v ir.Value
}

// planter grows a forest.
type planter struct {
	*forest
	below  map[wasm.HeapType][]wasm.HeapType
	leaves map[wasm.HeapType][]leaf
}

type leaf struct {
	site     site
	constant wasm.Instr
}

func newForest(p *program.Program) *forest {
	t := planter{
		forest: &forest{cones: map[wasm.HeapType]atom{}, objects: map[site]atom{}, constants: map[wasm.Instr]atom{}},
		below:  map[wasm.HeapType][]wasm.HeapType{wasm.HeapAny: {wasm.HeapEq}, wasm.HeapEq: {wasm.HeapI31, wasm.HeapStruct, wasm.HeapArray}},
		leaves: findLeaves(p),
	}
	for i := range wasm.TypeIdx(len(p.Types)) {
		above := [...]wasm.HeapType{wasm.FuncKind: wasm.HeapFunc, wasm.StructKind: wasm.HeapStruct, wasm.ArrayKind: wasm.HeapArray}[p.Types[i].Kind]
		if super, ok := program.Super(p.Module.Module, i); ok {
			above = wasm.DefinedHeap(super)
		}
		t.below[above] = append(t.below[above], wasm.DefinedHeap(i))
	}
	for range host + 1 {
		t.add(atomInfo{})
	}
	for i := range p.NumImports(wasm.GlobalSpace) {
		if g := &p.Globals[i]; !g.Mutable && g.Type == wasm.RefTo(wasm.HeapExtern, false) {
			t.add(atomInfo{kind: imported, parent: host, constant: wasm.Instr{Op: wasm.GlobalGet, A: uint32(i)}})
		}
	}
	t.close(host)
	t.plant(wasm.HeapAny, noAtom)
	t.plant(wasm.HeapFunc, noAtom)
	t.anyNumber = t.add(atomInfo{kind: anyNumber})
	t.atoms[t.anyNumber].end = ^noAtom
	return t.forest
}

// findLeaves lists the allocations and the referenced functions of each type.
func findLeaves(p *program.Program) map[wasm.HeapType][]leaf {
	names := map[site]wasm.Instr{}
	for _, init := range p.Initializers {
		if init.Space == wasm.GlobalSpace && !p.Globals[init.Index].Mutable {
			names[site{p.Init, p.Value(init)}] = wasm.Instr{Op: wasm.GlobalGet, A: init.Index}
		}
	}
	leaves := map[wasm.HeapType][]leaf{}
	p.EachBlock(func(f *ir.Func, b ir.Block) {
		for _, v := range f.Insts(b) {
			if heap := f.Type(v).Heap(); stackcode.IsAllocation(f.Op(v)) {
				leaves[heap] = append(leaves[heap], leaf{site{f, v}, names[site{f, v}]})
			}
		}
	})
	for f, referenced := range p.Referenced() {
		if heap := wasm.DefinedHeap(p.Funcs[f].Type); referenced {
			leaves[heap] = append(leaves[heap], leaf{constant: wasm.Instr{Op: wasm.RefFunc, A: uint32(f)}})
		}
	}
	return leaves
}

func (t *planter) plant(heap wasm.HeapType, parent atom) {
	a := t.add(atomInfo{kind: cone, parent: parent, heap: heap})
	t.cones[heap] = a
	if leaves := t.leaves[heap]; len(leaves) > 0 {
		group := t.add(atomInfo{kind: exact, parent: a, heap: heap})
		for _, l := range leaves {
			if l.site.f == nil {
				t.add(atomInfo{kind: function, parent: group, heap: heap, constant: l.constant})
			} else {
				t.objects[l.site] = t.add(atomInfo{kind: object, parent: group, heap: heap, constant: l.constant})
			}
		}
		t.close(group)
	}
	for _, sub := range t.below[heap] {
		t.plant(sub, a)
	}
	t.close(a)
}

func (t *forest) add(info atomInfo) atom {
	a := atom(len(t.atoms))
	if info.end = a + 1; info.parent != noAtom {
		info.depth = t.atoms[info.parent].depth + 1
	}
	if info.constant.Op != 0 {
		t.constants[info.constant] = a
	}
	t.atoms = append(t.atoms, info)
	return a
}

func (t *forest) close(a atom) { t.atoms[a].end = atom(len(t.atoms)) }

// constant returns the atom of a constant instruction.
func (t *forest) constant(in wasm.Instr) atom {
	if in.Op == wasm.RefNull {
		return null
	}
	a, ok := t.constants[in]
	if !ok {
		a = t.add(atomInfo{kind: number, parent: t.anyNumber, constant: in})
	}
	return a
}

// covers reports whether b is a or lies under it.
func (t *forest) covers(a, b atom) bool { return a <= b && b < t.atoms[a].end }

// eachChild visits the atoms just under a, which is no number.
func (t *forest) eachChild(a atom, visit func(child atom)) {
	for child := a + 1; child < t.atoms[a].end; child = t.atoms[child].end {
		visit(child)
	}
}

// isHosts reports whether the program knows nothing of what a stands for.
func (t *forest) isHosts(a atom) bool { return t.covers(host, a) }
