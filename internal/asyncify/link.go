package asyncify

import (
	"math"
	"slices"

	"wopt/internal/stackcode"
	"wopt/passes/pass"
	"wopt/wasm"
)

// Link gives the module the protocol's exports in place of its imports, and drops the helpers that nothing calls.
func (j *Job) Link(c *pass.Context, m *wasm.Module) error {
	for f, stuck := range j.stuck {
		if stuck {
			j.Stuck = append(j.Stuck, describe(m, wasm.FuncIdx(f)))
		}
	}
	unused, err := j.runtime.unusedHelpers(c)
	if err != nil {
		return err
	}
	if err := j.runtime.addControls(); err != nil {
		return err
	}
	if err := j.shareGlobals(m); err != nil {
		return err
	}
	var r wasm.Renumbering
	r[wasm.FuncSpace] = importsFirst(m, wasm.FuncSpace, func(f int) bool { return f < len(unused) && unused[f] })
	r[wasm.GlobalSpace] = importsFirst(m, wasm.GlobalSpace, func(int) bool { return false })
	return stackcode.Renumber(c, m, &r)
}

// unusedHelpers marks them among all functions. A helper calls only those before it.
func (r *runtime) unusedHelpers(c *pass.Context) ([]bool, error) {
	refs, err := stackcode.FindRefs(c, r.m)
	if err != nil {
		return nil, err
	}
	unused := make([]bool, len(refs))
	for f := int(r.firstHelper); f < len(refs); f++ {
		unused[f] = true
	}
	use := func(list []stackcode.Ref) {
		for _, ref := range list {
			if ref.IsCall() {
				unused[ref.Index] = false
			}
		}
	}
	for _, list := range refs[:r.firstHelper] {
		use(list)
	}
	for f := len(refs) - 1; f >= int(r.firstHelper); f-- {
		if !unused[f] {
			use(refs[f])
		}
	}
	return unused, nil
}

func (r *runtime) addControls() error {
	m := r.m
	for f := range wasm.FuncIdx(m.NumImports(wasm.FuncSpace)) {
		if !isControl(m.Funcs[f]) {
			continue
		}
		c := controlOf(&m.Funcs[f])
		if c.name == "" {
			return refuse("the protocol has no import %s", describe(m, f))
		}
		fn := r.control(c)
		if want, got := &m.Types[fn.Type], m.FuncType(f); !slices.Equal(want.Params, got.Params) || !slices.Equal(want.Results, got.Results) {
			return refuse("the import %s must take %v and return %v", describe(m, f), want.Params, want.Results)
		}
		fn.Name, fn.Type = controlModule+"."+c.name, m.Funcs[f].Type
		m.Funcs[f] = fn
	}
	for _, c := range controls {
		m.Funcs = append(m.Funcs, r.control(c))
		if err := export(m, c.export(), wasm.ExternFunc, uint32(len(m.Funcs)-1)); err != nil {
			return err
		}
	}
	return nil
}

func export(m *wasm.Module, name string, kind wasm.ExternKind, index uint32) error {
	if slices.ContainsFunc(m.Exports, func(e wasm.Export) bool { return e.Name == name }) {
		return refuse("the module already exports %s; has it been through Asyncify before?", name)
	}
	m.Exports = append(m.Exports, wasm.Export{Name: name, Kind: kind, Index: index})
	return nil
}

// shareGlobals lets modules that are linked at run time have one state.
func (j *Job) shareGlobals(m *wasm.Module) error {
	for i, index := range []wasm.GlobalIdx{j.runtime.state, j.runtime.data} {
		g := &m.Globals[index]
		if j.ImportGlobals {
			g.Import, g.Init = &wasm.Import{Module: "env", Name: g.Name, Order: math.MaxUint32 - 1 + uint32(i)}, nil
		}
		if j.ExportGlobals {
			if err := export(m, g.Name, wasm.ExternGlobal, uint32(index)); err != nil {
				return err
			}
		}
	}
	return nil
}

// importsFirst returns new indices for a space in which some items have become imports, or ceased to be.
func importsFirst(m *wasm.Module, s wasm.Space, removed func(index int) bool) []uint32 {
	to, next := slices.Repeat([]uint32{wasm.Removed}, m.Len(s)), uint32(0)
	for _, imported := range []bool{true, false} {
		for i := range to {
			if !removed(i) && (m.ImportOf(s, uint32(i)) != nil) == imported {
				to[i], next = next, next+1
			}
		}
	}
	return to
}
