// Package atomicfile writes a set of files so that a failure or an interrupt
// leaves each of them as it was.
package atomicfile

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// File is the new content for a path.
type File struct {
	Path string
	Data []byte
}

// Write stages every file beside its path, and only then renames them all. It
// follows links and keeps permissions. A device or a pipe is written directly.
// An error is a *fs.PathError that names the File's path, or ctx's error.
func Write(ctx context.Context, files ...File) error {
	staged := make([]stagedFile, len(files))
	defer func() {
		for _, s := range staged {
			if s.temp != "" {
				_ = os.Remove(s.temp) // already gone once it is renamed
			}
		}
	}()
	for i, f := range files {
		if err := staged[i].stage(f); err != nil {
			return blame(f, err)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	for i, f := range files {
		if err := staged[i].commit(f); err != nil {
			return blame(f, err)
		}
	}
	return nil
}

type stagedFile struct {
	target string
	temp   string // empty for a device or a pipe
}

func (s *stagedFile) stage(f File) error {
	s.target = f.Path
	old, err := os.Stat(f.Path)
	exists := err == nil
	switch {
	case exists && old.IsDir():
		return errors.New("it is a folder")
	case exists && !old.Mode().IsRegular():
		return nil
	}
	if resolved, err := filepath.EvalSymlinks(f.Path); err == nil {
		s.target = resolved
	}
	s.temp = filepath.Join(filepath.Dir(s.target), ".wopt-"+rand.Text()+".tmp")
	temp, err := os.OpenFile(s.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if exists {
		_ = temp.Chmod(old.Mode().Perm()) // not every file system has permissions
	}
	if _, err = temp.Write(f.Data); err == nil {
		err = temp.Sync()
	}
	if closeErr := temp.Close(); err == nil {
		err = closeErr
	}
	return err
}

func (s *stagedFile) commit(f File) error {
	if s.temp == "" {
		return os.WriteFile(s.target, f.Data, 0o666)
	}
	return os.Rename(s.temp, s.target)
}

// blame puts the user's path in place of the temporary one.
func blame(f File, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return &fs.PathError{Op: "cannot write", Path: f.Path, Err: err}
}
