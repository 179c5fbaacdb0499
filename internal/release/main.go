// Command release builds wopt for each platform, as archives and npm tarballs
// with checksums. It publishes nothing. Run it from the root of a clone:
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
	"path/filepath"
	"slices"
	"strings"

	"wopt"
)

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

// wasi is always built, since the main npm package falls back on it.
var wasi = target{"wasip1", "wasm"}

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	out := flag.String("o", "dist", "the folder to write to")
	flag.Parse()
	if flag.NArg() > 0 {
		platforms = flag.Args()
	}
	var targets []target
	for _, platform := range append(platforms, wasi.String()) {
		goos, goarch, ok := strings.Cut(platform, "/")
		if !ok {
			log.Fatalf("%q is not a platform such as linux/amd64", platform)
		}
		if t := (target{goos, goarch}); !slices.Contains(targets, t) {
			targets = append(targets, t)
		}
	}
	if err := release(*out, targets); err != nil {
		log.Fatal(err)
	}
}

// artifact is a file of the release.
type artifact struct {
	name string
	data []byte
}

func release(out string, targets []target) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, t := range targets {
		artifacts, err := t.artifacts(targets)
		if err != nil {
			return err
		}
		for _, a := range artifacts {
			if err := os.WriteFile(filepath.Join(out, a.name), a.data, 0o666); err != nil {
				return err
			}
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(a.data), a.name)
			fmt.Println(filepath.Join(out, a.name))
		}
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o666)
}

// artifacts returns the archive and the npm tarball of one of the targets.
func (t target) artifacts(targets []target) ([]artifact, error) {
	b, err := t.build()
	if err != nil {
		return nil, err
	}
	plain, err := archive(b)
	if err != nil {
		return nil, err
	}
	var tarball artifact
	if t == wasi {
		tarball, err = mainPackage(b, targets)
	} else {
		tarball, err = platformPackage(b)
	}
	return []artifact{plain, tarball}, err
}

func archive(b *build) (artifact, error) {
	manual, err := readManual()
	if err != nil {
		return artifact{}, err
	}
	pack, ending := tarred, ".tar.gz"
	if b.goos == "windows" {
		pack, ending = zipped, ".zip"
	}
	folder := fmt.Sprintf("wopt-%s-%s-%s", wopt.Version, b.goos, b.goarch)
	data, err := pack(folder, slices.Concat(manual, b.licences, []entry{b.program}))
	return artifact{folder + ending, data}, err
}
