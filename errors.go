package wopt

import (
	"fmt"

	"wopt/internal/driver"
)

// Fault is a bug in wopt or in a plugin: a panic, broken IR or invalid output.
type Fault struct { //nolint:errname // a fault is an error already
	Pass    string // the pass or stage at fault
	Func    string // the function's index in the input, as Options.Skip takes it; empty if unknown
	Message string
	Stack   []byte // of a panic
}

// Error names the pass and the function, and says what went wrong.
func (f *Fault) Error() string { return (*driver.Fault)(f).Error() }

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

// ProfileError says why Options.Profile cannot be used.
type ProfileError struct{ Cause string }

// Error returns the cause.
func (e *ProfileError) Error() string { return e.Cause }

// LimitError says that the output cannot be brought within one of Options.Limits.
type LimitError struct{ Cause string }

// Error returns the cause, which names the limit and any function that is past it.
func (e *LimitError) Error() string { return e.Cause }

// ProofError says that Options.RequireProof met a step that is not proved and cannot be undone.
type ProofError struct{ Cause string }

// Error returns the cause, which names the step.
func (e *ProofError) Error() string { return e.Cause }

// publicError returns the error of this package that stands for one of the driver's.
func publicError(err error) error {
	switch err := err.(type) { //nolint:errorlint // the driver does not wrap its own errors
	case *driver.Fault:
		return (*Fault)(err)
	case driver.OptionError:
		return &OptionError{string(err)}
	case driver.SourceMapError:
		return &SourceMapError{string(err)}
	case driver.ProfileError:
		return &ProfileError{string(err)}
	case driver.ProofError:
		return &ProofError{string(err)}
	case driver.LimitError:
		return &LimitError{string(err)}
	}
	return err
}
