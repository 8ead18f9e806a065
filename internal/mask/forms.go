package mask

import (
	"encoding/base64"
	"maps"
	"math"
	"slices"
)

// forms is the index of the texts by which secrets are found. Maskers share that of
// the configured secrets until they learn another form.
type forms struct {
	ids             map[string]int   // of the secrets, by each of their forms
	starts          [256]uint32      // by a form's first byte, a bit for its second
	shortestEncoded int              // the least length of a secret in base64
	lengths         map[string][]int // of the forms that start with these shortSecret bytes
	shortLengths    []int            // of the forms of short secrets
}

func newForms() *forms {
	return &forms{ids: map[string]int{}, lengths: map[string][]int{}, shortestEncoded: math.MaxInt}
}

// secretOf returns nil for text that is no form of a secret.
func (m *Masker) secretOf(form string) *secret {
	if id, found := m.ids[form]; found {
		return m.secrets[id]
	}
	return nil
}

func (m *Masker) learnForm(form string, s *secret) {
	if m.secretOf(form) != nil && form != s.value {
		return
	}
	if m.sharesForms {
		own := *m.forms
		own.ids, own.lengths = maps.Clone(own.ids), maps.Clone(own.lengths)
		m.forms, m.sharesForms = &own, false
	}
	m.ids[form] = s.id
	if len(form) > 1 {
		m.starts[form[0]] |= 1 << (form[1] % 32)
	} else {
		m.starts[form[0]] = math.MaxUint32
	}
	m.shortestEncoded = min(m.shortestEncoded, max(base64.RawStdEncoding.EncodedLen(len(form)), shortSecret))
	if s.isShort() {
		m.shortLengths = withLength(m.shortLengths, len(form))
	} else {
		m.lengths[form[:shortSecret]] = withLength(m.lengths[form[:shortSecret]], len(form))
	}
}

// withLength leaves sorted as it is, since other maskers may share it.
func withLength(sorted []int, length int) []int {
	i, found := slices.BinarySearch(sorted, length)
	if found {
		return sorted
	}
	return slices.Insert(slices.Clip(sorted), i, length)
}
