package wasi

import (
	"hash/crc32"
	"maps"
	"slices"

	"wopt/check/internal/seeded"
)

type fileKind uint8

const (
	characterDevice fileKind = 2
	directory       fileKind = 3
	regularFile     fileKind = 4
)

// node is a file or a folder.
type node struct {
	kind     fileKind
	inode    uint64
	data     []byte
	owned    bool // data is this process's own
	parent   *node
	children map[string]*node
}

func (p *Process) newNode(kind fileKind) *node {
	p.inodes++
	n := &node{kind: kind, inode: p.inodes}
	if kind == directory {
		n.children = map[string]*node{}
	}
	return n
}

func (n *node) adopt(name string, child *node) { n.children[name], child.parent = child, n }

type descriptor struct {
	*node
	offset    uint64
	flags     uint16
	lacks     rights
	output    bool
	preopened bool
}

const appendFlag = 1

// rights holds a bit for each thing that may be done with a descriptor. Only those below are enforced.
type rights uint64

const (
	toSync     rights = 1 << 0
	toRead     rights = 1 << 1
	toWrite    rights = 1 << 6
	toAllocate rights = 1 << 8
	toSetSize  rights = 1 << 22

	toChange  = toSync | toWrite | toAllocate | toSetSize
	allRights = 1<<30 - 1
)

// onFile looks up the first argument. With no action, that is all.
func onFile(action func(*Process, *descriptor, []uint64) errno) func(*Process, []uint64) errno {
	return func(p *Process, a []uint64) errno {
		d := p.file(a[0])
		switch {
		case d == nil:
			return badFile
		case action == nil:
			return success
		}
		return action(p, d, a)
	}
}

func (p *Process) file(number uint64) *descriptor {
	if number >= uint64(len(p.files)) {
		return nil
	}
	return p.files[number]
}

type span struct{ address, length uint64 }

func (p *Process) spans(address, count uint64) (spans []span) {
	const mostSpans = 1024
	for s := range slices.Chunk(p.get(address, 8*min(count, mostSpans)), 8) {
		spans = append(spans, span{uint64(little.Uint32(s)), uint64(little.Uint32(s[4:]))})
	}
	return spans
}

func (p *Process) read(d *descriptor, offset *uint64, spansAt, count, countAt uint64) errno {
	if d.kind == directory {
		return isDirectory
	}
	if d.lacks&toRead != 0 {
		return notCapable
	}
	start := *offset
	for _, s := range p.spans(spansAt, count) {
		rest := d.data[min(*offset, uint64(len(d.data))):]
		if rest = rest[:min(s.length, uint64(len(rest)))]; len(rest) > 0 && !p.faulty {
			p.put(s.address, rest)
			*offset += uint64(len(rest))
		}
	}
	return p.put32(countAt, int(*offset-start))
}

func (p *Process) write(d *descriptor, offset *uint64, spansAt, count, countAt uint64) errno {
	const mostAtOnce = 1 << 28
	if d.lacks&toWrite != 0 {
		return notCapable
	}
	if d.kind != regularFile && !d.output {
		return badFile
	}
	if d.flags&appendFlag != 0 {
		*offset = uint64(len(d.data))
	}
	total := 0
	for _, s := range p.spans(spansAt, count) {
		bytes := p.get(s.address, s.length)
		if p.faulty || total > mostAtOnce {
			break
		}
		if d.output {
			p.Output = append(p.Output, bytes[:min(len(bytes), keptOutput-len(p.Output))]...)
		} else {
			if failure := p.resize(d.node, max(uint64(len(d.data)), min(*offset, 1<<62)+s.length)); failure != success {
				return failure
			}
			copy(d.data[*offset:], bytes)
			*offset += s.length
		}
		p.Written, total = seeded.Mix(p.Written, uint64(crc32.ChecksumIEEE(bytes))), total+len(bytes)
	}
	return p.put32(countAt, total)
}

// resize also makes the file's bytes safe to change.
func (p *Process) resize(n *node, size uint64) errno {
	if n.kind != regularFile {
		return invalid
	}
	gain := int64(min(size, 1<<62)) - int64(len(n.data))
	if gain > p.room {
		return noSpace
	}
	if !n.owned {
		n.data, n.owned = slices.Clone(n.data), true
	}
	n.data = append(n.data, make([]byte, max(gain, 0))...)[:size]
	p.room, p.Moved = p.room-gain, p.Moved+uint64(max(gain, 0))
	return success
}

func (p *Process) setSize(d *descriptor, a []uint64) errno {
	if d.lacks&toSetSize != 0 {
		return notCapable
	}
	return p.resize(d.node, a[1])
}

func (p *Process) allocate(d *descriptor, a []uint64) errno {
	if d.lacks&toAllocate != 0 {
		return notCapable
	}
	return p.resize(d.node, max(uint64(len(d.data)), min(a[1], 1<<62)+min(a[2], 1<<62)))
}

func (p *Process) close(_ *descriptor, a []uint64) errno {
	p.files[a[0]] = nil
	return success
}

func (p *Process) renumber(d *descriptor, a []uint64) errno {
	if p.file(a[1]) == nil {
		return badFile
	}
	p.files[a[0]], p.files[a[1]] = nil, d
	return success
}

func (p *Process) setFlags(d *descriptor, a []uint64) errno {
	d.flags = uint16(a[1])
	return success
}

// descriptorStat grants all rights that were not given up. With the right to seek, no stream passes for a terminal.
func (p *Process) descriptorStat(d *descriptor, a []uint64) errno {
	return p.put64(a[1], uint64(d.kind)|uint64(d.flags)<<16, uint64(allRights&^d.lacks), allRights)
}

func (p *Process) putStat(n *node, address uint64) errno {
	size := uint64(len(n.data))
	if n.kind == characterDevice {
		size = 0
	}
	return p.put64(address, 1, n.inode, uint64(n.kind), 1, size, startTime, startTime, startTime)
}

func (p *Process) seek(d *descriptor, a []uint64) errno {
	if d.kind != regularFile {
		return cannotSeek
	}
	bases := []uint64{0, d.offset, uint64(len(d.data))}
	if a[2] >= uint64(len(bases)) || int64(bases[a[2]]+a[1]) < 0 {
		return invalid
	}
	d.offset = bases[a[2]] + a[1]
	return p.put64(a[3], d.offset)
}

const rootName = "/"

func (p *Process) prestat(d *descriptor, a []uint64) errno {
	if !d.preopened {
		return badFile
	}
	return p.put64(a[1], uint64(len(rootName))<<32)
}

func (p *Process) prestatName(d *descriptor, a []uint64) errno {
	if !d.preopened || a[2] < uint64(len(rootName)) {
		return badFile
	}
	return p.put(a[1], []byte(rootName))
}

func (p *Process) readDirectory(d *descriptor, a []uint64) errno {
	if d.kind != directory {
		return notDirectory
	}
	names := append([]string{".", ".."}, slices.Sorted(maps.Keys(d.children))...)
	var bytes []byte
	for i := a[3]; i < uint64(len(names)) && uint64(len(bytes)) < a[2]; i++ {
		child := d.children[names[i]]
		if child == nil {
			child = d.node
		}
		bytes = little.AppendUint64(little.AppendUint64(bytes, i+1), child.inode)
		bytes = append(little.AppendUint64(bytes, uint64(len(names[i]))|uint64(child.kind)<<32), names[i]...)
	}
	bytes = bytes[:min(uint64(len(bytes)), a[2])]
	p.Moved += uint64(len(names)) * 64
	p.put(a[1], bytes)
	return p.put32(a[4], len(bytes))
}
