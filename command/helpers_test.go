package command_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"github.com/tetratelabs/wazero/sys"

	"wopt/command"
	"wopt/internal/testing/testenv"
)

// tokensOutput is what the example prints when its stdin is empty.
const tokensOutput = "4 words\n2 numbers\n1 strings\n1 comments\n"

func example(t *testing.T, parts ...string) string {
	t.Helper()
	return filepath.Join(testenv.Root(t), "examples", filepath.Join(parts...))
}

// run runs the command in this process.
func run(t *testing.T, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	var out, messages bytes.Buffer
	code = command.Command{Stdout: &out, Stderr: &messages}.Run(t.Context(), args)
	return code, out.String(), messages.String()
}

// mustRun is run for a command that must succeed. It returns the messages.
func mustRun(t *testing.T, args ...string) string {
	t.Helper()
	code, _, stderr := run(t, args...)
	if code != 0 {
		t.Fatalf("%v: exit %d\n%s", args, code, stderr)
	}
	return stderr
}

// tool runs a program in dir. It must succeed.
func tool(t *testing.T, dir, program string, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, messages bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &messages
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s %v: %v\n%s%s", program, args, err, &out, &messages)
	}
	return out.String(), messages.String()
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// write makes a file in dir and returns its path.
func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// wantOutput runs a WASI command, with no part of wopt, and compares what it prints.
func wantOutput(t *testing.T, module, stdin, want string) {
	t.Helper()
	r := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer func() { _ = r.Close(t.Context()) }()
	wasi_snapshot_preview1.MustInstantiate(t.Context(), r)
	var out strings.Builder
	_, err := r.InstantiateWithConfig(t.Context(), []byte(read(t, module)), wazero.NewModuleConfig().WithStdin(strings.NewReader(stdin)).WithStdout(&out))
	if exit, ok := errors.AsType[*sys.ExitError](err); err != nil && (!ok || exit.ExitCode() != 0) {
		t.Fatal(err)
	}
	if out.String() != want {
		t.Errorf("%s prints %q, want %q", module, out.String(), want)
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("no %q in:\n%s", want, got)
	}
}
