package command_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-sourcemap/sourcemap"

	"wopt/internal/testing/testenv"
)

func TestToolchainCommandLines(t *testing.T) {
	rows := strings.Split(strings.TrimSpace(read(t, testenv.Shared(t, "cases", "toolchains.tsv"))), "\n")[1:]
	for _, row := range rows {
		columns := strings.Split(row, "\t")
		for _, program := range []string{"wasm-opt", "wopt"} {
			t.Run(columns[0]+" as "+program, func(t *testing.T) { testCommandLine(t, program, strings.Fields(columns[1])) })
		}
	}
}

func testCommandLine(t *testing.T, program string, args []string) {
	module := read(t, example(t, "tokens", "tokens.wasm"))
	t.Chdir(t.TempDir())
	write(t, ".", "IN", module)
	write(t, ".", "IN.map", `{"version":3,"sources":["a.c"],"names":[],"mappings":"AAAA"}`)
	code, stdout, stderr := run(t, append([]string{program}, args...)...)

	prints := args[0] == "--version" || args[0] == "--print-function-map" || strings.HasPrefix(args[0], "--minify")
	if code != 0 || prints != (stdout != "") {
		t.Fatalf("exit %d\nstdout: %s\nstderr: %s", code, stdout, stderr)
	}
	if strings.HasPrefix(args[0], "--minify") { // WASI's names are gone, so only the check can run it
		wantText(t, stdout, `["wasi_snapshot_preview1","fd_write",`)
		return
	}
	if slices.Contains(args, "OUT") || slices.Contains(args, "--output=OUT") {
		wantOutput(t, "OUT", "", tokensOutput)
	}
	wantOutput(t, "IN", "", tokensOutput)
}

// The tests' own wasm-opt is first on PATH.
func TestClangFindsWopt(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "hello.c", `#include <stdio.h>
		int main(void) { int a, b; scanf("%d %d", &a, &b); printf("%d %.2f\n", a * b, (double)a / b); }`)
	_, stderr := tool(t, dir, testenv.Tool(t, "clang"), "--target=wasm32-wasi", "-O2", "hello.c", "-o", "hello.wasm")
	wantText(t, stderr, "no difference found")
	wantOutput(t, filepath.Join(dir, "hello.wasm"), "6 8", "48 0.75\n")
}

// Each kind of trap is on its own line, in code that is inlined or threaded, or could be merged.
const trapSource = `function divide(a: i32, b: i32): i32 {
  return a / b;
}
function peek(at: i32): i32 {
  return load<i32>(at);
}
function peekAgain(at: i32): i32 {
  return load<i32>(at, 4) + 1;
}
export function run(kind: i32, x: i32): i32 {
  let state = 0, sum = 0;
  for (let i = 0; i < 9; i++) {
    switch (state) {
      case 0: state = 1; if (kind == 0) sum += divide(i + 5, x); break;
      case 1: state = 2; if (kind == 1) sum += peek(x - 8); break;
      case 2: state = 3; if (kind == 2) sum += peekAgain(x - 8); break;
      default:
        state = 0;
        if (kind == 3) sum += i % x;
        if (kind == 4)
          unreachable();
    }
  }
  return sum;
}
export function one(x: i32, y: i32): i32 {
  return ((y * 12345 + 777) ^ (y >> 3)) / x + ((y * 54321 + 999) ^ (y << 5)) * 1234567;
}
export function twin(x: i32, y: i32): i32 {
  return ((y * 12345 + 777) ^ (y >> 3)) / x + ((y * 54321 + 999) ^ (y << 5)) * 1234567;
}
export function similar(x: i32, y: i32): i32 {
  return ((y * 12345 + 778) ^ (y >> 3)) / x + ((y * 54321 + 999) ^ (y << 5)) * 1234567;
}
`

const trapScript = `for (const file of process.argv.slice(1)) {
  const { run, one, twin, similar } = new WebAssembly.Instance(new WebAssembly.Module(require("fs").readFileSync(file))).exports;
  for (const [f, x] of [[run, 0], [run, 1], [run, 2], [run, 3], [run, 4], [one, 0], [twin, 0], [similar, 0]])
    try { f(x, 0) } catch (e) { console.log(file, e.stack.split("\n")[1]) }
}`

func TestAssemblyScriptSourceMap(t *testing.T) {
	asc, node := testenv.Tool(t, "asc"), testenv.Tool(t, "node")
	t.Chdir(t.TempDir())
	write(t, ".", "traps.ts", trapSource)
	tool(t, ".", asc, "traps.ts", "-o", "in.wasm", "--sourceMap", "--runtime", "stub", "--initialMemory", "1")
	files := []string{"in.wasm"}
	for _, level := range []string{"-O0", "-O2", "-O3", "-Oz"} {
		file := write(t, ".", "out"+level, read(t, "in.wasm"))
		write(t, ".", file+".map", read(t, "in.wasm.map"))
		mustRun(t, "wasm-opt", level, file, "-o", file, "-ism", file+".map", "-osm", file+".map", "-osu", "the/new.map")
		wantText(t, read(t, file), "sourceMappingURL\x0bthe/new.map")
		files = append(files, file)
	}
	frames, _ := tool(t, ".", node, append([]string{"-e", trapScript}, files...)...)
	lines := map[string][]int{}
	for _, frame := range regexp.MustCompile(`(?m)^(\S+) .*:(0x[0-9a-f]+)`).FindAllStringSubmatch(frames, -1) {
		oracle, err := sourcemap.Parse("", []byte(read(t, frame[1]+".map")))
		if err != nil {
			t.Fatal(err)
		}
		offset, _ := strconv.ParseInt(frame[2], 0, 32)
		_, _, line, _, _ := oracle.Source(1, int(offset))
		lines[frame[1]] = append(lines[frame[1]], line)
	}
	for _, file := range files {
		if got, want := fmt.Sprint(lines[file]), "[2 5 8 19 21 27 30 33]"; got != want {
			t.Errorf("%s traps on the lines %s, want %s", file, got, want)
		}
	}
}

func TestEveryFlagOfWasmOptIsKnown(t *testing.T) {
	_, list, _ := strings.Cut(read(t, "testdata", "binaryen", "flags.txt"), "\n") // after the heading
	t.Chdir(t.TempDir())
	for _, flag := range strings.Fields(list) {
		// With --help, the line is parsed but not run. A flag that takes no value leaves "1" as a file.
		code, _, stderr := run(t, "wasm-opt", flag, "1", "--help")
		if code != 0 && !strings.Contains(stderr, flag+": wopt does not implement") {
			t.Errorf("%s: exit %d\n%s", flag, code, stderr)
		}
	}
}

func TestBinaryenReadsTheSourceMap(t *testing.T) {
	assembler, reader := testenv.Tool(t, "wasm-as"), testenv.Tool(t, "wasm-dis")
	dir := t.TempDir()
	write(t, dir, "in.wat", "(module (func (export \"f\") (param i32) (result i32)\n;;@ <a&b>.c:7:1\n(i32.clz (local.get 0))))")
	tool(t, dir, assembler, "in.wat", "-sm", "in.map", "-o", "in.wasm")
	tool(t, dir, "wopt", "in.wasm", "-ism", "in.map", "-osm", "out.map", "-o", "out.wasm")
	text, _ := tool(t, dir, reader, "out.wasm", "-sm", "out.map")
	wantText(t, text, ";;@ <a&b>.c:7:1")
}
