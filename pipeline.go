package wopt

import (
	"io"
	"time"

	"wopt/passes"
	"wopt/passes/pass"
	"wopt/wasm"
)

type pipelineOptions struct {
	forceRoundTrip   bool
	verify, toExnref bool
	skip             func(pass string, input wasm.FuncIdx) bool
	dumpFunc         func(input wasm.FuncIdx) bool
	dump, explain    io.Writer
	progress         func(step string, done, total int)
}

type pipelineReport struct {
	times     []PassTime
	fallbacks int
}

// runPipeline runs the steps that work on stack code.
func runPipeline(c *pass.Context, m *wasm.Module, steps []passes.Pass, _ pipelineOptions) (*pipelineReport, error) {
	report := &pipelineReport{}
	for _, step := range steps {
		if step.Code == nil {
			continue
		}
		start := time.Now()
		if err := blame(step.Name, func() error { return step.Code(c, m) }); err != nil {
			return nil, err
		}
		report.times = append(report.times, PassTime{step.Name, time.Since(start)})
	}
	return report, nil
}
