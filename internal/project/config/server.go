package config

import (
	"crypto/tls"
	"math"
	"path"
	"strings"
	"time"

	"example.com/callscript/internal/project/access"
	"example.com/callscript/internal/sourceinfo"
	"example.com/callscript/internal/store/runs"
	"example.com/callscript/internal/text/yamlfile"
)

// Server is the settings of serve.
type Server struct {
	MaxRuns     int
	Drain       time.Duration
	Tokens      []access.Token
	Certificate *tls.Certificate // nil for plain HTTP
	// Scripts holds the patterns of the names that are served.
	Scripts []string
}

// Publishes reports whether a script is served. A pattern that matches a folder covers
// all in it, one that starts with ! leaves out, and the last that matches decides.
func (s *Server) Publishes(name string) bool {
	publishes := len(s.Scripts) > 0 && strings.HasPrefix(s.Scripts[0], "!")
	for _, pattern := range s.Scripts {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		pattern = path.Clean(sourceinfo.ScriptName(pattern))
		for within := name; within != "."; within = path.Dir(within) {
			if matches, _ := path.Match(pattern, within); matches {
				publishes = !excludes
			}
		}
	}
	return publishes
}

func (c *Config) readServer(n *yamlfile.Node) {
	s := &c.Server
	n.Read(yamlfile.Fields{
		"maxRuns": yamlfile.Int(&s.MaxRuns, 1, math.MaxInt32),
		"drain":   yamlfile.Duration(&s.Drain, 0),
		"scripts": func(n *yamlfile.Node) {
			s.Scripts = append([]string{}, n.Texts()...)
			for _, pattern := range s.Scripts {
				if _, err := path.Match(pattern, ""); err != nil || strings.TrimPrefix(pattern, "!") == "" {
					n.Fault("%q is no pattern of names, such as ivr/* or !nightly", pattern)
				}
			}
		},
		"tls": func(n *yamlfile.Node) {
			switch settings := c.readTLS(n); {
			case settings.RootCAs != nil:
				n.Fault("it takes no ca: serve asks clients for a token, and not for a certificate")
			case len(settings.Certificates) > 0:
				s.Certificate = &settings.Certificates[0]
			case n.Unset() == nil && !c.offline:
				n.Fault("it needs a cert and a key")
			}
		},
		"tokens": func(n *yamlfile.Node) {
			if n.IsMapping() {
				for _, item := range n.Entries() {
					s.Tokens = append(s.Tokens, readToken(item))
				}
				return
			}
			for _, item := range n.Items() {
				s.Tokens = append(s.Tokens, readToken(item))
			}
		},
	})
}

func readToken(n *yamlfile.Node) (token access.Token) {
	n.Read(yamlfile.Fields{
		"name":  func(n *yamlfile.Node) { n.Text() }, // a note for people
		"token": yamlfile.Text(&token.Value),
		"role":  func(n *yamlfile.Node) { token.Role = access.Role(n.Choice("run", "view", "admin")) },
	})
	n.Require(token.Value != "" && token.Role != "", "it needs a token and a role")
	return token
}

func (c *Config) readTraces(n *yamlfile.Node) {
	n.Read(yamlfile.Fields{
		"keep": func(n *yamlfile.Node) {
			c.Traces.Keep = n.Choice(runs.KeepAll, runs.KeepProblems, runs.KeepNone)
		},
		"maxAge":   yamlfile.Duration(&c.Traces.MaxAge, time.Second),
		"maxBytes": yamlfile.Bytes(&c.Traces.MaxBytes),
		"maxRuns":  yamlfile.Int(&c.Traces.MaxRuns, 1, math.MaxInt32),
	})
}
