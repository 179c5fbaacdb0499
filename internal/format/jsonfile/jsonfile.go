// Package jsonfile reads wopt's own stored formats, which are JSON with a version.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode fills value from data, which must have the given version and no field
// that value lacks. Kind is what messages call the file.
func Decode(data []byte, kind string, version int, value any) error {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return err
	}
	var head struct{ Version int }
	if err := json.Unmarshal(data, &head); err != nil {
		return locate(data, err)
	}
	if head.Version != version {
		return fmt.Errorf(`the %s has version %d; this wopt reads "version": %d`, kind, head.Version, version)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return locate(data, decoder.Decode(value))
}

// DecodeForeign fills value from JSON that another tool wrote, and ignores the fields that value lacks.
func DecodeForeign(data []byte, value any) error {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return err
	}
	return locate(data, json.Unmarshal(data, value))
}

// locate adds the line to an error that knows its offset.
func locate(data []byte, err error) error {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mistyped.Offset
		err = fmt.Errorf("%q cannot hold this %s", mistyped.Field, mistyped.Value)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:offset], []byte("\n")), err)
}
