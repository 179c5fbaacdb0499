package command

import (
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
	if s.ownsProcess {
		runtime.GC() // the compressor's buffers then add nothing to the peak
	}
	var sizes sizePair
	none := func(string) bool { return false }
	for _, m := range out.Modules {
		before, after, err := compressed.Quick(s.ctx, section.Filter(m.Input, none), section.Filter(m.Output, none))
		if err != nil {
			return err
		}
		sizes.Before, sizes.After = sizes.Before+before, sizes.After+after
	}
	r.Brotli = &sizes
	return nil
}
