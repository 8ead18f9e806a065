package config

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"time"

	"example.com/callscript/actions/calls"
	"example.com/callscript/actions/httpcall"
	"example.com/callscript/internal/text/locale"
	"example.com/callscript/internal/text/yamlfile"
)

// Calls is the settings of the phone lines.
type Calls struct {
	calls.Settings
	Twilio   Twilio
	Asterisk Asterisk
}

// Twilio is off without an AuthToken. Its URLs have no trailing slash.
type Twilio struct {
	AuthToken   string
	PublicURL   string // the server as Twilio calls it
	MediaURL    string // under which a prompt's file lies
	HoldURL     string
	WorkflowSID string // of TaskRouter; with it a queue is a task
	ExpireAfter time.Duration
}

// Asterisk says who may connect, and how to speak and dial.
type Asterisk struct {
	IsUsed    bool // the configuration has this section, or serve has --agi
	Allow     []netip.Prefix
	SpeechApp string
	Dial      string // with {to} for the number, or ""
	Trunk     string // a PJSIP endpoint, or "" for the one that the call came from
	// Recordings is a folder of Asterisk's machine, or "" for monitor in its spool.
	Recordings string
	Variables  []string // of the channel, for vars.call
}

// CannotSpeak says why text would not be heard on the lines that are set up, or is "".
func (c *Calls) CannotSpeak() string {
	switch {
	case c.Asterisk.SpeechApp != "":
	case c.Asterisk.IsUsed:
		return "Asterisk cannot speak this text: set calls.asterisk.speechApp, or give the prompt a file"
	case c.Twilio.PublicURL == "":
		return "no phone line is set up that can speak this text: set calls.twilio, or calls.asterisk.speechApp"
	}
	return ""
}

func defaultCalls() Calls {
	return Calls{
		Settings: calls.DefaultSettings(), Twilio: Twilio{ExpireAfter: 5 * time.Minute},
		Asterisk: Asterisk{
			Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")},
		},
	}
}

func (c *Config) readCalls(n *yamlfile.Node) {
	n.Read(yamlfile.Fields{
		"holdAfter": func(n *yamlfile.Node) {
			c.Calls.HoldAfter = cmp.Or(n.Duration(time.Millisecond), c.Calls.HoldAfter)
		},
		"language": func(n *yamlfile.Node) {
			c.Calls.Language = n.Text()
			_, err := locale.Parse(n.Text())
			n.Check(err)
		},
		"fallback": c.readFallback,
		"twilio":   c.readTwilio,
		"asterisk": c.readAsterisk,
	})
	if f := &c.Calls.Fallback; f.Say != calls.DefaultSettings().Fallback.Say { // which is English
		f.Language = cmp.Or(f.Language, c.Calls.Language)
	}
}

func (c *Config) readFallback(n *yamlfile.Node) {
	f := &c.Calls.Fallback
	n.Read(yamlfile.Fields{
		"say":      yamlfile.Text(&f.Say),
		"language": yamlfile.Text(&f.Language),
		"voice":    yamlfile.Text(&f.Voice),
		"file":     yamlfile.Text(&f.File),
		"skill":    yamlfile.Text(&f.Queue),
		"to": func(n *yamlfile.Node) {
			var err error
			f.Number, err = calls.CleanNumber(n.Text())
			n.Check(err)
		},
	})
	if f.Queue != "" && f.Number != "" || f.IsEmpty() {
		n.Fault("it needs a message, and at most one of to and skill")
	}
}

func (c *Config) readTwilio(n *yamlfile.Node) {
	t := &c.Calls.Twilio
	address := func(into *string) func(*yamlfile.Node) {
		return func(n *yamlfile.Node) {
			if _, err := httpcall.ParseAddress(n.Text()); n.Text() != "" {
				n.Check(err)
			}
			*into = strings.TrimSuffix(n.Text(), "/")
		}
	}
	n.Read(yamlfile.Fields{
		"authToken": yamlfile.Text(&t.AuthToken),
		"publicUrl": address(&t.PublicURL),
		"mediaUrl":  address(&t.MediaURL), "holdUrl": address(&t.HoldURL),
		"workflowSid": func(n *yamlfile.Node) { t.WorkflowSID = matching(n, `WW\w+`, "a SID that begins with WW") },
		"expireAfter": yamlfile.Duration(&t.ExpireAfter, time.Millisecond),
	})
	n.Require(t.AuthToken == "" || t.PublicURL != "", "it needs publicUrl, which signatures cover")
}

func (c *Config) readAsterisk(n *yamlfile.Node) {
	a := &c.Calls.Asterisk
	a.IsUsed = true
	n.Read(yamlfile.Fields{
		"speechApp":  yamlfile.Text(&a.SpeechApp),
		"trunk":      func(n *yamlfile.Node) { a.Trunk = matching(n, `[\w.+-]+`, "the name of a PJSIP endpoint") },
		"recordings": func(n *yamlfile.Node) { a.Recordings = matching(n, `/.*`, "an absolute path") },
		"variables": func(n *yamlfile.Node) {
			for _, item := range n.Items() {
				a.Variables = append(a.Variables, matching(item, `\w+`, "a name of letters, digits and _"))
			}
		},
		"dial": func(n *yamlfile.Node) {
			a.Dial = n.Text()
			n.Require(strings.Contains(a.Dial, "{to}"), "it needs {to}, as in PJSIP/{to}@trunk")
		},
		"allow": func(n *yamlfile.Node) {
			a.Allow = nil
			for _, text := range n.Texts() {
				if address, err := netip.ParseAddr(text); err == nil {
					text = fmt.Sprint(text, "/", address.BitLen())
				}
				prefix, err := netip.ParsePrefix(text)
				a.Allow = append(a.Allow, prefix)
				n.Require(err == nil, "%q is not an address or a CIDR range", text)
			}
		},
	})
}

// matching reads text that must be empty, or match pattern as a whole.
func matching(n *yamlfile.Node, pattern, what string) string {
	n.Require(n.Text() == "" || regexp.MustCompile(`^`+pattern+`$`).MatchString(n.Text()), "it must be %s", what)
	return n.Text()
}
