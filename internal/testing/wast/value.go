package wast

import (
	"fmt"
	"slices"
	"strings"

	"wopt/internal/format/watlex"
)

// Class is the type of a number or vector, or what a reference points to.
type Class string

// The classes.
const (
	I32    Class = "i32"
	I64    Class = "i64"
	F32    Class = "f32"
	F64    Class = "f64"
	V128   Class = "v128"
	Null   Class = "null"
	Host   Class = "host" // an object of the script, known by its number
	Func   Class = "func"
	I31    Class = "i31"
	Struct Class = "struct"
	Array  Class = "array"
	Exn    Class = "exn"
)

// Value is an argument or a result.
type Value struct {
	Class Class
	Bits  [2]uint64 // the low half first
}

// String returns the class and the bits.
func (v Value) String() string {
	switch v.Class {
	case V128:
		return fmt.Sprintf("v128:0x%016x_%016x", v.Bits[1], v.Bits[0])
	case I32, I64, F32, F64, Host:
		return fmt.Sprintf("%s:%#x", v.Class, v.Bits[0])
	}
	return string(v.Class)
}

// Pattern is a set of values: those that match any of its alternatives.
type Pattern []alternative

// alternative matches the values that equal it in the bits that are not free.
type alternative struct {
	Value
	free [2]uint64
}

func (p Pattern) matches(v Value) bool {
	return slices.ContainsFunc(p, func(a alternative) bool {
		return a.Class == v.Class && (a.Bits[0]^v.Bits[0])&^a.free[0] == 0 && (a.Bits[1]^v.Bits[1])&^a.free[1] == 0
	})
}

// String lists the alternatives.
func (p Pattern) String() string {
	var each []string
	for _, a := range p {
		each = append(each, a.String())
	}
	return strings.Join(each, " or ")
}

// setLane reads a number, or a set of NaNs, into the lane that starts at bit.
func (a *alternative) setLane(spelling string, shape watlex.Shape, bit int) (err error) {
	var bits, free uint64
	switch layout := watlex.LayoutOf(shape.Width); {
	case shape.Float && spelling == "nan:canonical":
		bits, free = layout.Exponent|layout.Quiet, layout.Sign
	case shape.Float && spelling == "nan:arithmetic":
		bits, free = layout.Exponent|layout.Quiet, layout.Sign|(layout.Quiet-1)
	default:
		bits, err = shape.Reader()(spelling, shape.Width)
	}
	a.Bits[bit/64] |= bits << (bit % 64)
	a.free[bit/64] |= free << (bit % 64)
	return err
}

var scalarShapes = map[Class]watlex.Shape{
	I32: {Width: 32}, I64: {Width: 64}, F32: {Width: 32, Float: true}, F64: {Width: 64, Float: true},
}

// referenceClasses gives what each pattern without an operand admits.
var referenceClasses = map[string][]Class{
	"ref.null": {Null}, "ref.func": {Func}, "ref.exn": {Exn},
	"ref.i31": {I31}, "ref.struct": {Struct}, "ref.array": {Array}, "ref.eq": {I31, Struct, Array},
	"ref.any": {I31, Struct, Array, Host}, "ref.extern": {I31, Struct, Array, Host},
}

// patterns reads up to the end of the enclosing form.
func (r *reader) patterns() (list []Pattern) {
	for r.tok.Kind == watlex.Open {
		if r.form("either") {
			var choices Pattern
			for r.tok.Kind == watlex.Open {
				choices = append(choices, r.pattern()...)
			}
			r.close()
			list = append(list, choices)
		} else {
			list = append(list, r.pattern())
		}
	}
	return list
}

func (r *reader) pattern() (p Pattern) {
	r.next()
	keyword := r.next().Text
	defer r.close()
	class := Class(strings.TrimSuffix(keyword, ".const"))
	if shape, ok := scalarShapes[class]; ok {
		return r.lanes(class, shape, shape.Width)
	}
	switch {
	case class == V128:
		if shape, ok := watlex.ShapeByName(r.next().Text); ok {
			return r.lanes(V128, shape, 128)
		}
	case (keyword == "ref.extern" || keyword == "ref.host") && r.tok.Kind == watlex.Word:
		return r.lanes(Host, scalarShapes[I32], 32)
	case keyword == "ref.null" && r.tok.Kind != watlex.Close:
		r.next()
	}
	for _, class := range referenceClasses[keyword] {
		p = append(p, alternative{Value{Class: class}, [2]uint64{^uint64(0)}})
	}
	if p == nil {
		r.fail("%q is not a value", keyword)
	}
	return p
}

func (r *reader) lanes(class Class, shape watlex.Shape, width int) Pattern {
	a := alternative{Value: Value{Class: class}}
	for bit := 0; bit < width; bit += shape.Width {
		if err := a.setLane(r.next().Text, shape, bit); err != nil {
			r.fail("%v", err)
		}
	}
	return Pattern{a}
}

func (r *reader) arguments() (args []Value) {
	for _, p := range r.patterns() {
		if len(p) != 1 {
			r.fail("an argument must be one value")
			break
		}
		args = append(args, p[0].Value)
	}
	return args
}
