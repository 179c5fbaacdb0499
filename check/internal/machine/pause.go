package machine

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"wopt/check/internal/engine"
	"wopt/check/internal/harness"
	"wopt/check/internal/link"
	"wopt/check/internal/seeded"
	"wopt/wasm"
)

// Protocol says how to drive a module that has been through Asyncify.
type Protocol struct {
	StartUnwind, StopUnwind, StartRewind, StopRewind wasm.FuncIdx
	Memory                                           wasm.MemoryIdx
	// Pauses marks the imported functions at each call of which the host unwinds the stack, and rewinds it.
	Pauses []bool
}

// ProtocolModule is the module from which a program imports the protocol, to pause itself.
const ProtocolModule = "asyncify"

const (
	// borrowedBytes, at the end of the memory, hold the saved stack. The guest gets them back before it goes on.
	borrowedBytes = 16 << 10
	// pauseFuel is given to each pause, apart from the call's own.
	pauseFuel = 1 << 22
	pauseCost = 2000
)

var errUnfollowed = errors.New("a pause that the host cannot follow")

// pause is an unwinding, and then its rewinding.
type pause struct {
	rewinding bool
	call      uint64 // a hash of the import and its arguments
	address   uint64
	borrowed  []byte
	fuel      uint64
	fuelLeft  []byte
}

// Pauses returns how many there have been since it was last called.
func (m *Machine) Pauses() (n int) {
	n, m.pauses = m.pauses, 0
	return n
}

// interrupt sees each call of an import first. It reports whether it has answered the call, by starting to unwind.
func (m *Machine) interrupt(f int32, args []seeded.Value) (answered bool, err error) {
	t, call := m.imports[f].typ, hashValues(m.imports[f].hash, args)
	isImport := int(f) < len(m.Side.ImportKeys)
	switch p := m.pause; {
	case isImport && !m.config.Second && m.Side.Module.Funcs[f].Import.Module == ProtocolModule:
		// The first module cannot switch its stack, so it is a guide only up to here.
		if m.Side.Module.Funcs[f].Import.Name != "get_state" {
			return false, errUnfollowed
		}
	case p != nil && p.rewinding && p.call == call:
		return false, m.resume()
	case p != nil && p.rewinding:
		return false, m.misstep("rewinds to another call than the one that paused: it " + m.describeCall(f, args))
	case p != nil:
		return false, m.misstep("goes on while it unwinds: it " + m.describeCall(f, args))
	case !m.config.Second || !isImport || !m.config.Protocol.Pauses[f] || m.visibility != link.Exported || !defaultable(t.Results):
		return false, nil
	default:
		if answered, err = m.unwind(call); !answered || err != nil {
			return false, err
		}
	}
	m.post(t.Results, make([]seeded.Value, len(t.Results)))
	return true, nil
}

func defaultable(types []wasm.ValType) bool {
	return !slices.ContainsFunc(types, func(t wasm.ValType) bool { return !t.Defaultable() })
}

// misstep ends the call with an event that the first module cannot have.
func (m *Machine) misstep(what string) error {
	return cmp.Or(m.observe(seeded.Hash("misstep"), func() string { return what }), error(engine.Trap(wasm.TrapUnreachable)))
}

func (m *Machine) pointerSize() uint64 {
	if m.Side.Module.Memories[m.config.Protocol.Memory].Limits.Is64 {
		return 8
	}
	return 4
}

func (m *Machine) unwind(call uint64) (begun bool, err error) {
	memory, width := m.memories[m.config.Protocol.Memory], m.pointerSize()
	end := min(memory.size(), math.MaxUint32&^0xf)
	if end < borrowedBytes {
		return false, nil
	}
	p := &pause{call: call, address: end - borrowedBytes, fuel: m.fuel, fuelLeft: slices.Clone(m.flags()[harness.FuelLeft:][:4])}
	borrowed, _ := memory.Read(p.address, borrowedBytes)
	p.borrowed, m.pause, m.fuel = slices.Clone(borrowed), p, pauseFuel
	memory.Write(p.address, little.AppendUint64(nil, p.address+2*width)[:width])
	memory.Write(p.address+width, little.AppendUint64(nil, end)[:width])
	return true, m.control(m.config.Protocol.StartUnwind)
}

// control calls one of the protocol's functions.
func (m *Machine) control(f wasm.FuncIdx) error {
	o, err := m.invokeRaw(f, []seeded.Value{{Low: m.pause.address}}[:len(m.Side.Module.FuncType(f).Params)], 0)
	if err != nil || o.End == Returned {
		return err
	}
	return cmp.Or(o.End.cause(), error(engine.Trap(wasm.TrapUnreachable)))
}

// resume ends a pause at the call that began it.
func (m *Machine) resume() error {
	if m.savedBytes() != 0 {
		return m.misstep("rewinds another number of bytes than it saved")
	}
	err := m.control(m.config.Protocol.StopRewind)
	m.pauses++
	m.endPause()
	return err
}

func (m *Machine) savedBytes() uint64 {
	var word [8]byte
	position, _ := m.memories[m.config.Protocol.Memory].Read(m.pause.address, m.pointerSize())
	copy(word[:], position)
	return little.Uint64(word[:]) - m.pause.address - 2*m.pointerSize()
}

func (m *Machine) endPause() {
	p := m.pause
	m.memories[m.config.Protocol.Memory].Write(p.address, p.borrowed)
	m.instance.Write(0, m.Layout.Flags+harness.FuelLeft, p.fuelLeft)
	m.pause, m.fuel = nil, p.fuel
	m.cost += pauseCost
}

// invokePausing is invokeRaw that calls again for as long as the guest comes back unwound.
func (m *Machine) invokePausing(f wasm.FuncIdx, args []seeded.Value, depth uint32) (Outcome, error) {
	o, err := m.invokeRaw(f, args, depth)
	// A function restores its own parameters, so hosts need not pass them again.
	if params := m.Side.Module.FuncType(f).Params; m.pause != nil && int(f) >= len(m.Side.ImportKeys) && defaultable(params) {
		args = make([]seeded.Value, len(params))
	}
	for m.pause != nil && err == nil {
		var failure error
		switch protocol := m.config.Protocol; {
		case !m.pause.rewinding && m.savedBytes() > borrowedBytes-2*m.pointerSize():
			failure = errUnfollowed
		case o.End != Returned:
			m.endPause()
			return o, nil
		case m.pause.rewinding:
			failure = m.misstep("returns while it rewinds")
		default:
			m.pause.rewinding = true
			failure = cmp.Or(m.control(protocol.StopUnwind), m.control(protocol.StartRewind))
		}
		if failure != nil {
			m.endPause()
			return m.classify(failure)
		}
		o, err = m.invokeRaw(f, args, depth)
	}
	return o, err
}
