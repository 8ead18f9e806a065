package config

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"maps"
	"math"
	"path/filepath"
	"strings"

	"example.com/callscript/actions/delivery"
	"example.com/callscript/actions/httpcall"
	"example.com/callscript/engine"
	"example.com/callscript/internal/text/textfile"
	"example.com/callscript/internal/text/yamlfile"
)

func (c *Config) readEndpoints(n *yamlfile.Node) {
	for name, value := range n.Entries() {
		var e httpcall.Endpoint
		var empty error
		value.Read(yamlfile.Fields{
			"url":            yamlfile.Text(&e.URL),
			"headers":        func(n *yamlfile.Node) { e.Headers = n.TextMap() },
			"secretHeaders":  func(n *yamlfile.Node) { e.SecretHeaders = n.TextMap() },
			"auth":           func(n *yamlfile.Node) { empty = c.readAuth(n, &e) },
			"renewOn":        yamlfile.Into(&e.RenewOn, readStatuses),
			"businessErrors": yamlfile.Into(&e.BusinessErrors, readStatuses),
			"formStyle":      func(n *yamlfile.Node) { e.FormBrackets = n.Choice("plain", "brackets") == "brackets" },
			"maxResponseBytes": func(n *yamlfile.Node) {
				if e.MaxResponseBytes = n.Bytes(); e.MaxResponseBytes > 64<<20 {
					n.Fault("it must be at most 64MB")
				}
			},
			"signingSecret": func(n *yamlfile.Node) {
				if e.SigningSecret = strings.TrimSpace(n.Text()); c.offline && strings.HasSuffix(n.Text(), StandInSuffix) {
					e.SigningSecret = ""
				}
				n.Check(delivery.CheckSigningSecret(e.SigningSecret))
			},
			"tls":           yamlfile.Into(&e.TLS, c.readTLS),
			"maxConcurrent": yamlfile.Int(&e.MaxConcurrent, 1, math.MaxInt32),
			"perSecond":     func(n *yamlfile.Node) { e.PerSecond = n.Positive(1e9) },
		})
		if c.offline {
			takeOffline(&e)
		}
		unusable := cmp.Or(value.Unset(), empty)
		if unusable == nil {
			value.Check(e.Check())
		}
		c.Endpoints[name.Text()] = engine.Setting[httpcall.Endpoint]{Value: e, Err: unusable}
	}
}

func readStatuses(n *yamlfile.Node) []int {
	statuses := []int{}
	for _, item := range n.Items() {
		statuses = append(statuses, item.Int(300, 599))
	}
	return statuses
}

func takeOffline(e *httpcall.Endpoint) {
	e.MaxConcurrent, e.PerSecond = 0, 0
	if e.OAuth2 != nil {
		e.OAuth2, e.Bearer = nil, "oauth2-token"+StandInSuffix
	}
	if l := e.Login; l != nil {
		e.Login, e.SecretHeaders = nil, maps.Collect(maps.All(e.SecretHeaders))
		e.SecretHeaders[cmp.Or(l.Header, "Authorization")] = l.Prefix + "login-token" + StandInSuffix
	}
	e.URLUnknown = strings.Contains(e.URL, StandInSuffix)
	if e.URLUnknown && !strings.Contains(e.URL, "://") {
		e.URL = "https://" + e.URL
	}
}

func (c *Config) readTLS(n *yamlfile.Node) *tls.Config {
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	var cert, key []byte
	n.Read(yamlfile.Fields{
		"ca": func(n *yamlfile.Node) {
			// Added to the machine's own, since the token server may be a public one.
			settings.RootCAs, _ = x509.SystemCertPool()
			if settings.RootCAs == nil {
				settings.RootCAs = x509.NewCertPool()
			}
			if pem := c.readPEM(n); pem != nil && !settings.RootCAs.AppendCertsFromPEM(pem) {
				n.Fault("%s holds no PEM certificate", n.Text())
			}
		},
		"cert": yamlfile.Into(&cert, c.readPEM),
		"key":  yamlfile.Into(&key, c.readPEM),
	})
	if (cert != nil || key != nil) && n.Unset() == nil {
		pair, err := tls.X509KeyPair(cert, key)
		if err != nil {
			n.Fault("cert and key must be a matching pair of PEM files: %v", err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return settings
}

func (c *Config) readPEM(n *yamlfile.Node) []byte {
	if n.Unset() != nil || c.offline {
		return nil
	}
	if strings.Contains(n.Text(), "-----") {
		n.Fault("it must be the path of a PEM file, not its content")
		return nil
	}
	if len(n.Text()) > 300 { // an error would quote it
		n.Fault("it must be the path of a file")
		return nil
	}
	c.PEMFiles = append(c.PEMFiles, c.Path(n.Text()))
	text, err := textfile.ReadFile(c.Path(n.Text()), 1<<20)
	if err != nil {
		n.Fault("%v", err)
		return nil
	}
	return []byte(text)
}

// Path resolves a path that the file gives, from the project folder.
func (c *Config) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Dir, path)
}
