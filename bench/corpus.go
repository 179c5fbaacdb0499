package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// kind is what the manifest says a module is for.
type kind string

const (
	kindRun       kind = "run" // a WASI command with a known output
	kindShipped   kind = "shipped"
	kindLarge     kind = "large"
	kindComponent kind = "component"
)

// group is a set of modules that has a figure of its own.
type group string

const (
	groupOther   group = "other"
	groupGo      group = "go"
	groupShipped group = "shipped"
	groupDart    group = "dart"
	groupKotlin  group = "kotlin"
)

var groups = []struct {
	group group
	title string
}{{groupOther, "Other compilers"}, {groupGo, "Go"}, {groupShipped, "Shipped"}, {groupDart, "Dart"}, {groupKotlin, "Kotlin"}}

// module is one file of the corpus.
type module struct {
	name, path string
	kind       kind
	features   []string // as wasm-opt spells them
	flags      []string // that its toolchain gives wasm-opt, for a GC program
	baseline   record   // nil if baseline.tsv has no row for it
}

// group returns m's group, or "" if it counts in none.
func (m *module) group() group {
	switch {
	case m.kind == kindShipped:
		return groupShipped
	case m.kind == kindGC && strings.HasPrefix(m.name, "dart-"):
		return groupDart
	case m.kind == kindGC:
		return groupKotlin
	case m.kind != kindRun:
		return ""
	case strings.HasPrefix(m.name, "go-"):
		return groupGo
	}
	return groupOther
}

// beside returns the file next to m with another extension.
func (m *module) beside(ext string) string { return strings.TrimSuffix(m.path, ".wasm") + ext }

// stdin returns the file that m is run on.
func (m *module) stdin() string {
	if exists(m.beside(".stdin")) {
		return m.beside(".stdin")
	}
	return os.DevNull
}

// record is a row of a table of tab-separated values, by column name.
type record map[string]string

// number returns a column's value, or no figure.
func (r record) number(column string) float64 {
	n, err := strconv.ParseFloat(r[column], 64)
	if err != nil {
		return noFigure
	}
	return n
}

// readRecords returns the rows of a file that need not exist.
func readRecords(file string) ([]record, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	r.Comma, r.LazyQuotes = '\t', true
	rows, err := r.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	var records []record
	for _, row := range rows[min(1, len(rows)):] {
		rec := record{}
		for i, column := range rows[0] {
			rec[column] = row[i]
		}
		records = append(records, rec)
	}
	return records, nil
}

// loadCorpus lists the modules of a folder, by its manifest if it has one.
func loadCorpus(dir string) ([]*module, error) {
	manifest, err := readRecords(filepath.Join(dir, "manifest.tsv"))
	if err != nil {
		return nil, err
	}
	if manifest == nil {
		if manifest, err = inferManifest(dir); err != nil {
			return nil, err
		}
	}
	baseline, err := readRecords(filepath.Join(dir, "baseline.tsv"))
	if err != nil {
		return nil, err
	}
	var modules []*module
	for _, row := range manifest {
		m := &module{name: row["name"], path: filepath.Join(dir, row["name"]+".wasm"), kind: kind(row["kind"])}
		if list := row["features"]; list != "-" && list != "" {
			m.features = strings.Split(list, ",")
		}
		if i := slices.IndexFunc(baseline, func(r record) bool { return r["name"] == m.name }); i >= 0 {
			m.baseline = baseline[i]
		}
		modules = append(modules, m)
	}
	return modules, nil
}

// pick returns the modules that -m names or, without it, those that the suite
// usually takes. Either way they are all usable.
func (b *bench) pick(usual, usable func(*module) bool) ([]*module, error) {
	if usable == nil {
		return nil, nil
	}
	var picked []*module
	patterns := strings.Split(b.modules, ",")
	for _, pattern := range patterns {
		if pattern != "" && !slices.ContainsFunc(b.all, func(m *module) bool { return m.matches(pattern) }) {
			return nil, fmt.Errorf("no module of %s matches %q", b.corpus, pattern)
		}
	}
	for _, m := range b.all {
		if usable(m) && (b.modules == "" && usual(m) || slices.ContainsFunc(patterns, m.matches)) {
			picked = append(picked, m)
		}
	}
	if len(picked) == 0 {
		return nil, errors.New("none of these modules suits it; choose others with -m")
	}
	return picked, nil
}

func (m *module) matches(pattern string) bool {
	named, _ := path.Match(pattern, m.name)
	return pattern != "" && (named || kind(pattern) == m.kind || group(pattern) == m.group())
}

func keep(modules []*module, include func(*module) bool) []*module {
	return slices.DeleteFunc(slices.Clone(modules), func(m *module) bool { return !include(m) })
}

func isGrouped(m *module) bool   { return m.group() != "" }
func isCore(m *module) bool      { return m.kind != kindComponent }
func isShipped(m *module) bool   { return m.kind == kindShipped }
func isLarge(m *module) bool     { return m.kind == kindLarge }
func isTrainable(m *module) bool { return isRun(m) && trainingFor(m) != nil }
func isRun(m *module) bool       { return m.kind == kindRun }
