// Package record records what a Go host on wazero does to a module, for
// 'wopt check --recording' and its kin. The recording holds the workload's data.
//
//	recorder, err := record.New(ctx, runtime, wasmBytes)
//	module, err := recorder.Instantiate(ctx, config) // in place of runtime.InstantiateWithConfig
//	// Use the module as ever, then:
//	err = recorder.Finish(ctx, file)
package record

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"wopt/internal/recorder"
)

// Recorder records the instances of one module. Until Finish, it keeps what it
// has seen in temporary files. Instances may be made and run concurrently.
type Recorder struct {
	host   *recorder.Wazero
	folder string
}

// New compiles, in the runtime, a copy of a binary module that records itself.
// It fails if the module cannot be recorded, as one with a shared memory cannot.
func New(ctx context.Context, runtime wazero.Runtime, module []byte) (*Recorder, error) {
	m, err := recorder.New(module)
	if err != nil {
		return nil, err
	}
	r := new(Recorder)
	if r.folder, err = recorder.NewFolder(); err != nil {
		return nil, err
	}
	if r.host, err = m.ForWazero(ctx, runtime, r.folder); err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.folder))
	}
	return r, nil
}

// Instantiate is the runtime's InstantiateModule, for an instance that is
// recorded. It overrides the import resolver and the close notifier of ctx.
func (r *Recorder) Instantiate(ctx context.Context, config wazero.ModuleConfig) (api.Module, error) {
	return r.host.Instantiate(ctx, config)
}

// Finish writes the recording of all instances, closed or not, and removes the
// temporary files. No instance may be running, or be called afterwards. If it
// fails, what it wrote is no recording.
func (r *Recorder) Finish(ctx context.Context, w io.Writer) error {
	err := r.host.Stop(ctx)
	if err == nil {
		_, err = r.host.Pack(ctx, w, r.folder)
	}
	return errors.Join(err, os.RemoveAll(r.folder))
}
