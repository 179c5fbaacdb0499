package inline

import (
	"os"
	"strconv"
)

func tune(name string, n int) int {
	if v, err := strconv.Atoi(os.Getenv("T_" + name)); err == nil {
		return v
	}
	return n
}
