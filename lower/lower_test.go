package lower_test

import (
	"strings"
	"testing"

	"wopt/internal/testing/passtest"
	"wopt/ir"
	"wopt/lower"
	"wopt/passes/pass"
	"wopt/wasm"
	"wopt/wasm/text"
)

// lowerLast lowers m's last function, and returns the text of its locals and body.
func lowerLast(t *testing.T, m *ir.Module, options lower.Options) string {
	t.Helper()
	var f ir.Func
	index := wasm.FuncIdx(len(m.Funcs) - 1)
	lower.AddHandlerTypes(m)
	f.Load(m, index)
	if err := new(lower.Lowerer).Lower(&f, &m.Funcs[index], options); err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	if err := text.Print(&printed, m.Module); err != nil {
		t.Fatal(err)
	}
	if _, err := wasm.Validate(m.Module); err != nil {
		t.Fatalf("%v\n%s", err, &printed)
	}
	_, body, _ := strings.Cut(printed.String()[strings.LastIndex(printed.String(), "\n  (func")+1:], "\n")
	var lines []string
	for line := range strings.Lines(body) {
		if code, inside := strings.CutPrefix(line, "    "); inside {
			lines = append(lines, code)
		}
	}
	return strings.Join(lines, "")
}

func TestLower(t *testing.T) {
	passtest.Each(t, "testdata/*.txt", func(t *testing.T, c *pass.Context, m *ir.Module) string {
		small := c.Level.ForSize()
		return lowerLast(t, m, lower.Options{ShareConstants: small, ShortConstants: small, Thorough: small, ForSpeed: c.Level.ForSpeed()})
	})
}
