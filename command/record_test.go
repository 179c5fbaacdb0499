package command_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"wopt/check"
	"wopt/internal/testing/testenv"
)

const pageModule = `(module (memory (export "memory") 1)
  (func (export "f") (param i32) (result i32) (i32.add (i32.load8_u (i32.const 9)) (local.get 0))))`

// The page's load event waits for an image, which the server holds back until the page has finished.
var pageFiles = map[string]string{
	"index.html": `<!doctype html><img src="held"><script type="module">
const { module, instance } = await WebAssembly.instantiateStreaming(fetch("m.wasm"));
new Uint8Array(instance.exports.memory.buffer)[9] = 40;
const ask = (worker) => new Promise((resolve) => { worker.onmessage = (event) => resolve(event.data); worker.postMessage(module); });
const blob = URL.createObjectURL(await (await fetch("worker.js")).blob());
const workers = [new Worker("worker.js"), new Worker("worker.js", { type: "module" }), new Worker(blob)];
document.body.append("SEEN " + [instance.exports.f(2), ...(await Promise.all(workers.map(ask))), document.compatMode]);
await fetch("done");
</script>`,
	"worker.js": `onmessage = (event) => postMessage(new WebAssembly.Instance(event.data).exports.f(5));`,
}

func TestRecordingAPageInChromium(t *testing.T) {
	chromium, shell, dir := testenv.Tool(t, "chromium"), testenv.Tool(t, "sh"), t.TempDir()
	module, recording := assemble(t, dir, "m.wasm", pageModule), filepath.Join(dir, "m.recording")
	for name, content := range pageFiles {
		write(t, dir, name, content)
	}
	done, site := make(chan struct{}), http.NewServeMux()
	site.Handle("/", http.FileServer(http.Dir(dir)))
	site.HandleFunc("/done", func(http.ResponseWriter, *http.Request) { close(done) })
	site.HandleFunc("/held", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-done:
		case <-r.Context().Done():
		}
	})
	server := httptest.NewServer(site)
	defer server.Close()

	visit := `"$0" --headless --no-sandbox --disable-gpu --disable-background-networking --no-proxy-server --timeout=60000 \
		--host-resolver-rules="MAP * ~NOTFOUND, EXCLUDE 127.0.0.1" --user-data-dir="$1" --dump-dom "$WOPT_URL"`
	code, dom, stderr := run(t, "wopt", "record", module, "--serve", server.URL, "--", shell, "-c", visit, chromium, filepath.Join(dir, "profile"))
	if code != 0 || !strings.Contains(dom, "SEEN 42,5,5,5,CSS1Compat") {
		t.Fatalf("exit %d\n%s\n%s", code, dom, stderr)
	}
	if report := replay(t, module, module, recording); report.Verdict != check.NoDifference || *report.Replayed != (check.Replayed{Instances: 4, Calls: 4}) {
		t.Errorf("%s\nreplayed %+v", report, report.Replayed)
	}
	broken := assemble(t, dir, "broken.wasm", strings.Replace(pageModule, "i32.const 9", "i32.const 8", 1))
	if report := replay(t, module, broken, recording); report.Verdict != check.Different {
		t.Error(report)
	}
}

func TestServingAFolder(t *testing.T) {
	node, dir := testenv.Node(t), t.TempDir()
	module := assemble(t, dir, "m.wasm", pageModule)
	write(t, dir, "index.html", "<!DOCTYPE html>\r\n<p>text")
	code, page, stderr := run(t, "wopt", "record", module, "--serve", dir, "--", node, "-e", `fetch(process.env.WOPT_URL).then((r) => r.text()).then(console.log)`)
	if want := "<!DOCTYPE html><script src=\"/.wopt/record.js\"></script>\r\n<p>text\n"; code != 2 || page != want || !strings.Contains(stderr, "never ran") {
		t.Errorf("exit %d, with the page %q\n%s", code, page, stderr)
	}
}

func TestQuietSaysThatNoCheckRan(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	wantText(t, mustRun(t, "wopt", write(t, dir, "m.wat", pageModule), "-q", "--engine=node"), "warning: no check ran")
}

func TestCheckTakesOnlyTheMemoryThatIsTouched(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux maps a guest's memory outside the heap")
	}
	module := testenv.Shared(t, "cases", "reported", "large-memory.wat")
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -v 8000000 && wopt check --quick "$0" "$0"`, module).CombinedOutput()
	wantText(t, fmt.Sprint(string(out), err), "no difference found")
}

func TestDeepCheckSkipsAParameterThatItCannotMake(t *testing.T) {
	testenv.Node(t)
	module := testenv.Shared(t, "cases", "reported", "unused-non-null-parameter.wat")
	wantText(t, mustRun(t, "wopt", module, "-o", filepath.Join(t.TempDir(), "out.wasm"), "--engine=node", "--check=deep", "--calls=4"), "no difference found")
}
