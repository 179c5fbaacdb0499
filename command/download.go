package command

import (
	"cmp"
	"runtime"

	"wopt/internal/compressed"
	"wopt/internal/format/section"
)

// measureDownload fills in the compressed sizes of a job's report, if they will be shown. That adds
// about a twentieth to the time of a size level.
// It leaves out custom sections, since stripping them would hide what became of the rest.
func (s *session) measureDownload(j *job, out *outcome, r *jobReport) error {
	if !j.options.Level.ForSize() || j.format != formatJSON && (j.quiet || j.output == "") {
		return nil
	}
	var sizes sizePair
	for _, m := range out.Modules {
		before, errBefore := s.quickBrotli(m.Input)
		after, errAfter := s.quickBrotli(m.Output)
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return err
		}
		sizes.Before, sizes.After = sizes.Before+before, sizes.After+after
	}
	r.Brotli = &sizes
	return nil
}

func (s *session) quickBrotli(module []byte) (int, error) {
	if s.ownsProcess {
		runtime.GC() // the compressor's buffers then add nothing to the peak
	}
	return compressed.Quick(s.ctx, section.Filter(module, func(string) bool { return false }))
}
