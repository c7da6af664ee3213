package main

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// readShared returns a file of outside test data, or skips the test.
func readShared(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "shared", name))
	if err != nil {
		t.Skipf("outside test data is absent: %v", err)
	}
	return string(data)
}

// randomText strings together pieces that parsers find hard.
func randomText(random *rand.Rand, pieces ...string) string {
	pieces = append(pieces, "a", "Z", " ", "\n", "\t", "'", `"`, `\`, "#", ": ", "- ", "é", "界", "🙂", "{", "]", "$", "`", "\x1b", "\u2028")
	var text strings.Builder
	for range random.IntN(14) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

var yamlNumber = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)

// yamlValue resolves a node by YAML's core schema, into what encoding/json would give.
func yamlValue(n *yamlNode) any {
	switch {
	case n.kind == yamlSequence:
		list := []any{}
		for _, item := range n.items {
			list = append(list, yamlValue(item))
		}
		return list
	case n.kind == yamlMapping:
		fields := map[string]any{}
		for i, key := range n.keys {
			fields[key.text] = yamlValue(n.items[i])
		}
		return fields
	case n.isNull():
		return nil
	case n.plain && (n.text == "true" || n.text == "false"):
		return n.text == "true"
	case n.plain && yamlNumber.MatchString(n.text):
		number, _ := strconv.ParseFloat(n.text, 64)
		return number
	}
	return n.text
}

func TestYAMLSuite(t *testing.T) {
	var subset, refused, others int
	for line := range strings.Lines(readShared(t, "formats/yaml-suite.jsonl")) {
		var c struct {
			ID, YAML      string
			JSON          any
			Error, Subset bool
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		node, err := parseYAML(c.ID, c.YAML)
		switch {
		case c.Error && err == nil:
			t.Errorf("%s: %q was accepted", c.ID, c.YAML)
		case c.Error:
			refused++
		case err != nil && c.Subset:
			t.Errorf("%q: %v", c.YAML, err)
		case err != nil:
		case !strings.Contains(line, `"json":`) && !node.isNull():
			t.Logf("%s has no JSON form to compare with: %q read as %s", c.ID, c.YAML, node.flowText())
		case !reflect.DeepEqual(yamlValue(node), c.JSON):
			t.Errorf("%s: %q read as %#v, want %#v", c.ID, c.YAML, yamlValue(node), c.JSON)
		case c.Subset:
			subset++
		default:
			others++
		}
	}
	t.Logf("%d subset cases and %d others read, %d errors refused", subset, others, refused)
}

func TestYAMLValues(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    `null`,
		"a: claude -p {prompt} # why":         `{"a": "claude -p {prompt}"}`,
		"---\na:\n- 1\n- b: 'it''s'\n  c:\n":  `{"a": [1, {"b": "it's", "c": null}]}`,
		"a: [\n  x, # one\n  {y: z},\n]\n":    `{"a": [x, {"y": z}]}`,
		"a: |\n  x\n   y\n\nb: >-\n  x\n  y":  `{"a": "x\n y\n", "b": "x y"}`,
		`a: "\u00e9\ud83d\ude42\x41\n"`:       `{"a": "é🙂A\n"}`,
		"a: C:\\models\\m.gguf\nb: one\n two": `{"a": "C:\\models\\m.gguf", "b": "one two"}`,
	} {
		node, err := parseYAML("f", text)
		if err != nil || node.flowText() != want {
			t.Errorf("%q: got %+v, %v; want %s", text, node, err, want)
		}
	}
}

func TestYAMLErrorsNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: &x 2":            "f:2: anchors",
		"a: *x":                    "f:1: aliases",
		"\na: !!str 1":             "f:2: tags",
		"? a\n: b":                 "f:1: complex keys",
		"[a]: b":                   "f:1: complex keys",
		"a:\n\tb: 1":               "f:2: a tab",
		"a: 1\nb: \"x\nc: 2":       `f:2: this " is never closed`,
		"a: [1,\nb: 2":             "f:1: this [ is never closed",
		"a: 1\n\na: 2":             `f:3: key "a" is already set on line 1`,
		"a: b: c":                  `f:1: unexpected ": "`,
		"a: 1\nb:2":                `f:2: expected "key: value"`,
		`a: "C:\Users"`:            `f:1: unknown escape \U`,
		"a: 1\n---\nb: 2":          "f:2: a second document",
		strings.Repeat("[", 1<<20): "f:1: nested more than 100",
		strings.Repeat("- ", 1000): "f:1: nested more than 100",
	} {
		if _, err := parseYAML("f", text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
}

// checkYAMLRoundTrip holds for any text: what is read can be written and read again.
func checkYAMLRoundTrip(t *testing.T, text string) {
	text = strings.ToValidUTF8(text, "?")
	if node, err := parseYAML("f", "key: "+yamlQuote(text)); err != nil || node.get("key").text != text {
		t.Fatalf("quoting changed %q: %v", text, err)
	}
	node, err := parseYAML("f", text)
	if err != nil {
		return
	}
	again, err := parseYAML("f", node.flowText())
	if err != nil && strings.Contains(err.Error(), "nested") {
		return // [a: b] is one level as read and two as written
	}
	if err != nil || !reflect.DeepEqual(yamlValue(node), yamlValue(again)) {
		t.Fatalf("%q was rewritten as %s: %v", text, node.flowText(), err)
	}
}

func TestYAMLRoundTrip(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		checkYAMLRoundTrip(t, randomText(random, "[", "}", ",", "|\n ", ">", "\n  ", "---", "k: ", "\x00"))
	}
}

func FuzzYAML(f *testing.F) {
	f.Add("a:\n  - b: \"c\\n\"\n    d: |+2\n       e\n\nf: {g: [h, 'i']} # j\n...\n")
	f.Fuzz(checkYAMLRoundTrip)
}
