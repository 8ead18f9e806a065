package batch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/printable"
	"example.com/callscript/internal/text/textfile"
	"example.com/callscript/internal/tools/rows"
)

const lineOpening = `{"row":`

// Line is the result as run --each prints it, and as Earlier reads it back.
func (r Result) Line() string {
	var line jsontext.Object
	line.Add("row", strconv.Itoa(r.Row))
	if r.Err != nil {
		line.AddString("error", r.Err.Error())
	} else {
		line.Add("output", r.Outcome.Output.String())
	}
	if r.IsIncomplete() {
		line.AddString("incomplete", r.Outcome.Transient)
	}
	if r.Outcome == nil {
		return printable.Line(line.String()) + "\n"
	}
	if (r.Err != nil || r.IsIncomplete()) && r.Outcome.Writes != nil {
		line.Add("mayHaveSucceeded", jsontext.QuoteAll(slices.Compact(slices.Clone(r.Outcome.Writes))))
	}
	if r.mocked {
		line.Add("mocked", "true")
	}
	line.AddString("inputHash", r.inputHash)
	return printable.Line(line.String()) + "\n"
}

// IsIncomplete reports whether the script finished, but an action failed for a cause that may pass.
func (r Result) IsIncomplete() bool { return r.Err == nil && r.Outcome.Transient != "" }

// Earlier holds, by number, the rows that earlier runs have settled. They must not run again.
type Earlier map[int]Settled

// Settled is a row that has finished, or that has not but has made writes.
type Settled struct {
	// Writes lists the actions that succeeded or may have, if the row did not finish.
	Writes    []string
	inputHash string
	mocked    bool
}

// Read adds what an earlier run printed. A line that was cut short when a run was
// killed counts for nothing, also where the next run's output was appended to it.
func (e Earlier) Read(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return textfile.Named(path, err)
	}
	defer file.Close()
	lines := bufio.NewReader(textfile.NewReader(file, nil))
	for number := 1; ; number++ {
		line, err := lines.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return textfile.Named(path, err)
		}
		line = strings.TrimSpace(line)
		wasCut := strings.HasPrefix(lineOpening, line) || strings.Contains(line, lineOpening)
		result := gjson.Parse(lastWholeResult(line))
		if row := result.Get("row"); row.Type == gjson.Number {
			e.add(int(row.Int()), result)
		} else if !wasCut {
			return fmt.Errorf("%s: line %d: this is not a line that run --each prints", path, number)
		}
		if err != nil {
			return nil
		}
	}
}

func lastWholeResult(line string) string {
	for line != "" && !gjson.Valid(line) {
		_, rest, found := strings.Cut(line[1:], lineOpening)
		if !found {
			return ""
		}
		line = lineOpening + rest
	}
	return line
}

func (e Earlier) add(row int, result gjson.Result) {
	settled := Settled{inputHash: strings.Clone(result.Get("inputHash").Str), mocked: result.Get("mocked").Bool()}
	for _, caption := range result.Get("mayHaveSucceeded").Array() {
		settled.Writes = append(settled.Writes, strings.Clone(caption.Str))
	}
	if settled.Writes != nil || result.Get("output").Exists() && !result.Get("incomplete").Exists() {
		e[row] = settled
	}
}

const remedy = "; --resume goes by row number, so put the rows back as they were, and add new ones at the end"

// Verify refuses input in which a settled row is not what it was. Unless mocked is
// set, it also refuses a row that has only run against mocks.
func (e Earlier) Verify(input *rows.File, hasher *Hasher, mocked bool) error {
	if len(e) == 0 {
		return nil
	}
	reader, err := input.Rows()
	if err != nil {
		return err
	}
	last := slices.Max(slices.Collect(maps.Keys(e)))
	for number := 1; number <= last; number++ {
		row, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("the input has changed: row %d has run, but there are only %d now%s",
				last, number-1, remedy)
		}
		if err != nil {
			return err
		}
		if e[number].mocked && !mocked {
			return fmt.Errorf("row %d ran under --mock, so nothing was sent; leave those results out of --resume",
				number)
		}
		was, err := hasher.open(e[number].inputHash)
		if err != nil {
			return fmt.Errorf("the inputHash of row %d cannot be read: %w", number, err)
		}
		if was != "" && was != hashOf(row.Value) {
			return fmt.Errorf("the input has changed: row %d is not the one that has run%s", number, remedy)
		}
	}
	return nil
}
