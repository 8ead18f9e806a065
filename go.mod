module example.com/callscript

go 1.26.0

require (
	github.com/agnivade/levenshtein v1.2.2
	github.com/dlclark/regexp2/v2 v2.11.0
	github.com/dop251/goja v0.0.0-20261118204651-8dfece3d1e1d
	github.com/google/uuid v1.6.0
	github.com/rivo/uniseg v0.4.7
	github.com/tidwall/gjson v1.21.0
	github.com/tidwall/pretty v1.3.0
	golang.org/x/text v0.44.0
)

require (
	github.com/go-sourcemap/sourcemap v2.1.3+incompatible // indirect
	github.com/google/pprof v0.0.0-20230207041349-798e818bf904 // indirect
	github.com/tidwall/match v1.1.1 // indirect
)
