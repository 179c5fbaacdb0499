// Package check runs two WebAssembly modules on the same inputs and reports
// whether they behaved differently. It replays recordings of real hosts, and
// needs none: every import can be mocked, and WASI is simulated in memory.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"wopt/check/internal/engine"
	"wopt/check/internal/link"
	"wopt/internal/assume"
	"wopt/internal/format/recording"
	"wopt/wasm"
)

// Compare checks the binary modules a and b against each other. A difference
// is a verdict, not an error: an error means bad input or a cancelled context.
func Compare(ctx context.Context, a, b []byte, o Options) (*Report, error) {
	first, err := wasm.Decode(a)
	if err != nil {
		return nil, fmt.Errorf("the first module: %w", err)
	}
	second, err := wasm.Decode(b)
	if err != nil {
		return nil, fmt.Errorf("the second module: %w", err)
	}
	if o.Effort == Deep {
		return nil, errors.New("a deep check needs to know where each function came from; use CompareModules")
	}
	if err := recordingsFit(o.Recordings, a); err != nil {
		return nil, err
	}
	return CompareModules(ctx, first, second, o)
}

// CompareModules is Compare for modules that are already decoded. It changes neither.
// It cannot tell a recording of another module, which Recording.Fits can, from one that it parts from.
func CompareModules(ctx context.Context, a, b *wasm.Module, o Options) (*Report, error) {
	if o.Asyncify != nil {
		return compareAsyncified(o, func(o Options) (*Report, error) { return compareOnce(ctx, a, b, o) })
	}
	return compareOnce(ctx, a, b, o)
}

func compareOnce(ctx context.Context, a, b *wasm.Module, o Options) (*Report, error) {
	featuresA, err := wasm.Validate(a)
	if err != nil {
		return nil, fmt.Errorf("the first module: %w", err)
	}
	featuresB, err := wasm.Validate(b)
	if err != nil {
		return nil, fmt.Errorf("the second module: %w", err)
	}
	o.Optimized = o.Optimized || o.Effort == Deep
	first, second := o.Changes.undo(a, b)
	s := newSession(ctx, first, second, featuresA|featuresB, o)
	s.recordedExports = a.Exports
	defer s.close()
	if err = s.run(); errors.Is(err, errNeedsNode) {
		o.Engine = Node
		return compareOnce(ctx, a, b, o)
	}
	if cannot, ok := errors.AsType[cannotRun](err); ok && ctx.Err() == nil {
		s.report.Verdict, s.report.Reason = NotChecked, cannot.Error()
		return s.report, nil
	}
	if err != nil && !errors.Is(err, errFound) || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	s.conclude()
	return s.report, nil
}

// cannotRun is a limit of the engine or of the mock host, not a fault in the input.
type cannotRun struct{ error }

// errFound ends a session whose report holds a difference.
var errFound = errors.New("found a difference")

// errNeedsNode ends a session that may pick its engine, and has found that wazero will not do.
var errNeedsNode = errors.New("the replay needs Node")

func (s *session) run() (err error) {
	if err := s.findProtocol(); err != nil {
		return err
	}
	pair, mismatch := link.Match(s.a, s.b, !s.Optimized)
	if s.pair = pair; mismatch != nil {
		return s.differInInterface(mismatch.Where, mismatch.A, mismatch.B)
	}
	pair.RecordedExports = s.recordedExports
	pair.ZeroFilled = s.Assume.Has(assume.ZeroFilledMemory)
	if s.world, err = s.WASI.world(); err != nil {
		return err
	}
	if err := s.checkFeatures(); err != nil {
		return err
	}
	stages := []func() error{s.compareLoading, s.replayAll, s.runScenario}
	if s.Calls >= 0 {
		stages = append(stages, s.exploreStarts, s.runCommand, s.exploreExports)
	}
	if s.Calls >= 0 && s.Effort == Deep {
		stages = append(stages, s.exploreFunctions)
	}
	for _, stage := range stages {
		if err := stage(); err != nil {
			return err
		}
	}
	return nil
}

// differInInterface reports a difference that shows without a call.
func (s *session) differInInterface(where, a, b string) error {
	s.report.Difference = &Difference{Kind: InInterface, Where: where, A: a, B: b, Repeat: &Scenario{Version: ScenarioVersion}}
	return errFound
}

func (s *session) checkFeatures() error {
	if lacking := s.features & engine.NodeLacks; lacking != 0 {
		return cannotRun{fmt.Errorf("neither wazero nor Node can run %s", lacking)}
	}
	if lacking := wazeroLacks(s.a, s.features, len(s.Recordings) > 0); lacking != "" && s.Engine != Node {
		if !engine.HasNode() {
			return cannotRun{fmt.Errorf("wazero cannot run %s, and --engine=node needs Node 24 or later on PATH", lacking)}
		}
		return cannotRun{fmt.Errorf("wazero cannot run %s; use --engine=node", lacking)}
	}
	return nil
}

// wazeroLacks names what only Node can run, if a comparison needs any.
func wazeroLacks(first *wasm.Module, features wasm.Features, replays bool) string {
	if lacking := features & engine.WazeroLacks; lacking != 0 {
		return lacking.String()
	}
	if replays && recording.UsesStrings(first) {
		return "JavaScript's string builtins"
	}
	return ""
}

func (e Engine) resolve(first *wasm.Module, features wasm.Features, replays bool) Engine {
	switch {
	case e != Auto:
		return e
	case wazeroLacks(first, features, replays) != "" && engine.HasNode():
		return Node
	}
	return Wazero
}

func (s *session) conclude() {
	r := s.report
	r.Reached = s.coverage(s.reached, nil)
	if s.Effort == Deep && s.Calls >= 0 && s.compared != nil {
		r.Changed = new(s.coverage(s.compared, s.changed))
	}
	switch {
	case r.Difference != nil:
		r.Verdict = Different
	case s.parting != "":
		r.Verdict, r.Reason = Inconclusive, s.parting
	case r.Calls > 0 || s.instantiated && r.Unfinished == Unfinished{}:
		r.Verdict = NoDifference
	case r.Unfinished == Unfinished{}:
		r.Verdict, r.Reason = Inconclusive, "nothing was run"
	default:
		r.Verdict, r.Reason = Inconclusive, r.Unfinished.String()
		if r.HostCalls > 0 {
			r.Reason += ", with no difference in " + count(r.HostCalls, "host call")
		}
	}
}
