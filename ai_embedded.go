// The embedded model as a command sees it: found or fetched, loaded, and run with progress and statistics.

package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const defaultWindow, smallestWindow = 8192, 32

type embeddedModel struct {
	console  *console
	options  modelOptions
	file     string
	engine   *llmModel
	runner   *llmRunner
	size     int // of the window
	seed     uint64
	replies  uint64 // so far, asides apart
	ahead    workAhead
	loadTime time.Duration
	spent    llmResult // since statistics were last reported
}

func openEmbeddedModel(c *console, p *project, o modelOptions) (*embeddedModel, error) {
	if o.url != "" {
		return nil, usageErrorf("--url names a server, and the AI here is the embedded model; add --agent api")
	}
	path, err := findModel(c, p, o)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	engine, err := openLLM(path)
	if err != nil {
		return nil, inFile(path, withOtherWay(err))
	}
	warnIfModelOutgrowsMemory(c, int64(len(engine.mapping)), os.DirFS("/"))
	m := &embeddedModel{console: c, options: o, file: path, engine: engine, seed: *cmp.Or(o.seed, new(rand.Uint64()))}
	asked := cmp.Or(o.window, p.config.window())
	m.size = min(max(cmp.Or(asked, defaultWindow), smallestWindow), engine.trainedContext())
	if m.size < asked {
		c.notify("decree: using a window of %d tokens, the most that this model was trained for", m.size)
	}
	m.runner, err = newRunner(engine, llmOptions{window: m.size, threads: o.threads})
	if err != nil {
		_ = engine.close()
		return nil, inFile(path, err)
	}
	if m.runner.isPortable() && os.Getenv("DECREE_CPU") == "" {
		c.notify("decree: this CPU or emulator lacks the instructions of the fast kernels, so the model will be " +
			"slow; a native build or --agent api is faster")
	}
	m.loadTime = time.Since(began)
	return m, nil
}

func (m *embeddedModel) name() string { return trimExtension(filepath.Base(m.file)) }
func (m *embeddedModel) window() int  { return m.size }

func (m *embeddedModel) close() {
	m.ahead.stop()
	m.runner.close()
	_ = m.engine.close() // a read-only mapping has nothing to lose
}

func (m *embeddedModel) count(messages []llmMessage) int {
	size := 0
	for _, message := range messages {
		size += len(message.content)
	}
	// A text that is far past the window is not worth the time and memory of counting it.
	if farPast := max(1<<20, 64*m.size); size > farPast {
		return size / 4
	}
	return len(m.promptOf(messages))
}

func (m *embeddedModel) promptOf(messages []llmMessage) []int32 {
	tokens, _ := chatPrompt(m.engine, messages) // openModel has seen that there is a chat format
	return tokens
}

// nextSampling gives each reply of the conversation a seed of its own. An aside takes none, since it may be made
// at any time, or never.
func (m *embeddedModel) nextSampling(request completion) llmSampling {
	sampling := defaultSampling()
	sampling.seed = m.seed
	if !request.isAside {
		sampling.seed += m.replies
		m.replies++
	}
	sampling.temperature = *cmp.Or(request.temperature(m.options.temperature), &sampling.temperature)
	if request.limit > 0 { // the guided planner must repeat names exactly
		sampling.repeatPenalty = 1
	}
	return sampling
}

func (m *embeddedModel) requestFor(request completion) llmRequest {
	return llmRequest{prompt: m.promptOf(request.messages), sampling: m.nextSampling(request),
		maxTokens: cmp.Or(request.limit, m.options.maxTokens, m.size/4), isAside: request.isAside}
}

func (m *embeddedModel) complete(ctx context.Context, request completion) (modelReply, error) {
	m.ahead.stop()
	run := m.requestFor(request)
	if !request.isAside {
		return m.generate(ctx, run, request.show)
	}
	h := m.ahead.find(run)
	err := h.goOn(ctx, m.runner)
	m.spent.add(h.spent)
	return m.replyOf(run, h.tokens, h.spent), err
}

func (m *embeddedModel) replyOf(run llmRequest, tokens []int32, result llmResult) modelReply {
	var text []byte
	for _, token := range tokens {
		text = append(text, m.engine.piece(token)...)
	}
	isAtLimit := len(tokens) >= min(run.maxTokens, m.size-len(run.prompt))
	return modelReply{text: string(text), tokens: tokens, count: len(tokens), cut: isAtLimit && !result.stopped}
}

// generate writes the reply to show as it comes, if that is set.
func (m *embeddedModel) generate(ctx context.Context, run llmRequest, show io.Writer) (modelReply, error) {
	var tokens []int32
	began := time.Now()
	run.progress = func(done, total int) {
		if done < total && time.Since(began) > 300*time.Millisecond {
			m.console.setStatus(fmt.Sprintf("reading %s %d of %d tokens", progressBar(int64(done), int64(total)),
				done, total))
		}
	}
	defer m.console.setStatus("")
	run.emit = func(token int32) {
		if show != nil {
			_, _ = show.Write(m.engine.piece(token)) // the console keeps the error
		}
		tokens = append(tokens, token)
	}
	result, err := m.runner.generate(ctx, run)
	m.spent.add(result)
	return m.replyOf(run, tokens, result), err
}

func (m *embeddedModel) reportStats() {
	if m.options.stats && m.spent.prompt > 0 {
		m.console.notify("%s", statsLine(m.loadTime, m.spent))
	}
	m.spent = llmResult{}
}

// exactOutput passes bytes to stdout as they are, with no newline added after them.
type exactOutput struct{ console *console }

func (o exactOutput) Write(data []byte) (int, error) {
	o.console.printExact(string(data))
	return len(data), nil
}

// completeRaw is decree ai --raw.
func completeRaw(c *console, p *project, o modelOptions, text string) error {
	m, err := openEmbeddedModel(c, p, o)
	if err != nil {
		return err
	}
	defer m.close()
	run := llmRequest{prompt: m.engine.encodeRaw(text), maxTokens: cmp.Or(o.maxTokens, m.size),
		sampling: m.nextSampling(completion{}), raw: true}
	if len(run.prompt) >= m.size {
		return tooLongError{tokens: len(run.prompt), room: m.size - 1, window: m.size}
	}
	run.sampling.repeatPenalty = 1
	_, err = m.generate(c.ctx, run, exactOutput{console: c})
	m.reportStats()
	return err
}

func progressBar(done, total int64) string {
	const width = 20
	filled := int(min(width, width*done/max(total, 1)))
	return "[" + strings.Repeat("#", filled) + strings.Repeat("-", width-filled) + "]"
}
