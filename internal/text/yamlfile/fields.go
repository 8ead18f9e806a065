package yamlfile

import (
	"time"

	"example.com/callscript/internal/text/suggest"
)

// Fields maps the keys that a mapping may have to their readers:
//
//	n.Read(Fields{"host": Text(&s.Host), "port": Int(&s.Port, 1, 65535)})
type Fields map[string]func(*Node)

// Read passes each value of a mapping to its reader. Any other key is a fault.
func (n *Node) Read(fields Fields) {
	for key, value := range n.Entries() {
		if read := fields[key.text]; read != nil {
			read(value)
		} else {
			key.Fault("unknown key %.60q%s", key.text, suggest.HintKey(key.text, fields))
		}
	}
}

// Into returns a reader that stores in target what read returns.
func Into[T any](target *T, read func(*Node) T) func(*Node) {
	return func(n *Node) { *target = read(n) }
}

// Text returns a reader of Node.Text.
func Text(target *string) func(*Node) { return Into(target, (*Node).Text) }

// Bytes returns a reader of Node.Bytes.
func Bytes(target *int) func(*Node) { return Into(target, (*Node).Bytes) }

// Int returns a reader of Node.Int.
func Int(target *int, least, most int) func(*Node) {
	return func(n *Node) { *target = n.Int(least, most) }
}

// Duration returns a reader of Node.Duration.
func Duration(target *time.Duration, least time.Duration) func(*Node) {
	return func(n *Node) { *target = n.Duration(least) }
}
