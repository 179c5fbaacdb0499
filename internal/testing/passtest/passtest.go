// Package passtest runs a pass on small files of before and after.
//
// A file is a txtar archive. Its comment says what the case shows, and may hold
// a line "level: -Oz", perhaps with " --compressed". Its sections are:
//
//	module   a module in the text format; without it, one is made to fit "before"
//	before   the IR of the module's last function; without it, that function is lifted
//	after    that function's IR after the passes, or the word "unchanged"
//
// Running the tests with -update rewrites each "after" that is not "unchanged".
package passtest

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"wopt/internal/assume"
	"wopt/internal/cost"
	"wopt/ir"
	"wopt/lift"
	"wopt/passes/pass"
	"wopt/wasm"
	"wopt/wasm/text"
)

var update = flag.Bool("update", false, "rewrite the expected output of before-and-after files")

// Run applies the passes in turn to the last function of each file that matches glob.
func Run(t *testing.T, glob string, passes ...func(*pass.Worker, *ir.Func)) {
	t.Helper()
	RunModule(t, glob, func(c *pass.Context, m *ir.Module) error {
		var f ir.Func
		f.Load(m, last(m))
		for _, run := range passes {
			run(c.Serial(), &f)
			f.RemoveUnreachable()
			if err := f.Verify(); err != nil {
				return err
			}
		}
		m.SetBody(last(m), new(ir.Packer).Pack(&f))
		return nil
	})
}

// RunModule applies a pass over a whole module to each file that matches glob.
func RunModule(t *testing.T, glob string, run func(*pass.Context, *ir.Module) error) {
	t.Helper()
	Each(t, glob, func(t *testing.T, c *pass.Context, m *ir.Module) string {
		m.CountCalls()
		if err := run(c, m); err != nil {
			t.Fatal(err)
		}
		return verified(t, m)
	})
}

// Each compares what result returns with the "after" of each file that matches glob.
func Each(t *testing.T, glob string, result func(*testing.T, *pass.Context, *ir.Module) string) {
	t.Helper()
	paths, err := filepath.Glob(glob)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s", glob)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			must(t, err)
			m := load(t, section(archive, "module"), section(archive, "before"))
			assumed := assumptions(string(archive.Comment))
			m.Untaken, m.FixedSlots = cost.Untaken(assumed), assumed.Has(assume.ImmutableTables)
			before := verified(t, m)
			settings := pass.Settings{Level: level(string(archive.Comment)), Features: m.Features, Assume: assumed}
			settings.Compressed = strings.Contains(string(archive.Comment), " --compressed\n")
			compare(t, path, archive, before, result(t, pass.NewContext(t.Context(), settings, 1), m))
		})
	}
}

// assumptions returns those whose flags, such as --closed-world, a file's comment holds.
func assumptions(comment string) (set assume.Set) {
	for _, name := range assume.All.Names() {
		if a, _ := assume.ByName(name); strings.Contains(comment, "--"+name) {
			set |= a
		}
	}
	return set
}

func compare(t *testing.T, path string, archive *txtar.Archive, before, got string) {
	t.Helper()
	want := section(archive, "after")
	if strings.TrimSpace(want) == "unchanged" {
		want = before
	} else if *update {
		for i := range archive.Files {
			if archive.Files[i].Name == "after" {
				archive.Files[i].Data, want = []byte(got), got
			}
		}
		must(t, os.WriteFile(path, txtar.Format(archive), 0o644))
	}
	if got != want {
		t.Errorf("from:\n%s\ngot:\n%s\nwant:\n%s", before, got, want)
	}
}

func section(archive *txtar.Archive, name string) string {
	for _, file := range archive.Files {
		if file.Name == name {
			return strings.ReplaceAll(string(file.Data), "\r\n", "\n")
		}
	}
	return ""
}

func level(comment string) pass.Level {
	for l := pass.O2; l <= pass.Oz; l++ {
		if strings.Contains(comment, "level: "+l.String()) {
			return l
		}
	}
	return pass.O2
}

// Lift returns the module in source, in the text format, with every function in SSA form.
func Lift(t *testing.T, source string) *ir.Module {
	t.Helper()
	parsed, err := text.Parse([]byte(source))
	must(t, err)
	features, err := wasm.Validate(parsed)
	must(t, err)
	m := ir.NewModule(parsed, features)
	var f ir.Func
	for i := range m.Funcs {
		if m.Funcs[i].Import == nil {
			must(t, new(lift.Lifter).Lift(&f, m, wasm.FuncIdx(i)))
			must(t, f.Verify())
			m.SetBody(wasm.FuncIdx(i), new(ir.Packer).Pack(&f))
		}
	}
	return m
}

func load(t *testing.T, source, before string) *ir.Module {
	t.Helper()
	if source == "" {
		source = moduleFor(before)
	}
	m := Lift(t, source)
	if before != "" {
		var f ir.Func
		must(t, f.Parse(m, last(m), before))
		must(t, f.Verify())
		m.SetBody(last(m), new(ir.Packer).Pack(&f))
	}
	return m
}

var (
	numberType = regexp.MustCompile(`\b(?:[if]32|[if]64|v128)\b`)
	firstLabel = regexp.MustCompile(`(?m)^\s*\w+(\(.*\))?:`)
	returned   = regexp.MustCompile(`\breturn +([^\s,]+)`)
)

// moduleFor returns a module with a memory, a global, an imported function from
// i32 to i32, and a function with the parameters and the one result that before has.
func moduleFor(before string) string {
	params := strings.Join(numberType.FindAllString(firstLabel.FindString(before), -1), " ")
	result := ""
	if match := returned.FindStringSubmatch(before); match != nil {
		if _, t, isConst := strings.Cut(match[1], ":"); isConst {
			result = t
		} else if def := regexp.MustCompile(`\b` + regexp.QuoteMeta(match[1]) + ` ([ifv]\d+)\b`).FindStringSubmatch(before); def != nil {
			result = def[1]
		}
	}
	return `(module (import "env" "f" (func (param i32) (result i32))) (memory 1) (global (mut i32) (i32.const 0))
		(func (param ` + params + `) (result ` + result + `) unreachable))`
}

func last(m *ir.Module) wasm.FuncIdx { return wasm.FuncIdx(len(m.Funcs) - 1) }

// verified checks every body of m, and returns the text of the last.
func verified(t *testing.T, m *ir.Module) string {
	t.Helper()
	var f ir.Func
	for i := range wasm.FuncIdx(len(m.Funcs)) {
		if m.Lifted(i) {
			f.Load(m, i)
			if err := f.Verify(); err != nil {
				t.Fatalf("function %d: %v\n%s", i, err, &f)
			}
		}
	}
	return f.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
