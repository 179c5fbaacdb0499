package check

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"wopt/check/internal/link"
	"wopt/internal/format/recording"
)

// Recording is what a real host did to a module, as 'wopt record' or package record wrote it.
type Recording struct {
	name string
	file *recording.File
}

// OpenRecording reads a recording through, and refuses one that is damaged. The
// file is read again as it is replayed. Name is what messages call it.
func OpenRecording(name string, file io.ReaderAt, size int64) (*Recording, error) {
	opened, err := recording.Open(file, size)
	if err != nil {
		return nil, err
	}
	return &Recording{name, opened}, nil
}

// Fits returns an error unless the recording is of this binary module, which must be valid. Custom sections do not count.
func (r *Recording) Fits(module []byte) error {
	if recording.IdentityOf(module) != r.file.Module {
		return fmt.Errorf("%s is a recording of another module, or of another build; record this one", r.name)
	}
	return nil
}

func recordingsFit(recordings []*Recording, module []byte) error {
	for _, r := range recordings {
		if err := r.Fits(module); err != nil {
			return err
		}
	}
	return nil
}

// take is one recorded instance.
type take struct {
	*recording.Instance
	name    string
	stored  Recorded // with no calls
	variant link.Variant
}

// take finds an instance by its stored form, and the variant that has its imports.
func (s *session) take(stored Recorded) (*take, error) {
	if stored.Recording < 1 || stored.Recording > len(s.Recordings) {
		return nil, fmt.Errorf("it starts from recording %d, but %s given", stored.Recording, wasOrWere(len(s.Recordings), "recording"))
	}
	r := s.Recordings[stored.Recording-1]
	if stored.Instance < 1 || stored.Instance > len(r.file.Instances) {
		return nil, fmt.Errorf("it starts from instance %d, but %s has %d", stored.Instance, r.name, len(r.file.Instances))
	}
	t := &take{Instance: &r.file.Instances[stored.Instance-1], name: printable(r.name), stored: Recorded{stored.Recording, stored.Instance, 0}}
	if len(r.file.Instances) > 1 {
		t.name = fmt.Sprintf("instance %d of %s", stored.Instance, t.name)
	}
	linking, key := &link.Linking{ImportsObjects: s.Engine == Node}, []byte(nil)
	for events := t.Events(); ; {
		e, err := events.Next()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
		if e.Kind == recording.Linked {
			break
		}
		kept := *e
		kept.Values = slices.Clone(e.Values)
		for i := range kept.Values {
			kept.Values[i].Bytes = slices.Clone(kept.Values[i].Bytes)
		}
		linking.Events, key = append(linking.Events, kept), recording.Append(key, e)
	}
	if _, ok := s.variants[string(key)]; !ok {
		v := link.FirstRecorded + link.Variant(len(s.variants))
		s.variants[string(key)], s.linkings[v] = v, linking
	}
	t.variant = s.variants[string(key)]
	return t, nil
}

func wasOrWere(n int, noun string) string {
	if n == 1 {
		return count(n, noun) + " was"
	}
	return count(n, noun) + " were"
}

// eachTake visits the instances of all recordings, with those together that can share compiled code.
func (s *session) eachTake(visit func(*take) error) error {
	var takes []*take
	for i, r := range s.Recordings {
		for k := range r.file.Instances {
			t, err := s.take(Recorded{Recording: i + 1, Instance: k + 1})
			if err != nil {
				return err
			}
			takes = append(takes, t)
		}
	}
	slices.SortStableFunc(takes, func(a, b *take) int { return cmp.Compare(a.variant, b.variant) })
	for _, t := range takes {
		if err := visit(t); err != nil {
			return err
		}
	}
	return nil
}
