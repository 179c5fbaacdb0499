package wopt

import (
	"context"
	"errors"
	"fmt"

	"wopt/passes/pass"
)

// Fault is a bug in wopt or in a plugin: a panic, broken IR or invalid output.
type Fault struct { //nolint:errname // a fault is an error already
	Pass    string // the pass or stage at fault
	Func    string // the function's index in the input, as Options.Skip takes it; empty if unknown
	Message string
	Stack   []byte // of a panic
}

// Error names the pass and the function, and says what went wrong.
func (f *Fault) Error() string {
	where := f.Pass
	if f.Func != "" {
		where += ", on function " + f.Func
	}
	return fmt.Sprintf("internal fault in %s: %s", where, f.Message)
}

// SourceMapError says why Options.SourceMap cannot be used.
type SourceMapError struct{ Cause string }

// Error returns the cause.
func (e *SourceMapError) Error() string { return e.Cause }

// OptionError is a value in Options that means nothing for this run.
type OptionError struct{ Cause string }

// Error returns the cause.
func (e *OptionError) Error() string { return e.Cause }

func optionErrorf(format string, args ...any) error {
	return &OptionError{Cause: fmt.Sprintf(format, args...)}
}

// blame runs a stage whose input is known to be valid, so that any failure but
// cancellation is a Fault.
func blame(stage string, run func() error) error {
	err := pass.Guard(run)
	if _, isFault := errors.AsType[*Fault](err); err == nil || isFault ||
		errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	fault := &Fault{Pass: stage, Message: err.Error()}
	if p, ok := errors.AsType[*pass.Panic](err); ok {
		fault.Stack = p.Stack
	}
	return fault
}
