package typesection

import (
	"encoding/binary"

	"wopt/internal/dense"
	"wopt/passes/pass"
	"wopt/wasm"
)

// maxRounds bounds how often one merge may lead to more.
const maxRounds = 4

// merge fills in same. Both kinds of merge start by assuming that all succeed, so that recursive types can.
func (s *section) merge(w *pass.Worker) {
	s.same = dense.Iota[wasm.TypeIdx](len(s.uses))
	for range maxRounds {
		intoParents := s.adopt(s.parentClasses())
		if !s.adopt(s.siblingClasses()) && !intoParents {
			break
		}
	}
	for t, same := range s.same {
		if int(same) != t {
			w.Count("types/merged")
		}
	}
}

// adopt merges each type into the first of its class, and reports whether that is news.
func (s *section) adopt(first []wasm.TypeIdx) (changed bool) {
	for t, same := range s.same {
		changed = changed || first[same] != same
		s.same[t] = first[same]
	}
	return changed
}

func (s *section) mergeable(t wasm.TypeIdx) bool {
	return s.remains(t) && !s.public[t] && !s.uses[t].tested
}

// appendShape appends the definition of t, but for its supertype, with each type that it names replaced by its class.
func (s *section) appendShape(key []byte, t wasm.TypeIdx, class []wasm.TypeIdx) []byte {
	def := &s.m.Types[t]
	byClass := func(_ wasm.Space, named uint32) uint32 { return uint32(class[s.same[named]]) }
	key = binary.AppendUvarint(append(key, byte(def.Kind)), uint64(len(def.Params)))
	for _, list := range [...][]wasm.ValType{def.Params, def.Results} {
		for _, v := range list {
			key = binary.AppendUvarint(key, uint64(v.MapIndices(byClass)))
		}
	}
	for _, field := range def.Fields {
		if key = binary.AppendUvarint(key, uint64(field.Type.MapIndices(byClass))); field.Mutable {
			key = append(key, 0)
		}
	}
	return key
}

// parentClasses puts each type that adds nothing to its supertype in that one's class.
func (s *section) parentClasses() []wasm.TypeIdx {
	class, apart := make([]wasm.TypeIdx, len(s.same)), make([]bool, len(s.same))
	var own, parents []byte
	for split := true; split; {
		for t := range wasm.TypeIdx(len(class)) {
			class[t] = t
			if super, ok := s.super(t); ok && s.mergeable(t) && !s.public[super] && !apart[t] {
				class[t] = class[super]
			}
		}
		split = false
		for t := range wasm.TypeIdx(len(class)) {
			if super, _ := s.super(t); class[t] != t {
				if own, parents = s.appendShape(own[:0], t, class), s.appendShape(parents[:0], super, class); string(own) != string(parents) {
					apart[t], split = true, true
				}
			}
		}
	}
	return class
}

// maxRefinements bounds the length of the chains of types that are compared. Past it, nothing merges.
const maxRefinements = 256

// siblingClasses puts equal types with one supertype in a class.
func (s *section) siblingClasses() []wasm.TypeIdx {
	class := dense.Iota[wasm.TypeIdx](len(s.same))
	var candidates []wasm.TypeIdx
	for t := range wasm.TypeIdx(len(class)) {
		if s.mergeable(t) {
			candidates = append(candidates, t)
			class[t] = candidates[0]
		}
	}
	next := make([]wasm.TypeIdx, len(candidates))
	var key []byte
	for range maxRefinements {
		first, split := map[string]wasm.TypeIdx{}, false
		for i, t := range candidates {
			key = binary.AppendUvarint(key[:0], uint64(class[t]))
			if super, ok := s.super(t); ok {
				key = binary.AppendUvarint(key, uint64(class[super])+1)
			} else {
				key = append(key, 0)
			}
			key = s.appendShape(key, t, class)
			if _, ok := first[string(key)]; !ok {
				first[string(key)] = t
			}
			next[i] = first[string(key)]
		}
		for i, t := range candidates {
			split, class[t] = split || class[t] != next[i], next[i]
		}
		if !split {
			return class
		}
	}
	return dense.Iota[wasm.TypeIdx](len(s.same))
}
