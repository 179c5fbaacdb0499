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
	"time"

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
	wantInterrupted(t, cmd)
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

func TestOpenDescriptorIsAppendedTo(t *testing.T) {
	dir, module := t.TempDir(), example(t, "tokens", "tokens.wasm")
	_, report, _ := run(t, "wopt", "size", module)
	for _, script := range []string{
		`echo before > log; wopt size "$0" -o /dev/stdout >> log; echo after >> log`,
		`{ echo before; wopt size "$0" -o /dev/stderr 2>&1; echo after; } > log`,
		`ln -s /dev/fd/3 link; { echo before >&3; wopt size "$0" -o link; echo after >&3; } 3> log`,
	} {
		tool(t, dir, "sh", "-ec", script, module)
		if got := read(t, dir, "log"); got != "before\n"+report+"after\n" {
			t.Errorf("%s leaves:\n%s", script, got)
		}
	}
}

func TestLinkToMissingTarget(t *testing.T) {
	module := example(t, "tokens", "tokens.wasm")
	t.Chdir(t.TempDir())
	tool(t, ".", "sh", "-ec", `mkdir -p a/b; ln -s a/b deep; ln -s deep/../next link; ln -s out.wasm a/next; ln -s loop loop; ln -s no/out lost`)
	_, _, stderr := run(t, "wopt", module, "-O0", "--no-check", "-o", "link", "--symbol-map", "a/out.wasm")
	wantText(t, stderr, "cannot be both")
	mustRun(t, "wopt", module, "-O0", "--no-check", "-o", "link")
	wantText(t, read(t, "a", "out.wasm"), "\x00asm")
	for _, link := range []string{"loop", "lost"} {
		_, _, stderr := run(t, "wopt", module, "-O0", "--no-check", "-o", link)
		wantText(t, stderr, "cannot write "+link)
	}
	tool(t, ".", "sh", "-ec", `for link in link a/next loop lost; do test -L $link; done`)
}

func TestInterruptWhileWaitingForAReader(t *testing.T) {
	dir, fifo := t.TempDir(), filepath.Join(t.TempDir(), "fifo")
	tool(t, dir, "mkfifo", fifo)
	cmd := exec.CommandContext(t.Context(), "wopt", example(t, "tokens", "tokens.wasm"), "-O0", "--no-check",
		"-o", write(t, dir, "out.wasm", "old"), "--symbol-map", fifo)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	// Once out.wasm is staged, wopt goes on to open the FIFO.
	for range 1000 {
		time.Sleep(10 * time.Millisecond)
		if entries, _ := os.ReadDir(dir); len(entries) > 1 {
			break
		}
	}
	time.Sleep(50 * time.Millisecond)
	wantInterrupted(t, cmd)
	wantUntouched(t, dir)
}

func TestInterruptWhileStdoutIsFull(t *testing.T) {
	source := write(t, t.TempDir(), "in.wat", `(module (@custom "large" "`+strings.Repeat("x", 2<<20)+`"))`)
	cmd := exec.CommandContext(t.Context(), "wopt", source, "--no-check", "-o", "-")
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start wopt")
	}
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	wantInterrupted(t, cmd)
}

// wantInterrupted requires that one SIGINT ends a running command.
func wantInterrupted(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	_ = cmd.Process.Signal(syscall.SIGINT)
	defer time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("%v, want exit 130", cmd.ProcessState)
	}
}

func TestOutputKeepsOwner(t *testing.T) {
	path := write(t, t.TempDir(), "app.wat", "(module)")
	if os.Chown(path, 1234, 5678) != nil {
		t.Skip("only root can give a file away")
	}
	mustRun(t, "wopt", path, "--no-check", "-o", path)
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil || stat.Uid != 1234 || stat.Gid != 5678 || read(t, path) == "(module)" {
		t.Errorf("the owner is %d:%d; %v", stat.Uid, stat.Gid, err)
	}
}
