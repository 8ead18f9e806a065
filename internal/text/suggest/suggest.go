// Package suggest finds the name that a misspelt one was meant to be.
//
// Append Hint to a message about an unknown name.
package suggest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name closest to name, or "" if none is close.
func Nearest(name string, known []string) string {
	const maxName = 100
	if len(name) > maxName {
		return ""
	}
	name = strings.ToLower(name)
	nearest, shortest := "", max(len(name)/3, 2)+1
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		if len(name) >= 4 && strings.Contains(lower, name) {
			distance = min(distance, 2) // a shortened name: timeout for timeOutInMilliSeconds
		}
		if distance < shortest && distance < len(name) {
			nearest, shortest = candidate, distance
		}
	}
	return nearest
}

// Hint completes a message about an unknown name: it offers the nearest known
// name, else lists them.
func Hint(name string, known []string) string {
	const maxListed = 20
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	if len(known) == 0 || len(known) > maxListed {
		return ""
	}
	return "; the choices are " + strings.Join(known, ", ")
}

// HintKey is Hint among the keys of a map.
func HintKey[V any](name string, known map[string]V) string {
	return Hint(name, slices.Sorted(maps.Keys(known)))
}
