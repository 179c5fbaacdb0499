package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// fault is a mistake that a pass's author could make, as an edit of its source.
type fault struct {
	pass, what string // pass is a folder under passes/internal
	old, new   string
}

var faults = []fault{
	{"simplifycfg", "removes an unused op that may trap", `f.Effects(v)&wasm.Observable != 0`, `f.Effects(v)&wasm.Observable&^wasm.TrapDivideByZero != 0`},
	{"simplify", "moves an addend that may wrap into an offset", `case k.Max()+c > math.MaxUint32 && f.Op(address) == wasm.I32Add:`, `case false:`},
	{"narrow", "shortens a load that may trap", `&& f.Effects(load)&wasm.AnyTrap != 0`, `&& false`},
	{"divide", "rounds a negative quotient down", `return d.emit(fold.Sub, floor, d.with(fold.ShrS, x, 31))`, `return floor`},
	{"jumpthread", "swaps the operands of a known comparison, but not its sense", `relation{holds.Swapped(), y, x}`, `relation{holds, y, x}`},
	{"jumpthread", "ignores the bias of a machine's table", `return (bits - offset) & ir.AllOnes(f.Type(v)), true`, `return (bits - 0*offset) & ir.AllOnes(f.Type(v)), true`},
	{"jumpthread", "trusts a fact from the loop's turn before", `; startsTurn {`, `; startsTurn && false {`},
	{"inline", "lets an inlined throw miss the caller's handler", `return op == wasm.Throw || op == wasm.ThrowRef`, `return op == wasm.ThrowRef`},
	{"deadargs", "takes two constant arguments for one", `arg.Op == ir.OpParam || arg.Bits == p.constant.Bits`, `true`},
	{"globalopt", "folds a global that the host can write", `g.Mutable && (public[i] || use.changed)`, `g.Mutable && use.changed`},
	{"dedup", "merges functions that differ in their callees", `key = binary.AppendUvarint(key, uint64(leader[ref.Index]))`, `key = binary.AppendUvarint(key, 0)`},
	{"globaldce", "forgets that a trimmed segment starts later", `e.Items, start = e.Items[1:], start+1`, `e.Items = e.Items[1:]`},
	{"segments", "drops zeros from the data of an imported memory", `&& m.Memories[d.Memory].Import == nil`, ``},
}

// faultBudget is how many modules the fuzzer gets to find one fault.
const faultBudget = "30000"

// plant returns the source file that f is in, and its text with the fault.
func (f fault) plant(root string) (path, source string, err error) {
	files, err := filepath.Glob(filepath.Join(root, "passes", "internal", f.pass, "*.go"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return "", "", err
		}
		if strings.Count(string(data), f.old) == 1 {
			path, err = filepath.Abs(file)
			return path, strings.Replace(string(data), f.old, f.new, 1), err
		}
	}
	return "", "", errors.Join(err, fmt.Errorf("%s no longer holds %q; bring bench/faults.go up to date", f.pass, f.old))
}

var fuzzReport = regexp.MustCompile(`(?s)^(\S+\.wat): ([a-z ]+?)(?::| by ).*\n(\d+) modules of`)

// faultsSuite runs the fuzzer on a wopt with each fault in turn. -m names passes here.
func faultsSuite(b *bench) (*table, error) {
	t := &table{title: "Planted faults", header: []string{"Pass", "Fault", "Found as", "Modules tried", "Lines once reduced"}}
	var missed []error
	for _, f := range faults {
		if b.modules != "" && !slices.Contains(strings.Split(b.modules, ","), f.pass) {
			continue
		}
		cells, err := b.hunt(f)
		if err != nil {
			missed = append(missed, fmt.Errorf("%s %s: %w", f.pass, f.what, err))
			cells = []string{"not found", "", ""}
		}
		fmt.Fprintln(os.Stderr, "bench:", f.pass, f.what+":", strings.Join(cells, ", "))
		t.add(append([]string{"`" + f.pass + "`", f.what}, cells...)...)
	}
	return t, errors.Join(missed...)
}

func (b *bench) hunt(f fault) (cells []string, err error) {
	path, source, err := f.plant(".")
	if err != nil {
		return nil, err
	}
	planted, overlay, fuzzer := filepath.Join(b.scratch, "planted.go"), filepath.Join(b.scratch, "overlay.json"), filepath.Join(b.scratch, "fuzz")
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {path: planted}})
	if err := errors.Join(err, os.WriteFile(planted, []byte(source), 0o666), os.WriteFile(overlay, replace, 0o666)); err != nil {
		return nil, err
	}
	if _, err := capture(exec.Command("go", "build", "-overlay", overlay, "-o", fuzzer, "wopt/internal/cmd/fuzz")); err != nil {
		return nil, err
	}
	out, err := exec.Command(fuzzer, "-j", "1", "-n", faultBudget, "-one-level", "-failures", "1", "-o", b.scratch).Output()
	report := fuzzReport.FindStringSubmatch(string(out))
	if report == nil {
		return nil, errors.Join(err, fmt.Errorf("the fuzzer printed %q", out))
	}
	reduced, err := os.ReadFile(report[1])
	if err != nil {
		return nil, err
	}
	// The control: without the fault, the same run must pass.
	_, rest, _ := strings.Cut(string(reduced), ";; wopt ")
	flags, _, _ := strings.Cut(rest, "\n")
	_, err = capture(exec.Command(b.wopt, append(strings.Fields(flags), report[1], "-o", filepath.Join(b.scratch, "control.wasm"))...))
	lines := len(regexp.MustCompile(`(?m)^ *[^;\s]`).FindAll(reduced, -1))
	return []string{report[2], report[3], fmt.Sprint(lines)}, err
}
