package engine

import (
	"errors"
	"maps"
	"slices"

	"example.com/callscript/engine/internal/check"
	"example.com/callscript/internal/hidden"
	"example.com/callscript/trace"
)

// Report is what Check has learned.
type Report struct {
	Findings []Finding // in order of position
	Sites    []Site
}

// Finding is something that Check has found in the source. Its text is masked.
// String gives it on one line, and Detail with the source line and a caret.
type Finding struct {
	*Error
	// Warning says that the script may be right all the same. Any other finding
	// is certain, and a host should not run the script.
	Warning bool
}

// String is the position, the severity and the message.
func (f Finding) String() string {
	shown := *f.Error
	shown.Message = f.Severity() + ": " + shown.Message
	return shown.Error()
}

// Severity is "error" or "warning".
func (f Finding) Severity() string {
	if f.Warning {
		return "warning"
	}
	return "error"
}

// Site is a call of an action in the source.
type Site struct {
	trace.Position
	Slot     int // under parallel, which argument it is, from 1; else 0
	Action   string
	Caption  string // if it is a literal
	Branches []string
	// Address is its address property as the source has it, placeholders and all.
	// It holds no variable's value, and is masked.
	Address string
	// Paths has one entry for each caption that it runs under, as through a helper function.
	Paths []Path
}

// Path is a Caption, or "" for one that is computed, with the branches that the
// script has Named there. It treats all others alike.
type Path = check.Path

// Err joins the findings that are not warnings.
func (r *Report) Err() error {
	var all []error
	for _, finding := range r.Findings {
		if !finding.Warning {
			all = append(all, finding.Error)
		}
	}
	return errors.Join(all...)
}

// Check reads the script and the files that it requires, and runs nothing. It
// judges properties by their actions' own declarations and Prepare.
func (s *Script) Check() *Report {
	e := s.engine
	environment := &check.Environment{
		Actions:   map[string]*check.Action{},
		Globals:   e.globalNames,
		Secrets:   slices.Sorted(maps.Keys(e.config.Secrets)),
		Settings:  slices.Sorted(maps.Keys(e.config.Settings)),
		Templates: map[string]string{},
		Masking:   hidden.Of(e),
	}
	for name, a := range e.actions {
		if a.facade == nil {
			environment.Actions[name] = s.describe(a)
		}
	}
	for name, template := range e.config.Templates {
		environment.Templates[name] = template.Value.text
	}
	findings, sites := check.Program(s.program, environment)
	report := &Report{}
	for _, finding := range findings {
		report.Findings = append(report.Findings, Finding(finding))
	}
	for _, site := range sites {
		report.Sites = append(report.Sites, Site(site))
	}
	return report
}

func (s *Script) describe(a *action) *check.Action {
	return &check.Action{
		Name:           a.Name,
		Branches:       a.Branches,
		BranchOptional: a.BranchOptional,
		Property: func(name string) check.Property {
			i := a.propertyIndex(name)
			if i < 0 {
				return check.Property{}
			}
			return a.Properties[i].described()
		},
		Validate: func(properties []check.Written, isOpen bool) []check.Problem {
			return s.validate(a, properties, isOpen)
		},
	}
}

func (p *Property) described() check.Property {
	return check.Property{
		Name: p.Name, TakesData: p.Kinds&(Object|Array) != 0,
		Verbatim: p.Verbatim, Layout: p.Layout, Address: p.Address, Piecewise: p.Piecewise,
	}
}

// validate runs an action's Prepare on what the source shows of its properties.
func (s *Script) validate(a *action, properties []check.Written, isOpen bool) (found []check.Problem) {
	in := newInput(s, a)
	for _, p := range properties {
		i := a.propertyIndex(p.Name)
		if i < 0 || p.JSON != "" {
			in.set(p.Name, written(JSON{p.JSON}), nil)
		}
		if i >= 0 && p.IsComputed {
			in.values[i].isComputed = true
			in.values[i].isRejected = in.values[i].isRejected || p.JSON == "" // so that nothing is said of it
		}
	}
	if isOpen || in.values[templateIndex].isComputed {
		for i := range in.values {
			if v := &in.values[i]; v.text == "" {
				v.isRejected, v.isComputed = true, true
			}
		}
	}
	if in.applyTemplate() == nil {
		in.applyDefaults()
		in.hasReadUnknown = false
		_, _ = a.prepare(in) // a panic is the action's fault, and says nothing of the script
	}
	for _, p := range in.problems {
		found = append(found, check.Problem{Property: p.property, Message: p.message})
	}
	return append(found, in.warnings...)
}
