package batch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/callscript/internal/textfile"
)

// Finished is a set of row numbers. The zero value is empty.
type Finished map[int]uint64

// Has reports whether row is in the set.
func (f Finished) Has(row int) bool { return f[row/64]&(1<<(row%64)) != 0 }

// ReadFinished finds the rows that have an output in what earlier runs printed.
// A line that was cut short when a run was killed counts for nothing, also where
// the next run's output was appended to it.
func ReadFinished(path string) (Finished, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, textfile.Named(path, err)
	}
	defer file.Close()
	const opening = `{"row":`
	finished, lines := Finished{}, bufio.NewReader(textfile.NewReader(file))
	for number := 1; ; number++ {
		line, err := lines.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, textfile.Named(path, err)
		}
		line = strings.TrimSpace(line)
		wasCut := strings.HasPrefix(line, opening) || strings.HasPrefix(opening, line) || strings.Contains(line, opening)
		for line != "" && !gjson.Valid(line) {
			_, rest, found := strings.Cut(line[1:], opening)
			if line = ""; found {
				line = opening + rest
			}
		}
		row := gjson.Get(line, "row")
		switch {
		case row.Type == gjson.Number && row.Int() > 0 && gjson.Get(line, "output").Exists():
			finished[int(row.Int()/64)] |= 1 << (row.Int() % 64)
		case !wasCut && !row.Exists():
			return nil, fmt.Errorf("%s: line %d: this is not a line that run --each prints", path, number)
		}
		if err != nil {
			return finished, nil
		}
	}
}
