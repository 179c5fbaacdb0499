// Package wasi simulates WASI preview 1 in memory. It is deterministic, and it
// has no way to reach a real file, clock or socket.
package wasi

import (
	"cmp"
	"encoding/binary"
	"slices"

	"wopt/check/internal/seeded"
	"wopt/wasm"
)

// World is what a program starts with.
type World struct {
	Args  []string // with the program's name
	Env   []string
	Stdin []byte
	Root  *Folder // may be nil
}

// Memory is the guest's memory. Both methods fail out of bounds.
type Memory interface {
	Read(address, length uint64) ([]byte, bool)
	Write(address uint64, bytes []byte) bool
}

// Process is the state of one run.
type Process struct {
	world  *World
	memory Memory
	files  []*descriptor // by number; nil where closed
	room   int64         // bytes that files may still gain
	inodes uint64
	now    uint64
	random seeded.Rand
	faulty bool // the call in progress used a bad address

	// Output holds the start of what went to the standard output and error.
	Output []byte
	// Written is a hash of all that was written anywhere.
	Written uint64
	// Moved counts the bytes read and written, which cost fuel.
	Moved uint64
	// Exited and ExitCode are set by proc_exit.
	Exited   bool
	ExitCode uint32
}

const (
	startTime  = 1_640_995_200_000_000_000 // the start of 2022, in nanoseconds
	tick       = 1_000_000
	keptOutput = 1 << 20
	fileRoom   = 1 << 28
)

// Start returns a process with its own copy of the world's files.
func (w *World) Start(memory Memory) *Process {
	p := &Process{world: w, memory: memory, now: startTime, room: fileRoom}
	p.files = []*descriptor{{node: &node{kind: characterDevice, data: w.Stdin}}, {node: &node{kind: characterDevice}, output: true}, {node: &node{kind: characterDevice}, output: true}}
	if w.Root != nil {
		p.files = append(p.files, &descriptor{node: p.copyOf(w.Root), preopened: true})
	}
	return p
}

type errno uint16

const (
	success      errno = 0
	badFile      errno = 8
	exists       errno = 20
	fault        errno = 21
	invalid      errno = 28
	isDirectory  errno = 31
	tooManyFiles errno = 33
	noEntry      errno = 44
	noSpace      errno = 51
	notDirectory errno = 54
	notEmpty     errno = 55
	notSocket    errno = 57
	unsupported  errno = 58
	cannotSeek   errno = 70
	notCapable   errno = 76
)

// Func is one of WASI's functions.
type Func struct {
	params string // i for i32, l for i64
	run    func(p *Process, a []uint64) errno
}

// Find returns the function that an import names, if its type is right.
func Find(from *wasm.Import, t *wasm.Type) (*Func, bool) {
	f, ok := funcs[from.Name]
	if !ok || from.Module != "wasi_snapshot_preview1" {
		return nil, false
	}
	results := []wasm.ValType{wasm.I32}
	if from.Name == "proc_exit" {
		results = nil
	}
	fits := func(t wasm.ValType, letter byte) bool {
		return t == wasm.I32 && letter == 'i' || t == wasm.I64 && letter == 'l'
	}
	return &f, slices.EqualFunc(t.Params, []byte(f.params), fits) && slices.Equal(t.Results, results)
}

// Call runs f and returns its error number.
func (p *Process) Call(f *Func, args []uint64) uint64 {
	p.faulty = false
	result := f.run(p, args)
	if p.faulty {
		return uint64(fault)
	}
	return uint64(result)
}

func always(result errno) func(*Process, []uint64) errno {
	return func(*Process, []uint64) errno { return result }
}

var funcs = map[string]Func{
	"args_get":                {"ii", func(p *Process, a []uint64) errno { return p.putStrings(p.world.Args, a[0], a[1]) }},
	"args_sizes_get":          {"ii", func(p *Process, a []uint64) errno { return p.putSizes(p.world.Args, a[0], a[1]) }},
	"environ_get":             {"ii", func(p *Process, a []uint64) errno { return p.putStrings(p.world.Env, a[0], a[1]) }},
	"environ_sizes_get":       {"ii", func(p *Process, a []uint64) errno { return p.putSizes(p.world.Env, a[0], a[1]) }},
	"clock_res_get":           {"ii", (*Process).clockResolution},
	"clock_time_get":          {"ili", (*Process).clockTime},
	"poll_oneoff":             {"iiii", (*Process).poll},
	"proc_exit":               {"i", (*Process).exit},
	"proc_raise":              {"i", always(unsupported)},
	"sched_yield":             {"", always(success)},
	"random_get":              {"ii", (*Process).randomBytes},
	"fd_advise":               {"illi", onFile(nil)},
	"fd_allocate":             {"ill", onFile((*Process).allocate)},
	"fd_close":                {"i", onFile((*Process).close)},
	"fd_datasync":             {"i", onFile(nil)},
	"fd_fdstat_get":           {"ii", onFile((*Process).descriptorStat)},
	"fd_fdstat_set_flags":     {"ii", onFile((*Process).setFlags)},
	"fd_fdstat_set_rights":    {"ill", onFile(nil)},
	"fd_filestat_get":         {"ii", onFile(func(p *Process, d *descriptor, a []uint64) errno { return p.putStat(d.node, a[1]) })},
	"fd_filestat_set_size":    {"il", onFile((*Process).setSize)},
	"fd_filestat_set_times":   {"illi", onFile(nil)},
	"fd_pread":                {"iiili", onFile(func(p *Process, d *descriptor, a []uint64) errno { return p.read(d, &a[3], a[1], a[2], a[4]) })},
	"fd_pwrite":               {"iiili", onFile(func(p *Process, d *descriptor, a []uint64) errno { return p.write(d, &a[3], a[1], a[2], a[4]) })},
	"fd_read":                 {"iiii", onFile(func(p *Process, d *descriptor, a []uint64) errno { return p.read(d, &d.offset, a[1], a[2], a[3]) })},
	"fd_write":                {"iiii", onFile(func(p *Process, d *descriptor, a []uint64) errno { return p.write(d, &d.offset, a[1], a[2], a[3]) })},
	"fd_prestat_get":          {"ii", onFile((*Process).prestat)},
	"fd_prestat_dir_name":     {"iii", onFile((*Process).prestatName)},
	"fd_readdir":              {"iiili", onFile((*Process).readDirectory)},
	"fd_renumber":             {"ii", onFile((*Process).renumber)},
	"fd_seek":                 {"ilii", onFile((*Process).seek)},
	"fd_sync":                 {"i", onFile(nil)},
	"fd_tell":                 {"ii", onFile(func(p *Process, d *descriptor, a []uint64) errno { return p.put64(a[1], d.offset) })},
	"path_create_directory":   {"iii", onPath(1, (*Process).makeDirectory)},
	"path_filestat_get":       {"iiiii", onPath(2, (*Process).pathStat)},
	"path_filestat_set_times": {"iiiilli", onPath(2, func(_ *Process, e entry, _ []uint64) errno { return e.need() })},
	"path_link":               {"iiiiiii", always(unsupported)},
	"path_open":               {"iiiiillii", onPath(2, (*Process).open)},
	"path_readlink":           {"iiiiii", onPath(1, func(_ *Process, e entry, _ []uint64) errno { return cmp.Or(e.need(), invalid) })},
	"path_remove_directory":   {"iii", onPath(1, (*Process).removeDirectory)},
	"path_rename":             {"iiiiii", onPath(1, (*Process).rename)},
	"path_symlink":            {"iiiii", always(unsupported)},
	"path_unlink_file":        {"iii", onPath(1, (*Process).unlink)},
	"sock_accept":             {"iii", always(notSocket)},
	"sock_recv":               {"iiiiii", always(notSocket)},
	"sock_send":               {"iiiii", always(notSocket)},
	"sock_shutdown":           {"ii", always(notSocket)},
}

var little = binary.LittleEndian

// get returns the guest's bytes, or nil. They are good until the next use of its memory.
func (p *Process) get(address, length uint64) []byte {
	bytes, ok := p.memory.Read(address, length)
	p.faulty, p.Moved = p.faulty || !ok, p.Moved+uint64(len(bytes))
	return bytes
}

func (p *Process) put(address uint64, bytes []byte) errno {
	p.faulty, p.Moved = p.faulty || !p.memory.Write(address, bytes), p.Moved+uint64(len(bytes))
	return success
}

func (p *Process) put32(address uint64, v int) errno {
	return p.put(address, little.AppendUint32(nil, uint32(v)))
}

func (p *Process) put64(address uint64, values ...uint64) errno {
	var bytes []byte
	for _, v := range values {
		bytes = little.AppendUint64(bytes, v)
	}
	return p.put(address, bytes)
}

func (p *Process) putSizes(list []string, countAt, sizeAt uint64) errno {
	size := len(list)
	for _, s := range list {
		size += len(s)
	}
	p.put32(countAt, len(list))
	return p.put32(sizeAt, size)
}

func (p *Process) putStrings(list []string, pointers, text uint64) errno {
	for i, s := range list {
		p.put32(pointers+4*uint64(i), int(text))
		p.put(text, append([]byte(s), 0))
		text += uint64(len(s)) + 1
	}
	return success
}

const numClocks = 4

func (p *Process) clockResolution(a []uint64) errno {
	if a[0] >= numClocks {
		return invalid
	}
	return p.put64(a[1], tick)
}

func (p *Process) clockTime(a []uint64) errno {
	if a[0] >= numClocks {
		return invalid
	}
	p.now += tick
	return p.put64(a[2], p.now)
}

func (p *Process) exit(a []uint64) errno {
	p.Exited, p.ExitCode = true, uint32(a[0])
	return success
}

func (p *Process) randomBytes(a []uint64) errno {
	length := len(p.get(a[0], a[1]))
	bytes := make([]byte, 0, length+8)
	for len(bytes) < length {
		bytes = little.AppendUint64(bytes, p.random.Uint64())
	}
	return p.put(a[0], bytes[:length])
}

// poll finds every file ready. If only clocks are asked about, time jumps to the first.
func (p *Process) poll(a []uint64) errno {
	const subscriptionSize, absolute = 48, 1
	var ready, alarm []byte
	wake := ^uint64(0)
	for s := range slices.Chunk(p.get(a[0], a[2]*subscriptionSize), subscriptionSize) {
		event := make([]byte, 32)
		copy(event, s[:8])
		if event[10] = s[8]; s[8] != 0 {
			ready = append(ready, event...)
			continue
		}
		at := little.Uint64(s[24:])
		if s[40]&absolute == 0 {
			at = p.now + min(at, 1<<62)
		}
		if alarm == nil || at < wake {
			alarm, wake = event, at
		}
	}
	if ready == nil && alarm == nil {
		return invalid
	}
	if ready == nil {
		ready, p.now = alarm, max(p.now, wake)
	}
	p.put(a[1], ready)
	return p.put32(a[3], len(ready)/32)
}
