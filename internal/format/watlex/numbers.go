package watlex

import (
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// The ways in which a number can be wrong.
var (
	ErrSyntax = errors.New("malformed number")
	ErrRange  = errors.New("number out of range")
)

// Uint reads an unsigned integer of the given width in bits.
func Uint(s string, width int) (uint64, error) {
	v, err := parseDigits(cutBase(s))
	if err == nil && bits.Len64(v) > width {
		return 0, ErrRange
	}
	return v, err
}

// Int reads a signed or unsigned integer, and returns its low width bits.
func Int(s string, width int) (uint64, error) {
	sign, magnitude := cutSign(s)
	v, err := Uint(magnitude, width)
	half := uint64(1) << (width - 1)
	switch {
	case err != nil:
		return 0, err
	case sign == '-' && v > half, sign == '+' && v >= half:
		return 0, ErrRange
	case sign == '-':
		return -v & (half<<1 - 1), nil
	}
	return v, nil
}

// FloatLayout gives the masks of the parts of a binary floating-point number.
type FloatLayout struct{ Sign, Exponent, Quiet, Fraction uint64 }

// LayoutOf returns the layout of floats of width 32 or 64.
func LayoutOf(width int) FloatLayout {
	if width == 32 {
		return FloatLayout{Sign: 1 << 31, Exponent: 0xff << 23, Quiet: 1 << 22, Fraction: 1<<23 - 1}
	}
	return FloatLayout{Sign: 1 << 63, Exponent: 0x7ff << 52, Quiet: 1 << 51, Fraction: 1<<52 - 1}
}

// Float reads a float of width 32 or 64, and returns its bits.
func Float(s string, width int) (uint64, error) {
	sign, magnitude := cutSign(s)
	v, err := floatMagnitude(magnitude, width)
	if sign == '-' {
		v |= LayoutOf(width).Sign
	}
	return v, err
}

func floatMagnitude(s string, width int) (uint64, error) {
	layout := LayoutOf(width)
	switch {
	case s == "inf":
		return layout.Exponent, nil
	case s == "nan":
		return layout.Exponent | layout.Quiet, nil
	case strings.HasPrefix(s, "nan:0x"):
		payload, err := Uint(s[len("nan:"):], 64)
		if err == nil && (payload == 0 || payload > layout.Fraction) {
			err = ErrRange
		}
		return layout.Exponent | payload, err
	}
	spelling, ok := goFloatSpelling(s)
	if !ok {
		return 0, ErrSyntax
	}
	f, err := strconv.ParseFloat(spelling, width)
	if err != nil {
		return 0, ErrRange
	}
	if width == 32 {
		return uint64(math.Float32bits(float32(f))), nil
	}
	return math.Float64bits(f), nil
}

// goFloatSpelling checks s against the grammar of finite floats, which is
// narrower than Go's except that a hexadecimal one needs no exponent.
func goFloatSpelling(s string) (string, bool) {
	rest, base := cutBase(s)
	whole, rest := cutDigits(rest, base)
	if fraction, ok := strings.CutPrefix(rest, "."); ok {
		_, rest = cutDigits(fraction, base)
	}
	s = strings.ReplaceAll(s, "_", "")
	marks := "eE"
	if base == 16 {
		marks = "pP"
		if rest == "" {
			s += "p0"
		}
	}
	if whole == "" || rest == "" {
		return s, whole != ""
	}
	_, exponent := cutSign(rest[1:])
	exponent, tail := cutDigits(exponent, 10)
	return s, strings.Contains(marks, rest[:1]) && exponent != "" && tail == ""
}

// Shape is a way to read a v128 as lanes.
type Shape struct {
	Width int // of a lane, in bits
	Float bool
}

var shapes = map[string]Shape{
	"i8x16": {Width: 8}, "i16x8": {Width: 16}, "i32x4": {Width: 32}, "i64x2": {Width: 64},
	"f32x4": {Width: 32, Float: true}, "f64x2": {Width: 64, Float: true},
}

// ShapeByName returns the shape that is written as name, such as i32x4.
func ShapeByName(name string) (Shape, bool) {
	shape, ok := shapes[name]
	return shape, ok
}

// Reader returns the function that reads a lane: Float or Int.
func (s Shape) Reader() func(text string, width int) (uint64, error) {
	if s.Float {
		return Float
	}
	return Int
}

func cutSign(s string) (sign byte, rest string) {
	if s != "" && (s[0] == '+' || s[0] == '-') {
		return s[0], s[1:]
	}
	return 0, s
}

func cutBase(s string) (rest string, base uint64) {
	if rest, ok := strings.CutPrefix(s, "0x"); ok {
		return rest, 16
	}
	return s, 10
}

// cutDigits splits off the leading digits, with single underscores between them.
func cutDigits(s string, base uint64) (digits, rest string) {
	end := 0
	for i := range len(s) {
		if digitValue(s[i]) < base {
			end = i + 1
		} else if s[i] != '_' || i == 0 || i != end {
			break
		}
	}
	return s[:end], s[end:]
}

func parseDigits(s string, base uint64) (uint64, error) {
	if digits, rest := cutDigits(s, base); digits == "" || rest != "" {
		return 0, ErrSyntax
	}
	var v uint64
	for i := range len(s) {
		if s[i] == '_' {
			continue
		}
		high, low := bits.Mul64(v, base)
		if v = low + digitValue(s[i]); high != 0 || v < low {
			return 0, ErrRange
		}
	}
	return v, nil
}

// digitValue returns 16 for what is not a digit.
func digitValue(c byte) uint64 {
	switch lower := c | 0x20; {
	case '0' <= c && c <= '9':
		return uint64(c - '0')
	case 'a' <= lower && lower <= 'f':
		return uint64(lower-'a') + 10
	}
	return 16
}
