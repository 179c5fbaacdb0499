package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"time"
)

// entry is a file of an archive.
type entry struct {
	name string
	data []byte
	mode fs.FileMode
}

// stamp is the time of every entry, so that a build can be repeated.
var stamp = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func tarred(folder string, entries []entry) ([]byte, error) {
	var b bytes.Buffer
	compressed := gzip.NewWriter(&b)
	archive := tar.NewWriter(compressed)
	err := copyAll(entries, func(e entry) (io.Writer, error) {
		return archive, archive.WriteHeader(&tar.Header{Name: folder + "/" + e.name, Mode: int64(e.mode), Size: int64(len(e.data)), ModTime: stamp})
	})
	err = errors.Join(err, archive.Close(), compressed.Close())
	return b.Bytes(), err
}

func zipped(folder string, entries []entry) ([]byte, error) {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	err := copyAll(entries, func(e entry) (io.Writer, error) {
		header := &zip.FileHeader{Name: folder + "/" + e.name, Method: zip.Deflate, Modified: stamp}
		header.SetMode(e.mode)
		return archive.CreateHeader(header)
	})
	err = errors.Join(err, archive.Close())
	return b.Bytes(), err
}

func copyAll(entries []entry, create func(e entry) (io.Writer, error)) error {
	for _, e := range entries {
		w, err := create(e)
		if err != nil {
			return err
		}
		if _, err := w.Write(e.data); err != nil {
			return err
		}
	}
	return nil
}
