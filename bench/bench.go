package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// bench is one invocation: its flags, its corpus and the files that it has made.
type bench struct {
	options
	all     []*module
	scratch string
	made    map[string]output
}

// output is a file that an optimizer wrote, and what writing it took.
type output struct {
	path string
	cost
}

func newBench(opts options) (*bench, error) {
	all, err := loadCorpus(opts.corpus)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(opts.work, "wopt-bench")
	if err != nil {
		return nil, err
	}
	b := &bench{options: opts, all: all, scratch: scratch, made: map[string]output{}}
	if b.wopt == "" {
		b.wopt = filepath.Join(scratch, "wopt")
		if _, err := capture(exec.Command("go", "build", "-o", b.wopt, "wopt/cmd/wopt")); err != nil {
			b.close()
			return nil, err
		}
	}
	return b, nil
}

func (b *bench) close() {
	if b.work != "" {
		fmt.Fprintln(os.Stderr, "bench: the files are in", b.scratch)
		return
	}
	_ = os.RemoveAll(b.scratch)
}

// levelOr returns the flag of the level that was asked for, or else of fallback.
func (b *bench) levelOr(fallback string) string {
	return "-" + strings.TrimPrefix(cmp.Or(b.level, fallback), "-")
}

// woptFlags returns the flags of the side that is being measured.
func (b *bench) woptFlags(level string) []string {
	return append([]string{level}, strings.Fields(b.flags)...)
}

// optimize runs wopt on a file, unless this invocation has already done so.
func (b *bench) optimize(input string, flags ...string) (output, error) {
	key := strings.Join(append([]string{input}, flags...), "\x00")
	if out, ok := b.made[key]; ok {
		return out, nil
	}
	out := output{path: filepath.Join(b.scratch, fmt.Sprintf("%d.wasm", len(b.made)))}
	var err error
	out.cost, err = measure(slices.Concat([]string{b.wopt, input, "--no-check", "-o", out.path}, flags))
	if err == nil {
		b.made[key] = out
	}
	return out, err
}

// otherSide returns the file that the output of wopt for m is compared with.
func (b *bench) otherSide(m *module, level string) (string, error) {
	flags := strings.Fields(b.against)
	switch b.against {
	case "input":
		return m.path, nil
	case "wasm-opt":
		return b.peerOutput(m, level)
	case "self":
		flags = b.woptFlags(level)
	}
	out, err := b.optimize(m.path, flags...)
	return out.path, err
}

// otherName describes what otherSide returns.
func (b *bench) otherName(level string) string {
	switch b.against {
	case "input":
		return "the input"
	case "wasm-opt":
		return "`wasm-opt " + peerLevel(level) + "`"
	case "self":
		return "itself"
	}
	return "`wopt " + b.against + "`"
}

// title says what a table compares.
func (b *bench) title(what, level string) string {
	return fmt.Sprintf("%s: `wopt %s` over %s", what, strings.Join(b.woptFlags(level), " "), b.otherName(level))
}

// peerLevel returns the level of wasm-opt that a level of wopt is held against:
// its best for the same aim.
func peerLevel(level string) string {
	if level == "-Oz" || level == "-Os" || level == "-O" {
		return "-Oz"
	}
	return "-O3"
}

func peerCommand(program string, m *module, level, out string) []string {
	args := []string{program, m.path, peerLevel(level), "-o", out}
	for _, feature := range m.features {
		args = append(args, "--enable-"+feature)
	}
	return args
}

// peerOutput returns wasm-opt's output for m: the corpus's own copy, or one
// that is made once and kept in the user's cache, since that can take minutes.
func (b *bench) peerOutput(m *module, level string) (string, error) {
	stored := filepath.Join(b.corpus, "peer", m.name+".wasm")
	if peerLevel(level) == "-O3" && !b.live && exists(stored) {
		return stored, nil
	}
	program := cmp.Or(b.judgePeer, b.timedPeer)
	version, err := capture(exec.Command(program, "--version"))
	if err != nil {
		return "", err
	}
	input, err := os.ReadFile(m.path)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Append(input, string(version), m.features))
	path := filepath.Join(cache, "wopt-bench", fmt.Sprintf("%s%s-%x.wasm", m.name, peerLevel(level), key[:8]))
	if exists(path) {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	partial := fmt.Sprintf("%s.%d", path, os.Getpid())
	if _, err := measure(peerCommand(program, m, level, partial)); err != nil {
		return "", err
	}
	return path, os.Rename(partial, path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// capture runs cmd and returns its standard output. An error holds what it wrote.
func capture(cmd *exec.Cmd) ([]byte, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, strings.TrimSpace(stderr.String()))
	}
	return out, nil
}
