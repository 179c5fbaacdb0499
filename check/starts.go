package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"wopt/check/internal/link"
	"wopt/check/internal/machine"
	"wopt/check/internal/seeded"
	"wopt/check/internal/wasi"
	"wopt/wasm"
)

// start is a recorded state from which calls are generated. The good ones come
// just before a call that does much, since small changes to that reach the code near it.
type start struct {
	*take
	calls  int    // recorded ones before it
	label  uint64 // of the function called next
	before uint64 // the work that it takes to get there
	weight uint64 // the work of the next call
}

// starts finds, in one replay, the state before the heaviest call of each function.
type starts struct {
	last     *start
	heaviest map[uint64]start
}

// begin is told of each call that is made while no other is in progress.
func (s *starts) begin(calls int, label, work uint64) {
	s.end(work)
	s.last = cmp.Or(s.last, new(start))
	*s.last = start{calls: calls, label: label, before: work}
}

func (s *starts) end(work uint64) {
	if s.heaviest == nil {
		s.heaviest = map[uint64]start{}
	}
	// A later state costs more to get to, so it must be clearly better.
	if s.last != nil && work-s.last.before > 2*s.heaviest[s.last.label].weight {
		s.last.weight = work - s.last.before
		s.heaviest[s.last.label] = *s.last
	}
}

// keepStarts adds those of a replay to the session's, of which the heaviest few that are within reach stay.
func (s *session) keepStarts(r *replay) {
	if r.stop == atEnd && !r.rig.rawNaNs {
		r.starts.end(r.work())
	}
	for _, found := range r.starts.heaviest {
		if found.take = r.take; found.before < s.budget.reach {
			s.starts = append(s.starts, found)
		}
	}
	slices.SortFunc(s.starts, func(a, b start) int { return cmp.Or(cmp.Compare(b.weight, a.weight), a.compare(b)) })
	seen := map[uint64]bool{}
	s.starts = slices.DeleteFunc(s.starts, func(at start) bool {
		repeated := seen[at.label]
		seen[at.label] = true
		return repeated || len(seen) > s.budget.starts
	})
}

// compare orders states as they were recorded.
func (a start) compare(b start) int {
	return cmp.Or(cmp.Compare(a.stored.Recording, b.stored.Recording), cmp.Compare(a.stored.Instance, b.stored.Instance), cmp.Compare(a.calls, b.calls))
}

// trial returns one with no calls that begins in the state.
func (a start) trial(world *wasi.World) trial {
	from := a.stored
	from.Calls = a.calls
	return trial{variant: a.variant, world: world, from: machine.Moment{Instance: a.Instance, Calls: a.calls}, stored: &from}
}

// exploreStarts generates calls from recorded states. In a deep check it then
// runs the functions that the workload goes on to call, on the arguments that it gives them.
func (s *session) exploreStarts() error {
	slices.SortFunc(s.starts, start.compare)
	for i, at := range s.starts {
		base := at.trial(s.world)
		e, err := s.newExplorer(base, seeded.Mix(uint64(link.FirstRecorded), uint64(i)))
		if err == nil {
			e.initializer = nil // which the workload has called
			err = e.explore(max(1, s.budget.calls/len(s.starts)), s.budget.explore/uint64(len(s.starts)), i*s.budget.calls/len(s.starts))
		}
		if err == nil && s.Effort == Deep {
			until := at.Instance.Calls
			if i+1 < len(s.starts) && s.starts[i+1].Instance == at.Instance {
				until = s.starts[i+1].calls
			}
			err = s.exploreRecordedFunctions(base, until)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// exploreRecordedFunctions captures the states in which functions are entered, up to a recorded call, and runs them from there.
func (s *session) exploreRecordedFunctions(base trial, until int) error {
	g, err := s.attempt(base, nil)
	if err != nil || g.unfinished != 0 {
		return err
	}
	defer s.watcher.forget()
	a := g.sides[sideA]
	err = a.Rehearse(base.world, base.boot(machine.Limits{Fuel: s.budget.long}), until, s.watcher.masks[sideA], func(f wasm.FuncIdx, args []seeded.Value) bool {
		s.watcher.capture(a, f, args)
		return s.watcher.masks[sideA][f]&toCapture != 0
	})
	if _, stopped := errors.AsType[machine.Unplayable](err); err != nil && !stopped {
		return cannotRun{fmt.Errorf("the engine failed: %w", err)}
	}
	return s.probeFunctions(base, func(f wasm.FuncIdx) bool { return len(s.watcher.captured[s.b.Funcs[f].Origin.Index]) > 0 })
}
