// Package machine plays the host to one instrumented module: it makes calls,
// answers imports, and sums up in hashes what a host can see.
package machine

import (
	"context"
	"encoding/binary"

	"wopt/check/internal/engine"
	"wopt/check/internal/harness"
	"wopt/check/internal/link"
	"wopt/check/internal/seeded"
	"wopt/check/internal/wasi"
	"wopt/internal/assume"
	"wopt/wasm"
)

var little = binary.LittleEndian

// Config holds what a machine needs besides its program.
type Config struct {
	Second       bool // it runs the second module
	Exceptions   bool
	Nests        bool       // the engine can answer only the latest call to the host
	CrossingCost uint64     // of a recorded crossing, in fuel
	Assume       assume.Set // which the mock host keeps to
	// Constants are numbers from the code, for the mock host to answer with.
	Constants []uint64
	// Protocol is not nil if the second module has been through Asyncify.
	Protocol *Protocol
}

// Machine runs one side. It is not safe for concurrent use.
type Machine struct {
	*harness.Program
	// Sequel is the recorded call that follows the state of the last Reset, if a step can make it.
	Sequel *Step

	config   Config
	ctx      context.Context
	compiled engine.Program
	instance engine.Instance
	imports  []imported

	memories    []*memory
	tables      []*table // by place in Side.Tables
	names       funcNames
	process     *wasi.Process
	booted      *snapshot
	burnt, cost uint64   // by the guest and by the host, in fuel
	unsound     bool     // the snapshot no longer fits the instance
	held        []uint64 // the guest's objects that the mock host has been shown
	broken      assume.Set
	pauses      int

	// Of the call in progress:
	step       *Step
	limits     Limits
	result     Result
	fuel       uint64 // not yet handed to the guest
	visibility link.Visibility
	depth      int    // of calls back into the guest
	pause      *pause // while the stack unwinds or rewinds
	stoppedAt  string // describes the event that Limits.Events named

	player  *Player // while one answers the imports
	scratch []byte
	onEnter func(f wasm.FuncIdx, args []seeded.Value) bool
}

// snapshot is the state after instantiation. Memories and tables keep their own.
type snapshot struct {
	world   *wasi.World
	boot    Boot
	result  Result
	globals []byte
	met     int // functions that the host has met
}

// Boot says how to instantiate.
type Boot struct {
	Host   Mood
	Limits Limits
	// From, unless it is zero, is a recorded state to go on to.
	From Moment
}

// New returns a machine with no instance yet. It takes over compiled.
func New(ctx context.Context, p *harness.Program, compiled engine.Program, c Config) *Machine {
	m := &Machine{Program: p, config: c, ctx: ctx, compiled: compiled}
	m.findImports()
	m.nameFuncs()
	return m
}

// The host's work, in fuel.
const (
	callCost  = 200
	chunkCost = 40 // to hash a chunk and to restore it
)

// TakeCost returns the work done since it was last called, in fuel.
func (m *Machine) TakeCost() (guest, host uint64) {
	guest, host, m.burnt, m.cost = m.burnt, m.cost, 0, 0
	return guest, host
}

// Release drops the instance, until the next Reset.
func (m *Machine) Release() {
	m.booted = nil
	m.compiled.Release()
}

// Windows returns what an engine should have at hand whenever the guest has run.
func Windows(p *harness.Program) []engine.Window {
	const leastDirtyBytes, mostDirtyBytes, values = 1 << 10, 1 << 15, 16
	l := &p.Layout
	// The dirty map is read as far as the memory goes, which may well double.
	dirtyBytes := min(leastDirtyBytes+2*p.Copy.Memories[0].Limits.Min*wasm.PageSize/chunkSize, mostDirtyBytes)
	return []engine.Window{{Length: min(l.Flags, dirtyBytes)}, {Address: l.Flags, Length: l.Mailbox - l.Flags + values*harness.SlotSize}}
}

// Close frees the engine.
func (m *Machine) Close() { m.compiled.Close() }

// Reset brings the machine to the state just after instantiation in world, and
// returns how that went. It instantiates again only if it must.
func (m *Machine) Reset(world *wasi.World, boot Boot) (Result, error) {
	if s := m.booted; s != nil && s.world == world && s.boot == boot && m.restore() {
		m.process = world.Start(m.wasiMemory())
		return s.result, nil
	}
	if boot.From.Instance != nil {
		return m.resetTo(world, boot, nil)
	}
	if err := m.instantiate(world); err != nil {
		return Result{}, err
	}
	result, err := m.start(boot)
	if err == nil && result.End == Returned {
		m.booted = &snapshot{world: world, boot: boot, result: result}
		m.takeSnapshot()
	}
	return result, err
}

func (m *Machine) instantiate(world *wasi.World) (err error) {
	var objects []engine.Reference
	for _, o := range m.Side.Objects {
		objects = append(objects, reference(o.Value))
	}
	m.booted = nil
	if m.instance, err = m.compiled.Instantiate(m.answer, objects); err != nil {
		return err
	}
	m.memories, m.unsound, m.held, m.broken = m.memories[:0], false, m.held[:0], 0
	for i := range m.NumMemories {
		m.memories = append(m.memories, &memory{instance: m.instance, index: i, base: m.Layout.Size})
	}
	for _, data := range m.Side.Data {
		m.memories[data.Memory].Write(data.Address, data.Bytes)
		m.cost += uint64(len(data.Bytes))/16 + 4
	}
	m.cost += 10*callCost + m.instance.Size(0)/128 + 16*uint64(len(m.Side.Module.Funcs))
	m.process = world.Start(m.wasiMemory())
	m.names.forget(0)
	m.mirrorTables()
	_, err = m.instance.Call(harness.Init)
	return err
}

// wasiMemory returns the memory exported as "memory", or else the first.
func (m *Machine) wasiMemory() *memory {
	for _, item := range m.Side.Memories {
		if item.Name == "memory" {
			return m.memories[item.Index]
		}
	}
	return m.memories[0]
}

// start finishes instantiation. Until it succeeds, a host sees only its own imports.
func (m *Machine) start(boot Boot) (Result, error) {
	m.begin(&Step{Host: boot.Host}, boot.Limits, link.Imported)
	var err error
	switch source := m.Side.Module; {
	case m.Side.Overflows != 0:
		m.result.Outcome = m.trapped(engine.Trap(m.Side.Overflows))
	case source.HasStart:
		m.result.Outcome, err = m.invoke(source.Start, nil, boot.Limits.Depth)
	}
	if m.result.End == Returned {
		m.visibility = link.Exported
	}
	return m.finish(err)
}
