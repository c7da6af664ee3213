package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func bpeTestLoad(tb testing.TB, data []byte) *bpeTokenizer {
	tb.Helper()
	f, err := parseGGUF(data)
	if err != nil {
		tb.Fatal(err)
	}
	tokenizer, err := loadTokenizer(f)
	if err != nil {
		tb.Fatal(err)
	}
	return tokenizer
}

func bpeTestText(tokenizer *bpeTokenizer, tokens []int32) string {
	var text []byte
	for _, token := range tokens {
		text = append(text, tokenizer.piece(token)...)
	}
	return string(text)
}

func bpeRandomText(random *rand.Rand, n int) string {
	parts := []string{
		" ", " ", " ", "\n", "\r", "\t", "\u00a0", "\u3000", "'", "'", "s", "S", "t", "re", "LL", "ve", "d", "M", "the",
		"1", "23", "½", "٣", ".", "!?", "-", "é", "\u0301", "你", "🙂",
	}
	var text strings.Builder
	for range n {
		text.WriteString(parts[random.IntN(len(parts))])
	}
	return text.String()
}

func TestBPEVocabularyCases(t *testing.T) {
	read := func(name string) string {
		data, err := os.ReadFile("../shared/engine/vocab/" + name)
		if err != nil {
			t.Skip("the tokenizer cases are not here:", err)
		}
		return string(data)
	}
	for vocabulary, cases := range map[string]string{"qwen2.5-vocab.gguf": "ggml-vocab-qwen2.gguf", "ggml-vocab-gpt-2.gguf": "ggml-vocab-gpt-2.gguf"} {
		tokenizer := bpeTestLoad(t, []byte(read(vocabulary)))
		texts, answers := strings.Split(read(cases+".inp"), "\n__ggml_vocab_test__\n"), strings.Split(read(cases+".out"), "\n")
		if len(texts) < 40 || len(texts) != len(answers) {
			t.Fatalf("%s: %d texts and %d answers", cases, len(texts), len(answers))
		}
		for i, text := range texts {
			got := tokenizer.encode(text)
			if fmt.Sprint(got) != fmt.Sprint(strings.Fields(answers[i])) || bpeTestText(tokenizer, got) != text {
				t.Errorf("%s: %q gave %v, want%s", cases, text, got, answers[i])
			}
		}
		t.Logf("%s: %d cases", cases, len(texts)-1)
	}
}

func TestBPESplitsFollowTheirPatterns(t *testing.T) {
	const qwen = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\pL\pN]?\pL+|\pN| ?[^_\pL\pN]+[\r\n]*|[_]*[\r\n]+|([_]+)`
	const gpt2 = `'s|'t|'re|'ve|'m|'ll|'d| ?\pL+| ?\pN+| ?[^_\pL\pN]+|([_]+)`
	random := rand.New(rand.NewPCG(1, 2))
	llama := strings.Replace(qwen, `|\pN|`, `|\pN{1,3}|`, 1)
	patterns := map[string]string{"gpt-2": gpt2, "smollm": gpt2, "qwen2": qwen, "llama-bpe": llama, "dbrx": llama}
	for family, pattern := range patterns {
		word, run := regexp.MustCompile("^(?:"+strings.ReplaceAll(pattern, "_", `\s\pZ`)+")"), regexp.MustCompile(`^(\pN|\PN+)`)
		var tokenizer bpeTokenizer
		tokenizer.splitAs(bpeFamilies[family])
		for range 300 {
			for text := bpeRandomText(random, 20); text != ""; {
				view := text
				if family == "smollm" {
					view = run.FindString(text)
				}
				match := word.FindStringSubmatch(view)
				want := len(match[0])
				if _, last := utf8.DecodeLastRuneInString(match[1]); want > last && want < len(view) {
					want -= last // the lookahead
				}
				if got := tokenizer.wordLen(text); got != want {
					t.Fatalf("%s: the first word of %q is %q, want %q", family, text, text[:got], text[:want])
				}
				text = text[want:]
			}
		}
	}
}

func FuzzBPE(f *testing.F) {
	tokenizer := bpeTestLoad(f, newSynthModel("llama", synthTiny, ggufQ4K).bytes())
	tokenizers := map[string]*bpeTokenizer{}
	for name, family := range bpeFamilies {
		tokenizers[name] = new(*tokenizer)
		tokenizers[name].splitAs(family)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 40 {
		f.Add(bpeRandomText(random, 2*i) + []string{"", "\xff\xe4\xbd", "<|im_end|>", "<think>[PAD1020]\x00"}[i%4])
	}
	f.Fuzz(func(t *testing.T, text string) {
		for family, tokenizer := range tokenizers {
			tokens := tokenizer.encode(text)
			if got := bpeTestText(tokenizer, tokens); got != text {
				t.Errorf("%s: %q came back as %q", family, text, got)
			}
			if slices.ContainsFunc(tokens, func(id int32) bool { return tokenizer.kinds[id] != bpeText }) {
				t.Errorf("%s: %q has a special token: %v", family, text, tokens)
			}
		}
	})
}

// A quadratic step would take hours here.
func TestBPEHugeWords(t *testing.T) {
	t.Parallel()
	tokenizer := bpeTestLoad(t, newSynthModel("qwen2", synthTiny, ggufQ4K).bytes())
	for _, unit := range []string{"te", " ", "\n "} {
		text := strings.Repeat(unit, 1<<19/len(unit))
		if bpeTestText(tokenizer, tokenizer.encode(text)) != text {
			t.Errorf("a run of %q did not come back", unit)
		}
	}
}

func TestBPEBeginning(t *testing.T) {
	for arch, want := range map[string]int{"qwen2": 1, "llama": 2} {
		m := openTestLLM(t, writeTestModel(t, arch))
		if got := m.encodeRaw("Hello"); len(got) != want || bpeTestText(m.bpeTokenizer, got) != "Hello" || len(m.encode("Hello")) != 1 {
			t.Errorf("%s: %v", arch, got)
		}
	}
}
