package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// press gives a widget the keys in input, and reports whether one of them finished it.
func press(w widget, input string, afterEach func()) bool {
	for rest := []byte(input); ; {
		k, size := decodeKey(rest)
		if size == 0 {
			return false
		}
		if done, _ := w.handle(k); done {
			return true
		}
		rest = rest[size:]
		afterEach()
	}
}

func TestWidths(t *testing.T) {
	for text, want := range map[string]int{"abc": 3, "界面": 4, "e\u0301": 1, "🙂": 2, "Привет": 6, "한글": 4, "\x1b[1mx\x1b[m": 1} {
		wantEqual(t, textWidth(text), want)
	}
	wantEqual(t, truncate("界面界面", 6), "界面…")
	wantEqual(t, wrap("one two three four five", 9, 2), []string{"one two", "three fo…"})
}

func TestPrintableDropsWholeSequences(t *testing.T) {
	for text, want := range map[string]string{
		"tab\x1b[3D\x1b[Ktable":                               "tabtable",
		"\x1b[?25l\x1b[1;31mred\x1b(B\x1b[m\x1b7\x1b[2 q!":    "red!",
		"\x1b]0;títle\aa\x1b]8;;http://x\x1b\\b\x1bPq\x1b\\c": "abc",
		"\x1b]never ends\nnext\x1b[\n界\x1b界":                  "\nnext\n界界",
		"a\u202eb\u2066c\u2069\u200f\u061c\u2028שלום\u200c":   "abc שלום\u200c",
		"a[3D\t\r\x00\u009b\xff":                              "a[3D\t\uFFFD",
	} {
		wantEqual(t, printable(text), want)
	}
}

func TestFuzzyOrder(t *testing.T) {
	for query, names := range map[string][]string{ // best first
		"sp":  {"spec", "spec-long", "basic-spec", "grasp", "scrap"},
		"bf":  {"bug-fix", "brief"},
		"ÉT":  {"été", "société"},
		"api": {"api", "a-fine-api", "amplify"},
	} {
		reversed := []string{"zzz"}
		var want []int
		for i := range names {
			reversed, want = append(reversed, names[len(names)-1-i]), append(want, len(names)-i)
		}
		wantEqual(t, fuzzyFilter(query, reversed), want)
	}
}

func TestSelectorHighlightsAndScrolls(t *testing.T) {
	t.Setenv("NO_COLOR", "")
	var choices []choice
	for i := range 30 {
		choices = append(choices, choice{label: fmt.Sprintf("İ界plan-%02d", i), description: "about"})
	}
	s := newSelector("Plan", choices, 0)
	press(s, "\x1b[A", func() {})
	wantContains(t, s.view(40, 6).lines[4], "> ", "plan-29", "about")
	press(s, "界P7", func() {})
	wantContains(t, s.view(40, 6).lines[2], "  İ"+styled(styleMatch, "界p")+"lan-1"+styled(styleMatch, "7"))
}

func TestLineEditing(t *testing.T) {
	for keys, want := range map[string]string{
		"one two\x17three":         "one three",
		"one two\x1bb\x0b\x01>":    ">one ",
		"ae\u0301\x7f":             "a",
		"a\x1b\rb\x1b[D\x1b[3~":    "a\n",
		"new\x1b[A\x1b[A":          "old",
		"new\x1b[A\x1b[B\x1b[15~!": "new!",
	} {
		editor := &lineEditor{history: []string{"old"}, recall: 1}
		press(editor, keys, func() {})
		wantEqual(t, editor.field.String(), want)
	}
}

func TestFormAnswers(t *testing.T) {
	options := []choice{{label: "A"}, {label: "B"}}
	for keys, want := range map[string][]string{
		"\r\r\r":                      {"A", "A"},
		"\t\t\r":                      {"", ""},
		"x y\r \x1b[B \x1b[Bz\r\r":    {"x y", "A, B, z"},
		"x\r\x1b[Z\x1b[A\r  \x0e\r\r": {"B", "B"},
		"\r\r\x0e\r\x0e\r\r\r":        {"B", "A"},
	} {
		f := newForm([]formQuestion{{text: "one", options: options}, {text: "many", options: options, multiple: true}})
		wantEqual(t, []any{press(f, keys, func() {}), []string{f.pages[0].answer(), f.pages[1].answer()}}, []any{true, want})
	}
	for line, want := range map[string]string{"2": "B", " 2,1 2": "B, A", "3": "3", "1 or 2": "1 or 2", "": ""} {
		answer, _ := formQuestion{options: options, multiple: true}.readAnswer(line)
		wantEqual(t, answer, want)
	}
}

func TestALongAnswerKeepsItsEndAndTheCursorInView(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	f := newForm([]formQuestion{{text: "Why?"}})
	press(f, strings.Repeat("word ", 100)+"end", func() {})
	for height := 4; height < 12; height++ {
		view := f.view(40, height)
		wantContains(t, view.lines[view.row], "end")
	}
}

func TestANumberedListLinesUpItsDescriptions(t *testing.T) {
	c := quietConsole(t)
	choices := []choice{{label: "a", description: "first"}, {label: "計画", description: "second"}, {label: "bare"}}
	_, err := newSelector("Plan", choices, 0).askByNumber(c)
	wantEqual(t, err != nil, true) // there is no input
	shown, err := os.ReadFile(c.stderr.Name())
	must(t, err)
	wantContains(t, string(shown), "1) a     first\n2) 計画  second\n3) bare\n")
}

// checkKeys holds for any input and size: frames fit, the cursor is inside, and streamed text is clean.
func checkKeys(t *testing.T, input string, width, height uint8) {
	w, h := narrowestFrame+int(width%80), 3+int(height%30)
	long := strings.Repeat("長い説明 long ", 12) + input
	choices := []choice{{label: long, description: long}, {label: "b"}, {label: input, description: "c"}}
	for _, widget := range []widget{
		newSelector("Plan", choices, 0),
		&lineEditor{prompt: "[5%] > ", history: []string{long}, recall: 1},
		newForm([]formQuestion{{header: long, text: long, options: choices, multiple: true}, {text: "free"}}),
	} {
		press(widget, " "+input, func() {
			view := widget.view(w, h)
			if len(view.lines) > h || view.row < 0 || view.row >= len(view.lines) || view.column > w {
				t.Fatalf("%T at %dx%d after %q: %#v", widget, w, h, input, view)
			}
			for _, line := range view.lines {
				if textWidth(line) > w || strings.ContainsFunc(line, unicode.IsControl) {
					t.Fatalf("%T at %dx%d after %q drew %q", widget, w, h, input, line)
				}
			}
		})
	}
	var shown strings.Builder
	stream := printableStream{emit: func(text string) { shown.WriteString(text) }}
	for i := range len(input) {
		_, _ = stream.Write([]byte{input[i]})
	}
	stream.flush()
	if want := printable(input); shown.String() != want || !utf8.ValidString(want) {
		t.Fatalf("%q streamed as %q", input, shown.String())
	}
}

func TestWidgetsFitAnyTerminal(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	random := rand.New(rand.NewPCG(1, 7))
	for range 1000 {
		input := randomText(random, "\x1b[A", "\x1b[B", "\x1b[D", "\x7f", "\r", pasteStart, pasteEnd, "\xe7", "\u009b", "wide 界界界界界界界界")
		checkKeys(t, input, uint8(random.Uint32()), uint8(random.Uint32()))
	}
}

func FuzzKeys(f *testing.F) {
	f.Setenv("NO_COLOR", "1")
	f.Add("a界\x1b[A\x7f"+pasteStart+"b\rc"+pasteEnd+"\x1bb\r", uint8(32), uint8(9))
	f.Fuzz(checkKeys)
}

func TestKeysAsTerminalsSendThem(t *testing.T) {
	for code, spellings := range map[keyCode][]string{
		keyUp: {"\x1b[A", "\x1bOA", "\x10"}, keyDown: {"\x1b[B", "\x0e"},
		keyRight: {"\x1b[C", "\x06"}, keyLeft: {"\x1b[D", "\x02"},
		keyWordRight: {"\x1b[1;5C", "\x1b[1;3C", "\x1bf"}, keyWordLeft: {"\x1b[1;5D", "\x1b[1;3D", "\x1bb"},
		keyHome: {"\x1b[H", "\x1b[1~", "\x1b[7~", "\x01"}, keyEnd: {"\x1bOF", "\x1b[4~", "\x1b[8~", "\x05"},
		keyEnter: {"\r", "\n", "\r\n"}, keyTab: {"\t"}, keyBackTab: {"\x1b[Z"},
		keyBackspace: {"\x7f", "\b"}, keyDelete: {"\x1b[3~"}, keyEraseWord: {"\x17", "\x1b\x7f"},
		keyEraseToStart: {"\x15"}, keyEraseToEnd: {"\v"},
		keyInterrupt: {"\x03"}, keyEndOfInput: {"\x04"}, keySuspend: {"\x1a"},
		keyNone: {"\x1b[15~", "\x1b[\x03", "\x1bé", "\u009b", "\x07"},
	} {
		for _, spelling := range spellings {
			k, size := decodeKey([]byte(spelling + "x"))
			wantEqual(t, []any{spelling, k, size}, []any{spelling, key{code: code}, len(spelling)})
		}
	}
	for _, incomplete := range []string{"", "\x1b", "\x1b[", "\x1b[1;5", "\xe7\x95", pasteStart + "a"} {
		_, size := decodeKey([]byte(incomplete))
		wantEqual(t, []any{incomplete, size}, []any{incomplete, 0})
	}
	k, size := decodeKey([]byte("\x1b\x1b[A"))
	wantEqual(t, []any{k, size}, []any{key{code: keyEscape}, 1})
	paste := pasteStart + "a\r\nb\rc\x07" + pasteEnd
	k, size = decodeKey([]byte(paste + "x"))
	wantEqual(t, []any{k, size}, []any{key{code: keyText, text: "a\nb\nc"}, len(paste)})
}

func TestEachFrameErasesTheLast(t *testing.T) {
	c := typedConsole(t, "")
	s := &screen{out: c.stderr} // which has no size, and so counts as 80 columns
	s.draw(frame{lines: []string{strings.Repeat("a", 81), "b", "c", "d"}, row: 2, column: 3})
	s.draw(frame{lines: []string{"e"}})
	sent, err := os.ReadFile(c.stderr.Name())
	must(t, err)
	wantEqual(t, string(sent), "\r \x1b[J\r"+strings.Repeat("a", 81)+"\r\nb\r\nc\r\nd\r\x1b[1A\x1b[3C"+
		"\r\x1b[3A \x1b[J\re\r") // the first line has wrapped
}

func TestAPlainTerminalEchoesEachEdit(t *testing.T) {
	var field textField
	var echoes []string
	for _, k := range []key{{code: keyText, text: "a\nb"}, {code: keyTab}, {code: keyText, text: "界c"}, {code: keyLeft},
		{code: keyBackspace}, {code: keyEraseWord}} {
		echoes = append(echoes, editAtEnd(&field, k))
	}
	wantEqual(t, echoes, []string{"a\r\nb", " ", "界c", "", "\b \b", "\b \b\b \b"})
	wantEqual(t, field.String(), "a\nb\t")
}

func TestALineIsReplayedAsATerminalShowsIt(t *testing.T) {
	for sent, want := range map[string]string{
		"abcd\rx": "xbcd", "abcd\b\bx": "abxd", "abcd\x1b[3Dx": "axcd", "ab\x1b[9Dx": "xb", "abcd\r\x1b[2Cx": "abxd",
		"ab\r\x1b[9Cx": "abx", "abcd\x1b[2Gx": "axcd", "ab\x1b[9Gx": "abx", "abcd\x1b[D\x1b[K": "abc", "abcd\x1b[2Kx": "x",
	} {
		wantEqual(t, replayLine(sent), want)
	}
}

func TestAQuestionIsAskedAgainUntilYesOrNo(t *testing.T) {
	c := typedConsole(t, "perhaps\nYES")
	agreed, err := c.confirm("Go on?")
	wantEqual(t, []any{agreed, err}, []any{true, nil})
}
