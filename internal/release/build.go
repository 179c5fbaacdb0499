package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

type target struct{ goos, goarch string }

func (t target) String() string { return t.goos + "/" + t.goarch }

// build is the program for a target, and the licence of each module that it holds.
type build struct {
	target
	program  entry
	licences []entry
}

func (t target) build() (*build, error) {
	work, err := os.MkdirTemp("", "wopt-release")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(work) }()
	b := &build{target: t, program: entry{name: "wopt" + map[string]string{"windows": ".exe", "wasip1": ".wasm"}[t.goos], mode: 0o755}}
	built := filepath.Join(work, b.program.name)
	// Only 'wopt record --serve' speaks HTTP, and it does without HTTP/2.
	if _, err := t.run("build", "-tags=nethttpomithttp2", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", built, "./cmd/wopt"); err != nil {
		return nil, err
	}
	if b.program.data, err = os.ReadFile(built); err != nil {
		return nil, err
	}
	b.licences, err = t.licences()
	return b, err
}

func (t target) licences() ([]entry, error) {
	entries, err := readEntries("LICENSE")
	if err != nil {
		return nil, err
	}
	list, err := t.run("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{else}}go {{.Root}}{{end}}", "./cmd/wopt")
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(list))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if name := strings.ToUpper(file.Name()); strings.HasPrefix(name, "LICEN") || strings.HasPrefix(name, "NOTICE") {
				data, err := os.ReadFile(filepath.Join(dir, file.Name()))
				if err != nil {
					return nil, err
				}
				entries = append(entries, entry{"licenses/" + module + "/" + file.Name(), data, 0o644})
			}
		}
	}
	return entries, err
}

// run runs the go command for the target, without cgo so that the program is static.
func (t target) run(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.goos, "GOARCH="+t.goarch)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s for %v: %w", args[0], t, err)
	}
	return string(out), nil
}

func readManual() ([]entry, error) { return readEntries("README.md", "docs/*.*") }

// readEntries reads the files of the clone that match the patterns.
func readEntries(patterns ...string) (entries []entry, err error) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern) // the pattern is valid
		if paths == nil {
			return nil, fmt.Errorf("there is no %s; run this from the root of a clone", pattern)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			entries = append(entries, entry{filepath.ToSlash(path), data, 0o644})
		}
	}
	return entries, nil
}
