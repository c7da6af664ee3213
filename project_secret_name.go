// The one rule for a value that is given to a secret's name: a literal near such a name is a secret.
// It knows no language. It weighs how surely the name is a secret's, how close the literal stands,
// and how little the literal looks like a word.

package main

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// secrecy says how surely a name is that of a secret.
type secrecy int

const (
	notSecret    secrecy = iota
	seldomSecret         // key: maps have them too
	oftenSecret          // token: lexers have them too
	aboutSecret          // DB_PASSWORD_PROD, but also password_label
	alwaysSecret         // DB_PASSWORD
)

// closeness says where a literal stands, seen from the name.
type closeness int

const (
	nearby   closeness = iota // earlier on the line, or on the next few
	sameCall                  // a few words later: password = decode("…")
	adjacent                  // next, or after a type: ENV PASSWORD …, var password string = "…"
	assigned                  // next after a sign, or after "value" or "default": password: …
)

// valueKind says how little a literal looks like a word of code or prose.
type valueKind int

const (
	noValue        valueKind = iota // a variable, a placeholder, a word in a sentence
	doubtfulValue                   // a bare word that ends its line, or a phrase in quotes
	plainValue                      // a word in quotes, or after NAME=
	mixedValue                      // hunter22
	randomValue                     // 3f786850e387, which may be a commit
	scrambledValue                  // k7Rw2xQp9z
	neverSecret                     // no literal is of this kind
)

// leastValues gives the least kind of literal that counts as a secret, by secrecy and closeness.
type leastValues [alwaysSecret + 1][assigned + 1]valueKind

var (
	possibleValues = leastValues{
		seldomSecret: {nearby: scrambledValue, sameCall: randomValue, adjacent: randomValue, assigned: mixedValue},
		oftenSecret:  {nearby: randomValue, sameCall: mixedValue, adjacent: mixedValue, assigned: plainValue},
		aboutSecret:  {nearby: randomValue, sameCall: mixedValue, adjacent: plainValue, assigned: doubtfulValue},
		alwaysSecret: {nearby: mixedValue, sameCall: plainValue, adjacent: doubtfulValue, assigned: doubtfulValue},
	}
	certainValues = leastValues{
		seldomSecret: {nearby: neverSecret, sameCall: neverSecret, adjacent: scrambledValue, assigned: scrambledValue},
		oftenSecret:  {nearby: neverSecret, sameCall: scrambledValue, adjacent: randomValue, assigned: mixedValue},
		aboutSecret:  {nearby: neverSecret, sameCall: scrambledValue, adjacent: randomValue, assigned: randomValue},
		alwaysSecret: {nearby: neverSecret, sameCall: scrambledValue, adjacent: mixedValue, assigned: plainValue},
	}
)

// secretSearch applies the rule to the words of one text, in order. A name's search ends at the next name that is
// as surely a secret's, which takes over. So a text that is full of names is read about once.
type secretSearch struct {
	text     string
	least    *leastValues
	found    []span
	searched [alwaysSecret + 1]int // where the last name of each secrecy ended
}

// around adds the literals that the word at name makes secret. Most words make none.
func (s *secretSearch) around(name span) {
	level := secrecyOf(s.text[name.start:name.end])
	holdsName := func(found span) bool { return found.start <= name.start && name.start < found.end }
	if level == notSecret || len(s.found) > 0 && holdsName(s.found[len(s.found)-1]) {
		return
	}
	for l := range literalsNear(s.text, name, s.searched[level]) {
		needed := s.least[level][l.closeness]
		if needed != neverSecret && l.kind(s.text, name) >= needed {
			if l.end-l.start >= secretReach-1 { // only its start was judged
				l.end += len(leadingRun(s.text[l.end:], isLiteralByte))
			}
			s.found = append(s.found, l.span)
		} else if l.start > name.start && secrecyOf(s.text[l.start:l.end]) >= level {
			break
		}
	}
	s.searched[level] = name.end
}

// The parts of names, in small letters. Those of secretEndings may end a longer part, as in PGPASSWORD.
var (
	secretEndings = strings.Fields("password passwd passphrase passcode secret apikey secretkey accesskey privatekey " +
		"authtoken accesstoken apitoken")
	secretAbbreviations = strings.Fields("pass pwd pw psk")
	secretKeyKinds      = strings.Fields("api secret access private account auth refresh signing encryption master " +
		"license app client session bot")
	oftenSecretParts  = strings.Fields("token tokens credential credentials creds bearer authorization")
	seldomSecretParts = strings.Fields("key keys auth basic salt pepper hmac jwt cookie login identified")
)

func secrecyOf(name string) secrecy {
	const longestName = 100
	if len(name) < 2 || len(name) > longestName {
		return notSecret
	}
	level, previous := notSecret, ""
	for part := range nameWords(name) {
		level = max(min(level, aboutSecret), secrecyOfPart(previous, part))
		previous = part
	}
	return level
}

func secrecyOfPart(previous, part string) secrecy {
	isKey := part == "key" || part == "token"
	endsPart := func(ending string) bool { return strings.HasSuffix(part, ending) }
	switch {
	case slices.ContainsFunc(secretEndings, endsPart), isKey && slices.Contains(secretKeyKinds, previous):
		return alwaysSecret
	case slices.Contains(secretAbbreviations, part) && previous != "":
		return alwaysSecret
	case part == "passwords" || part == "secrets":
		return aboutSecret
	case slices.Contains(secretAbbreviations, part), slices.Contains(oftenSecretParts, part),
		endsPart("pass") && part != "bypass", endsPart("token"):
		return oftenSecret
	case slices.Contains(seldomSecretParts, part) && previous != "public":
		return seldomSecret
	}
	return notSecret
}

// nameWords yields the words of dbPassword2, DB_PASSWORD or DBPassword, in small letters.
func nameWords(name string) iter.Seq[string] {
	isSmall := func(c byte) bool { return c-'a' < 26 }
	isCapital := func(c byte) bool { return c-'A' < 26 }
	return func(yield func(string) bool) {
		for name != "" {
			length := len(leadingRun(name, isCapital))
			small := len(leadingRun(name[length:], isSmall))
			if length > 1 && small > 0 {
				length-- // the last capital starts the next word
			} else {
				length += small
			}
			if length > 0 && !yield(strings.ToLower(name[:length])) {
				return
			}
			name = name[max(length, 1):]
		}
	}
}

// isSecretsName reports whether a value only names a secret, as in PASSWORD = "db_password".
func isSecretsName(value string) bool {
	return !strings.ContainsAny(value, "0123456789") && secrecyOf(value) != notSecret
}

// literal is a word or a quoted text near a secret's name. Its span leaves out the quotes.
type literal struct {
	span
	closeness closeness
	isQuoted  bool
	isSetting bool // it follows NAME=, --name or ?name=, where a bare word is no variable
}

const (
	secretReach    = 240 // how many bytes from a name a literal may start, and how many of its own are judged
	quoteMarks     = "\"'`"
	separatorMarks = quoteMarks + "\\,;()[]{}<>=:|&"
)

// literalsNear yields the literals around a name, from the offset earliest on.
func literalsNear(text string, name span, earliest int) iter.Seq[literal] {
	const linesBelow, wordsInCall = 3, 5
	from := max(earliest, name.start-secretReach)
	from += strings.LastIndexByte(text[from:name.start], '\n') + 1
	return func(yield func(literal) bool) {
		for l := range literalsIn(text[:name.start], from, name.start) {
			if !yield(l) {
				return
			}
		}
		previous, words, lines, hasValue := name, 0, 0, false
		start := name.end + len(leadingRun(text[name.end:], isClosingQuote))
		for l := range literalsIn(text, start, name.end+secretReach) {
			gap := text[min(previous.end, l.start):l.start] // a word in a phrase has none
			lines += strings.Count(gap, "\n")
			if lines > linesBelow {
				return
			}
			switch word := strings.ToLower(text[previous.start:previous.end]); {
			case words == 0:
				l = firstLiteral(text, name, l)
			case !hasValue && (word == "value" || word == "default") && strings.ContainsAny(gap, "=:>"):
				l.closeness = assigned
			case lines > 0 || words > wordsInCall:
			case l.isQuoted && isTypeAndSign(text[name.end:l.start]):
				l.closeness = adjacent
			default:
				l.closeness = sameCall
			}
			if !yield(l) {
				return
			}
			previous, words, hasValue = l.span, words+1, hasValue || l.closeness == assigned
		}
	}
}

// isSpacedScript is false of a space, and of the first byte of a character of Chinese or the like, where no space
// ends a value.
func isSpacedScript(c byte) bool { return c > ' ' && c < 0xE0 }

func isLiteralByte(c byte) bool { return isSpacedScript(c) && strings.IndexByte(separatorMarks, c) < 0 }

func isClosingQuote(c byte) bool { return c == '\\' || strings.IndexByte(quoteMarks, c) >= 0 }

// isTypeAndSign reports whether the text between a name and a literal is like `: &str = "`.
func isTypeAndSign(between string) bool {
	return strings.Count(between, "=") == 1 && !strings.Contains(between, ",") &&
		strings.HasSuffix(strings.TrimRight(between, " \t"+quoteMarks), "=")
}

// firstLiteral places the literal that comes straight after a name.
func firstLiteral(text string, name span, l literal) literal {
	word, gap := text[name.start:name.end], text[name.end:l.start]
	marks := strings.Trim(gap, " \t\r\n\\]"+quoteMarks)
	isFlag, isCapitals := word[0] == '-', word == strings.ToUpper(word)
	inQuery := name.start > 0 && strings.IndexByte("?&;", text[name.start-1]) >= 0
	isProse := marks == "" && !l.isQuoted && word[1:] == strings.ToLower(word[1:]) && !strings.ContainsAny(word, "_-")
	switch {
	case strings.Contains(gap, "\n") && !l.isQuoted:
		l.closeness = nearby
	case slices.Contains([]string{"=", ":", "：", ":=", "=>", ">"}, marks):
		l.closeness = assigned
	case isProse:
		l.closeness = sameCall
	default:
		l.closeness = adjacent
	}
	isOption := gap == "=" && (isFlag || isCapitals || inQuery)
	l.isSetting = isOption || gap == ">" || gap == " " && isFlag
	if l.closeness == assigned && !l.isQuoted && !inQuery && gap != ">" {
		l.end = endOfBareValue(text, l.span)
	}
	return l
}

// endOfBareValue takes in the marks of a password such as p4ss(w0rd);x, which runs to the next space.
func endOfBareValue(text string, s span) int {
	rest := text[s.start:min(len(text), s.start+secretReach)]
	if !strings.ContainsAny(leadingRun(rest, isAlphanumeric), "0123456789") {
		return s.end
	}
	word := leadingRun(rest, func(c byte) bool { return isSpacedScript(c) && !isClosingQuote(c) })
	return max(s.end, s.start+len(strings.TrimRight(word, ".:,;)]}")))
}

// literalsIn yields the words and quoted texts that start between two offsets.
func literalsIn(text string, from, to int) iter.Seq[literal] {
	return func(yield func(literal) bool) {
		for i := from; i < min(to, len(text)); {
			rest := text[i:min(len(text), i+secretReach)]
			word, quoted := strings.TrimRight(leadingRun(rest, isLiteralByte), "."), quotedText(rest)
			var l literal
			switch {
			case quoted != "":
				l = literal{span: span{start: i + 1, end: i + 1 + len(quoted)}, isQuoted: true}
				i = l.end + len(leadingRun(text[l.end:], isClosingQuote))
				if strings.Contains(quoted, " ") { // its words may be literals too
					i = l.start
				}
			case strings.ContainsFunc(word, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N) }):
				l = literal{span: span{start: i, end: i + len(word)}}
				i = l.end
			default:
				_, size := utf8.DecodeRuneInString(rest)
				i += max(size, len(word))
				continue
			}
			if !yield(l) {
				return
			}
		}
	}
}

// quotedText returns what stands between the quote that text starts with and the next on that line, or "".
func quotedText(text string) string {
	if strings.IndexByte(quoteMarks, text[0]) < 0 {
		return ""
	}
	inside := leadingRun(text[1:], func(c byte) bool { return c != text[0] && c != '\n' })
	isClosed := strings.HasPrefix(text[1+len(inside):], text[:1])
	// A quote that a space or a comma follows has closed something, and opens nothing.
	if !isClosed || inside == "" || strings.IndexByte(" ,:)]", inside[0]) >= 0 {
		return ""
	}
	return strings.TrimRight(inside, `\`)
}

func (l literal) kind(text string, name span) valueKind {
	const shortest = 4
	value := text[l.start:l.end]
	if len(value) < shortest {
		return noValue
	}
	isText := l.isQuoted || l.isSetting
	isCalled := !l.isQuoted && l.end < len(text) && strings.IndexByte("([{", text[l.end]) >= 0
	kind := kindOfCharacters(value)
	switch {
	case isCalled, isPlaceholder(value), !l.isQuoted && strings.HasPrefix(value, "--"):
		return noValue
	case strings.Contains(value, " "):
		if slices.ContainsFunc(strings.Fields(value), isSecretsName) { // a label or a message
			return noValue
		}
		return doubtfulValue
	case kind >= randomValue:
		return kind
	case kind == mixedValue && (isText || !strings.ContainsAny(value, "._/")):
		return kind
	case !isText && !l.endsLine(text):
		return noValue
	case !isSecretsName(value) && isText:
		return plainValue
	case isSecretsName(value) && repeatsName(value, text[name.start:name.end]):
		return noValue
	}
	return doubtfulValue
}

// endsLine reports whether no code follows a bare word, as in YAML or INI. An assigned one may be a phrase.
func (l literal) endsLine(text string) bool {
	after := text[l.end:min(len(text), l.end+secretReach)]
	filler := leadingRun(after, func(c byte) bool {
		return strings.IndexByte(" \t\r", c) >= 0 || l.closeness == assigned && isAlphanumeric(c)
	})
	return filler == after || after[len(filler)] == '\n' || after[len(filler)] == '#'
}

// repeatsName reports whether a value is a variable's name, as in self.password = password or getenv("PASSWORD").
func repeatsName(value, name string) bool {
	last := value[strings.LastIndexByte(value, '.')+1:]
	return value == strings.ToUpper(value) ||
		slices.Equal(slices.Collect(nameWords(last)), slices.Collect(nameWords(name)))
}

// kindOfCharacters judges a literal by its characters alone. It is at least a plainValue.
func kindOfCharacters(value string) valueKind {
	const shortestMixed = 6
	hasDigit := strings.ContainsAny(value, "0123456789")
	hasSmall, hasCapital := value != strings.ToUpper(value), value != strings.ToLower(value)
	isRandom, isMixed := isRandomKey(value, hasDigit), hasDigit && (hasSmall || hasCapital)
	switch {
	case isRandom && (!hasSmall || !hasCapital):
		return randomValue
	case isRandom && !isCamelCase(value):
		return scrambledValue
	case isMixed && len(value) >= shortestMixed && !isTechnicalWord(value):
		return mixedValue
	}
	return plainValue
}

// isRandomKey is looksRandom for a value that nothing else marks as a key, so that secp256k1 is none.
func isRandomKey(value string, hasDigit bool) bool {
	const short, long, fewSwitches, manySwitches = 8, 20, 4, 8
	switches := characterSwitches(value)
	if hasDigit && longestRun(value, isAlphanumeric) >= long && switches >= manySwitches {
		return true // a long key may happen to switch seldom
	}
	isLongEnough := len(value) >= long || hasDigit && len(value) >= short
	return isLongEnough && switches >= fewSwitches && looksRandom(value)
}

// isCamelCase tells a long name of short words from a key. Four in ten of a key's characters are small letters.
func isCamelCase(value string) bool {
	const shortest, leastPerCent = 16, 60
	small := 0
	for _, c := range value {
		if unicode.IsLower(c) {
			small++
		}
	}
	return len(value) >= shortest && 100*small >= leastPerCent*len(value)
}

// isPlaceholder reports whether a value only stands in for a secret, or describes one. "" counts as that.
func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	holds := func(mark string) bool { return strings.Contains(lower, mark) }
	kind := kindOfCharacters(value)
	switch {
	case strings.Trim(lower, "x*.-_…•") == "", holds("xxxx"):
		return true
	case kind == scrambledValue:
		return holds("://")
	case strings.IndexByte("$%*", value[0]) >= 0 && kind >= mixedValue && value != strings.ToUpper(value):
		return holds("{") || holds("(")
	case strings.IndexByte("$%*<{[/~", value[0]) >= 0, strings.HasPrefix(value, "./"):
		return true
	}
	return slices.ContainsFunc(placeholderMarks, holds) || isTechnicalWord(value)
}

var placeholderMarks = strings.Fields("${ #{ {{ :// ... … **** your redacted placeholder env.")

// isTechnicalWord reports whether a word is a type, an algorithm or a rule of the kind named beside secrets: sha256.
func isTechnicalWord(word string) bool {
	const words = " true false null none nil undefined required optional string str text hidden include omit same" +
		" origin changeme example todo int uint float bytes varchar utf base uuid uuidv argon id i d bcrypt" +
		" scrypt pbkdf sha md hmac hs rs es ed aes gcm cbc rsa chacha xchacha poly blake b oauth jwt bearer" +
		" x v bit bits byte char chars character characters digit digits min max bool boolean "
	parts := strings.FieldsFunc(strings.ToLower(word), func(r rune) bool { return r < 'a' || r > 'z' })
	isUnknown := func(part string) bool { return !strings.Contains(words, " "+part+" ") }
	return len(parts) > 0 && !slices.ContainsFunc(parts, isUnknown)
}
