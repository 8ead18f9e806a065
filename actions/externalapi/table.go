package externalapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"example.com/callscript/actions/httpcall"
	"example.com/callscript/engine"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/suggest"
	"example.com/callscript/internal/text/textfile"
)

// maxTableBytes bounds what a small reply of many columns and many empty rows can grow to.
const maxTableBytes = 100 << 20

// tableReader turns a reply into a table, as the properties ask.
type tableReader struct {
	shape   *shape // nil if the reply serves as its own sample
	flatten bool
	types   map[string]string
	labels  map[string]string
}

func readTableReader(in *engine.Input) *tableReader {
	r := &tableReader{flatten: in.Bool("flatten"), types: map[string]string{}, labels: map[string]string{}}
	for column, name := range in.Value("types").Members() {
		r.types[column] = name.Text()
		if converters[name.Text()] == nil {
			in.RejectGiven("types",
				fmt.Errorf("%s is no type%s", name, suggest.HintKey(name.Text(), converters)))
		}
	}
	for column, label := range in.Value("labels").Members() {
		r.labels[column] = label.Text()
		if label.Kind() != engine.Text || label.Text() == "" || utf8.RuneCountInString(label.Text()) > maxNameLength {
			in.RejectGiven("labels",
				fmt.Errorf("the label of %q must be text of 1 to %d characters", column, maxNameLength))
		}
	}
	sample := httpcall.ReadJSON(in, "sample")
	if sample.Kind() == engine.Undefined || in.Rejected("flatten") {
		return r
	}
	var err error
	r.shape, err = shapeOf(sample, r.flatten, rowsOfSample)
	if err == nil && len(r.shape.columns) == 0 {
		err = errors.New("shows no columns; give its array one element with the properties that you want")
	}
	if err != nil {
		in.RejectGiven("sample", fmt.Errorf("it %w", err))
		return r
	}
	for _, property := range []string{"types", "labels"} {
		for column := range in.Value(property).Members() {
			if !slices.Contains(r.shape.columns, column) {
				in.RejectGiven(property,
					fmt.Errorf("the sample has no column %q%s", column, suggest.Hint(column, r.shape.columns)))
			}
		}
	}
	if _, err := r.labelled(r.shape.columns); err != nil {
		in.RejectGiven("labels", fmt.Errorf("the table %w", err))
	}
	return r
}

func (r *tableReader) labelled(columns []string) ([]string, error) {
	labels, taken := make([]string, len(columns)), map[string]bool{}
	for i, column := range columns {
		labels[i] = cmp.Or(r.labels[column], column)
		if taken[labels[i]] {
			return nil, fmt.Errorf("would have two columns named %q", labels[i])
		}
		taken[labels[i]] = true
	}
	return labels, nil
}

type table struct {
	columns, rows, rejects jsontext.Array
	notes                  []string
}

func (t *table) outputs() []engine.Field {
	return []engine.Field{
		{Name: "columns", Value: engine.MustJSON(t.columns.String())},
		{Name: "rows", Value: engine.MustJSON(t.rows.String())},
		{Name: "rejects", Value: engine.MustJSON(t.rejects.String())},
	}
}

// read's errors complete a sentence that starts "the reply".
func (r *tableReader) read(reply engine.JSON) (*table, error) {
	t, s := &table{}, r.shape
	if s == nil && reply.Kind() == engine.Undefined {
		return t, nil // nothing came, and nothing was expected
	}
	var err error
	if s == nil {
		s, err = shapeOf(reply, r.flatten, rowsOfReply)
	} else {
		err = checkDepth(reply)
	}
	if err != nil {
		return nil, err
	}
	rows, rowsErr := s.rows(reply)
	labels, labelsErr := r.labelled(s.columns)
	if err := cmp.Or(rowsErr, labelsErr); err != nil {
		return nil, err
	}
	emptyRow := 0
	for _, label := range labels {
		t.columns.Add(jsontext.Quote(label))
		emptyRow += len(label) + len(`"":null,`)
	}
	if emptyRow*len(rows) > maxTableBytes {
		return nil, fmt.Errorf("has %d rows of %d columns, which make a table over %s",
			len(rows), len(labels), textfile.Size(maxTableBytes))
	}
	for i, row := range rows {
		converted, column, err := r.convertRow(row, s.columns, labels)
		if err == nil {
			t.rows.Add(converted)
			continue
		}
		var reject jsontext.Object
		reject.Add("row", strconv.Itoa(i+1))
		reject.Add("column", column)
		reject.AddString("reason", err.Error())
		reject.Add("data", row)
		t.rejects.Add(reject.String())
	}
	for _, column := range slices.Concat(slices.Sorted(maps.Keys(r.types)), slices.Sorted(maps.Keys(r.labels))) {
		if len(rows) > 0 && !slices.Contains(s.columns, column) {
			t.notes = append(t.notes, fmt.Sprintf("the reply's first row has no column %q to convert or rename; "+
				"give a sample to fix the columns", column))
		}
	}
	return t, nil
}

// convertRow returns the row's JSON, or the JSON of the column at fault and why.
func (r *tableReader) convertRow(row string, columns, labels []string) (converted, column string, err error) {
	if row[0] != '{' {
		return "", "null", errors.New("the row is not an object")
	}
	cells := maps.Collect(jsontext.Members(row))
	var object jsontext.Object
	for i, name := range columns {
		cell := cmp.Or(cells[name], "null")
		if typeName := r.types[name]; typeName != "" {
			if cell, err = convert(cell, typeName); err != nil {
				return "", jsontext.Quote(name), err
			}
		}
		object.Add(labels[i], cell)
	}
	return object.String(), "", nil
}
