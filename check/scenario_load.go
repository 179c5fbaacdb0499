package check

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"wopt/internal/format/jsonfile"
)

// LoadScenario reads a scenario file, and the files that its runs name.
func LoadScenario(path string) (*Scenario, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s, err := ParseScenario(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i, run := range s.Runs {
		if run.WASI == nil {
			continue
		}
		if run.WASI.loaded, err = run.WASI.load(filepath.Dir(path)); err != nil {
			return nil, fmt.Errorf("%s: run %d: %w", path, i+1, err)
		}
	}
	return s, nil
}

// ParseScenario reads a scenario whose paths are relative to the working folder.
func ParseScenario(data []byte) (*Scenario, error) {
	s := new(Scenario)
	if err := jsonfile.Decode(data, "scenario", ScenarioVersion, s); err != nil {
		return nil, err
	}
	return s, nil
}

// load reads the files that w names, relative to base.
func (w *RunWASI) load(base string) (*WASI, error) {
	if w.loaded != nil {
		return w.loaded, nil
	}
	resolve := func(path string) string {
		if path = filepath.FromSlash(path); filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(base, path)
	}
	world := &WASI{Args: w.Args, Env: w.Env, Stdin: []byte(w.Stdin)}
	if w.StdinFile != "" {
		if w.Stdin != "" {
			return nil, errors.New(`give "stdin" or "stdinFile", not both`)
		}
		var err error
		if world.Stdin, err = os.ReadFile(resolve(w.StdinFile)); err != nil {
			return nil, err
		}
	}
	if w.Dir != "" {
		if _, err := os.ReadDir(resolve(w.Dir)); err != nil {
			return nil, err
		}
		world.Dir = os.DirFS(resolve(w.Dir))
	}
	return world, nil
}
