// Byte-level BPE. GGUF spells every byte of a token as a printable character,
// and a merge as "left right". Text is spelled the same way and looked up as it
// is, which leaves little to prepare at start.

package main

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

type bpeKind uint8

const (
	bpeText    bpeKind = iota
	bpeAdded           // printed as it is, but never read from text
	bpeControl         // never printed or read from text; unused tokens count as these
	bpeStop
)

var bpeStopNames = []string{"<|im_end|>", "<|endoftext|>", "<|eot_id|>", "<|eom_id|>", "<|end_of_text|>"}

type bpeTokenizer struct {
	tokens     []string
	kinds      []bpeKind
	ids        map[string]int32 // of each token
	ranks      map[string]int32 // of each merge; the lowest is made first
	firstWord  *regexp.Regexp
	wholeWords bool  // a word that is a token needs no merges
	bos        int32 // -1 unless the model asks for one
}

// A model's family splits text into words by a pattern, and tokens never span two words. The published patterns
// have the lookahead \s+(?!\S), which Go lacks. Here a group stands in for it: the word ends where the group does.
const (
	bpeSpace  = `[\s\v\x85\pZ]`
	bpeSymbol = `[^\s\v\x85\pZ\pL\pN]`
	bpeSpaces = `(` + bpeSpace + `+)(?:` + bpeSpace + `|$)|` + bpeSpace

	bpeGPT2Text = `'[stmd]|'[rv]e|'ll| ?\pL+| ?` + bpeSymbol + `+`
	bpeQwenText = `'[sStTmMdD]|'[rRvV][eE]|'[lL][lL]|[^\r\n\pL\pN]?\pL+| ?` + bpeSymbol + `+[\r\n]*|` +
		bpeSpace + `*[\r\n]+`

	bpeGPT2Words   = bpeGPT2Text + `| ?\pN+|` + bpeSpaces
	bpeSmolLMWords = bpeGPT2Text + `|\pN|(` + bpeSpace + `+)\pN|` + bpeSpaces
	bpeQwenWords   = bpeQwenText + `|\pN|` + bpeSpaces
	bpeLlamaWords  = bpeQwenText + `|\pN{1,3}|` + bpeSpaces
)

type bpeFamily struct {
	words                    string // a pattern
	wholeWords, bosByDefault bool
}

var bpeFamilies = map[string]bpeFamily{
	"gpt-2":            {words: bpeGPT2Words},
	"smollm":           {words: bpeSmolLMWords},
	"refact":           {words: bpeSmolLMWords},
	"smaug-bpe":        {words: bpeLlamaWords},
	"dbrx":             {words: bpeLlamaWords},
	"qwen2":            {words: bpeQwenWords},
	"deepseek-r1-qwen": {words: bpeQwenWords},
	"llama-bpe":        {words: bpeLlamaWords, wholeWords: true, bosByDefault: true},
	"llama3":           {words: bpeLlamaWords, wholeWords: true, bosByDefault: true},
}

func (t *bpeTokenizer) splitAs(family bpeFamily) {
	t.firstWord, t.wholeWords = regexp.MustCompile(`^(?:`+family.words+`)`), family.wholeWords
}

// bpeSpelling has the character that stands for each byte, and bpeBytes is its inverse.
var bpeSpelling, bpeBytes = bpeAlphabet()

// bpeAlphabet lets a visible Latin-1 character stand for itself, and numbers the other bytes from 256.
func bpeAlphabet() (spelling [256]string, byteOf [256 + 68]byte) {
	next := rune(256)
	for b := range rune(256) {
		r := b
		if b <= ' ' || b >= 0x7f && b <= 0xa0 || b == 0xad {
			r = next
			next++
		}
		spelling[b], byteOf[r] = string(r), byte(b)
	}
	return spelling, byteOf
}

func loadTokenizer(f *ggufFile) (*bpeTokenizer, error) {
	const prefix = "tokenizer.ggml."
	if model := f.text(prefix + "model"); model != "gpt2" {
		return nil, fmt.Errorf("%w tokenizer %.32q (supported: byte-level BPE, \"gpt2\")", errUnsupported, model)
	}
	family, known := bpeFamilies[f.text(prefix+"pre")]
	if !known {
		names := strings.Join(slices.Sorted(maps.Keys(bpeFamilies)), ", ")
		return nil, fmt.Errorf("%w pre-tokenizer %.32q (supported: %s)", errUnsupported, f.text(prefix+"pre"), names)
	}
	t := &bpeTokenizer{tokens: f.texts(prefix + "tokens"), bos: -1}
	types, _ := f.lookup(prefix+"token_type", true, ggufInt32, ggufUint32)
	if len(t.tokens) == 0 || types.count != len(t.tokens) {
		f.fail("corrupt vocabulary: %d tokens with %d types", len(t.tokens), types.count)
		return nil, f.err
	}
	t.splitAs(family)
	t.ids, t.ranks = bpeIndex(t.tokens), bpeIndex(f.texts(prefix+"merges"))
	t.kinds = make([]bpeKind, types.count)
	for i := range t.kinds {
		const normal, userDefined = 1, 4
		switch binary.LittleEndian.Uint32(types.data[4*i:]) {
		case normal:
		case userDefined:
			t.kinds[i] = bpeAdded
		default:
			t.kinds[i] = bpeControl
		}
	}
	named := func(key string) int32 {
		id := f.integer(prefix+key+"_token_id", -1)
		if id >= len(t.kinds) {
			f.fail("corrupt vocabulary: its %s token is %d of %d", key, id, len(t.kinds))
			return -1
		}
		return int32(id)
	}
	stops := []int32{named("eos"), named("eot"), named("eom")}
	for _, name := range bpeStopNames {
		stops = append(stops, t.special(name)...)
	}
	for _, id := range stops {
		if id >= 0 {
			t.kinds[id] = bpeStop
		}
	}
	if add := f.integer(prefix+"add_bos_token", -1); add > 0 || add < 0 && family.bosByDefault {
		t.bos = named("bos")
	}
	return t, f.err
}

// bpeIndex maps each text to its first position in the list.
func bpeIndex(list []string) map[string]int32 {
	index := make(map[string]int32, len(list))
	for i, text := range slices.Backward(list) {
		index[text] = int32(i)
	}
	return index
}

// piece returns a token's bytes, which may end inside a character. Control tokens have none.
func (t *bpeTokenizer) piece(token int32) (piece []byte) {
	switch t.kinds[token] {
	case bpeAdded:
		return []byte(t.tokens[token])
	case bpeText:
		for _, r := range t.tokens[token] {
			if int(r) < len(bpeBytes) {
				piece = append(piece, bpeBytes[r])
			} else {
				piece = utf8.AppendRune(piece, r)
			}
		}
	}
	return piece
}

// encode reads plain text: what looks like a control token stays text.
func (t *bpeTokenizer) encode(text string) []int32 { return t.appendText(nil, text) }

// encodeRaw also starts with BOS, when the model asks for it.
func (t *bpeTokenizer) encodeRaw(text string) []int32 {
	if t.bos >= 0 {
		return t.appendText([]int32{t.bos}, text)
	}
	return t.encode(text)
}

func (t *bpeTokenizer) appendText(tokens []int32, text string) []int32 {
	for text != "" {
		n := t.wordLen(text)
		tokens = t.appendWord(tokens, text[:n])
		text = text[n:]
	}
	return tokens
}

// special returns the tokens of those names, or nil if one is missing.
func (t *bpeTokenizer) special(names ...string) []int32 {
	var ids []int32
	for _, name := range names {
		id, found := t.ids[name]
		if !found {
			return nil
		}
		// Some converters label these as text, which would let typed text reach them.
		if t.kinds[id] == bpeText {
			t.kinds[id] = bpeControl
		}
		ids = append(ids, id)
	}
	return ids
}

// wordLen returns the length of the first word of a text that is not empty.
func (t *bpeTokenizer) wordLen(text string) int {
	const longest = 1024 // merging takes quadratic time, so a longer word is read in parts
	match := t.firstWord.FindStringSubmatchIndex(text[:min(len(text), longest)])
	if groupEnd := slices.Max(match[2:]); groupEnd > 0 {
		return groupEnd
	}
	return match[1]
}

func (t *bpeTokenizer) appendWord(tokens []int32, word string) []int32 {
	symbols := make([]string, len(word))
	for i := range symbols {
		symbols[i] = bpeSpelling[word[i]]
	}
	if t.wholeWords {
		if id, found := t.textToken(strings.Join(symbols, "")); found {
			return append(tokens, id)
		}
	}
	for _, symbol := range t.merge(symbols) {
		if id, found := t.textToken(symbol); found {
			tokens = append(tokens, id)
			continue
		}
		// Fall back to bytes. Some vocabularies lack a few even of those.
		for _, r := range symbol {
			if id, found := t.textToken(string(r)); found {
				tokens = append(tokens, id)
			}
		}
	}
	return tokens
}

func (t *bpeTokenizer) textToken(spelled string) (id int32, found bool) {
	id, found = t.ids[spelled]
	return id, found && t.kinds[id] == bpeText
}

// merge joins the neighbours with the lowest rank, again and again, until no pair has a rank.
func (t *bpeTokenizer) merge(symbols []string) []string {
	const none = math.MaxInt32
	ranks := make([]int32, len(symbols)) // of each symbol with the next
	update := func(from, to int) {
		for i := from; i < to; i++ {
			ranks[i] = none
			if i+1 == len(symbols) {
				break
			}
			if rank, found := t.ranks[symbols[i]+" "+symbols[i+1]]; found {
				ranks[i] = rank
			}
		}
	}
	update(0, len(symbols))
	for lowest := slices.Min(ranks); lowest != none; lowest = slices.Min(ranks) {
		i := slices.Index(ranks, lowest)
		symbols = slices.Replace(symbols, i, i+2, symbols[i]+symbols[i+1])
		ranks = slices.Delete(ranks, i, i+1)
		update(max(i-1, 0), i+1)
	}
	return symbols
}
