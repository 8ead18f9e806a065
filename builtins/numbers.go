package builtins

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dop251/goja"
	"github.com/nyaruka/phonenumbers"
	"golang.org/x/text/currency"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"

	"example.com/callscript/engine"
)

// locale takes a tag such as de-DE, by default en-US.
func (a arguments) locale(i int) language.Tag {
	if !a.given(i) {
		return language.AmericanEnglish
	}
	tag, err := language.Parse(a.text(i, "locale"))
	if err != nil {
		a.throw("%q is not a locale; use a tag such as en-US or de-DE", a.text(i, "locale"))
	}
	if base, _ := tag.Base(); base.String() == "no" {
		return language.MustParse("nb") // where the data is
	}
	return tag
}

// decimal formats the first argument, rounding its decimal digits half away
// from zero, as people do: 1.005 is 1.01, though its float lies just below.
func (a arguments) decimal(locale language.Tag, least, most int) (digits string, negative bool) {
	text := strings.TrimSpace(a.text(0, "the amount"))
	if !decimalPattern.MatchString(text) {
		a.throw("the amount must be a number, with a point for its decimals and no grouping")
	}
	exact, _ := new(big.Rat).SetString(text)
	whole, fraction, _ := strings.Cut(new(big.Rat).Abs(exact).FloatString(most), ".")
	units, err := strconv.ParseUint(whole, 10, 64)
	if err != nil {
		a.throw("the amount is too large")
	}
	// The two halves are printed as integers, since a float would lose digits.
	printer := message.NewPrinter(locale)
	digits = printer.Sprint(number.Decimal(units))
	width := max(len(strings.TrimRight(fraction, "0")), least)
	decimals, _ := strconv.ParseUint(fraction[:width], 10, 64)
	if width > 0 {
		digits += strings.TrimFunc(printer.Sprint(number.Decimal(1.5)), unicode.IsDigit) + printer.Sprint(number.Decimal(decimals, number.MinIntegerDigits(width), number.NoSeparator()))
	}
	return digits, exact.Sign() < 0 && (units > 0 || decimals > 0)
}

var decimalPattern = regexp.MustCompile(`^[-+]?(\d{1,40}\.?\d{0,40}|\.\d{1,40})([eE][-+]?\d{1,3})?$`)

func withSign(text string, negative bool) string {
	if negative {
		return "-" + text
	}
	return text
}

func formatNumber(args arguments) goja.Value {
	options := args.options(2, "decimals")
	return args.result(withSign(args.decimal(args.locale(1), args.whole(options, "decimals", 0, 10, 0), args.whole(options, "decimals", 0, 10, 3))))
}

// x/text knows each locale's digits and symbols, but not where the symbol stands.
var (
	symbolAfter  = strings.Fields("bg ca cs da de el es et fi fr he hr hu is it lt lv nb no pl pt-PT ro ru sk sl sr sv uk vi")
	symbolApart  = strings.Fields("de-AT de-CH it-CH es-AR es-CO es-UY nl pt")
	symbolBefore = strings.Fields("es-419 es-BO es-CL es-CR es-CU es-DO es-EC es-GT es-HN es-MX es-NI es-PA es-PE es-PR es-SV es-US es-VE")
)

// newerCurrencies came after x/text's data. Each has two decimals, and is shown by its code.
var newerCurrencies = strings.Fields("MRU SLE VED VES XCG ZWG")

func formatMoney(args arguments) goja.Value {
	locale := args.locale(2)
	symbol, decimals := strings.ToUpper(args.text(1, "currency")), 2
	if unit, err := currency.ParseISO(symbol); err == nil {
		decimals, _ = currency.Standard.Rounding(unit)
		symbol = message.NewPrinter(locale).Sprint(currency.Symbol(unit))
	} else if !slices.Contains(newerCurrencies, symbol) {
		args.throw("%q is not a currency; use a code such as USD or EUR", args.text(1, "currency"))
	}
	digits, negative := args.decimal(locale, decimals, decimals)
	base, _, region := locale.Raw()
	key := base.String() + "-" + region.String()
	if !slices.Contains(slices.Concat(symbolAfter, symbolApart, symbolBefore), key) {
		key = base.String()
	}
	switch last, _ := utf8.DecodeLastRuneInString(symbol); {
	case slices.Contains(symbolAfter, key):
		return args.result(withSign(digits+"\u00a0"+symbol, negative))
	case slices.Contains(symbolApart, key) || unicode.IsLetter(last):
		symbol += "\u00a0"
	}
	return args.result(withSign(symbol+digits, negative))
}

func toE164(args arguments) goja.Value {
	region := ""
	if args.given(1) {
		if region = strings.ToUpper(args.text(1, "region")); !phonenumbers.GetSupportedRegions()[region] {
			args.throw("%q is not a region; use a code such as US or GB", region)
		}
	}
	if args.json(args.Argument(0), "the number").Kind()&^engine.Null == 0 {
		return goja.Null() // a caller who withholds their number
	}
	parsed, err := phonenumbers.Parse(args.text(0, "the number"), region)
	if err != nil || phonenumbers.IsPossibleNumberWithReason(parsed) != phonenumbers.IS_POSSIBLE {
		return goja.Null()
	}
	return args.result(phonenumbers.Format(parsed, phonenumbers.E164))
}

// localeMethods ignore their locale and options in goja, and so would be wrong in silence.
var localeMethods = []struct {
	name    string
	classes []string
	takes   int // arguments before the locale
}{
	{"toLocaleString", []string{"Number", "BigInt", "Date", "Array"}, 0},
	{"toLocaleDateString", []string{"Date"}, 0},
	{"toLocaleTimeString", []string{"Date"}, 0},
	{"toLocaleUpperCase", []string{"String"}, 0},
	{"toLocaleLowerCase", []string{"String"}, 0},
	{"localeCompare", []string{"String"}, 1},
}

var localeRemedy = map[string]string{
	"Number": "use formatNumber(n, locale) or formatMoney(n, currency, locale)", "BigInt": "use formatNumber(n, locale)",
	"Date": "use formatDate(date, pattern, zone) or localTime(date, zone)", "Array": "use formatNumber or formatDate on each item", "String": "leave it out",
}

// localeGuards make those methods throw when they are given a locale or options.
func localeGuards() (guards []engine.Builtin) {
	for _, method := range localeMethods {
		guards = append(guards, engine.Builtin{Name: method.name, Install: func(r *engine.Runtime) goja.Value {
			for _, class := range method.classes {
				prototype := r.VM().Get(class).ToObject(r.VM()).Get("prototype").ToObject(r.VM())
				original, _ := goja.AssertFunction(prototype.Get(method.name))
				must(prototype.Set(method.name, bind(r, method.name, func(args arguments) goja.Value {
					if args.given(method.takes) || args.given(method.takes+1) {
						args.throw("it cannot honour a locale or options here; %s", localeRemedy[class])
					}
					value, err := original(args.This, args.Arguments...)
					must(err)
					return value
				})))
			}
			return nil
		}})
	}
	return guards
}
