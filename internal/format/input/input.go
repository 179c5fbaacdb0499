// Package input sees every kind of file that wopt reads as core modules in the
// binary format.
package input

import (
	"bytes"
	"errors"

	"wopt/wasm"
	"wopt/wasm/component"
	"wopt/wasm/text"
)

// IsCore reports whether data starts as a core module in the binary format does.
func IsCore(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\x00asm")) && !wasm.IsComponent(data)
}

// Binary validates and encodes a module in the text format. It returns any
// other data as it is.
func Binary(data []byte) ([]byte, error) {
	if err := wasm.Foreign(data); err != nil {
		return nil, err
	}
	if !text.Is(data) {
		return data, nil
	}
	m, err := text.Parse(data)
	if err != nil {
		return nil, err
	}
	if _, err := wasm.Validate(m); err != nil {
		return nil, text.Locate(data, err)
	}
	return m.Encode(wasm.EncodeOptions{Names: true}), nil
}

// Module decodes and validates a core module, and returns the features that it uses.
func Module(data []byte) (*wasm.Module, wasm.Features, error) {
	m, err := wasm.Decode(data)
	if err != nil {
		return nil, 0, err
	}
	features, err := wasm.Validate(m)
	return m, features, err
}

// RewriteModules replaces the core module data, or each core module of the
// component data, with what rewrite makes of it.
func RewriteModules(data []byte, rewrite func(module []byte) ([]byte, error)) ([]byte, error) {
	if !component.Is(data) {
		return rewrite(data)
	}
	return component.Rewrite(data, func(module []byte, offset int) ([]byte, error) {
		out, err := rewrite(module)
		if invalid, ok := errors.AsType[*wasm.Error](err); ok {
			invalid.Offset += offset
		}
		return out, err
	})
}

// Modules returns the core module data, or each core module of the component
// data, and the features that they use. All are valid.
func Modules(data []byte) (modules [][]byte, used wasm.Features, err error) {
	_, err = RewriteModules(data, func(module []byte) ([]byte, error) {
		_, features, err := Module(module)
		modules, used = append(modules, module), used|features
		return module, err
	})
	return modules, used, err
}

// Shell returns the valid file data with its core modules left out.
func Shell(data []byte) []byte {
	shell, _ := RewriteModules(data, func([]byte) ([]byte, error) { return nil, nil })
	return shell
}
