package command_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"wopt/check"
	"wopt/internal/testing/testenv"
	"wopt/wasm"
	"wopt/wasm/text"
)

const hostPrelude = `
const bytes = require("fs").readFileSync(process.argv[2]);
const instantiate = (bytes, imports) => new WebAssembly.Instance(new WebAssembly.Module(bytes), imports).exports;
const make = (imports) => instantiate(bytes, imports);
const link = (imports) => instantiate(require("fs").readFileSync(__dirname + "/side.wasm"), imports);
`

func assemble(t *testing.T, dir, name, source string) string {
	t.Helper()
	m, err := text.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return write(t, dir, name, string(m.Encode(wasm.EncodeOptions{})))
}

// remark returns what follows a label in a host's comment.
func remark(host, label string) string {
	if found := regexp.MustCompile(`(?m)^// ` + label + `: (.*)`).FindStringSubmatch(host); found != nil {
		return found[1]
	}
	return ""
}

// replay checks two modules on a recording alone.
func replay(t *testing.T, a, b, recording string, flags ...string) *check.Report {
	t.Helper()
	_, stdout, stderr := run(t, append([]string{"wopt", "check", a, b, "--recording", recording, "--calls=0", "--json"}, flags...)...)
	report := new(check.Report)
	if err := json.Unmarshal([]byte(stdout), report); err != nil {
		t.Fatalf("%v\n%s", err, stderr)
	}
	return report
}

func TestHabitsOfGlue(t *testing.T) {
	node := testenv.Node(t)
	archive, err := txtar.ParseFile(filepath.Join("testdata", "hosts", "habits.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, f := range archive.Files {
		files[f.Name] = string(f.Data)
	}
	for _, f := range archive.Files {
		if name, ok := strings.CutSuffix(f.Name, ".js"); ok {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				testHabit(t, node, files[name+".js"], files[name+".wat"], cmp.Or(files[name+".side.wat"], "(module)"))
			})
		}
	}
}

func testHabit(t *testing.T, node, host, source, side string) {
	dir := t.TempDir()
	module, recording := assemble(t, dir, "m.wasm", source), filepath.Join(dir, "m.recording")
	assemble(t, dir, "side.wasm", side)
	script := write(t, dir, "host.cjs", hostPrelude+"(async () => {\n"+host+"})();")
	code, got, stderr := run(t, "wopt", "record", module, "--", node, script, module)
	if refusal := remark(host, "refused"); refusal != "" {
		if _, err := os.Stat(recording); code != 2 || !strings.Contains(stderr, refusal) || err == nil {
			t.Fatalf("exit %d, and the recording gives %v:\n%s", code, err, stderr)
		}
		return
	}
	if want, _ := tool(t, dir, node, script, module); code != 0 || got != want {
		t.Fatalf("exit %d: recorded, the host prints\n%s%s\nnot\n%s", code, got, stderr, want)
	}

	change, body, _ := strings.Cut(strings.TrimPrefix(source, ";; "), "\n")
	before, after, _ := strings.Cut(change, " => ")
	broken := assemble(t, dir, "broken.wasm", strings.Replace(body, before, after, 1))
	if report := replay(t, module, broken, recording); report.Verdict != check.Different {
		t.Errorf("with %s: %s", change, report)
	}

	optimized := filepath.Join(dir, "optimized.wasm")
	mustRun(t, "wopt", module, "-Oz", "-o", optimized, "--recording", recording, "--require-check", "--check=deep", "--calls=8")
	engine := "--engine=node"
	if strings.Contains(host, "// only under wazero") {
		engine = "--engine=wazero"
	}
	report := replay(t, module, optimized, recording, engine)
	if want := remark(host, "instances"); report.Verdict != check.NoDifference || want != "" && strconv.Itoa(report.Replayed.Instances) != want {
		t.Errorf("with %s: %s\nreplayed %+v", engine, report, report.Replayed)
	}
}
