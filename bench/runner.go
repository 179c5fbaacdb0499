package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

const runnerCommand = "-run"

// reservedBytes bounds the memory of a module that is timed under wazero.
const reservedBytes = 1 << 30

// reserved is a memory that grows in place, so that no copy is timed.
type reserved struct{ bytes []byte }

func (r *reserved) Allocate(_, _ uint64) experimental.LinearMemory { return r }
func (r *reserved) Free()                                          {}

func (r *reserved) Reallocate(size uint64) []byte {
	if size > reservedBytes {
		return nil
	}
	r.bytes = r.bytes[:size]
	return r.bytes
}

// runnerMain is a side of a race under wazero. runner.mjs is its twin for V8.
func runnerMain(args []string) error {
	var files [3][]byte
	for i := range files {
		var err error
		if files[i], err = os.ReadFile(args[i]); err != nil {
			return err
		}
	}
	length, err := time.ParseDuration(args[3] + "s")
	if err != nil {
		return err
	}
	once, err := compileCommand(files[0], files[1], files[2])
	if err != nil {
		return err
	}
	fmt.Println("ready")
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return err
	}
	var total time.Duration
	runs := 0
	for start := time.Now(); runs == 0 || time.Since(start) < length; runs++ {
		took, err := once()
		if err != nil {
			return err
		}
		total += took
	}
	fmt.Println(total.Seconds() / float64(runs))
	return nil
}

// compileCommand returns a function that runs a WASI command, checks what it
// prints, and returns its CPU time.
func compileCommand(binary, stdin, want []byte) (func() (time.Duration, error), error) {
	memory := &reserved{make([]byte, 0, reservedBytes)}
	ctx := experimental.WithMemoryAllocator(context.Background(), memory)
	engine := wazero.NewRuntime(ctx)
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, engine); err != nil {
		return nil, err
	}
	compiled, err := engine.CompileModule(ctx, binary)
	if err != nil {
		return nil, err
	}
	return func() (time.Duration, error) {
		clear(memory.bytes)
		var got bytes.Buffer
		config := wazero.NewModuleConfig().WithName("").WithArgs("main").WithStdin(bytes.NewReader(stdin)).WithStdout(&got)
		before, errBefore := cpuTime()
		instance, err := engine.InstantiateModule(ctx, compiled, config)
		after, errAfter := cpuTime()
		if err := errors.Join(err, errBefore, errAfter); err != nil {
			return 0, err
		}
		if !bytes.Equal(got.Bytes(), want) {
			return 0, fmt.Errorf("it printed %.200q, not %.200q", got.Bytes(), want)
		}
		if instance != nil {
			err = instance.Close(ctx)
		}
		return after - before, err
	}, nil
}
