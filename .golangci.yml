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
        - (*example.com/callscript/internal/tools/rows.CSVWriter).Close
        - (*example.com/callscript/internal/tools/rows.File).Close
    staticcheck:
      checks: [all, -QF1008]
      dot-import-whitelist: [example.com/callscript/internal/test/testkit]
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments: [{ allowedPackages: [example.com/callscript/internal/test/testkit] }]
    # Imports run one way.
    depguard:
      rules:
        # The library, and the internal packages under it, link only what is listed here.
        library:
          files: ["**/trace/*.go", "**/internal/{text,mask,clock,hidden,journal,signing,sourceinfo,uuid,limiter}/**", "**/engine/**", "**/builtins/*.go", "**/actions/**", "!**/yamlfile/*.go", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - example.com/callscript/actions
            - example.com/callscript/builtins
            - example.com/callscript/engine
            - example.com/callscript/trace
            - example.com/callscript/internal/clock
            - example.com/callscript/internal/hidden
            - example.com/callscript/internal/journal
            - example.com/callscript/internal/limiter
            - example.com/callscript/internal/mask
            - example.com/callscript/internal/signing
            - example.com/callscript/internal/sourceinfo
            - example.com/callscript/internal/text
            - example.com/callscript/internal/bundle
            - example.com/callscript/internal/traffic
            - example.com/callscript/internal/uuid
            - example.com/callscript/internal/yield
            - code.dny.dev/ssrf
            - github.com/agnivade/levenshtein
            - github.com/aws/aws-sdk-go-v2/aws
            - github.com/bojanz/currency
            - github.com/golang-jwt/jwt
            - github.com/maypok86/otter
            - github.com/nlnwa/whatwg-url
            - github.com/dlclark/regexp2
            - github.com/dop251/goja
            - github.com/goodsign/monday
            - github.com/hashicorp/go-retryablehttp
            - github.com/nyaruka/phonenumbers
            - github.com/rivo/uniseg
            - github.com/segmentio/encoding
            - github.com/sony/gobreaker
            - github.com/standard-webhooks
            - github.com/tidwall
            - golang.org/x
          deny:
            - { pkg: database/sql, desc: deliveries take a queue interface }
            - { pkg: example.com/callscript/internal/text/yamlfile, desc: the library reads no YAML }
        foundations:
          files: ["**/trace/*.go", "**/internal/{text,mask,clock,hidden,journal,signing,sourceinfo,uuid,limiter}/**", "!$test"]
          deny:
            - { pkg: github.com/dop251/goja, desc: only the engine and the built-ins know goja }
            - { pkg: example.com/callscript/engine, desc: the engine lies above }
            - { pkg: example.com/callscript/actions, desc: the actions lie above }
        engine:
          files: ["**/trace/*.go", "**/internal/{text,mask,clock,hidden,journal,signing,sourceinfo,uuid,limiter}/**", "**/engine/**", "**/builtins/*.go", "!$test"]
          deny:
            - { pkg: net/http, desc: engine knows no HTTP }
            - { pkg: github.com/hashicorp/go-retryablehttp, desc: engine knows no HTTP }
            - { pkg: example.com/callscript/actions, desc: engine knows no particular action }
        actions:
          files: ["**/actions/**", "!$test"]
          deny:
            - { pkg: github.com/dop251/goja, desc: an action never touches goja }
        unit:
          files: ["**/internal/{project,store}/**", "!$test"]
          deny:
            - { pkg: example.com/callscript/internal/serve, desc: a business unit runs without a service }
            - { pkg: example.com/callscript/internal/tools, desc: the tools lie above }
        service:
          files: ["**/internal/serve/{host,telemetry,cluster}/**", "!$test"]
          deny:
            - { pkg: example.com/callscript/internal/serve/api, desc: the ways in lie above }
            - { pkg: example.com/callscript/internal/serve/console, desc: the ways in lie above }
            - { pkg: example.com/callscript/internal/serve/twilio, desc: the ways in lie above }
            - { pkg: example.com/callscript/internal/serve/asterisk, desc: the ways in lie above }
        internal:
          files: ["**/internal/**", "!$test"]
          deny:
            - { pkg: example.com/callscript/cmd, desc: the commands lie above }

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
