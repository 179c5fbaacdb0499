package wasm

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
)

// foreignFormats are files that people often have in place of a module.
var foreignFormats = []struct{ prefix, what, advice string }{
	{"\x1f\x8b", "a gzip file", "unpack it first, with gunzip"},
	{"\x28\xb5\x2f\xfd", "a zstd file", "unpack it first, with unzstd"},
	{"\xfd7zXZ\x00", "an xz file", "unpack it first, with unxz"},
	{"PK\x03\x04", "a zip archive", "take the .wasm file out of it first"},
	{"!<arch>\n", "a static library", adviceLink},
	{"BC\xc0\xde", "LLVM bitcode", adviceLink},
	{"\x7fELF", "a native program for Linux", adviceTarget},
	{"\xcf\xfa\xed\xfe", "a native program for macOS", adviceTarget},
	{"MZ", "a native program for Windows", adviceTarget},
	{"version https://git-lfs", "a Git LFS pointer", "fetch the real file with git lfs pull"},
	{"AGFzbQ", "base64 text", "decode it first, with base64 -d"},
}

// Foreign says what data is if it is empty or is a known kind of file other
// than WebAssembly, binary or text. Otherwise it returns nil.
func Foreign(data []byte) *Error {
	if len(data) == 0 {
		return &Error{Cause: "the file is empty", Advice: "check the build step or download that should have written it"}
	}
	for _, format := range foreignFormats {
		if bytes.HasPrefix(data, []byte(format.prefix)) {
			return &Error{Cause: "this is " + format.what + ", not a WebAssembly module", Advice: format.advice}
		}
	}
	if bytes.HasPrefix(bytes.TrimLeft(data, "\ufeff \t\r\n"), []byte("<")) {
		return &Error{
			Cause:  "this is an HTML page, not a WebAssembly module",
			Advice: "a download probably saved an error or login page, so check the address and fetch it again",
		}
	}
	return nil
}

func checkHeader(data []byte) *Error {
	switch {
	case len(data) > MaxFileSize:
		return &Error{Cause: overLimit("bytes in the file", uint64(len(data)), MaxFileSize), Advice: adviceLimit}
	case bytes.HasPrefix(data, []byte(header)):
		return nil
	case Foreign(data) != nil:
		return Foreign(data)
	case len(data) < headerSize && strings.HasPrefix(header, string(data)):
		return &Error{Offset: len(data), Cause: "unexpected end of file in the header", Advice: adviceCutShort}
	case IsComponent(data):
		return &Error{Cause: "this is a component, not a core module", Advice: "give one of the core modules inside it"}
	case len(data) >= headerSize && bytes.HasPrefix(data, []byte(magic)):
		version := binary.LittleEndian.Uint32(data[len(magic):])
		return &Error{Offset: len(magic), Cause: fmt.Sprintf("unknown binary version %d", version), Advice: adviceDamaged}
	}
	return &Error{
		Cause:  fmt.Sprintf("this is not a WebAssembly module: at byte 0 it has % x, not the magic header % x", data[:min(len(data), headerSize)], header),
		Advice: "check the file's name, and unpack it if it is compressed",
	}
}

// objectFileError refuses a file whose relocations any rewrite would break.
func objectFileError(linking Section) *Error {
	return &Error{
		Offset: linking.Start,
		Cause:  `this is an object file, not a finished module: it has a "linking" section`,
		Advice: adviceLink + " (without --relocatable or --emit-relocs)",
	}
}
