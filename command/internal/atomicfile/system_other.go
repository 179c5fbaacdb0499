//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

func openStream(path string) (*os.File, error) { return os.OpenFile(path, os.O_WRONLY, 0) }

func copyOwner(*os.File, fs.FileInfo) {}
