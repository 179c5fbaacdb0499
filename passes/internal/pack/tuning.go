package pack

const (
	compressedGap = 256
)
