package flags

import (
	"encoding"
	"fmt"
	"strconv"
	"strings"
)

// Ignore accepts a flag and does nothing.
func Ignore(string) error { return nil }

// To returns a Set function that stores value.
func To[T any](p *T, value T) func(string) error {
	return func(string) error {
		*p = value
		return nil
	}
}

// String returns a Set function that stores the flag's value.
func String(p *string) func(string) error {
	return func(s string) error {
		*p = s
		return nil
	}
}

// Append returns a Set function that adds the flag's value to a list.
func Append(p *[]string) func(string) error {
	return func(s string) error {
		*p = append(*p, s)
		return nil
	}
}

// List returns a Set function that calls each for the items of a comma-separated value.
func List(each func(item string) error) func(string) error {
	return func(s string) error {
		for item := range strings.SplitSeq(s, ",") {
			if err := each(strings.TrimSpace(item)); err != nil {
				return err
			}
		}
		return nil
	}
}

// Number returns a Set function that stores a whole number within the bounds.
func Number[T ~int | ~int64 | ~uint64](p *T, least, most T) func(string) error {
	return func(s string) error {
		n, err := strconv.ParseUint(s, 10, 64)
		if err != nil || n < uint64(least) || n > uint64(most) {
			return fmt.Errorf("%q is not a whole number from %d to %d", s, least, most)
		}
		*p = T(n)
		return nil
	}
}

// Text returns a Set function that lets the value parse itself.
func Text(value encoding.TextUnmarshaler) func(string) error {
	return func(s string) error { return value.UnmarshalText([]byte(s)) }
}
