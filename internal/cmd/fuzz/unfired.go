package main

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// counterSources says how each kind of source file spells a counter's name.
var counterSources = map[string]struct {
	pattern *regexp.Regexp
	prefix  string
}{
	".go":    {regexp.MustCompile(`\.Count\("([^"]+)"\)`), ""},
	".rules": {regexp.MustCompile(`(?m)^([a-z][a-z0-9-]*)[a-z ]*:`), "rule/"},
}

// unfired returns how many counters the passes' sources name, and those that stayed at zero.
func unfired(sources fs.FS, fired map[string]int) (named int, missing []string, err error) {
	var names []string
	err = fs.WalkDir(sources, ".", func(file string, _ fs.DirEntry, err error) error {
		source, ok := counterSources[path.Ext(file)]
		if err != nil || !ok || strings.HasSuffix(file, "_test.go") {
			return err
		}
		data, err := fs.ReadFile(sources, file)
		for _, match := range source.pattern.FindAllSubmatch(data, -1) {
			names = append(names, source.prefix+string(match[1]))
		}
		return err
	})
	slices.Sort(names)
	names = slices.Compact(names)
	return len(names), slices.DeleteFunc(names, func(name string) bool { return fired[name] > 0 }), err
}
