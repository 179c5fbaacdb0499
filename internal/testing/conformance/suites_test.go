package conformance

import (
	"flag"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"wopt/internal/testing/testenv"
	"wopt/internal/testing/wast"
	"wopt/wasm"
)

var scriptFlag = flag.String("script", "", "the file for TestScript")

func TestSpec(t *testing.T) {
	eachScript(t, testenv.Shared(t, "spec"), func(s *script, t *testing.T) { s.check(t, asGiven, "none", "O3", "Oz", "O3-const") })
}

func TestCases(t *testing.T) { eachScript(t, testenv.Shared(t, "cases"), (*script).checkFully) }

func TestRegress(t *testing.T) {
	eachScript(t, filepath.Join(testenv.Root(t), "testdata", "regress"), (*script).checkFully)
}

func TestScript(t *testing.T) {
	if *scriptFlag == "" {
		t.Skip("name a file with -script")
	}
	readScript(t, strings.TrimSuffix(filepath.Base(*scriptFlag), ".wast"), *scriptFlag, map[string]int{}).checkFully(t)
}

func (s *script) checkFully(t *testing.T) {
	s.check(t, everyLevel...)
	if gone := s.header("gone"); gone != "" {
		t.Run("gone", func(t *testing.T) { s.checkGone(t, strings.TrimPrefix(s.header("level"), "-"), strings.Fields(gone)) })
	}
}

// header returns the value of a comment line such as ";; level: -O3".
func (s *script) header(key string) string {
	match := regexp.MustCompile(`(?m)^;; ` + key + `:(.*)$`).FindSubmatch(s.source)
	if match == nil {
		return ""
	}
	return strings.TrimSpace(string(match[1]))
}

// checkGone tests that none of the named ops is left at the level.
func (s *script) checkGone(t *testing.T, level string, names []string) {
	program, err := wast.Load(s.commands)
	if err != nil {
		t.Fatal(err)
	}
	program.Rewrite(func(line int, input []byte) []byte {
		left := countOps(t, load(t, s.rewrite(t, level, line, input)))
		for _, name := range names {
			if _, ok := wasm.OpByName(name); !ok {
				t.Errorf("%q is not an op", name)
			} else if left[name] > 0 {
				t.Errorf("%d of %s left at -%s", left[name], name, level)
			}
		}
		return input
	})
}

func load(t *testing.T, binary []byte) *wasm.Module {
	m, err := wasm.Decode(binary)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func countOps(t *testing.T, m *wasm.Module) map[string]int {
	counts := map[string]int{}
	var code wasm.Code
	for i := range m.Funcs {
		if err := code.Decode(&m.Funcs[i]); err != nil {
			t.Fatal(err)
		}
		for _, in := range code.Instrs {
			counts[in.Op.String()]++
		}
	}
	return counts
}
