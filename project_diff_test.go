package main

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestUnifiedDiff(t *testing.T) {
	old := "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\n"
	got := unifiedDiff("f", old, strings.Replace(old, "a", "A", 1)+"l\n")
	wantEqual(t, strings.Join(got, "|"), "--- a/f|+++ b/f|@@ -1,4 +1,4 @@|-a|+A| b| c| d|@@ -9,3 +9,4 @@| i| j| k|+l")
	wantEqual(t, unifiedDiff("f", old, old), []string(nil))
}

// TestARevisionKeepsEveryOtherByte changes one line of a file, as an AI that also tidies the rest would.
func TestARevisionKeepsEveryOtherByte(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 13))
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	encodings := []func(string) string{
		func(text string) string { return text },
		func(text string) string { return "\uFEFF" + text },
		func(text string) string { return asUTF16(binary.LittleEndian, "\uFEFF"+text) },
		func(text string) string { return asUTF16(binary.BigEndian, text) },
	}
	for range 2000 {
		head := splitLines(pick("", "---\nowner: [a, b] # c\nroutine: x\n---\n", "---\nroutine: x\n---\n\n"))
		lines, end := append(slices.Clone(head), "# Title"), pick("\n", "\r\n")
		for range random.IntN(12) {
			lines = append(lines, pick("", "- same", "界 🙂", "spaces  ", "\ttab", "## Part", "-\u00a0pasted"))
		}
		at := len(head) + 1 + random.IntN(len(lines)-len(head))
		lines = slices.Insert(lines, at, "OLD")
		text := ""
		for i, line := range lines {
			switch {
			case i == len(lines)-1 && line != "":
				text += line + pick("", end)
			case i == 0 || i == at:
				text += line + end
			default:
				text += line + pick(end, end, "\r\n", "\n")
			}
		}
		encode := encodings[random.IntN(len(encodings))]
		decoded, err := decodeText("f", []byte(encode(text)))
		must(t, err)
		decoded = strings.TrimSuffix(decoded, "\n") + "\n"
		r := &revision{text: decoded, file: readDocument(decoded)}
		reply := "````\n---\nroutine: develop\n---\n" + strings.NewReplacer("OLD", "NEW", "  \n", "\n").Replace(r.file.body) + "````\n"
		d := replyShape{single: true, original: decoded}.parse(reply).drafts[0]
		got := savedLike([]byte(encode(text)), r.mergeFrontmatter(quietJob, d, nil).head()+r.mergeBody(d))
		if want := encode(strings.Replace(text, "OLD", "NEW", 1)); got != want {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	}
}

func FuzzSavedLike(f *testing.F) {
	f.Add([]byte("\uFEFFa\r\nb\rc"), "a\nx\nc\n")
	f.Fuzz(func(t *testing.T, original []byte, text string) {
		old, err := decodeText("f", original)
		if err != nil || old == "" {
			return
		}
		unifiedDiff("f", old, text)
		if utf16Order(original) == nil && savedLike(original, old) != string(original) {
			t.Fatalf("%q is not kept as it is", original)
		}
	})
}
