package mask

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// issuer is a range of leading digits, with the lengths that its cards have.
type issuer struct {
	first, last       string
	shortest, longest int
}

var issuers = []issuer{
	{"4", "4", 13, 13}, {"4", "4", 16, 16}, {"4", "4", 19, 19}, // Visa
	{"51", "55", 16, 16}, {"2221", "2720", 16, 16}, // Mastercard
	{"34", "34", 15, 15}, {"37", "37", 15, 15}, // American Express
	{"300", "305", 14, 19}, {"36", "36", 14, 19}, {"38", "39", 14, 19}, // Diners Club
	{"3528", "3589", 16, 19},                   // JCB
	{"2200", "2204", 16, 19},                   // Mir
	{"50", "50", 16, 19}, {"56", "69", 16, 19}, // Maestro, Discover, UnionPay, RuPay
}

const shortestCard, longestCard = 13, 19

// cardAt returns the payment card number that starts at text[start], and where
// it ends. Its digits may stand in groups, with a space, hyphen or dot between.
// The end takes in what must not be shown beside it: an expiry that is joined to
// it, with any security code, or the rest of a magnetic track.
func cardAt(text string, start int) (number string, end int) {
	before := text[:start]
	if !isDigit(text[start]) || endsInDigit(before) || strings.HasSuffix(before, "0.") {
		return "", 0
	}
	// A phone number in international form has at most 15 digits. After a word, + is a form's space.
	beforePlus, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(before, "+"))
	isPhone := strings.HasSuffix(before, "+") && !isWordRune(beforePlus)
	const longestJoined = longestCard + len("MMYYYY") + 4
	digits := make([]byte, 0, longestJoined+1)
	for i := start; i < len(text) && isDigit(text[i]); {
		groupStart := i
		for ; i < len(text) && isDigit(text[i]); i++ {
			digits = append(digits, text[i])
			if len(digits) > longestJoined {
				return "", 0
			}
		}
		if len(digits) >= shortestCard && (!isPhone || len(digits) > 15) {
			if number, rest := cardIn(string(digits), i-groupStart, text[i:]); number != "" {
				return number, i + rest
			}
		}
		i += groupSeparator(text[i:], i-groupStart)
	}
	return "", 0
}

// groupSeparator returns the length of what may stand after a group of a card's
// digits at the start of text. A dot counts only as cards are printed, after four
// to six digits and before at most eight, so that it is not a decimal point.
func groupSeparator(text string, groupLength int) int {
	for _, separator := range [...]string{" ", "-", "+", "\u00a0"} {
		if strings.HasPrefix(text, separator) {
			return len(separator)
		}
	}
	rest, isDot := strings.CutPrefix(text, ".")
	if isDot && groupLength >= 4 && groupLength <= 6 && len(rest)-len(strings.TrimLeft(rest, digitCharacters)) <= 8 {
		return 1
	}
	return 0
}

var (
	trackData = regexp.MustCompile(`^(?:\^[^^"\n]{0,30}\^[^?"\s&]{0,60}|[=D]\d{4,40})`)
	// expiry matches MMYY, MMYYYY or YYMM of this century's near years, and then any security code.
	expiry     = regexp.MustCompile(`^(?:(?:0[1-9]|1[0-2])(?:20)?[2-4]\d|[2-4]\d(?:0[1-9]|1[0-2]))(?:\d{3,4})?$`)
	monthSlash = regexp.MustCompile(`^(?:0[1-9]|1[0-2])/(?:20)?[2-4]\d(?:\d{3,4})?\b`)
)

// cardIn finds the card number in digits, of which the last lastGroup stand
// together. It also returns how much of the text after them belongs to it.
func cardIn(digits string, lastGroup int, after string) (number string, rest int) {
	after = after[:min(len(after), 100)]
	if isCard(digits) {
		return digits, len(trackData.FindString(after))
	}
	for _, length := range [...]int{16, 15, 19, 14, 13} {
		joined := len(digits) - length
		if joined <= 0 || joined >= lastGroup || !isCard(digits[:length]) {
			continue
		}
		if expiry.MatchString(digits[length:]) {
			return digits[:length], 0
		}
		if found := monthSlash.FindString(digits[length:] + after); found != "" {
			return digits[:length], len(found) - joined
		}
	}
	if lastGroup == len(digits) && isCard(digits[4:]) && expiry.MatchString(digits[:4]) {
		return digits[4:], 0
	}
	return "", 0
}

func isCard(number string) bool { return issuerOf(number).first != "" && passesLuhn(number) }

func issuerOf(number string) issuer {
	for _, issuer := range issuers {
		prefix := number[:len(issuer.first)]
		if prefix >= issuer.first && prefix <= issuer.last && len(number) >= issuer.shortest &&
			len(number) <= issuer.longest {
			return issuer
		}
	}
	return issuer{}
}

func passesLuhn(number string) bool {
	sum := 0
	for i := range len(number) {
		digit := int(number[len(number)-1-i] - '0')
		if i%2 == 1 {
			digit = digit*2/10 + digit*2%10
		}
		sum += digit
	}
	return sum%10 == 0
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func endsInDigit(text string) bool { return text != "" && isDigit(text[len(text)-1]) }

// mayBeCard judges a value by its length and first character.
func mayBeCard(value string) bool {
	return len(value) >= shortestCard && len(value) <= 2*longestCard && isDigit(value[0])
}

// learnCard learns a value that is a card number, so that it is found where the script joins it to other digits.
func (m *Masker) learnCard(value string) {
	if !mayBeCard(value) || m.secretOf(value) != nil {
		return
	}
	if number, end := cardAt(value, 0); end == len(value) {
		m.learnAsCard(number, value)
	}
}

func (m *Masker) learnAsCard(number, written string) {
	if m.secretOf(number) == nil {
		m.learn(number).isCard = true
	}
	m.learnForm(written, m.secretOf(number))
}

// isMistypedCard reports whether a value is a card number by its name and length, whatever its check digit.
func (m *Masker) isMistypedCard(name, value string) bool {
	if !mayBeCard(value) || m.rule.kindOf(name) != cardNumber {
		return false
	}
	digits := withoutMarks(value)
	return isDigits(digits) && len(digits) >= shortestCard && len(digits) <= longestCard
}
