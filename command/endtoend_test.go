//go:build endtoend

// These tests build with Go and jco, which takes minutes:
//
//	go test -tags endtoend ./command

package command_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wopt/internal/testing/testenv"
)

func TestGoProgram(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "main.go", `package main
		import ("os"; "strconv")
		func main() {
			squares := make(chan int)
			go func() { for i := range 4 { squares <- i * i }; close(squares) }()
			for n := range squares { os.Stdout.WriteString(strconv.Itoa(n)) }
		}`)
	t.Setenv("GOOS", "wasip1")
	t.Setenv("GOARCH", "wasm")
	tool(t, dir, "go", "build", "-o", "main.wasm", "main.go")
	_, stderr := tool(t, dir, "wasm-opt", "--enable-bulk-memory", "-Oz", "main.wasm", "-o", "main.wasm")
	wantText(t, stderr, "no difference found")
	wantOutput(t, filepath.Join(dir, "main.wasm"), "", "0149")
}

func TestComponentsUnderJco(t *testing.T) {
	jco := testenv.Tool(t, "jco")
	for _, name := range []string{"c-lexer", "rust-json"} {
		t.Run(name, func(t *testing.T) {
			corpus, dir := testenv.Shared(t, "corpus"), t.TempDir()
			in, out := filepath.Join(corpus, name+"-component.wasm"), filepath.Join(dir, "out.wasm")
			mustRun(t, "wopt", in, "-o", out)
			before, _ := tool(t, dir, jco, "wit", in)
			if after, _ := tool(t, dir, jco, "wit", out); after != before || before == "" {
				t.Errorf("the WIT was\n%s\nand is\n%s", before, after)
			}
			cmd := exec.CommandContext(t.Context(), jco, "run", out)
			cmd.Stdin, cmd.Stderr = strings.NewReader(read(t, corpus, name+".stdin")), os.Stderr
			if got, err := cmd.Output(); err != nil || string(got) != read(t, corpus, name+".stdout") {
				t.Errorf("jco run prints %q: %v", got, err)
			}
		})
	}
}

// optimizeWith has an installed wopt optimize a corpus module.
func optimizeWith(t *testing.T, program string) {
	t.Helper()
	corpus, dir := testenv.Shared(t, "corpus"), t.TempDir()
	tool(t, dir, program, filepath.Join(corpus, "as-maps.wasm"), "--require-check", "-o", "out.wasm")
	wantOutput(t, filepath.Join(dir, "out.wasm"), "", read(t, corpus, "as-maps.stdout"))
}

func TestInstallFromClone(t *testing.T) {
	dir := t.TempDir()
	tool(t, dir, testenv.Tool(t, "git"), "clone", "--depth=1", "file://"+filepath.ToSlash(testenv.Root(t)), "clone")
	t.Setenv("GOBIN", dir)
	tool(t, filepath.Join(dir, "clone"), "go", "install", "./cmd/wopt")
	optimizeWith(t, filepath.Join(dir, "wopt"))
}

// The steps are those of docs/writing-a-pass.md.
func TestPluginInItsOwnModule(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "main.go", read(t, example(t, "plugin", "main.go")))
	tool(t, dir, "go", "mod", "init", "mywopt")
	tool(t, dir, "go", "mod", "edit", "-replace", "wopt="+testenv.Root(t))
	tool(t, dir, "go", "mod", "tidy")
	tool(t, dir, "go", "build")
	text, stderr := tool(t, dir, filepath.Join(dir, "mywopt"), example(t, "plugin", "digits.wat"), "--stats", "-S", "-o", "-")
	wantText(t, text, "i32.rem_u")
	wantText(t, stderr, "1  remainder/unsigned")
	wantText(t, stderr, "no difference found")
}
