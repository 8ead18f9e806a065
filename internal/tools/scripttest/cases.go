// Package scripttest runs the cases of a NAME.test.yaml against NAME.js, offline
// and in virtual time.
//
// The test command opens the project with Open, reads the cases with Load, and runs each.
package scripttest

import (
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/internal/project"
	"example.com/callscript/internal/terminal"
	"example.com/callscript/internal/text/isotime"
	"example.com/callscript/internal/text/yamlfile"
	"example.com/callscript/internal/tools/mock"
	"example.com/callscript/trace"
)

// Suffix ends the name of a file of cases.
const Suffix = ".test.yaml"

// Files lists the files of cases in dir and below.
func Files(dir string) (files []string, err error) {
	err = project.Walk(dir, nil, func(path, _ string) {
		if name := filepath.Base(path); name[0] != '.' && strings.HasSuffix(name, Suffix) {
			files = append(files, path)
		}
	})
	return files, err
}

// Case is one run of a script, with what is expected of it.
type Case struct {
	Name     string
	Line     int
	IsTraced bool

	call    string // a function of a file in lib/
	args    engine.JSON
	vars    engine.JSON
	values  engine.JSON // that are stored, by key
	keys    []string
	now     time.Time
	replies *mock.Transport
	forced  map[string][]Forced // by caption; the last of a sequence repeats
	replay  trace.Replay
	expect  expectation
}

// Load reads a file of cases. A time of day without an offset is one in zone.
func Load(path string, zone *time.Location) ([]*Case, error) {
	file, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	reader := caseReader{dir: filepath.Dir(path), zone: zone, mocks: map[string]*mock.Transport{}}
	var cases []*Case
	for _, item := range file.Root.Items() {
		cases = append(cases, reader.read(item))
	}
	if len(cases) == 0 && file.Err() == nil {
		file.Root.Fault("the file has no cases")
	}
	return cases, file.Err()
}

type caseReader struct {
	dir   string
	zone  *time.Location
	mocks map[string]*mock.Transport
}

func (r *caseReader) read(item *yamlfile.Node) *Case {
	c := &Case{
		Line: item.Line(), Name: "line " + strconv.Itoa(item.Line()), forced: map[string][]Forced{},
		args: engine.MustJSON("[]"),
		now:  time.Date(2026, time.January, 5, 12, 0, 0, 0, r.zone), // a Monday at noon
	}
	own, shared := mock.Read("the case", r.dir, &yamlfile.Node{}), &mock.Transport{}
	item.Read(yamlfile.Fields{
		"name": yamlfile.Text(&c.Name),
		"call": yamlfile.Text(&c.call),
		"args": func(n *yamlfile.Node) {
			if c.args = readJSON(n); !n.IsList() {
				n.Fault("it must be a list")
			}
		},
		"vars":   yamlfile.Into(&c.vars, readObject),
		"values": yamlfile.Into(&c.values, readObject),
		"keys": func(n *yamlfile.Node) {
			if n.IsList() {
				c.keys = n.Texts()
			} else {
				c.keys = terminal.Split(n.Text())
			}
		},
		"now":     func(n *yamlfile.Node) { c.now = readTime(n, r.zone) },
		"replies": func(n *yamlfile.Node) { own = mock.Read("the case", r.dir, n) },
		"mock": func(n *yamlfile.Node) {
			for _, file := range n.Texts() {
				shared = shared.Then(r.readMock(n, file))
			}
		},
		"force":  c.readForced,
		"expect": c.expect.read,
		"replay": func(n *yamlfile.Node) {
			if err := readObject(n).Decode(&c.replay); err != nil {
				n.Fault("it must be the replay of a trace")
			}
		},
	})
	c.replies = own.Then(shared)
	if c.expect.isEmpty() {
		item.Fault("the case expects nothing; give expect: with " +
			"output, branches, inputs, vars, values, requests, prompts or error")
	}
	return c
}

func (r *caseReader) readMock(n *yamlfile.Node, file string) *mock.Transport {
	if r.mocks[file] == nil {
		transport, err := mock.Load(filepath.Join(r.dir, file))
		if err != nil {
			n.Fault("%v", err)
			return &mock.Transport{}
		}
		r.mocks[file] = transport
	}
	return r.mocks[file]
}

func readJSON(n *yamlfile.Node) engine.JSON {
	value, err := engine.ParseJSON(n.JSON())
	n.Check(err)
	return value
}

func readObject(n *yamlfile.Node) engine.JSON {
	if !n.IsMapping() {
		n.Fault("it must be a mapping of names to values")
	}
	return readJSON(n)
}

func readTime(n *yamlfile.Node, zone *time.Location) time.Time {
	moment, ok := isotime.Parse(n.Text(), zone)
	if !ok {
		n.Fault("it must be a date and time, such as 2026-03-02 09:30")
	}
	return moment
}

func (c *Case) readForced(n *yamlfile.Node) {
	for caption, value := range n.Entries() {
		sequence := []*yamlfile.Node{value}
		if value.IsList() {
			sequence = value.Items()
		}
		for _, item := range sequence {
			var f Forced
			if item.IsMapping() {
				item.Read(yamlfile.Fields{
					"branch":  yamlfile.Text(&f.Branch),
					"outputs": yamlfile.Into(&f.Outputs, readObject),
					"vars":    yamlfile.Into(&f.Vars, readObject),
					"delay":   yamlfile.Duration(&f.Delay, 0),
				})
			} else {
				f.Branch = item.Text()
			}
			c.forced[caption.Text()] = append(c.forced[caption.Text()], f)
		}
	}
}
