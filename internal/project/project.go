// Package project assembles what a configuration describes: a client and an engine.
package project

import (
	"net/http"
	"net/url"

	"example.com/callscript/actions"
	"example.com/callscript/actions/httpcall"
	"example.com/callscript/builtins"
	"example.com/callscript/engine"
	"example.com/callscript/internal/config"
)

// Options are the choices that the command, and not the configuration, makes.
type Options struct {
	// MoreActions and MoreBuiltins are a host's own.
	MoreActions  func(client *httpcall.Client) []engine.Action
	MoreBuiltins []engine.Builtin
	AllowPrivate bool
	Transport    http.RoundTripper // in place of the network
}

// Project is one business unit, ready to run scripts.
type Project struct {
	Config *config.Config
	Client *httpcall.Client
	Engine *engine.Engine
}

// Open assembles a project. Close it when done.
func Open(c *config.Config, options Options) (*Project, error) {
	network := c.Network
	network.AllowPrivate = options.AllowPrivate
	client, err := httpcall.New(httpcall.Options{Limits: &c.RestAPI, Network: network, Endpoints: c.Endpoints, Transport: options.Transport})
	if err != nil {
		return nil, err
	}
	all := actions.Standard(client)
	if options.MoreActions != nil {
		all = append(all, options.MoreActions(client)...)
	}
	e, err := engine.New(engine.Config{
		Actions: all, Builtins: append(builtins.Standard(), options.MoreBuiltins...),
		Limits: c.Limits, Secrets: c.Secrets, Templates: c.Templates, Mask: c.Mask, MaskValues: credentials(c),
	})
	if err != nil {
		return nil, err
	}
	return &Project{Config: c, Client: client, Engine: e}, nil
}

func credentials(c *config.Config) []string {
	var values []string
	for _, endpoint := range c.Endpoints {
		values = append(values, endpoint.Value.Secrets()...)
	}
	if proxy, err := url.Parse(c.Network.Proxy); err == nil {
		password, _ := proxy.User.Password()
		values = append(values, password)
	}
	return values
}

// Compile compiles a script file of the project.
func (p *Project) Compile(file string) (*engine.Script, error) {
	return p.Engine.CompileFile(file, p.Config.Dir)
}

// Close releases the project's connections.
func (p *Project) Close() { p.Client.Close() }
