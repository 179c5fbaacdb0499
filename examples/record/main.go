// Command record is a Go host that runs a WASI command under wazero, and records it. Try it with:
//
//	go run ./examples/record examples/tokens/tokens.wasm tokens.recording < README.md
//	go run ./cmd/wopt examples/tokens/tokens.wasm -o out.wasm --recording tokens.recording
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"wopt/record"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: record MODULE RECORDING")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, modulePath, recordingPath string) error {
	module, err := os.ReadFile(modulePath)
	if err != nil {
		return err
	}
	file, err := os.Create(recordingPath)
	if err != nil {
		return err
	}
	runtime := wazero.NewRuntime(ctx)
	wasi_snapshot_preview1.MustInstantiate(ctx, runtime)

	recorder, err := record.New(ctx, runtime, module)
	if err != nil {
		return err
	}
	// This stands for runtime.InstantiateWithConfig. A run that fails is recorded too.
	_, err = recorder.Instantiate(ctx, wazero.NewModuleConfig().WithStdin(os.Stdin).WithStdout(os.Stdout))
	return errors.Join(err, recorder.Finish(ctx, file), file.Close(), runtime.Close(ctx))
}
