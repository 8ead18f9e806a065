package console

// This file starts a script by hand.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.com/callscript/engine"
	"example.com/callscript/internal/serve/host"
	"example.com/callscript/internal/sourceinfo"
	"example.com/callscript/internal/terminal"
	"example.com/callscript/trace"
)

// start runs a script once for each form, however often that is sent, and leads to the run's page.
func (c *console) start(v *visit) error {
	vars, err := parseVars(v.PostFormValue("vars"))
	if err != nil {
		return c.showScript(v, http.StatusBadRequest, err.Error())
	}
	name, keys := v.PathValue("name"), strings.TrimSpace(v.PostFormValue("keys"))
	admission, err := c.Admit(name, int64(len(vars.String())))
	if err != nil {
		return err
	}
	defer admission.Release()
	script, entries := admission.Version.Scripts[name].Compiled, terminal.Split(keys)
	if err := terminal.CheckEntries(entries, script); err != nil {
		return c.showScript(v, http.StatusBadRequest, err.Error())
	}
	if sourceinfo.Of(script).UsesLine() {
		line := &terminal.Line{
			Settings: v.Version.Config.Calls.Settings,
			Keys:     terminal.Entries(entries),
			Hear:     func(string) {},
		}
		admission.Runner = func(s *engine.Script, ctx context.Context, contact engine.Contact) (*engine.Outcome, error) {
			return line.Run(ctx, s, contact)
		}
	}
	request := &host.Request{Script: name, Vars: vars, IsTraced: !v.Version.Config.Traces.Keeps(true)}
	if once := v.PostFormValue("once"); once != "" {
		request.Key = fmt.Sprintf("console %q %q %s", once, keys, vars)
	}
	_ = http.NewResponseController(v.w).SetWriteDeadline(time.Time{})
	admission.IsWanted = true
	reply, err := admission.Answer(v.Context(), request)
	if err != nil {
		return c.showScript(v, host.StatusOf(err), "It needs the database, so as to run only once: "+err.Error())
	}
	c.awaitStored(v, reply, admission.Sources())
	http.Redirect(v.w, v.Request, "/runs/"+reply.ID, http.StatusSeeOther)
	return nil
}

// awaitStored keeps in memory a run that the store does not take, so that its page can be shown.
func (c *console) awaitStored(v *visit, reply host.Reply, sources map[string]string) {
	ctx, cancel := context.WithTimeout(v.Context(), 2*time.Second)
	defer cancel()
	for v.Version.Config.Traces.Keeps(true) && engine.Sleep(ctx, 20*time.Millisecond) == nil {
		if c.Runs.IsKept(ctx, reply.ID) {
			return
		}
	}
	t := &trace.Trace{Sources: sources}
	if json.Unmarshal([]byte(reply.Trace), t) == nil {
		c.unstored.Store(reply.ID, t)
		time.AfterFunc(10*time.Minute, func() { c.unstored.Delete(reply.ID) })
	}
}

// parseVars reads a JSON object, or name=text on each line.
func parseVars(text string) (engine.JSON, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		return engine.ParseJSON(text)
	}
	var fields []engine.Field
	for line := range strings.Lines(text) {
		name, value, found := strings.Cut(strings.TrimSpace(line), "=")
		if found {
			fields = append(fields, engine.Field{
				Name: strings.TrimSpace(name), Value: engine.TextJSON(strings.TrimSpace(value)),
			})
		} else if name != "" {
			return engine.JSON{}, errors.New("write name=text on each line, or one JSON object")
		}
	}
	return engine.ObjectJSON(fields...), nil
}
