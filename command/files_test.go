//go:build unix

package command_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"wopt"
	"wopt/command"
	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

// wantUntouched requires that dir holds nothing but out.wasm, as the test wrote it.
func wantUntouched(t *testing.T, dir string) {
	t.Helper()
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || read(t, dir, "out.wasm") != "old" {
		t.Errorf("the folder holds %v, and out.wasm %d bytes", entries, len(read(t, dir, "out.wasm")))
	}
}

// A limit on file size fails a write halfway, as a full disk does.
func TestFullDisk(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -f 1; exec wopt "$0" --no-check -o "$1"`,
		example(t, "tokens", "tokens.wasm"), write(t, dir, "out.wasm", "old"))
	messages, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 2 || !bytes.Contains(messages, []byte("cannot write "+filepath.Join(dir, "out.wasm"))) {
		t.Errorf("%v: %s", cmd.ProcessState, messages)
	}
	wantUntouched(t, dir)
}

func TestHugeFileIsRefusedUnread(t *testing.T) {
	for start, want := range map[string]string{"\x00asm": "limit of 1 GiB", "(module": "limit of 2 GiB"} {
		path := write(t, t.TempDir(), "huge", start)
		if err := os.Truncate(path, 3<<30); err != nil {
			t.Fatal(err)
		}
		_, _, stderr := run(t, "wopt", path)
		wantText(t, stderr, want)
	}
}

func TestCancelWhileOptimizing(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := command.Command{Plugins: []wopt.Plugin{{Pass: passes.Pass{Name: "cancel", Code: func(*pass.Context, *wasm.Module) error {
		cancel()
		return nil
	}}}}}
	if code := c.Run(ctx, []string{"wopt", example(t, "tokens", "tokens.wasm"), "-o", write(t, dir, "out.wasm", "old")}); code != 130 {
		t.Errorf("exit %d, want 130", code)
	}
	wantUntouched(t, dir)
}

func TestInterruptWhileReading(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "wopt", "-", "-o", write(t, dir, "out.wasm", "old"))
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start wopt")
	}
	// No pipe holds this much, so wopt is reading once the write returns.
	if _, err := stdin.Write(make([]byte, 4<<20)); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Process.Signal(syscall.SIGINT)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("%v, want exit 130", cmd.ProcessState)
	}
	wantUntouched(t, dir)
}

func TestOutputKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	target, link := write(t, dir, "target.wasm", "old"), filepath.Join(dir, "link.wasm")
	if os.Chmod(target, 0o750) != nil || os.Symlink("target.wasm", link) != nil {
		t.Fatal("cannot set up the files")
	}
	mustRun(t, "wopt", example(t, "tokens", "tokens.wasm"), "--no-check", "-o", link)
	if info, _ := os.Lstat(target); info.Mode() != 0o750 || !strings.HasPrefix(read(t, target), "\x00asm") {
		t.Errorf("the link's target has the mode %v and %d bytes", info.Mode(), info.Size())
	}
}
