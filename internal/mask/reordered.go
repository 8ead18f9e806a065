package mask

// This file finds a short number that a script has cut into parts and put in another order or
// form, as it does an expiry or a date of birth: 1129 may go out as 11 and 2029.

import (
	"maps"
	"slices"
	"strings"
)

// MaxReordered is the most digits of such a number.
const MaxReordered = 8

// NoteParts records the numbers in a result that the script has got by taking text apart.
func (s *Splits) NoteParts(text, result string) {
	if _, isNoted := s.steps[text]; !isNoted {
		return
	}
	for start, end := range numbersIn(result) {
		part := result[start:end]
		if len(part) < 2 || part == text || !strings.Contains(text, part) || slices.Contains(s.parts[text], part) {
			continue
		}
		if s.parts == nil {
			s.parts = map[string][]string{}
		}
		s.parts[text] = append(s.parts[text], part)
	}
}

// reordered returns the numbers that are made of a secret's parts, if together they hold all of it.
func (p *places) reordered(secret string, parts []string) (pieces []string) {
	if !covers(parts, secret) {
		return nil
	}
	used := map[string]bool{}
	for number := range p.byNumber {
		found := partsIn(number, parts)
		for _, part := range found {
			used[part] = true
		}
		if found != nil {
			pieces = append(pieces, number)
		}
	}
	if !covers(slices.Collect(maps.Keys(used)), secret) {
		return nil
	}
	return pieces
}

// covers reports whether a secret can be put together from parts.
func covers(parts []string, secret string) bool {
	return secret == "" || slices.ContainsFunc(parts, func(part string) bool {
		rest, isNext := strings.CutPrefix(secret, part)
		return isNext && covers(parts, rest)
	})
}

// partsIn returns the parts that a number consists of, after any century and but for leading zeros; or nil.
func partsIn(number string, parts []string) []string {
	if i := slices.IndexFunc(parts, func(part string) bool { return strings.TrimLeft(part, "0") == number }); i >= 0 {
		return parts[i : i+1]
	}
	for _, century := range []string{"", "19", "20"} {
		var found []string
		rest, isMatch := strings.CutPrefix(number, century)
		for isMatch && rest != "" && len(number) <= MaxReordered+len("20") {
			i := slices.IndexFunc(parts, func(part string) bool { return strings.HasPrefix(rest, part) })
			if isMatch = i >= 0; isMatch {
				found, rest = append(found, parts[i]), rest[len(parts[i]):]
			}
		}
		if rest == "" && found != nil {
			return found
		}
	}
	return nil
}
