// Command release builds wopt for each platform, as archives with checksums.
// Run it from the root of a clone:
//
//	go run ./internal/release [-o dist] [linux/amd64 ...]
//
// The same source and the same Go give the same bytes.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"wopt"
)

var platforms = []string{
	"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64", "wasip1/wasm",
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	out := flag.String("o", "dist", "the folder to write to")
	flag.Parse()
	if flag.NArg() > 0 {
		platforms = flag.Args()
	}
	if err := release(*out); err != nil {
		log.Fatal(err)
	}
}

func release(out string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		goos, goarch, ok := strings.Cut(platform, "/")
		if !ok {
			return fmt.Errorf("%q is not a platform such as linux/amd64", platform)
		}
		name, archive, err := target{goos, goarch}.pack()
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o666); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o666)
}

type target struct{ goos, goarch string }

// pack returns the name and the contents of the target's archive.
func (t target) pack() (string, []byte, error) {
	folder := fmt.Sprintf("wopt-%s-%s-%s", wopt.Version, t.goos, t.goarch)
	work, err := os.MkdirTemp("", "wopt-release")
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = os.RemoveAll(work) }()
	program := "wopt" + map[string]string{"windows": ".exe", "wasip1": ".wasm"}[t.goos]
	built := filepath.Join(work, program)
	if _, err := t.run("build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", built, "./cmd/wopt"); err != nil {
		return "", nil, err
	}
	entries, err := t.texts()
	if err != nil {
		return "", nil, err
	}
	entries = append(entries, entry{name: program, source: built, mode: 0o755})
	if t.goos == "windows" {
		archive, err := zipped(folder, entries)
		return folder + ".zip", archive, err
	}
	archive, err := tarred(folder, entries)
	return folder + ".tar.gz", archive, err
}

// texts returns the manual, and the licence of each module that the program holds.
func (t target) texts() ([]entry, error) {
	var entries []entry
	for _, pattern := range []string{"LICENSE", "README.md", "docs/*.*"} {
		paths, _ := filepath.Glob(pattern) // the pattern is valid
		for _, path := range paths {
			entries = append(entries, entry{filepath.ToSlash(path), path, 0o644})
		}
	}
	list, err := t.run("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{else}}go {{.Root}}{{end}}", "./cmd/wopt")
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(list))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if name := strings.ToUpper(file.Name()); strings.HasPrefix(name, "LICEN") || strings.HasPrefix(name, "NOTICE") {
				entries = append(entries, entry{"licenses/" + module + "/" + file.Name(), filepath.Join(dir, file.Name()), 0o644})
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
	return string(out), err
}
