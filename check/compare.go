// Package check runs two WebAssembly modules on the same inputs and reports
// whether they behaved differently. It needs no host: every import is mocked,
// and WASI is simulated in memory.
package check

import (
	"context"

	"wopt/wasm"
)

// Compare checks the binary modules a and b against each other. A difference
// is a verdict, not an error: an error means bad input or a cancelled context.
func Compare(ctx context.Context, a, b []byte, o Options) (*Report, error) {
	return CompareModules(ctx, nil, nil, o)
}

// CompareModules is Compare for valid modules that are already decoded. It
// changes neither.
func CompareModules(ctx context.Context, a, b *wasm.Module, o Options) (*Report, error) {
	return &Report{Version: ReportVersion, Effort: o.Effort, Engine: o.Engine, Seed: o.Seed, Reason: "this build has no engine"}, ctx.Err()
}
