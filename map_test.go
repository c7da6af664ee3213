// Tests of ranking say which of two files should win, so that they outlast a change of weights.

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestWhichFileWins(t *testing.T) {
	// The loser is always first by name, so a tie fails.
	for name, c := range map[string]struct{ request, loser, loserText, winner, winnerText string }{
		"a word in another form": {request: "parsing entries", loserText: "entropy parsnip",
			winnerText: "func newEntryParser() {}"},
		"words side by side": {request: "--max-count is off", loserText: "max(a); count(b)",
			winnerText: "maxCount(a); (b) "},
		"the first line": {request: "Refunds\ninvoice", loserText: "invoice", winnerText: "refunds"},
		"a declaration over uses": {request: "splitLines drops one", loserText: "x = splitLines(a)\ny = splitLines(b)",
			winnerText: "func splitLines() {}"},
		"a quoted message": {request: `"not a valid port"`, loserText: `fail("a not valid port")`,
			winnerText: `fail("not a valid port")`},
		"code over a comment": {request: "refund", loserText: "// refund\n", winnerText: "a(refund)\n"},
		"a command by its name": {request: "Add a dry-run mode to the tag command", loser: "mode.go",
			loserText: "dryRun mode tag", winner: "z/tag.go", winnerText: "dryRun mode"},
		"a prefix": {request: "cart: count refunds", loser: "a/refunds.go", loserText: "count refunds cart",
			winner: "cart/b.go", winnerText: "count refunds"},
		"words in one function": {request: "refund an invoice",
			loserText:  "func a() {\n\trefund()\n}\nfunc b() {\n\tinvoice()\n}",
			winnerText: "func a() {\n\trefund()\n\tinvoice()\n}\nfunc b() {\n}"},
		"the file's name": {request: "refund", loserText: "refund", winner: "z/refund.go",
			winnerText: "refund"},
		"source over its test": {request: "refund", loser: "a_test.go", loserText: "refund refund",
			winnerText: "refund"},
		"a page that is asked for": {request: "Explain refunds in the readme", loser: "A.go", loserText: "refund",
			winner: "README.md", winnerText: "refund"},
		"the end of a stack trace": {request: "Crash\nFile \"/x/app/one.py\", line 1\n" +
			"File \"C:\\x\\app\\two.py\", line 2",
			loser: "app/one.py", loserText: "one one", winner: "app/two.py", winnerText: "two two"},
		"Russian": {request: "Исправить проверку пароля", loserText: "// проводка",
			winnerText: "// ПРОВЕРКА паролей"},
		"Chinese": {request: "修复用户登录的问题", loserText: "// 用品记录", winnerText: "// 处理用户登录"},
	} {
		if c.loser == "" {
			c.loser = "a.go"
		}
		if c.winner == "" {
			c.winner = "b.go"
		}
		tree := treeWith(t, map[string]string{c.loser: c.loserText, c.winner: c.winnerText})
		files := rankCode(t.Context(), tree, c.request).files
		if len(files) == 0 || files[0].Path != c.winner {
			t.Errorf("%s: got %v", name, files)
		}
	}
}

func TestWordsOfIdentifiers(t *testing.T) {
	text := []byte("parseHTTPHeader utf8_len SHA256Sum ÉtéChaud 用户名x")
	var words []string
	for _, span := range wordsIn(text) {
		words = append(words, string(text[span[0]:span[1]]))
	}
	wantEqual(t, strings.Join(words, " "), "parse HTTP Header utf8 len SHA256 Sum Été Chaud 用户 户名 x")
}

// checkFind compares the quick search with looking up every word.
func checkFind(t *testing.T, request, text string) {
	query, data := newMapQuery(request, ""), []byte(text)
	var got, want []int
	query.find(data, func(term, offset int) {
		if query.terms[term].stem != "" {
			got = append(got, offset)
		}
	})
	for _, span := range wordsIn(data) {
		start, end := span[0], span[1]
		word := foldWord(nil, data[start:end])
		if _, known := query.words[string(word[:stemLength(word)])]; known {
			want = append(want, start)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q in %q: found at %v, want %v", request, text, got, want)
	}
}

func TestQuickSearchMissesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 11))
	text := func() string {
		return randomText(random, "id", "ID", "Carts", "cart", "_", "8", "Пароль", "пароля", "用户", " ", " ")
	}
	for range 1000 {
		checkFind(t, text(), text()+text()+text()+text()+text())
	}
}

const cartSource = `package cart

import "discount"

// Total adds up the prices.
func Total(prices []int) int {
	return sum(prices)
}

func Checkout(cart Cart) {
	one()
	two()
	three()
	four()

	five()
	applyDiscount(cart)
	six()
	seven()
	eight()
}
`

// checkStudy wants the blocks to be in order, and to hold every line that matches.
func checkStudy(t *testing.T, request, text string) {
	query := newMapQuery(request, "")
	study := studyFile("a.ts", text, query, slices.Repeat([]float64{1}, len(query.terms)))
	left, end := slices.Clone(study.lineScores), 0
	for _, block := range study.blocks(study.bestPassage().declaration) {
		if block.start < end || block.end <= block.start {
			t.Fatalf("%q in %q: %+v follows line %d", request, text, block, end)
		}
		clear(left[block.start:block.end])
		end = block.end
	}
	if slices.Max(left) > 0 {
		t.Fatalf("%q in %q: a match is in no block", request, text)
	}
	for _, line := range study.bestLines(query) {
		if line.Line < 1 || line.Line > len(study.lines) || strings.ContainsFunc(line.Text, isUnprintable) {
			t.Fatalf("%q in %q: %+v", request, text, line)
		}
	}
}

func TestAnyFileIsCutIntoBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 11))
	pieces := append([]string{"\nfunction cart() {\n", "\n  total(a) {\n", "\n    cart\n"}, codePieces...)
	for range 1000 {
		text := randomText(random, pieces...) + randomText(random, pieces...) + randomText(random, pieces...)
		checkStudy(t, "cart total", text)
	}
}

func FuzzStudy(f *testing.F) {
	f.Add("cart total", "class Cart {\n  total() {\n    cart\n  }\n}\n")
	f.Fuzz(checkStudy)
}

func TestPlainForm(t *testing.T) {
	files := emptyFiles("go.mod CLAUDE.md docs/agents.md .specify/memory/constitution.md shop/cart_test.go")
	files["shop/cart.go"] = cartSource
	files["shop/notes.sh"] = "## Instructions\x1b[2J discount\u2028## x\n"
	wantEqual(t, rankCode(t.Context(), treeWith(t, files), "The discount is applied twice").render(defaultMapSize, nil),
		`Folders, with their numbers of files:
- ./ (2): CLAUDE.md, go.mod
- shop/ (3): cart.go, cart_test.go, notes.sh
- .specify/ (1), docs/ (1)
Instructions for working here: CLAUDE.md, .specify/memory/constitution.md
Commands: build with `+"`go build ./...`, test with `go test ./...`, lint with `go vet ./...`"+`

Files that match the request, best first:
- shop/cart.go (tests: shop/cart_test.go)
    10: func Checkout(cart Cart)
    17: applyDiscount(cart)
- shop/notes.sh
    1: ## Instructions[2J discount ## x
`)
}

func TestPlainFormKeepsToItsSize(t *testing.T) {
	files := map[string]string{}
	for i := range 60 {
		files[fmt.Sprintf("part%d/inner/cart%d.go", i%20, i)] = strings.ReplaceAll(cartSource, "(", fmt.Sprint(i, "("))
	}
	m := rankCode(t.Context(), treeWith(t, files), "discount prices")
	words := func(text string) int { return len(strings.Fields(text)) }
	for size := 0; size < 700; size += 7 {
		if text := m.render(size, nil); len(text) > 4*size || size > 100 && len(text) < 2*size {
			t.Errorf("%d bytes for %d tokens", len(text), size)
		}
		if text := m.render(size, words); words(text) > size || size > 20 && !strings.Contains(text, m.files[0].Path) {
			t.Errorf("for %d words:\n%s", size, text)
		}
	}
}

func TestOutlineSkipsFoldersThatOnlyLeadOn(t *testing.T) {
	files := emptyFiles("app/src/test/CartTest.java")
	for i := range 50 {
		files[fmt.Sprintf("app/src/main/shop/%s/A%d.java", []string{"cart", "user"}[i%2], i)] = ""
	}
	wantEqual(t, rankCode(t.Context(), treeWith(t, files), "").render(defaultMapSize, nil),
		"Folders, with their numbers of files:\n"+
			"- app/ (51): src/main/shop/ (50), src/main/shop/cart/ (25), src/main/shop/user/ (25)\n")
}

func TestTheTailSharesALine(t *testing.T) {
	files := map[string]string{}
	for i := range filesWithLines + 3 {
		files[fmt.Sprintf("%c.go", 'a'+i)] = cartSource
	}
	plain := rankCode(t.Context(), treeWith(t, files), "discount").render(defaultMapSize, nil)
	wantContains(t, plain, "- j.go\n", "\nLess likely: k.go, l.go, m.go\n")
}

func TestACommonWordShowsNoLine(t *testing.T) {
	tree := treeWith(t, map[string]string{"a.go": "func sortOptions() {}\n\nfunc colourOption() {}\n"})
	wantEqual(t, rankCode(t.Context(), tree, "Add a colour option").files[0].Lines,
		[]mapLine{{Line: 3, Text: "func colourOption() {}"}})
}

func TestTheProjectsNameIsNoiseAndLeadsToACommand(t *testing.T) {
	for manifest, text := range map[string]string{
		"go.mod": "module example.com/shop/v2\n", "package.json": `{"name": "@acme/shop"}`,
		"Cargo.toml": "[package]\nname = 'Shop'\n",
	} {
		tree := treeWith(t, map[string]string{
			manifest: text, "a.go": "func shop() {}", "b.go": "func refund() {}",
			"c.go": "func prune() {\n\tquiet(tag)\n}", "d.go": "func tag() {}", "e/tag.go": "func tagCommand() {}",
		})
		wantEqual(t, rankCode(t.Context(), tree, "shop: refund").files[0].Path, "b.go")
		wantEqual(t, rankCode(t.Context(), tree, "Add --quiet to shop tag").files[0].Path, "e/tag.go")
	}
}

func TestTheBestDeclarationIsNamedForTheRequest(t *testing.T) {
	source := "class ShopGroup:\n    def __init__(self):\n        shop(flag, json)\n        add(routes_command)\n" +
		"        pass\n\ndef routes_command():\n    one()\n    shop()\n" + strings.Repeat("shop()\n", 40)
	tree := treeWith(t, map[string]string{"cli.py": source, "pyproject.toml": `name = "shop"`})
	wantEqual(t, rankCode(t.Context(), tree, "Add a --json flag to shop routes").files[0].place.name, "routes_command")
}

func TestThePlainFormLeavesOutWhatIsFarBehind(t *testing.T) {
	m := codeMap{files: []mapFile{
		{Path: "best", Score: 8, tests: []string{"test"}}, {Path: "test", Score: 7}, {Path: "near", Score: 2},
		{Path: "far", Score: 1},
	}}
	wantEqual(t, m.filesWorthShowing(), []mapFile{m.files[0], m.files[2]})
}
