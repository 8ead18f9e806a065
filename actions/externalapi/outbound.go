package externalapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"example.com/callscript/actions/httpcall"
	"example.com/callscript/engine"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/suggest"
	"example.com/callscript/internal/text/textfile"
)

// readOutbound gives the request its body, {"data":[…],"params":{…}}. A GET or
// DELETE has none, and takes params as its query.
func readOutbound(in *engine.Input, request *httpcall.Request) {
	rows, params := in.Value("rows").JSON, httpcall.ReadJSON(in, "params")
	if params.Kind()&^engine.Object != 0 {
		in.Reject("params", fmt.Errorf("it must be an object, not %s", params.Kind()))
	}
	columns := readColumns(in)
	if request.Method == http.MethodGet || request.Method == http.MethodDelete {
		for range rows.Items() {
			in.Reject("rows", fmt.Errorf("%s has no body to send them in", request.Method))
			break
		}
		request.AddQuery(params)
		return
	}
	var body jsontext.Object
	body.Add("data", selectColumns(in, rows, columns))
	if params.Kind() == engine.Object {
		body.Add("params", params.String())
	}
	request.Body = body.String()
	in.Reject("rows", request.CheckSize(maxRequestBytes))
}

func readColumns(in *engine.Input) []string {
	var columns []string
	for column := range in.Value("columns").Items() {
		if column.Kind() != engine.Text {
			in.Reject("columns", fmt.Errorf("each must be text, not %s", column.Kind()))
		}
		if !slices.Contains(columns, column.Text()) {
			columns = append(columns, column.Text())
		}
	}
	return columns
}

// selectColumns returns the rows as they are sent. With no columns, each goes whole.
func selectColumns(in *engine.Input, rows engine.JSON, columns []string) string {
	var data jsontext.Array
	addCount, seen := in.Bool("addCount"), map[string]bool{}
	count, size := 0, 0
	for row := range rows.Items() {
		count++
		if row.Kind() != engine.Object {
			in.Reject("rows", fmt.Errorf("row %d must be an object, not %s", count, row.Kind()))
			return "[]"
		}
		sent := row.String()
		if columns != nil || addCount {
			object, hasCount := pick(row, columns, seen)
			if addCount && hasCount {
				in.Reject("addCount", errors.New("the rows have a column named count already"))
				return "[]"
			}
			if addCount {
				object.Add("count", strconv.Itoa(count))
			}
			sent = object.String()
		}
		size += len(sent)
		if size > maxRequestBytes {
			in.Reject("rows", fmt.Errorf("the request is over the limit of %s", textfile.Size(maxRequestBytes)))
			return "[]"
		}
		data.Add(sent)
	}
	for _, column := range columns {
		if count > 0 && !seen[column] {
			in.Reject("columns",
				fmt.Errorf("no row has a column %q%s", column, suggest.HintKey(column, seen)))
		}
	}
	return data.String()
}

func pick(row engine.JSON, columns []string, seen map[string]bool) (object jsontext.Object, hasCount bool) {
	cells := map[string]string{}
	for name, cell := range row.Members() {
		cells[name], seen[name] = cell.String(), true
		if columns == nil {
			object.Add(name, cell.String())
		}
	}
	for _, name := range columns {
		object.Add(name, cmp.Or(cells[name], "null"))
	}
	return object, slices.Contains(columns, "count") || columns == nil && cells["count"] != ""
}
