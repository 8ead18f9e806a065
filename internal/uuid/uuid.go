// Package uuid makes random UUIDs. The usual package for that links
// database/sql/driver, which the library must not.
package uuid

import (
	"crypto/rand"
	"encoding/hex"
)

// New returns a version 4 UUID.
func New() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	text := hex.EncodeToString(b[:])
	return text[:8] + "-" + text[8:12] + "-" + text[12:16] + "-" + text[16:20] + "-" + text[20:]
}
