package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/callscript/internal/text/textfile"
)

// openTraceFile comes before the run, so that nothing is sent that cannot be recorded.
func (s *session) openTraceFile() (err error) {
	mode := os.O_TRUNC
	if s.flags.resume != nil {
		mode = os.O_APPEND
	}
	s.traces, err = s.create("--trace-file", s.flags.traceFile, mode)
	return err
}

// create opens the file that a flag names, for its owner only. For no path it returns nil.
func (s *session) create(flag, path string, mode int) (*os.File, error) {
	if path == "" {
		return nil, nil
	}
	f := s.flags
	inputs := slices.Concat([]string{s.script.Name(), s.project.Config.File, f.each}, f.varsFiles, f.mocks, f.resume)
	for _, table := range f.tables {
		_, path, _ := strings.Cut(table, "=")
		inputs = append(inputs, path)
	}
	existing, _ := os.Stat(path)
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, existing) {
			return nil, fmt.Errorf("%s would overwrite the input %s", flag, input)
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err == nil && existing != nil && existing.Mode().IsRegular() {
		if err = file.Chmod(0o600); err != nil {
			err = errors.Join(err, file.Close())
		}
	}
	if err != nil {
		return nil, textfile.Named(path, err)
	}
	return file, nil
}
