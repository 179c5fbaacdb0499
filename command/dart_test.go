package command_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/go-sourcemap/sourcemap"

	"wopt/internal/testing/testenv"
)

const dartSource = `abstract class Shape { int area(int scale); }
class Square implements Shape {
  final int side;
  Square(this.side);
  int area(int scale) => scale > 1 ? throw StateError('square') : side * side * scale;
}
class Row implements Shape {
  final List<int> cells;
  Row(this.cells);
  int area(int scale) => scale * 2 < cells.length ? cells[scale * 2] : throw RangeError('row');
}
class Label implements Shape {
  int area(int scale) => int.tryParse(['7', '8', 'nine'][scale]) ?? (throw StateError('label'));
}
void main() {
  final shapes = {'a': Square(3), 'b': Row([4, 5, 6]), 'c': Label()};
  for (var scale = 0; scale < 3; scale++) {
    for (final shape in shapes.values) {
      try {
        print('area ${shape.area(scale)}');
      } catch (_, stack) {
        print('failed\n$stack');
      }
    }
  }
}
`

const dartScript = `import { readFileSync } from "node:fs";
import { compile } from "./app.mjs";
Error.stackTraceLimit = 50;
(await (await compile(readFileSync("app.wasm"))).instantiate({})).invokeMain();`

// dartWithWopt mirrors the Dart SDK with the tests' wasm-opt in it, and returns its dart command.
func dartWithWopt(t *testing.T) string {
	t.Helper()
	dart, err := filepath.EvalSymlinks(testenv.Tool(t, "dart"))
	if err != nil {
		t.Fatal(err)
	}
	sdk, mirror := filepath.Dir(filepath.Dir(dart)), t.TempDir()
	place := func(path string, entry fs.DirEntry, err error) error {
		from, to := filepath.Join(sdk, path), filepath.Join(mirror, path)
		switch name := filepath.Base(path); {
		case err != nil || path == ".":
			return err
		case path == "bin" || path == "bin/utils":
			return os.Mkdir(to, 0o777)
		case name == "wasm-opt":
			from = testenv.Tool(t, "wasm-opt")
		case name == "dart" || name == "dartvm" || name == "dartaotruntime": // they find the SDK by their real paths
			return os.WriteFile(to, []byte(read(t, from)), 0o777)
		}
		if err := os.Symlink(from, to); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	}
	if err := fs.WalkDir(os.DirFS(sdk), ".", place); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(mirror, "bin", "dart")
}

func TestDartCompilesWithWopt(t *testing.T) {
	dart, node, dir := dartWithWopt(t), testenv.Tool(t, "node"), t.TempDir()
	write(t, dir, "app.dart", dartSource)
	t.Setenv("WOPT_FLAGS", "--symbolmap=ran.symbols")
	tool(t, dir, dart, "--suppress-analytics", "compile", "wasm", "-O1", "app.dart", "-o", "app.wasm")
	wantText(t, read(t, dir, "ran.symbols"), "0:") // so it was wopt
	printed, _ := tool(t, dir, node, write(t, dir, "run.mjs", dartScript))
	runs := strings.Split(printed, "failed\n")
	if want := "area 0\narea 4\narea 7\narea 9\narea 6\narea 8\n"; runs[0] != want {
		t.Fatalf("it prints:\n%s", printed)
	}

	oracle, err := sourcemap.Parse("", []byte(read(t, dir, "app.wasm.map")))
	if err != nil {
		t.Fatal(err)
	}
	var lines []int // of the innermost frame in the program's own file
	for _, stack := range runs[1:] {
		for _, frame := range regexp.MustCompile(`wasm-function\[\d+\]:(0x[0-9a-f]+)`).FindAllStringSubmatch(stack, -1) {
			offset, _ := strconv.ParseInt(frame[1], 0, 32)
			if file, _, line, _, _ := oracle.Source(1, int(offset)); strings.HasSuffix(file, "app.dart") {
				lines = append(lines, line)
				break
			}
		}
	}
	if got, want := fmt.Sprint(lines), "[5 10 13]"; got != want {
		t.Errorf("it fails on the lines %s, want %s:\n%s", got, want, printed)
	}
}
