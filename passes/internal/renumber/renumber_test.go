package renumber_test

import (
	"fmt"
	"strings"
	"testing"

	"wopt/internal/testing/codetest"
	"wopt/passes/internal/renumber"
	"wopt/passes/pass"
)

func repeat(n int, format string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(format, "#", fmt.Sprint(i)))
	}
	return b.String()
}

func TestCommonItemsGetShortIndices(t *testing.T) {
	source := `(module (import "m" "f" (func))` + repeat(200, `(func $f# (result i32) (i32.const #)) (global $g# (mut i32) (i32.const #))`) +
		`(func (export "f") (result i32) (i32.const 0)` + repeat(10, `(i32.add (call $f199)) (i32.xor (global.get $g150))`) + `))`
	input, _ := codetest.Parse(t, source)
	m := codetest.Run(t, pass.Settings{}, source, renumber.Run)
	if saved := codetest.Size(input) - codetest.Size(m); saved != 21 {
		t.Errorf("saved %d bytes, want one for each of 20 uses and one for the export", saved)
	}
	if m.Funcs[0].Import == nil || m.Funcs[1].Name != "f0" || m.Funcs[126].Name != "f199" || m.Funcs[126].Origin.Index != 200 {
		t.Errorf("functions are out of order:\n%s", codetest.Print(t, m))
	}
}

func TestDefinitionsStayAfterWhatTheyName(t *testing.T) {
	types := repeat(150, `(type $t# (array (mut i8)))`) + `(rec (type $a (struct (field (ref null $t149)))) (type $b (struct)))`
	globals := repeat(150, `(global $g# i32 (i32.const #))`) + `(global $last i32 (global.get $g149))`
	uses := repeat(140, `(drop (ref.null $t#)) (drop (ref.null $t#)) (drop (global.get $g#)) (drop (global.get $g#))`) +
		repeat(20, `(drop (struct.new $b)) (drop (global.get $last))`)
	codetest.Run(t, pass.Settings{}, `(module `+types+globals+`(func (export "f") `+uses+`))`, renumber.Run)
}

func TestKeepsAnOrderThatIsAlreadyShortest(t *testing.T) {
	source := `(module ` + repeat(200, `(func $f#)`) + `(func` + repeat(3, `(call $f5)`) + `))`
	codetest.Expect(t, codetest.Run(t, pass.Settings{}, source, renumber.Run), source)
}
