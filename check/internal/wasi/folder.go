package wasi

import (
	"fmt"
	"io/fs"
	"path"
)

// Folder is a tree of files in memory. No process changes it.
type Folder struct {
	entries []folderEntry // each after its parent
}

type folderEntry struct {
	parent int // -1 for the root
	name   string
	kind   fileKind
	data   []byte
}

// The most that a folder may hold.
const (
	mostBytes   = 1 << 30
	mostEntries = 100_000
)

// Load copies the folders and regular files of fsys. It leaves out links, which
// may lead outside it, and devices.
func Load(fsys fs.FS) (*Folder, error) {
	f, places, total := &Folder{}, map[string]int{}, int64(0)
	err := fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() && !d.Type().IsRegular() {
			return err
		}
		e := folderEntry{parent: -1, name: d.Name(), kind: directory}
		if name != "." {
			e.parent = places[path.Dir(name)]
		}
		if d.IsDir() {
			places[name] = len(f.entries)
		} else {
			info, err := d.Info()
			if err != nil {
				return err
			}
			e.kind, total = regularFile, total+info.Size()
		}
		if total > mostBytes || len(f.entries) == mostEntries {
			return fmt.Errorf("the folder holds over 1 GiB or over %d files; give a smaller one", mostEntries)
		}
		if e.kind == regularFile {
			e.data, err = fs.ReadFile(fsys, name)
		}
		f.entries = append(f.entries, e)
		return err
	})
	return f, err
}

// copyOf returns the root of a copy of f. Files share their bytes until written.
func (p *Process) copyOf(f *Folder) *node {
	nodes := make([]*node, len(f.entries))
	for i, e := range f.entries {
		nodes[i] = p.newNode(e.kind)
		if nodes[i].data = e.data; e.parent >= 0 {
			nodes[e.parent].adopt(e.name, nodes[i])
		}
	}
	return nodes[0]
}
