package fuzz

import (
	"fmt"
	"maps"
	"sync"

	"wopt"
	"wopt/check"
)

// Stats adds up what a run did. It is safe for concurrent use.
type Stats struct {
	mu     sync.Mutex
	totals Totals
}

// Totals is a run's figures so far.
type Totals struct {
	Modules, Failed, Bytes int
	Runs                   int // of the optimizer
	Verdicts               [check.Different + 1]int
	Calls, Trapped, Void   int // those that were compared; the traps among them; and those that broke an assumption
	Pauses                 int
	Blocks, BlocksReached  int
	// Fired says how often each rule or rewrite fired.
	Fired map[string]int
}

// Totals returns the figures so far.
func (s *Stats) Totals() Totals {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.totals
	t.Fired = maps.Clone(t.Fired)
	return t
}

func (s *Stats) addModule(size int, failed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.totals.Modules++
	s.totals.Bytes += size
	if failed {
		s.totals.Failed++
	}
}

func (s *Stats) addRun(r *wopt.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.totals.Runs++
	if s.totals.Fired == nil {
		s.totals.Fired = map[string]int{}
	}
	for name, n := range r.Counts {
		s.totals.Fired[name] += n
	}
}

func (s *Stats) addCheck(r *check.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.totals.Verdicts[r.Verdict]++
	s.totals.Calls += r.Calls
	s.totals.Trapped += r.Trapped
	s.totals.Void += r.Unfinished.BrokeAssumption
	s.totals.Pauses += r.Pauses
	s.totals.Blocks += r.Reached.TotalBlocks
	s.totals.BlocksReached += r.Reached.Blocks
}

// String sums the run up in three lines.
func (t Totals) String() string {
	return fmt.Sprintf("%d modules of %d bytes on average, %d optimizer runs, %d kinds of rewrite fired, %d modules failed\n"+
		"distinct outputs: %d with no difference found in %d calls that reached %d%% of blocks, %d different, %d inconclusive, %d not checked\n"+
		"%d of those calls trapped, and %d more broke an assumption; %d pauses",
		t.Modules, t.Bytes/max(1, t.Modules), t.Runs, len(t.Fired), t.Failed,
		t.Verdicts[check.NoDifference], t.Calls, 100*t.BlocksReached/max(1, t.Blocks),
		t.Verdicts[check.Different], t.Verdicts[check.Inconclusive], t.Verdicts[check.NotChecked], t.Trapped, t.Void, t.Pauses)
}
