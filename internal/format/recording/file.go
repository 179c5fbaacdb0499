package recording

import (
	"bufio"
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"

	"wopt/internal/format/section"
)

// A file is the magic text, the version, the module's identity, a DEFLATE
// stream of events for each instance, and the CRC-32 of all that.
const (
	magic      = "\x00wopt recording\n"
	version    = 1
	headerSize = len(magic) + 4 + sha256.Size
)

var little = binary.LittleEndian

// Identity tells core modules apart. Custom sections have no part in it.
type Identity [sha256.Size]byte

// IdentityOf returns the identity of a valid module.
func IdentityOf(module []byte) Identity {
	return sha256.Sum256(section.Filter(module, func(string) bool { return false }))
}

// Writer writes a file as a stream. Close reports the first error.
type Writer struct {
	out      *bufio.Writer
	file     io.Writer
	sum      hash.Hash32
	deflater *flate.Writer
	pending  []byte
}

// NewWriter starts the recording of a module.
func NewWriter(file io.Writer, module Identity) *Writer {
	const level = 3 // most of the gain, at several times the speed of the default
	w := &Writer{file: file, sum: crc32.NewIEEE()}
	w.out = bufio.NewWriter(io.MultiWriter(file, w.sum))
	w.out.Write(append(little.AppendUint32([]byte(magic), version), module[:]...))
	w.deflater, _ = flate.NewWriter(w.out, level) // only a bad level fails
	return w
}

// Add appends an event to the instance in hand.
func (w *Writer) Add(e *Event) {
	if w.pending = Append(w.pending, e); len(w.pending) >= 1<<16 {
		w.deflate()
	}
}

func (w *Writer) deflate() {
	_, _ = w.deflater.Write(w.pending) // w.out keeps the error
	w.pending = w.pending[:0]
}

// EndInstance must follow the last event of each instance.
func (w *Writer) EndInstance() {
	w.deflate()
	_ = w.deflater.Close() // w.out keeps the error
	w.deflater.Reset(w.out)
}

// Close ends the file.
func (w *Writer) Close() error {
	err := w.out.Flush()
	if err == nil {
		_, err = w.file.Write(little.AppendUint32(nil, w.sum.Sum32()))
	}
	return err
}

// File is a recording that has been read through once, and found whole.
type File struct {
	Module    Identity
	Instances []Instance
}

// Instance is the part of a file that holds one instance.
type Instance struct {
	// Calls counts the Call events.
	Calls int
	// Reorders says that the host answers some call while a later one is open.
	Reorders bool

	file           io.ReaderAt
	offset, length int64
}

// Events returns a decoder at the instance's first event.
func (in *Instance) Events() *Decoder {
	return NewDecoder(flate.NewReader(io.NewSectionReader(in.file, in.offset, in.length)))
}

// Open reads a file of the given size, which must stay readable.
func Open(file io.ReaderAt, size int64) (*File, error) {
	header := make([]byte, headerSize)
	n, err := file.ReadAt(header, 0)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case !bytes.HasPrefix(header, []byte(magic)):
		return nil, errors.New("this is not a recording; 'wopt record' makes one")
	case n >= len(magic)+4 && little.Uint32(header[len(magic):]) != version:
		return nil, fmt.Errorf("the recording has version %d, and this wopt reads version %d; get a later wopt, or record it again", little.Uint32(header[len(magic):]), version)
	}
	f, end := &File{Module: Identity(header[len(magic)+4:])}, size-crc32.Size
	if err = verify(file, end); err == nil {
		err = f.findInstances(file, end)
	}
	if err != nil {
		return nil, fmt.Errorf("the recording is damaged: %w; fetch or record it again", err)
	}
	return f, nil
}

func verify(file io.ReaderAt, end int64) error {
	sum, stored := crc32.NewIEEE(), make([]byte, crc32.Size)
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, end)); err != nil {
		return err
	}
	if _, err := file.ReadAt(stored, end); err != nil {
		return err
	}
	if end <= int64(headerSize) || little.Uint32(stored) != sum.Sum32() {
		return fmt.Errorf("it is cut short, or its checksum at byte %d does not fit", end)
	}
	return nil
}

func (f *File) findInstances(file io.ReaderAt, end int64) error {
	for offset := int64(headerSize); offset < end; {
		// Given a bufio.Reader, the inflater takes nothing past the end of its stream.
		rest := io.NewSectionReader(file, offset, end-offset)
		buffered := bufio.NewReader(rest)
		in := Instance{file: file, offset: offset}
		if err := in.survey(NewDecoder(flate.NewReader(buffered))); err != nil {
			return fmt.Errorf("in the instance at byte %d: %w", offset, err)
		}
		read, _ := rest.Seek(0, io.SeekCurrent) // which cannot fail
		in.length = read - int64(buffered.Buffered())
		f.Instances, offset = append(f.Instances, in), offset+in.length
	}
	return nil
}

// survey also checks the order of the events, and the values of those that need no module for that.
func (in *Instance) survey(d *Decoder) error {
	linked, inside, open, last := false, false, uint64(0), Kind(0)
	for n := 1; ; n++ {
		e, err := d.Next()
		if errors.Is(err, io.EOF) && linked {
			return nil
		} else if err != nil {
			return fmt.Errorf("event %d: %w", n, err)
		}
		fits := e.Kind > 0 && e.Kind < numKinds && (linked || e.Kind >= GrowMemory)
		switch e.Kind {
		case Call:
			in.Calls++
		case Import, Indirect:
			open++
		case Answer, Throw:
			fits, open = fits && e.Item < open, open-1
			in.Reorders = in.Reorders || e.Item > 0
		case Abandon:
			fits, open = last == Import || last == Indirect, open-1
		case Write:
			fits = fits && len(e.Values) == 2 && len(e.Values[1].Bytes) == (len(e.Values[0].Bytes)+7)/8
		case SetSlot, SetGlobal, SeeSlot, SeeGlobal:
			fits = len(e.Values) > 0
		case Signature:
			fits = !linked && e.Place <= uint64(len(e.Values))
		case Linked:
			fits, linked = !linked, true
		}
		if e.Kind.Enters() || e.Kind.Leaves() {
			fits, inside = fits && inside == e.Kind.Leaves(), e.Kind.Enters()
		}
		if last = e.Kind; !fits {
			return fmt.Errorf("event %d, of kind %d, cannot stand there", n, e.Kind)
		}
	}
}
