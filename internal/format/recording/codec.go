package recording

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"wopt/wasm"
)

// An event is its kind, then Item, Place and the number of values as LEB128. A
// value is its kind, then the two halves of Bits, or a length and the bytes.

// AppendHead appends an event that count values will follow.
func AppendHead(b []byte, kind Kind, item, place uint64, count int) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(append(b, byte(kind)), item), place), uint64(count))
}

// AppendValue appends one value of an event.
func AppendValue(b []byte, v Value) []byte {
	if b = append(b, byte(v.Kind)); v.Kind >= Bytes {
		return append(binary.AppendUvarint(b, uint64(len(v.Bytes))), v.Bytes...)
	}
	return binary.AppendUvarint(binary.AppendUvarint(b, v.Bits&math.MaxUint32), v.Bits>>32)
}

// Append appends a whole event.
func Append(b []byte, e *Event) []byte {
	b = AppendHead(b, e.Kind, e.Item, e.Place, len(e.Values))
	for _, v := range e.Values {
		b = AppendValue(b, v)
	}
	return b
}

// Decoder reads events from a stream.
type Decoder struct {
	r     *bufio.Reader
	event Event
	bytes []byte
	err   error
}

// NewDecoder returns a decoder of events that are not compressed.
func NewDecoder(r io.Reader) *Decoder { return &Decoder{r: bufio.NewReader(r)} }

// Next returns an event that is good until the next call. The error is io.EOF
// at the end, and io.ErrUnexpectedEOF if that comes within an event.
func (d *Decoder) Next() (*Event, error) {
	kind, err := d.r.ReadByte()
	if err != nil {
		return nil, err
	}
	e := &d.event
	e.Kind, e.Item, e.Place, e.Values, d.bytes = Kind(kind), d.number(math.MaxUint32), d.number(math.MaxUint32), e.Values[:0], d.bytes[:0]
	for count := d.number(2 * wasm.MaxArity); count > 0 && d.err == nil; count-- {
		v := Value{Kind: ValueKind(d.number(numValueKinds - 1))}
		if v.Kind >= Bytes {
			v.Bytes = d.take(d.number(math.MaxInt32))
		} else {
			v.Bits = d.number(math.MaxUint32) | d.number(math.MaxUint32)<<32
		}
		e.Values = append(e.Values, v)
	}
	if errors.Is(d.err, io.EOF) {
		d.err = io.ErrUnexpectedEOF
	}
	return e, d.err
}

func (d *Decoder) number(most uint64) uint64 {
	if d.err != nil {
		return 0
	}
	n, err := binary.ReadUvarint(d.r)
	if d.err = err; err == nil && n > most {
		d.err = fmt.Errorf("the number %d is over its limit of %d", n, most)
		return 0
	}
	return n
}

// take makes room only for the bytes that are there.
func (d *Decoder) take(length uint64) []byte {
	start := len(d.bytes)
	for left := int(length); left > 0 && d.err == nil; {
		var some []byte
		some, d.err = d.r.Peek(min(left, d.r.Size()))
		d.bytes, left = append(d.bytes, some...), left-len(some)
		_, _ = d.r.Discard(len(some)) // they are in its buffer
	}
	return d.bytes[start:]
}
