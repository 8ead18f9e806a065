package project

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"example.com/callscript/engine"
	"example.com/callscript/trace"
)

// ScriptFiles lists the scripts in dir and below. Folders named lib, which are
// for require, node_modules and hidden files are left out.
func ScriptFiles(dir string) ([]string, error) { return FilesEndingIn(dir, ".js") }

// FilesEndingIn is ScriptFiles for any kind of file.
func FilesEndingIn(dir, suffix string) ([]string, error) {
	var files []string
	err := filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		name := filepath.Base(path)
		switch {
		case err != nil:
			return err
		case filepath.Clean(path) == filepath.Clean(dir):
		case entry.IsDir() && (name == "lib" || name == "node_modules" || name[0] == '.'):
			return filepath.SkipDir
		case !entry.IsDir() && name[0] != '.' && strings.HasSuffix(name, suffix):
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

// Compile compiles and checks a script file. The script is nil if it cannot be
// compiled, and must not be run unless the report's Err is nil.
func (p *Project) Compile(file string) (*engine.Script, *engine.Report) {
	return Checked(p.Engine.CompileFile(file, p.Config.Dir))
}

// Checked checks what came of compiling.
func Checked(script *engine.Script, err error) (*engine.Script, *engine.Report) {
	if err != nil {
		return nil, &engine.Report{Findings: FindingsOf(err)}
	}
	return script, script.Check()
}

// FindingsOf turns an error of loading or compiling, or several joined, into findings.
func FindingsOf(err error) (findings []engine.Finding) {
	if joined, ok := errors.AsType[joinedError](err); ok {
		for _, each := range joined.Unwrap() {
			findings = append(findings, FindingsOf(each)...)
		}
		return findings
	}
	if placed, ok := errors.AsType[*engine.Error](err); ok {
		return []engine.Finding{{Error: placed}}
	}
	if err != nil {
		return []engine.Finding{{Error: &engine.Error{Message: err.Error()}}}
	}
	return nil
}

// ListedFinding is a finding as editors and the API get it.
type ListedFinding struct {
	trace.Position
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

// ListFindings never returns nil, so that none is [] in JSON.
func ListFindings(findings []engine.Finding) []ListedFinding {
	listed := make([]ListedFinding, len(findings))
	for i, f := range findings {
		listed[i] = ListedFinding{f.Position, f.Severity(), f.Message}
	}
	return listed
}

type joinedError interface {
	error
	Unwrap() []error
}
