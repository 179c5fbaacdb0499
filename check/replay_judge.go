package check

import (
	"cmp"
	"slices"

	"wopt/check/internal/engine"
	"wopt/check/internal/machine"
	"wopt/internal/format/recording"
)

// replayAll replays each recorded instance on both modules.
func (s *session) replayAll() error {
	return s.eachTake(func(t *take) error {
		r, err := s.replayFaithfully(t)
		if err == nil && r.stop == differed && r.rig.compiled {
			r, err = s.confirmReplay(r)
		}
		if err == nil && r.stop == exhausted && r.deep == sideB {
			err = s.judgeDepth(r)
		}
		if err != nil {
			return err
		}
		return s.settleReplay(r)
	})
}

// replayFaithfully lets NaNs keep the engine's bits if the workload depends on them.
// The modules may then rightly differ, so a difference proves nothing.
func (s *session) replayFaithfully(t *take) (*replay, error) {
	r, err := s.replayQuickly(t, rigKey{variant: t.variant})
	if err != nil || r.stop != parted || !r.rig.sides[sideA].MakesNaNs {
		return r, err
	}
	raw, err := s.replayQuickly(t, rigKey{variant: t.variant, rawNaNs: true})
	if err == nil && raw.stop == parted && s.mayTurnToNode() {
		return nil, errNeedsNode // which probably made the NaNs of the recording
	}
	if err != nil || raw.crossings <= r.crossings && raw.stop != atEnd && raw.stop != differed {
		return r, err
	}
	if raw.starts = r.starts; raw.stop == differed {
		raw.stop, raw.reason = parted, "the workload depends on the bits of a NaN, in which the modules may rightly differ; from there on they do, in "+raw.difference.Where
	}
	return raw, nil
}

// replayQuickly goes over to wazero's compiler or else to Node, which have more speed and a far deeper stack, if that is needed.
func (s *session) replayQuickly(t *take, key rigKey) (*replay, error) {
	if _, err := s.instrumented(t.variant); err != nil {
		return nil, err
	}
	mayCompile := s.mayCompile(t.variant)
	if _, ready := s.rigs[key.inCompiler()]; ready {
		key.compiled = true
	}
	mayTurn := !mayCompile && s.mayTurnToNode()
	r, err := s.replayOn(t, key, func(r *replay) {
		if mayCompile && !key.compiled {
			r.mostFuel = s.budget.compilesReplay
		} else if mayTurn {
			r.mostFuel, r.fuelPerCrossing = s.budget.leavesWazero, 2*nodeCrossingCost
		}
	})
	switch {
	case err != nil || key.compiled || r.stop != cutOff && r.stop != exhausted:
	case mayCompile:
		return s.replayOn(t, key.inCompiler(), nil)
	case mayTurn:
		return nil, errNeedsNode
	}
	return r, err
}

func (s *session) mayTurnToNode() bool {
	reorders := func(r *Recording) bool {
		return slices.ContainsFunc(r.file.Instances, func(in recording.Instance) bool { return in.Reorders })
	}
	return s.picksEngine && s.Engine == Wazero && engine.HasNode() && !slices.ContainsFunc(s.Recordings, reorders)
}

// replayOn plays an instance on a rig, and notes the code that it reaches. Adjust may be nil.
func (s *session) replayOn(t *take, key rigKey, adjust func(*replay)) (*replay, error) {
	rig, err := s.rig(key)
	if err != nil {
		return nil, err
	}
	r := s.newReplay(t, rig)
	if adjust != nil {
		adjust(r)
	}
	if err = r.play(); err == nil && r.stop != cutOff {
		r.collect()
	}
	return r, err
}

// collect takes what the rig has counted.
func (r *replay) collect() {
	r.rig.each(func(m *machine.Machine) { m.TakeCost() })
	if b := r.rig.sides[sideB]; b != nil && b.HasCoverage {
		b.TakeCoverage(func(block uint32) { r.reached[block], r.compared[block] = true, r.compared[block] || r.stop == atEnd })
	}
}

// confirmReplay plays as far as a difference in the interpreter. It returns the replay to believe.
func (s *session) confirmReplay(found *replay) (*replay, error) {
	// The recording already vouches for the first module's run, so this is worth less of a wait.
	if found.fuel+found.players[sideB].Fuel > confirmFuel/10 {
		s.note(unconfirmed)
		return found, nil
	}
	s.progress(confirming, 0, 1)
	defer s.progress(confirming, 1, 1)
	r, err := s.replayOn(found.take, rigKey{variant: found.variant, lean: true}, func(r *replay) { r.mostCrossings = found.crossings })
	switch {
	case err != nil || r.stop == differed || r.stop == void:
		return r, err
	case r.stop != cutOff:
		s.note(unconfirmed)
		return found, nil
	}
	s.note(refuted)
	return s.replayOn(found.take, rigKey{variant: found.variant}, nil)
}

// judgeDepth makes a difference of the second module's overflow, if the first gets by with a tenth of the stack.
func (s *session) judgeDepth(found *replay) error {
	if found.rig.rawNaNs || found.caller.Number == 0 {
		return nil
	}
	r, err := s.replayOn(found.take, rigKey{variant: found.variant}, func(r *replay) {
		r.rig = &rig{rigKey: r.rig.rigKey, sides: [2]*machine.Machine{r.rig.sides[sideA]}}
		r.mostCrossings, r.deepCall = found.crossings, found.caller.Number
	})
	if err == nil && r.stop == cutOff {
		found.differ(&Difference{Kind: InTermination, Where: "whether " + found.place() + " goes on", A: r.players[sideA].Did(), B: "overflows the stack"})
	}
	return err
}

// settleReplay adds a replay to the report.
func (s *session) settleReplay(r *replay) error {
	report := s.report
	report.Replayed = cmp.Or(report.Replayed, &Replayed{})
	report.Replayed.Calls += r.calls
	report.Calls, report.HostCalls, report.Trapped = report.Calls+r.calls, report.HostCalls+r.hostCalls, report.Trapped+r.trapped
	s.keepStarts(r)
	switch r.stop {
	case atEnd:
		report.Replayed.Instances++
		s.instantiated = true
	case differed:
		report.Difference = r.difference
		return errFound
	case void:
		r.reason = s.warnOfBreach(r.place(), r.broken)
		fallthrough
	default:
		if report.Replayed.Unfinished++; s.parting == "" {
			s.parting = r.reason
		}
	}
	return nil
}
