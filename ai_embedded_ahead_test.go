package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func openSeededModel(t *testing.T, file string) *embeddedModel {
	o := modelOptions{path: file, window: 512, threads: 2, seed: new(uint64(7)), temperature: new(float32(1.5))}
	m, err := openEmbeddedModel(quietConsole(t), &project{root: t.TempDir()}, o)
	must(t, err)
	t.Cleanup(m.close)
	return m
}

// seededTalk holds a conversation with two asides after each reply. It calls pause wherever a user would.
func seededTalk(t *testing.T, m *embeddedModel, pause func(forecast)) (words []string) {
	talk := []llmMessage{{role: "system", content: strings.Repeat("Plan well. ", 9)}}
	say := func(request completion) modelReply {
		reply, err := m.complete(t.Context(), request)
		must(t, err)
		words = append(words, reply.text)
		return reply
	}
	for turn := range 3 {
		var asides []completion
		for _, ask := range []string{"List needs", "List tests"} {
			messages := []llmMessage{talk[0], {role: "user", content: fmt.Sprint(ask, turn/2)}}
			asides = append(asides, completion{messages: messages, limit: 10, isAside: true})
		}
		pause(forecast{opening: awaitingUser(talk), asides: asides})
		talk = append(talk, llmMessage{role: "user", content: fmt.Sprint("Message ", turn)})
		reply := say(completion{messages: talk, limit: 8})
		talk = append(talk, llmMessage{role: "assistant", content: reply.text, tokens: reply.tokens})
		for i := 0; i < len(asides) && turn > 0; i++ {
			pause(forecast{asides: asides[i:]})
			say(asides[i])
		}
	}
	return words
}

func TestAskingAgainGetsOtherWordsButAnAsideDoesNot(t *testing.T) {
	m := openSeededModel(t, writeTestModel(t, "qwen2"))
	ask := func(isAside bool) string {
		messages := []llmMessage{{role: "user", content: "Plan well."}}
		reply, err := m.complete(t.Context(), completion{messages: messages, limit: 12, isAside: isAside})
		must(t, err)
		return reply.text
	}
	aside := ask(true)
	if first, second := ask(false), ask(false); first == second {
		t.Errorf("both replies are %q", first)
	}
	wantEqual(t, ask(true), aside)
}

// TestSeedGivesTheSameWordsWhateverTheTiming is also run by .ci/race.
func TestSeedGivesTheSameWordsWhateverTheTiming(t *testing.T) {
	file := writeTestModel(t, "qwen2")
	began := time.Now()
	want := seededTalk(t, openSeededModel(t, file), func(forecast) {})
	longestPause := time.Since(began) / 8
	if different := slices.Compact(slices.Sorted(slices.Values(want))); len(different) != len(want) {
		t.Fatalf("the replies do not tell their prompts apart: %q", want)
	}
	for seed := range uint64(12) {
		m, random := openSeededModel(t, file), rand.New(rand.NewPCG(40, seed))
		someTime := func() time.Duration { return time.Duration(random.Int64N(int64(longestPause))) }
		got := seededTalk(t, m, func(f forecast) {
			for range random.IntN(4) {
				m.anticipate(f)
				time.Sleep(someTime())
				switch random.IntN(4) {
				case 0: // a forecast that does not come true
					m.anticipate(forecast{opening: []llmMessage{{role: "system", content: "Plan well. Or not at all."}}})
				case 1: // Ctrl-C while the user waits for proposals
					ctx, cancel := context.WithTimeout(t.Context(), someTime())
					_, _ = m.complete(ctx, f.asides[0])
					cancel()
				}
			}
		})
		if !slices.Equal(got, want) {
			t.Fatalf("with the pauses of seed %d: %q, want %q", seed, got, want)
		}
	}
}

func TestWorkAheadIsNotDoneAgain(t *testing.T) {
	m := openSeededModel(t, writeTestModel(t, "qwen2"))
	talk := []llmMessage{{role: "system", content: "Plan well."}, {role: "user", content: "First"}, {role: "assistant", content: "Yes"}}
	aside := completion{messages: []llmMessage{talk[0], {role: "user", content: "List needs"}}, limit: 10, isAside: true}
	m.anticipate(forecast{opening: awaitingUser(talk), asides: []completion{aside}})
	m.ahead.worker.Wait()

	ended, cancel := context.WithCancel(t.Context()) // any work that is left fails
	cancel()
	reply, err := m.complete(ended, aside)
	wantEqual(t, []any{reply.count, err}, []any{10, nil})

	m.spent = llmResult{}
	_, err = m.complete(t.Context(), completion{messages: append(talk, llmMessage{role: "user", content: "Go"}), limit: 1})
	must(t, err)
	wantEqual(t, m.spent.cached, len(m.openingTokens(awaitingUser(talk))))
}
