package command

import (
	"bytes"
	"cmp"
	"context"
	"runtime/pprof"

	"wopt/command/internal/atomicfile"
)

// withProfiles calls run, and writes the profiles of wopt itself that j asks for.
func withProfiles(j *job, run func() error) error {
	var cpu, memory bytes.Buffer
	if j.cpuProfile != "" {
		if err := pprof.StartCPUProfile(&cpu); err != nil {
			return err
		}
	}
	err := run()
	var files []atomicfile.File
	if j.cpuProfile != "" {
		pprof.StopCPUProfile()
		files = append(files, atomicfile.File{Path: j.cpuProfile, Data: cpu.Bytes()})
	}
	if j.memProfile != "" {
		err = cmp.Or(err, pprof.Lookup("allocs").WriteTo(&memory, 0))
		files = append(files, atomicfile.File{Path: j.memProfile, Data: memory.Bytes()})
	}
	// A run that was interrupted for being slow is the one worth a profile.
	return cmp.Or(err, atomicfile.Write(context.Background(), files...))
}
