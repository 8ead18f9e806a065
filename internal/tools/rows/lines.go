package rows

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding"

	"example.com/callscript/engine"
	"example.com/callscript/internal/text/textfile"
)

var errRowTooLarge = errors.New("the row is over the limit of " + textfile.Size(engine.MaxInputBytes))

// line is one line without its end, or the reason why it cannot be used.
type line struct {
	text   string
	number int
	err    error
}

// lineReader splits text at LF, CRLF or CR, and can take lines back.
type lineReader struct {
	source  *bufio.Reader // nil to read pending only
	number  int
	afterCR bool
	pending []line
	err     error // other than the end
}

func newLineReader(source io.Reader, enc encoding.Encoding) *lineReader {
	return &lineReader{source: bufio.NewReaderSize(textfile.NewReader(source, enc), 64<<10)}
}

func (r *lineReader) next() (line, bool) {
	if len(r.pending) > 0 {
		l := r.pending[0]
		r.pending = r.pending[1:]
		return l, true
	}
	if r.source == nil {
		return line{}, false
	}
	text := make([]byte, 0, 256)
	for {
		c, err := r.source.ReadByte()
		if err != nil && !errors.Is(err, io.EOF) {
			r.err = err
		}
		if r.err != nil || err != nil && len(text) == 0 {
			return line{}, false
		}
		endsCRLF := r.afterCR && c == '\n'
		r.afterCR = c == '\r'
		if endsCRLF {
			continue
		}
		if err != nil || c == '\r' || c == '\n' {
			break
		}
		if len(text) <= engine.MaxInputBytes {
			text = append(text, c)
		}
	}
	r.number++
	l := line{text: string(text), number: r.number}
	if len(text) > engine.MaxInputBytes {
		l.err = errRowTooLarge
	} else if !textfile.Valid(l.text) {
		l.err = errEncoding
	}
	return l, true
}

func (r *lineReader) putBack(lines []line) { r.pending = slices.Concat(lines, r.pending) }

const sampleLines = 200

// peek returns the first lines without using them up. JSON Lines need only one,
// and must not wait for more on a pipe.
func (r *lineReader) peek() []line {
	const maxBytes = 2 << 20
	var lines []line
	for size := 0; len(lines) < sampleLines && size < maxBytes; {
		l, ok := r.next()
		if !ok {
			break
		}
		lines = append(lines, l)
		if size == 0 && len(l.text) > 0 && l.text[0] == '{' {
			break
		}
		size += len(l.text)
	}
	r.putBack(lines)
	return lines
}
