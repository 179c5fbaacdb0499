package recorder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"wopt/internal/format/recording"
	"wopt/wasm"
)

// A journal holds one instance's events as its host wrote them, in a recording's
// encoding. It differs from a recording in what only hindsight can tell:
//
//   - An Answer or a Throw has the number of the call that it answers, and nothing is Abandoned.
//   - A Fail says only that the module is not running. None is there if the host calls it again first.
//   - A SeeSlot or a SeeGlobal stands where the module wrote, not where the host could look.
//   - A Foreign function has the index of its type.
//   - A Write is one word.

// refused is an event that only a journal has. Its Item is a refusal.
const refused recording.Kind = 100

// refusal is a reason why a journal would not make a true recording.
type refusal uint8

// The refusals. journal.js has the numbers of the first few.
const (
	outOfStack refusal = iota
	foreignObject
	aliasedImports
	noBuiltins
	hostError
	foreignFunction
	typedReference
	olderException
	memoryTooLarge
	privateWrite
)

var refusals = map[refusal]string{
	outOfStack:      "it ran out of stack, and the depth at which it does is no part of its behaviour",
	foreignObject:   "it was given a struct or an array that another instance made",
	aliasedImports:  "one memory, table, mutable global or tag was given for two of its imports",
	noBuiltins:      "the engine lacks JavaScript's string builtins; record it under Node 24 or later",
	hostError:       "the recorder failed",
	foreignFunction: "it took hold of a function that is not known to be its own, other than by calling it through a shared table",
	typedReference:  "a typed function reference, an exception reference or a thrown function passed between it and its host",
	olderException:  "the host threw one of the module's exceptions back at it that was not the last to come out",
	memoryTooLarge:  "its memory grew to 4 GiB",
	privateWrite:    "the host wrote to a memory that is neither imported nor exported",
}

func (r refusal) Error() string { return "the module cannot be recorded: " + refusals[r] }

// ErrNeverRan says that there is no journal to make a recording of.
var ErrNeverRan = errors.New("the module never ran")

// Summary says what a recording holds.
type Summary struct {
	Instances, Calls, HostCalls int
}

// NewFolder makes a temporary working folder, which the caller must remove.
func NewFolder() (string, error) {
	folder, err := os.MkdirTemp("", "wopt-record")
	if err == nil {
		folder, err = filepath.Abs(folder)
	}
	if err != nil {
		return "", err
	}
	return folder, os.Mkdir(journals(folder), 0o700)
}

func journals(folder string) string { return filepath.Join(folder, "journals") }

// Pack writes the recording of the journals in a working folder, in the order of their names.
func (m *Module) Pack(ctx context.Context, out io.Writer, folder string) (Summary, error) {
	entries, err := os.ReadDir(journals(folder))
	if err != nil {
		return Summary{}, err
	}
	// All instances get one list of signatures, so that a replay can compile once for them all.
	var packers []*packer
	var signatures []signature
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return Summary{}, err
		}
		p := &packer{ctx: ctx, source: m.source, path: filepath.Join(journals(folder), entry.Name()), size: info.Size(), signatures: signatures}
		if err := p.read(p.survey); err != nil {
			return Summary{}, err
		}
		if signatures = p.signatures; p.linked {
			packers = append(packers, p)
		}
	}
	if len(packers) == 0 {
		return Summary{}, ErrNeverRan
	}
	sum, w := Summary{Instances: len(packers)}, recording.NewWriter(out, m.identity)
	for _, p := range packers {
		p.Summary, p.out, p.signatures = &sum, w, signatures
		if err := p.pack(); err != nil {
			return sum, err
		}
	}
	return sum, w.Close()
}

// packer reads one journal twice: to learn what is to come, and to write it out.
type packer struct {
	*Summary
	ctx    context.Context
	source *wasm.Module
	out    *recording.Writer
	path   string
	size   int64 // a process that outlives the command may still be adding to the journal

	linked     bool
	answered   []uint64 // a bit for each call to the host
	uses       []uint32 // by label, how often each object is still to appear
	signatures []signature

	calls uint64   // to the host, so far
	open  []uint64 // those that are still to be answered
	run   recording.Event
}

// signature is a table and a type with which the module called a foreign function in it.
type signature struct{ table, typ uint64 }

func (p *packer) read(visit func(*recording.Event) error) error {
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return settle(p.ctx, io.LimitReader(file, p.size), visit)
}

func (p *packer) pack() error {
	if err := p.writeSignatures(); err != nil {
		return err
	}
	p.run = recording.Event{Kind: recording.Write, Values: []recording.Value{{Kind: recording.Bytes}, {Kind: recording.Bytes}}}
	err := p.read(p.write)
	p.endRun()
	p.out.EndInstance()
	p.run = recording.Event{}
	return err
}

// cell is a slot or a global.
type cell struct {
	kind        recording.Kind
	port, place uint64
}

// settle visits the events of a journal, with each Fail, SeeSlot and SeeGlobal in its right place.
func settle(ctx context.Context, journal io.Reader, visit func(*recording.Event) error) error {
	inside, seen := false, map[cell]recording.Value{}
	pass := func(e *recording.Event) error {
		err := visit(e)
		if e.Kind.Enters() || e.Kind.Leaves() {
			inside = e.Kind.Enters()
		}
		if inside || len(seen) == 0 {
			return err
		}
		for _, at := range slices.SortedFunc(maps.Keys(seen), func(a, b cell) int {
			return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.port, b.port), cmp.Compare(a.place, b.place))
		}) {
			err = cmp.Or(err, visit(&recording.Event{Kind: at.kind, Item: at.port, Place: at.place, Values: []recording.Value{seen[at]}}))
		}
		seen = map[cell]recording.Value{}
		return err
	}
	for d, n := recording.NewDecoder(journal), 0; ; n++ {
		e, err := d.Next()
		switch {
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return nil // a process that was killed leaves the start of a true story
		case err != nil:
		case n%4096 == 0 && ctx.Err() != nil:
			err = ctx.Err()
		case e.Kind == recording.Fail && !inside:
		case e.Kind.Enters() && inside:
			err = cmp.Or(pass(&recording.Event{Kind: recording.Fail}), pass(e))
		case (e.Kind == recording.SeeSlot || e.Kind == recording.SeeGlobal) && len(e.Values) == 1:
			// Only a label needs tying to a reference.
			if at := (cell{e.Kind, e.Item, e.Place}); e.Values[0].Kind != recording.Function && e.Values[0].Kind != recording.Object {
				delete(seen, at)
			} else if seen[at] = e.Values[0]; !inside {
				delete(seen, at)
				err = visit(e)
			}
		default:
			err = pass(e)
		}
		if err != nil {
			return err
		}
	}
}

func (p *packer) survey(e *recording.Event) error {
	switch e.Kind {
	case refused:
		if len(e.Values) > 0 {
			return fmt.Errorf("%w: %s", refusal(e.Item), e.Values[0].Bytes)
		}
		return refusal(e.Item)
	case recording.Write, recording.GrowMemory:
		if e.Item == privatePort {
			return privateWrite
		}
	case recording.Linked:
		p.linked = true
	case recording.Import, recording.Indirect:
		if p.calls++; p.calls/64 >= uint64(len(p.answered)) {
			p.answered = append(p.answered, 0)
		}
	case recording.Answer, recording.Throw:
		if e.Item == 0 || e.Item > p.calls {
			return hostError
		}
		p.answered[e.Item/64] |= 1 << (e.Item % 64)
	}
	for _, v := range e.Values {
		switch s := (signature{e.Item, v.Bits}); {
		case v.Kind == recording.Object:
			p.uses = append(p.uses, make([]uint32, max(0, int(v.Bits)+1-len(p.uses)))...)
			p.uses[v.Bits]++
		case v.Kind == recording.Foreign && !slices.Contains(p.signatures, s):
			p.signatures = append(p.signatures, s)
		}
	}
	return nil
}

// writeSignatures spells out the types of foreign functions, which must mean the same in any module.
func (p *packer) writeSignatures() error {
	p.calls = 0
	for _, s := range p.signatures {
		if s.typ >= uint64(len(p.source.Types)) {
			return hostError
		}
		t := &p.source.Types[s.typ]
		if t.Open || t.SameGroup || len(t.Supers) > 0 || p.source.GroupEnd(wasm.TypeIdx(s.typ)) > wasm.TypeIdx(s.typ)+1 {
			return typedReference
		}
		e := &recording.Event{Kind: recording.Signature, Item: s.table, Place: uint64(len(t.Params))}
		for _, t := range slices.Concat(t.Params, t.Results) {
			if _, defined := t.Heap().Defined(); defined {
				return typedReference
			}
			e.Values = append(e.Values, recording.Value{Bits: uint64(t)})
		}
		p.out.Add(e)
	}
	return nil
}

func (p *packer) write(e *recording.Event) error {
	if e.Kind == recording.Write {
		p.addWord(e)
		return nil
	}
	p.endRun()
	switch e.Kind {
	case recording.Call:
		p.Calls++
	case recording.Answer, recording.Throw:
		at, found := slices.BinarySearch(p.open, e.Item)
		if !found {
			return hostError
		}
		e.Item, p.open = uint64(len(p.open)-1-at), slices.Delete(p.open, at, at+1)
	case recording.SetSlot:
		if v := &e.Values[0]; v.Kind == recording.Foreign {
			v.Bits = uint64(slices.Index(p.signatures, signature{e.Item, v.Bits}))
		}
	}
	p.out.Add(e)
	if e.Kind == recording.Import || e.Kind == recording.Indirect {
		if p.calls, p.HostCalls = p.calls+1, p.HostCalls+1; p.answered[p.calls/64]>>(p.calls%64)&1 != 0 {
			p.open = append(p.open, p.calls)
		} else {
			p.out.Add(&recording.Event{Kind: recording.Abandon})
		}
	}
	for _, v := range e.Values {
		if v.Kind == recording.Object {
			if p.uses[v.Bits]--; p.uses[v.Bits] == 0 {
				p.out.Add(&recording.Event{Kind: recording.Forget, Item: v.Bits})
			}
		}
	}
	return nil
}

// addWord joins the words that follow one another into one Write.
func (p *packer) addWord(e *recording.Event) {
	const longest = 1 << 16
	bytes, mask := &p.run.Values[0].Bytes, &p.run.Values[1].Bytes
	if e.Item != p.run.Item || e.Place != p.run.Place+uint64(len(*bytes)) || len(*bytes) >= longest {
		p.endRun()
		p.run.Item, p.run.Place = e.Item, e.Place
	}
	*bytes, *mask = append(*bytes, e.Values[0].Bytes...), append(*mask, e.Values[1].Bytes...)
}

func (p *packer) endRun() {
	if bytes, mask := &p.run.Values[0].Bytes, &p.run.Values[1].Bytes; len(*bytes) > 0 {
		p.out.Add(&p.run)
		*bytes, *mask = (*bytes)[:0], (*mask)[:0]
	}
}
