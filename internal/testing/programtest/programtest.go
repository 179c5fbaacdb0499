// Package programtest runs lists of passes on whole GC programs, and compares their behaviour under Node.
//
// A file is a txtar archive of cases. A case's name lists its passes and assumptions:
//
//	-- what it shows | flow,sweep | closed-world --
//
// Its text is a module. A comment ";; gone: TEXT" says that the input has TEXT when printed
// without names, and the output does not. ";; has: TEXT" says that the output has it.
package programtest

import (
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"wopt"
	"wopt/check"
	"wopt/internal/assume"
	"wopt/internal/testing/codetest"
	"wopt/internal/testing/testenv"
	"wopt/wasm"
)

var expectation = regexp.MustCompile(`;; (gone|has): (.*\S)`)

// Run runs every case in the file.
func Run(t *testing.T, path string) {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil || len(archive.Files) == 0 {
		t.Fatalf("%s has no case: %v", path, err)
	}
	for _, file := range archive.Files {
		name, rest, _ := strings.Cut(file.Name, " | ")
		passes, assumptions, _ := strings.Cut(rest, " | ")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := wopt.Options{Level: wopt.Os, Passes: strings.Split(passes, ",")}
			for name := range strings.FieldsSeq(assumptions) {
				a, ok := assume.ByName(name)
				if !ok {
					t.Fatalf("no assumption is called %s", name)
				}
				options.Assume |= a
			}
			Check(t, options, string(file.Data))
		})
	}
}

// Check runs one case, given as its text.
func Check(t *testing.T, options wopt.Options, source string) {
	t.Helper()
	options.VerifyIR = true
	result, err := wopt.Optimize(t.Context(), []byte(source), options)
	if err != nil {
		t.Fatal(err)
	}
	before, _ := codetest.Parse(t, source)
	after, _ := codetest.Parse(t, string(result.Output))
	input, output := flattened(t, before), flattened(t, after)
	expectations := expectation.FindAllStringSubmatch(source, -1)
	if len(expectations) == 0 {
		t.Fatal("the case expects nothing")
	}
	for _, e := range expectations {
		if wanted := e[1] == "has"; strings.Contains(output, e[2]) != wanted || !wanted && !strings.Contains(input, e[2]) {
			t.Errorf("expected %s, in:\n%s", e[0], codetest.Print(t, after))
		}
	}
	testenv.Node(t)
	report, err := check.CompareModules(t.Context(), before, after, check.Options{Effort: check.Quick, Engine: check.Node, Assume: options.Assume})
	if err != nil || report.Verdict != check.NoDifference {
		t.Fatalf("%v, %v\n%s", report, err, codetest.Print(t, after))
	}
}

// flattened prints m without names, on one line.
func flattened(t *testing.T, m *wasm.Module) string {
	t.Helper()
	nameless, _ := codetest.Parse(t, string(m.Encode(wasm.EncodeOptions{})))
	return strings.Join(strings.Fields(codetest.Print(t, nameless)), " ")
}
