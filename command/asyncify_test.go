package command_test

import (
	"path/filepath"
	"testing"
)

func TestCoroutinesWithTinyGosCommandLine(t *testing.T) {
	for _, level := range []string{"-O0", "-O2", "-O3", "-Oz"} {
		out := filepath.Join(t.TempDir(), "out.wasm")
		if code, _, stderr := run(t, "wasm-opt", "--asyncify", level, "-g", "testdata/coroutines.wat", "--output", out); code != 0 {
			t.Fatalf("%s: exit %d\n%s", level, code, stderr)
		}
		wantOutput(t, out, "", "a0b0a1b2a2b4\n")
	}
}
