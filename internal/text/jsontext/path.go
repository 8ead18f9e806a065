package jsontext

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// SplitPath splits a path such as customer.name, 0.name, items[0].sku or
// a["b.c"] into names. Nothing else in a path is special.
func SplitPath(path string) []string {
	var names []string
	start, afterBracket := 0, false
	for i := 0; i < len(path); i++ {
		if path[i] == '.' {
			if i > start || !afterBracket {
				names = append(names, path[start:i])
			}
			start, afterBracket = i+1, false
		} else if name, size := bracketed(path[i:]); size > 0 {
			if i > start {
				names = append(names, path[start:i])
			}
			names = append(names, name)
			i += size - 1
			start, afterBracket = i+1, true
		}
	}
	if start < len(path) || path != "" && !afterBracket {
		names = append(names, path[start:])
	}
	return names
}

// bracketed reads [0], ["name"] or ['name'] at the start of text.
func bracketed(text string) (name string, size int) {
	if len(text) < 3 || text[0] != '[' {
		return "", 0
	}
	if quote := text[1:2]; quote == `"` || quote == "'" {
		if name, rest, _ := strings.Cut(text[2:], quote); strings.HasPrefix(rest, "]") {
			return name, len(name) + 4
		}
		return "", 0
	}
	rest := strings.TrimLeft(text[1:], "0123456789")
	digits := text[1 : len(text)-len(rest)]
	if digits == "" || !strings.HasPrefix(rest, "]") {
		return "", 0
	}
	return digits, len(digits) + 2
}

// maxNameParts is the most names that Walk joins into one key.
const maxNameParts = 16

// Walk follows names down from root and returns how many it could follow; the
// value is meaningful only if that is all of them. A key may hold dots, as
// @odata.count does: where the plain reading leads nowhere, names are joined.
func Walk[T any](root T, names []string, child func(parent T, name string) (T, bool)) (value T, followed int) {
	if len(names) == 0 {
		return root, 0
	}
	for n := 1; n <= min(len(names), maxNameParts) && followed < len(names); n++ {
		if next, ok := child(root, strings.Join(names[:n], ".")); ok {
			if found, more := Walk(next, names[n:], child); n+more > followed {
				value, followed = found, n+more
			}
		}
	}
	return value, followed
}

// Lookup is Walk over JSON text. It returns "" where the path leads nowhere.
func Lookup(text string, names []string) (value string, followed int) {
	value, followed = Walk(text, names, Child)
	if followed < len(names) {
		return "", followed
	}
	return value, followed
}

// Child returns an object's last member of that name, or an array's element.
func Child(text, name string) (value string, found bool) {
	if strings.HasPrefix(text, "[") && IsIndex(name) {
		value = gjson.Get(text, name).Raw
	} else if strings.HasPrefix(text, "{") {
		for key, member := range gjson.Parse(text).ForEachRaw {
			if key == name {
				value = member
			}
		}
	}
	return value, value != ""
}

// IsIndex reports whether name is an array index as JavaScript writes one.
func IsIndex(name string) bool {
	n, err := strconv.ParseUint(name, 10, 31)
	return err == nil && strconv.FormatUint(n, 10) == name
}
