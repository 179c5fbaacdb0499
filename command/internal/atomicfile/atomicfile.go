// Package atomicfile writes a set of files so that a failure or an interrupt
// leaves each of them as it was.
package atomicfile

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// File is the new content for a path.
type File struct {
	Path string
	Data []byte
	// Executable says that the file, if it is new, is a program.
	Executable bool
}

// Write stages every file beside its path, and only then renames them all. It follows
// links, and keeps permissions and owners. A device, a pipe or an open descriptor such
// as /dev/stdout is written directly, before any rename.
// An error is a *fs.PathError that names the File's path, or ctx's error.
func Write(ctx context.Context, files ...File) error {
	targets, temps := make([]string, len(files)), make([]string, len(files))
	defer func() {
		for _, temp := range temps {
			_ = os.Remove(temp) // already gone once it is renamed
		}
	}()
	for i, f := range files {
		var err error
		targets[i] = Resolve(f.Path)
		if temps[i], err = stage(targets[i], f); err != nil {
			return blame(f, err)
		}
	}
	for i, f := range files {
		if temps[i] == "" && ctx.Err() == nil {
			if err := Interruptibly(ctx, func() error { return stream(targets[i], f.Data) }); err != nil {
				return cmp.Or(ctx.Err(), blame(f, err))
			}
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	for i, f := range files {
		if temps[i] != "" {
			if err := os.Rename(temps[i], targets[i]); err != nil {
				return blame(f, err)
			}
		}
	}
	return nil
}

// Interruptibly waits for do, which may block on a pipe, or returns ctx's error and leaves do running.
func Interruptibly(ctx context.Context, do func() error) error {
	done := make(chan error, 1)
	go func() { done <- do() }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		return err
	}
}

// Resolve follows the links in path. Unlike filepath.EvalSymlinks, it follows one
// whose target is missing, and stops at a descriptor.
func Resolve(path string) string {
	const maxLinks = 255 // more is a loop, which opening the path reports
	for range maxLinks {
		dir, name := filepath.Split(path)
		if dir, err := filepath.EvalSymlinks(dir + "."); err == nil {
			path = filepath.Join(dir, name)
		}
		target, err := os.Readlink(path)
		if _, ok := descriptor(path); ok || err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			// Join would cancel a ".." against a folder that may be a link.
			target = filepath.Dir(path) + string(filepath.Separator) + target
		}
		path = target
	}
	return path
}

// descriptor returns the number of the open file that a path in /dev/fd names.
func descriptor(path string) (fd int, ok bool) {
	fd, err := strconv.Atoi(filepath.Base(path))
	dir, _ := filepath.EvalSymlinks("/dev/fd")
	return fd, err == nil && filepath.Dir(path) == dir
}

// stage writes f's data to a new file beside target. It returns "" if target cannot be replaced.
func stage(target string, f File) (string, error) {
	old, err := os.Stat(target)
	switch _, isOpen := descriptor(target); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case err == nil && old.IsDir():
		return "", errors.New("it is a folder")
	case isOpen || err == nil && !old.Mode().IsRegular():
		return "", nil
	}
	dir, _ := filepath.Split(target)
	mode := fs.FileMode(0o666)
	if f.Executable {
		mode = 0o777
	}
	temp, err := os.OpenFile(dir+".wopt-"+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	if old != nil {
		copyOwner(temp, old)
		_ = temp.Chmod(old.Mode().Perm()) // not every file system has permissions
	}
	_, err = temp.Write(f.Data)
	return temp.Name(), cmp.Or(err, temp.Sync(), temp.Close())
}

func stream(target string, data []byte) error {
	f, err := openStream(target)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return cmp.Or(err, f.Close())
}

// blame returns err with the user's path in place of the temporary one.
func blame(f File, err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return &fs.PathError{Op: "cannot write", Path: f.Path, Err: err}
}
