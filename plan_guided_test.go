package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// randomBlocks returns Markdown of the kinds that people paste. Each block has a number of its own.
func randomBlocks(random *rand.Rand, count *int) (message string, blocks []string) {
	kinds := []string{
		"The cart  holds no%dx, as in cart.go.", "Do not touch `cart.go` for no%dx,  \nwhich wraps", "- limit = 5 no%dx", "+ limit = 30 no%dx",
		"404. Not found no%dx", "> 90%% no%dx\n> > of them", "```yaml\nno%dx:\n\n## no heading\n\t- b\n```", "Run no%dx:\n\n    make  all\n      -j",
		"| a | no%dx |\n|---|---|\n| 1 | 2 |", "* [x] Nested no%dx\n  * deeper\n\n    more", "修改cart.go的no%dx", "שלום\u200f no%dx", "<details>no%dx\n</details>",
	}
	headings := []string{"## Out of Scope", "### Checklist", "## GET /carts", "Steps\n-----", "### Acceptance criteria", "# Summary", "## Empty\n\n## Notes"}
	var parts []string
	for range 1 + random.IntN(6) {
		if random.IntN(3) == 0 {
			parts = append(parts, headings[random.IntN(len(headings))])
		}
		*count++
		blocks = append(blocks, fmt.Sprintf(kinds[random.IntN(len(kinds))], *count))
		parts = append(parts, blocks[len(blocks)-1])
	}
	return strings.Join(parts, "\n\n"), blocks
}

// TestEachBlockEndsInOneFile takes every step in a run of its own, so each also resumes.
func TestEachBlockEndsInOneFile(t *testing.T) {
	t.Parallel()
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(31, seed))
		p := projectWith(t, map[string]string{"cart.go": "package shop\n\nfunc addToCart() {}\n"})
		var m model
		if seed%2 == 0 {
			m = &recordingModel{answer: guesses}
		}
		step := func(typed string) []planPart {
			h := guidedHost(t, p.root, "spec", typed, m)
			_ = h.converse() // stdin ends
			return h.talk.Parts
		}
		var wanted, unwanted []string
		forget := func(messages ...string) {
			for _, block := range wanted {
				if strings.Contains(strings.Join(messages, "\n"), block) {
					unwanted = append(unwanted, block)
				}
			}
			wanted = without(wanted, unwanted)
		}
		count := 0
		paste := func() []planPart {
			message, blocks := randomBlocks(random, &count)
			if random.IntN(3) == 0 {
				message = strings.ReplaceAll(message, "\n", "\r\n")
			}
			wanted = append(wanted, blocks...)
			h := guidedHost(t, p.root, "spec", "", m)
			_, _ = h.hear(message) // stdin ends
			return h.talk.Parts
		}
		parts := paste()
		for range 8 {
			switch n := 1 + random.IntN(len(parts)); random.IntN(4) {
			case 0:
				parts = paste()
			case 1:
				unwanted = append(unwanted, "Where is the cart")
				parts = step("Where is the cart?\n")
			case 2:
				parts = step(fmt.Sprintf("/split %d,%d\n", 1+random.IntN(len(wanted)), 1+random.IntN(len(wanted))))
			case 3:
				if len(parts) > 1 {
					forget(parts[n-1].Messages...)
				}
				parts = step(fmt.Sprintf("/drop %d\n", n))
			}
		}
		ticks, ticked := "", 0
		for _, part := range parts {
			if len(part.Messages) > 1 && random.IntN(2) == 0 {
				ticks += "1"
				forget(part.Messages[1:]...)
			}
			ticks += "\n"
			if random.IntN(2) == 0 {
				ticks, ticked = ticks+"lock.go (new)", ticked+1
			}
			ticks += "\nIt works.\n"
		}
		step("/write\n" + ticks + "n\n")
		paste()
		step("y\n")
		all, required := "", 0
		for _, s := range p.specs().specs {
			all += s.text[s.titleLine().end:]
			for _, named := range filesOfDraft(p, s.text).paths {
				if named.mark != maybeMark {
					wantEqual(t, named.written, "lock.go")
					required++
				}
			}
		}
		wantEqual(t, []any{seed, required}, []any{seed, ticked})
		for _, block := range wanted {
			if strings.Count(all, block+"\n") != 1 {
				t.Fatalf("seed %d: %q is not once in:\n%s", seed, block, all)
			}
		}
		for _, text := range append(unwanted, "Guess") {
			if strings.Contains(all, text+"\n") || text == "Guess" && strings.Contains(all, text) {
				t.Fatalf("seed %d: %q is in:\n%s", seed, text, all)
			}
		}
	}
}

func TestEveryPlanWorksWithNoModel(t *testing.T) {
	s := newSandbox(t)
	s.write(".decree/plans/own.md", "Like this.\n\n## Why\nA paragraph.\n\n## Design\n### Data\nThe tables.\n\n## Acceptance\n- [ ] {a check}\n")
	s.write("go.mod", "module shop\n")
	s.write("login.go", "package main\n\nfunc login() {}\n")
	const request = "# Add login\n\nIt goes in login.go. See this:\n\n```go\n## no heading\n\nlogin()\n```\n"
	for _, plan := range append(slices.Clone(builtinPlans), "own") {
		s.run(request, "plan", plan, "-", "--yes", "--force").want(0, "using no AI", "--agent embedded", "Next: ")
	}
	wantEqual(t, s.run("", "check", "--paths").want(0).stdout, "")
	wantContains(t, s.read(loginSpec), request[len("# Add login"):], "- `login.go` (maybe)", "- `go test ./...`\n")
	wantContains(t, s.read("progress.md"), "- [ ] It goes in login.go. (verify: ")

	s.run("Where is the login?\nLog each login\n/write\n\n1\nA line is logged.\nAudits.\n\ny\n", "plan", "own").want(0, "3: func login()")
	wantContains(t, s.read(s.glob("specs/*log-each*")[0]), "## Why\n\n- Audits.\n\n## Design\n\n### Data\n", "## Acceptance\n\n- [ ] A line is logged.\n")
	s.run("", "plan", "--revise=1", "--yes", "--force", "--agent=embedded", "-m", "Title it B").want(0, "+# B")
	s.run("", "plan", "--revise=1", "--yes", "--force", "-m", "Use tokens").want(0, `go under "## Amendments"`, "+- Use tokens")
	s.run("", "plan", "spec", "--yes", "--agent=embedded", "-m", "Can you add logout?").want(0, "-add-logout.spec.md")
}

func TestTitlesComeFromTheRequest(t *testing.T) {
	for request, want := range map[string]string{
		"fix(api): retry on 503. Then log it": "Retry on 503", "Please add `--json`": "Add `--json`", "\n# Add login\nText": "Add login", "?": "Untitled",
		"### Checklist\n- [x] I have searched the issues\n### Version\n1.2 beta\n### Problem\nThe cart is lost. Often.": "The cart is lost",
		"# Summary\n<!-- Say what is wrong -->\n**In short**\n\n购物车在登录后丢失。再见":                                           "购物车在登录后丢失", "Use this:\n# retries\nn: 3": "Use this",
	} {
		wantEqual(t, titleOf(request), want)
	}
}

// checkMessage holds that every line of a message is in its spec, but for the marks of a heading, and that /split
// loses no character.
func checkMessage(t *testing.T, typed string) {
	var plan guidedPlan
	plan.addMessage(typed)
	for _, message := range plan.Parts[0].Messages {
		spec := layOut(planTemplate{text: builtinText("spec")}, plan.Parts[0]).String()
		for line := range readDocument(message + "\n").lines() {
			text := (message + "\n")[line.start:line.end]
			mayBeMerged := line.level > 0 && roleOfSection(line.heading) != roleOwn || line.continues && line.hidden
			if strings.TrimSpace(text) != "" && !mayBeMerged && !strings.Contains(spec, text) {
				t.Fatalf("%q of %q is not in:\n%s", text, message, spec)
			}
		}
		cut := cutUp(message)
		picked := make([]bool, len(cut.pieces))
		for i := range picked {
			picked[i] = (i+len(message))%2 == 0
		}
		stays, goes := cut.divide(picked)
		counts := map[rune]int{}
		for _, r := range stays + goes {
			counts[r]++
		}
		for _, r := range strings.Join(strings.Fields(message), "") {
			counts[r]--
			if counts[r] < 0 {
				t.Fatalf("%q was split into %q and %q", message, stays, goes)
			}
		}
	}
}

func TestNoLineOfAMessageIsLost(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(31, 1))
	for range 3000 {
		checkMessage(t, randomText(random, ". ", "\n```\n", "\n- ", "\n> ", "\n---\n", "e.g. ", "。", "\n    ", "\n# ", "\n\n", "\n## Out of Scope\n", "<!--"))
	}
}

func FuzzMessage(f *testing.F) {
	f.Add("---\na: b\n---\n# A\nOne. Two\n\n```\ncode\n```\n## Summary\n- three")
	f.Fuzz(checkMessage)
}

func TestAMessageThatTheModelFailedOnIsKeptOnce(t *testing.T) {
	root := projectWith(t, map[string]string{"cart.go": "package shop\n"}).root
	h := guidedHost(t, root, "spec", "Add a cart\n", &recordingModel{answer: guesses})
	h.planner.(*guidedPlanner).adviser.open = func() (model, error) { return nil, errEmptyReply }
	wantEqual(t, h.converse(), errEmptyReply)
	h = guidedHost(t, root, "spec", "Add a cart\n", nil)
	_ = h.converse() // stdin ends
	wantEqual(t, h.talk.Parts[0].Messages, []string{"Add a cart", "Add a cart"})
}

type failingModel struct{ recordingModel }

var errModelFailed = errors.New("the model failed")

func (*failingModel) complete(context.Context, completion) (modelReply, error) {
	return modelReply{text: "Half a"}, errModelFailed
}

func TestAReplyThatFailsIsReportedAndNotKept(t *testing.T) {
	h := guidedHost(t, projectWith(t, nil).root, "spec", "Add a cart\n", &failingModel{})
	wantEqual(t, errors.Is(h.converse(), errModelFailed), true)
	wantEqual(t, h.talk.last().role, "user")
}

func TestAPlainTerminalTakesALongPaste(t *testing.T) {
	s, long := newSandbox(t), strings.Repeat("Long 界 line. ", 2000)
	terminal := s.terminal("plan", "spec", "--no-tui")
	terminal.expect("> ")
	terminal.send("junk\x15Add logx\x7fin now\x17\r" + long + "1\r" + long + "2\r/write\r\r\r\r")
	terminal.expect("Write specs/")
	terminal.send("y\r")
	terminal.wait(0)
	wantContains(t, s.read(loginSpec), "- Add login \n- "+long+"1\n- "+long+"2\n")
	wantEqual(t, strings.Contains(terminal.seen(), "\x1b"), false)

	for key, status := range map[string]int{"\x03": 130, "\x04": 0} {
		terminal = s.terminal("plan", "spec", "--no-tui")
		terminal.expect("> ")
		terminal.send(key)
		terminal.wait(status)
	}
}

func FuzzTypedFiles(f *testing.F) {
	f.Add("a.go (new), `b c.go` and Makefile: why\n- Delete: c/{d,e}.go")
	f.Fuzz(checkTypedFiles)
}

// checkTypedFiles holds that any line is read to its end, and gives no empty path.
func checkTypedFiles(t *testing.T, typed string) {
	for _, file := range readTypedFiles(&project{root: "testdata/llm"}, typed) {
		if file.Path == "" || file.Path == "." && !strings.Contains(typed, ".") {
			t.Fatalf("%q gave %+v", typed, file)
		}
	}
}

func TestAnyLineOfTypedFilesIsRead(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 1))
	for range 2000 {
		checkTypedFiles(t, randomText(random, "a.go", ",", ", ", " (new)", " and ", "b/", "[", "](", "*"))
	}
}
