package wasm_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"wopt/wasm"
)

func renumber(t *testing.T, m *wasm.Module, r *wasm.Renumbering) {
	t.Helper()
	m.Renumber(r)
	var code wasm.Code
	for i := range m.Funcs {
		if err := code.Decode(&m.Funcs[i]); err != nil {
			t.Fatal(err)
		}
		if code.MapIndices(r.Map) {
			code.Store(&m.Funcs[i], false)
		}
	}
	if _, err := wasm.Validate(m); err != nil {
		t.Fatal(err)
	}
}

// withSpares adds an unused item to each space, and returns the renumbering that moves it to the front.
func withSpares(m *wasm.Module) *wasm.Renumbering {
	var r wasm.Renumbering
	for s := range wasm.NumSpaces {
		for i := range m.Len(s) {
			r[s] = append(r[s], uint32(i)+1)
		}
		r[s] = append(r[s], 0)
	}
	spare, from := wasm.TypeIdx(len(m.Types)), &wasm.Import{Name: "spare"}
	m.Types = append(m.Types, wasm.Type{Name: "spare"})
	m.Funcs = append(m.Funcs, wasm.Func{Import: from, Type: spare})
	m.Tables = append(m.Tables, wasm.Table{Import: from, Type: wasm.ExternRef})
	m.Memories = append(m.Memories, wasm.Memory{Import: from})
	m.Globals = append(m.Globals, wasm.Global{Import: from, Type: wasm.F32})
	m.Tags = append(m.Tags, wasm.Tag{Import: from, Type: spare})
	m.Elems = append(m.Elems, wasm.Elem{Name: "spare", Mode: wasm.Passive, Type: wasm.ExternRef})
	m.Datas = append(m.Datas, wasm.Data{Name: "spare", Mode: wasm.Passive})
	return &r
}

// An index that renumbering missed would show in the text, as the name of the item before.
func TestRenumberReachesEveryIndex(t *testing.T) {
	m := everything(t)
	for i := range m.Types {
		if m.Types[i].Name == "" {
			m.Types[i].Name = "type" + string(rune('a'+i))
		}
	}
	references := func(m *wasm.Module) []string {
		names := regexp.MustCompile(`\$\w+`).FindAllString(printed(t, m), -1)
		// The first memory and table go unnamed where they are implied.
		return slices.DeleteFunc(names, func(name string) bool { return name == "$spare" || name == "$shared" || name == "$plain" })
	}
	original, before := m.Clone(), printed(t, m)
	renumber(t, m, withSpares(m))
	if got, want := references(m), references(original); !slices.Equal(got, want) {
		t.Errorf("got\n%v\nwant\n%v", got, want)
	}

	var back wasm.Renumbering
	for s := range wasm.NumSpaces {
		for i := range m.Len(s) {
			back[s] = append(back[s], wasm.Removed+uint32(i))
		}
	}
	renumber(t, m, &back)
	if printed(t, m) != before || printed(t, original) != before {
		t.Error("renumbering there and back changed the module or its clone")
	}
}

func TestRenumberMergesAndMindsSharedSlices(t *testing.T) {
	m := parse(t, `(module (func $a) (func $b) (func $c) (global funcref (ref.func $c)) (global funcref (ref.null func)))`)
	m.Globals[1].Init = m.Globals[0].Init
	renumber(t, m, &wasm.Renumbering{wasm.FuncSpace: {0, 0, 1}})
	if len(m.Funcs) != 2 || m.Funcs[0].Name != "a" || m.Globals[0].Init[0].Func() != 1 || m.Globals[1].Init[0].Func() != 1 {
		t.Errorf("got\n%s", printed(t, m))
	}
}

func TestRenumberKeepsGroupsApart(t *testing.T) {
	m := parse(t, `(module (type (func)) (rec (type (struct)) (type (array i8)) (type (array i16))))`)
	renumber(t, m, &wasm.Renumbering{wasm.TypeSpace: {0, wasm.Removed, 1, 2}})
	if m.GroupEnd(0) != 1 || m.GroupEnd(1) != 3 {
		t.Errorf("got\n%s", printed(t, m))
	}
}

func TestDeclareFuncRefs(t *testing.T) {
	const funcs = `(func $a (export "a")) (func $b) (func $c)`
	for source, want := range map[string]string{
		`(func ref.func $a ref.func $c drop drop)`:                           `(elem declare func $c)`,
		`(elem declare func $a $b) (func ref.func $a drop)`:                  ``,
		`(elem declare func $b) (elem func $b) (func ref.func $b drop)`:      `(elem declare func) (elem func $b)`,
		`(elem declare func $b) (elem declare func) (func ref.func $c drop)`: `(elem declare func $c)`,
		`(elem declare func $b) (func elem.drop 0)`:                          `(elem declare func)`,
		`(elem declare externref) (func ref.func $b drop)`:                   `(elem declare externref) (elem declare func $b)`,
	} {
		m := parse(t, "(module "+funcs+source+")")
		m.DeclareFuncRefs()
		if _, err := wasm.Validate(m); err != nil {
			t.Errorf("%s: %v", source, err)
		}
		_, code, _ := strings.Cut(source, "(func")
		expected := parse(t, "(module "+funcs+want+"(func"+code+")")
		if got := printed(t, m); got != printed(t, expected) {
			t.Errorf("%s: got\n%s", source, got)
		}
	}
}
