package command

import (
	"cmp"
	"fmt"
	"slices"

	"wopt"
	"wopt/check"
	"wopt/wasm"
)

// optionsFor spends the deep check of --check=proof on what the proof has left. Where that is nothing, the quick check remains.
func (c *checking) optionsFor(proof *wopt.Proof) check.Options {
	o := c.options
	switch {
	case !c.proves || proof == nil:
	case len(proof.Unproved) == 0 && o.Effort == check.Deep:
		o.Effort = check.Quick
	default:
		for _, u := range proof.Unproved {
			if u.Lead != nil {
				o.Leads = append(o.Leads, u.Lead)
			}
		}
		o.Proved = func(f wasm.FuncIdx) bool {
			_, unproved := slices.BinarySearchFunc(proof.Unproved, f, func(u wopt.UnprovedFunc, f wasm.FuncIdx) int { return int(u.Index) - int(f) })
			return !unproved
		}
	}
	return o
}

// proofReport sums the proofs of all core modules.
type proofReport struct {
	Bytes        int            `json:"bytes"`
	ProvedBytes  int            `json:"provedBytes"`
	Unproved     []unprovedFunc `json:"unproved"`
	UnprovedStep string         `json:"unprovedStep,omitempty"`
}

type unprovedFunc struct {
	Module int `json:"module"`
	wopt.UnprovedFunc
}

func newProofReport(modules []wopt.ModuleResult) *proofReport {
	if len(modules) == 0 || modules[0].Proof == nil {
		return nil
	}
	r := &proofReport{Unproved: []unprovedFunc{}}
	for i, m := range modules {
		r.Bytes, r.ProvedBytes = r.Bytes+m.Proof.Bytes, r.ProvedBytes+m.Proof.ProvedBytes
		r.UnprovedStep = cmp.Or(r.UnprovedStep, m.Proof.UnprovedStep)
		for _, f := range m.Proof.Unproved {
			r.Unproved = append(r.Unproved, unprovedFunc{i, f})
		}
	}
	return r
}

// line rounds down, so that it never says more than was proved. The report of the check may be nil.
func (r *proofReport) line(tested *check.Report) string {
	if len(r.Unproved) == 0 && r.UnprovedStep != "" {
		return "the step " + r.UnprovedStep + " is not proved"
	}
	if len(r.Unproved) == 0 {
		return "proved 100% of the code"
	}
	rest := "the rest is neither proved nor tested"
	if tested != nil && tested.Verdict == check.NoDifference {
		rest = "tested the rest"
	}
	return fmt.Sprintf("proved %d%% of the code; %s", 100*int64(r.ProvedBytes)/int64(r.Bytes), rest)
}
