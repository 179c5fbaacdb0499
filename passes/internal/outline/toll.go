package outline

import (
	"math"

	"wopt/passes/internal/heat"
	"wopt/passes/pass"
)

// toll is the number of bytes that a call must save at some place to be worth the time that it takes there.
type toll = float32

const forbidden toll = math.MaxFloat32

// appendTolls adds the tolls of a function with the given weight.
func appendTolls(tolls []toll, level pass.Level, weight heat.Weight, sites []heat.Site) []toll {
	for _, site := range sites {
		if site.Spared(level, weight) {
			tolls = append(tolls, forbidden)
		} else {
			tolls = append(tolls, site.Toll(level, weight))
		}
	}
	return tolls
}

// weightOf returns the weight of a function that is called at the places.
func weightOf(level pass.Level, s *stream, places []place) heat.Weight {
	var sum toll
	for _, p := range places {
		sum += s.toll[p]
	}
	return heat.Weight{Scale: sum / heat.CallToll(level, 1)}
}
