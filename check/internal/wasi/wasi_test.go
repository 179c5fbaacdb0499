package wasi

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"wopt/check/internal/seeded"
)

type flatMemory []byte

func (m flatMemory) Read(address, length uint64) ([]byte, bool) {
	if address+length > uint64(len(m)) {
		return nil, false
	}
	return m[address : address+length], true
}

func (m flatMemory) Write(address uint64, bytes []byte) bool {
	place, ok := m.Read(address, uint64(len(bytes)))
	copy(place, bytes)
	return ok
}

// guest calls WASI with a fixed use of its memory.
type guest struct {
	*Process
	memory flatMemory
}

const resultAt, spanAt, textAt, otherTextAt, root = 0, 64, 128, 512, 3

func newGuest(t *testing.T) *guest {
	t.Helper()
	folder, err := Load(fstest.MapFS{
		"a.txt": {Data: []byte("hello")}, "sub/b.txt": {Data: []byte("there")},
		"link": {Data: []byte("a.txt"), Mode: fs.ModeSymlink},
	})
	if err != nil {
		t.Fatal(err)
	}
	memory := make(flatMemory, 1024)
	return &guest{(&World{Root: folder, Stdin: []byte("input")}).Start(memory), memory}
}

func (g *guest) call(name string, args ...uint64) errno {
	f := funcs[name]
	return errno(g.Call(&f, args))
}

func (g *guest) text(at uint64, s string) uint64 { return uint64(copy(g.memory[at:], s)) }

func (g *guest) result() uint64 { return uint64(little.Uint32(g.memory[resultAt:])) }

func (g *guest) open(path string, wanted rights) (uint64, errno) {
	failure := g.call("path_open", root, 0, textAt, g.text(textAt, path), 0, uint64(wanted), 0, 0, resultAt)
	return g.result(), failure
}

func (g *guest) transfer(name string, file, length uint64) errno {
	little.PutUint64(g.memory[spanAt:], textAt|length<<32)
	return g.call(name, file, spanAt, 1, resultAt)
}

func (g *guest) read(file uint64) string {
	g.transfer("fd_read", file, 100)
	return string(g.memory[textAt:][:g.result()])
}

func TestPaths(t *testing.T) {
	for path, want := range map[string]errno{
		"a.txt": success, "./sub/../sub/b.txt": success, ".": success, "missing": noEntry, "link": noEntry,
		"a.txt/x": notDirectory, "a.txt/": notDirectory, "sub/": success, "": invalid,
		"..": notCapable, "sub/../../a.txt": notCapable, "/a.txt": notCapable,
	} {
		if _, got := newGuest(t).open(path, toRead); got != want {
			t.Errorf("%s: got error %d, want %d", path, got, want)
		}
	}
}

func TestFiles(t *testing.T) {
	g := newGuest(t)
	file, _ := g.open("a.txt", allRights)
	g.call("fd_seek", file, 3, 0, resultAt)
	g.transfer("fd_write", file, g.text(textAt, "p me"))
	g.call("path_rename", root, textAt, g.text(textAt, "a.txt"), root, otherTextAt, g.text(otherTextAt, "sub/c.txt"))
	moved, _ := g.open("sub/c.txt", toRead)
	if got := g.read(moved); got != "help me" {
		t.Errorf("read %q", got)
	}
	if got := g.call("path_remove_directory", root, textAt, g.text(textAt, "sub")); got != notEmpty {
		t.Errorf("removing a full folder gave %d", got)
	}
	next := &guest{g.world.Start(g.memory), g.memory}
	if file, _ = next.open("a.txt", toRead); next.read(file) != "hello" {
		t.Error("the next process sees the change")
	}
}

// The wanted numbers are what Node 26 answers.
func TestErrorsAreNodes(t *testing.T) {
	g := newGuest(t)
	readLink := func(path string) errno {
		return g.call("path_readlink", root, textAt, g.text(textAt, path), otherTextAt, 10, resultAt)
	}
	readOnly, _ := g.open("a.txt", toRead)
	writeOnly, _ := g.open("a.txt", toWrite)
	_, folderToWrite := g.open("sub", toWrite)
	for what, c := range map[string]struct{ got, want errno }{
		"readlink of a missing file":     {readLink("missing"), 44},
		"readlink of a file":             {readLink("a.txt"), 28},
		"a folder opened for writing":    {folderToWrite, 31},
		"unlink of a file with a slash":  {g.call("path_unlink_file", root, textAt, g.text(textAt, "a.txt/")), 54},
		"a write to a read-only file":    {g.transfer("fd_write", readOnly, 1), 76},
		"truncating it":                  {g.call("fd_filestat_set_size", readOnly, 0), 76},
		"a read of a write-only file":    {g.transfer("fd_read", writeOnly, 1), 76},
		"the time of an unknown clock":   {g.call("clock_time_get", 4, 0, resultAt), 28},
		"the resolution of such a clock": {g.call("clock_res_get", 4, resultAt), 28},
	} {
		if c.got != c.want {
			t.Errorf("%s: got error %d, want %d", what, c.got, c.want)
		}
	}
}

func TestStreams(t *testing.T) {
	g := newGuest(t)
	if first, second := g.read(0), g.read(0); first != "input" || second != "" {
		t.Errorf("read %q, then %q", first, second)
	}
	if g.transfer("fd_write", 1, g.text(textAt, "out")); string(g.Output) != "out" || g.Written == 0 {
		t.Errorf("printed %q", g.Output)
	}
}

func TestAnyArgumentsGetAnAnswer(t *testing.T) {
	for name, f := range funcs {
		g, r := newGuest(t), seeded.Rand(seeded.Hash(name))
		g.open("a.txt", allRights)
		g.room = 1 << 16
		for range 2000 {
			args := make([]uint64, len(f.params))
			for i, letter := range f.params {
				args[i] = r.Int(map[rune]int{'i': 32, 'l': 64}[letter])
			}
			g.memory[r.Below(256)] = byte(r.Int(8))
			if got := g.call(name, args...); got > notCapable {
				t.Fatalf("%s%d: error %d", name, args, got)
			}
		}
	}
}
