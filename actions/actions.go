// Package actions lists the standard actions. A program that wants only some
// imports their own packages instead.
package actions

import (
	"example.com/callscript/actions/apirequest"
	"example.com/callscript/actions/externalapi"
	"example.com/callscript/actions/httpcall"
	"example.com/callscript/actions/restapi"
	"example.com/callscript/engine"
)

// Standard returns every standard action, sending through client.
func Standard(client *httpcall.Client) []engine.Action {
	return []engine.Action{restapi.New(client), restapi.NewProxy(client), apirequest.New(client), externalapi.New(client)}
}
