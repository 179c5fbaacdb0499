//go:build endtoend

package command_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"wopt"
	"wopt/internal/testing/testenv"
)

func TestRelease(t *testing.T) {
	dist := t.TempDir()
	tool(t, testenv.Root(t), "go", "run", "./internal/release", "-o", dist, runtime.GOOS+"/"+runtime.GOARCH)
	t.Run("archive", func(t *testing.T) {
		name := fmt.Sprintf("wopt-%s-%s-%s", wopt.Version, runtime.GOOS, runtime.GOARCH)
		wantText(t, read(t, dist, "SHA256SUMS"), fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(read(t, dist, name+".tar.gz"))), name))
		tool(t, dist, "tar", "-xzf", name+".tar.gz")
		optimizeWith(t, filepath.Join(dist, name, "wopt"))
	})
	t.Run("npm", func(t *testing.T) { testNPM(t, filepath.Join(dist, "wopt*-"+wopt.Version+".tgz"), "native") })
	t.Run("npm without a native build", func(t *testing.T) { testNPM(t, filepath.Join(dist, "wopt-"+wopt.Version+".tgz"), "wasi") })
}

// A package that calls methods by name makes the linker keep every exported method, which adds 4 MB.
func TestNoTemplatesAreLinked(t *testing.T) {
	packages, _ := tool(t, testenv.Root(t), "go", "list", "-deps", "./cmd/wopt")
	if wantText(t, packages, "wopt/command\n"); strings.Contains(packages, "text/template") {
		t.Error("wopt imports text/template")
	}
}

// The script is TypeScript, which Node runs as it is.
const apiScript = `import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { check, optimize, run, WoptError } from "wopt";

const input = readFileSync("in.wasm");
const { output, report } = await optimize(input, { level: "Oz" });
assert.equal(report.size.after, output.length);
assert.ok(output.length < input.length && WebAssembly.validate(output));
assert.equal(report.level, "-Oz");
writeFileSync("api.wasm", output);

const returning = (n: number) => "(module (func (export \"f\") (result i32) i32.const " + n + "))";
assert.equal((await optimize(returning(1))).report.check?.verdict, "no difference found");
assert.equal((await check(returning(1), returning(2))).verdict, "different");
await assert.rejects(optimize("(modul"), (e) => e instanceof WoptError && e.exitCode === 2 && e.message.includes("input.wasm"));
await assert.rejects(optimize(returning(1), { flags: ["--max-size=1"] }), (e) => e instanceof WoptError && e.report?.budgets?.[0].ok === false);
await assert.rejects(optimize(input, { signal: AbortSignal.abort() }), { name: "AbortError" });
// @ts-expect-error: there is no such level
await assert.rejects(optimize(input, { level: "O9" }), WoptError);
console.log((await run(["shim", "shim"])).exitCode === 0 ? "native" : "wasi");
`

// testNPM installs tarballs in an empty folder, with no registry, and with little but Node on PATH.
func testNPM(t *testing.T, pattern, build string) {
	corpus, dir, bin := testenv.Shared(t, "corpus"), t.TempDir(), t.TempDir()
	tsc := testenv.Tool(t, "tsc")
	for _, name := range []string{"node", "npm", "npx", "sh"} {
		if err := os.Symlink(testenv.Tool(t, name), filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin)
	t.Setenv("npm_config_offline", "true")
	t.Setenv("npm_config_cache", t.TempDir())
	tarballs, _ := filepath.Glob(pattern)
	tool(t, dir, "npm", append([]string{"install", "--prefix", dir, "--ignore-scripts", "--no-audit"}, tarballs...)...)

	write(t, dir, "in.wasm", read(t, corpus, "as-maps.wasm"))
	tool(t, dir, "npx", "wopt", "in.wasm", "-o", "cli.wasm")
	stdout, _ := tool(t, dir, "node", write(t, dir, "use.mts", apiScript))
	wantText(t, stdout, build)
	for name, level := range map[string]string{"cli.wasm": "-O2", "api.wasm": "-Oz"} {
		if _, want, _ := run(t, "wopt", level, filepath.Join(dir, "in.wasm"), "-o", "-"); read(t, dir, name) != want {
			t.Errorf("%s is not what wopt %s writes", name, level)
		}
	}
	tool(t, dir, tsc, "--noEmit", "--strict", "--target", "esnext", "--module", "nodenext", "--types", "node",
		"--typeRoots", filepath.Join(filepath.Dir(tsc), "..", "@types"), "use.mts")
}

func TestActionBuildsItsOwnWopt(t *testing.T) {
	dir := t.TempDir()
	code, summary, _ := runAction(t, dir, map[string]string{"module": example(t, "tokens", "tokens.wasm"), "output": "out.wasm", "wopt": ""})
	if code != 0 {
		t.Fatalf("exit %d\n%s", code, summary)
	}
	wantOutput(t, filepath.Join(dir, "out.wasm"), "", tokensOutput)
}
