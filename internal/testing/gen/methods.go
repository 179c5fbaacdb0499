package gen

import (
	"slices"

	"wopt/wasm"
)

// dispatch is a way to find the function that a call means.
type dispatch uint8

const (
	byVtable dispatch = iota
	byItable          // an array of vtables, each of which must be cast
	byTable           // call_indirect on the class id
	byTests           // of the class id, and direct calls
)

// selector is a virtual method or, with no owner, a type of closure.
type selector struct {
	owner    *class
	typ      wasm.TypeIdx
	override wasm.TypeIdx // typ, or a subtype that some functions have
	via      dispatch
	place    int          // in the vtable or the itable
	face     wasm.TypeIdx // of its entry in an itable
	funcs    []wasm.FuncIdx
}

func (g *generator) addSelector(s *selector, params []wasm.ValType, known []*class) {
	pickType := func() wasm.ValType {
		if len(known) > 0 && g.chance(30) {
			return pick(g.dice, known...).ref(true)
		}
		return g.anyType()
	}
	for range g.between(0, 2) {
		params = append(params, pickType())
	}
	t := wasm.Type{Params: params, Open: g.chance(25)}
	if g.chance(85) {
		t.Results = []wasm.ValType{pickType()}
	}
	s.typ = g.addType(t)
	if s.override = s.typ; t.Open {
		t.Supers = []wasm.TypeIdx{s.typ}
		s.override = g.addType(t)
	}
	g.selectors = append(g.selectors, s)
}

func (g *generator) declareClosures() { g.addSelector(&selector{}, nil, g.classes) }

// declareMethodTypes adds a family's selectors, and the types of its vtables and itables.
func (g *generator) declareMethodTypes(family []*class) {
	root := family[0]
	itable := g.addType(wasm.Type{Kind: wasm.ArrayKind, Fields: []wasm.Field{{Type: pick(g.dice, anyRef, structRef), Mutable: g.chance(30)}}})
	nullable := g.chance(40)
	slot := func(s *selector) wasm.Field { return wasm.Field{Type: refTo(s.typ, nullable)} }
	for _, c := range family {
		vtable := wasm.Type{Kind: wasm.StructKind, Open: true}
		if c.parent != nil {
			vtable.Fields, vtable.Supers = slices.Clone(g.m.Types[c.parent.vtableType].Fields), []wasm.TypeIdx{c.parent.vtableType}
		}
		for n := pick(g.dice, 1, 2, 3); n > 0 && (c == root || g.chance(25)); n-- {
			s := &selector{owner: c, via: pick(g.dice, byVtable, byVtable, byVtable, byItable, byTable, byTable, byTests)}
			g.addSelector(s, []wasm.ValType{pick(g.dice, c.ref(false), c.ref(true), root.ref(false), structRef)}, g.classes)
			switch s.via {
			case byVtable:
				s.place, vtable.Fields = len(vtable.Fields), append(vtable.Fields, slot(s))
			case byItable:
				s.place, s.face = len(g.interfacesOf(root))-1, g.addType(wasm.Type{Kind: wasm.StructKind, Fields: []wasm.Field{slot(s)}})
			}
		}
		c.vtableType, c.itable, c.methods = g.addType(vtable), itable, map[*selector]wasm.FuncIdx{}
	}
}

// interfacesOf lists the selectors that have a place in the itables of a family.
func (g *generator) interfacesOf(root *class) []*selector {
	return slices.DeleteFunc(slices.Clone(g.selectors), func(s *selector) bool { return s.via != byItable || s.owner.root() != root })
}

// declareMethods adds the functions of each selector together, so that they can call the selectors before theirs.
func (g *generator) declareMethods() {
	add := func(s *selector, receiver *class) wasm.FuncIdx {
		f := wasm.FuncIdx(len(g.funcs))
		g.addFunc(pick(g.dice, s.typ, s.override), pick(g.dice, 0, 0, 0, 6, 15, 30), false)
		g.funcs[f].receiver, g.funcs[f].called = receiver, g.chance(90)
		if len(s.funcs) > 0 {
			first := &g.funcs[s.funcs[0]]
			if g.funcs[f].callable, g.funcs[f].usual = first.callable, first.usual; g.chance(20) {
				g.funcs[f].seed, g.funcs[f].size = first.seed, first.size
			}
		}
		s.funcs = append(s.funcs, f)
		return f
	}
	for _, s := range g.selectors {
		for s.owner == nil && (len(s.funcs) == 0 || len(s.funcs) < 3 && g.chance(50)) {
			add(s, nil)
		}
		for _, c := range g.classes {
			if s.owner != nil && (c == s.owner || c.extends(s.owner) && g.chance(40)) {
				c.methods[s] = add(s, c)
			} else if s.owner != nil && c.extends(s.owner) {
				c.methods[s] = c.parent.methods[s]
			}
		}
	}
}

func (g *generator) declareVtables() {
	for _, c := range g.classes {
		if !c.virtual {
			continue
		}
		c.vtable = g.addGlobal(wasm.Global{Type: refTo(c.vtableType, false), Init: g.constant(func() {
			for _, s := range g.selectors {
				if f, has := c.methods[s]; has && s.via == byVtable {
					g.index(wasm.RefFunc, uint32(f))
				}
			}
			g.index(wasm.StructNew, uint32(c.vtableType))
		})})
		faces := g.interfacesOf(c.root())
		c.interfaces = g.addGlobal(wasm.Global{Type: refTo(c.itable, false), Init: g.constant(func() {
			for _, s := range faces {
				if f, has := c.methods[s]; has {
					g.index(wasm.RefFunc, uint32(f))
					g.index(wasm.StructNew, uint32(s.face))
				} else {
					g.emit(wasm.Zero(wasm.RefTo(wasm.HeapNone, true)))
				}
			}
			g.emit(wasm.Instr{Op: wasm.ArrayNewFixed, A: uint32(c.itable), B: uint32(len(faces))})
		})})
	}
}

// addDispatchTable gives each selector that is called through it a row, with a slot for each class.
// It comes after the bodies, so that no other code uses it.
func (g *generator) addDispatchTable() {
	size := 0
	for i, s := range g.selectors {
		if s.via != byTable {
			continue
		}
		size = (i + 1) * len(g.classes)
		for _, c := range g.classes {
			f, has := c.methods[s]
			if !has {
				continue
			}
			if c == s.owner || !g.classes[c.id-1].extends(s.owner) {
				offset := addressConst(wasm.Limits{}, i*len(g.classes)+c.id)
				g.m.Elems = append(g.m.Elems, wasm.Elem{Table: wasm.TableIdx(len(g.m.Tables)), Offset: offset, Type: wasm.FuncRef})
			}
			row := &g.m.Elems[len(g.m.Elems)-1]
			row.Items = append(row.Items, wasm.ConstExpr{{Op: wasm.RefFunc, A: uint32(f)}})
		}
	}
	if size > 0 {
		g.m.Tables = append(g.m.Tables, wasm.Table{Type: wasm.FuncRef, Limits: wasm.Limits{Min: uint64(size)}})
	}
}

// receive casts a method's first parameter to its class, and makes that the object in focus.
func (g *generator) receive(c *class) {
	this := g.newLocal(c.ref(false))
	g.get(0)
	g.index(wasm.RefCast, uint32(c.ref(false)))
	g.set(this)
	g.focus = append(g.focus, focus{this, c})
}

// mayCall reports whether each function of a selector can be called here.
func (g *generator) mayCall(s *selector) bool {
	return (s.owner == nil || g.reachable(s.owner)) && !slices.ContainsFunc(s.funcs, func(f wasm.FuncIdx) bool { return f >= g.plan.callable || !g.affords(f) })
}

func (g *generator) callVirtual() {
	s, ok := pickWhere(g, g.selectors, g.mayCall)
	if !ok {
		g.heapWrite()
		return
	}
	g.invoke(s)
	g.consumeAll(g.m.Types[s.typ].Results)
}

// useMethods makes objects of many classes, and calls many of their methods.
func (g *generator) useMethods() {
	for _, c := range g.classes {
		if !c.virtual || !c.made || g.chance(40) {
			continue
		}
		g.budget = 20
		if g.construct(c); g.chance(50) { // so that only an analysis of the whole program can know the class
			other, _ := pickWhere(g, g.classes, func(other *class) bool { return other.made && other.extends(c) })
			g.construct(other)
			g.condition()
			g.index(wasm.SelectT, uint32(c.ref(false)))
		}
		g.focusOn(c, func(wasm.LocalIdx) {
			for _, s := range g.selectors {
				if _, has := c.methods[s]; has && g.mayCall(s) && g.chance(70) {
					g.invoke(s)
					for _, t := range g.m.Types[s.typ].Results {
						g.observe(t)
					}
				}
			}
		})
	}
}

// callVirtualFor pushes the result of a virtual call, if there is one to make.
func (g *generator) callVirtualFor(t wasm.ValType) bool {
	s, ok := pickWhere(g, g.selectors, func(s *selector) bool {
		results := g.m.Types[s.typ].Results
		return len(results) == 1 && g.fits(results[0], t) && g.mayCall(s)
	})
	if ok {
		g.invoke(s)
	}
	return ok
}

func (g *generator) invoke(s *selector) {
	dearest := slices.MaxFunc(s.funcs, func(a, b wasm.FuncIdx) int { return g.funcs[a].cost - g.funcs[b].cost })
	if s.owner == nil {
		g.argumentsFrom(dearest, 0)
		g.value(refTo(s.typ, g.rash()))
		g.index(wasm.CallRef, uint32(s.typ))
		return
	}
	c, _ := pickWhere(g, g.classes, func(c *class) bool { return c.extends(s.owner) && g.reachable(c) })
	if last := len(g.focus) - 1; last >= 0 && g.focus[last].class.extends(s.owner) && g.chance(80) {
		c, _ = pickWhere(g, g.classes, func(c *class) bool { return c.extends(s.owner) && g.focus[last].class.extends(c) })
	}
	g.borrow(c.ref(true), func(this wasm.LocalIdx) {
		g.object(c)
		g.set(this)
		if s.via == byTests {
			g.invokeByTests(s, c, this)
			return
		}
		g.get(this)
		g.op(wasm.RefAsNonNull)
		g.argumentsFrom(dearest, 1)
		g.get(this)
		g.lookUp(s, c)
	})
}

// lookUp calls the method of the object on the stack, which is above the arguments.
func (g *generator) lookUp(s *selector, c *class) {
	switch s.via {
	case byTable:
		g.structGet(c.index, idField)
		g.add(slices.Index(g.selectors, s) * len(g.classes))
		g.emit(wasm.Instr{Op: wasm.CallIndirect, A: uint32(s.typ), B: uint32(len(g.m.Tables))})
		return
	case byItable:
		g.structGet(c.index, itableField)
		g.i32(s.place)
		g.index(wasm.ArrayGet, uint32(c.itable))
		g.index(wasm.RefCast, uint32(refTo(s.face, g.chance(30))))
		g.structGet(s.face, 0)
	default:
		g.structGet(c.index, vtableField)
		g.structGet(c.vtableType, s.place)
	}
	g.index(wasm.CallRef, uint32(s.typ))
}

// invokeByTests calls the method of one subclass directly, and else the owner's.
func (g *generator) invokeByTests(s *selector, c *class, this wasm.LocalIdx) {
	direct := func(f wasm.FuncIdx) func() {
		return func() {
			g.get(this)
			g.op(wasm.RefAsNonNull)
			g.argumentsFrom(f, 1)
			g.index(wasm.Call, uint32(f))
		}
	}
	sub, _ := pickWhere(g, g.classes, func(sub *class) bool { return sub.extends(c) })
	g.get(this)
	g.structGet(c.index, idField)
	g.i32(sub.id)
	g.op(wasm.I32Eq)
	g.either(g.m.Types[s.typ].Results, direct(sub.methods[s]), direct(c.methods[s]))
}

func (g *generator) structGet(t wasm.TypeIdx, field int) {
	g.emit(wasm.Instr{Op: wasm.StructGet, A: uint32(t), B: uint32(field)})
}

// closure pushes a function of the type that t refers to.
func (g *generator) closure(t wasm.ValType) {
	i := slices.IndexFunc(g.selectors, func(s *selector) bool { return wasm.DefinedHeap(s.typ) == t.Heap() })
	g.index(wasm.RefFunc, uint32(pick(g.dice, g.selectors[i].funcs...)))
}
