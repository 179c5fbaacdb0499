package main

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

//go:embed runner.mjs
var nodeRunner []byte

// engine runs a WASI command.
type engine string

const (
	engineWazero engine = "wazero"
	engineV8     engine = "v8"
)

func (o *options) setEngines(list string) error {
	o.engines = nil
	for name := range strings.SplitSeq(list, ",") {
		if e := engine(name); e == engineWazero || e == engineV8 {
			o.engines = append(o.engines, e)
		} else if name != "none" {
			return fmt.Errorf("no engine is called %q; choose wazero, v8 or none", name)
		}
	}
	return nil
}

func speedSuite(b *bench, modules []*module) (*table, error) {
	level := b.levelOr("O3")
	var columns []column
	for _, e := range b.engines {
		columns = append(columns, ratio(string(e)), amount("ms a run", "%.0f"))
	}
	return tabulate(b.title("Run time", level), modules, columns, func(m *module) ([]float64, error) {
		ours, err := b.optimize(m.path, b.woptFlags(level)...)
		if err != nil {
			return nil, err
		}
		theirs, err := b.otherSide(m, level)
		if err != nil {
			return nil, err
		}
		var row []float64
		for _, e := range b.engines {
			times, err := b.race(e, m, b.seconds, ours.path, theirs)
			if err != nil {
				return nil, err
			}
			row = append(row, times[0]/times[1], times[0]*1000)
		}
		return row, nil
	})
}

// race returns the mean CPU seconds that each file takes to do m's job. They
// run at the same time on the same core, so that they meet the same noise.
//
// A runner compiles its file, prints a line, and waits for its input to close.
// It then runs the file for the given time, at least once, and prints the mean.
func (b *bench) race(e engine, m *module, seconds float64, files ...string) ([]float64, error) {
	var commands [][]string
	for _, file := range files {
		args, err := b.runnerCommand(e)
		if err != nil {
			return nil, err
		}
		commands = append(commands, append(args, file, m.stdin(), m.beside(".stdout"), fmt.Sprint(seconds)))
	}
	return raceCommands(e, commands)
}

func raceCommands(e engine, commands [][]string) ([]float64, error) {
	var runners []*runner
	defer func() {
		for _, r := range runners {
			r.stop()
		}
	}()
	for _, args := range commands {
		r, err := startRunner(args, len(commands) > 1)
		if err != nil {
			return nil, err
		}
		runners = append(runners, r)
	}
	for _, r := range runners {
		if _, err := r.readLine(); err != nil {
			return nil, err
		}
	}
	for _, r := range runners {
		if err := r.start.Close(); err != nil {
			return nil, err
		}
	}
	times := make([]float64, len(runners))
	for i, r := range runners {
		line, err := r.readLine()
		if err == nil {
			times[i], err = strconv.ParseFloat(line, 64)
		}
		if err != nil {
			return nil, fmt.Errorf("side %d under %s: %w", i+1, e, err)
		}
	}
	return times, nil
}

// timeRatio returns the run time of one file over that of another.
func (b *bench) timeRatio(e engine, m *module, file, other string) (float64, error) {
	times, err := b.race(e, m, b.seconds, file, other)
	if err != nil {
		return 0, err
	}
	return times[0] / times[1], nil
}

func (b *bench) runnerCommand(e engine) ([]string, error) {
	if e == engineWazero {
		self, err := os.Executable()
		return []string{self, runnerCommand}, err
	}
	script := filepath.Join(b.scratch, "runner.mjs")
	var err error
	if !exists(script) {
		err = os.WriteFile(script, nodeRunner, 0o666)
	}
	return b.topTierNode(script), err
}

func (b *bench) topTierNode(args ...string) []string {
	return append([]string{b.node, "--no-liftoff", "--no-wasm-lazy-compilation", "--no-warnings"}, args...)
}

// runner is one side of a race.
type runner struct {
	cmd    *exec.Cmd
	start  io.Closer
	lines  *bufio.Scanner
	stderr strings.Builder
}

func startRunner(args []string, pinned bool) (*runner, error) {
	if pinned {
		args = append([]string{"taskset", "-c", strconv.Itoa(runtime.NumCPU() - 1)}, args...)
	}
	r := &runner{cmd: exec.Command(args[0], args[1:]...)}
	r.cmd.Stderr = &r.stderr
	stdin, err := r.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := r.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	r.start, r.lines = stdin, bufio.NewScanner(stdout)
	return r, r.cmd.Start()
}

func (r *runner) readLine() (string, error) {
	if r.lines.Scan() {
		return r.lines.Text(), nil
	}
	return "", errors.Join(r.cmd.Wait(), errors.New(strings.TrimSpace(r.stderr.String())))
}

func (r *runner) stop() {
	_ = r.cmd.Process.Kill()
	_ = r.cmd.Wait()
}
