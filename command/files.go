package command

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"wopt/command/internal/atomicfile"
	"wopt/internal/format/input"
	"wopt/wasm"
	"wopt/wasm/text"
)

// standardStream is the path of stdin or stdout.
const standardStream = "-"

// label returns what messages call an input.
func label(path string) string {
	if path == standardStream {
		return "stdin"
	}
	return path
}

// inFile puts the file's name before an error about its content.
func inFile(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", label(path), err)
}

// read returns the whole of a file or of stdin. An interrupt does not wait for a slow pipe.
func (s *session) read(path string) ([]byte, error) {
	var data []byte
	err := atomicfile.Interruptibly(s.ctx, func() (err error) {
		data, err = s.readAll(path)
		return err
	})
	if err != nil {
		return nil, inFile(path, err)
	}
	return data, nil
}

func (s *session) readAll(path string) ([]byte, error) {
	if path == standardStream {
		return readLimited(s.Stdin, 0)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	return readLimited(f, info.Size())
}

// readLimited reads all of a file, whose size is zero if it is not known. Text
// has a higher limit, since it takes more room than the module that it stands for.
func readLimited(file io.Reader, size int64) ([]byte, error) {
	r := bufio.NewReader(file)
	start, err := r.Peek(r.Size())
	if errors.Is(err, io.EOF) {
		return start, nil
	} else if err != nil {
		return nil, err
	}
	limit := int64(wasm.MaxFileSize)
	if text.Is(start) {
		limit = text.MaxSize
	}
	var data bytes.Buffer
	if size <= limit {
		data.Grow(int(size) + bytes.MinRead)
		size, err = data.ReadFrom(io.LimitReader(r, limit+1))
	}
	if size > limit {
		return nil, fmt.Errorf("the file is over the limit of %.0f GiB", float64(limit)/(1<<30))
	}
	return data.Bytes(), err
}

// file is a valid module or component.
type file struct {
	path     string
	data     []byte   // in the binary format
	modules  [][]byte // data itself, or the core modules inside it
	features wasm.Features
}

// load reads a module in either format, or a component.
func (s *session) load(path string) (*file, error) {
	data, err := s.read(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path}
	if f.data, err = input.Binary(data); err == nil {
		f.modules, f.features, err = input.Modules(f.data)
	}
	if err != nil {
		return nil, inFile(path, err)
	}
	return f, nil
}

// write writes all of the files or none. The path "-" is stdout.
func (s *session) write(files ...atomicfile.File) error {
	var onDisk []atomicfile.File
	var streamed []byte
	for _, f := range files {
		if f.Path == standardStream {
			streamed = append(streamed, f.Data...)
		} else {
			onDisk = append(onDisk, f)
		}
	}
	if err := atomicfile.Write(s.ctx, onDisk...); err != nil || streamed == nil {
		return err
	}
	s.progress.clear()
	_ = s.stdout.Flush() // Run reports its error
	err := atomicfile.Interruptibly(s.ctx, func() error {
		_, err := s.Stdout.Write(streamed)
		return err
	})
	if errors.Is(err, context.Canceled) {
		return fail(exitInterrupted, "interrupted while writing to stdout")
	} else if err != nil {
		return fmt.Errorf("cannot write to stdout: %w", err)
	}
	return nil
}

// sameFile reports whether two paths name one file, or would once it is written.
func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB) && infoA.Mode().IsRegular()
	}
	return atomicfile.Resolve(a) == atomicfile.Resolve(b)
}

// role is what a path is for. An empty path is a file that the run does without.
type role struct{ kind, path string }

// checkPaths refuses to read stdin twice, and to write one file over another of a different kind.
func checkPaths(inputs, outputs []role) error {
	clash := func(a, b role) error {
		return fmt.Errorf("%s cannot be both the %s and the %s", b.path, a.kind, b.kind)
	}
	for i, a := range inputs {
		for _, b := range inputs[i+1:] {
			if a.path == standardStream && b.path == standardStream {
				return clash(a, b)
			}
		}
	}
	for i, b := range outputs {
		for k, a := range slices.Concat(outputs[:i], inputs) {
			isStdin := k >= i && a.path == standardStream
			if a.path != "" && b.path != "" && a.kind != b.kind && !isStdin && sameFile(a.path, b.path) {
				return clash(a, b)
			}
		}
	}
	return nil
}
