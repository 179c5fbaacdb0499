package driver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"wopt/internal/limit"
	"wopt/internal/profile"
	"wopt/internal/prove"
	"wopt/passes/pass"
)

// maxAttempts bounds the runs of the pipeline on one module. Passes ask before
// they grow something, so a second is needed only where an estimate was wrong.
const maxAttempts = 3

// caution is what earlier attempts have learned.
type caution struct {
	held   selection   // functions that wopt's own passes over SSA must leave alone
	undone []string    // passes over the module that were not proved
	limits pass.Limits // what to tell the passes, in place of the true limits
}

// told returns the limits that the passes are told.
func (p *pipeline) told() pass.Limits {
	limits := maps.Clone(p.guard.Limits)
	maps.Copy(limits, p.caution.limits)
	return limits
}

// transformWithinLimits is transform, repeated while it takes the module past a limit. The second
// attempt tells the passes half that limit, and the third also keeps the functions at fault from them.
// It returns false if that does not help, and the input should stand.
func (r *run) transformWithinLimits(out *Module, counts *profile.Counts) (ok bool, err error) {
	caution := caution{held: make(selection, len(out.Module.Funcs)), limits: pass.Limits{}}
	for attempt, spare := 1, maxAttempts; ; attempt++ {
		p, err := r.transform(out, counts, caution)
		if err != nil {
			return false, err
		}
		var breaches []limit.Breach
		if p.unproved != "" {
			if slices.Contains(caution.undone, p.unproved) {
				return false, ProofError("the step " + p.unproved + " is not proved, and cannot be left out")
			}
			caution.undone, attempt = append(caution.undone, p.unproved), attempt-1
		} else if len(p.unlowered) == 0 {
			breaches = p.guard.Breaches(p.m)
		}
		for _, origin := range p.unlowered {
			caution.held.add(origin)
		}
		// To hold one function changes its callers, whose lowering may then be the one that is not proved.
		if r.RequireProof && len(p.unlowered) > 0 && spare > 0 {
			spare, attempt = spare-1, attempt-1
		}
		for _, b := range breaches {
			if caution.limits[b.Limit] = b.Max / 2; b.Func != nil && attempt > 1 {
				caution.held.add(b.Func.Origin)
			}
		}
		if len(breaches) == 0 && !p.abandoned() || attempt == maxAttempts {
			r.record(out, p)
			return r.settle(out, p, breaches)
		}
		if out.Module, err = r.decode(out.Input); err == nil && r.locations != nil {
			err = r.locations.Place(out.Module)
		}
		if err != nil {
			return false, err
		}
	}
}

func (r *run) record(out *Module, p *pipeline) {
	if out.Fallbacks = p.fallbacks; p.prover != nil {
		out.Proof, out.Doubted = p.prover.Status(), p.doubted
	}
	r.noteAsyncify(out, p.asyncify)
	r.result.Times.add(p.times...)
	for name, n := range p.c.Counts() {
		r.result.Counts[name] += n
	}
}

// settle decides what becomes of a last attempt that is still past a limit.
func (r *run) settle(out *Module, p *pipeline, breaches []limit.Breach) (ok bool, err error) {
	mustChange := r.mustChange(out.Features)
	if i := slices.IndexFunc(out.Proof, func(s prove.Status) bool { return !s.Proved() }); r.RequireProof && i >= 0 {
		return false, ProofError(fmt.Sprintf("the step %s on %s is not proved, and cannot be undone: %s", out.Proof[i].Pass, describe(&p.m.Funcs[i]), out.Proof[i].Reason))
	}
	if r.RequireProof && p.unloweredName != "" && r.Lower&out.Features != 0 {
		return false, ProofError("the lowering of " + p.unloweredName + " is not proved, and cannot be undone")
	}
	if missed := cmp.Or(p.missed, p.unloweredName); mustChange && missed != "" {
		return false, OptionError(missed + " is too large for SSA form, so a plugin, Asyncify or a translation to exnref cannot be applied to it")
	}
	if len(p.unlowered) > 0 {
		cause := " is too large for SSA form"
		if r.RequireProof {
			cause += ", or its lowering is not proved"
		}
		r.note("the code stays as it was, since " + p.unloweredName + cause)
		return false, nil
	}
	if err := r.refuse(breaches); err != nil || len(breaches) == 0 {
		return true, err
	}
	if mustChange {
		r.note("some hosts that take the input will refuse the output: " + explain(breaches[0]))
	} else {
		r.note("the code stays as it was, since some hosts would refuse the output: " + explain(breaches[0]) + "; --limit lifts that")
	}
	return mustChange, nil
}

// refuse returns an error if one of the breaches rules out any output.
func (r *run) refuse(breaches []limit.Breach) error {
	for _, b := range breaches {
		if b.User {
			return LimitError(explain(b))
		}
		if b.Web {
			return &Fault{Pass: "the output's validation", Message: "browsers would refuse it: " + explain(b)}
		}
	}
	return nil
}

func explain(b limit.Breach) string {
	subject := "the module"
	if b.Func != nil {
		subject = describe(b.Func)
	}
	return fmt.Sprintf("%s has %v=%d, and the limit is %d", subject, b.Limit, b.Value, b.Max)
}
