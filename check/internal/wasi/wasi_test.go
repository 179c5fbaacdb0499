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

func (g *guest) open(path string, flags uint64) (uint64, errno) {
	failure := g.call("path_open", root, 0, textAt, g.text(textAt, path), flags, 0, 0, 0, resultAt)
	return g.result(), failure
}

func (g *guest) transfer(name string, file, length uint64) {
	little.PutUint64(g.memory[spanAt:], textAt|length<<32)
	g.call(name, file, spanAt, 1, resultAt)
}

func (g *guest) read(file uint64) string {
	g.transfer("fd_read", file, 100)
	return string(g.memory[textAt:][:g.result()])
}

func TestPaths(t *testing.T) {
	for path, want := range map[string]errno{
		"a.txt": success, "./sub/../sub/b.txt": success, ".": success, "missing": noEntry, "link": noEntry,
		"a.txt/x": notDirectory, "..": notCapable, "sub/../../a.txt": notCapable, "/a.txt": notCapable,
	} {
		if _, got := newGuest(t).open(path, 0); got != want {
			t.Errorf("%s: got error %d, want %d", path, got, want)
		}
	}
}

func TestFiles(t *testing.T) {
	g := newGuest(t)
	file, _ := g.open("a.txt", 0)
	g.call("fd_seek", file, 3, 0, resultAt)
	g.transfer("fd_write", file, g.text(textAt, "p me"))
	g.call("path_rename", root, textAt, g.text(textAt, "a.txt"), root, otherTextAt, g.text(otherTextAt, "sub/c.txt"))
	moved, _ := g.open("sub/c.txt", 0)
	if got := g.read(moved); got != "help me" {
		t.Errorf("read %q", got)
	}
	if got := g.call("path_remove_directory", root, textAt, g.text(textAt, "sub")); got != notEmpty {
		t.Errorf("removing a full folder gave %d", got)
	}
	next := &guest{g.world.Start(g.memory), g.memory}
	if file, _ = next.open("a.txt", 0); next.read(file) != "hello" {
		t.Error("the next process sees the change")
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
		g.open("a.txt", 0)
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
