package check_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"wopt/check"
	"wopt/internal/testing/testenv"
)

func readCorpus(t *testing.T, parts ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(testenv.Shared(t, append([]string{"corpus"}, parts...)...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRealCommand(t *testing.T) {
	original, stdin := readCorpus(t, "c-lexer.wasm"), readCorpus(t, "c-lexer.stdin")
	run := func(other, stdin []byte) *check.Report {
		report, err := check.Compare(t.Context(), original, other, check.Options{WASI: check.WASI{Stdin: stdin}})
		if err != nil {
			t.Fatal(err)
		}
		return report
	}
	if report := run(readCorpus(t, "peer", "c-lexer.wasm"), stdin[:len(stdin)/8]); report.Verdict != check.NoDifference || report.Commands != 1 {
		t.Errorf("against wasm-opt's output: %s", report)
	}
	if report := run(bytes.Replace(original, []byte("(null)"), []byte("(NULL)"), 1), stdin[:100]); !strings.Contains(report.Summary(), "of the memory") {
		t.Errorf("with a changed string: %s", report)
	}
}

func TestRealLibrary(t *testing.T) {
	module := readCorpus(t, "parcel-watcher.wasm")
	report, err := check.Compare(t.Context(), module, module, check.Options{Effort: check.Quick})
	if err != nil || report.Verdict != check.NoDifference || report.HostCalls == 0 {
		t.Errorf("got %s, %v", report, err)
	}
}
