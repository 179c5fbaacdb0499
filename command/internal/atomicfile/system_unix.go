//go:build unix

package atomicfile

import (
	"io/fs"
	"os"
	"syscall"
)

// openStream shares a descriptor's offset and append mode, which opening its path again would lose.
func openStream(path string) (*os.File, error) {
	fd, ok := descriptor(path)
	if !ok {
		return os.OpenFile(path, os.O_WRONLY, 0)
	}
	fd, err := syscall.Dup(fd)
	return os.NewFile(uintptr(fd), path), err
}

// copyOwner does what the user may: only root can give a file away, but any member of a group can set it.
func copyOwner(f *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && f.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = f.Chown(-1, int(stat.Gid))
	}
}
