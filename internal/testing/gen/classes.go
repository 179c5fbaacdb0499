package gen

import (
	"slices"

	"wopt/wasm"
)

var (
	anyRef    = wasm.RefTo(wasm.HeapAny, true)
	eqRef     = wasm.RefTo(wasm.HeapEq, true)
	structRef = wasm.RefTo(wasm.HeapStruct, true)
	i31Ref    = wasm.RefTo(wasm.HeapI31, true)
)

func refTo(t wasm.TypeIdx, nullable bool) wasm.ValType {
	return wasm.RefTo(wasm.DefinedHeap(t), nullable)
}

// heap is a module's GC types, and what is planned for them.
type heap struct {
	classes   []*class
	selectors []*selector
	// heapTypes counts the types that those take, at the start of the type section.
	heapTypes wasm.TypeIdx
	subtyping *wasm.Subtyping
	// public says that imports and exports may name those types.
	public     bool
	constants  []wasm.GlobalIdx // immutable, each with an object
	singletons []wasm.GlobalIdx // null until they are first used
	arrayElems []wasm.Elem      // follow the other segments, once all code is written
}

// class is a struct or array type.
type class struct {
	index   wasm.TypeIdx
	id      int
	parent  *class
	isArray bool
	made    bool // code may allocate it
	fields  []field
	// An array may have a passive segment: a place in Datas or in arrayElems.
	segment    uint32
	hasSegment bool
	// A virtual class has a header, and methods.
	virtual            bool
	vtableType, itable wasm.TypeIdx
	vtable, interfaces wasm.GlobalIdx
	methods            map[*selector]wasm.FuncIdx
}

// The header of a virtual class.
const (
	vtableField = iota
	idField
	itableField
	headerFields
)

// field is a field of a class, or an array's element. Subclasses share its habit.
type field struct {
	wasm.Field
	*habit
}

// habit is how nearly all code treats a field: what a whole-program analysis finds, or just fails to.
type habit struct {
	unread  bool
	final   bool // it is not set after construction
	stable  bool // it gets the same value everywhere
	byClass bool // in objects of one class
	seed    uint64
	holds   wasm.ValType // a subtype of its type
}

func (c *class) ref(nullable bool) wasm.ValType { return refTo(c.index, nullable) }

func (c *class) extends(ancestor *class) bool {
	for ; c != nil && c != ancestor; c = c.parent {
	}
	return c != nil
}

func (c *class) root() *class {
	for c.parent != nil {
		c = c.parent
	}
	return c
}

// ownFields returns the places of the fields after the header.
func (c *class) ownFields() []int {
	if c.virtual {
		return upTo[int](len(c.fields))[headerFields:]
	}
	return upTo[int](len(c.fields))
}

// inhabited reports whether an object can have class c.
func (g *generator) inhabited(c *class) bool {
	return slices.ContainsFunc(g.classes, func(sub *class) bool { return sub.made && sub.extends(c) })
}

func (g *generator) fits(t, in wasm.ValType) bool {
	return t == in || t.IsRef() && in.IsRef() && g.subtyping != nil && g.subtyping.IsSubtype(t, in)
}

// isObject reports whether t is a reference that may hold a struct, an array or an i31.
func (g *generator) isObject(t wasm.ValType) bool {
	return t.IsRef() && g.m.TopHeap(t.Heap()) == wasm.HeapAny
}

func (g *generator) declareHeapTypes() {
	if !g.has(wasm.FeatureGC) {
		return
	}
	g.public = g.chance(25)
	joined := pick(g.dice, 0, 0, 30, 100) // how often a family shares the recursive group before it
	for i := range g.between(2, pick(g.dice, 3, 6)) {
		first := len(g.m.Types)
		switch roll := g.IntN(10); {
		case i == 1 || roll < 1:
			g.declareArrays()
		case i > 0 && roll < 3:
			g.declareTwin()
		case roll < 4:
			g.declareClosures()
			fallthrough
		default:
			g.declareFamily(g.chance(55))
		}
		if g.chance(20) { // a brand, which tells this group from an equal one
			g.m.Types = append(g.m.Types, wasm.Type{Kind: wasm.StructKind, SameGroup: true})
		}
		for t := max(first, 1); t < len(g.m.Types) && (t == first || joined > 0); t++ {
			g.m.Types[t].SameGroup = g.m.Types[t].SameGroup || t > first || g.chance(joined)
		}
	}
	g.heapTypes, g.subtyping = wasm.TypeIdx(len(g.m.Types)), wasm.NewSubtyping(g.m)
	g.chooseHeapVariables()
}

func (g *generator) chooseHeapVariables() {
	for range g.between(2, 5) {
		c := pick(g.dice, g.classes...)
		if g.chance(50) {
			c = c.root()
		}
		g.types = append(g.types, c.ref(g.chance(55) || !g.inhabited(c)))
	}
	for _, t := range []wasm.ValType{anyRef, eqRef, structRef, i31Ref, wasm.RefTo(wasm.HeapAny, false), wasm.ExternRef} {
		g.maybeType(15, t)
	}
	for _, s := range g.selectors {
		if s.owner == nil {
			g.maybeType(50, refTo(s.typ, g.chance(50)))
		}
	}
}

func (g *generator) addType(t wasm.Type) wasm.TypeIdx {
	g.m.Types = append(g.m.Types, t)
	return wasm.TypeIdx(len(g.m.Types) - 1)
}

func (g *generator) addClass(c *class) *class {
	c.index, c.id = g.addType(wasm.Type{}), len(g.classes)
	g.classes = append(g.classes, c)
	return c
}

// defineClass fills in the type of a class whose fields and subclasses are settled.
func (g *generator) defineClass(c *class) {
	t := &g.m.Types[c.index]
	t.Kind, t.Open = wasm.StructKind, g.chance(40) || slices.ContainsFunc(g.classes, func(sub *class) bool { return sub.parent == c })
	if c.isArray {
		t.Kind = wasm.ArrayKind
	}
	if c.parent != nil {
		t.Supers = []wasm.TypeIdx{c.parent.index}
	}
	for _, f := range c.fields {
		t.Fields = append(t.Fields, f.Field)
	}
}

// declareFamily adds a tree of classes. It is one recursive group, unless no class names a later one.
func (g *generator) declareFamily(virtual bool) {
	first, recursive := len(g.classes), virtual || g.chance(60)
	for i := range pick(g.dice, 1, 2, 3, 3, 4, 5, 6) {
		c := &class{virtual: virtual, made: g.chance(80)}
		if i > 0 {
			c.parent = pick(g.dice, g.classes[first:]...)
		}
		g.addClass(c)
	}
	family := g.classes[first:]
	family[len(family)-1].made = true
	if virtual {
		g.declareMethodTypes(family)
	}
	for _, c := range family {
		known := g.classes
		if !recursive {
			known = g.classes[:c.id+1]
		}
		g.inherit(c, known)
		for range pick(g.dice, 0, 1, 1, 2, 3) {
			c.fields = append(c.fields, g.someField(known, first))
		}
		g.defineClass(c)
	}
	for t := int(family[0].index) + 1; t < len(g.m.Types); t++ {
		g.m.Types[t].SameGroup = recursive
	}
}

// inherit gives c its header and its parent's fields, of which it may narrow the immutable ones.
func (g *generator) inherit(c *class, known []*class) {
	if c.parent != nil {
		c.fields = slices.Clone(c.parent.fields)
	} else if c.virtual {
		c.fields = []field{
			idField:     {Field: wasm.Field{Type: wasm.I32, Mutable: g.chance(30)}},
			itableField: {Field: wasm.Field{Type: refTo(c.itable, true)}},
		}
	}
	if c.virtual {
		c.fields[vtableField].Type = refTo(c.vtableType, false)
	}
	for _, i := range c.ownFields() {
		f := &c.fields[i]
		narrower := pick(g.dice, known...)
		if !f.Mutable && g.chance(50) && (f.Type == anyRef || narrower.parent != nil && f.Type == narrower.parent.ref(true)) {
			f.Type = narrower.ref(true)
		}
	}
}

// someField returns a field that may refer to the known classes. Only the first few are complete.
func (g *generator) someField(known []*class, complete int) field {
	f := field{wasm.Field{Mutable: g.chance(60)}, &habit{
		unread: g.chance(20), final: g.chance(30), stable: g.chance(35), byClass: g.chance(40), seed: g.Uint64(),
	}}
	closure, isClosure := pickWhere(g, g.selectors, func(s *selector) bool { return s.owner == nil })
	switch roll := g.IntN(20); {
	case roll < 3:
		f.Type = pick(g.dice, wasm.I8, wasm.I16)
	case roll < 8 && len(known) > 0:
		c := pick(g.dice, known...)
		f.Type = c.ref(c.id >= complete || !g.inhabited(c) || g.chance(50))
	case roll < 10:
		f.Type = pick(g.dice, anyRef, anyRef, eqRef, structRef, i31Ref, wasm.ExternRef)
	case roll < 13 && isClosure:
		f.Type = refTo(closure.typ, g.chance(50))
	default:
		f.Type = g.anyType()
	}
	if f.holds = f.Type.Unpacked(); f.Type.IsRef() && len(known) > 0 && g.chance(50) {
		c := pick(g.dice, known...)
		f.holds = c.ref(c.id >= complete || !g.inhabited(c) || g.chance(50))
	}
	return f
}

// declareTwin adds a class with the fields of another. Only casts tell them apart, if anything does.
func (g *generator) declareTwin() {
	model, ok := pickWhere(g, g.classes, func(c *class) bool { return !c.virtual })
	if !ok {
		g.declareFamily(false)
		return
	}
	twin := &class{isArray: model.isArray, made: true, fields: slices.Clone(model.fields), parent: model.parent}
	for i, f := range twin.fields {
		twin.fields[i].habit = &habit{unread: g.chance(30), stable: g.chance(50), seed: g.Uint64(), holds: f.holds}
	}
	g.defineClass(g.addClass(twin))
}

func (g *generator) declareArrays() {
	for range g.between(1, 3) {
		element := g.someField(g.classes, len(g.classes))
		element.Mutable, element.unread = g.chance(80), g.chance(8)
		c := g.addClass(&class{isArray: true, made: true, fields: []field{element}})
		if g.chance(15) {
			g.defineClass(g.addClass(&class{isArray: true, made: g.chance(80), fields: c.fields, parent: c}))
		}
		g.defineClass(c)
	}
}

// isPrivate reports whether imports and exports must not name t.
func (g *generator) isPrivate(t wasm.ValType) bool {
	_, defined := t.Heap().Defined()
	return t.IsRef() && defined && !g.public
}

// mayShow reports whether an import or an export may have a function type.
func (g *generator) mayShow(index wasm.TypeIdx) bool {
	t := &g.m.Types[index]
	return g.public || index >= g.heapTypes && !slices.ContainsFunc(slices.Concat(t.Params, t.Results), g.isPrivate)
}

// shown replaces the private types in a list with ones that the host may see.
func (g *generator) shown(types []wasm.ValType) []wasm.ValType {
	for i, t := range types {
		if g.isPrivate(t) {
			types[i] = pick(g.dice, wasm.I32, wasm.I32, wasm.RefTo(g.m.TopHeap(t.Heap()), true))
		}
	}
	return types
}

// declareHeapImports adds imports that take objects, and give them back.
func (g *generator) declareHeapImports() {
	for n := 0; n < 3 && g.has(wasm.FeatureGC) && g.chance(40); n++ {
		t := []wasm.ValType{pick(g.dice, wasm.ExternRef, wasm.ExternRef, anyRef)}
		if c := pick(g.dice, g.classes...); g.chance(60) && (g.public || c.isArray && g.chance(30)) {
			t[0] = c.ref(true)
		}
		g.addImport(g.funcType(pick(g.dice, t, t, nil), pick(g.dice, t, t, nil)))
	}
}

// declareObjects adds the globals that hold vtables, constant objects and singletons.
func (g *generator) declareObjects() {
	if !g.has(wasm.FeatureGC) {
		return
	}
	g.declareVtables()
	for range pick(g.dice, 0, 2, 4, 8) {
		c, _ := pickWhere(g, g.classes, g.inhabited)
		global := wasm.Global{Type: c.ref(g.chance(25)), Mutable: g.chance(15), Init: g.constant(func() { g.allocate(c.ref(false)) })}
		if g.chance(20) {
			global.Type = pick(g.dice, c.root().ref(false), c.root().ref(true), eqRef, anyRef)
		}
		for again := true; again; again = g.chance(25) { // equal objects, which ref.eq tells apart
			index := g.addGlobal(global)
			if g.globals = append(g.globals, index); !global.Mutable {
				g.constants = append(g.constants, index)
			}
		}
	}
	for g.chance(50) {
		c, _ := pickWhere(g, g.classes, g.inhabited)
		g.singletons = append(g.singletons, g.addGlobal(wasm.Global{Type: c.ref(true), Mutable: true, Init: wasm.ConstExpr{wasm.Zero(c.ref(true))}}))
	}
	g.declareArraySegments()
}

// constant returns what write pushes, as a constant expression.
func (g *generator) constant(write func()) wasm.ConstExpr {
	outer := g.body
	defer func() { g.body = outer }()
	g.body = &body{inConstant: true}
	write()
	return g.code.Instrs
}
