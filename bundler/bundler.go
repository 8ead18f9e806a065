// Package bundler lets scripts be ES modules and TypeScript, and import packages.
// It links esbuild, so a host opts in:
//
//	e, err := engine.New(engine.Config{Bundler: bundler.New("scripts")})
package bundler

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"

	"example.com/callscript/engine"
	"example.com/callscript/internal/bundle"
	"example.com/callscript/trace"
)

// New returns a Bundler. The project's own files come from a script's Project, and
// packages from the node_modules in dir. With "" for dir there are no packages.
func New(dir string) engine.Bundler {
	return func(entry bundle.Entry) (*bundle.Bundle, *trace.Error) {
		files := newFiles(dir, entry)
		result := build(files)
		// Packages are first found on disk. The bundle is then made from the record of
		// that, as it will be for a replay or a recovery, so that those get the same code.
		if len(result.Errors) == 0 && files.hasSearchedDisk {
			files.recordImports(result.Metafile)
			result = build(files)
		}
		if len(result.Errors) > 0 {
			return nil, files.explain(result.Errors[0])
		}
		return read(result, files)
	}
}

func build(files *files) api.BuildResult {
	return api.Build(api.BuildOptions{
		// files.resolve knows the script. Given its path, esbuild would list its whole folder.
		EntryPoints:   []string{importsFile + "/entry"},
		AbsWorkingDir: files.root,
		Outfile:       "bundle.js",
		Bundle:        true,
		// This format adds no helpers to run for each contact.
		Format:   api.FormatESModule,
		Platform: api.PlatformBrowser,
		Target:   api.ES2022,
		Supported: map[string]bool{
			"async-generator": false, "for-await": false, "dynamic-import": false, "import-meta": false,
			"top-level-await": false, "hashbang": false,
		},
		Define:         map[string]string{"process.env.NODE_ENV": `"production"`},
		TsconfigRaw:    "{}",
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
		LegalComments:  api.LegalCommentsNone,
		Metafile:       true,
		LogLevel:       api.LogLevelSilent,
		LogOverride: map[string]api.LogLevel{
			"import-is-undefined": api.LogLevelError, "call-import-namespace": api.LogLevelError,
			"empty-glob": api.LogLevelError,
		},
		Plugins: []api.Plugin{{Name: "project", Setup: func(build api.PluginBuild) {
			build.OnResolve(api.OnResolveOptions{Filter: ".*"}, files.resolve)
			build.OnLoad(api.OnLoadOptions{Filter: ".*"}, files.load)
		}}},
	})
}

var defaultExport = regexp.MustCompile(`(\S+) as default\b`)

// read takes the closing list of exports off the code, which is all the module syntax that it has.
func read(result api.BuildResult, files *files) (*bundle.Bundle, *trace.Error) {
	var code string
	var sourceMap []byte
	for _, file := range result.OutputFiles {
		if strings.HasSuffix(file.Path, ".map") {
			sourceMap = file.Contents
		} else {
			code = string(file.Contents)
		}
	}
	end := strings.LastIndex(code, "\nexport {\n")
	main := defaultExport.FindStringSubmatch(code[max(end, 0):])
	if end < 0 || main == nil {
		return nil, &trace.Error{Kind: trace.KindSyntax, Position: trace.Position{File: files.entry.Path}, Message: noMain}
	}
	consumer, err := sourcemap.Parse("", sourceMap)
	if err != nil {
		return nil, &trace.Error{Kind: trace.KindInternal, Message: "the source map: " + err.Error()}
	}
	origin := func(line, column int) bundle.Origin {
		file, name, line, column, _ := consumer.Source(line, column)
		return bundle.Origin{File: pathInMap(file), Line: line, Column: column, Name: name}
	}
	return &bundle.Bundle{Code: code[:end], Main: main[1], Files: files.texts, Origin: origin}, nil
}

const noMain = "a module or TypeScript script needs export default function () { … }; " +
	"keep the files that are only imported in lib/"

var notSyntax = regexp.MustCompile(`[iI]mport|^Cannot read`)

// explain words an error of esbuild's.
func (f *files) explain(problem api.Message) *trace.Error {
	failure := &trace.Error{Kind: trace.KindSyntax, Message: problem.Text}
	request, isUnresolved := strings.CutPrefix(problem.Text, "Could not resolve ")
	switch {
	case isUnresolved:
		failure.Message = fmt.Sprintf(
			"%s cannot be imported: %s",
			request,
			whyUnresolved(strings.Trim(request, `"`), problem),
		)
	case strings.HasPrefix(problem.Text, "Top-level return"):
		failure.Message = "a module has no top-level return: put the code in export default function () { … }"
	case strings.HasPrefix(problem.Text, "Top-level await"), strings.HasPrefix(problem.Text, `"await" can only`):
		failure.Message = "await is not needed: an action blocks and returns its result"
	case strings.Contains(problem.Text, `"`+importedJSON+":"):
		failure.Message = "a JSON file has only a default export: write import data from …"
	case problem.PluginName == "" && !notSyntax.MatchString(problem.Text):
		failure.Message = "SyntaxError: " + problem.Text
	}
	if at := problem.Location; at != nil {
		column := min(at.Column, len(at.LineText))
		failure.Position = trace.Position{File: at.File, Line: at.Line, Column: len([]rune(at.LineText[:column])) + 1}
		failure.Source, failure.Caret = at.LineText, column
	}
	failure.File = cmp.Or(failure.File, f.entry.Path)
	return failure
}

func whyUnresolved(request string, problem api.Message) string {
	isBuiltIn := strings.HasPrefix(request, "node:")
	for _, note := range problem.Notes {
		isBuiltIn = isBuiltIn || strings.Contains(note.Text, "built into node")
	}
	switch {
	case isBuiltIn:
		return "it is a Node.js built-in, and scripts do not run in Node.js; only pure JavaScript packages work"
	case strings.Contains(request, "*"):
		return "in a module, a path must be a literal"
	case strings.HasPrefix(request, "."):
		return "there is no such .ts, .js or .json file"
	}
	return "the project's node_modules does not have it; install it with npm, or start a file's path with ./"
}
