package driver

import (
	"fmt"
	"slices"

	"wopt/internal/format/input"
	"wopt/internal/format/profiledata"
	"wopt/internal/profile"
	"wopt/passes/pass"
	"wopt/wasm"
)

func damagedProfile(err error) error {
	return ProfileError(fmt.Sprintf("not a sound profile: %v; make it again with 'wopt profile'", err))
}

// readProfile reads Options.Profile, and makes sure that it is of a core module of binary.
func (r *run) readProfile(binary []byte) (err error) {
	if r.Profile == nil {
		return nil
	}
	if r.profile, err = profiledata.Parse(r.Profile); err != nil {
		return damagedProfile(err)
	}
	modules, _, err := input.Modules(binary)
	if err == nil && !slices.ContainsFunc(modules, r.profiled) {
		return ProfileError("the profile is of another module, or of another build of this one; run 'wopt profile' on this input")
	}
	return err
}

func (r *run) profiled(module []byte) bool {
	return r.profile != nil && r.profile.Module == profiledata.Identity(module)
}

// counts returns the profile laid over m, which is module decoded, or nil if none is to guide it.
func (r *run) counts(module []byte, m *wasm.Module) (*profile.Counts, error) {
	if !r.profiled(module) {
		return nil, nil
	}
	counts, err := profile.Place(r.profile, m)
	if err != nil {
		return nil, damagedProfile(err)
	}
	if r.Level == pass.O0 || r.Level == pass.O1 {
		r.note(fmt.Sprintf("a profile has no effect at %v", r.Level))
		return nil, nil
	}
	return counts, nil
}
