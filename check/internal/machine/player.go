package machine

import (
	"iter"
	"slices"

	"wopt/check/internal/engine"
	"wopt/check/internal/harness"
	"wopt/check/internal/link"
	"wopt/check/internal/seeded"
	"wopt/check/internal/wasi"
	"wopt/internal/format/recording"
	"wopt/wasm"
)

// Player has a machine's host do what a recorded one did. It is shown each event
// with Apply, but for those by which the module leaves: for one of them, the
// guest is Run to its next Crossing, and the event is then shown to Learn.
type Player struct {
	*Machine
	Crossing
	// Depth is how many frames are on the stack before the next Call.
	Depth uint32

	running Caller
	calls   int
	linked  bool // the events that Side stands for have passed
	references

	entry   recording.Kind // by which the guest is to get control
	f       wasm.FuncIdx
	values  []seeded.Value // to give it
	types   []wasm.ValType
	status  int32 // of an answer: what to throw
	current *thread
	open    []*thread // that wait for an answer
	idle    []*thread
	started *thread // runs the start function
	paused  bool
	failure error
}

// Crossing is how the guest last left.
type Crossing struct {
	// Outcome has the arguments of a call to the host, whose End is Stopped.
	Outcome
	// Fuel is what the guest has burnt since it got control.
	Fuel uint64

	callee int32
	slot   uint32         // of a foreign callee
	raw    []seeded.Value // Values, as the engine numbers references
	state  uint64
}

// Same reports whether a host could not tell the last crossings of two players apart.
func (p *Player) Same(other *Player) bool {
	return p.Equal(other.Outcome) && p.state == other.state && p.calleeHash() == other.calleeHash()
}

func (p *Player) calleeHash() uint64 {
	if p.End != Stopped {
		return 0
	}
	return seeded.Mix(p.imports[p.callee].hash, uint64(p.slot))
}

// Ended reports whether the guest reached a crossing, and did not run out of stack.
func (c *Crossing) Ended() bool { return c.End != Overflowed }

// Did says in words how the guest left.
func (p *Player) Did() string {
	if p.End == Stopped {
		return p.describeCall(p.callee, p.Values)
	}
	return p.Describe(p.Outcome)
}

// thread is a coroutine that makes calls into the guest. A host may answer the calls out in any order.
type thread struct {
	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
	caller Caller
	callee int32 // that it waits for
}

// Caller is a recorded call into the module.
type Caller struct {
	Number int // counts an instance's Call events from one; zero for instantiation
	Label  uint64
}

// Play makes an instance that has not started, for a recording to be played to. The player must be closed.
func (m *Machine) Play(world *wasi.World) (*Player, error) {
	if err := m.instantiate(world); err != nil {
		return nil, err
	}
	m.step, m.visibility = &Step{}, link.Imported
	p := &Player{Machine: m}
	m.player = p
	return p, p.linkReferences()
}

// Close unwinds the calls that are still open, and gives the machine its mock host back.
func (p *Player) Close() {
	if p.current != nil {
		p.open = append(p.open, p.current)
	}
	for _, t := range slices.Backward(slices.Concat(p.idle, p.open)) {
		t.stop()
	}
	p.current, p.open, p.idle, p.player = nil, nil, nil, nil
}

// IsIdle reports whether no call into the module is in progress.
func (p *Player) IsIdle() bool { return p.current == nil && len(p.open) == 0 }

// Running returns the call into the module that ran last.
func (p *Player) Running() Caller { return p.running }

// Unplayable says why a machine cannot do as a recording says.
type Unplayable string

func (u Unplayable) Error() string { return string(u) }

const errUnfit = Unplayable("the recording does not fit the module")

// Apply does what the host did in an event.
func (p *Player) Apply(e *recording.Event) (err error) {
	switch p.watchHost(e); e.Kind {
	case recording.Start, recording.Call:
		return p.prepareCall(e)
	case recording.Answer, recording.Throw:
		return p.prepareAnswer(e)
	case recording.Abandon:
		if len(p.open) == 0 {
			return errUnfit
		}
		t := p.open[len(p.open)-1]
		p.current, p.open, p.entry = t, p.open[:len(p.open)-1], recording.Abandon
		t.resume()
		p.current, p.idle = nil, append(p.idle, t)
		return p.failure
	}
	return p.change(e)
}

func (p *Player) prepareCall(e *recording.Event) (err error) {
	if len(p.idle) == 0 {
		p.idle = append(p.idle, p.newThread())
	}
	p.current, p.idle, p.entry = p.idle[len(p.idle)-1], p.idle[:len(p.idle)-1], e.Kind
	if p.Fuel = 0; e.Kind == recording.Start {
		p.f, p.values, p.started, p.current.caller = p.Side.Module.Start, nil, p.current, Caller{}
		return nil
	}
	p.calls++
	p.current.caller = Caller{p.calls, e.Item}
	f, ok := p.functions[e.Item]
	if !ok {
		return errUnfit
	}
	p.f = f.index
	return p.take(p.Side.Module.FuncType(p.f).Params, e.Values)
}

func (p *Player) prepareAnswer(e *recording.Event) error {
	at := len(p.open) - 1 - int(e.Item)
	if at < 0 {
		return errUnfit
	}
	if e.Item > 0 && p.config.Nests {
		return Unplayable("suspended calls went on in another order than they stopped in, which only wazero can replay")
	}
	p.current, p.entry, p.Fuel, p.status = p.open[at], e.Kind, 0, 0
	p.open = slices.Delete(p.open, at, at+1)
	if e.Kind == recording.Answer {
		return p.take(p.imports[p.current.callee].typ.Results, e.Values)
	}
	if !p.config.Exceptions {
		return errUnfit
	}
	tag := p.tagPlace(e.Place)
	if p.status = int32(tag + 1); tag >= len(p.Side.Tags) {
		return p.take(nil, nil)
	}
	return p.take(p.payload(tag), e.Values)
}

// tagPlace returns the place in Side.Tags of a recorded tag, or one of the two after them.
func (p *Player) tagPlace(tag uint64) int {
	if tag == recording.PrivateTag {
		return len(p.Side.Tags) + 1
	}
	if place, ok := p.place(wasm.ExternTag, p.Side.Tags, tag-recording.FirstTag); ok {
		return place
	}
	return len(p.Side.Tags)
}

func (p *Player) newThread() *thread {
	t := new(thread)
	t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
		for t.yield = yield; ; {
			switch source, isStart := p.Side.Module, p.entry == recording.Start; {
			case isStart && p.Side.Overflows != 0:
				p.Outcome = p.trapped(engine.Trap(p.Side.Overflows))
			case isStart && !source.HasStart:
				p.Outcome = Outcome{}
			default:
				outcome, err := p.invokeRaw(p.f, p.values, p.Depth)
				if p.failure = err; outcome.End != Stopped {
					p.Outcome = outcome
				}
			}
			if !yield(struct{}{}) {
				return
			}
		}
	})
	return t
}

// answer is the engine's Host, on the current thread.
func (p *Player) answer(code int32) (int32, error) {
	t := p.current
	if code == harness.CodeRefuel {
		for p.fuel == 0 {
			if p.paused = true; !t.yield(struct{}{}) {
				return 0, errStop
			}
		}
		return p.refuel()
	}
	params := p.imports[code].typ.Params
	p.Outcome, p.callee, p.slot, t.callee = Outcome{End: Stopped, Values: p.collect(params), types: params}, code, 0, code
	if int(code) >= len(p.Side.ImportKeys) {
		p.slot = little.Uint32(p.flags()[harness.CalledSlot:])
	}
	if !t.yield(struct{}{}) || p.entry == recording.Abandon {
		return 0, errStop
	}
	p.post(p.types, p.values)
	return p.status, nil
}

// Run lets the guest burn some fuel, and reports whether it has reached a crossing. If not, it can be run on.
func (p *Player) Run(fuel uint64) (crossed bool, err error) {
	t := p.current
	if t == nil {
		return false, errUnfit
	}
	// Some fuel is handed over at once, which saves a short run from asking for it.
	held := uint64(0)
	if !p.paused {
		held = min(fuel, fuelSlice)
		p.instance.Write(0, p.Layout.Flags+harness.FuelLeft, little.AppendUint32(p.scratch[:0], uint32(held)))
	}
	p.fuel, p.paused, p.running = fuel-held, false, t.caller
	t.resume()
	burnt := fuel - p.fuel
	if p.failure != nil {
		return false, p.failure
	}
	if !p.paused {
		burnt -= min(burnt, uint64(max(0, int32(little.Uint32(p.flags()[harness.FuelLeft:])))))
	}
	if p.Fuel, p.burnt = p.Fuel+burnt, p.burnt+burnt; p.paused {
		return false, nil
	}
	return true, p.cross(t)
}

// cross takes stock once the guest has left.
func (p *Player) cross(t *thread) (err error) {
	if p.current = nil; p.End == Stopped {
		p.open = append(p.open, t)
	} else if p.idle = append(p.idle, t); t == p.started {
		if p.started = nil; p.End == Returned {
			p.visibility = link.Exported
		}
	}
	for _, id := range p.forgotten {
		p.instance.Forget(id)
	}
	p.forgotten = p.forgotten[:0]
	p.cost += p.config.CrossingCost
	p.raw = append(p.raw[:0], p.Values...)
	p.canonical(p.Outcome.types, p.Values)
	p.state, err = p.digest()
	return err
}
