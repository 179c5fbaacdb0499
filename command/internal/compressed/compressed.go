// Package compressed measures what a file costs to download.
package compressed

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
)

// The brotli qualities in use. The best takes about sixty times as long as the quick one.
const (
	BestBrotli  = brotli.BestCompression
	QuickBrotli = 5
)

// Gzip returns the size of data after gzip at its best level.
func Gzip(ctx context.Context, data []byte) (int, error) {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestCompression) // the level is valid
	err := feed(ctx, w, data)
	return out.Len(), err
}

// Brotli returns the size of data after brotli at the given quality.
func Brotli(ctx context.Context, data []byte, quality int) (int, error) {
	var out bytes.Buffer
	err := feed(ctx, brotli.NewWriterLevel(&out, quality), data)
	return out.Len(), err
}

// BrotliParts compresses parts in one stream, and returns the bytes that each adds to it.
func BrotliParts(ctx context.Context, parts [][]byte, quality int) ([]int, error) {
	var out bytes.Buffer
	w, sizes := brotli.NewWriterLevel(&out, quality), make([]int, len(parts))
	for i, part := range parts {
		if err := feed(ctx, flushing{w}, part); err != nil {
			return nil, err
		}
		sizes[i] = out.Len()
		out.Reset()
	}
	return sizes, nil
}

// flushing is a stream that stays open.
type flushing struct{ *brotli.Writer }

func (f flushing) Close() error { return f.Flush() }

func feed(ctx context.Context, w io.WriteCloser, data []byte) error {
	for chunk := range slices.Chunk(data, 1<<16) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return w.Close()
}
