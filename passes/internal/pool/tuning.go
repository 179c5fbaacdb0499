package pool

const (
	loadsPerCall = 16
)
