//go:build unix

package bench

// This file has the two servers that do the job with nothing around it.

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/dop251/goja"
	"github.com/tidwall/gjson"
)

const proxyVariable, scriptVariable = "CALLSCRIPT_BENCH_PROXY", "CALLSCRIPT_BENCH_SCRIPT"

func startProxy(b *testing.B, base string) *peer { return startBare(b, "bare Go proxy", base) }

// bareGCPercent has a bare goja collect garbage about as seldom as the binary does.
const bareGCPercent = 1600

// startBareGoja starts a proxy that decides by a script.
func startBareGoja(b *testing.B, base, script string) *peer {
	return startBare(b, "bare goja", base, scriptVariable+"="+script, fmt.Sprint("GOGC=", bareGCPercent))
}

func startBare(b *testing.B, name, base string, environment ...string) *peer {
	return startPeer(b, name, contactsARound, base, func(port string) *exec.Cmd {
		command := exec.Command(os.Args[0])
		command.Env = append(append(os.Environ(), proxyVariable+"=127.0.0.1:"+port), environment...)
		return command
	})
}

// serveProxy is the least that a Go server can do for the job.
func serveProxy(address string) {
	decide := decideByLookup
	if script := os.Getenv(scriptVariable); script != "" {
		decide = decideByScript(script)
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: atOnce}}
	panic(http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var vars struct{ Base, ANI string }
		_ = json.NewDecoder(r.Body).Decode(&vars)
		body, _ := get(r.Context(), client, vars.Base+"/customers/"+url.QueryEscape(vars.ANI))
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, decide(body))
	})))
}

func decideByLookup(body []byte) string {
	if gjson.GetBytes(body, "tier").Str == "gold" {
		return routed
	}
	return `{"skill":"support"}`
}

// decideByScript runs a script in a fresh runtime, where RestApi only returns the record as
// objects. Nothing is validated, limited, traced or masked.
func decideByScript(source string) func(body []byte) string {
	function, isModule := strings.CutPrefix(source, "export default ")
	if !isModule {
		function = "function () {" + source + "}"
	}
	program := goja.MustCompile("", `(resultSet) => {
		const vars = {}, RestApi = () => ({ branch: "Success", resultSet, on(handlers) { return handlers.Success(this); } });
		return (`+function+`)().skill;
	}`, true)
	return func(body []byte) string {
		vm := goja.New()
		compiled, _ := vm.RunProgram(program)
		run, _ := goja.AssertFunction(compiled)
		skill, err := run(goja.Undefined(), objectsOf(vm, gjson.ParseBytes(body)))
		if err != nil {
			return err.Error()
		}
		return `{"skill":"` + skill.String() + `"}`
	}
}

func objectsOf(vm *goja.Runtime, value gjson.Result) goja.Value {
	switch {
	case value.IsObject():
		object := vm.CreateObject(nil)
		for name, member := range value.ForEach {
			_ = object.Set(name.Str, objectsOf(vm, member))
		}
		return object
	case value.IsArray():
		var items []any
		for _, item := range value.ForEach {
			items = append(items, objectsOf(vm, item))
		}
		return vm.NewArray(items...)
	}
	return vm.ToValue(value.Value())
}
