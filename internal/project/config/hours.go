package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/callscript/actions/calls"
	"example.com/callscript/internal/text/yamlfile"
)

func (c *Config) readHours(n *yamlfile.Node) {
	c.Hours = map[string]*calls.Profile{}
	for name, value := range n.Entries() {
		p := &calls.Profile{}
		c.Hours[name.Text()] = p
		value.Read(yamlfile.Fields{
			"zone": yamlfile.Into(&p.Zone, readZone),
			"weekly": func(n *yamlfile.Node) {
				for days, spans := range n.Entries() {
					for _, day := range readDays(days) {
						p.Weekly[day] = append(p.Weekly[day], readSpans(spans)...)
					}
				}
			},
			"holidays": func(n *yamlfile.Node) {
				p.Holidays = n.Texts()
				for _, date := range p.Holidays {
					_, dated := time.Parse(time.DateOnly, date)
					if _, yearly := time.Parse("01-02", date); dated != nil && yearly != nil {
						n.Fault("%q is not a date such as 2026-11-26, or 12-25 for every year", date)
					}
				}
			},
		})
	}
}

// readDays reads mon, Monday or mon-fri.
func readDays(n *yamlfile.Node) (days []int) {
	index := func(name string) int {
		return slices.IndexFunc([]string{
			"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday",
		}, func(day string) bool {
			return len(name) >= 3 && strings.HasPrefix(day, strings.ToLower(name))
		})
	}
	from, to, _ := strings.Cut(strings.ReplaceAll(n.Text(), " ", ""), "-")
	first, last := index(from), index(cmp.Or(to, from))
	if first < 0 || last < 0 {
		n.Fault("%q is not a day such as mon, or days such as mon-fri", n.Text())
		return nil
	}
	for day := first; day != last; day = (day + 1) % 7 {
		days = append(days, day)
	}
	return append(days, last)
}

func readSpans(n *yamlfile.Node) (spans []calls.Span) {
	for _, text := range n.Texts() {
		from, to, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), "-")
		start, startErr := time.Parse("15:04", from)
		end, endErr := time.Parse("15:04", strings.Replace(to, "24:00", "00:00", 1))
		span := calls.Span{From: 60*start.Hour() + start.Minute(), To: cmp.Or(60*end.Hour()+end.Minute(), 24*60)}
		spans = append(spans, span)
		if startErr != nil || endErr != nil || span.From == span.To {
			n.Fault("%q is not a span such as 09:00-17:30", text)
		}
	}
	return spans
}
