package yamlfile

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/callscript/internal/text/jsontext"
)

type kind uint8

const (
	null kind = iota
	scalar
	list
	mapping
)

// Node is one value. Reading it as the wrong type adds a fault to its File and
// gives the zero value. Null reads as empty text, an empty list or an empty mapping.
type Node struct {
	variables    []string
	file         *File
	path         string
	line, column int

	kind       kind
	text       string
	quoted     bool
	isExpanded bool
	keys       []*Node // of a mapping
	children   []*Node
	unset      error // why Expand could not give it a value
}

// Line is where the node starts.
func (n *Node) Line() int { return n.line }

// IsList reports whether the node is a sequence.
func (n *Node) IsList() bool { return n.kind == list }

// IsMapping reports whether the node has keys.
func (n *Node) IsMapping() bool { return n.kind == mapping }

// IsText reports whether the node is a scalar that JSON would hold as a string.
func (n *Node) IsText() bool { return n.kind == scalar && n.JSON()[0] == '"' }

// Entries yields a mapping's keys and values.
func (n *Node) Entries() iter.Seq2[*Node, *Node] {
	return func(yield func(*Node, *Node) bool) {
		if n.kind != mapping && n.kind != null {
			n.Fault("it must be a mapping of names to values, as in name: value")
		}
		for i, key := range n.keys {
			if !yield(key, n.children[i]) {
				return
			}
		}
	}
}

// Items returns a list's elements.
func (n *Node) Items() []*Node {
	if n.kind != list && n.kind != null {
		n.Fault("it must be a list, as in [a, b]")
		return nil
	}
	return n.children
}

// Text returns a scalar as it was written.
func (n *Node) Text() string {
	if n.kind == list || n.kind == mapping {
		n.Fault("it must be text; text that starts with { or [ needs quotes")
	}
	return n.text
}

// Texts returns a list of scalars; one scalar counts as a list of it.
func (n *Node) Texts() []string {
	if n.kind == scalar {
		return []string{n.text}
	}
	var texts []string
	for _, item := range n.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// TextMap returns a mapping of scalars.
func (n *Node) TextMap() map[string]string {
	texts := map[string]string{}
	for key, value := range n.Entries() {
		texts[key.text] = value.Text()
	}
	return texts
}

// Choice returns one of choices.
func (n *Node) Choice(choices ...string) string {
	n.Require(slices.Contains(choices, n.text), "it must be one of %s", strings.Join(choices, ", "))
	return n.text
}

// Bool returns true or false.
func (n *Node) Bool() bool {
	n.Require(strings.EqualFold(n.text, "true") || strings.EqualFold(n.text, "false"), "it must be true or false")
	return strings.EqualFold(n.text, "true")
}

// Int returns a whole number from least to most.
func (n *Node) Int(least, most int) int {
	number, err := strconv.Atoi(n.text)
	n.Require(err == nil && number >= least && number <= most, "it must be a whole number from %d to %d", least, most)
	return number
}

// Positive returns a number above 0 and at most most.
func (n *Node) Positive(most float64) float64 {
	number, err := strconv.ParseFloat(n.text, 64)
	n.Require(err == nil && number > 0 && number <= most,
		"it must be a number above 0 and at most %s", strconv.FormatFloat(most, 'f', -1, 64))
	return number
}

// Duration returns a length of time of at least least.
func (n *Node) Duration(least time.Duration) time.Duration {
	duration, err := time.ParseDuration(strings.ReplaceAll(n.text, " ", ""))
	n.Require(err == nil && duration >= least,
		"it must be a time with its unit, such as 500ms, 30s, 5m or 24h, and at least %v", least)
	return duration
}

var sizePattern = regexp.MustCompile(`^(?i)(\d{1,12}(?:\.\d+)?) ?(?:([KMG])i?B|B)?$`)

// Bytes returns a size such as 32768, 64KB or 2GiB. Units are binary.
func (n *Node) Bytes() int {
	size := 0.0
	if match := sizePattern.FindStringSubmatch(n.text); match != nil {
		size, _ = strconv.ParseFloat(match[1], 64)
		size *= map[string]float64{"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}[strings.ToUpper(match[2])]
	}
	n.Require(size >= 1 && size < 1<<50, "it must be a size such as 32768, 64KB or 2GiB")
	return int(size)
}

// JSON returns the node as JSON text, in its own key order. An unquoted scalar
// is a number only if JSON would read it as one, so +12025550143 and 0042 are text.
func (n *Node) JSON() string {
	switch n.kind {
	case scalar:
		if lower := strings.ToLower(n.text); !n.quoted && (lower == "true" || lower == "false") {
			return lower
		}
		if !n.quoted && n.text != "" && strings.ContainsAny(n.text[:1], "-0123456789") &&
			jsontext.Check(n.text) == nil {
			return n.text
		}
		return jsontext.Quote(n.text)
	case list:
		var array jsontext.Array
		for _, item := range n.children {
			array.Add(item.JSON())
		}
		return array.String()
	case mapping:
		var object jsontext.Object
		for i, key := range n.keys {
			object.Add(key.text, n.children[i].JSON())
		}
		return object.String()
	default:
		return "null"
	}
}

// JSONWithVariablesAsText is JSON in which what Expand has filled is text, as a password of digits must be.
func (n *Node) JSONWithVariablesAsText() string {
	n.quoteExpanded()
	return n.JSON()
}

func (n *Node) quoteExpanded() {
	n.quoted = n.quoted || n.isExpanded
	for _, child := range n.children {
		child.quoteExpanded()
	}
}

// overlay returns n with over on top. Mappings are merged, and a null in one removes its key.
func (n *Node) overlay(over *Node) *Node {
	if n.kind != mapping || over.kind != mapping {
		return over
	}
	for i, key := range over.keys {
		value := over.children[i]
		switch at := slices.IndexFunc(n.keys, func(own *Node) bool { return own.text == key.text }); {
		case at < 0:
			n.keys, n.children = append(n.keys, key), append(n.children, value)
		case value.kind == null:
			n.keys, n.children = slices.Delete(n.keys, at, at+1), slices.Delete(n.children, at, at+1)
		default:
			n.children[at] = n.children[at].overlay(value)
		}
	}
	return n
}

var variablePattern = regexp.MustCompile(`\$?\$\{[^{}]*\}`)

var namePattern = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Expand replaces each ${NAME} and ${NAME:-default} in the values under n; $${ is a plain ${. A value that
// names a variable which lookup lacks is left for Unset to report. One with a default is looked up with no path.
func (n *Node) Expand(lookup func(name, path string) (string, bool)) {
	for _, child := range n.children {
		child.Expand(lookup)
	}
	n.text = variablePattern.ReplaceAllStringFunc(n.text, func(match string) string {
		if match[1] == '$' {
			return match[1:]
		}
		name, byDefault, hasDefault := strings.Cut(match[2:len(match)-1], ":-")
		n.isExpanded = true
		if !namePattern.MatchString(name) {
			n.Fault("${…} takes only the name of an environment variable, or NAME:-default; write $${ for a plain ${")
			return ""
		}
		if hasDefault {
			value, _ := lookup(name, "")
			n.variables = append(n.variables, value)
			return cmp.Or(value, byDefault)
		}
		value, found := lookup(name, n.path)
		n.variables = append(n.variables, value)
		if !found && n.unset == nil {
			n.unset = n.Error("the environment variable %s is not set", name)
		}
		return value
	})
}

// Variables returns the values that Expand has put in under n.
func (n *Node) Variables() []string {
	values := slices.Clone(n.variables)
	for _, child := range n.children {
		values = append(values, child.Variables()...)
	}
	return values
}

// Unset returns the first reason why a value under n could not be expanded.
func (n *Node) Unset() error {
	for _, child := range n.children {
		if err := child.Unset(); err != nil {
			return err
		}
	}
	return n.unset
}
