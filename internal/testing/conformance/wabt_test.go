package conformance

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wopt/internal/testing/testenv"
	"wopt/wasm"
	"wopt/wasm/text"
)

var corpusFlag = flag.Bool("corpus", false, "exchange text with wabt for the whole corpus, not just its small modules")

var wabtFeatures = []string{"--enable-exceptions", "--enable-threads", "--enable-annotations", "--enable-code-metadata"}

func TestTextIsExchangedWithWabt(t *testing.T) {
	const small = 200_000
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "corpus"), "*.wasm"))
	for _, path := range paths {
		binary, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if wasm.IsComponent(binary) || len(binary) > small && !*corpusFlag {
			continue
		}
		t.Run(strings.TrimSuffix(filepath.Base(path), ".wasm"), func(t *testing.T) {
			want := essence(t, load(t, binary))
			assembled := wabt(t, testenv.Tool(t, "wat2wasm"), printed(t, binary), "--output=-")
			if !bytes.Equal(essence(t, load(t, assembled)), want) {
				t.Error("wabt reads another module than wopt printed")
			}
			for _, style := range [][]string{nil, {"--fold-exprs", "--generate-names", "--inline-exports"}} {
				m, err := text.Parse(wabt(t, testenv.Tool(t, "wasm2wat"), binary, style...))
				if err != nil {
					t.Errorf("wasm2wat %v: %v", style, err)
				} else if !bytes.Equal(essence(t, m), want) {
					t.Errorf("wasm2wat %v: wopt reads another module than wabt printed", style)
				}
			}
		})
	}
}

func wabt(t *testing.T, tool string, input []byte, args ...string) []byte {
	var messages bytes.Buffer
	cmd := exec.CommandContext(t.Context(), tool, append(append(args, wabtFeatures...), "-")...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &messages
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%.1000s", cmd, err, messages.Bytes())
	}
	return output
}

// essence encodes what wabt keeps of m: not its names, the order of its
// exports or the places of its custom sections.
func essence(t *testing.T, m *wasm.Module) []byte {
	if _, err := canonical(m); err != nil {
		t.Fatal(err)
	}
	for i := range m.Customs {
		m.Customs[i].After = wasm.DataSection
	}
	slices.SortFunc(m.Exports, func(a, b wasm.Export) int { return strings.Compare(a.Name, b.Name) })
	return m.Encode(wasm.EncodeOptions{})
}
