package mask

import (
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
)

// secretPhrases are the words that make a name secret, written without spaces.
var secretPhrases = []string{
	"authorization", "xauth", "cookie", "credential", "jwt", "assertion", "sessionid", "jsessionid", "phpsessid",
	"privatekey", "accesskey", "secretkey", "subscriptionkey", "pwd", "passcode", "passphrase",
	"pin", "pincode", "pinnumber", "otp", "totp", "cvv", "cvc", "cvn", "securitycode", "ssn", "socialsecuritynumber",
}

// secretEndings make a word secret even where nothing sets them apart, as in authtoken.
var secretEndings = []string{"token", "apikey", "password", "passwd", "secret"}

// secretQueryKeys are secret in a query, and ordinary words elsewhere.
var secretQueryKeys = []string{"key", "sig", "signature", "auth", "xamzsignature", "xgoogsignature"}

// These match whole names, without spaces.
var (
	// Such a name may also hold a gateway's verdict on the code, or a customer's id.
	codeName       = regexp.MustCompile(`^(csc|cardcode|(card)?cv[vcn]2?(result|check|response|match|status)(code|message)?)$`)
	cardNumberName = regexp.MustCompile(`^(pan|(cc|(credit|debit|payment)?card)(number|num|no)?)$`)
)

// nameRule decides whether a name says secret.
type nameRule struct {
	phrases  map[string]bool
	longest  int
	unmasked map[string]bool // whole names, without spaces
	// known has recent names by their hashes, since all runs see much the same ones.
	// With one name to a hash, two that collide would push each other out in every run.
	known [1 << 11][2]atomic.Pointer[knownName]
}

type knownName struct {
	name string
	kind nameKind
}

var usualNames = sync.OnceValue(func() *nameRule { return buildNameRule(nil, nil) })

func newNameRule(mask, unmask []string) *nameRule {
	if len(mask)+len(unmask) == 0 {
		return usualNames()
	}
	return buildNameRule(mask, unmask)
}

func buildNameRule(mask, unmask []string) *nameRule {
	rule := &nameRule{phrases: map[string]bool{}, unmasked: map[string]bool{}}
	add := func(phrase string) {
		rule.phrases[phrase] = true
		rule.longest = max(rule.longest, len(phrase))
	}
	for _, phrase := range slices.Concat(secretPhrases, secretEndings) {
		add(phrase)
		add(phrase + "s")
	}
	for _, name := range mask {
		add(strings.Join(words(name), ""))
	}
	for _, name := range unmask {
		rule.unmasked[strings.Join(words(name), "")] = true
	}
	return rule
}

// nameKind is what a name says of its value.
type nameKind uint8

const (
	ordinary   nameKind = iota // secret only inside a value that is
	cardNumber                 // so are the digits of one that is mistyped
	secretInQuery
	secretIfCode // of three or four digits
	alwaysSecret
	neverSecret
)

var nameSeed = maphash.MakeSeed()

func (r *nameRule) kindOf(name string) nameKind {
	const maxKnown = 100
	slots := &r.known[maphash.String(nameSeed, name)%uint64(len(r.known))]
	for i := range slots {
		if known := slots[i].Load(); known != nil && known.name == name {
			return known.kind
		}
	}
	kind := r.judge(name)
	if len(name) <= maxKnown {
		slots[1].Store(slots[0].Swap(&knownName{strings.Clone(name), kind}))
	}
	return kind
}

func (r *nameRule) judge(name string) nameKind {
	all := words(name)
	switch whole := strings.Join(all, ""); {
	case r.unmasked[whole]:
		return neverSecret
	case codeName.MatchString(whole) && !r.phrases[whole]:
		return secretIfCode
	case r.hasPhrase(all):
		return alwaysSecret
	case slices.Contains(secretQueryKeys, whole):
		return secretInQuery
	case cardNumberName.MatchString(whole):
		return cardNumber
	}
	return ordinary
}

// hasPhrase reports whether one or more whole words in a row spell a phrase.
func (r *nameRule) hasPhrase(all []string) bool {
	for i, first := range all {
		if slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(first, ending) }) {
			return true
		}
		var phrase []byte
		for _, word := range all[i:] {
			phrase = append(phrase, word...)
			if len(phrase) > r.longest {
				break
			}
			if r.phrases[string(phrase)] {
				return true
			}
		}
	}
	return false
}

// words splits X-API-Key, xAPIKey and x_api_key2 alike into lower-case words.
func words(name string) []string {
	var found []string
	for _, chunk := range strings.FieldsFunc(name, func(r rune) bool { return !isWordRune(r) }) {
		runes, start := []rune(chunk), 0
		for i := 1; i <= len(runes); i++ {
			if i == len(runes) || startsWord(runes, i) {
				found = append(found, strings.ToLower(string(runes[start:i])))
				start = i
			}
		}
	}
	return found
}

func startsWord(runes []rune, i int) bool {
	previous, current := runes[i-1], runes[i]
	if unicode.IsDigit(previous) != unicode.IsDigit(current) {
		return true
	}
	lowerFollows := i+1 < len(runes) && unicode.IsLower(runes[i+1])
	return unicode.IsUpper(current) && (unicode.IsLower(previous) || lowerFollows)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
