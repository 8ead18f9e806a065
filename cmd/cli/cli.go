// Package cli holds the commands of callscript, so that a team can build the
// same binary with its own actions added.
//
// Its main function calls [Main] with those Plugins.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/callscript/actions/httpcall"
	"example.com/callscript/engine"
	"example.com/callscript/internal/project"
	"example.com/callscript/internal/project/config"
	"example.com/callscript/internal/store/encryption"
	"example.com/callscript/internal/text/envfile"
	"example.com/callscript/internal/text/printable"
	"example.com/callscript/internal/text/textfile"
)

// Plugins are what a binary adds to the standard actions and built-ins.
type Plugins struct {
	// Actions is given the business unit's client, for actions that make requests.
	Actions  func(client *httpcall.Client) []engine.Action
	Builtins []engine.Builtin
}

// The exit codes.
const (
	exitFailed     = 1 // something ran, and failed
	exitNothingRan = 2 // bad usage, configuration or syntax
	exitIncomplete = 3 // no row of a batch failed, but some are not done
)

// version is set by the linker in a release.
var version string

// Main runs the command that the process's arguments name, and exits.
func Main(plugins Plugins) {
	a := &app{plugins: plugins, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(a.execute(a.signals.watch(), os.Args[1:]))
}

// app is what every command shares.
type app struct {
	plugins                     Plugins
	stdin                       io.Reader
	stdout, stderr              io.Writer
	signals                     signals
	configFile, environmentName string
	environmentFiles            []string
	ignoreEnvironment           bool
}

// failure is an error of something that did run. Any other means that nothing ran.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// errReported is a failure that the command has described already.
var errReported = failure{errors.New("")}

func (a *app) execute(ctx context.Context, args []string) int {
	root := &cobra.Command{
		Use:   "callscript",
		Short: "Run contact-center scripts that call APIs and branch on the result",
		Example: `  callscript init && callscript check && callscript test
  callscript run route-caller.js --var ani=+12025550143 --trace
  callscript run route-caller.js --var ani=+12025550143 --mock crm.mock.yaml
  callscript run remind.js --each customers.csv > results.jsonl
  callscript serve`,
		Version:       currentVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("callscript {{.Version}}\n")
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error { return usageError(command, "%v", err) })
	root.PersistentFlags().StringVar(&a.configFile, "config", "",
		"the configuration `FILE` (default: the nearest "+config.FileName+")")
	root.PersistentFlags().StringVar(&a.environmentName, "env", "",
		"lay callscript.`NAME`.yaml over the configuration (default: $CALLSCRIPT_ENV)")
	root.PersistentFlags().StringArrayVar(&a.environmentFiles, "env-file", nil,
		"take the environment variables that are not set from `FILE`; repeatable")
	root.PersistentPreRunE = func(*cobra.Command, []string) error { return a.readEnvironmentFiles() }
	root.AddCommand(a.runCommand(), a.endpointsCommand(), a.deliveriesCommand(), a.eraseCommand(),
		a.initCommand(), a.typesCommand(), a.checkCommand(), a.testCommand(), a.replayCommand(), a.serveCommand())
	root.SetArgs(args)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if errors.Is(err, errIncomplete) {
		return exitIncomplete
	}
	if !errors.Is(err, errReported) && !errors.Is(err, errRefused) {
		a.printError(err)
	}
	if errors.As(err, new(failure)) {
		return exitFailed
	}
	return exitNothingRan
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(version, info.Main.Version, "0.0.0-dev")
	}
	return cmp.Or(version, "0.0.0-dev")
}

func usageError(command *cobra.Command, format string, args ...any) error {
	return errors.New(fmt.Sprintf(format, args...) + "\nSee " + command.CommandPath() + " --help.")
}

// arguments accepts from minimum to maximum arguments; wanted names them in the error.
func arguments(minimum, maximum int, wanted string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < minimum || len(args) > maximum {
			return usageError(command, "%s takes %s", command.Name(), wanted)
		}
		return nil
	}
}

func (a *app) printError(err error) {
	for _, finding := range project.FindingsOf(err) {
		if finding.File != "" {
			a.notef("%s", finding.Detail())
			continue
		}
		for line := range strings.SplitSeq("callscript: "+finding.Message, "\n") {
			a.notef("%s", printable.Line(strings.ReplaceAll(line, "\t", "  ")))
		}
	}
}

// notef writes a line for the person at stderr. If that fails there is nobody to tell.
func (a *app) notef(format string, args ...any) { _, _ = fmt.Fprintf(a.stderr, format+"\n", args...) }

// readEnvironmentFiles lets a later file win over an earlier one.
func (a *app) readEnvironmentFiles() error {
	for _, path := range slices.Backward(a.environmentFiles) {
		text, err := textfile.ReadFile(path, 1<<20)
		if err != nil {
			return err
		}
		variables, err := envfile.Parse(text)
		for name, value := range variables {
			if _, isSet := os.LookupEnv(name); !isSet {
				err = errors.Join(err, os.Setenv(name, value))
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func (a *app) environment(offline bool) config.Environment {
	name := cmp.Or(a.environmentName, os.Getenv("CALLSCRIPT_ENV"))
	return config.Environment{Name: name, Lookup: os.LookupEnv, Offline: offline}
}

// loadConfig loads --config, or the configuration nearest to dir.
func (a *app) loadConfig(dir string, offline bool) (c *config.Config, err error) {
	environment := a.environment(offline)
	if a.ignoreEnvironment {
		environment.Lookup = func(string) (string, bool) { return "", false }
	}
	if a.configFile != "" {
		c, err = config.Load(a.configFile, environment)
	} else {
		c, err = config.Find(dir, environment)
	}
	if err == nil {
		useZoneOf(c)
	}
	return c, err
}

// useZoneOf sets the zone that a script's Date goes by, which must not depend
// on the machine. No other goroutine may be using time.
func useZoneOf(c *config.Config) { time.Local = c.TimeZone }

// onOwnMachine returns the options of a command that an author runs by hand.
func (a *app) onOwnMachine() project.Options {
	return project.Options{
		MoreActions: a.plugins.Actions, MoreBuiltins: a.plugins.Builtins,
		AllowPrivate: true, Key: os.Getenv(encryption.Variable),
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func inColour(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
