// A request as search terms, and finding them in a text.
//
// Identifiers are cut into words, and words lose their endings. Two words in a row are a term too, however
// they are joined, so "line range" finds LineRange, line_range and --line-range.

package main

import (
	"encoding/binary"
	"iter"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxRequestSize = 32 << 10 // more is a pasted log
	maxQueryTerms  = 1500
	maxWordSize    = 48
	titleWeight    = 3 // the first line says what the request is about, and the rest adds detail
)

const stopWords wordList = " a about after all also am an and any are as at be because been before being both but by can could did do does doesn don each" +
	" for from had has have here how i if in into is isn it its just like may me more my no not now of on only or other our out please should so some" +
	" such than that the their them then there these they this those to too us very was we were what when where which while who why will with would you your "

type mapQuery struct {
	text    string
	terms   []queryTerm
	words   map[string]int // by stem
	pairs   map[[2]int]int // by the terms of their words
	names   map[string]float64
	openers [1 << 16]bool // by the hash of three bytes: whether a term can start with them
}

type queryTerm struct {
	weight  float64
	count   int
	isPair  bool
	inTitle bool
	stem    string
}

func newMapQuery(request string) *mapQuery {
	request = strings.TrimSpace(request[:min(len(request), maxRequestSize)])
	q := &mapQuery{text: request, words: map[string]int{}, pairs: map[[2]int]int{}, names: map[string]float64{}}
	titleEnd := len(leadingRun(request, func(c byte) bool { return c != '\n' }))
	text := []byte(request)
	previous, previousEnd := -1, 0
	for start, end := range wordsIn(text) {
		word := foldWord(nil, text[start:end])
		inName := start > 0 && isNameByte(text[start-1]) || end < len(text) && isNameByte(text[end])
		if len(word) < 2 || !inName && stopWords.has(string(word)) || len(q.terms) >= maxQueryTerms {
			previous = -1
			continue
		}
		term := q.addWord(string(word[:stemLength(word)]))
		q.mention(term, start < titleEnd)
		if previous >= 0 && areNeighbours(previousEnd, start) {
			q.mention(q.addPair(previous, term), start < titleEnd)
		}
		previous, previousEnd = term, end
	}
	for i := range q.terms {
		term := &q.terms[i]
		term.weight = 1 + math.Log(float64(term.count))
		if term.inTitle {
			term.weight += titleWeight - 1
		}
	}
	for i := 0; i < len(request); i++ {
		name := leadingName(request[i:])
		if name != "" && q.names[name] == 0 {
			q.names[name] = 1
			if i < titleEnd {
				q.names[name] = titleWeight
			}
		}
		i += len(name)
	}
	return q
}

func (q *mapQuery) mention(term int, inTitle bool) {
	q.terms[term].count++
	q.terms[term].inTitle = q.terms[term].inTitle || inTitle
}

func (q *mapQuery) addWord(stem string) int {
	term, known := q.words[stem]
	if known {
		return term
	}
	q.words[stem] = len(q.terms)
	q.terms = append(q.terms, queryTerm{stem: stem})
	_, size := utf8.DecodeRuneInString(stem)
	for _, spelling := range []string{stem, strings.ToUpper(stem), strings.ToUpper(stem[:size]) + stem[size:]} {
		var opener [4]byte
		copy(opener[:], spelling)
		q.openers[openerHash(opener[:])] = true
		for c := 0; len(spelling) < 3 && c < 256; c++ {
			opener[2] = byte(c)
			q.openers[openerHash(opener[:])] = true
		}
	}
	return len(q.terms) - 1
}

func (q *mapQuery) addPair(first, second int) int {
	term, known := q.pairs[[2]int{first, second}]
	if !known {
		term = len(q.terms)
		q.pairs[[2]int{first, second}] = term
		q.terms = append(q.terms, queryTerm{isPair: true, stem: q.terms[first].stem + " " + q.terms[second].stem})
	}
	return term
}

// areNeighbours allows for the "_", "-", " " or "::" between two words.
func areNeighbours(end, start int) bool { return start-end <= 2 }

// openerHash hashes the first three of four bytes, whatever the case of ASCII letters.
func openerHash(text []byte) uint16 {
	return uint16((binary.LittleEndian.Uint32(text) & 0xDFDFDF * 0x9E3779B1) >> 16)
}

// find calls found for each term in text, in order. Every byte of the project passes through here, so
// most are dismissed by one look in a table, and only a likely word is cut out and looked up.
func (q *mapQuery) find(text []byte, found func(term, offset int)) {
	var buffer [maxWordSize]byte
	previous, previousEnd := -1, 0
	for start := q.nextOpener(text, 0); start < len(text); start = q.nextOpener(text, start+1) {
		end := wordEnd(text, start)
		if end == start {
			continue
		}
		word := foldWord(buffer[:0], text[start:end])
		term, known := q.words[string(word[:stemLength(word)])]
		if !known {
			continue
		}
		found(term, start)
		if previous >= 0 && areNeighbours(previousEnd, start) {
			if pair, known := q.pairs[[2]int{previous, term}]; known {
				found(pair, start)
			}
		}
		previous, previousEnd = term, end
	}
}

// nextOpener returns the first offset from i on where a term may start. The last three bytes always may.
func (q *mapQuery) nextOpener(text []byte, i int) int {
	for ; i+4 <= len(text); i++ {
		if q.openers[openerHash(text[i:i+4])] {
			break
		}
	}
	return i
}

// wordsIn yields the start and end of each word.
func wordsIn(text []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := range text {
			end := wordEnd(text, start)
			if end > start && !yield(start, end) {
				return
			}
		}
	}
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
	cut := func(ending string, least int) bool {
		found := n-len(ending) >= least && string(word[n-len(ending):n]) == ending
		if found {
			n -= len(ending)
		}
		return found
	}
	if n > shortestStem && word[n-2] != 's' {
		cut("s", shortestStem)
	}
	_ = cut("ing", shortestStem) || cut("ed", shortestStem) || cut("er", 4) || cut("ion", 5) || cut("or", 5) || cut("ly", 5) || cut("e", shortestStem)
	_ = cut("y", shortestStem) || cut("i", shortestStem) || cut("at", 5)
	if n > shortestStem && word[n-1] == word[n-2] && word[n-1] > '9' {
		n--
	}
	return n
}
