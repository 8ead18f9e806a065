package httpcall

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	errTooLarge = errors.New("the body is too large")
	errNoMemory = errors.New("too many large replies are in memory")
)

// largeReply is the size from which a reply waits for memory. It becomes about
// fifteen times its size once a script has it as objects.
const largeReply = 256 << 10

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// readBody returns a reply's body as text, reading no further than limit bytes
// after decompression. A body that arrived but is of no use is unreadable, and of an error's
// that is too large the text is the beginning. The error
// is a failure of the connection, or of waitForMemory, which is called before more
// than largeReply bytes are read.
func readBody(response *http.Response, limit int, waitForMemory func() error) (text string, unreadable, err error) {
	wire, isSuccess := &watchedReader{Reader: response.Body}, response.StatusCode/100 == 2
	buffer, _ := buffers.Get().(*bytes.Buffer)
	defer func() {
		buffer.Reset()
		if buffer.Cap() <= 128<<10 {
			buffers.Put(buffer)
		}
	}()
	body, unreadable := decompress(wire, response.Header.Get("Content-Encoding"))
	switch {
	case unreadable != nil:
	case body == io.Reader(wire) && response.ContentLength > int64(limit) && isSuccess:
		unreadable = errTooLarge
	default:
		_, unreadable = buffer.ReadFrom(io.LimitReader(body, int64(min(limit, largeReply))+1))
		if unreadable == nil && limit > largeReply && buffer.Len() > largeReply {
			if err := waitForMemory(); err != nil {
				return "", nil, err
			}
			_, unreadable = buffer.ReadFrom(io.LimitReader(body, int64(limit-largeReply)))
		}
	}
	switch {
	case wire.err != nil:
		return "", nil, wire.err
	case errors.Is(unreadable, io.EOF): // a Content-Encoding on an empty body
		return "", nil, nil
	case errors.Is(unreadable, io.ErrUnexpectedEOF):
		return "", nil, unreadable
	case unreadable != nil:
		return "", unreadable, nil
	case buffer.Len() > limit && isSuccess:
		return "", errTooLarge, nil
	case buffer.Len() > limit:
		// It ends between words, since a secret that is cut short could not be masked.
		head := buffer.Bytes()[:limit]
		buffer.Truncate(cmp.Or(bytes.LastIndexAny(head, "\n>,")+1, bytes.LastIndex(head, []byte(". "))+1,
			len(bytes.TrimRight(head[:bytes.LastIndexByte(head, ' ')+1], "0123456789 "))))
		unreadable = errTooLarge
	}
	buffer.Grow(buffer.Len()) // the text goes after the bytes
	decoder := unicode.BOMOverride(charsetOf(response.Header, buffer.Bytes()).NewDecoder())
	decoded, _, undecodable := transform.Append(decoder, buffer.AvailableBuffer(), buffer.Bytes())
	return string(decoded), cmp.Or(unreadable, undecodable), nil
}

func decompress(body io.Reader, contentEncoding string) (io.Reader, error) {
	switch strings.ToLower(contentEncoding) {
	case "gzip", "x-gzip":
		members := &gzipMembers{source: bufio.NewReader(body)}
		return members, members.next()
	case "deflate":
		return zlib.NewReader(body)
	case "br", "zstd", "compress":
		return nil, fmt.Errorf("it is compressed with %s, which was not asked for", contentEncoding)
	}
	return body, nil
}

// gzipMembers reads gzip as browsers do: what follows the last member, such as
// a stray line end, is ignored.
type gzipMembers struct {
	source *bufio.Reader
	member gzip.Reader
}

func (g *gzipMembers) next() error {
	err := g.member.Reset(g.source)
	g.member.Multistream(false)
	return err
}

func (g *gzipMembers) Read(into []byte) (int, error) {
	n, err := g.member.Read(into)
	if errors.Is(err, io.EOF) && g.next() == nil {
		err = nil
	}
	return n, err
}

// xmlEncoding matches a declaration that can be read as ASCII, and so is not truly in UTF-16.
var xmlEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)`)

// charsetOf goes by the header, and then by an XML declaration.
func charsetOf(header http.Header, body []byte) encoding.Encoding {
	name := ""
	if contentType := header.Get("Content-Type"); strings.Contains(contentType, ";") {
		_, parameters, _ := mime.ParseMediaType(contentType)
		name = parameters["charset"]
	}
	if name == "" && bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) {
		if found := xmlEncoding.FindSubmatch(body); found != nil && !bytes.EqualFold(found[1], []byte("utf-16")) {
			name = string(found[1])
		}
	}
	if declared, err := htmlindex.Get(name); err == nil {
		return declared
	}
	return unicode.UTF8
}

// watchedReader tells the connection's errors from those of a decompressor above it.
type watchedReader struct {
	io.Reader
	err error
}

func (r *watchedReader) Read(into []byte) (int, error) {
	n, err := r.Reader.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}
