// A request as search terms, and finding them in a text.
//
// Identifiers are cut into words, and words lose their endings. Two words in a row are a term too, however
// they are joined, so "line range" finds LineRange, line_range and --line-range.

package main

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxRequestSize = 32 << 10 // more is a pasted log
	maxQueryTerms  = 1500
	maxWordSize    = 48

	titleWeight  = 3   // the first line says what the request is about, and the rest adds detail
	halvingPlace = 500 // a word this many bytes in counts half: reports end in logs and lists of versions
	pairWeight   = 0.5 // its two words have counted already
	fillerWeight = 0.3
)

// stopWords are dropped, unless they are part of an identifier.
var stopWords = strings.Fields("a about after all also am an and any are as at be because been before being both " +
	"but by can could did do does doesn don each for from had has have here how i if in into is isn it its just " +
	"like may me more my no not now of on only or other our out please should so some such than that the their " +
	"them then there these they this those to too us very was we were what when where which while who why will " +
	"with would you your")

// fillerStems are common in requests and rare in code, so their rarity would mislead.
var fillerStems = strings.Fields("actual add allow avoid behavi behaviour bet bug correct describ ensur expect " +
	"feat fix improv incorrect instead issu mak mis new prevent problem proper reproduc seem shouldn step support " +
	"thank try unnecessar use used using won work wrong")

// commonStems help to find a file, such as options.go, but not a line in it.
var commonStems = strings.Fields("argument cmd command flag option paramet")

type mapQuery struct {
	text, title string
	terms       []queryTerm
	words       map[string]int     // the terms that are words, by stem
	pairs       map[uint32]int     // the other terms, by pairKey
	names       map[string]float64 // what the request writes as code, with a weight for each
	phrases     map[uint64]float64 // 1 for each that phrasesIn gives
	openers     [1 << 16]uint8     // by openerHash: 1 if a term can start with these bytes
}

type queryTerm struct {
	stem     string // "" for a pair
	count    int
	first    int // the offset of its first mention
	inTitle  bool
	isFiller bool // it says little, however rare it is
	isPart   bool // it names the command or module to change
}

func (t queryTerm) weight() float64 {
	weight := max(0, 1+math.Log(float64(t.count))) // 0 for a word that only serves to find a pair
	if t.inTitle {
		weight += titleWeight - 1
	}
	switch {
	case t.stem == "":
		weight *= pairWeight
	case t.isFiller:
		weight *= fillerWeight
	}
	return weight / (1 + float64(t.first)/halvingPlace)
}

// newMapQuery takes the project's name, or "". People say it in a request, and mean no file by it.
func newMapQuery(request, projectName string) *mapQuery {
	request = strings.TrimSpace(request)
	request = request[:min(len(request), maxRequestSize)]
	title, _, _ := strings.Cut(request, "\n")
	q := &mapQuery{text: strings.ReplaceAll(request, `\`, "/"), title: title, phrases: map[uint64]float64{},
		words: map[string]int{}, pairs: map[uint32]int{}, names: codeNamesIn(request, len(title))}
	text := []byte(request)
	for _, phrase := range phrasesIn(text) {
		q.phrases[phrase] = 1
	}
	previous, previousEnd := -1, 0
	for _, span := range wordsIn(text) {
		start, end := span[0], span[1]
		word := foldWord(nil, text[start:end])
		inName := start > 0 && isNameByte(text[start-1]) || end < len(text) && isNameByte(text[end])
		if len(word) < 2 || !inName && slices.Contains(stopWords, string(word)) || len(q.terms) >= maxQueryTerms {
			previous = -1
			continue
		}
		term := q.wordTerm(string(word[:stemLength(word)]))
		q.mention(term, start)
		if previous >= 0 && areNeighbours(previousEnd, start) {
			q.mention(q.pairTerm(previous, term), start)
		}
		previous, previousEnd = term, end
	}
	if own := q.termsIn(projectName); len(own) == 1 && len(alphanumericRuns(projectName)) == 1 {
		q.terms[own[0]].isFiller = true
	}
	q.markParts(projectName)
	return q
}

var partWords = strings.Fields("command subcommand module package crate plugin middleware component")

// markParts finds the title's name for a part of the project: "api: ...", "the tag command", "restic tag".
func (q *mapQuery) markParts(projectName string) {
	names := q.title[:scopeEnd(q.title)]
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(q.title, "`", "")))
	for i := 1; i < len(words); i++ {
		switch before, terms := words[i-1], q.termsIn(words[i]); {
		case slices.Contains(partWords, strings.TrimRight(words[i], ".,")):
			names += " " + before
		case before == projectName && len(terms) == 1 && isAlphanumeric(words[i][0]):
			names += " " + words[i]
			// The code calls a command cmdTag or tag_command.
			q.mention(q.pairTerm(q.wordTerm("cmd"), terms[0]), 0)
			q.mention(q.pairTerm(terms[0], q.wordTerm("command")), 0)
		}
	}
	for _, term := range q.termsIn(names) {
		q.terms[term].isPart = q.terms[term].stem != "" && !q.terms[term].isFiller
	}
}

func (q *mapQuery) isSpecific(term int) bool {
	return !q.terms[term].isFiller && !slices.Contains(commonStems, q.terms[term].stem)
}

func (q *mapQuery) mention(index, offset int) {
	term := &q.terms[index]
	if term.count == 0 {
		term.first, term.inTitle = offset, offset < len(q.title)
	}
	term.count++
}

// scopeEnd returns where a prefix such as "api: " or "feat(api): " ends, or 0.
func scopeEnd(title string) int {
	firstWord, _, _ := strings.Cut(title, " ")
	if !strings.HasSuffix(firstWord, ":") {
		return 0
	}
	return len(firstWord)
}

// wordTerm returns the term of a stem, which it adds if need be.
func (q *mapQuery) wordTerm(stem string) int {
	if term, known := q.words[stem]; known {
		return term
	}
	q.words[stem] = len(q.terms)
	q.terms = append(q.terms, queryTerm{stem: stem, isFiller: slices.Contains(fillerStems, stem)})
	_, size := utf8.DecodeRuneInString(stem)
	for _, spelling := range []string{stem, strings.ToUpper(stem), strings.ToUpper(stem[:size]) + stem[size:]} {
		var opener [8]byte
		copy(opener[:], spelling)
		q.openers[openerHash(binary.LittleEndian.Uint64(opener[:]))] = 1
		for third := 0; len(spelling) < 3 && third < 256; third++ {
			opener[2] = byte(third)
			q.openers[openerHash(binary.LittleEndian.Uint64(opener[:]))] = 1
		}
	}
	return len(q.terms) - 1
}

// pairTerm returns the term of two words in a row, which it adds if need be.
func (q *mapQuery) pairTerm(first, second int) int {
	if term, known := q.pairs[pairKey(first, second)]; known {
		return term
	}
	q.pairs[pairKey(first, second)] = len(q.terms)
	q.terms = append(q.terms, queryTerm{})
	return len(q.terms) - 1
}

func pairKey(first, second int) uint32 { return uint32(first<<16 | second) }

// areNeighbours allows for the "_", "-", " " or "::" between two words.
func areNeighbours(end, start int) bool { return start-end <= 2 }

// openerHash hashes the lowest three bytes, whatever the case of ASCII letters.
func openerHash(next uint64) uint16 { return uint16(uint32(next) & 0xDFDFDF * 0x9E3779B1 >> 16) }

// find calls found for each term in text, in order. Every byte of the project passes through here, so
// most are dismissed by one look in a table, and only a likely word is cut out and looked up.
func (q *mapQuery) find(text []byte, found func(term, offset int)) {
	var buffer [maxWordSize]byte
	previous, previousEnd := -1, 0
	for block := 0; block < len(text); block += 64 {
		for marks := q.nextOpeners(text, block); marks != 0; marks &= marks - 1 {
			start := block + bits.TrailingZeros64(marks)
			// Most misses are in the middle of a word. This finds them sooner than wordEnd would.
			if start > 0 && text[start]-'a' < 26 && isAlphanumeric(text[start-1]) {
				continue
			}
			end := wordEnd(text, start)
			word := foldWord(buffer[:0], text[start:end])
			term, known := q.words[string(word[:stemLength(word)])]
			if !known {
				continue
			}
			found(term, start)
			if previous >= 0 && areNeighbours(previousEnd, start) {
				if pair, known := q.pairs[pairKey(previous, term)]; known {
					found(pair, start)
				}
			}
			previous, previousEnd = term, end
		}
	}
}

// nextOpeners marks which of the 64 offsets from start on may begin a term.
// It has no branch that depends on the text, since a wrong guess costs more than ten looks in the table.
func (q *mapQuery) nextOpeners(text []byte, start int) uint64 {
	if start+64+8 > len(text) {
		var padded [64 + 8]byte
		length := min(64, copy(padded[:], text[start:]))
		return q.nextOpeners(padded[:], 0) & (1<<length - 1)
	}
	block, openers := (*[64 + 8]byte)(text[start:]), &q.openers
	var marks uint64
	for i := 0; i < 64; i += 4 {
		next := binary.LittleEndian.Uint64(block[i:])
		four := openers[openerHash(next)] | openers[openerHash(next>>8)]<<1 |
			openers[openerHash(next>>16)]<<2 | openers[openerHash(next>>24)]<<3
		marks = marks>>4 | uint64(four)<<60
	}
	return marks
}

// termsIn returns the terms of a short text, each once.
func (q *mapQuery) termsIn(text string) []int {
	var terms []int
	q.find([]byte(text), func(term, _ int) {
		if !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	})
	return terms
}

// codeNamesIn finds what a request writes as code and not as English: parse_args, LineRange, close(), .flush, `open`.
func codeNamesIn(request string, titleEnd int) map[string]float64 {
	names, inTitle := map[string]float64{}, map[string]bool{}
	for i := 0; i < len(request); i++ {
		name := leadingName(request[i:])
		inTitle[name] = inTitle[name] || i < titleEnd
		isMarked := i > 0 && (request[i-1] == '.' || request[i-1] == '`') ||
			strings.HasPrefix(request[i+len(name):], "(")
		isCompound := strings.Contains(name, "_") || len(name) > 1 && strings.ContainsFunc(name[1:], unicode.IsUpper)
		if len(name) > 2 && (isMarked || isCompound) {
			names[name] = 1
			if inTitle[name] {
				names[name] = titleWeight
			}
		}
		i += len(name)
	}
	return names
}

// phrasesIn returns a hash of every three words in a row. They find the line that prints a quoted message.
func phrasesIn(text []byte) (phrases []uint64) {
	var first, second uint64
	for _, span := range wordsIn(text) {
		third := uint64(1)
		for _, c := range text[span[0]:span[1]] {
			third = (third + uint64(c|0x20)) * 0x9E3779B97F4A7C15
		}
		if first != 0 {
			phrases = append(phrases, bits.RotateLeft64(first, 42)^bits.RotateLeft64(second, 21)^third)
		}
		first, second = second, third
	}
	return phrases
}

// wordsIn returns the start and end of each word.
func wordsIn(text []byte) (words [][2]int) {
	for start := 0; start < len(text); start++ {
		end := wordEnd(text, start)
		if end > start {
			words = append(words, [2]int{start, end})
		}
		if text[start] < utf8.RuneSelf { // only words of an unspaced script overlap
			start = max(start, end-1)
		}
	}
	return words
}

type letterClass uint8

const (
	notLetter letterClass = iota
	smallLetter
	capitalLetter
	unspacedLetter // of a script that puts no spaces between words
)

// classAt classes the character at an offset. Digits count as small letters, which keeps utf8 and sha256 whole.
func classAt(text []byte, i int) (class letterClass, size int) {
	if i >= len(text) {
		return notLetter, 0
	}
	switch c := text[i]; {
	case c-'a' < 26 || c-'0' < 10:
		return smallLetter, 1
	case c-'A' < 26:
		return capitalLetter, 1
	case c < utf8.RuneSelf:
		return notLetter, 1
	}
	r, size := utf8.DecodeRune(text[i:])
	switch {
	case unicode.IsUpper(r):
		return capitalLetter, size
	case r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai):
		return unspacedLetter, size
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return smallLetter, size
	}
	return notLetter, size
}

// wordEnd returns the end of the word that starts at an offset, or the offset itself if none does.
// parseHTTPHeader has three words. In Chinese and its like, any two characters in a row are one.
func wordEnd(text []byte, start int) int {
	first, size := classAt(text, start)
	if first == notLetter {
		return start
	}
	second, secondSize := classAt(text, start+size)
	if first == unspacedLetter {
		if second != unspacedLetter {
			return start
		}
		return start + size + secondSize
	}
	_, sizeBefore := utf8.DecodeLastRune(text[:start])
	before := notLetter
	if start > 0 {
		before, _ = classAt(text, start-sizeBefore)
	}
	isHump := first == capitalLetter && (before == smallLetter || second == smallLetter && text[start+size] > '9')
	if (before == smallLetter || before == capitalLetter) && !isHump {
		return start
	}
	end, last := start+size, first
	for {
		class, size := classAt(text, end)
		if class == capitalLetter {
			next, _ := classAt(text, end+size)
			if last == smallLetter || next == smallLetter && text[end+size] > '9' {
				return end
			}
		} else if class != smallLetter {
			return end
		}
		end, last = end+size, class
	}
}

// foldWord appends a word in small letters, cut to a length that real words stay within.
func foldWord(to, word []byte) []byte {
	for i := 0; i < len(word) && len(to) <= maxWordSize-utf8.UTFMax; {
		if word[i] < utf8.RuneSelf {
			to = append(to, word[i]|0x20)
			i++
			continue
		}
		r, size := utf8.DecodeRune(word[i:])
		to = utf8.AppendRune(to, unicode.ToLower(r))
		i += size
	}
	return to
}

// stemLength says how much of a folded word is left without its ending, so that parse, parser and parsing agree.
func stemLength(word []byte) int {
	const shortestStem, foreignStem = 3, 5
	n := len(word)
	if n > 0 && word[n-1] >= utf8.RuneSelf || n > 0 && word[0] >= utf8.RuneSelf {
		// With no grammar for other languages, the first letters stand for the word.
		length := 0
		for range foreignStem {
			_, size := utf8.DecodeRune(word[length:])
			length += size
		}
		return length
	}
	if n > shortestStem && word[n-1] == 's' && word[n-2] != 's' {
		n--
	}
	switch {
	case n >= shortestStem+3 && string(word[n-3:n]) == "ing", n >= 8 && string(word[n-3:n]) == "ion":
		n -= 3
	case n >= shortestStem+2 && string(word[n-2:n]) == "ed", n >= 6 && string(word[n-2:n]) == "er":
		n -= 2
	case n >= 7 && (string(word[n-2:n]) == "or" || string(word[n-2:n]) == "ly"):
		n -= 2
	case n > shortestStem && word[n-1] == 'e':
		n--
	}
	switch {
	case n > shortestStem && (word[n-1] == 'y' || word[n-1] == 'i'): // copy, copies
		n--
	case n >= 7 && string(word[n-2:n]) == "at": // configure, configuration
		n -= 2
	}
	if n > shortestStem && word[n-1] == word[n-2] && word[n-1] > '9' { // log, logging
		n--
	}
	return n
}
