package gen

import (
	"encoding/base64"
	"os/exec"
	"strings"
	"testing"

	"wopt/internal/testing/testenv"
	"wopt/wasm"
)

func TestNodeAcceptsTheModules(t *testing.T) {
	var lines []string
	for seed := range uint64(1000) {
		lines = append(lines, base64.StdEncoding.EncodeToString(encoded(seed, wasm.AllFeatures&^wasm.FeatureWideArithmetic)))
	}
	cmd := exec.Command(testenv.Tool(t, "node"), "-e", `
		if (parseInt(process.versions.node) < 24) process.exit(77);
		require('fs').readFileSync(0, 'utf8').split('\n').forEach((line, seed) => {
			try { new WebAssembly.Module(Buffer.from(line, 'base64')) } catch (e) { console.log('seed', seed, e.message) }
		})`)
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n"))
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() == 77 {
		testenv.Missing(t, "Node 24 or later")
	}
	if err != nil || len(out) > 0 {
		t.Errorf("%v\n%s", err, out)
	}
}
