package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/callscript/bundler"
	"example.com/callscript/engine"
	"example.com/callscript/internal/project"
	"example.com/callscript/internal/text/printable"
	"example.com/callscript/internal/text/textfile"
	"example.com/callscript/internal/tools/scripttest"
)

// filesUnder returns the files that paths name, and those that list finds in the
// folders that they name. With no paths it looks in the working folder.
func filesUnder(paths []string, list func(dir string) ([]string, error)) (files []string, err error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		found := []string{path}
		if err == nil && info.IsDir() {
			found, err = list(path)
		}
		if err != nil {
			return nil, textfile.Named(path, err)
		}
		files = append(files, found...)
	}
	return files, nil
}

// offlineProjects opens, once each, the projects that files lie in. Nothing leaves them.
type offlineProjects struct {
	*app
	byDir map[string]*project.Project
}

func (a *app) offline() *offlineProjects { return &offlineProjects{a, map[string]*project.Project{}} }

func (o *offlineProjects) at(dir string) (*project.Project, error) {
	if o.byDir[dir] == nil {
		c, err := o.loadConfig(dir, true)
		if err == nil {
			o.byDir[dir], err = scripttest.Open(c, o.onOwnMachine())
		}
		if err != nil {
			return nil, err
		}
	}
	useZoneOf(o.byDir[dir].Config)
	return o.byDir[dir], nil
}

func (a *app) checkCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "check [PATH...]",
		Short:   "Find mistakes in scripts and the configuration, without running anything",
		Example: "  callscript check\n  callscript check route.js --json",
		RunE: func(_ *cobra.Command, paths []string) error {
			files, err := filesUnder(paths, project.ScriptFiles)
			if err != nil {
				return err
			}
			return a.printFindings(a.check(files), len(files), asJSON)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON, for editors")
	return command
}

func (a *app) check(files []string) (findings []engine.Finding) {
	projects, seen := a.offline(), map[string]bool{}
	add := func(more []engine.Finding) {
		for _, finding := range more {
			if text := finding.Error.Error(); !seen[text] { // scripts share their configuration and libraries
				findings = append(findings, finding)
				seen[text] = true
			}
		}
	}
	if len(files) == 0 {
		_, err := projects.at(".")
		add(project.FindingsOf(err))
	}
	for _, file := range files {
		p, err := projects.at(filepath.Dir(file))
		add(project.FindingsOf(err))
		switch {
		case strings.HasSuffix(file, ".yaml"):
		case err == nil:
			_, report := p.Compile(file)
			add(report.Findings)
		default: // without its configuration, only a script's syntax can be judged
			bare, _ := engine.New(engine.Config{Bundler: bundler.New(filepath.Dir(file))}) // it cannot be inconsistent
			_, err = bare.CompileFile(file, "")
			add(project.FindingsOf(err))
		}
	}
	return findings
}

// errRefused ends a command that has shown why nothing can run.
var errRefused = errors.New("refused")

func (a *app) printFindings(findings []engine.Finding, files int, asJSON bool) (err error) {
	counts := map[string]int{}
	for _, finding := range findings {
		severity := finding.Severity()
		counts[severity]++
		if !asJSON {
			shown := *finding.Error
			shown.Message = severity + ": " + shown.Message
			_, err = io.WriteString(a.stdout, shown.Detail()+"\n")
		}
	}
	if asJSON {
		err = printable.WriteJSON(a.stdout, project.ListFindings(findings))
	} else if err == nil {
		_, err = fmt.Fprintf(a.stdout, "Checked %s: %s, %s.\n", printable.Count(files, "script"),
			printable.Count(counts["error"], "error"), printable.Count(counts["warning"], "warning"))
	}
	if slices.ContainsFunc(findings, func(f engine.Finding) bool { return !f.Warning }) {
		return cmp.Or(err, errRefused)
	}
	return err
}
