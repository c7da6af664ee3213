// What decree needs of a language model, and the model behind an API. ai_embedded.go has the other.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const embeddedAgent, apiAgent = "embedded", "api"

type model interface {
	name() string
	window() int
	// count returns the tokens of a conversation.
	count(messages []llmMessage) int
	complete(ctx context.Context, request completion) (modelReply, error)
	// reportStats prints, with --stats, what the model has done since the last call.
	reportStats()
	close()
}

// completion is a conversation to continue.
type completion struct {
	messages []llmMessage
	show     io.Writer // gets the reply as it comes, if set
	isAside  bool      // it branches off the conversation, which goes on without it; it is not shown as it comes
	limit    int       // tokens; only the guided planner sets one
}

// temperature is the one chosen, which may be nil. The guided planner's is low, since it must repeat names exactly.
func (c completion) temperature(chosen *float32) *float32 {
	if c.limit > 0 && chosen == nil {
		return new(float32(0.2))
	}
	return chosen
}

type modelReply struct {
	text   string
	tokens []int32 // as the embedded model wrote them
	count  int     // of tokens
	cut    bool    // by a limit
	reason string  // the server's, where it is not the reply's length
}

type modelOptions struct {
	path, url                  string // path is a name, for a model behind an API
	window, maxTokens, threads int    // 0 for the default
	temperature                *float32
	seed                       *uint64
	stats, yes                 bool
	fetchDefault               bool // the config agrees to the default model's download, and to nothing else
}

// over fills in what o leaves unset.
func (o modelOptions) over(base modelOptions) modelOptions {
	o.path, o.window = cmp.Or(o.path, base.path), cmp.Or(o.window, base.window)
	o.maxTokens, o.threads = cmp.Or(o.maxTokens, base.maxTokens), cmp.Or(o.threads, base.threads)
	o.temperature, o.seed = cmp.Or(o.temperature, base.temperature), cmp.Or(o.seed, base.seed)
	o.stats, o.fetchDefault = o.stats || base.stats, base.yes
	return o
}

func openModel(c *console, p *project, o modelOptions, useAPI bool) (model, error) {
	if useAPI {
		return openAPIModel(c, o)
	}
	m, err := openEmbeddedModel(c, p, o)
	if err != nil {
		return nil, err
	}
	if _, err := chatPrompt(m.engine, nil); err != nil {
		m.close()
		return nil, withOtherWay(err)
	}
	return m, nil
}

func statsLine(load time.Duration, s llmResult) string {
	rate := func(tokens int, took time.Duration) float64 { return float64(tokens) / max(took.Seconds(), 1e-9) }
	return fmt.Sprintf("stats: load=%.2fs prompt=%d cached=%d prefill=%.1f generated=%d decode=%.1f",
		load.Seconds(), s.prompt, s.cached, rate(s.prompt-s.cached, s.prefill), s.generated,
		rate(s.generated, s.decode))
}

// roughTokens stands in for a tokenizer: four bytes of ASCII a token, and a token for any other character.
func roughTokens(text string) int {
	ascii := 0
	for i := range len(text) {
		if text[i] < utf8.RuneSelf {
			ascii++
		}
	}
	return (ascii+3)/4 + utf8.RuneCountInString(text) - ascii
}

// smallByDefault are names that stand for a small model in Ollama's library, though they give no size.
var smallByDefault = []string{"llama3.2", "phi3", "phi3.5", "phi4-mini", "smollm", "smollm2", "tinyllama"}

// isSmallModel reads a size of up to four billion weights from a name such as qwen2.5:1.5b,
// SmolLM2-135M or gemma4:e2b, where the "e" marks the weights in effective use.
func isSmallModel(name string) bool {
	const largest = 4
	name = strings.TrimSuffix(strings.ToLower(name), ".gguf")
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("-_:/ ", r) }) {
		size, err := strconv.ParseFloat(strings.TrimPrefix(word[:len(word)-1], "e"), 64)
		switch {
		case err != nil:
		case strings.HasSuffix(word, "b"):
			return size <= largest
		case strings.HasSuffix(word, "m") && size >= 100:
			return true
		}
	}
	return slices.Contains(smallByDefault, strings.TrimSuffix(path.Base(name), ":latest"))
}

const bytesPerToken, usualWindow = 4, 128_000

// apiModel is a model on an OpenAI-compatible server.
type apiModel struct {
	console *console
	client  *apiClient
	options modelOptions
	info    apiModelInfo
	spent   llmResult
}

func openAPIModel(c *console, o modelOptions) (model, error) {
	address, key := cmp.Or(o.url, os.Getenv("OPENAI_BASE_URL")), os.Getenv("OPENAI_API_KEY")
	if address == "" {
		return nil, usageErrorf("name the server with --url or OPENAI_BASE_URL, such as http://localhost:11434/v1 " +
			"or https://api.openai.com/v1")
	}
	client, err := newAPIClient(address, key, c.notify)
	if err != nil {
		return nil, err
	}
	m := &apiModel{console: c, client: client, options: o,
		info: apiModelInfo{id: cmp.Or(o.path, os.Getenv("DECREE_MODEL"))}}
	if m.info.id == "" {
		m.info, err = onlyModel(c.ctx, client)
		m.info.window = cmp.Or(m.info.window, usualWindow)
	}
	m.info.window = cmp.Or(o.window, m.info.window)
	return m, err
}

func onlyModel(ctx context.Context, client *apiClient) (apiModelInfo, error) {
	const mostListed = 40
	offered, err := client.models(ctx)
	switch {
	case err != nil:
		return apiModelInfo{}, err
	case len(offered) == 0:
		return apiModelInfo{}, errors.New("the server lists no model; load one there, or name one with --model")
	case len(offered) == 1:
		return offered[0], nil
	}
	var names []string
	for _, info := range offered[:min(len(offered), mostListed)] {
		names = append(names, shortened(oneLine(info.id), 100))
	}
	if len(offered) > mostListed {
		names = append(names, fmt.Sprintf("and %d more", len(offered)-mostListed))
	}
	return apiModelInfo{}, usageErrorf("choose one of the server's models with --model: %s", strings.Join(names, ", "))
}

func (m *apiModel) name() string { return oneLine(m.info.id) }
func (m *apiModel) close()       {}

// window asks the server once. One that names none refuses what it cannot take.
func (m *apiModel) window() int {
	if m.info.window == 0 {
		m.info.window = cmp.Or(m.client.listedWindow(m.console.ctx, m.info.id), usualWindow)
	}
	return m.info.window
}

func (m *apiModel) count(messages []llmMessage) int {
	const perMessage = 4
	tokens := 0
	for _, message := range messages {
		tokens += perMessage + roughTokens(message.content)
	}
	return tokens
}

// complete keeps to the request's limit by ending the stream, since some models refuse max_tokens.
func (m *apiModel) complete(ctx context.Context, request completion) (modelReply, error) {
	began := time.Now()
	first, size, limit := began, 0, request.limit
	emit := func(piece string) bool {
		if size == 0 {
			first = time.Now()
		}
		if request.show != nil {
			_, _ = io.WriteString(request.show, piece) // the console keeps the error
		}
		size += len(piece)
		if limit == 0 && slices.Contains(m.client.dropped, m.client.limitField) {
			limit = m.options.maxTokens
		}
		return limit == 0 || size <= bytesPerToken*limit
	}
	reply, err := m.client.complete(ctx, apiRequest{
		model: m.info.id, messages: request.messages, maxTokens: m.options.maxTokens, seed: m.options.seed,
		temperature: request.temperature(m.options.temperature), noThinking: request.limit > 0, emit: emit,
	})
	count := cmp.Or(reply.replyTokens, roughTokens(reply.text))
	m.spent.prompt += cmp.Or(reply.promptTokens, m.count(request.messages))
	m.spent.generated += count
	m.spent.prefill += first.Sub(began)
	m.spent.decode += time.Since(first)
	cut := reply.cut || limit > 0 && size > bytesPerToken*limit
	return modelReply{text: reply.text, count: count, cut: cut, reason: reply.reason}, err
}

func (m *apiModel) reportStats() {
	if m.options.stats {
		m.console.notify("%s", statsLine(0, m.spent))
	}
	m.spent = llmResult{}
}
