// Splitting text into the words that BPE merges within. The families define
// this by regular expressions with a lookahead, which Go's regexp lacks:
//
//	gpt-2  's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
//	qwen2  (?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+
//
// llama-bpe is qwen2 with \p{N}{1,3}. smollm cuts out every digit, then applies gpt-2 to the rest.

package main

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

type bpeRules struct {
	digits       int  // the most in one word, which then has no leading space; 0 for gpt-2's rule
	qwenStyle    bool // the second pattern
	wholeWords   bool // a word that is a token needs no merges
	bosByDefault bool
}

var bpeFamilies = map[string]bpeRules{
	"gpt-2":            {},
	"smollm":           {digits: 1},
	"qwen2":            {digits: 1, qwenStyle: true},
	"deepseek-r1-qwen": {digits: 1, qwenStyle: true},
	"llama-bpe":        {digits: 3, qwenStyle: true, wholeWords: true, bosByDefault: true},
	"llama3":           {digits: 3, qwenStyle: true, wholeWords: true, bosByDefault: true},
}

type bpeClass uint8

const (
	bpeEnd bpeClass = iota
	bpeLetter
	bpeDigit
	bpeSpace
	bpeSymbol // invalid UTF-8 too
)

// bpeClassify returns the class and the length of the first character.
func bpeClassify(text string) (bpeClass, int) {
	switch r, n := utf8.DecodeRuneInString(text); {
	case n == 0:
		return bpeEnd, 0
	case unicode.IsLetter(r):
		return bpeLetter, n
	case unicode.IsNumber(r):
		return bpeDigit, n
	case unicode.IsSpace(r):
		return bpeSpace, n
	default:
		return bpeSymbol, n
	}
}

// bpeSkip returns the offset after at most limit characters of one class.
func bpeSkip(text string, offset int, class bpeClass, limit int) int {
	for ; limit > 0; limit-- {
		found, n := bpeClassify(text[offset:])
		if found != class {
			break
		}
		offset += n
	}
	return offset
}

// wordLen returns the length of the first word of a text that is not empty.
func (r bpeRules) wordLen(text string) int {
	if text[0] == '\'' {
		for _, ending := range [...]string{"s", "t", "re", "ve", "m", "ll", "d"} {
			rest := text[1:min(len(text), 1+len(ending))]
			if rest == ending || r.qwenStyle && strings.EqualFold(rest, ending) {
				return 1 + len(ending)
			}
		}
	}
	class, n := bpeClassify(text)
	if class == bpeDigit && r.digits > 0 {
		return bpeSkip(text, 0, bpeDigit, r.digits)
	}
	switch following, _ := bpeClassify(text[n:]); {
	case following == bpeLetter && r.qwenStyle && text[0] != '\r' && text[0] != '\n',
		text[0] == ' ' && following != bpeEnd && (following != bpeDigit || r.digits == 0):
		class = following
	}
	end := bpeSkip(text, n, class, math.MaxInt)
	switch {
	case class == bpeSymbol && r.qwenStyle:
		return len(text) - len(strings.TrimLeft(text[end:], "\r\n"))
	case class != bpeSpace:
		return end
	}
	if newline := strings.LastIndexAny(text[:end], "\r\n"); r.qwenStyle && newline >= 0 {
		return newline + 1
	}
	// The last space goes with the next word, unless the text ends here, as it does for smollm at a digit.
	following, _ := bpeClassify(text[end:])
	if end == n || following == bpeEnd || following == bpeDigit && r.digits > 0 && !r.qwenStyle {
		return end
	}
	_, last := utf8.DecodeLastRuneInString(text[:end])
	return end - last
}
