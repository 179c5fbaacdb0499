package driver

import (
	"context"
	"errors"
	"fmt"

	"wopt/passes/pass"
)

// The errors that package wopt has a type for, under the same names.
type (
	// OptionError is an option that cannot be applied to this module.
	OptionError string
	// SourceMapError is a source map that cannot be read.
	SourceMapError string
	// ProfileError is a profile that does not fit.
	ProfileError string
	// LimitError is a limit of the user's that the output is past.
	LimitError string
	// ProofError is a step that RequireProof can neither prove nor undo.
	ProofError string
	// Fault is a bug in wopt or in a plugin.
	Fault struct {
		Pass, Func, Message string
		Stack               []byte
	}
)

func (e OptionError) Error() string    { return string(e) }
func (e SourceMapError) Error() string { return string(e) }
func (e ProfileError) Error() string   { return string(e) }
func (e LimitError) Error() string     { return string(e) }

func (e ProofError) Error() string { return string(e) }

func (f *Fault) Error() string {
	where := f.Pass
	if f.Func != "" {
		where += ", on function " + f.Func
	}
	return fmt.Sprintf("internal fault in %s: %s", where, f.Message)
}

// blame runs a stage whose input is known to be valid, so that any failure but
// cancellation is a Fault.
func blame(stage string, run func() error) error { return asFault(stage, pass.Guard(run)) }

// asFault returns err as a fault of the stage, unless it is the user's or the context's.
func asFault(stage string, err error) error {
	_, isUsers := errors.AsType[OptionError](err)
	if _, isFault := errors.AsType[*Fault](err); err == nil || isFault || isUsers ||
		errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	fault := &Fault{Pass: stage, Message: err.Error()}
	if p, ok := errors.AsType[*pass.Panic](err); ok {
		fault.Stack = p.Stack
	}
	return fault
}
