package outline

import (
	"math"

	"wopt/passes/internal/heat"
	"wopt/passes/pass"
)

// toll is the number of bytes that a call must save at some place to be worth the time that it takes there.
type toll = float32

const (
	forbidden toll = math.MaxFloat32
	// coldLoop is the heat up to which a place in a loop is not taken to be hot.
	coldLoop = 0.25
)

func rateOf(level pass.Level) toll {
	if level == pass.Oz {
		return toll(tollOz)
	}
	return toll(tollOs)
}

// appendTolls adds the tolls of a function with the given weight.
func appendTolls(tolls []toll, level pass.Level, weight float32, sites []heat.Site) []toll {
	rate := rateOf(level)
	for _, site := range sites {
		heat := weight * site.Heat()
		if site.Tight || site.InLoop && level != pass.Oz && heat > coldLoop {
			tolls = append(tolls, forbidden)
		} else {
			tolls = append(tolls, rate*heat)
		}
	}
	return tolls
}

// weightOf returns the weight of a function that is called at the places.
func weightOf(level pass.Level, s *stream, places []place) (weight float32) {
	for _, p := range places {
		weight += s.toll[p]
	}
	return weight / rateOf(level)
}
