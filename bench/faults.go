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
// So that it outlives a rename, old may be in any pass or in ir, and each name in it that
// starts with a small letter matches any name. new uses only old's names.
type fault struct{ pass, what, old, new string }

var faults = []fault{
	{"cleanup", "removes an unused op that may trap", `> 0 || f.Effects(v)&wasm.Observable != 0`, `> 0 || f.Effects(v)&wasm.Observable&^wasm.TrapDivideByZero != 0`},
	{"simplify", "moves an addend that may wrap into an offset", `k.Max()+c > math.MaxUint32 && f.Op(address) == wasm.I32Add:`, `false:`},
	{"narrow", "shortens a load that may trap", `[in.Op].bytes && f.Effects(load)&wasm.AnyTrap != 0`, `[in.Op].bytes && false`},
	{"divide", "rounds a negative quotient down", `d.emit(fold.Sub, floor, d.with(fold.ShrS, x, 31))`, `floor`},
	{"thread", "swaps the operands of a known comparison, but not its sense", `relation{holds.Swapped(), y, x}`, `relation{holds, y, x}`},
	{"machines", "ignores the bias of a state machine's table", `(bits - offset) & ir.AllOnes(f.Type(v)), true`, `(bits - 0*offset) & ir.AllOnes(f.Type(v)), true`},
	{"thread", "trusts a fact from the loop's previous iteration", `slices.BinarySearch(j.turns, b); found {`, `slices.BinarySearch(j.turns, b); found && false {`},
	{"inline", "lets an inlined throw miss the caller's handler", "return op == wasm.Throw || op == wasm.ThrowRef\n\t}", "return op == wasm.ThrowRef\n\t}"},
	{"direct", "takes a table for fixed despite table.copy and table.init", ` || in.Op == wasm.TableCopy || in.Op == wasm.TableInit {`, ` {`},
	{"signatures", "takes two constant arguments for one", `arg.Op == ir.OpParam || arg.Bits == p.constant.Bits`, `true`},
	{"globals", "folds a global that the host can write", `g.Mutable && (public[i] || use.changed)`, `g.Mutable && use.changed`},
	{"dedup", "merges functions that differ in their callees", `binary.AppendUvarint(key, uint64(leader[ref.Index]))`, `binary.AppendUvarint(key, 0)`},
	{"sweep", "forgets that a trimmed segment starts later", `e.Items, start = e.Items[1:], start+1`, `e.Items = e.Items[1:]`},
	{"pack", "drops zeros from the data of an imported memory", `(m.Memories[d.Memory].Import == nil || importIsZero)`, `(importIsZero || true)`},
}

// The fuzzer gets this many modules for one fault, and stops at this many miscompiles.
const faultBudget, faultRepeats = "30000", "5"

var localName = regexp.MustCompile(`\b[a-z]\w*`)

// plant returns the one source file that f fits, and its text with the fault.
func (f fault) plant(root string) (path, source string, err error) {
	pattern := regexp.MustCompile(localName.ReplaceAllString(regexp.QuoteMeta(f.old), `\b(?P<$0>\w+)`))
	edit := localName.ReplaceAllStringFunc(f.new, func(name string) string {
		if pattern.SubexpIndex(name) < 0 {
			return name // true or false
		}
		return "${" + name + "}"
	})
	files, _ := filepath.Glob(filepath.Join(root, "passes", "internal", "*", "*.go"))
	shared, _ := filepath.Glob(filepath.Join(root, "ir", "*.go"))
	places := 0
	for _, file := range slices.Concat(files, shared) {
		data, err := os.ReadFile(file)
		if err != nil {
			return "", "", err
		}
		if n := len(pattern.FindAllIndex(data, -1)); n > 0 && !strings.HasSuffix(file, "_test.go") {
			path, source, places = file, pattern.ReplaceAllString(string(data), edit), places+n
		}
	}
	if places != 1 {
		return "", "", fmt.Errorf("%q fits %d places in the passes; bring bench/faults.go up to date", f.old, places)
	}
	return path, source, nil
}

var fuzzReport = regexp.MustCompile(`(?s)^(\S+\.wat): ([a-z ]+?)(?::| by ).*\n(\d+) modules of.*\n(\d+) miscompiles, of which (\d+) were proved`)

// faultsSuite runs the fuzzer on a wopt with each fault in turn. -m names passes here.
func faultsSuite(b *bench, _ []*module) (*table, error) {
	t := &table{title: "Planted faults", header: []string{"Pass", "Fault", "Found as", "Lines once reduced", "Modules tried", "Miscompiles", "Of those, proved"}}
	var missed []error
	for _, f := range faults {
		path, source, err := f.plant(".")
		if err != nil {
			return t, err
		}
		pass := f.pass
		if b.modules != "" && !slices.Contains(strings.Split(b.modules, ","), pass) {
			continue
		}
		cells, err := b.hunt(path, source)
		if err != nil {
			missed = append(missed, fmt.Errorf("%s %s: %w", pass, f.what, err))
		}
		if cells == nil {
			cells = []string{"not found", "", "", "", ""}
		}
		fmt.Fprintln(os.Stderr, "bench:", pass, f.what+":", strings.Join(cells, ", "))
		t.add(append([]string{"`" + pass + "`", f.what}, cells...)...)
	}
	return t, errors.Join(missed...)
}

// hunt builds the fuzzer with source in place of the file at path, and runs it until it fails.
func (b *bench) hunt(path, source string) (cells []string, err error) {
	planted, overlay, fuzzer := filepath.Join(b.scratch, "planted.go"), filepath.Join(b.scratch, "overlay.json"), filepath.Join(b.scratch, "fuzz")
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {path: planted}})
	if err := errors.Join(err, os.WriteFile(planted, []byte(source), 0o666), os.WriteFile(overlay, replace, 0o666)); err != nil {
		return nil, err
	}
	if _, err := capture(exec.Command("go", "build", "-overlay", overlay, "-o", fuzzer, "wopt/internal/cmd/fuzz")); err != nil {
		return nil, err
	}
	out, err := exec.Command(fuzzer, "-j", "1", "-n", faultBudget, "-one-level", "-failures", "1", "-proofs", faultRepeats, "-o", b.scratch).Output()
	report := fuzzReport.FindStringSubmatch(string(out))
	if report == nil {
		return nil, errors.Join(err, fmt.Errorf("the fuzzer printed %q", out))
	}
	reduced, err := os.ReadFile(report[1])
	if err != nil {
		return nil, err
	}
	// The control: without the fault, the same run must pass. A profile that the fuzzer made up is not saved, so it is left out.
	_, rest, _ := strings.Cut(string(reduced), ";; wopt ")
	flags, _, _ := strings.Cut(rest, "\n")
	_, err = capture(exec.Command(b.wopt, append(strings.Fields(strings.Replace(flags, "--profile=FILE", "", 1)), report[1], "-o", filepath.Join(b.scratch, "control.wasm"))...))
	lines := len(regexp.MustCompile(`(?m)^ *[^;\s]`).FindAll(reduced, -1))
	if report[5] != "0" {
		err = errors.Join(err, errors.New("a miscompile was proved"))
	}
	return []string{report[2], fmt.Sprint(lines), report[3], report[4], report[5]}, err
}
