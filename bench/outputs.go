package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

var everyLevel = []string{"-O0", "-O1", "-O2", "-O3", "-O4", "-Os", "-Oz", "-Oz --compressed"}

const validateScript = `
const bytes = require('fs').readFileSync(process.argv[1]);
if (!WebAssembly.validate(bytes)) try { new WebAssembly.Module(bytes) } catch (e) { console.error(e.message); process.exit(1) }`

// outputsSuite checks what must hold of every output, with Node as a second opinion.
func outputsSuite(b *bench, modules []*module) (*table, error) {
	levels := everyLevel
	if b.level != "" {
		levels = []string{b.levelOr("")}
	}
	t := &table{title: "Outputs that pass, of those tried", header: []string{"Level"}}
	for _, c := range outputChecks {
		t.header = append(t.header, c.title)
	}
	var faults []error
	for _, level := range levels {
		row := []string{"`" + level + "`"}
		for _, c := range outputChecks {
			passed, tried := 0, 0
			for _, m := range modules {
				if !c.applies(m, level) {
					continue
				}
				tried++
				flags := strings.Fields(level + " " + b.flags)
				out, err := b.optimize(m.path, flags...)
				if err == nil {
					err = c.check(b, m, flags, out.path)
				}
				if err != nil {
					faults = append(faults, fmt.Errorf("%s at %s: %w", m.name, level, err))
					continue
				}
				passed++
			}
			row = append(row, fmt.Sprintf("%d of %d", passed, tried))
		}
		t.add(row...)
	}
	return t, errors.Join(faults...)
}

var outputChecks = []struct {
	title   string
	applies func(m *module, level string) bool
	check   func(b *bench, m *module, flags []string, output string) error
}{
	{"Valid under Node", func(*module, string) bool { return true }, checkValid},
	{"No larger", func(_ *module, level string) bool { return level != "-O3" && level != "-O4" }, checkNoLarger},
	{"Prints its .stdout", func(m *module, _ string) bool { return isRun(m) }, checkPrints},
	{"Same bytes at -j 1 and 7", func(m *module, level string) bool {
		return m.kind != kindLarge && (level == "-O3" || level == "-Oz")
	}, checkWorkers},
}

func checkValid(b *bench, _ *module, _ []string, output string) error {
	_, err := capture(exec.Command(b.node, "-e", validateScript, output))
	return err
}

func checkNoLarger(_ *bench, m *module, _ []string, output string) error {
	before, errBefore := os.Stat(m.path)
	after, errAfter := os.Stat(output)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return err
	}
	if after.Size() > before.Size() {
		return fmt.Errorf("it grew from %d to %d bytes", before.Size(), after.Size())
	}
	return nil
}

func checkPrints(b *bench, m *module, _ []string, output string) error {
	_, err := b.race(engineV8, m, 0, output)
	return err
}

func checkWorkers(b *bench, m *module, flags []string, output string) error {
	for _, workers := range []string{"1", "7"} {
		out, err := b.optimize(m.path, append(flags, "-j", workers)...)
		if err != nil {
			return err
		}
		if same, err := sameBytes(output, out.path); !same {
			return errors.Join(err, fmt.Errorf("-j %s gives other bytes", workers))
		}
	}
	return nil
}
