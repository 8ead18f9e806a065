package mask_test

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/callscript/internal/mask"
	. "example.com/callscript/internal/test/testkit"
	"example.com/callscript/internal/text/jsontext"
	"example.com/callscript/internal/text/placeholder"
)

func masked(value string) string {
	masker := mask.New(mask.Settings{Names: []string{"dateOfBirth"}})
	masker.LearnJSON("", value)
	return masker.JSON(value)
}

func TestNamesThatSaySecret(t *testing.T) {
	for name, secret := range map[string]bool{
		"Authorization": true, "proxy-authorization": true, "Set-Cookie": true, "access_token": true, "X-API-Key": true, "apiKey": true,
		"APIKey": true, "apikey": true, "PASSWORD": true, "clientSecret": true, "userPIN": true, "cvv2": true, "CVC": true,
		"card security code": true, "ssn": true, "date_of_birth": true, "customerDateOfBirth": true,
		"passcode": true, "pwd": true, "otp": true, "pincode": true, "authtoken": true, "passphrase": true, "privateKey": true,
		"accessKey": true, "jwt": true, "client_assertion": true, "credentials": true, "sessionId": true, "JSESSIONID": true,
		"socialSecurityNumber": true, "Ocp-Apim-Subscription-Key": true, "X-Auth": true, "authorName": false, "sig": false,
		"shipping": false, "opinion": false, "tokenizer": false, "secretary": false, "key": false, "code": false, "date": false,
	} {
		Equal(t, name+masked(`{"`+name+`":"value"}`) != name+`{"`+name+`":"value"}`, secret)
	}
}

func TestUnmask(t *testing.T) {
	const value = `{"pageToken":"next-page","token":"abcdefg","credentials":{"user":"ann","key":"hijklmn"},"at":"?key=colour"}`
	masker := mask.New(mask.Settings{Unmask: []string{"page_token", "user"}})
	masker.LearnJSON("", value)
	Equal(t, masker.JSON(value), `{"pageToken":"next-page","token":"[secret 1]","credentials":{"user":"ann","key":"[secret 2]"},"at":"?key=[secret 3]"}`)
}

func TestMasking(t *testing.T) {
	for value, want := range map[string]string{
		`["c=%7B%22cvv%22%3A%22737%22%7D"]`:                                                         `["c=%7B%22cvv%22%3A%22[secret 1]%22%7D"]`,
		`{"secret":"a@b^c/d\"e","u":"?k=a@b%5Ec%2fd%22e&j=a%40b%5Ec%2Fd%5C%22e"}`:                   `{"secret":"[secret 1]","u":"?k=[secret 1]&j=[secret 1]"}`,
		`["password=it's my phrase&a=1","http://bob:pa#s/s1@host/"]`:                                `["password=[secret 1]&a=1","http://bob:[secret 2]@host/"]`,
		`["<a><w:Password T='x'>a&amp;bcdefg</w:Password><User>ann</User></a>","a&bcdefg"]`:         `["<a><w:Password T='x'>[secret 1]</w:Password><User>ann</User></a>","[secret 1]"]`,
		`["<a>\n <Pin><![CDATA[1]<4]]></Pin><cvv/>7</a>"]`:                                          `["<a>\n <Pin><![CDATA[[secret 1]]]></Pin><cvv/>7</a>"]`,
		`["--b\r\nX: form-data; name=\"pin\"\r\nY: z\r\n\r\n0143\r\n--b--"]`:                        `["--b\r\nX: form-data; name=\"pin\"\r\nY: z\r\n\r\n[secret 1]\r\n--b--"]`,
		`["<?xml version='1.0' encoding='latin1'?><Token><Pin>1234</Pin><Id>abcdefg</Id></Token>"]`: `["<?xml version='1.0' encoding='latin1'?><Token><Pin>[secret 1]</Pin><Id>[secret 2]</Id></Token>"]`,
		`["<p>Send Bearer <token> with it</p>","<PinOk>true</PinOk>","pinOk=false"]`:                `["<p>Send Bearer <token> with it</p>","<PinOk>true</PinOk>","pinOk=false"]`,
		`["/a?key=abcdefg&sig=hijklmn&sort=name",{"key":"colour"}]`:                                 `["/a?key=[secret 1]&sig=[secret 2]&sort=name",{"key":"colour"}]`,
		`{"tokens":2,"count":2,"say":"Press 2","form":"tokens=2&n=2"}`:                              `{"tokens":"[secret 1]","count":2,"say":"Press 2","form":"tokens=[secret 1]&n=2"}`,
		`{"password":"Token"}`: `{"password":"[secret 1]"}`,
		`["x abcdef y",{"token":"abcdef"},{"password":"other1"},"abcdef"]`:                           `["x [secret 1] y",{"token":"[secret 1]"},{"password":"[secret 2]"},"[secret 1]"]`,
		`{"pin":"0143","a":"+12025550143","b":"202-555-0143","c":"/pin/0143?x=0143","d":"is 0143."}`: `{"pin":"[secret 1]","a":"+12025550143","b":"202-555-0143","c":"/pin/[secret 1]?x=[secret 1]","d":"is [secret 1]."}`,
		`{"cvv":123,"n":123,"m":1234,"pinOk":true}`:                                                  `{"cvv":"[secret 1]","n":"[secret 1]","m":1234,"pinOk":true}`,
		`{"secret":{"list":["inner"]}}`:                                                              `{"secret":{"list":["[secret 1]"]}}`,
		`{"Authorization":"Bearer abc.def","echo":"abc.def"}`:                                        `{"Authorization":"Bearer [secret 1]","echo":"[secret 1]"}`,
		`{"Authorization":"Basic YW5uOmh1bnRlcjI=","a":"hunter2"}`:                                   `{"Authorization":"Basic [secret 1]","a":"[secret 2]"}`,
		`{"token_type":"Bearer"}`:                                                                    `{"token_type":"Bearer"}`,
		`{"set-cookie":["sid=abcdefg; Path=/shopping"],"a":"abcdefg /shopping"}`:                     `{"set-cookie":["[secret 1]"],"a":"[secret 2] /shopping"}`,
		`["https://ann:p%40ssword@a.example/?api_key=k%201234x&q=1","p@ssword","k 1234x"]`:           `["https://ann:[secret 1]@a.example/?api_key=[secret 2]&q=1","[secret 1]","[secret 2]"]`,
		`["{\"password\":\"a\\\"bcdefg\"}"]`:                                                         `["{\"password\":\"[secret 1]\"}"]`,
		`["{ 'pin': '12', 'cvv': 345 }"]`:                                                            `["{ 'pin': '[secret 1]', 'cvv': [secret 2] }"]`,
		`["X-A: 1\nX-Api-Key: abc def"]`:                                                             `["X-A: 1\nX-Api-Key: [secret 1]"]`,
		`["o=%7B%22token%22%3A%22abcdefg%22%7D"]`:                                                    `["o=%7B%22token%22%3A%22[secret 1]%22%7D"]`,
		`["/x?token={token}","an invalid token: expired"]`:                                           `["/x?token={token}","an invalid token: expired"]`,
		`{"token":"abcdef","secret":"defghi","a":"abcdefghi"}`:                                       `{"token":"[secret 1]","secret":"[secret 2]","a":"[secret 1][secret 2]"}`,
	} {
		Equal(t, masked(value), want)
	}
}

func TestCardNumbers(t *testing.T) {
	for text, want := range map[string]string{
		"note=card+378282246310005":                                            "note=card+[card 1 …0005]",
		"4111111111111111":                                                     "[card 1 …1111]",
		"pay 4111 1111 1111 1111 12 30":                                        "pay [card 1 …1111] 12 30",
		"5555-5555-5555-4444,378282246310005":                                  "[card 1 …4444],[card 2 …0005]",
		"100% of 4111111111111111":                                             "100% of [card 1 …1111]",
		"n=4111%201111%201111%201111":                                          "n=[card 1 …1111]",
		"n%3D4111%25201111%25201111%25201111":                                  "n%3D[card 1 …1111]",
		"%226011111111111117%22":                                               "%22[card 1 …1117]%22",
		"4111.1111.1111.1111, 3782.822463.10005":                               "[card 1 …1111], [card 2 …0005]",
		"4111.111111111111 41111111.11111111":                                  "4111.111111111111 41111111.11111111",
		"41111111111111111230 3782822463100051230":                             "[card 1 …1111] [card 2 …0005]",
		"41111111111111111230737, 411111111111111112/30, 12304111111111111111": "[card 1 …1111], [card 1 …1111], [card 1 …1111]",
		"41111111111111119999":                                                 "41111111111111119999",
		"%B4111111111111111^CUSTOMER/EXAMPLE^3012101000737?;4111111111111111=3012101737?": "%B[card 1 …1111]?;[card 1 …1111]?",
		"4111111111111112":                   "4111111111111112",
		"1234567812345670":                   "1234567812345670",
		"0.4111111111111111":                 "0.4111111111111111",
		"994111111111111111":                 "994111111111111111",
		"+4222222222222 or %2B4222222222222": "+4222222222222 or %2B4222222222222",
	} {
		Equal(t, mask.New(mask.Settings{}).Text(text), want)
	}
	Equal(t, masked(`[4111111111111111]`), `["[card 1 …1111]"]`)
}

func TestDigitsThatAreReadBack(t *testing.T) {
	Property(t, func(t *rapid.T) {
		digits := rapid.StringMatching(`[0-9]{3,19}`).Draw(t, "digits")
		separator := rapid.SampledFrom([]string{" ", ", ", ",", "-", "... ", " - ", "; ", "  ", ` <break time="300ms"/> `, "…"}).Draw(t, "separator")
		var groups []string
		for group := range slices.Chunk([]byte(digits), rapid.IntRange(1, min(4, len(digits)/3)).Draw(t, "size")) {
			groups = append(groups, string(group))
		}
		masker := mask.New(mask.Settings{})
		masker.LearnSecret(digits)
		if got := masker.Text("It is " + strings.Join(groups, separator) + ". Right?"); !regexp.MustCompile(`^It is (\[[^]]+\])+\. Right\?$`).MatchString(got) {
			t.Fatal(got)
		}
	})
	for _, c := range []struct{ secret, text, want string }{
		{"1230", "12.30 at 12:30, 12 of 30, $1,230 or +1-230-555-0143", ""},
		{"123", "Press 1 or 2 or 3.", ""},
		{"123456", "1234.56", ""},
		{"1230", "It is 12 30.", "It is [secret 1]."},
		{"4821", "是4 8 2 1对, try 1 4 8 2 1 2", "是[secret 1]对, try 1 [secret 1] 2"},
		{"123456789", "123-45-6789", "[secret 1]"},
	} {
		masker := mask.New(mask.Settings{})
		masker.LearnSecret(c.secret)
		Equal(t, masker.Text(c.text), cmp.Or(c.want, c.text))
	}
}

func TestASecretIsMaskedInEveryForm(t *testing.T) {
	Property(t, func(t *rapid.T) {
		secret := "Zq" + AwkwardText().Draw(t, "middle") + "7wXk"
		for _, form := range []string{
			secret, placeholder.Escape(secret), url.QueryEscape(secret), jsontext.Escape(secret),
			placeholder.Escape(url.QueryEscape(secret)), placeholder.Escape(placeholder.Escape(placeholder.Escape(jsontext.Escape(secret)))), jsontext.Escape(jsontext.Escape(secret)),
			base64.StdEncoding.EncodeToString([]byte("user:" + secret)),
		} {
			masker := mask.New(mask.Settings{})
			masker.LearnSecret(secret)
			if got := masker.JSON(jsontext.Quote("<" + form + ">")); got != `"<[secret 1]>"` {
				t.Fatalf("%q gave %s", form, got)
			}
		}
	})
}

func TestMaskedJSONStaysJSON(t *testing.T) {
	Property(t, func(t *rapid.T) {
		value := `{"token":` + JSONText().Draw(t, "secret") + `,"rest":` + JSONText().Draw(t, "rest") + `}`
		if got := masked(value); !json.Valid([]byte(got)) {
			t.Fatal(got)
		}
	})
}

func TestOtherSpellingsOfASecretAreMasked(t *testing.T) {
	Lacks(t, masked(`{"password":"Hunter2<&>","a":"<k>Hunter2&lt;&amp;&gt;</k>","b":"HUNTER2<&>","c":"hunter2<&>"}`), "unter2", "UNTER2")
	Lacks(t, masked(`{"pin":4821.0,"said":"you entered 4821"}`), "4821")
}

func TestWhatOneMaskerLearnsStaysWithIt(t *testing.T) {
	settings := mask.Settings{Values: []string{"example-key", "4821"}}.Shared()
	first, second := mask.New(settings), mask.New(settings)
	first.LearnJSON("", `{"token":"example-key-2","pin":"739"}`)
	Equal(t, first.ScriptText("example-key-2 739 id4821x"), "[secret 1] [secret 2] id[secret 3]x")
	Equal(t, first.Text("id4821x"), "id[secret 3]x") // a reply's echo of what the script has joined
	Equal(t, second.Text("example-key-2 739 id4821x 4821"), "[secret 1]-2 739 id4821x [secret 2]")
}
