version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - intrange
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        # These close what was only read, or has been flushed and checked.
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (io/fs.File).Close
        - (*os.File).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - (*io.PipeReader).Close
        - (*io.PipeWriter).CloseWithError
        - (*database/sql.Rows).Close
        - (*database/sql.Conn).Close
        - (*example.com/callscript/internal/project.Project).Close
        - (*example.com/callscript/internal/rows.CSVWriter).Close
    staticcheck:
      checks: [all, -QF1008]
      dot-import-whitelist: [example.com/callscript/internal/testkit]
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments: [{ allowedPackages: [example.com/callscript/internal/testkit] }]
    # Imports run one way.
    depguard:
      rules:
        trace:
          files: ["**/trace/*.go", "!$test"]
          deny:
            - { pkg: github.com/dop251/goja, desc: trace knows no goja }
            - { pkg: example.com/callscript/engine, desc: engine imports trace }
        engine:
          files: ["**/engine/*.go", "**/builtins/*.go", "!$test"]
          deny:
            - { pkg: net/http, desc: engine knows no HTTP }
            - { pkg: example.com/callscript/actions, desc: engine knows no particular action }
        actions:
          files: ["**/actions/**", "!$test"]
          deny:
            - { pkg: github.com/dop251/goja, desc: an action never touches goja }
        library:
          files: ["**/trace/*.go", "**/engine/*.go", "**/builtins/*.go", "**/actions/**", "!$test"]
          deny:
            - { pkg: example.com/callscript/cmd, desc: the library knows no CLI }
            - { pkg: example.com/callscript/internal/config, desc: the library reads no configuration file }
            - { pkg: example.com/callscript/internal/project, desc: the library knows no CLI or server }
            - { pkg: github.com/spf13, desc: the library links no CLI library }
            - { pkg: github.com/riverqueue, desc: deliveries take a queue interface }
            - { pkg: example.com/callscript/internal/queue, desc: deliveries take a queue interface }
            - { pkg: database/sql, desc: the library links no database }
            - { pkg: example.com/callscript/internal/database, desc: the library links no database }
            - { pkg: example.com/callscript/internal/runstore, desc: the library links no database }
        unit:
          files: ["**/internal/project/**", "**/internal/config/**", "**/internal/queue/**", "**/internal/runstore/**", "**/internal/database/**", "!$test"]
          deny:
            - { pkg: example.com/callscript/internal/host, desc: a business unit runs without a service }
            - { pkg: example.com/callscript/internal/telemetry, desc: a business unit runs without a service }
            - { pkg: example.com/callscript/internal/cluster, desc: a business unit runs without a service }
        service:
          files: ["**/internal/host/**", "**/internal/telemetry/**", "**/internal/cluster/**", "**/internal/project/**", "**/internal/config/**", "**/internal/queue/**", "**/internal/runstore/**", "**/internal/database/**", "!$test"]
          deny:
            - { pkg: example.com/callscript/internal/server, desc: the ways in lie above }
            - { pkg: example.com/callscript/internal/console, desc: the ways in lie above }
            - { pkg: example.com/callscript/internal/lines, desc: the ways in lie above }
            - { pkg: example.com/callscript/internal/batch, desc: the ways in lie above }
            - { pkg: example.com/callscript/internal/rows, desc: the ways in lie above }
            - { pkg: example.com/callscript/internal/scripttest, desc: the ways in lie above }
            - { pkg: example.com/callscript/internal/replay, desc: the ways in lie above }
        internal:
          files: ["**/internal/**", "!$test"]
          deny:
            - { pkg: example.com/callscript/cmd, desc: the commands lie above }

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
