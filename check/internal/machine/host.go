package machine

import (
	"fmt"
	"slices"
	"strconv"

	"wopt/check/internal/harness"
	"wopt/check/internal/seeded"
	"wopt/check/internal/wasi"
	"wopt/wasm"
)

const (
	fuelSlice    = 1 << 22 // handed over at once; between slices a call can be cancelled
	hostCallCost = 200
	mostEvents   = 1 << 22
)

// imported is an imported function, or a kind of foreign one.
type imported struct {
	hash uint64
	typ  *wasm.Type
	wasi *wasi.Func // nil for a mock
}

func (m *Machine) findImports() {
	source := m.Side.Module
	for f, key := range m.Side.ImportKeys {
		m.imports = append(m.imports, imported{hash: seeded.Hash(key), typ: source.FuncType(wasm.FuncIdx(f))})
		if function, ok := wasi.Find(source.Funcs[f].Import, source.FuncType(wasm.FuncIdx(f))); ok {
			m.imports[f].wasi = function
		}
	}
	for i := range m.Side.Foreign {
		m.imports = append(m.imports, imported{hash: seeded.Mix(0, uint64(i)), typ: &m.Side.Foreign[i].Type})
	}
}

// describeCall says which of m.imports the guest calls, and with what.
func (m *Machine) describeCall(f int32, args []seeded.Value) string {
	callee := "another module's function"
	if int(f) < len(m.Side.ImportKeys) {
		from := m.Side.Module.Funcs[f].Import
		callee = strconv.Quote(from.Module + "." + from.Name)
	} else if m.player != nil {
		callee = fmt.Sprintf("slot %d", m.player.slot)
	}
	return fmt.Sprintf("calls %s(%s)", callee, m.formatValues(m.imports[f].typ.Params, args))
}

// answer is the engine's Host.
func (m *Machine) answer(code int32) (int32, error) {
	switch {
	case code <= harness.CodeEnter:
		m.entered(wasm.FuncIdx(harness.CodeEnter - code))
		return 0, nil
	case m.player != nil:
		return m.player.answer(code)
	case code == harness.CodeRefuel:
		return m.refuel()
	}
	f, t, held := code, m.imports[code].typ, m.held
	args := m.canonical(t.Params, m.collect(t.Params))
	if m.config.Protocol != nil {
		if answered, err := m.interrupt(f, args); answered || err != nil {
			m.held = held // the call will be made again
			return 0, err
		}
	}
	m.result.HostCalls++
	err := m.observe(hashValues(m.imports[f].hash, args), func() string { return m.describeCall(f, args) })
	if err != nil {
		return 0, err
	}
	m.burn(hostCallCost)
	if m.imports[f].wasi != nil {
		return 0, m.callWASI(m.imports[f].wasi, t, args)
	}
	return m.mock(m.imports[f].hash, t, args)
}

func (m *Machine) refuel() (int32, error) {
	if m.fuel == 0 {
		return 0, errOutOfFuel
	}
	slice := min(m.fuel, fuelSlice)
	m.fuel -= slice
	return int32(slice), m.ctx.Err()
}

// burn takes fuel from what the guest holds.
func (m *Machine) burn(amount uint64) {
	const deepestDebt = -1 << 30
	left := int64(int32(little.Uint32(m.flags()[harness.FuelLeft:]))) - int64(amount)
	m.instance.Write(0, m.Layout.Flags+harness.FuelLeft, little.AppendUint32(nil, uint32(max(left, deepestDebt))))
}

// observe records an event and the state that goes with it.
func (m *Machine) observe(event uint64, describe func() string) error {
	if len(m.result.Events) == mostEvents {
		return errOutOfFuel
	}
	state, err := m.digest()
	if m.result.Events = append(m.result.Events, seeded.Mix(event, state)); len(m.result.Events) == m.limits.Events {
		m.stoppedAt = describe()
		return errStop
	}
	return err
}

func (m *Machine) callWASI(f *wasi.Func, t *wasm.Type, args []seeded.Value) error {
	numbers := make([]uint64, len(args))
	for i, arg := range args {
		numbers[i] = arg.Low
	}
	moved := m.process.Moved
	errno := m.process.Call(f, numbers)
	if m.process.Exited {
		return errExit
	}
	m.burn((m.process.Moved - moved) / 16)
	m.post(t.Results, []seeded.Value{{Low: errno}})
	return nil
}

// Mood seeds the mock host. Its low two bits also say how it behaves.
type Mood uint32

// The behaviours, each with all that those before it do.
const (
	Quiet    Mood = iota // answers zero
	Mild                 // answers small numbers
	Wild                 // answers edge values, and constants of the code
	Meddling             // also writes state, grows it, calls back and throws
	NumMoods
)

func (m Mood) meddles() bool { return m%NumMoods == Meddling }

// mock answers a call to an import. What it does depends on the import's name
// and on how many events came before, never on an index.
func (m *Machine) mock(name uint64, t *wasm.Type, args []seeded.Value) (int32, error) {
	mood := m.step.Host
	r := seeded.Rand(seeded.Mix(seeded.Mix(name, uint64(mood)), uint64(len(m.result.Events))))
	if mood.meddles() {
		if err := m.meddle(&r, slices.Concat(args, m.step.Args)); err != nil {
			return 0, err
		}
		if m.config.Exceptions && r.OneIn(4) {
			tag := r.Below(m.numVisibleTags() + 1)
			if tag == m.numVisibleTags() {
				tag = len(m.Side.Tags)
			}
			m.post(m.payload(tag), m.invent(&r, m.payload(tag)))
			return int32(tag + 1), nil
		}
	}
	m.post(t.Results, m.invent(&r, t.Results))
	return 0, nil
}

func (m *Machine) numVisibleTags() (n int) {
	for n < len(m.Side.Tags) && m.sees(m.Side.Tags[n]) {
		n++
	}
	return n
}

func (m *Machine) invent(r *seeded.Rand, types []wasm.ValType) []seeded.Value {
	values := make([]seeded.Value, len(types))
	for i, t := range types {
		integer := t == wasm.I32 || t == wasm.I64
		switch mood := m.step.Host % NumMoods; {
		case mood == Quiet && t.Defaultable():
		case mood == Mild && integer:
			values[i].Low = uint64(r.Below(1 + r.Below(8)))
		case integer && len(m.config.Constants) > 0 && r.OneIn(3):
			values[i].Low = seeded.Pick(r, m.config.Constants)
		default:
			values[i] = r.Value(t)
		}
	}
	return values
}
