package command

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"wopt/command/internal/atomicfile"
)

// stagedFile is an output too large to hold in memory. It is written beside its path, and then renamed.
type stagedFile struct {
	file   *os.File
	target string // empty for a device or a pipe, which is written directly
	size   int
}

func stage(path string) (_ *stagedFile, err error) {
	f := &stagedFile{target: atomicfile.Resolve(path)}
	old, missing := os.Stat(path)
	if missing == nil && !old.Mode().IsRegular() {
		f.target = ""
		f.file, err = os.OpenFile(path, os.O_WRONLY, 0)
	} else {
		f.file, err = os.OpenFile(filepath.Join(filepath.Dir(f.target), ".wopt-"+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %w", inFile(path, err))
	}
	if missing == nil && f.target != "" {
		_ = f.file.Chmod(old.Mode().Perm()) // not every file system has permissions
	}
	return f, nil
}

func (f *stagedFile) Write(data []byte) (int, error) {
	f.size += len(data)
	return f.file.Write(data)
}

func (f *stagedFile) commit() error {
	if f.target == "" {
		return f.file.Close()
	}
	if err := errors.Join(f.file.Sync(), f.file.Close()); err != nil {
		return err
	}
	return os.Rename(f.file.Name(), f.target)
}

// discard does nothing after commit.
func (f *stagedFile) discard() {
	if _ = f.file.Close(); f.target != "" {
		_ = os.Remove(f.file.Name())
	}
}
