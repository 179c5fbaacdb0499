// Package command is the wopt command, for programs that add passes to it:
//
//	func main() { command.Main(wopt.Plugin{Pass: myPass}) }
package command

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/term"

	"wopt"
	"wopt/internal/display"
)

// Main runs the command on this process's arguments and files, then exits.
func Main(plugins ...wopt.Plugin) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second interrupt ends the process at once.
	context.AfterFunc(ctx, stop)
	c := Command{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, Plugins: plugins, ownsProcess: true}
	os.Exit(c.Run(ctx, os.Args))
}

// Command is the wopt command and its surroundings. A nil field is an empty
// input, a discarded output or an empty environment.
type Command struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(name string) string
	Plugins        []wopt.Plugin

	ownsProcess bool
}

// Run runs a command line, which begins with the program's name, and returns the exit code.
func (c Command) Run(ctx context.Context, args []string) int {
	s := newSession(ctx, c)
	err := s.dispatch(args)
	s.progress.clear()
	for _, file := range s.opened {
		_ = file.Close()
	}
	if flushErr := s.stdout.Flush(); flushErr != nil && err == nil {
		err = fmt.Errorf("cannot write to stdout: %w", flushErr)
	}
	return int(s.report(err))
}

// session is one run of the command.
type session struct {
	Command
	ctx      context.Context
	stdout   *bufio.Writer // its first error stays, and is reported at the end
	progress *progress
	opened   []*os.File // for reading, until the command ends
}

func newSession(ctx context.Context, c Command) *session {
	if c.Stdin == nil {
		c.Stdin = strings.NewReader("")
	}
	if c.Stdout == nil {
		c.Stdout = io.Discard
	}
	if c.Stderr == nil {
		c.Stderr = io.Discard
	}
	if c.Getenv == nil {
		c.Getenv = func(string) string { return "" }
	}
	return &session{Command: c, ctx: ctx, stdout: bufio.NewWriter(c.Stdout), progress: newProgress(c.Stderr)}
}

// subcommands are chosen by the first argument. Any other line optimizes.
var subcommands = map[string]func(s *session, args []string) error{
	"check":     (*session).check,
	"profile":   (*session).profile,
	"record":    (*session).record,
	"shim":      (*session).shim,
	"size":      (*session).size,
	"symbolize": (*session).symbolize,
}

func (s *session) dispatch(args []string) error {
	if len(args) == 0 {
		args = []string{"wopt"}
	}
	calledAs, args := args[0], args[1:]
	if as := s.program(calledAs); as != programWopt {
		return s.optimize(args, as)
	}
	if len(args) > 0 && (args[0] == "help" || args[0] == "version") {
		args = append(args[1:len(args):len(args)], "--"+args[0])
	}
	if len(args) > 0 && subcommands[args[0]] != nil {
		return subcommands[args[0]](s, args[1:])
	}
	return s.optimize(args, programWopt)
}

// printf writes what the user asked for.
func (s *session) printf(format string, args ...any) { _, _ = fmt.Fprintf(s.stdout, format, args...) }

// say writes a message. Text from a module cannot act on the terminal.
func (s *session) say(format string, args ...any) {
	s.progress.clear()
	_, _ = fmt.Fprintln(s.Stderr, display.Lines(fmt.Sprintf(format, args...)))
}

func (s *session) warn(format string, args ...any) { s.say("wopt: warning: "+format, args...) }

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
