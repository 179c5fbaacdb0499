//go:build endtoend

package command_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-sourcemap/sourcemap"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"wopt"
	"wopt/internal/debuginfo/dwarfinfo"
	"wopt/internal/debuginfo/position"
	"wopt/internal/format/section"
	"wopt/internal/stackcode"
	"wopt/internal/testing/testenv"
	"wopt/wasm"
)

// buildTraps compiles a program of testdata/traps. Clang links it apart, since it would run the wasm-opt on PATH.
func buildTraps(t *testing.T, name string, flags ...string) string {
	t.Helper()
	dir, source := t.TempDir(), filepath.Join(testenv.Root(t), "command", "testdata", "traps", name)
	if strings.HasSuffix(name, ".rs") {
		rustc := testenv.Tool(t, "rustc")
		const target = "--target=wasm32-unknown-unknown"
		library, _ := tool(t, dir, rustc, target, "--print", "target-libdir")
		if found, _ := filepath.Glob(filepath.Join(strings.TrimSpace(library), "libstd*")); found == nil {
			testenv.Missing(t, "Rust's library for wasm32-unknown-unknown")
		}
		tool(t, dir, rustc, target, "-g", "-O", "--crate-type=cdylib", source, "-o", "in.wasm")
		return filepath.Join(dir, "in.wasm")
	}
	clang := testenv.Tool(t, map[string]string{".c": "clang", ".cpp": "clang++"}[filepath.Ext(name)])
	tool(t, dir, clang, append(flags, "--target=wasm32-wasi", "-fno-exceptions", "-c", source, "-o", "in.o")...)
	tool(t, dir, clang, "--target=wasm32-wasi", "-mexec-model=reactor", "in.o", "-o", "in.wasm")
	return filepath.Join(dir, "in.wasm")
}

const printTraces = `
Error.stackTraceLimit = 100;
const module = new WebAssembly.Module(require("fs").readFileSync(process.argv[1]));
const imports = new Proxy({}, { get: () => new Proxy({}, { get: () => () => 0 }) });
const fresh = () => new WebAssembly.Instance(module, imports).exports;
for (let n = 0; n < fresh().cases(); n++) {
  try { fresh().run(n); } catch (e) { console.log("case " + n + "\n" + e.stack.split("\n").filter(l => /wasm-function/.test(l)).join("\n")); }
}`

func v8Traces(t *testing.T, module string) string {
	t.Helper()
	traces, _ := tool(t, "", testenv.Tool(t, "node"), "-e", printTraces, module)
	return traces
}

type sourceFrame struct {
	FunctionName, FileName string
	Line                   int
}

// llvmFrames asks llvm-symbolizer for the frames at offsets of a module.
func llvmFrames(t *testing.T, module string, offsets []uint32) [][]sourceFrame {
	t.Helper()
	var in bytes.Buffer
	code := dwarfinfo.CodeOffset([]byte(read(t, module)))
	for _, offset := range offsets {
		fmt.Fprintf(&in, "%#x\n", offset-code)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "llvm-symbolizer"), "--output-style=JSON", "--functions=short", "--obj="+module)
	cmd.Stdin = &in
	out, err := cmd.Output()
	var frames [][]sourceFrame
	for line := range bytes.Lines(out) {
		var answer struct{ Symbol []sourceFrame }
		if err == nil {
			err = json.Unmarshal(line, &answer)
		}
		frames = append(frames, answer.Symbol)
	}
	if err != nil || len(frames) != len(offsets) {
		t.Fatalf("llvm-symbolizer gave %d answers for %d offsets: %v", len(frames), len(offsets), err)
	}
	return frames
}

// llvmTraces returns the frames of each case.
func llvmTraces(t *testing.T, module, traces string) (cases [][]sourceFrame) {
	t.Helper()
	var offsets []uint32
	for _, found := range regexp.MustCompile(`\]:0x(\w+)`).FindAllStringSubmatch(traces, -1) {
		offset, _ := strconv.ParseUint(found[1], 16, 32)
		offsets = append(offsets, uint32(offset))
	}
	frames := llvmFrames(t, module, offsets)
	for _, lines := range splitCases(strings.Split(traces, "\n")) {
		cases, frames = append(cases, slices.Concat(frames[:len(lines)]...)), frames[len(lines):]
	}
	return cases
}

func verifyDWARF(t *testing.T, module string) {
	t.Helper()
	report, warnings := tool(t, "", testenv.Tool(t, "llvm-dwarfdump"), "--verify", module)
	if !strings.Contains(report, "No errors.") || strings.Contains(warnings, "error") {
		t.Errorf("llvm-dwarfdump: %s%s", report, warnings)
	}
}

func symbolized(t *testing.T, module, traces string) []string {
	t.Helper()
	code, stdout, stderr := run(t, "wopt", "symbolize", module, write(t, t.TempDir(), "trace", traces))
	if code != 0 || stderr != "" {
		t.Fatalf("symbolize: exit %d\n%s", code, stderr)
	}
	return strings.Split(strings.ReplaceAll(stdout, " [inlined]", ""), "\n")
}

func TestTrapsKeepTheirFrames(t *testing.T) {
	for _, build := range [][]string{{"traps.c", "-gdwarf-4", "-O1"}, {"traps.c", "-gdwarf-5", "-O2"}, {"traps.c", "-g", "-O0"}, {"traps.cpp", "-g", "-O1"}, {"traps.rs"}} {
		t.Run(strings.Join(build, " "), func(t *testing.T) {
			in := buildTraps(t, build[0], build[1:]...)
			traces := v8Traces(t, in)
			want, wantLLVM := symbolized(t, in, traces), llvmTraces(t, in, traces)
			if frames := len(slices.Concat(wantLLVM...)); len(wantLLVM) < 4 || frames != len(slices.Concat(splitCases(want)...)) {
				t.Fatalf("llvm-symbolizer finds %d frames in the input, and wopt these:\n%s", frames, strings.Join(want, "\n"))
			}
			for _, level := range []string{"-O2", "-O3", "-Os", "-Oz", "-Oz --skip-pass=tails", "-Os --skip-pass=outline,dedup"} {
				out := in + ".out"
				mustRun(t, append([]string{"wopt", in, "-g", "--no-check", "-o", out}, strings.Fields(level)...)...)
				verifyDWARF(t, out)
				traces := v8Traces(t, out)
				got, gotLLVM := symbolized(t, out, traces), llvmTraces(t, out, traces)
				doubted := 0
				for i, want := range splitCases(want) {
					if got := splitCases(got)[i]; !sameFrames(got, want) {
						if doubted++; level != "-Oz" || !namesAsOther(got, want) {
							t.Errorf("%s: wopt symbolize gives\n%s\nwant\n%s", level, strings.Join(got, "\n"), strings.Join(want, "\n"))
						}
					}
				}
				same, folded := 0, 0
				for i, want := range wantLLVM {
					if slices.Equal(gotLLVM[i], want) {
						same++
					} else if want[0].FunctionName == "second" && gotLLVM[i][0].FunctionName == "first" {
						folded++
					}
				}
				t.Logf("%s: of %d traces, %d are the same from llvm-symbolizer and %d from wopt symbolize", level, len(wantLLVM), same, len(wantLLVM)-doubted)
				// At the size levels, outlined code has frames of its own.
				if (!strings.ContainsAny(level[:3], "sz") || strings.Contains(level, "outline")) && same+folded < len(wantLLVM) {
					t.Errorf("%s: llvm-symbolizer gives\n%v\nwant\n%v", level, gotLLVM, wantLLVM)
				}
			}
		})
	}
}

func splitCases(lines []string) (cases [][]string) {
	for _, line := range lines {
		if strings.HasPrefix(line, "case ") {
			cases = append(cases, nil)
		} else if line != "" {
			cases[len(cases)-1] = append(cases[len(cases)-1], line)
		}
	}
	return cases
}

func sameFrame(got, want string) bool { return got == want || strings.HasPrefix(got, want+" [or ") }

func sameFrames(got, want []string) bool { return slices.EqualFunc(got, want, sameFrame) }

// namesAsOther reports whether the outermost frame that differs gives the right line as an alternative.
func namesAsOther(got, want []string) bool {
	for i := 1; i <= min(len(got), len(want)); i++ {
		if got, want := got[len(got)-i], want[len(want)-i]; !sameFrame(got, want) {
			line := regexp.MustCompile(`:(\d+)(:\d+)?\)$`).FindStringSubmatch(want)
			if line == nil {
				return strings.Contains(got, "an unknown line")
			}
			return regexp.MustCompile(`\[or .*\b` + line[1] + `\b|:` + line[1] + `:\d+\)`).MatchString(got)
		}
	}
	return false
}

// sites returns the offset of each call and each instruction that may trap, and that instruction in m.
func sites(data []byte, m *wasm.Module) (offsets []uint32, instrs []wasm.Instr) {
	written, _ := wasm.Decode(data)
	for f := written.NumImports(wasm.FuncSpace); f < len(written.Funcs); f++ {
		own := stackcode.Instrs(&m.Funcs[f])
		for i, in := range stackcode.Instrs(&written.Funcs[f]) {
			if position.InTrace(in.Op) {
				offsets, instrs = append(offsets, in.Pos), append(instrs, own[i])
			}
		}
	}
	return offsets, instrs
}

// An instruction keeps its line if llvm-symbolizer gives it the frames of the input's instruction that it came from,
// and that is one which could trap.
func TestInstructionsKeepTheirLines(t *testing.T) {
	for name, build := range map[string]func(t *testing.T) string{
		"c-image": func(t *testing.T) string { return testenv.Shared(t, "corpus", "c-image-dwarf.wasm") },
		"Rust":    func(t *testing.T) string { return buildTraps(t, "traps.rs") },
	} {
		t.Run(name, func(t *testing.T) {
			in := build(t)
			data := []byte(read(t, in))
			m, _ := wasm.Decode(data)
			offsets, _ := sites(data, m)
			before := map[uint32][]sourceFrame{}
			for i, frames := range llvmFrames(t, in, offsets) {
				before[offsets[i]] = frames
			}
			for _, level := range []wopt.Level{wopt.O2, wopt.O3, wopt.Os} {
				result, err := wopt.Optimize(t.Context(), data, wopt.Options{Level: level, KeepNames: true})
				if err != nil || result.Notes != nil {
					t.Fatal(err, result)
				}
				out := write(t, t.TempDir(), "out.wasm", string(result.Output))
				verifyDWARF(t, out)
				offsets, instrs := sites(result.Output, result.Modules[0].Module)
				kept, lost := 0, map[string]int{}
				for i, frames := range llvmFrames(t, out, offsets) {
					want := before[instrs[i].Pos]
					switch {
					case len(want) > 0 && want[0].FileName == "": // it had no line
					case want == nil && instrs[i].Op == wasm.Call && !result.Modules[0].Module.Funcs[instrs[i].Func()].Origin.Known:
						// a new call, of outlined code that cannot trap
					case len(want) > 0 && len(frames) >= len(want) && frames[0] == want[0]:
						kept++
					case slices.ContainsFunc(frames, func(f sourceFrame) bool { return len(want) > 0 && f == want[0] }):
						kept++ // a call that now skips a function that only forwards
					default:
						lost[instrs[i].Op.String()]++
					}
				}
				all := kept
				for _, n := range lost {
					all += n
				}
				t.Logf("%v: %d of %d keep their line (%.2f%%); the others: %v", level, kept, all, 100*float64(kept)/float64(all), lost)
				if kept*100 < all*99 {
					t.Errorf("%v: too few keep their line", level)
				}
			}
		})
	}
}

// Neither a profile nor a source map, which both go by positions, may see DWARF.
func TestCodeIsTheSameWithDWARF(t *testing.T) {
	in, dir := testenv.Shared(t, "corpus", "c-image-dwarf.wasm"), t.TempDir()
	path := func(name string) string { return filepath.Join(dir, name) }
	mustRun(t, "wopt", in, "-O0", "-g", "--no-check", "-o", path("copy"), "-osm", path("in.map"))
	mustRun(t, "wopt", "profile", in, "-o", path("profile"))
	for _, flags := range [][]string{{"-O3"}, {"-Oz"}, {"-Os", "--profile", path("profile"), "-ism", path("in.map"), "-osm", path("out.map")}} {
		optimize := func(more ...string) []byte {
			mustRun(t, slices.Concat([]string{"wopt", in, "--no-check", "-o", path("out")}, flags, more)...)
			return []byte(read(t, path("out")))
		}
		none := func(string) bool { return false }
		with := optimize("-g", "-j1")
		if !dwarfinfo.Has(with) || !bytes.Equal(section.Filter(with, none), section.Filter(optimize(), none)) {
			t.Errorf("%v: the code differs with -g", flags)
		}
		if flags[0] == "-Oz" && !bytes.Equal(with, optimize("-g", "-j4")) {
			t.Errorf("%v: DWARF depends on the workers", flags)
		}
	}
}

func TestWazeroShowsLines(t *testing.T) {
	in := buildTraps(t, "traps.c", "-gdwarf-4", "-O1")
	mustRun(t, "wopt", in, "-O3", "-g", "-o", in+".out")
	trap := func(module string) string {
		r := wazero.NewRuntime(t.Context())
		defer func() { _ = r.Close(t.Context()) }()
		wasi_snapshot_preview1.MustInstantiate(t.Context(), r)
		instance, err := r.Instantiate(t.Context(), []byte(read(t, module)))
		if err != nil {
			t.Fatal(err)
		}
		_, err = instance.ExportedFunction("run").Call(t.Context(), 0)
		return fmt.Sprint(err)
	}
	lines := regexp.MustCompile(`traps\.c:\d+`)
	want, got := lines.FindAllString(trap(in), -1), trap(in+".out")
	if len(want) != 4 || !slices.Equal(lines.FindAllString(got, -1), want) {
		t.Errorf("want %q in:\n%s", want, got)
	}
	if text := strings.Join(symbolized(t, in+".out", got), "\n"); !slices.Equal(lines.FindAllString(text, -1), want) || !strings.Contains(text, "at average (") {
		t.Errorf("want %q in:\n%s", want, text)
	}
}

func TestSideFileAndSourceMap(t *testing.T) {
	in := buildTraps(t, "traps.c", "-gdwarf-5", "-O1")
	want := symbolized(t, in, v8Traces(t, in))
	t.Chdir(filepath.Dir(in))
	// The second run reads the first one's side file.
	for i, level := range []string{"-O1", "-O3"} {
		out := fmt.Sprint(i, ".wasm")
		if stderr := mustRun(t, "wopt", in, level, "--skip-pass=dedup", "-q", "-o", out, "--separate-dwarf", out+" debug", "-osm", "map"); stderr != "" {
			t.Error(stderr)
		}
		verifyDWARF(t, out+" debug")
		if in = out; strings.Contains(read(t, out), "average") || !slices.Equal(symbolized(t, out, v8Traces(t, out)), want) {
			t.Errorf("%s: %q", level, symbolized(t, out, v8Traces(t, out)))
		}
	}
	traces := v8Traces(t, in)
	code, _, stderr := run(t, "wopt", "symbolize", in, write(t, ".", "trace", traces), "--dwarf", "0.wasm debug")
	if code != 2 || !strings.Contains(stderr, "the build IDs differ") {
		t.Errorf("another build's side file: exit %d\n%s", code, stderr)
	}
	locations, err := sourcemap.Parse("", []byte(read(t, "map")))
	if err != nil {
		t.Fatal(err)
	}
	offset, _ := strconv.ParseInt(regexp.MustCompile(`\]:0x(\w+)`).FindStringSubmatch(traces)[1], 16, 32)
	if file, _, line, column, _ := locations.Source(1, int(offset)); !strings.HasSuffix(want[1], fmt.Sprintf("(%s:%d:%d)", file, line, column+1)) {
		t.Errorf("the map gives %s:%d:%d for%s", file, line, column, want[1])
	}
}
