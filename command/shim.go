package command

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"wopt/command/internal/atomicfile"
	"wopt/command/internal/flags"
	"wopt/internal/format/jsonfile"
)

const shimHelp = `wopt shim puts this wopt in DIR/bin under the names wasm-opt, wasm-metadce and
wasm-emscripten-finalize, and prints the lines that point emcc and PATH at them.
They report the version of Binaryen that the emcc on PATH expects.
Run it again after you update wopt or Emscripten.

Usage:
  wopt shim [flags] DIR

Example:
  eval "$(wopt shim ~/.wopt)"
`

// shimFile lies beside the programs of a shim.
const shimFile = "wopt-shim.json"

// shimSettings is the contents of shimFile.
type shimSettings struct {
	Version  int `json:"version"`
	Binaryen int `json:"binaryen"`
}

const shimSettingsVersion = 1

func (s *session) shim(args []string) error {
	var help bool
	settings := shimSettings{Version: shimSettingsVersion}
	set := flags.Set{{Title: "Flags", Flags: []flags.Flag{
		{Names: "--binaryen-version", Value: "N", Help: "report this version, whatever emcc expects", Set: flags.Number(&settings.Binaryen, 1, math.MaxInt32)},
		{Names: "-h --help", Help: "print this text", Set: flags.To(&help, true)},
	}}}
	dirs, rest, err := set.Parse(args)
	switch dirs = append(dirs, rest...); {
	case err != nil:
		return usageError("wopt shim", err)
	case help:
		return s.printHelp(shimHelp, set)
	case len(dirs) != 1 || dirs[0] == "":
		return usageError("wopt shim", errors.New("shim takes one folder"))
	}
	why := "as asked"
	if settings.Binaryen == 0 {
		if settings.Binaryen, why, err = s.expectedByEmcc(); err != nil {
			return fmt.Errorf("%w\nGive the version with --binaryen-version=N", err)
		}
	}
	root, err := filepath.Abs(dirs[0])
	if err != nil {
		return err
	}
	bin := filepath.Join(root, "bin")
	if err := s.install(bin, settings); err != nil {
		return err
	}
	s.say("%s stands in for Binaryen %d, %s. To use it:", bin, settings.Binaryen, why)
	if runtime.GOOS == "windows" { // for PowerShell
		quote := strings.NewReplacer("'", "''").Replace
		s.printf("$env:EM_BINARYEN_ROOT = '%s'\n$env:PATH = '%s;' + $env:PATH\n", quote(root), quote(bin))
	} else {
		s.printf("export EM_BINARYEN_ROOT=%s\nexport PATH=%s:\"$PATH\"\n", shellescape.Quote(root), shellescape.Quote(bin))
	}
	return nil
}

// install copies this program, since npx and go run leave theirs only in a cache.
func (s *session) install(bin string, settings shimSettings) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("a shim needs a native build of wopt: %w", err)
	}
	binary, err := s.read(self)
	if err != nil {
		return err
	}
	files := []atomicfile.File{{Path: filepath.Join(bin, shimFile), Data: asJSON(settings)}}
	isShim := isRegular(files[0].Path)
	for _, name := range binaryenPrograms {
		path := filepath.Join(bin, string(name))
		if runtime.GOOS == "windows" {
			path += ".exe"
		}
		// Writing would follow a link, and replace the program at its end.
		if info, err := os.Lstat(path); err == nil && (!isShim || !info.Mode().IsRegular()) {
			return fmt.Errorf("%s is there already, and wopt shim did not make it; remove it, or choose another folder", path)
		}
		files = append(files, atomicfile.File{Path: path, Data: binary, Executable: true})
	}
	if err := os.MkdirAll(bin, 0o777); err != nil {
		return inFile(bin, err)
	}
	return s.write(files...)
}

var expectedVersion = regexp.MustCompile(`(?m)^EXPECTED_BINARYEN_VERSION\s*=\s*(\d{1,9})\b`)

// expectedByEmcc returns the version of Binaryen to report, and the reason for it.
func (s *session) expectedByEmcc() (version int, why string, err error) {
	emcc, err := exec.LookPath("emcc")
	if err != nil {
		return wasmOptVersion, "since no emcc is on PATH", nil //nolint:nilerr // other toolchains need no emcc
	}
	script := func(root string) string { return filepath.Join(root, "tools", "building.py") }
	path := script(filepath.Dir(atomicfile.Resolve(emcc)))
	if !isRegular(path) { // a package manager has put a wrapper on PATH
		root, err := exec.CommandContext(s.ctx, filepath.Join(filepath.Dir(emcc), "em-config"), "EMSCRIPTEN_ROOT").Output()
		if err != nil {
			return 0, "", fmt.Errorf("cannot find the Emscripten that %s belongs to: %w", emcc, err)
		}
		path = script(strings.TrimSpace(string(root)))
	}
	source, err := s.read(path)
	if err != nil {
		return 0, "", err
	}
	found := expectedVersion.FindSubmatch(source)
	if found == nil {
		return 0, "", fmt.Errorf("%s does not say which Binaryen it expects", path)
	}
	version, err = strconv.Atoi(string(found[1]))
	return version, "which " + emcc + " expects", err
}

// binaryenVersion returns the version that wopt reports under Binaryen's names.
func (s *session) binaryenVersion() (string, error) {
	settings := shimSettings{Binaryen: wasmOptVersion}
	if self, err := os.Executable(); err == nil {
		path := filepath.Join(filepath.Dir(atomicfile.Resolve(self)), shimFile)
		data, err := os.ReadFile(path)
		if err == nil {
			err = jsonfile.Decode(data, "shim's file", shimSettingsVersion, &settings)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("%w; run 'wopt shim' again", inFile(path, err))
		}
	}
	return cmp.Or(s.Getenv("WOPT_WASM_OPT_VERSION"), strconv.Itoa(settings.Binaryen)), nil
}
