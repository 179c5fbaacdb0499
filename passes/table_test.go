package passes

import (
	"slices"
	"testing"

	"wopt/internal/profile"
	"wopt/passes/pass"
)

func names(steps []Pass) (all []string) {
	for _, p := range steps {
		all = append(append(all, p.Name), names(p.Then)...)
	}
	return all
}

// holds reports whether c holds in a pipeline, and whether it applies there.
func (c constraint) holds(pipeline []string) (holds, applies bool) {
	first := slices.Index(pipeline, c.first.Name)
	applies = first >= 0 && slices.Contains(pipeline, c.then.Name)
	return !applies || slices.Contains(pipeline[first:], c.then.Name), applies
}

func TestEveryPipelineMeetsTheConstraints(t *testing.T) {
	var pipelines [][]string
	for _, level := range []pass.Level{pass.O1, pass.O2, pass.O3, pass.O4, pass.Os, pass.Oz} {
		for _, s := range []pass.Settings{{}, {Compressed: true}, {Objects: true}, {Profile: new(profile.Counts)}} {
			s.Level = level
			pipelines = append(pipelines, names(Pipeline(s)))
		}
	}
	for _, c := range constraints {
		used := false
		for _, pipeline := range pipelines {
			holds, applies := c.holds(pipeline)
			if used = used || applies; !holds {
				t.Errorf("%s must come before %s, since %s: %v", c.first.Name, c.then.Name, c.reason, pipeline)
			}
		}
		if !used {
			t.Errorf("no pipeline has both %s and %s", c.first.Name, c.then.Name)
		}
		if holds, _ := c.holds([]string{c.then.Name, c.first.Name}); holds {
			t.Errorf("the constraint on %s and %s cannot fail", c.first.Name, c.then.Name)
		}
	}
}

func TestReleasedNamesStay(t *testing.T) {
	for _, name := range []string{
		"signext-lowering", "llvm-memory-copy-fill-lowering", "llvm-nontrapping-fptoint-lowering", "sweep", "globals", "dedup",
		"number", "pack", "merge", "pool", "match-locals", "order", "outline", "signatures", "count-calls", "tails", "forward",
		"reread", "recompute", "bounds", "cleanup", "direct", "dispatch", "thread", "machines", "inline", "results",
		"return-results", "resume", "unroll", "twins", "throws", "simplify", "sccp", "narrow", "selects", "sink", "divide", "shorten",
	} {
		if _, ok := ByName(name); !ok {
			t.Errorf("no pass is called %s", name)
		}
	}
}
