package trace

import (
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
// it ends. Its digits may stand in groups, with a space or hyphen between.
func cardAt(text string, start int) (number string, end int) {
	before := text[:start]
	if !isDigit(text[start]) || endsInDigit(before) || strings.HasSuffix(before, "0.") {
		return "", 0
	}
	// A phone number in international form has at most 15 digits. After a word, + is a form's space.
	beforePlus, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(before, "+"))
	isPhone := strings.HasSuffix(before, "+") && !isWordRune(beforePlus)
	digits := make([]byte, 0, longestCard+1)
	for i := start; i < len(text) && isDigit(text[i]) && len(digits) <= longestCard; {
		digits = append(digits, text[i])
		if i++; i < len(text) && isDigit(text[i]) {
			continue
		}
		if len(digits) >= shortestCard && (!isPhone || len(digits) > 15) && isCard(string(digits)) {
			return string(digits), i
		}
		for _, separator := range [...]string{" ", "-", "+", "\u00a0"} {
			if strings.HasPrefix(text[i:], separator) {
				i += len(separator)
				break
			}
		}
	}
	return "", 0
}

func isCard(number string) bool {
	for _, issuer := range issuers {
		prefix := number[:len(issuer.first)]
		if prefix >= issuer.first && prefix <= issuer.last && len(number) >= issuer.shortest && len(number) <= issuer.longest {
			return passesLuhn(number)
		}
	}
	return false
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
