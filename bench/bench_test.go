package main

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"wopt/command"
	"wopt/internal/testing/testenv"
	"wopt/wasm"
	"wopt/wasm/text"
)

// TestMain lets the test binary stand in for bench's helpers and for wopt.
func TestMain(m *testing.M) {
	switch first := append(os.Args, "")[1]; {
	case helpers[first] != nil:
		main()
	case strings.HasSuffix(first, ".wasm"):
		command.Main()
	default:
		os.Exit(m.Run())
	}
}

const hello = `(module
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "\08\00\00\00\02\00\00\00hi")
  (func $unused (result i64) (i64.mul (i64.const 123456789) (i64.const 987654321)))
  (func (export "_start") (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16)))))`

// tinyCorpus returns a folder with one module that prints "hi", and the given files.
func tinyCorpus(t *testing.T, files map[string]string) string {
	t.Helper()
	m, err := text.Parse([]byte(hello))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	files["hello.wasm"] = string(m.Encode(wasm.EncodeOptions{}))
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(data), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func runBench(corpus string, args ...string) (string, error) {
	var out strings.Builder
	err := run(append(args, "-corpus", corpus, "-wopt", os.Args[0]), &out)
	return strings.Join(strings.Fields(out.String()), " "), err
}

func TestGroupsTakeGeometricMeans(t *testing.T) {
	modules := []*module{{name: "a", kind: kindRun}, {name: "b", kind: kindRun}, {name: "go-c", kind: kindRun}, {name: "d", kind: kindLarge}}
	figures := map[string]float64{"a": 0.25, "b": 1, "go-c": 4, "d": 9}
	got, err := tabulate("", modules, []column{ratio("r")}, func(m *module) ([]float64, error) { return []float64{figures[m.name]}, nil })
	if err != nil {
		t.Fatal(err)
	}
	want := "[[**Other compilers** 0.500] [**Go** 4.000] [**All groups** 1.000] [**Highest** 9.000]]"
	if sums := fmt.Sprint(got.rows[got.details:]); sums != want {
		t.Errorf("got %s, want %s", sums, want)
	}
}

func TestSizeUsesTheBaselineAsSavedOnWindows(t *testing.T) {
	corpus := tinyCorpus(t, map[string]string{"baseline.tsv": "\ufeffname\tO3_code\r\n\r\nhello\t60\r\n"})
	out, err := runBench(corpus, "size", "-level", "O0")
	if want := "| hello | | 0.500 | |"; err != nil || !strings.Contains(out, want) {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}

func TestRaceChecksWhatIsPrinted(t *testing.T) {
	testenv.Tool(t, "taskset")
	testenv.Tool(t, "node")
	for _, e := range []string{"wazero", "v8"} {
		args := []string{"speed", "-against", "input", "-seconds", "0", "-engine", e}
		if out, err := runBench(tinyCorpus(t, map[string]string{"hello.stdout": "hi"}), args...); err != nil || !strings.Contains(out, "| hello |") {
			t.Errorf("%s: got %q, %v", e, out, err)
		}
		if _, err := runBench(tinyCorpus(t, map[string]string{"hello.stdout": "ho"}), args...); err == nil || !strings.Contains(err.Error(), `"hi", not "ho"`) {
			t.Errorf("%s: a wrong output gives %v", e, err)
		}
	}
}

func TestAsyncifySuitePausesAndChecksWhatIsPrinted(t *testing.T) {
	testenv.Tool(t, "wasm-opt")
	testenv.Tool(t, "node")
	if out, err := runBench(tinyCorpus(t, map[string]string{"hello.stdout": "hi"}), "asyncify", "-engine", "none"); err != nil || !strings.HasSuffix(out, "| 1 |") {
		t.Errorf("got %q, %v; want one pause", out, err)
	}
	if _, err := runBench(tinyCorpus(t, map[string]string{"hello.stdout": "ho"}), "asyncify", "-engine", "none"); err == nil || !strings.Contains(err.Error(), "did not print") {
		t.Errorf("a wrong output gives %v", err)
	}
}

func TestRefreshRewritesOnlyTheChosenBlocks(t *testing.T) {
	const untouched = "<!-- end -->\nbetween\n<!-- bench shapes -->\nkept\n<!-- end -->\nafter\n"
	corpus := tinyCorpus(t, map[string]string{"page.md": "before\n<!-- bench size -against self -->\nstale\n" + untouched})
	path := filepath.Join(corpus, "page.md")
	if _, err := runBench(corpus, "size", "-refresh", path); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	page := string(data)
	if err != nil || !strings.HasPrefix(page, "before\n") || !strings.HasSuffix(page, untouched) ||
		strings.Contains(page, "stale") || !strings.Contains(page, "| hello  | 1.000 |") {
		t.Errorf("got %v and the page\n%s", err, page)
	}
}

func TestUnknownNamesAreRefused(t *testing.T) {
	for _, args := range [][]string{{"sise"}, {"size", "-m", "hullo"}, {"speed", "-engine", "v9"}} {
		_, err := runBench(tinyCorpus(t, map[string]string{"hello.stdout": "hi"}), args...)
		if err == nil || !strings.Contains(err.Error(), args[len(args)-1]) {
			t.Errorf("%q gives %v", args, err)
		}
	}
}

func TestTrainingInputsRepeat(t *testing.T) {
	for _, name := range []string{"c-image", "c-lexer", "c-sqlite", "go-flate", "rust-regex", "zig-json"} {
		train := trainingFor(&module{name: name})
		if first := string(train(newTrainer())); len(first) < 500 || first != string(train(newTrainer())) {
			t.Errorf("the input for %s is short, or differs from one run to the next", name)
		}
	}
}

func TestShapesAreValid(t *testing.T) {
	for _, shape := range shapes {
		binary, err := shapeModule(shape.fields(10))
		var m *wasm.Module
		if err == nil {
			m, err = wasm.Decode(binary)
		}
		if err == nil {
			_, err = wasm.Validate(m)
		}
		if err != nil {
			t.Errorf("%s: %v", shape.name, err)
		}
	}
}

func TestChartKeepsNamesAsText(t *testing.T) {
	m := &module{name: "<a&b>", kind: kindShipped}
	var chart struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(drawChart([]*module{m}, map[*module][]float64{m: {0.5, 0.75}})), &chart); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(chart.Texts, "|"); !strings.Contains(got, "|<a&b>|0.50|0.75|") {
		t.Errorf("the labels are %s", got)
	}
}

func TestEachFaultCanBePlanted(t *testing.T) {
	for _, f := range faults {
		if _, _, err := f.plant(".."); err != nil {
			t.Error(err)
		}
	}
}

func TestFaultOutlivesARename(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(filepath.Join(root, "passes", "internal"), fstest.MapFS{"renamed/other.go": {Data: []byte("if x.Mutable && (seen[n] || u.written) {")}}); err != nil {
		t.Fatal(err)
	}
	_, got, err := fault{old: `g.Mutable && (public[i] || use.changed)`, new: `g.Mutable && use.changed || false`}.plant(root)
	if want := "if x.Mutable && u.written || false {"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
