package check

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"wopt/check/internal/machine"
	"wopt/internal/format/recording"
	"wopt/wasm"
)

// stop is why a replay went no further.
type stop uint8

const (
	atEnd      stop = iota
	parted          // the first module did not do what was recorded
	unplayable      // the machine could not
	differed
	exhausted // a side ran out of stack
	outOfFuel // the first module did, between two crossings
	void      // the first module or its host broke an assumption
	cutOff    // the replay's own limits were reached
)

// replay is one recorded instance on one rig. The sides keep step from crossing
// to crossing, so nothing is kept that would grow with its length.
type replay struct {
	*session
	*take
	rig *rig

	mostFuel        uint64
	fuelPerCrossing uint64 // adds to mostFuel
	mostCrossings   int    // zero for no limit
	deepCall        int    // the call, if not zero, that starts with most of the stack taken

	players    []*machine.Player
	stop       stop
	reason     string // unless it is atEnd or cutOff
	difference *Difference
	deep       int // the side that ran out of stack
	caller     machine.Caller
	starts     starts
	breach

	fuel                                 uint64 // of the first side
	crossings, calls, hostCalls, trapped int
}

func (s *session) newReplay(t *take, r *rig) *replay {
	return &replay{session: s, take: t, rig: r, mostFuel: math.MaxUint64}
}

func (r *replay) play() (err error) {
	for _, m := range r.rig.sides {
		if m == nil {
			continue
		}
		p, failure := m.Play(r.world)
		if err = cmp.Or(err, failure); p != nil {
			defer p.Close()
			r.players = append(r.players, p)
		}
	}
	for events, compared := r.Events(), 0; err == nil && r.stop == atEnd; {
		e, failure := events.Next()
		switch {
		case errors.Is(failure, io.EOF):
			r.calls = compared // the host may have been killed in the last
			return nil
		case failure != nil:
			return fmt.Errorf("%s: %w", r.name, failure)
		case e.Kind.Leaves():
			compared, err = r.calls, r.cross(e)
		default:
			err = r.apply(e)
		}
	}
	if cannot, ok := errors.AsType[machine.Unplayable](err); ok {
		r.stop, r.reason = unplayable, fmt.Sprintf("%s cannot be replayed past %s: %s", r.name, r.subject(), cannot)
	} else if err != nil {
		return cannotRun{fmt.Errorf("the engine failed: %w", err)}
	}
	return nil
}

func (r *replay) apply(e *recording.Event) error {
	if first := r.players[sideA]; e.Kind == recording.Call {
		if first.IsIdle() {
			r.starts.begin(r.calls, e.Item, r.work())
		}
		if r.calls++; r.calls%1024 == 1 {
			r.progress("replaying", r.calls, r.Instance.Calls)
		}
		if first.Depth = 0; r.calls == r.deepCall {
			first.Depth = r.mostOfTheStack()
		}
	}
	for _, p := range r.players {
		if err := p.Apply(e); err != nil {
			return err
		}
	}
	return nil
}

// work returns what it takes one side to come this far, in fuel.
func (r *replay) work() uint64 { return r.fuel + uint64(r.crossings)*r.crossingCost() }

// cross runs the sides until they leave, as the module did in an event.
func (r *replay) cross(e *recording.Event) error {
	ended, err := r.run()
	if err != nil || r.stop != atEnd {
		return err
	}
	a, b := r.players[sideA], r.players[len(r.players)-1]
	r.crossings++
	switch {
	case r.add(a.TakeBroken()):
		r.stop = void
	case !a.Ended():
		r.runsOutOfStack(sideA)
	case !a.Learn(e):
		r.stop, r.reason = parted, fmt.Sprintf("the first module parted from %s in %s: it %s, where it was recorded to %s", r.name, r.subject(), a.Did(), r.recorded(e))
	case !ended:
		r.differ(&Difference{Kind: InTermination, Where: "whether " + r.place() + " goes on", A: a.Did(), B: "runs out of fuel"})
	case !b.Ended():
		r.runsOutOfStack(sideB)
	case a != b && !a.Same(b):
		r.differ(r.contrast(a, b))
	case a != b && !b.Learn(e):
		return errors.New("the sides agree with each other, but not on the recording")
	default:
		r.tally(e)
	}
	return r.ctx.Err()
}

func (r *replay) tally(e *recording.Event) {
	if e.Kind == recording.Import || e.Kind == recording.Indirect {
		r.hostCalls++
	} else if r.players[sideA].End == machine.Trapped {
		r.trapped++
	}
	if r.crossings == r.mostCrossings {
		r.stop = cutOff
	}
}

// run takes the sides to their next crossing, and reports whether the second got there.
func (r *replay) run() (bool, error) {
	// Most runs are short, and are over before a second thread could start.
	const firstTurn, turn = 1 << 20, 1 << 25
	a, b := r.players[sideA], r.players[len(r.players)-1]
	crossed := [2]bool{sideB: a == b}
	for fuel, burnt := uint64(firstTurn), uint64(0); ; fuel, burnt = turn, max(a.Fuel, b.Fuel) {
		if r.fuel+burnt > r.mostFuel+uint64(r.crossings)*r.fuelPerCrossing {
			r.stop = cutOff
			return false, nil
		}
		err := both(!crossed[sideA] && !crossed[sideB] && (fuel == turn || r.Engine == Node), func(side int) (err error) {
			if !crossed[side] {
				crossed[side], err = r.players[side].Run(min(fuel, r.budget.segment))
			}
			return err
		})
		r.caller = a.Running()
		switch {
		case err != nil:
			return false, err
		case crossed[sideA] && (crossed[sideB] || !a.Ended() || b.Fuel > max(a.Fuel*slackFactor, leastSlack)):
			r.fuel += a.Fuel
			return crossed[sideB], nil
		case !crossed[sideA] && a.Fuel >= r.budget.segment:
			r.stop, r.reason = outOfFuel, r.place()+" ran out of fuel; --fuel gives it more"
			return false, nil
		}
	}
}

func (r *replay) runsOutOfStack(side int) {
	r.stop, r.deep, r.reason = exhausted, side, fmt.Sprintf("the %s module ran out of stack in %s", sideNames[side], r.place())
	if !r.rig.compiled && r.Engine != Node {
		r.reason += "; wazero's interpreter has little, so try --engine=node"
	}
}

func (r *replay) differ(d *Difference) {
	d.Repeat = &Scenario{Version: ScenarioVersion}
	if r.stop, r.difference = differed, d; r.excuses() {
		r.stop = void
	}
}

func (r *replay) contrast(a, b *machine.Player) *Difference {
	d := &Difference{Kind: InOutcome, Where: "how " + r.place() + " ends", A: a.Did(), B: b.Did()}
	when := "after " + r.place()
	if a.End == machine.Stopped || b.End == machine.Stopped {
		d.Kind, d.Where, when = InHostCall, fmt.Sprintf("host call %d, made by %s", r.hostCalls+1, r.place()), "when "+r.place()+" "+d.A
	}
	if d.A == d.B {
		d.inState(machine.Contrast(a.Machine, b.Machine), when)
	}
	return d
}

// subject names the call into the module that ran last.
func (r *replay) subject() string {
	if r.caller.Number == 0 {
		return "instantiation"
	}
	name := "a function that the module handed over"
	if target, ok := r.players[sideA].Target(r.caller.Label); ok {
		name = r.storedTarget(r.players[sideA].Side, target).target()
	}
	return fmt.Sprintf("call %d (%s)", r.caller.Number, name)
}

func (r *replay) place() string { return r.subject() + " of " + r.name }

// recorded says in words how the module left in an event.
func (r *replay) recorded(e *recording.Event) string {
	var words []string
	for _, v := range e.Values {
		if v.Kind == recording.Number {
			words = append(words, fmt.Sprintf("%#x", v.Bits))
		} else {
			words = append(words, "a reference")
		}
	}
	values := strings.Join(words, ", ")
	switch {
	case e.Kind == recording.Import && e.Item < uint64(r.a.NumImports(wasm.FuncSpace)):
		from := r.a.Funcs[e.Item].Import
		return fmt.Sprintf("call %q(%s)", from.Module+"."+from.Name, values)
	case e.Kind == recording.Indirect:
		return fmt.Sprintf("call slot %d(%s)", e.Place, values)
	case e.Kind == recording.Return:
		return strings.TrimSpace("return " + values)
	case e.Kind == recording.Threw:
		return "throw"
	}
	return "trap"
}
