// Package config reads callscript.yaml.
//
// Find or Load returns a Config with the defaults filled in, for project.Open.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // zones must not depend on the machine

	"example.com/callscript/actions/calls"
	"example.com/callscript/actions/delivery"
	"example.com/callscript/actions/httpcall"
	"example.com/callscript/engine"
	"example.com/callscript/internal/project/mailer"
	"example.com/callscript/internal/store/runs"
	"example.com/callscript/internal/store/values"
	"example.com/callscript/internal/text/yamlfile"
)

// FileName marks a project's folder.
const FileName = "callscript.yaml"

// Config is the settings of one business unit.
type Config struct {
	Dir  string // the project folder
	File string // "" if there is none
	// Environment is the name of the one whose file lies over File, or "".
	Environment string
	// PEMFiles are the certificates and keys that it has read.
	PEMFiles []string

	BusinessUnit string
	hasOwnUnit   bool // the environment's file names the unit or the database
	TimeZone     *time.Location
	Limits       engine.Limits
	RestAPI      httpcall.Limits
	Network      httpcall.Network
	Secrets      map[string]engine.Setting[string]
	Settings     map[string]engine.Setting[engine.JSON]
	Mask, Unmask []string
	Endpoints    map[string]engine.Setting[httpcall.Endpoint]
	Templates    map[string]engine.Setting[engine.JSON]

	DataDir       engine.Setting[string]
	Database      engine.Setting[string] // a PostgreSQL URL, or "" for SQLite in DataDir
	MaxValueBytes int                    // of all stored values
	Deliveries    delivery.Settings
	SMTP          engine.Setting[mailer.Settings]

	Calls  Calls
	Hours  map[string]*calls.Profile
	Server Server
	Traces runs.Settings
	// Unset is the first ${NAME} that has no value, wherever it stands.
	Unset error

	offline bool
}

// Environment is what a configuration is loaded in.
type Environment struct {
	// Name, if set, lays callscript.NAME.yaml over callscript.yaml.
	Name string
	// Lookup finds ${NAME}, as os.LookupEnv does.
	Lookup func(name string) (value string, found bool)
	// Offline is for tools that send nothing. They need no real secret, key file
	// or database, and the endpoints' tokens and limits are off.
	Offline bool
}

// StandInSuffix ends the value that an unset variable has offline.
const StandInSuffix = ".stand-in.invalid"

// expand gives offline tools a stand-in for each credential or address that is not set.
func (e Environment) expand(name, path string) (string, bool) {
	value, found := e.Lookup(name)
	section, _, _ := strings.Cut(path, ".")
	switch {
	case !e.Offline || found && value != "",
		!slices.Contains([]string{"secrets", "settings", "endpoints", "templates"}, section):
		return value, found
	case strings.HasSuffix(strings.ToUpper(name), "PORT"),
		strings.HasSuffix(path, ".perSecond"), strings.HasSuffix(path, ".maxConcurrent"):
		return "1", true
	case strings.HasSuffix(path, ".maxResponseBytes"):
		return "1MB", true
	}
	return strings.ToLower(strings.ReplaceAll(name, "_", "-")) + StandInSuffix, true
}

// Default returns the settings of a project in dir that has no file.
func Default(dir string) *Config {
	return &Config{
		Dir: dir, BusinessUnit: "default", TimeZone: time.UTC,
		Limits: engine.Limits{}.WithDefaults(), RestAPI: httpcall.DefaultLimits(),
		Secrets:       map[string]engine.Setting[string]{},
		Settings:      map[string]engine.Setting[engine.JSON]{},
		MaxValueBytes: values.DefaultMaxBytes,
		Endpoints:     map[string]engine.Setting[httpcall.Endpoint]{},
		Templates:     map[string]engine.Setting[engine.JSON]{},
		DataDir:       engine.Setting[string]{Value: filepath.Join(dir, ".callscript")},
		Server:        Server{Scripts: []string{"*"}, MaxRuns: 100_000, Drain: 2 * time.Minute},
		Traces:        runs.Settings{Keep: runs.KeepAll, MaxAge: 168 * time.Hour, MaxRuns: 100_000, MaxBytes: 1 << 30},
		Calls:         defaultCalls(),
		Deliveries:    delivery.DefaultSettings(),
		SMTP:          engine.Setting[mailer.Settings]{Value: mailer.Settings{Port: 587}},
	}
}

// Find loads the nearest callscript.yaml in dir or above, else the defaults for dir.
func Find(dir string, environment Environment) (*Config, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for folder := absolute; ; folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, FileName)); err == nil {
			up, _ := filepath.Rel(absolute, folder)
			return Load(filepath.Join(dir, up, FileName), environment)
		}
		if _, err := os.Stat(filepath.Join(folder, "callscript.yml")); err == nil {
			return nil, errors.New(filepath.Join(folder, "callscript.yml") + ": rename it to " + FileName +
				", or its settings would be ignored")
		}
		if folder == filepath.Dir(folder) {
			break
		}
	}
	if environment.Name != "" {
		return nil, fmt.Errorf("there is no %s for the environment %q to lie over", FileName, environment.Name)
	}
	return Default(dir), nil
}

var environmentName = regexp.MustCompile(`^\w[\w-]*$`)

// read returns the file at path with the environment's own over it, and the keys of the latter.
func (e Environment) read(path string) (file *yamlfile.File, ownKeys []string, err error) {
	file, err = yamlfile.Read(path)
	if err != nil || e.Name == "" {
		return file, nil, err
	}
	if !environmentName.MatchString(e.Name) {
		return nil, nil, fmt.Errorf("%q is not the name of an environment, such as prod", e.Name)
	}
	extension := filepath.Ext(path)
	over, err := yamlfile.Read(strings.TrimSuffix(path, extension) + "." + e.Name + extension)
	if err != nil {
		return nil, nil, fmt.Errorf("the environment %s: %w", e.Name, err)
	}
	for key := range over.Root.Entries() {
		ownKeys = append(ownKeys, key.Text())
	}
	file.Overlay(over)
	return file, ownKeys, nil
}

// StoredUnit is the name that keeps this unit's data apart in a database, also from its other environments.
func (c *Config) StoredUnit() string {
	if c.Environment == "" || c.hasOwnUnit {
		return c.BusinessUnit
	}
	return c.BusinessUnit + "/" + c.Environment
}

// Load reads the file at path. Its error joins every fault in it.
func Load(path string, environment Environment) (*Config, error) {
	file, ownKeys, err := environment.read(path)
	if err != nil {
		return nil, err
	}
	file.Root.Expand(environment.expand)
	c := Default(filepath.Dir(path))
	c.File, c.offline, c.Unset = path, environment.Offline, file.Root.Unset()
	// One environment must not send another's deliveries, or read its values.
	c.Environment, c.DataDir.Value = environment.Name, filepath.Join(c.DataDir.Value, environment.Name)
	c.hasOwnUnit = slices.Contains(ownKeys, "businessUnit") || slices.Contains(ownKeys, "database")

	var unset []error
	atOnce := func(read func(*yamlfile.Node)) func(*yamlfile.Node) {
		return func(n *yamlfile.Node) {
			if err := n.Unset(); err == nil {
				read(n)
			} else if !c.offline {
				unset = append(unset, err)
			}
		}
	}
	file.Root.Read(yamlfile.Fields{
		"businessUnit": atOnce(yamlfile.Text(&c.BusinessUnit)),
		"timeZone":     atOnce(yamlfile.Into(&c.TimeZone, readZone)),
		"limits":       atOnce(c.readLimits),
		"restApi":      atOnce(c.readRestAPI),
		"network":      atOnce(c.readNetwork),
		"mask":         atOnce(func(n *yamlfile.Node) { c.Mask = n.Texts() }),
		"unmask":       atOnce(func(n *yamlfile.Node) { c.Unmask = n.Texts() }),
		"secrets":      c.readSecrets,
		"settings":     c.readSettings,
		"values": atOnce(func(n *yamlfile.Node) {
			n.Read(yamlfile.Fields{"maxBytes": yamlfile.Bytes(&c.MaxValueBytes)})
		}),
		"endpoints": c.readEndpoints,
		"templates": c.readTemplates,
		"dataDir":   c.readDataDir,
		"database":  c.readDatabase,
		"callApi":   atOnce(c.readCallAPI),
		"webhook":   c.readWebhook,
		"calls":     c.readCalls,
		"hours":     atOnce(c.readHours),
		"server":    c.readServer,
		"traces":    atOnce(c.readTraces),
		"smtp":      c.readSMTP,
	})
	for _, profile := range c.Hours {
		profile.Zone = cmp.Or(profile.Zone, c.TimeZone)
	}
	if err := errors.Join(append(unset, file.Err())...); err != nil {
		return nil, err
	}
	return c, nil
}

func readZone(n *yamlfile.Node) *time.Location {
	zone, err := time.LoadLocation(n.Text())
	if err != nil {
		n.Fault("%q is not a time zone; use a name such as America/New_York", n.Text())
	}
	return zone
}

func (c *Config) readLimits(n *yamlfile.Node) {
	n.Read(yamlfile.Fields{
		"scriptTime": yamlfile.Duration(&c.Limits.ScriptTime, time.Millisecond),
		"actions":    yamlfile.Int(&c.Limits.Actions, 1, math.MaxInt32),
		"memory":     yamlfile.Bytes(&c.Limits.Memory),
	})
}

func (c *Config) readRestAPI(n *yamlfile.Node) {
	limits, breaker := &c.RestAPI, &c.RestAPI.Breaker
	n.Read(yamlfile.Fields{
		"maxConcurrent":    yamlfile.Int(&limits.MaxConcurrent, 1, math.MaxInt32),
		"maxQueued":        yamlfile.Int(&limits.MaxQueued, 0, math.MaxInt32),
		"retries":          yamlfile.Int(&limits.Retries, 0, 10),
		"maxResponseBytes": yamlfile.Bytes(&limits.MaxResponseBytes),
		"breaker": func(n *yamlfile.Node) {
			n.Read(yamlfile.Fields{
				"failureRate":  func(n *yamlfile.Node) { breaker.FailureRate = n.Positive(1) },
				"window":       yamlfile.Duration(&breaker.Window, time.Millisecond),
				"pause":        yamlfile.Duration(&breaker.Pause, time.Millisecond),
				"minPerSecond": yamlfile.Int(&breaker.MinPerSecond, 0, math.MaxInt32),
			})
		},
	})
}

func (c *Config) readNetwork(n *yamlfile.Node) {
	n.Read(yamlfile.Fields{
		"allow": func(n *yamlfile.Node) {
			c.Network.Allow = n.Texts()
			n.Check(httpcall.Network{Allow: c.Network.Allow}.Check())
		},
		"proxy": func(n *yamlfile.Node) {
			c.Network.Proxy = n.Text()
			n.Check(httpcall.Network{Proxy: c.Network.Proxy}.Check())
		},
	})
}

func (c *Config) readSecrets(n *yamlfile.Node) {
	for name, value := range n.Entries() {
		c.Secrets[name.Text()] = engine.Setting[string]{Value: value.Text(), Err: value.Unset()}
	}
}

func (c *Config) readSettings(n *yamlfile.Node) {
	for name, value := range n.Entries() {
		data, err := engine.ParseJSON(value.JSON())
		value.Check(err)
		c.Settings[name.Text()] = engine.Setting[engine.JSON]{Value: data, Err: value.Unset()}
	}
}

func (c *Config) readTemplates(n *yamlfile.Node) {
	for name, value := range n.Entries() {
		properties, err := engine.ParseJSON(value.JSON())
		if err != nil || !value.IsMapping() {
			value.Fault("it must be a mapping of an action's properties")
		}
		c.Templates[name.Text()] = engine.Setting[engine.JSON]{Value: properties, Err: value.Unset()}
	}
}
