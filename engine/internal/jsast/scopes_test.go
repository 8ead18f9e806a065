package jsast_test

import (
	"strings"
	"testing"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"

	"example.com/callscript/engine/internal/jsast"
)

// In each source, the last x is described, but for one that is followed by ", body".
func TestWhatANameMeans(t *testing.T) {
	for source, want := range map[string]string{
		`x`:                                     "global",
		`x = 1; x`:                              "global changes",
		`const x = 1; x`:                        "1",
		`const y = "a", x = y; x`:               `"a"`,
		`let x = 1; x++; x`:                     "changes",
		`let x = 1; [x] = [2]; x`:               "changes",
		`let x = 1; ({ a: x } = {}); x`:         "changes",
		`let x = 1; for (x of []); x`:           "changes",
		`var x = 1; x`:                          "",
		`var x; var x; x`:                       "changes",
		`{ const x = 1; } x`:                    "global",
		`{ var x; } x`:                          "",
		`const x = 1; { const x = 2; x }`:       "2",
		`const x = 1; { const x = 2; } x`:       "1",
		`const x = 1; (x) => x`:                 "",
		`const x = 1; (...x) => x`:              "",
		`const x = 1; try {} catch (x) { x }`:   "",
		`const x = 1; for (const x of []) x`:    "",
		`(function x() {}); x`:                  "global",
		`(function x() { x })`:                  "",
		`function f(a = x) { var x, body; }`:    "global",
		`(a = x) => { var x, body; }`:           "global",
		`(x, a = x) => {}`:                      "",
		`x => x`:                                "",
		`switch (x) { case 1: let x, body; }`:   "global",
		`function x() {} x`:                     "",
		`const x = 1; x: for (;;) break x; x`:   "1",
		`const x = 1; ({ x: 2 }).x; ({ x }); x`: "1",
		`const x = [1]; x`:                      "", // it may have been changed since
	} {
		program, err := parser.ParseFile(nil, "", "(function(){"+source+"})", 0)
		if err != nil {
			t.Fatal(err)
		}
		tree := jsast.NewTree(program.Body[0])
		var last *ast.Identifier
		for _, node := range tree.Nodes {
			if name, ok := node.(*ast.Identifier); ok && name.Name == "x" && !strings.HasPrefix(source[int(name.Idx)-len("(function(){"):], ", body") {
				last = name
			}
		}
		got, _ := tree.Constant(last)
		if tree.Variable(last).Global {
			got += " global"
		}
		if tree.Variable(last).Changes {
			got += " changes"
		}
		if strings.TrimSpace(got) != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
