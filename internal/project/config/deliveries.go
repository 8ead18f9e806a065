package config

import (
	"net"
	"net/mail"
	"strings"
	"time"

	"example.com/callscript/actions/delivery"
	"example.com/callscript/actions/httpcall"
	"example.com/callscript/engine"
	"example.com/callscript/internal/text/yamlfile"
)

func (c *Config) readDataDir(n *yamlfile.Node) {
	c.DataDir.Err = n.Unset()
	if n.Text() != "" {
		c.DataDir.Value = c.Path(n.Text())
	}
}

func (c *Config) readDatabase(n *yamlfile.Node) {
	c.Database = engine.Setting[string]{Value: n.Text(), Err: n.Unset()}
	scheme, _, _ := strings.Cut(n.Text(), "://")
	n.Require(n.Text() == "" || scheme == "postgres" || scheme == "postgresql",
		"it must be a postgres:// URL; leave it out to use SQLite")
}

func readTimeout(n *yamlfile.Node) time.Duration {
	timeout := n.Duration(time.Millisecond)
	if timeout > delivery.MaxTimeout {
		n.Fault("it must be at most 60s")
	}
	return timeout
}

const maxTries = 1000

func (c *Config) readCallAPI(n *yamlfile.Node) {
	s := &c.Deliveries.CallAPI
	n.Read(yamlfile.Fields{
		"timeout": yamlfile.Into(&s.Timeout, readTimeout),
		"retries": yamlfile.Int(&s.Retries, 0, maxTries),
		"waitMin": yamlfile.Duration(&s.WaitMin, 0),
		"waitMax": yamlfile.Duration(&s.WaitMax, 0),
	})
	if s.WaitMin > s.WaitMax {
		n.Fault("waitMin, %v, is more than waitMax, %v", s.WaitMin, s.WaitMax)
	}
}

func (c *Config) readWebhook(n *yamlfile.Node) {
	s := &c.Deliveries.Webhook
	s.Err = n.Unset()
	if c.offline && s.Err != nil {
		s.Err, s.EmailErrorsTo = nil, []string{"errors@stand-in.invalid"}
		return
	}
	n.Read(yamlfile.Fields{
		"timeout":         yamlfile.Into(&s.Timeout, readTimeout),
		"tries":           yamlfile.Int(&s.Tries, 1, maxTries),
		"wait":            yamlfile.Duration(&s.Wait, 0),
		"reschedules":     yamlfile.Int(&s.Reschedules, 0, maxTries),
		"rescheduleAfter": yamlfile.Duration(&s.RescheduleAfter, 0),
		"headerPrefix": func(n *yamlfile.Node) {
			s.HeaderPrefix = n.Text()
			n.Check(httpcall.CheckHeader(s.HeaderPrefix+"EventId", ""))
		},
		"emailErrorsTo": func(n *yamlfile.Node) {
			var err error
			s.EmailErrorsTo, err = delivery.ParseRecipients(n.Texts())
			n.Check(err)
		},
		"signingSecret": func(n *yamlfile.Node) {
			s.SigningSecret = strings.TrimSpace(n.Text())
			n.Check(delivery.CheckSigningSecret(s.SigningSecret))
		},
	})
}

func (c *Config) readSMTP(n *yamlfile.Node) {
	s := &c.SMTP.Value
	n.Read(yamlfile.Fields{
		"host":     yamlfile.Text(&s.Host),
		"port":     yamlfile.Int(&s.Port, 1, 65535),
		"username": yamlfile.Text(&s.Username),
		"password": yamlfile.Text(&s.Password),
		"from":     yamlfile.Text(&s.From),
	})
	c.SMTP.Err = n.Unset()
	if c.SMTP.Err == nil && s.Host != "" {
		if _, err := mail.ParseAddress(s.From); err != nil {
			n.Fault("from must be an e-mail address")
		}
		if _, _, err := net.SplitHostPort(s.Host); err == nil {
			n.Fault("host must be a name alone; give the port as port")
		}
	}
}
