// Package check finds mistakes in a compiled script without running it: unknown
// names, branches that nothing handles, bad properties and credentials in the source.
//
// It knows actions only through the Environment that the engine describes them in:
//
//	findings, sites := check.Program(program, environment)
package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dop251/goja/ast"

	"example.com/callscript/engine/internal/compile"
	"example.com/callscript/engine/internal/jsast"
	"example.com/callscript/internal/mask"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/suggest"
	"example.com/callscript/trace"
)

// Environment is what a script will find when it runs.
type Environment struct {
	Actions   map[string]*Action // that scripts call directly, by name
	Globals   []string           // the names of all actions and built-ins
	Secrets   []string           // their names
	Settings  []string           // and theirs
	Templates map[string]string  // saved properties as JSON, by name
	Masking   mask.Settings
}

// Action describes one action.
type Action struct {
	Name           string
	Branches       []string
	BranchOptional bool
	// Property finds a property by its name in any letter case. For an unknown name it is the zero value.
	Property func(name string) Property
	// Validate runs the action's own validation. With isOpen, the call may have more properties.
	Validate func(properties []Written, isOpen bool) []Problem
}

// Property is the declaration of one property, as far as checking needs it.
type Property struct {
	Name                                 string
	TakesData                            bool // objects or arrays
	Verbatim, Layout, Address, Piecewise bool
}

// Finding is engine.Finding.
type Finding struct {
	*trace.Error
	Warning bool
}

// Site is engine.Site.
type Site struct {
	trace.Position
	Slot     int
	Action   string
	Caption  string
	Branches []string
	Address  string
	Paths    []Path
}

// Program checks a script and the files that it requires. The findings are masked,
// and in order of position.
func Program(program *compile.Program, environment *Environment) ([]Finding, []Site) {
	c := &checker{
		Environment: environment,
		program:     program,
		masker:      mask.New(environment.Masking),
		captions:    map[string]trace.Position{},
	}
	code := slices.DeleteFunc(slices.Clone(program.Modules), func(m *compile.Module) bool { return m.Tree == nil })
	c.findDefinedGlobals(code)
	c.calls = newCallIndex(code)
	for _, m := range code {
		c.checkModule(m)
	}
	for _, missing := range program.Missing {
		c.findings = append(c.findings, Finding{Error: new(*missing)})
	}
	for _, finding := range c.findings {
		c.masker.LearnSource(finding.Source)
	}
	for _, finding := range c.findings {
		c.masker.Error(finding.Error)
	}
	slices.SortStableFunc(c.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return c.findings, c.sites
}

type checker struct {
	*Environment
	program  *compile.Program
	masker   *mask.Masker
	captions map[string]trace.Position
	calls    callIndex
	// defined holds the names that the script may make globals of, and mayDefineAny
	// says that it may do so under a computed name.
	defined      map[string]bool
	mayDefineAny bool

	module *compile.Module // that is being checked
	tree   *jsast.Tree     // of module

	findings []Finding
	sites    []Site
}

func (c *checker) report(node ast.Node, isWarning bool, message string) {
	c.findings = append(c.findings, Finding{c.module.ErrorAt(node, message), isWarning})
}

func (c *checker) errorf(node ast.Node, format string, args ...any) {
	c.report(node, false, fmt.Sprintf(format, args...))
}

func (c *checker) warnf(node ast.Node, format string, args ...any) {
	c.report(node, true, fmt.Sprintf(format, args...))
}

func (c *checker) checkModule(m *compile.Module) {
	c.module, c.tree = m, m.Tree
	for _, node := range m.Written {
		switch node := node.(type) {
		case *ast.Identifier:
			c.checkName(node)
		case *ast.CallExpression:
			c.checkCall(node)
		case *ast.Binding:
			c.checkConstant(node)
		}
	}
}

func (c *checker) checkCall(call *ast.CallExpression) {
	var first ast.Expression
	if len(call.ArgumentList) > 0 {
		first = call.ArgumentList[0]
	}
	switch callee := c.global(call.Callee); {
	case c.Actions[callee] != nil:
		c.checkSite(c.Actions[callee], call, first, 0)
		c.checkResult(c.Actions[callee], call)
	case callee == "parallel":
		c.checkParallel(call)
	case callee == "secret":
		c.checkConfigured(call, first, "secrets", c.Secrets)
	case callee == "setting":
		c.checkConfigured(call, first, "settings", c.Settings)
	}
}

func (c *checker) checkConfigured(call *ast.CallExpression, argument ast.Expression, section string, known []string) {
	name, isLiteral := jsast.StringValue(c.tree.Resolve(argument))
	if isLiteral && !slices.Contains(known, name) && !c.tree.InTry(call) {
		c.errorf(argument, "%s", NotConfigured(section, name, known))
	}
}

func (c *checker) checkParallel(call *ast.CallExpression) {
	for i, argument := range call.ArgumentList {
		pair, ok := argument.(*ast.ArrayLiteral)
		if !ok || len(pair.Value) != 2 {
			continue
		}
		if a := c.Actions[c.global(pair.Value[0])]; a != nil {
			c.checkSite(a, call, pair.Value[1], i+1)
			c.checkParallelResult(a, call, i)
		}
	}
}

func (c *checker) checkSite(a *Action, call *ast.CallExpression, properties ast.Expression, slot int) {
	site := Site{Position: c.module.PositionOf(call.Idx0()), Slot: slot, Action: a.Name, Branches: a.Branches}
	var members []jsast.Member
	isOpen := properties != nil
	if object, isLiteral := properties.(*ast.ObjectLiteral); isLiteral {
		members, isOpen = jsast.Members(object)
	} else if text, isWhole := c.tree.Constant(properties); isWhole && text != "null" {
		c.errorf(properties, "%s", NotAnObject(a.Name))
	}
	for _, m := range members {
		property := a.Property(m.Name)
		switch property.Name {
		case "", "template":
		case "caption":
			site.Caption = c.checkCaption(m.Value)
		default:
			c.checkText(property, m)
		}
	}
	masker := mask.New(c.Masking)
	address := c.writtenAddress(a, members)
	masker.LearnText(address)
	site.Address = masker.Text(address)
	c.checkProperties(a, call, members, isOpen)
	site.Paths = c.calls.pathsOf(a, at{module: c.module, node: properties}, func(t *telling, calls *helperCall) {
		if slot == 0 {
			t.follow(at{c.module, call, calls}, false)
		} else if target := c.parallelTarget(call, slot-1); target != nil {
			t.followInto(at{c.module, target, calls}, false)
		} else {
			t.all = true
		}
	})
	c.sites = append(c.sites, site)
}

// checkCaption returns the caption, if it is a literal.
func (c *checker) checkCaption(value ast.Expression) string {
	caption, _ := jsast.StringValue(c.tree.Resolve(value))
	if caption == "" {
		return ""
	}
	if other, isTaken := c.captions[caption]; isTaken {
		const advice = "give each its own, so that traces and tests tell them apart"
		c.warnf(value, "the action at %s has this caption too; %s", other, advice)
	}
	c.captions[caption] = c.module.PositionOf(value.Idx0())
	return caption
}

// writtenAddress looks in a call's properties, and then in the template that they name.
func (c *checker) writtenAddress(a *Action, members []jsast.Member) (address string) {
	for _, m := range members {
		property, value := a.Property(m.Name), c.tree.Resolve(m.Value)
		text, isLiteral := jsast.StringValue(value)
		switch {
		case value == nil:
		case property.Address && isLiteral:
			address = text
		case property.Address:
			address = c.module.SourceOf(value)
		case property.Name == "template" && address == "":
			for name, saved := range jsontext.Members(c.Templates[text]) {
				if a.Property(name).Address {
					address = jsontext.Plain(saved)
				}
			}
		}
	}
	return address
}

// The messages below are those of a run too.

// NotAnObject is the message for an action whose argument is not an object.
func NotAnObject(action string) string {
	return fmt.Sprintf("%s takes one object of properties, as in %[1]s({ name: value })", action)
}

// NoSuchBranch is the message for a name that is not among an action's branches.
func NoSuchBranch(action, name string, branches []string) string {
	return fmt.Sprintf("%s has no branch %q%s", action, name, suggest.Hint(name, branches))
}

// NotConfigured is the message for a name that is not in a section of the configuration.
func NotConfigured(section, name string, known []string) string {
	return fmt.Sprintf("the configuration's %s have no %q%s", section, name, suggest.Hint(name, known))
}
