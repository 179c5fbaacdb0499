package command_test

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"wopt/internal/testing/testenv"
)

// runAction runs the action's script in dir, with its inputs passed as action.yml passes them.
func runAction(t *testing.T, dir string, inputs map[string]string) (code int, summary, outputs string) {
	t.Helper()
	root := testenv.Root(t)
	action, values := read(t, root, "action.yml"), map[string]string{"wopt": "wopt"}
	for _, m := range regexp.MustCompile(`(?m)^  ([\w-]+):\n.*\n    default: "?(\w+)`).FindAllStringSubmatch(action, -1) {
		values[m[1]] = m[2]
	}
	maps.Copy(values, inputs)
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "bash"), filepath.Join(root, ".github", "action", "run.sh"))
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GITHUB_ACTION_PATH="+root, "RUNNER_TEMP="+t.TempDir(),
		"GITHUB_STEP_SUMMARY="+write(t, dir, "summary", ""), "GITHUB_OUTPUT="+write(t, dir, "outputs", ""))
	for _, m := range regexp.MustCompile(`(INPUT_\w+): \$\{\{ inputs\.([\w-]+) \}\}`).FindAllStringSubmatch(action, -1) {
		cmd.Env = append(cmd.Env, m[1]+"="+values[m[2]])
	}
	log, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	t.Logf("%s", bytes.TrimSpace(log))
	return cmd.ProcessState.ExitCode(), read(t, dir, "summary"), read(t, dir, "outputs")
}

func TestAction(t *testing.T) {
	dir, module := t.TempDir(), read(t, example(t, "tokens", "tokens.wasm"))
	for _, c := range []struct {
		input, value string
		code         int
		summary      string
	}{
		{"flags", "--compressed\r\n--no-inline=*", 0, "### wopt -Oz: no difference found, "},
		{"max-size", "100", 4, "over budget: size"},
		{"max-gzip", "100", 4, "over budget: gzip"},
		{"max-brotli", "100", 4, "over budget: brotli"},
		{"flags", "--fuel=1", 3, "nothing was written"},
		{"level", "; fast", 2, "'level' must be"},
		{"features", "gcc", 2, "\n    wopt: --features: there is no feature"},
		{"recording", "\r\nno such.recording\r\n", 2, "\n    wopt: no such.recording: "},
		{"record", "exit 7", 7, "the command in 'record' failed"},
	} {
		path := write(t, dir, "my app.wasm", module)
		code, summary, outputs := runAction(t, dir, map[string]string{"module": "my app.wasm", c.input: c.value})
		if code != c.code || !strings.Contains(summary, c.summary) {
			t.Errorf("%s: %q: exit %d, with the summary:\n%s", c.input, c.value, code, summary)
		}
		if size := len(read(t, path)); code == 0 && (size >= len(module) || outputs != "size="+strconv.Itoa(size)+"\n") {
			t.Errorf("the output has %d bytes, and the step's outputs are %q", size, outputs)
		}
	}
}

func TestActionGatesOnARecording(t *testing.T) {
	testenv.Node(t)
	dir := t.TempDir()
	mustRun(t, "wopt", "-O0", "-o", filepath.Join(dir, "app.wasm"), write(t, dir, "app.wat", `(module
		(func (export "used") (param i32) (result i32) (i32.add (local.get 0) (i32.const 7001))) (func (export "other") unreachable))`))
	write(t, dir, "host.cjs", `new WebAssembly.Instance(new WebAssembly.Module(require("fs").readFileSync("app.wasm"))).exports.used(1)`)
	inputs := map[string]string{"module": "app.wasm", "output": "out.wasm", "record": "node host.cjs", "flags": "--calls=0"}
	for _, c := range []struct {
		wopt, coverage string
		code           int
	}{{"wopt-faulty", "", 1}, {"wopt", "90", 3}, {"wopt", "40", 0}} {
		inputs["wopt"], inputs["min-coverage"] = c.wopt, c.coverage
		code, summary, _ := runAction(t, dir, inputs)
		if _, err := os.Stat(filepath.Join(dir, "out.wasm")); code != c.code || (err == nil) != (code == 0) {
			t.Errorf("%v: exit %d, %v, with the summary:\n%s", c, code, err, summary)
		}
	}
}
