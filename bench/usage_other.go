//go:build !unix

package main

import (
	"errors"
	"os"
	"time"
)

// peakMiB returns zero: this system does not report a process's peak memory.
func peakMiB(*os.ProcessState) float64 { return 0 }

func cpuTime() (time.Duration, error) {
	return 0, errors.New("run time can be measured only on Unix")
}
