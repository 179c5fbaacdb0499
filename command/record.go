package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"wopt/command/internal/flags"
	"wopt/internal/display"
	"wopt/internal/format/input"
	"wopt/internal/recorder"
	"wopt/wasm"
)

const recordHelp = `wopt record runs a command, and records all that the real host does to each
instance of a module that a Node process under it makes. With --recording=FILE,
wopt then replays that to check or to profile. The file holds the workload's data.

Usage:
  wopt record [flags] FILE -- COMMAND [arguments]
  wopt record [flags] FILE --serve SITE [-- COMMAND [arguments]]

Examples:
  wopt record app.wasm -- npm test                  write app.recording
  wopt record app.wasm --serve dist                 record pages in a browser, until Ctrl-C
  wopt app.wasm -Oz --recording app.recording       optimize, and check on the recording

The command's output and exit code pass through. If it succeeds but nothing
could be recorded, the exit code is 2.
`

// recordJob is what a command line of wopt record asks for.
type recordJob struct {
	output, site string
	port         int
	quiet, help  bool
	command      []string
}

func (j *recordJob) flags() flags.Set {
	return flags.Set{
		{Title: "In a browser", Flags: []flags.Flag{
			{Names: "--serve", Value: "SITE", Help: "serve a folder, or a server's http address, with pages that record", Set: flags.String(&j.site)},
			{Names: "--port", Value: "N", Help: "where to serve it (default: any free port); a command finds the address in WOPT_URL", Set: flags.Number(&j.port, 0, 65535)},
		}},
		{Title: "Output", Flags: []flags.Flag{
			{Names: "-o --output", Value: "FILE", Help: "where to write (default: NAME.recording)", Set: flags.String(&j.output)},
			{Names: "-q --quiet", Help: "print no summary", Set: flags.To(&j.quiet, true)},
			{Names: "-h --help", Help: "print this text", Set: flags.To(&j.help, true)},
		}},
	}
}

func (s *session) record(args []string) error {
	j := &recordJob{}
	paths, command, err := j.flags().Parse(args)
	j.command = command
	switch {
	case err != nil:
	case j.help:
		return s.printHelp(recordHelp, j.flags())
	case len(paths) != 1:
		err = fmt.Errorf("record takes one module, not %d; the command goes after --", len(paths))
	case len(command) == 0 && j.site == "":
		err = errors.New("record needs a command after --, or --serve")
	case cmp.Or(j.output, paths[0]) == standardStream:
		err = errors.New("stdout is the command's, so the recording needs a file; give -o FILE")
	default:
		j.output = cmp.Or(j.output, beside(paths[0], ".recording"))
		err = checkPaths([]role{{"module", paths[0]}}, []role{{"recording", j.output}})
	}
	if err != nil {
		return usageError("wopt record", err)
	}
	module, err := s.read(paths[0])
	if err != nil {
		return err
	}
	m, err := recordable(module)
	if err != nil {
		return inFile(paths[0], err)
	}
	return s.runRecord(j, paths[0], m)
}

func recordable(data []byte) (*recorder.Module, error) {
	module, err := input.Binary(data)
	if err != nil {
		return nil, err
	}
	if wasm.IsComponent(module) {
		return nil, errors.New("a JavaScript host runs the core modules of a component; record one of those")
	}
	return recorder.New(module)
}

func (s *session) runRecord(j *recordJob, path string, m *recorder.Module) error {
	out, err := stage(j.output)
	if err != nil {
		return err
	}
	defer out.discard()
	folder, err := recorder.NewFolder()
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	code, err := s.runWorkload(j, m, folder)
	if err != nil {
		return err
	}
	// An interrupt that ends the serving asks for the recording.
	sum, err := m.Pack(context.WithoutCancel(s.ctx), out, folder)
	if errors.Is(err, recorder.ErrNeverRan) {
		err = fmt.Errorf("%w: nothing instantiated a module with these bytes\n%s", err, j.adviceIfNeverRan())
	}
	if err == nil {
		err = out.commit()
	}
	if err != nil {
		return fail(cmp.Or(code, exitBadInput), "%s: %v\nNothing was written", label(path), err)
	}
	if !j.quiet {
		s.say("%s -> %s: %s, %s into it and %s out, in %s", label(path), j.output, display.Count(sum.Instances, "instance"),
			display.Count(sum.Calls, "call"), display.Number(sum.HostCalls), display.Count(out.size, "byte"))
	}
	if code != exitOK {
		return fail(code, "")
	}
	return nil
}

func (j *recordJob) adviceIfNeverRan() string {
	if j.site != "" {
		return "Give the very file that the page loads, and open the page at the address that wopt serves"
	}
	return "Give the very file that the command loads, and see that NODE_OPTIONS reaches the process that loads it"
}

// runWorkload runs the command, or else serves until an interrupt. It returns the exit code to pass on.
func (s *session) runWorkload(j *recordJob, m *recorder.Module, folder string) (exitCode, error) {
	var env []string
	if j.site != "" {
		address, stop, err := serve(j, m, folder)
		if err != nil {
			return 0, err
		}
		defer stop()
		if env = append(env, "WOPT_URL="+address); len(j.command) == 0 {
			s.say("Open %s, use the page, then press Ctrl-C here to write %s", address, j.output)
			<-s.ctx.Done()
			return exitOK, nil
		}
	}
	option, err := m.ForNode(folder)
	if err != nil {
		return 0, err
	}
	// The recorder goes first, since another preloaded script may use the module.
	return s.passThrough(j.command, append(env, strings.TrimSpace("NODE_OPTIONS="+option+" "+os.Getenv("NODE_OPTIONS"))))
}

// patience is how long a command or a request gets to end, once it has been told to.
const patience = 5 * time.Second

// serve starts the server of the pages that record, for this machine alone.
func serve(j *recordJob, m *recorder.Module, folder string) (address string, stop func(), err error) {
	handler, err := m.ForBrowser(j.site, folder)
	if err != nil {
		return "", nil, inFile(j.site, err)
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", j.port))
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }() // which ends when it is shut down
	return "http://" + listener.Addr().String() + "/", func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience/10)
		defer cancel()
		_ = server.Shutdown(ctx) // a page may hold a request open for ever
		_ = server.Close()
	}, nil
}

// passThrough runs a command on wopt's own streams, and returns the exit code that a shell would give it.
func (s *session) passThrough(command, env []string) (exitCode, error) {
	cmd := exec.CommandContext(s.ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = s.Stdin, s.Stdout, s.Stderr, append(os.Environ(), env...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, patience
	err := cmd.Run()
	if cmd.ProcessState == nil || s.ctx.Err() != nil {
		return 0, cmp.Or(s.ctx.Err(), err)
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + exitCode(status.Signal()), nil
	}
	return exitCode(cmd.ProcessState.ExitCode()), nil
}
