package convert

// This file keeps track of the properties that wait, without keeping dropped replies in memory.

import (
	"iter"
	"slices"
	"weak"

	"github.com/dop251/goja"
)

// groupBytes is how much JSON may share a group, and so the most that a kept value holds of others.
const groupBytes = 256 << 10

// group has the properties that wait in some JSON, at any depth. Their accessors refer to it, and the
// Converter holds only its latest group strongly, so an earlier one is collected with the last of its objects.
type group struct {
	bytes     int
	accessors map[string]*goja.Object // by name
	indexed   map[property]*waiting   // see index
	unindexed []*waiting
}

// groupFor returns the group for JSON that has come into the run.
func (c *Converter) groupFor(text string) *group {
	if c.latest != nil && c.latest.bytes+len(text) > groupBytes {
		c.earlier = slices.DeleteFunc(c.earlier, func(g weak.Pointer[group]) bool { return g.Value() == nil })
		c.earlier, c.latest = append(c.earlier, weak.Make(c.latest)), nil
	}
	if c.latest == nil {
		c.latest = &group{}
	}
	c.latest.bytes += len(text)
	return c.latest
}

// groups yields those that a script may still reach.
func (c *Converter) groups() iter.Seq[*group] {
	return func(yield func(*group) bool) {
		if c.latest == nil || !yield(c.latest) {
			return
		}
		for _, pointer := range c.earlier {
			if g := pointer.Value(); g != nil && !yield(g) {
				return
			}
		}
	}
}

// groupOf returns nil for a getter that is not one of our accessors.
func (c *Converter) groupOf(getter *goja.Object, name string) *group {
	if getter == nil {
		return nil
	}
	for g := range c.groups() {
		if g.accessors[name] == getter {
			return g
		}
	}
	return nil
}

// index returns all that waits, by property. It is filled only here, since most of that is never looked up.
func (g *group) index() map[property]*waiting {
	if g.indexed == nil {
		g.indexed = make(map[property]*waiting, len(g.unindexed))
	}
	for _, data := range g.unindexed {
		g.indexed[data.property] = data
	}
	g.unindexed = nil
	return g.indexed
}
