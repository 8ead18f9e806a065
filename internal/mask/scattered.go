package mask

// This file masks the pieces of a split number wherever they stand, as in "Digit 1 is 8, digit 2
// is 6". It reads text in which all else has been masked. A counter cannot be told from a digit,
// and to mask only the digits that the secret has would show which those are. So if the
// script's numbers spell the secret with single digits, every single digit is masked.

import (
	"cmp"
	"slices"
	"strings"

	"example.com/callscript/trace"
)

// maxScattered is the most digits of a secret that is looked for.
const maxScattered = 32

// scattered is what has been found of the secrets that a script has split.
type scattered struct {
	all      []*secret
	digitsOf *secret            // of which any single digit may be a piece; or nil
	groupsOf map[string]*secret // by each of its longer pieces
}

// places lists where each number stands among all that have been read.
type places struct {
	byNumber map[string][]int
	count    int
}

func (p *places) read(number string) string {
	if p.byNumber == nil {
		p.byNumber = map[string][]int{}
	}
	p.byNumber[number] = append(p.byNumber[number], p.count)
	if digit := digitOf(number); digit != "" && digit != number {
		p.byNumber[digit] = append(p.byNumber[digit], p.count)
	}
	p.count++
	return ""
}

// digitOf returns the digit of a number below 10, which may be padded as in 08.wav; or "".
func digitOf(number string) string {
	if last := len(number) - 1; last < 3 && strings.Trim(number[:last], "0") == "" {
		return number[last:]
	}
	return ""
}

// readInto returns the edit that only reads.
func (m *Masker) readInto(numbers *places) textEdit {
	return func(_, text string) string { return m.replaceNumbers(text, numbers.read) }
}

// maskScattered masks a trace from the step at which a secret was first split.
func (m *Masker) maskScattered(t *trace.Trace) {
	first := len(t.Steps) + 1
	for _, s := range m.secrets {
		if step, isSplit := m.splitAt(s); isSplit {
			first = min(first, step)
		}
	}
	if first > len(t.Steps) {
		return
	}
	var numbers places
	steps, beforeLastSteps := t.Steps[first:], 0
	for i := range steps {
		if i == len(steps)-2 {
			beforeLastSteps = numbers.count
		}
		m.editMade(&steps[i], m.readInto(&numbers))
	}
	mayBeCutShort := t.Error != nil && numbers.count > beforeLastSteps
	m.editEnd(t, m.readInto(&numbers))
	if !m.findScattered(&numbers, mayBeCutShort) {
		return
	}
	for i := range steps {
		m.maskExchange(
			func(edit textEdit) { m.editMade(&steps[i], edit) },
			func(edit textEdit) { m.editReply(&steps[i], edit) },
		)
	}
	m.editEnd(t, m.maskPiecesIn)
}

// maskScatteredIn is maskScattered for one text.
func (m *Masker) maskScatteredIn(text string) string {
	if m.splits == nil || len(m.secrets) == 0 {
		return text
	}
	var numbers places
	if m.editText(text, "", m.readInto(&numbers)); !m.findScattered(&numbers, false) {
		return text
	}
	return m.editText(text, "", m.maskPiecesIn)
}

// findScattered reports whether these numbers, or any before, have spelled a split secret.
// A read-back that was cut short has come only to the first digits.
func (m *Masker) findScattered(numbers *places, mayBeCutShort bool) bool {
	const minGroup = 2
	found := &m.scattered
	for _, s := range m.secrets {
		if numbers.count == 0 || s.digits == "" {
			continue
		}
		groups := numbers.piecesOf(s.digits, minGroup, nil)
		pieces := slices.Concat(groups, numbers.piecesOf(s.digits, 1, groups),
			numbers.reordered(s.digits, m.splits.parts[s.digits]))
		if mayBeCutShort && len(pieces) == 0 {
			pieces = numbers.piecesOf(s.digits[:max(len(s.digits)/2, 2)], 1, nil)
		}
		if len(pieces) == 0 || !m.isSplit(s) {
			continue
		}
		if found.all == nil {
			found.groupsOf = map[string]*secret{}
		}
		if !slices.Contains(found.all, s) {
			found.all = append(found.all, s)
		}
		for _, piece := range pieces {
			if len(piece) < minGroup {
				found.digitsOf = cmp.Or(found.digitsOf, s)
			} else {
				found.groupsOf[piece] = cmp.Or(found.groupsOf[piece], s)
			}
		}
	}
	return found.all != nil
}

// piecesOf returns the numbers that take part in some way to spell a secret, with any others
// between them. It uses none that is shorter than minLength or among taken.
func (p *places) piecesOf(secret string, minLength int, taken []string) (pieces []string) {
	placesOf := func(start, end int) []int {
		if end-start < minLength || end-start == len(secret) || slices.Contains(taken, secret[start:end]) {
			return nil
		}
		return p.byNumber[secret[start:end]]
	}
	// after[i] is the first place at which secret[i:] can start, once the digits before it have been spelled.
	var after, before [maxScattered + 1]int
	for i := 1; i <= len(secret); i++ {
		after[i], before[i-1] = p.count+1, -1
	}
	for start := range len(secret) {
		for end := start + 1; end <= len(secret) && after[start] < p.count; end++ {
			places := placesOf(start, end)
			if i, _ := slices.BinarySearch(places, after[start]); i < len(places) {
				after[end] = min(after[end], places[i]+1)
			}
		}
	}
	if after[len(secret)] > p.count {
		return nil
	}
	// before[i] is the last place at which it can.
	before[len(secret)] = p.count
	for end := len(secret); end > 0; end-- {
		for start := range end {
			places := placesOf(start, end)
			if i, _ := slices.BinarySearch(places, before[end]); i > 0 && places[i-1] >= after[start] {
				before[start] = max(before[start], places[i-1])
				pieces = append(pieces, secret[start:end])
			}
		}
	}
	return pieces
}

// maskPiecesIn is the edit that masks what findScattered has found.
func (m *Masker) maskPiecesIn(_, text string) string {
	return m.replaceNumbers(text, func(number string) string {
		s := m.scattered.groupsOf[number]
		if s == nil && digitOf(number) != "" {
			s = m.scattered.digitsOf
		}
		if s == nil {
			return ""
		}
		return m.secretMask(s.value)
	})
}
