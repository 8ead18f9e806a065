package config

// This file reads an endpoint's auth.

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"example.com/callscript/actions/httpcall"
	"example.com/callscript/engine"
	"example.com/callscript/internal/signing"
	"example.com/callscript/internal/text/yamlfile"
)

// readAuth returns an error for an empty token, which like an unset variable
// concerns only the runs that use the endpoint.
func (c *Config) readAuth(n *yamlfile.Node, e *httpcall.Endpoint) (empty error) {
	n.Read(yamlfile.Fields{
		"bearer": func(n *yamlfile.Node) {
			e.Bearer = strings.TrimSpace(n.Text())
			if e.Bearer == "" {
				empty = n.Error("the token is empty")
			}
		},
		"basic": func(n *yamlfile.Node) {
			var username, password string
			n.Read(yamlfile.Fields{"username": yamlfile.Text(&username), "password": yamlfile.Text(&password)})
			if strings.Contains(username, ":") {
				n.Fault("a Basic username cannot hold a colon")
			}
			e.Basic = url.UserPassword(username, password)
		},
		"oauth2": yamlfile.Into(&e.OAuth2, c.readOAuth2),
		"login":  yamlfile.Into(&e.Login, readLogin),
		"aws": func(n *yamlfile.Node) {
			a := &httpcall.AWS{}
			n.Read(yamlfile.Fields{
				"region":          yamlfile.Text(&a.Region),
				"service":         yamlfile.Text(&a.Service),
				"accessKeyId":     yamlfile.Text(&a.AccessKeyID),
				"secretAccessKey": yamlfile.Text(&a.SecretAccessKey),
				"sessionToken":    yamlfile.Text(&a.SessionToken),
			})
			e.AWS = a
		},
	})
	return empty
}

func (c *Config) readOAuth2(n *yamlfile.Node) *httpcall.OAuth2 {
	o := &httpcall.OAuth2{}
	var key *yamlfile.Node
	n.Read(yamlfile.Fields{
		"grant": func(n *yamlfile.Node) {
			o.Grant = n.Choice(httpcall.ClientCredentials, httpcall.JWTBearer, httpcall.RefreshToken)
		},
		"tokenUrl":      yamlfile.Text(&o.TokenURL),
		"clientId":      yamlfile.Text(&o.ClientID),
		"clientSecret":  yamlfile.Text(&o.ClientSecret),
		"subject":       yamlfile.Text(&o.Subject),
		"audience":      yamlfile.Text(&o.Audience),
		"keyId":         yamlfile.Text(&o.KeyID),
		"refreshToken":  yamlfile.Text(&o.RefreshToken),
		"scopes":        func(n *yamlfile.Node) { o.Scopes = n.Texts() },
		"params":        func(n *yamlfile.Node) { o.Params = n.TextMap() },
		"credentialsIn": func(n *yamlfile.Node) { o.InBody = n.Choice("header", "body") == "body" },
		"algorithm":     func(n *yamlfile.Node) { o.Algorithm = n.Choice(signing.Algorithms...) },
		"privateKey":    func(n *yamlfile.Node) { key = n },
		"certificate": func(n *yamlfile.Node) {
			text := c.readKeyText(n)
			if block := signing.Block(text, "CERTIFICATE"); block != nil {
				o.Certificate = block.Bytes
			} else if text != "" {
				n.Fault("it holds no certificate in PEM")
			}
		},
	})
	if key != nil {
		c.readPrivateKey(key, o)
	}
	switch {
	case n.Unset() != nil:
	case o.ClientID == "" && (key == nil || !c.offline):
		n.Fault("it needs a clientId")
	case key == nil && o.Grant == httpcall.JWTBearer:
		n.Fault("the grant jwtBearer needs a privateKey")
	case key == nil && o.Audience != "":
		n.Fault("audience is that of a privateKey's assertion; to send a field of that name, put it under params")
	}
	return o
}

// readKeyText takes PEM itself, or the path of a file.
func (c *Config) readKeyText(n *yamlfile.Node) string {
	if signing.IsPEM(n.Text()) {
		return n.Text()
	}
	return string(c.readPEM(n))
}

// readPrivateKey also takes Google's key file, which has the other settings too.
func (c *Config) readPrivateKey(n *yamlfile.Node, o *httpcall.OAuth2) {
	text := c.readKeyText(n)
	if file := gjson.Parse(text); file.IsObject() {
		text, o.KeyID = file.Get("private_key").Str, cmp.Or(o.KeyID, file.Get("private_key_id").Str)
		o.ClientID = cmp.Or(o.ClientID, file.Get("client_email").Str)
		o.TokenURL = cmp.Or(o.TokenURL, file.Get("token_uri").Str)
		o.Grant = cmp.Or(o.Grant, httpcall.JWTBearer)
	} else if text == "" {
		return
	}
	var err error
	o.PrivateKey, err = signing.ParseKey(text)
	n.Check(err)
	if block := signing.Block(text, "CERTIFICATE"); block != nil && o.Certificate == nil {
		o.Certificate = block.Bytes
	}
}

func readLogin(n *yamlfile.Node) *httpcall.Login {
	l := &httpcall.Login{}
	// What the environment supplies may be a password under any name. A short value is rather a tenant's.
	addSecrets := func(n *yamlfile.Node) {
		const minLength = 6
		l.Secrets = append(
			l.Secrets,
			slices.DeleteFunc(n.Variables(), func(v string) bool { return len(v) < minLength })...)
	}
	n.Read(yamlfile.Fields{
		"url":         yamlfile.Text(&l.URL),
		"token":       yamlfile.Text(&l.Token),
		"tokenHeader": yamlfile.Text(&l.TokenHeader),
		"expiresIn":   yamlfile.Text(&l.ExpiresIn),
		"header":      yamlfile.Text(&l.Header),
		"prefix":      yamlfile.Text(&l.Prefix),
		"method":      func(n *yamlfile.Node) { l.Method = strings.ToUpper(n.Text()) },
		"headers": func(n *yamlfile.Node) {
			l.Headers = n.TextMap()
			addSecrets(n)
		},
		"lifetime": yamlfile.Duration(&l.Lifetime, time.Second),
		"body": func(n *yamlfile.Node) {
			var err error
			l.Body, err = engine.ParseJSON(n.JSONWithVariablesAsText())
			n.Check(err)
			addSecrets(n)
		},
	})
	return l
}
