package machine

import (
	"errors"
	"io"
	"slices"

	"wopt/check/internal/seeded"
	"wopt/check/internal/wasi"
	"wopt/internal/format/recording"
	"wopt/wasm"
)

// Moment is a state of a recorded instance: the first in which it is idle after so many calls.
type Moment struct {
	Instance *recording.Instance
	Calls    int
}

// Rehearse resets the machine to a recorded state. It then plays on, up to the
// given number of calls, with the functions of mask watched as by Watch.
func (m *Machine) Rehearse(world *wasi.World, boot Boot, calls int, mask []byte, onEnter func(wasm.FuncIdx, []seeded.Value) bool) error {
	_, err := m.resetTo(world, boot, func(p *Player, events *recording.Decoder, next *recording.Event) error {
		m.Watch(mask, onEnter)
		defer m.Watch(nil, nil)
		_, _, err := p.playTo(events, next, calls, boot.Limits.Fuel)
		m.unsound = true
		return err
	})
	return err
}

// resetTo plays a recording up to boot.From, and takes the snapshot there.
func (m *Machine) resetTo(world *wasi.World, boot Boot, then func(*Player, *recording.Decoder, *recording.Event) error) (Result, error) {
	p, err := m.Play(world)
	if p != nil {
		defer p.Close()
	}
	if err != nil {
		return Result{}, err
	}
	events := boot.From.Instance.Events()
	next, result, err := p.playTo(events, nil, boot.From.Calls, boot.Limits.Fuel)
	if err != nil || result.End != Returned {
		return result, err
	}
	result.Broken = m.TakeBroken()
	if result.State, err = m.digest(); err != nil {
		return result, err
	}
	m.booted = &snapshot{world: world, boot: boot, result: result}
	if m.takeSnapshot(); then != nil {
		return result, then(p, events, next)
	}
	m.Sequel = p.sequel(events, next)
	return result, nil
}

// playTo plays on from an event, which may be nil, until the instance is idle
// after so many calls. It returns the next event, if there is one.
func (p *Player) playTo(events *recording.Decoder, e *recording.Event, calls int, fuel uint64) (_ *recording.Event, r Result, err error) {
	for ; ; e = nil {
		if e == nil {
			if e, err = events.Next(); errors.Is(err, io.EOF) && p.IsIdle() {
				return nil, r, nil
			} else if errors.Is(err, io.EOF) {
				return nil, Result{Outcome: Outcome{End: Stopped}}, nil
			} else if err != nil {
				return nil, r, err
			}
		}
		if e.Kind == recording.Call && p.calls >= calls && p.IsIdle() {
			return e, r, nil
		}
		if !e.Kind.Leaves() {
			err = p.Apply(e)
		} else if crossed, err := p.Run(fuel - r.Fuel); err != nil {
			return nil, r, err
		} else if r.Fuel += p.Fuel; !crossed {
			r.End = OutOfFuel
		} else if !p.Ended() {
			r.End = Overflowed
		} else if !p.Learn(e) {
			r.End = Stopped
		}
		if err != nil || r.End != Returned {
			return nil, r, err
		}
	}
}

// sequel returns the call that an event begins as a step, with the writes that set it up. It is nil if no step can say that.
func (p *Player) sequel(events *recording.Decoder, e *recording.Event) *Step {
	if e == nil || !p.functions[e.Item].named || p.take(p.Side.Module.FuncType(p.functions[e.Item].index).Params, e.Values) != nil {
		return nil
	}
	step := &Step{Target: p.functions[e.Item].target, Args: slices.Clone(p.values)}
	for i, t := range p.types {
		if t.IsRef() && !isGuestObject(step.Args[i].Low) {
			step.Args[i].Low = min(step.Args[i].Low, 1)
		}
	}
	for e, err := events.Next(); err == nil && !e.Kind.Leaves(); e, err = events.Next() {
		if place, ok := p.place(wasm.ExternMemory, p.Side.Memories, e.Item); !ok || place != 0 {
			continue
		} else if e.Kind == recording.GrowMemory {
			step.Pages = uint32(e.Place)
		} else if e.Kind == recording.Write && len(step.Writes) < mostSequelWrites {
			step.Writes = append(step.Writes, Write{e.Place, merged(p.memories[p.Side.Memories[0].Index], e)})
		}
	}
	return step
}

const mostSequelWrites = 256
