package command

import (
	"context"
	"errors"
	"fmt"

	"wopt"
)

type exitCode int

const (
	exitOK           exitCode = 0
	exitDiffer       exitCode = 1
	exitBadInput     exitCode = 2
	exitInconclusive exitCode = 3
	exitOverBudget   exitCode = 4
	exitFault        exitCode = 5
	exitInterrupted  exitCode = 130 // what shells give for SIGINT
)

// failure is an error with its own exit code. Its message may be empty, where
// a report has already said it all.
type failure struct {
	code    exitCode
	message string
}

func (f *failure) Error() string { return f.message }

func fail(code exitCode, format string, args ...any) error {
	return &failure{code, fmt.Sprintf(format, args...)}
}

// usageError adds where to find help to a complaint about the command line.
func usageError(command string, err error) error {
	return fmt.Errorf("%w\nRun '%s --help' for usage", err, command)
}

// report tells the user of err, which may be nil, and returns its exit code.
func (s *session) report(err error) exitCode {
	if err == nil {
		return exitOK
	}
	if errors.Is(err, context.Canceled) {
		s.say("wopt: interrupted; nothing was written")
		return exitInterrupted
	}
	if err.Error() != "" {
		s.say("wopt: %v", err)
	}
	if f, ok := errors.AsType[*failure](err); ok {
		return f.code
	}
	if fault, ok := errors.AsType[*wopt.Fault](err); ok {
		if fault.Stack != nil {
			_, _ = s.Stderr.Write(fault.Stack)
		}
		return exitFault
	}
	return exitBadInput
}
