// Package compressed measures what a file costs to download.
package compressed

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"io"
	"math/bits"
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

// Quick returns the sizes of a and of b after brotli at the quick quality, in as little memory as that takes.
func Quick(ctx context.Context, a, b []byte) (x, y int, err error) {
	const leastWindow, usualWindow = 16, 22 // in bits
	var out bytes.Buffer
	window := min(max(bits.Len(uint(max(len(a), len(b)))), leastWindow), usualWindow)
	w := brotli.NewWriterOptions(&out, brotli.WriterOptions{Quality: QuickBrotli, LGWin: window})
	return both(func(ctx context.Context, data []byte) (int, error) {
		out.Reset()
		w.Reset(&out)
		err := feed(ctx, w, data)
		return out.Len(), err
	})(ctx, a, b)
}

// Larger reports whether a is larger than b after gzip or brotli. The slow qualities of
// brotli rank two files as the quick one does unless they are close, so only then do they run.
func Larger(ctx context.Context, a, b []byte) (bool, error) {
	const usualBrotli = 9
	brotliAt := func(quality int) measure {
		return both(func(ctx context.Context, data []byte) (int, error) { return Brotli(ctx, data, quality) })
	}
	for _, step := range []struct {
		size measure
		sure float64 // the ratio below which no later step is needed
	}{{both(Gzip), 0}, {Quick, 0.96}, {brotliAt(usualBrotli), 0.98}, {brotliAt(BestBrotli), 0}} {
		if x, y, err := step.size(ctx, a, b); err != nil || x > y || float64(x) < step.sure*float64(y) {
			return x > y, err
		}
	}
	return false, nil
}

// measure gives the sizes of two files.
type measure func(ctx context.Context, a, b []byte) (x, y int, err error)

func both(size func(ctx context.Context, data []byte) (int, error)) measure {
	return func(ctx context.Context, a, b []byte) (int, int, error) {
		x, errA := size(ctx, a)
		y, errB := size(ctx, b)
		return x, y, cmp.Or(errA, errB)
	}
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
