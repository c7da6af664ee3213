package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// TestWorkAheadServesAPlan takes the host's steps by hand, so that each pause lasts until the model is done.
func TestWorkAheadServesAPlan(t *testing.T) {
	root := goldenProject(t).root
	h := guidedHost(t, root, "spec", "", nil)
	h.console.stdin = openPseudoTerminal(t).slave
	m, err := openEmbeddedModel(h.console, h.job.project, modelOptions{path: writeScriptedModel(t, "1. Guesswork")})
	must(t, err)
	t.Cleanup(m.close)
	g := h.planner.(*guidedPlanner)
	g.adviser = &adviser{console: h.console, job: h.job, mayLoadAhead: true, open: func() (model, error) { return m, nil }}
	pause := func() (read int) {
		g.anticipate(h.talk)
		m.ahead.worker.Wait()
		return len(m.ahead.queue[0].request.prompt)
	}
	cachedFor := func(message string) (cached int) {
		m.options.stats = true
		_, err := h.hear(message)
		must(t, err)
		said, _ := readText(h.console.stderr.Name(), "output", maxTextSize)
		_, err = fmt.Sscanf(said[strings.LastIndex(said, "cached="):], "cached=%d", &cached)
		must(t, err)
		return cached
	}

	for _, message := range []string{goldenRequest, "Which function checks the password?", "For an hour"} {
		if read, cached := pause(), cachedFor(message); cached < read || read < len(h.job.template.text)/8 {
			t.Errorf("%d tokens were read ahead of %q, and %d were of use", read, message, cached)
		}
	}
	pause()
	ended, cancel := context.WithCancel(t.Context()) // any work that is left fails
	cancel()
	for _, ask := range []string{askForRequirements, askForCriteria} {
		lines, err := g.adviser.propose(ended, h.talk, h.talk.Parts[0], ask)
		wantEqual(t, []any{lines, err}, []any{[]string{"Guesswork"}, nil})
	}
}

func TestAServerGetsNoRequestAheadOfNeed(t *testing.T) {
	t.Parallel()
	s := goldenProject(t)
	server := s.withServer(nil, "1. Guesswork")
	terminal := s.terminal("plan", "spec", "--model", "tiny:1b")
	for requests, step := range []struct{ awaits, keys string }{
		{"%] > ", goldenRequest + "\r"}, {"Say more", "/write\r"}, {"1/3 ", "\r\r"}, {"3/3 ", "\x03"},
	} {
		terminal.expect(step.awaits)
		time.Sleep(100 * time.Millisecond) // the pause in which one would be sent
		server.mu.Lock()
		wantEqual(t, len(server.bodies), requests)
		server.mu.Unlock()
		terminal.send(step.keys)
	}
	terminal.expect("%] > ")
	terminal.send("\x04")
	terminal.wait(0)
}

func TestNoModelIsDownloadedAheadOfNeed(t *testing.T) {
	s := newSandbox(t)
	s.write(".decree/config.yml", "commands:\n  planning: decree ai --yes")
	terminal := s.terminal("plan", "spec")
	terminal.expect("%] > ")
	terminal.send("\x04")
	terminal.wait(0)
	wantEqual(t, strings.Contains(terminal.seen(), "needs its model"), false)
}

func TestAQuestionGetsNoCodeThatSharesOneWordByChance(t *testing.T) {
	p := projectWith(t, map[string]string{
		"hooks.py":  "def call_hooks(hooks):\n    # Each function is called, and may print.\n    return [function() for function in hooks]\n",
		"report.py": "def show(rows):\n    trap(SIGPIPE)\n    table = align(rows)\n    print(table)\n",
		"users.py":  "def drop_table(name):\n    pass\n",
	})
	j := newJob(quietConsole(t), p, -1)
	for question, want := range map[string]string{
		"Which function prints the table?": "report.py users.py",
		"What is printed?":                 "hooks.py report.py",
		"在哪里 align？":                       "report.py",
		"What happens on SIGPIPE today?":   "report.py",
		"Which function?":                  "",
	} {
		var paths []string
		for _, place := range j.codeFor(withoutWordsForCode(question)).closeMatches().places {
			paths = append(paths, place.path)
		}
		slices.Sort(paths)
		wantEqual(t, []string{question, strings.Join(paths, " ")}, []string{question, want})
	}
}
