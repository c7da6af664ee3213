// Telling a credential from a word that only looks like one. What is certain is taken out of
// specs and kept out of prompts. A false alarm removes real text, so a word's shape alone is never enough.

package main

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// findCredentials returns the values in text that are certainly credentials.
func findCredentials(text string) (values []string) {
	for _, found := range credentialSpans(text) {
		values = append(values, text[found.start:found.end])
	}
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// withoutCredentialLines empties every line that holds a credential, so the others keep their numbers.
func withoutCredentialLines(text string) string {
	var kept strings.Builder
	done := 0
	for _, span := range credentialSpans(text) {
		if span.end <= done {
			continue
		}
		start := max(done, strings.LastIndexByte(text[:span.start], '\n')+1)
		rest, _, _ := strings.Cut(text[span.end:], "\n")
		kept.WriteString(text[done:start])
		kept.WriteString(strings.Repeat("\n", strings.Count(text[start:span.end], "\n")))
		done = span.end + len(rest)
	}
	return kept.String() + text[done:]
}

// credentialSpans tries each rule on every word of the text. The spans are in order, and never overlap.
func credentialSpans(text string) []span {
	var spans []span
	for start := 0; start < len(text); {
		if !isKeyByte(text[start]) {
			start++
			continue
		}
		end := start + len(leadingRun(text[start:], isKeyByte))
		found := credentialAt(text, start, end)
		if found.end > 0 {
			spans = append(spans, found)
		}
		start = max(end, found.end)
	}
	return spans
}

// A secretPattern matches at the start of a text. It is compiled on first use, since most runs need few of them.
type secretPattern func() *regexp.Regexp

func newSecretPattern(pattern string) secretPattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")") })
}

// cut returns the text of the group that matched, and all that comes before it. Both are "" if none did.
func (p secretPattern) cut(text string) (before, group string) {
	for span := range slices.Chunk(p().FindStringSubmatchIndex(text), 2) {
		if span[0] >= 0 {
			before, group = text[:span[0]], text[span[0]:span[1]]
		}
	}
	return before, group
}

// In each of these, the group is the credential. \x60 is a backtick.
var (
	urlPassword   = newSecretPattern(`://[^\x00- /?"'\x60:]*:([^\x00- /?"'\x60]{3,})@`)
	slackHookPath = newSecretPattern(`\.slack\.com/services/([[:alnum:]/]*[[:alnum:]]{20}[[:alnum:]/]*)`)
	headerToken   = newSecretPattern(` ([\w+/=.-]{15,}[\w+/=-])`)
	elementText   = newSecretPattern(`>([^\x00- <]+)</`)

	// providerKey has the prefixes that providers give their keys, each with the least that follows it.
	providerKey = newSecretPattern(`(?:sk-|glpat-|glrt-|github_pat_|xox[bpas]-|xapp-)([\w-]{20,})` +
		`|(?:[sr]k_live_|[sr]k_test_|whsec_|AKIA|ASIA)([\w-]{16,})` +
		`|(?:gh[pousr]_|hf_|npm_|gsk_|xai-|AIza|pypi-AgE|dop_v1_|shpat_)([\w-]{30,})` +
		`|(?:GOCSPX-|dckr_pat_|AGE-SECRET-KEY-1)([\w-]{24,})` +
		`|(?:eyJ|SG\.|ya29\.|hvs\.)([\w.-]{49,}[\w-])`)
)

// credentialAt returns the credential that the word text[start:end] is or introduces, or the zero span.
// It runs on every word that the map shows, so a cheap test comes before each pattern.
func credentialAt(text string, start, end int) span {
	const longestValue = 8 << 10 // also keeps the search linear in a text with no spaces
	word, rest := text[start:end], text[end:min(len(text), end+longestValue)]
	if strings.HasSuffix(word, "--BEGIN") {
		if length := privateKeyLength(rest); length > 0 {
			return span{start: start, end: end + length}
		}
	}
	if length := providerKeyLength(text[start:end+len(rest)], word); length > 0 {
		return span{start: start, end: start + length}
	}
	var before, value string
	var certain bool
	switch {
	case strings.HasPrefix(rest, "://"):
		before, value = urlPassword.cut(rest)
		// In postgres://postgres:postgres@db, the password is a word that a spec needs.
		certain = value != word && before != "://"+value+":" && !isPlaceholder(value)
	case word == "hooks":
		before, value = slackHookPath.cut(rest)
		certain = !isPlaceholder(value)
	case word == "Bearer" || word == "Basic":
		before, value = headerToken.cut(rest)
		certain = looksRandom(value)
	default:
		before, value, certain = namedSecret(text[:start], word, rest)
	}
	if !certain {
		return span{}
	}
	return span{start: end + len(before), end: end + len(before) + len(value)}
}

// privateKeyLength measures a PEM private key, from just after its "-----BEGIN". A header with no
// key under it, as in code that looks for one, gives 0.
func privateKeyLength(rest string) int {
	const shortestLine = 16 // of base64
	label, body, _ := strings.Cut(rest, "-----")
	if len(label) > 40 || !strings.Contains(label, "PRIVATE KEY") {
		return 0
	}
	length := len(label) + len("-----")
	key, tail, closed := strings.Cut(body, "-----END")
	if closed && longestRun(key, isBase64Byte) >= shortestLine {
		endLabel, _, _ := strings.Cut(tail[:min(len(tail), 40)], "-----")
		return min(len(rest), length+len(key)+len("-----END")+len(endLabel)+len("-----"))
	}
	// A key that was cut short ends with its last line of base64.
	keyLength, offset := 0, length
	for line := range strings.Lines(body) {
		if longestRun(line, isBase64Byte) >= 2*shortestLine {
			keyLength = offset + len(strings.TrimRight(line, "\r\n"))
		} else if offset > length && strings.TrimSpace(line) != "" && !strings.Contains(line, ": ") {
			break
		}
		offset += len(line)
	}
	return keyLength
}

// providerKeyLength measures the provider's key that text starts with. word is its first word.
func providerKeyLength(text, word string) int {
	const shortestKey = 20
	if len(word) < shortestKey && word != "SG" && word != "ya29" && word != "hvs" {
		return 0
	}
	prefix, body := providerKey.cut(text)
	// Names such as npm_config_update_notifier_interval are short words, and sk-xxxx… is a placeholder.
	isRandom := longestRun(body, isAlphanumeric) >= 16 || looksRandom(body)
	isPlainBase64 := prefix == "eyJ" && !strings.Contains(body, ".") // a JSON Web Token has dots
	if !isRandom || isPlainBase64 || strings.Contains(strings.ToLower(body), "xxxxxx") {
		return 0
	}
	return len(prefix) + len(body)
}

// secrecy says how surely a name is that of a secret.
type secrecy int

const (
	notSecret    secrecy = iota
	seldomSecret         // key: maps have them too
	oftenSecret          // token: lexers have them too
	alwaysSecret
)

func secrecyOf(name string) secrecy {
	tail := strings.ToLower(name[max(0, len(name)-24):])
	tail = strings.ReplaceAll(tail, "-", "_")
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(tail, ending) })
	}
	switch {
	case endsIn("password", "passwd", "passphrase", "secret", "_pwd", "apikey", "api_key", "secretkey", "secret_key",
		"secret_key_base", "accesskey", "access_key", "privatekey", "private_key", "accountkey", "auth_token",
		"authtoken", "access_token", "accesstoken",
		"api_token", "apitoken", "refresh_token", "refreshtoken") || strings.HasSuffix(name, "_PASS"):
		return alwaysSecret
	case endsIn("token", "_pass", "credential", "credentials") || tail == "pass" || tail == "pwd":
		return oftenSecret
	case endsIn("key", "auth") && !endsIn("publickey", "public_key", "pubkey"):
		return seldomSecret
	}
	return notSecret
}

var (
	// assignedWord follows a name, which may be in quotes or have a type. It is not fooled by "==" or "::".
	assignedWord = newSecretPattern(`[ \t"'\]\\]*(?::[ \t]*[[:alnum:]&]* = |(?::=|=>|[=:])[ \t]+|：[ \t]*)` +
		`([^\x00- ]+)|[ \t"'\]\\]*(?::=|=>|[=:])([^\x00- =:>][^\x00- ]*)`)
	quotedValue = newSecretPattern(`"(.*?)"|'(.*?)'|\x60(.*?)\x60|\\"(.*?)\\"`)
)

// namedSecret finds the value that rest gives to name, and what comes before it in rest.
// certain says whether the two make a credential. earlier is the text before the name.
func namedSecret(earlier, name, rest string) (before, value string, certain bool) {
	sign, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, " \t\"']\\"))
	if sign != '=' && sign != ':' && sign != '：' && sign != '>' || secrecyOf(name) == notSecret {
		return "", "", false
	}
	before, word := assignedWord.cut(rest)
	// In code, a bare word after "=" is a variable. In a shell, a URL or a flag, it is the value itself.
	inQuery := strings.HasSuffix(earlier, "?") || strings.HasSuffix(earlier, "&")
	isSetting := before == "=" && (inQuery || name[0] == '-' || name == strings.ToUpper(name))
	inElement := strings.HasSuffix(earlier, "<") && rest[0] == '>'
	quote, value := quotedValue.cut(word)
	switch {
	case inElement:
		before, value = elementText.cut(rest)
	case quote == "":
		value = bareValue(word, isSetting, inQuery)
	}
	if len(value) < 4 || isPlaceholder(value) {
		return "", "", false
	}
	level, literal := secrecyOf(name), quote != "" || isSetting || inElement
	mixed := strings.ContainsAny(value, "0123456789") && strings.ToLower(value) != strings.ToUpper(value)
	switch {
	case level == alwaysSecret && literal:
		certain = true
	case level == alwaysSecret:
		certain = mixed && len(value) >= 6 && (!strings.ContainsAny(value, "._") || looksRandom(value))
	case level == oftenSecret && isSetting:
		certain = mixed && len(value) >= 6
	case level == oftenSecret:
		certain = len(value) >= 12 && looksRandom(value)
	default:
		certain = (isSetting || strings.HasSuffix(name, "_KEY")) && len(value) >= 16 && looksRandom(value)
	}
	return before + quote, value, certain
}

// bareValue returns the value that a word with no quotes starts with. A call or another expression has none.
func bareValue(word string, isSetting, inQuery bool) string {
	ends := "\"'`\\,;()[]{}<>"
	switch {
	case inQuery:
		ends += "&"
	case isSetting && strings.ContainsAny(leadingRun(word, isKeyByte), "0123456789"): // a password may hold any mark
		ends = "\"'`\\"
	}
	value := leadingRun(word, func(c byte) bool { return c < utf8.RuneSelf && strings.IndexByte(ends, c) < 0 })
	if after := word[len(value):]; after != "" && strings.IndexByte("([{<", after[0]) >= 0 {
		return ""
	}
	return strings.TrimRight(value, ".:,;)")
}

// isPlaceholder reports whether a value only stands in for a secret, or describes one. "" counts as that.
func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	isHash := strings.HasPrefix(value, "$2") || strings.HasPrefix(value, "$argon")
	switch {
	case strings.Trim(lower, "x*.-_…•") == "", strings.HasPrefix(value, "./"),
		strings.IndexByte("$<{[%*/~", value[0]) >= 0 && !isHash:
		return true
	case slices.ContainsFunc(strings.Fields("${ #{ {{ :// ... … xxxx **** your redacted placeholder env."),
		func(mark string) bool { return strings.Contains(lower, mark) }):
		return true
	case secrecyOf(value) != notSecret && !strings.ContainsAny(value, "0123456789"): // as in PASSWORD = "db_password"
		return true
	}
	return isTechnicalWord(lower)
}

// isTechnicalWord reports whether a word is a type, an algorithm or a rule of the kind named beside secrets: sha256.
func isTechnicalWord(lower string) bool {
	const words = " true false null none nil undefined required optional string str text hidden include omit same" +
		" origin changeme example todo int uint float bytes varchar utf base uuid uuidv argon id i d bcrypt" +
		" scrypt pbkdf sha md hmac hs rs es ed aes gcm cbc rsa chacha xchacha poly blake b oauth jwt bearer" +
		" x v bit bits byte char chars character characters digit digits min max "
	parts := strings.FieldsFunc(lower, func(r rune) bool { return r < 'a' || r > 'z' })
	isUnknown := func(part string) bool { return !strings.Contains(words, " "+part+" ") }
	return len(parts) > 0 && !slices.ContainsFunc(parts, isUnknown)
}

// looksRandom reports whether text switches between digits, small letters and capitals more often than
// names do. A random key switches at four places in ten, and ChaCha20Poly1305 at one in four.
func looksRandom(text string) bool {
	switches := 0
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		if isAlphanumeric(a) && isAlphanumeric(b) && (a <= '9' != (b <= '9') || a >= 'a' && b < 'a') {
			switches++
		}
	}
	return 4*switches > len(text)
}

func isAlphanumeric(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 }
func isKeyByte(c byte) bool      { return isAlphanumeric(c) || c == '_' || c == '-' }
func isBase64Byte(c byte) bool   { return isAlphanumeric(c) || c == '+' || c == '/' || c == '=' }

// leadingRun returns the start of text whose bytes all belong.
func leadingRun(text string, belongs func(byte) bool) string {
	for i := range len(text) {
		if !belongs(text[i]) {
			return text[:i]
		}
	}
	return text
}

func longestRun(text string, belongs func(byte) bool) int {
	longest := 0
	for i := 0; i < len(text); i++ {
		length := len(leadingRun(text[i:], belongs))
		longest = max(longest, length)
		i += length
	}
	return longest
}
