package check

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	var head struct{ Version int }
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, locateJSON(data, err)
	}
	if head.Version != ScenarioVersion {
		return nil, fmt.Errorf(`the scenario has version %d; this wopt reads "version": %d`, head.Version, ScenarioVersion)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	s := new(Scenario)
	if err := decoder.Decode(s); err != nil {
		return nil, locateJSON(data, err)
	}
	return s, nil
}

// locateJSON adds the line to an error that knows its offset.
func locateJSON(data []byte, err error) error {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mistyped.Offset
		err = fmt.Errorf("%q cannot hold this %s", mistyped.Field, mistyped.Value)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:offset], []byte("\n")), err)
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
