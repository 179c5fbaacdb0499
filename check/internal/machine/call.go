package machine

import (
	"errors"

	"wopt/check/internal/engine"
	"wopt/check/internal/harness"
	"wopt/check/internal/link"
	"wopt/check/internal/seeded"
	"wopt/internal/assume"
	"wopt/wasm"
)

// Call makes one step on the current state.
func (m *Machine) Call(step *Step, limits Limits) (Result, error) {
	visibility := link.Exported
	if step.Kind == Function {
		visibility = link.Private
	}
	m.begin(step, limits, visibility)
	if err := m.prepare(step); err != nil {
		return Result{}, err
	}
	f, args, ok := m.resolve(step)
	if !ok {
		m.result.End = NoFunction
		return m.finish(nil)
	}
	outcome, err := m.invoke(f, args, limits.Depth)
	if origin := step.Origin; outcome.End == Returned && origin != nil && origin.Reshaped && !m.config.Second {
		outcome.Values, outcome.types = pick(outcome.Values, origin.Results), pick(outcome.types, origin.Results)
	}
	m.result.Outcome = outcome
	return m.finish(err)
}

func pick[T any, I ~uint32](items []T, places []I) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		if int(place) < len(items) {
			picked[i] = items[place]
		}
	}
	return picked
}

func (m *Machine) begin(step *Step, limits Limits, v link.Visibility) {
	m.step, m.limits, m.visibility, m.result, m.fuel, m.stoppedAt = step, limits, v, Result{}, limits.Fuel, ""
	m.instance.Write(0, m.Layout.Flags+harness.FuelLeft, make([]byte, harness.Unrestorable))
}

func (m *Machine) finish(err error) (Result, error) {
	if err != nil {
		return Result{}, err
	}
	flags := m.flags()
	m.result.Fuel = m.limits.Fuel - m.fuel - uint64(int32(little.Uint32(flags[harness.FuelLeft:])))
	m.result.TailCalls = little.Uint32(flags[harness.TailCalls:])
	m.result.Output, m.result.Broken = m.process.Output, m.TakeBroken()
	m.burnt += m.result.Fuel
	m.cost += callCost + uint64(m.NumBlocks())/1024 + hostCallCost*uint64(m.result.HostCalls)
	m.result.State, err = m.digest()
	return m.result, err
}

func (m *Machine) flags() []byte { return m.instance.Read(0, m.Layout.Flags, harness.FlagsSize) }

func (m *Machine) setFlag(flag uint64, value byte) {
	m.instance.Write(0, m.Layout.Flags+flag, []byte{value})
}

func (m *Machine) prepare(step *Step) error {
	if len(m.Side.Memories) > 0 {
		memory := m.memories[m.Side.Memories[0].Index]
		if pages := uint32(memory.size() / wasm.PageSize); step.Pages > pages {
			if err := memory.grow(step.Pages - pages); err != nil {
				return err
			}
		}
		for i, write := range step.Writes {
			if !memory.Write(write.Address, write.Bytes) && m.result.Misfit == 0 {
				m.result.Misfit = i + 1
			}
		}
	}
	for _, set := range step.Globals {
		m.setGlobal(m.Side.Globals[set.Item], set.Value)
	}
	if step.Host.meddles() {
		r := seeded.Rand(step.Host)
		return m.meddleWithTables(&r)
	}
	return nil
}

// resolve finds this side's function for a step, and its arguments.
func (m *Machine) resolve(step *Step) (f wasm.FuncIdx, args []seeded.Value, ok bool) {
	switch step.Kind {
	case Export:
		return wasm.FuncIdx(m.Side.Funcs[step.Item].Index), step.Args, true
	case Slot:
		f, ok = m.tables[step.Item].function(step.Slot)
		return f, step.Args, ok
	case Escaped:
		if int(step.Slot) >= len(m.names.escaped) {
			return 0, nil, false
		}
		m.broken |= assume.ClosedWorld
		return m.names.escaped[step.Slot], step.Args, true
	}
	switch {
	case !m.config.Second:
		return step.Origin.Index, step.Args, true
	case step.Origin.Reshaped:
		return step.Func, pick(step.Args, step.Origin.Params), true
	}
	return step.Func, step.Args, true
}

// The ways in which the host ends a call.
var (
	errOutOfFuel = errors.New("out of fuel")
	errExit      = errors.New("exit")
	errStop      = errors.New("stop")
)

// cause returns the error that ends a call in this way, or nil if the guest does.
func (e End) cause() error {
	return map[End]error{OutOfFuel: errOutOfFuel, Overflowed: engine.Exhausted, Stopped: errStop, Unfollowed: errUnfollowed, Exited: errExit}[e]
}

// invoke calls a function of the guest.
func (m *Machine) invoke(f wasm.FuncIdx, args []seeded.Value, depth uint32) (Outcome, error) {
	o, err := m.invokePausing(f, args, depth)
	o.Values = m.canonical(o.types, o.Values)
	return o, err
}

// invokeRaw leaves the references in the outcome as the engine numbers them.
func (m *Machine) invokeRaw(f wasm.FuncIdx, args []seeded.Value, depth uint32) (Outcome, error) {
	source := m.Side.Module
	m.post(source.FuncType(f).Params, args)
	status, failure := m.instance.Call(harness.Run, depth, m.Thunks[source.Funcs[f].Type], uint32(f)+harness.FuncShift)
	if _, err := m.instance.Call(harness.Save); err != nil && failure == nil {
		failure = err
	}
	if failure != nil {
		return m.classify(failure)
	}
	o := Outcome{End: Returned, types: source.FuncType(f).Results}
	if status != 0 {
		o = Outcome{End: Threw, Tag: int(status) - 1}
		o.types = m.payload(o.Tag)
	}
	o.Values = m.collect(o.types)
	return o, nil
}

func (m *Machine) payload(tag int) []wasm.ValType {
	if tag >= len(m.Side.Tags) {
		return nil
	}
	return m.Side.Module.TagType(wasm.TagIdx(m.Side.Tags[tag].Index)).Params
}

func (m *Machine) classify(failure error) (Outcome, error) {
	trap, trapped := errors.AsType[engine.Trap](failure)
	inTableOp := m.flags()[harness.InTableOp] != 0
	m.setFlag(harness.InTableOp, 0)
	switch {
	case trap == engine.Exhausted:
		return Outcome{End: Overflowed}, nil
	case trapped && inTableOp && trap == engine.Trap(wasm.TrapIndirectCall):
		return m.trapped(engine.Trap(wasm.TrapTableBounds)), nil
	case trapped:
		return m.trapped(trap), nil
	case errors.Is(failure, errOutOfFuel):
		return Outcome{End: OutOfFuel}, nil
	case errors.Is(failure, errStop):
		return Outcome{End: Stopped}, nil
	case errors.Is(failure, errUnfollowed):
		return Outcome{End: Unfollowed}, nil
	case errors.Is(failure, errExit):
		return Outcome{End: Exited, Values: []seeded.Value{{Low: uint64(m.process.ExitCode)}}}, nil
	}
	return Outcome{}, failure
}
