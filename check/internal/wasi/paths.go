package wasi

import (
	"path"
	"slices"
	"strings"
)

// entry is a name in a folder, and what it stands for, if anything.
type entry struct {
	folder *node // nil if the path names the folder that it starts from
	name   string
	node   *node
	slash  bool // the path ends in one, and so must name a folder
}

func (e entry) need() errno {
	if e.node == nil {
		return noEntry
	}
	return success
}

// onPath looks up the path whose address is argument at, in the folder of the first argument.
func onPath(at int, action func(*Process, entry, []uint64) errno) func(*Process, []uint64) errno {
	return func(p *Process, a []uint64) errno {
		e, failure := p.lookUp(a[0], a[at], a[at+1])
		if failure != success {
			return failure
		}
		return action(p, e, a)
	}
}

func (p *Process) lookUp(file, address, length uint64) (entry, errno) {
	const longestPath = 4096
	d := p.file(file)
	if d == nil {
		return entry{}, badFile
	}
	if length == 0 || length > longestPath {
		return entry{}, invalid
	}
	given := string(p.get(address, length))
	cleaned := path.Clean(given)
	if p.faulty || path.IsAbs(cleaned) || cleaned == ".." || strings.HasPrefix(cleaned, "../") {
		return entry{}, notCapable
	}
	e := entry{node: d.node}
	for name := range strings.SplitSeq(cleaned, "/") {
		switch {
		case e.node == nil:
			return e, noEntry
		case e.node.kind != directory:
			return e, notDirectory
		case name != ".":
			e = entry{folder: e.node, name: name, node: e.node.children[name]}
		}
	}
	if e.slash = strings.HasSuffix(given, "/"); e.slash && e.node != nil && e.node.kind != directory {
		return e, notDirectory
	}
	return e, success
}

func (p *Process) create(e *entry, kind fileKind) errno {
	const entryCost = 512
	if p.room -= entryCost; p.room < 0 {
		return noSpace
	}
	e.node = p.newNode(kind)
	e.folder.adopt(e.name, e.node)
	return success
}

func (p *Process) open(e entry, a []uint64) errno {
	const create, mustBeDirectory, exclusive, truncate, mostOpen = 1, 2, 4, 8, 1024
	flags, wanted, failure := a[4], rights(a[5]), success
	switch {
	case e.node == nil && flags&create == 0:
		failure = noEntry
	case e.node == nil && e.slash:
		failure = isDirectory
	case e.node == nil:
		failure = p.create(&e, regularFile)
	case flags&create != 0 && flags&exclusive != 0:
		failure = exists
	case flags&mustBeDirectory != 0 && e.node.kind != directory:
		failure = notDirectory
	case e.node.kind == directory && (wanted&toChange != 0 || flags&(create|truncate) != 0):
		failure = isDirectory
	case flags&truncate != 0:
		failure = p.resize(e.node, 0)
	}
	if failure != success {
		return failure
	}
	number := slices.Index(p.files, nil)
	if number < 0 {
		if number = len(p.files); number == mostOpen {
			return tooManyFiles
		}
		p.files = append(p.files, nil)
	}
	p.files[number] = &descriptor{node: e.node, flags: uint16(a[7]), lacks: (toRead | toChange) &^ wanted}
	return p.put32(a[8], number)
}

func (p *Process) makeDirectory(e entry, _ []uint64) errno {
	if e.node != nil {
		return exists
	}
	return p.create(&e, directory)
}

func (p *Process) pathStat(e entry, a []uint64) errno {
	if e.node == nil {
		return noEntry
	}
	return p.putStat(e.node, a[4])
}

// removable says whether e can go as a thing of the given kind.
func (e entry) removable(kind fileKind) errno {
	switch {
	case e.node == nil:
		return noEntry
	case e.node.kind != kind && kind == directory:
		return notDirectory
	case e.node.kind != kind:
		return isDirectory
	case e.folder == nil:
		return invalid
	case len(e.node.children) > 0:
		return notEmpty
	}
	return success
}

func (e entry) remove(kind fileKind) errno {
	failure := e.removable(kind)
	if failure == success {
		delete(e.folder.children, e.name)
	}
	return failure
}

func (p *Process) removeDirectory(e entry, _ []uint64) errno { return e.remove(directory) }

func (p *Process) unlink(e entry, _ []uint64) errno { return e.remove(regularFile) }

func (p *Process) rename(from entry, a []uint64) errno {
	to, failure := p.lookUp(a[3], a[4], a[5])
	switch {
	case failure != success:
		return failure
	case from.node == nil || from.node == to.node:
		return from.need()
	case from.folder == nil:
		return invalid
	case to.node != nil && to.removable(from.node.kind) != success:
		return to.removable(from.node.kind)
	}
	for above := to.folder; above != nil; above = above.parent {
		if above == from.node {
			return invalid
		}
	}
	delete(from.folder.children, from.name)
	to.folder.adopt(to.name, from.node)
	return success
}
