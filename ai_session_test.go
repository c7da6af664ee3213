package main

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
)

// testdata/session.yml stands for the files that users have saved. Add cases; never change it.
func TestReleasedSessionFormatOpens(t *testing.T) {
	text, err := os.ReadFile("testdata/session.yml")
	must(t, err)
	s, err := parseSession("f", string(text))
	must(t, err)
	wantEqual(t, []any{len(s.history), s.plan, s.agentSession, s.rounds, s.answers}, []any{3, "gsd", "S-1", 1, []answered{{question: "which database? [options: sqlite]", answer: "SQLite"}}})
	s.id = "20260226143200"
	wantEqual(t, s.encode(time.Date(2026, 2, 26, 14, 35, 12, 0, time.UTC)), string(text))
}

func TestTwoRunsOfOneConversationLoseNothing(t *testing.T) {
	warnings := 0
	p := &project{root: t.TempDir(), warn: func(error) { warnings++ }}
	first := newSession(p)
	must(t, first.save())
	second, err := loadSession(p, "", false)
	must(t, err)
	for text, s := range map[string]*session{"one": first, "two": second} {
		s.add("user", "", text)
		must(t, s.save())
	}
	for text, s := range map[string]*session{"one": first, "two": second} {
		saved, err := loadSession(p, s.id, false)
		must(t, err)
		wantEqual(t, saved.userMessages(), []string{text})
	}
	wantEqual(t, warnings, 1)
}

// checkSession holds for any text: as a message it is saved whole, and as a file it is refused or rewritten whole.
func checkSession(t *testing.T, text string) {
	holder := &session{}
	holder.add("user", kindNote, text)
	holder.drafts, holder.items = []string{holder.last().content}, []string{"a\nb"}
	text, _ = decodeText("f", []byte(text))
	parsed, _ := parseSession("f", text)
	for _, s := range []*session{holder, parsed} {
		if s == nil {
			continue
		}
		encoded, err := decodeText("f", []byte(s.encode(time.Time{})))
		must(t, err)
		again, err := parseSession("f", encoded)
		must(t, err)
		wantEqual(t, []any{again.history, again.oldDraft, again.drafts, again.items, again.unknown}, []any{s.history, s.oldDraft, s.drafts, s.items, s.unknown})
	}
}

func TestSessionRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 6))
	for range 3000 {
		checkSession(t, randomText(random, "history:\n", "\r", "\x00", "\xff", "\uFEFF", "\u0085"))
	}
}

func FuzzSession(f *testing.F) {
	f.Add("history:\n- role: user\n  content: |\n    a\ndraft: b\nother: [c]\nadaptive: true\nanswers:\n- {question: a, answer: b}\n")
	f.Fuzz(checkSession)
}

func TestTruncationKeepsTheLatestPairIfItFitsAtAll(t *testing.T) {
	talk, s := chat{model: &recordingModel{}, console: quietConsole(t)}, &session{}
	for _, share := range []int{20, 20, 45, 45, 1} { // in hundredths of the room
		s.add([]string{"user", "assistant"}[len(s.history)%2], "", strings.Repeat("word ", talk.room()*share/roughTokens(strings.Repeat("word ", 100))))
	}
	kept, err := talk.truncateHistory(s.turns())
	must(t, err)
	wantEqual(t, len(kept), 3)
}
