package machine

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"wopt/check/internal/engine"
	"wopt/check/internal/harness"
	"wopt/check/internal/link"
	"wopt/check/internal/seeded"
	"wopt/internal/format/recording"
	"wopt/wasm"
)

// references ties a recording's labels to what they stand for on one side.
type references struct {
	functions map[uint64]function
	objects   map[uint64]uint64 // the engine's ids
	forgotten []uint64          // ids that the guest may still be given before its next crossing
	// Each object that the host gives is a new one. The guest cannot tell, and must not depend on it.
	given uint64
}

type function struct {
	index  wasm.FuncIdx
	target Target
	named  bool // a step can call it, by target
}

func (p *Player) linkReferences() error {
	p.functions, p.objects = map[uint64]function{}, map[uint64]uint64{}
	places := map[uint32]int{}
	for place, item := range slices.Backward(p.Side.Funcs) {
		places[item.Index] = place
	}
	ports := p.Side.Ports[wasm.ExternFunc]
	for port := p.Side.FirstExport; port < len(ports); port++ {
		if ports[port] != wasm.Removed {
			p.functions[uint64(port)] = function{wasm.FuncIdx(ports[port]), Target{Item: places[ports[port]]}, true}
		}
	}
	for _, o := range p.Side.Objects {
		if g := p.Side.Alias.Map(wasm.GlobalSpace, uint32(o.Global)); p.Side.Module.Globals[g].Import == nil {
			if err := p.setObject(g, p.instance.Lend(reference(o.Value))); err != nil {
				return err
			}
		}
	}
	return nil
}

// Target returns how a step names the function with a label, if one can.
func (p *Player) Target(label uint64) (Target, bool) {
	return p.functions[label].target, p.functions[label].named
}

func (p *Player) setObject(global uint32, id uint64) error {
	p.post([]wasm.ValType{wasm.I64}, []seeded.Value{{Low: id}})
	_, err := p.instance.Call(fmt.Sprint(harness.SetGlobal, global))
	return err
}

// reference returns a value that is the host's own. Bits tells opaque ones apart.
func reference(v recording.Value) engine.Reference {
	switch v.Kind {
	case recording.Opaque:
		return engine.Reference{ID: engine.HostObjects + v.Bits%engine.HostObjects}
	case recording.Small:
		return engine.Reference{ID: engine.SmallIntegers + v.Bits&math.MaxUint32}
	case recording.String:
		return engine.Reference{ID: engine.Strings, Text: v.Bytes}
	}
	return engine.Reference{}
}

// id returns the engine's id for a recorded reference.
func (p *Player) id(t wasm.ValType, v recording.Value) (id uint64, ok bool) {
	switch isFunc := p.isFuncRef(t); v.Kind {
	case recording.Null:
		return 0, true
	case recording.Function:
		f, ok := p.functions[v.Bits]
		return funcID(f.index), ok && isFunc
	case recording.Foreign:
		if v.Bits >= uint64(len(p.Foreign)) {
			return 0, false
		}
		return uint64(p.Foreign[v.Bits]) + 1, isFunc
	case recording.Object:
		id, ok = p.objects[v.Bits]
		return id, ok && !isFunc
	case recording.Opaque:
		p.given++
		v.Bits = p.given
	case recording.Number, recording.Bytes:
		return 0, false
	}
	return p.instance.Lend(reference(v)), !p.isFuncRef(t)
}

// each pairs recorded values with their types, and joins the halves of a vector. It stops when visit fails.
func each(types []wasm.ValType, values []recording.Value, visit func(i int, v recording.Value, high uint64) bool) bool {
	for i, t := range types {
		count := 1
		if t == wasm.V128 {
			count = 2
		}
		if len(values) < count || !t.IsRef() && values[0].Kind != recording.Number || !visit(i, values[0], values[count-1].Bits) {
			return false
		}
		values = values[count:]
	}
	return len(values) == 0
}

// take makes recorded values the ones to give the guest.
func (p *Player) take(types []wasm.ValType, values []recording.Value) error {
	p.types, p.values = types, p.values[:0]
	if !each(types, values, func(i int, v recording.Value, high uint64) (ok bool) {
		if ok = true; types[i].IsRef() {
			v.Bits, ok = p.id(types[i], v)
		}
		p.values = append(p.values, seeded.Value{Low: v.Bits, High: high}.Fit(types[i]))
		return ok
	}) {
		return errUnfit
	}
	return nil
}

// Learn ties the labels of an event to what the guest has just handed over, and
// reports whether the guest did what the event says.
func (p *Player) Learn(e *recording.Event) bool {
	var fits bool
	switch isImport := int(p.callee) < len(p.Side.ImportKeys); e.Kind {
	case recording.Import:
		// An optimizer may merge imports, so only the first module must call this very one.
		fits = p.End == Stopped && isImport && (p.config.Second || uint64(p.callee) == e.Item)
	case recording.Indirect:
		fits = p.End == Stopped && !isImport && uint64(p.slot) == e.Place
	case recording.Return:
		fits = p.End == Returned
	case recording.Threw:
		if fits = p.End == Threw && p.Tag == p.tagPlace(e.Place); p.Tag >= len(p.Side.Tags) {
			return p.End == Threw // with a tag that the sides do not share
		}
	case recording.Fail:
		return p.End == Trapped || p.End == Threw
	}
	types := p.Outcome.types
	return fits && each(types, e.Values, func(i int, v recording.Value, high uint64) bool {
		if types[i].IsRef() {
			return p.see(types[i], p.raw[i].Low, v, nil)
		}
		recorded := seeded.Value{Low: v.Bits, High: high}.Fit(types[i])
		return recorded == p.raw[i] || isNaN(types[i], recorded) && isNaN(types[i], p.raw[i])
	})
}

func isNaN(t wasm.ValType, v seeded.Value) bool {
	return t == wasm.F32 && math.IsNaN(float64(math.Float32frombits(uint32(v.Low)))) || t == wasm.F64 && math.IsNaN(math.Float64frombits(v.Low))
}

// see reports whether a reference of the guest's is the recorded one, and ties a new label to it.
func (p *Player) see(t wasm.ValType, id uint64, v recording.Value, where *Target) bool {
	switch v.Kind {
	case recording.Function:
		index, ok := p.names.function(id)
		if _, known := p.functions[v.Bits]; ok && !known && p.isFuncRef(t) {
			f := function{index: index, named: where != nil}
			if where != nil {
				f.target = *where
			}
			p.functions[v.Bits] = f
		}
		return ok && p.functions[v.Bits].index == index
	case recording.Object:
		if _, known := p.objects[v.Bits]; !known {
			p.objects[v.Bits] = id
		}
		return isGuestObject(id) && p.objects[v.Bits] == id
	case recording.Small:
		return id == cmp.Or(v.Bits&math.MaxUint32, 1<<31)
	}
	return (id == 0) == (v.Kind == recording.Null)
}

// place finds a port among the shared items of its kind.
func (p *Player) place(kind wasm.ExternKind, items []link.Item, port uint64) (int, bool) {
	if port >= uint64(len(p.Side.Ports[kind])) {
		return 0, false
	}
	place := slices.IndexFunc(items, func(item link.Item) bool { return item.Index == p.Side.Ports[kind][port] })
	return place, place >= 0
}

// change applies an event that passes no control.
func (p *Player) change(e *recording.Event) error {
	switch e.Kind {
	case recording.Linked:
		p.linked = true
	case recording.Forget:
		p.forgotten = append(p.forgotten, p.objects[e.Item])
		delete(p.objects, e.Item)
	case recording.Write, recording.GrowMemory:
		if place, ok := p.place(wasm.ExternMemory, p.Side.Memories, e.Item); ok && p.linked {
			return changeMemory(p.memories[p.Side.Memories[place].Index], e)
		}
	case recording.GrowTable, recording.SetSlot, recording.SeeSlot:
		if place, ok := p.place(wasm.ExternTable, p.Side.Tables, e.Item); ok && p.linked {
			return p.changeTable(place, e)
		}
	case recording.SetGlobal, recording.SeeGlobal:
		if place, ok := p.place(wasm.ExternGlobal, p.Side.Globals, e.Item); ok && p.linked {
			return p.changeGlobal(p.Side.Globals[place], e)
		}
	}
	return nil
}

func changeMemory(m *memory, e *recording.Event) (err error) {
	if pages := m.size() / wasm.PageSize; e.Kind == recording.GrowMemory && e.Place >= pages {
		if err = m.grow(uint32(e.Place - pages)); err == nil && m.size() != e.Place*wasm.PageSize {
			return Unplayable("the memory grew past what the check allows")
		}
		return err
	}
	if e.Kind != recording.Write || !m.Write(e.Place, merged(m, e)) {
		return errUnfit
	}
	return nil
}

// merged returns the bytes of a Write, with those that do not count taken from the memory.
func merged(m *memory, e *recording.Event) []byte {
	bytes, mask := slices.Clone(e.Values[0].Bytes), e.Values[1].Bytes
	old, _ := m.Read(e.Place, uint64(len(bytes)))
	for i := range old {
		if mask[i/8]>>(i%8)&1 == 0 {
			bytes[i] = old[i]
		}
	}
	return bytes
}

func (p *Player) changeTable(place int, e *recording.Event) error {
	t := p.tables[place]
	if err := t.refresh(); err != nil {
		return err
	}
	switch size := uint64(len(t.ids)); {
	case !t.typ.Nullable():
	case e.Kind == recording.GrowTable && e.Place >= size:
		return t.grow(uint32(e.Place - size))
	case e.Place >= size || e.Kind == recording.GrowTable:
	case e.Kind == recording.SeeSlot:
		// If the sides disagree here, their states do.
		p.see(t.typ, t.ids[e.Place], e.Values[0], &Target{Kind: Slot, Item: place, Slot: uint32(e.Place)})
		return nil
	default:
		if id, ok := p.id(t.typ, e.Values[0]); ok {
			return t.set(uint32(e.Place), id)
		}
	}
	return errUnfit
}

func (p *Player) changeGlobal(item link.Item, e *recording.Event) error {
	g := &p.Side.Module.Globals[item.Index]
	if e.Kind == recording.SeeGlobal {
		p.see(g.Type, little.Uint64(p.globalArea()[p.GlobalSlots[item.Index]*harness.SlotSize:]), e.Values[0], nil)
		return nil
	}
	// The values for the crossing in hand are still to be given.
	types, values := p.types, p.values
	defer func() { p.types, p.values = types, values }()
	if p.values = nil; !g.Mutable || p.take([]wasm.ValType{g.Type}, e.Values) != nil {
		return errUnfit
	}
	if g.Type.IsRef() {
		return p.setObject(item.Index, p.values[0].Low)
	}
	p.setGlobal(item, p.values[0])
	return nil
}
