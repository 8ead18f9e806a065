package trace_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "example.com/callscript/internal/test/testkit"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/trace"
)

// fill sets every field, or leaves it zero, so that one which the encoders treat differently is noticed.
func fill(r *rapid.T, value reflect.Value) {
	if rapid.IntRange(0, 4).Draw(r, "unset") == 0 {
		return
	}
	switch target := value.Addr().Interface().(type) {
	case *time.Time:
		*target = time.Unix(0, rapid.Int64Min(0).Draw(r, "time")).UTC()
	case *json.RawMessage:
		*target = json.RawMessage(JSONText().Draw(r, "value"))
	case *string:
		*target = AwkwardText().Draw(r, "text")
	default:
		fillByKind(r, value)
	}
}

func fillByKind(r *rapid.T, value reflect.Value) {
	switch value.Kind() {
	case reflect.Struct:
		for _, field := range value.Fields() {
			fill(r, field)
		}
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(r, value.Elem())
	case reflect.Slice, reflect.Array:
		if length := rapid.IntRange(0, 2).Draw(r, "length"); value.Kind() == reflect.Slice {
			value.Set(reflect.MakeSlice(value.Type(), length, length))
		}
		for _, item := range value.Seq2() {
			fill(r, item)
		}
	case reflect.Map:
		item := reflect.New(value.Type().Elem()).Elem()
		fill(r, item)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(reflect.ValueOf(AwkwardText().Draw(r, "key")), item)
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Int, reflect.Int64, reflect.Uint64:
		value.Set(reflect.ValueOf(rapid.IntRange(0, 1e9).Draw(r, "number")).Convert(value.Type()))
	default:
	}
}

func TestTheWriterAgreesWithEncodingJSON(t *testing.T) {
	Property(t, func(r *rapid.T) {
		var record trace.Trace
		fillByKind(r, reflect.ValueOf(&record).Elem())
		want, _ := json.Marshal(&record)
		got := string(record.AppendJSON(nil))
		if err := jsontext.Check(got); err != nil {
			r.Fatal(err, got)
		}
		if differences := jsontext.Diff("", jsontext.Compact(got), string(want)); differences != nil {
			r.Fatal(differences)
		}
	})
}

func TestARawValueThatIsNotJSONIsRefused(t *testing.T) {
	for _, value := range []string{"", "{", "plain text"} {
		var written strings.Builder
		FailsWith(t, (&trace.Trace{Output: json.RawMessage(value)}).WriteJSON(&written), "not JSON")
		Equal(t, written.String(), "")
	}
}
