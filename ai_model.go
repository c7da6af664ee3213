// The embedded model as a command sees it: found or fetched, loaded, and run with progress and statistics.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const defaultWindow, smallestWindow = 8192, 32

type modelOptions struct {
	path                       string
	window, maxTokens, threads int // 0 for the default
	temperature                *float32
	seed                       *uint64
	stats, yes                 bool
}

// resumeCommand repeats the flags that a saved conversation does not hold.
func (o modelOptions) resumeCommand(command, id string) string {
	line := "decree " + command + " --resume " + shellQuote(id)
	if o.path != "" {
		line += " --model " + shellQuote(o.path)
	}
	if o.window != 0 {
		line += fmt.Sprint(" --ctx ", o.window)
	}
	return line
}

type localModel struct {
	console  *console
	options  modelOptions
	name     string
	model    *llmModel
	runner   *llmRunner
	window   int
	sampling llmSampling
	loadTime time.Duration
	spent    llmResult // since statistics were last reported
}

func loadModel(c *console, p *project, o modelOptions) (*localModel, error) {
	path := o.path
	if path == "" {
		path = p.resolvePath(cmp.Or(p.config.modelPath.text, "~/.decree/models/"+defaultModel.file))
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if !strings.EqualFold(filepath.Base(path), defaultModel.file) {
			return nil, errorAt(path, 0, "no such model; name a GGUF file with --model or ai.model_path, or neither to get the default")
		}
		if err := defaultModel.fetch(c, path, o.yes); err != nil {
			return nil, err
		}
	}
	began := time.Now()
	model, err := openLLM(path)
	if err != nil {
		return nil, inFile(path, err)
	}
	m := &localModel{console: c, options: o, name: trimExtension(filepath.Base(path)), model: model, sampling: defaultSampling()}
	asked := cmp.Or(o.window, p.config.window())
	if m.window = min(max(cmp.Or(asked, defaultWindow), smallestWindow), model.trainedContext()); m.window < asked {
		c.notify("decree: using a window of %d tokens, the most that this model was trained for", m.window)
	}
	if m.sampling.seed = rand.Uint64(); o.seed != nil {
		m.sampling.seed = *o.seed
	}
	if o.temperature != nil {
		m.sampling.temperature = *o.temperature
	}
	options := llmOptions{window: m.window, threads: o.threads}
	if cache, err := os.UserCacheDir(); err == nil {
		options.cacheDir = filepath.Join(cache, "decree")
	}
	if m.runner, err = model.newRunner(options); err != nil {
		_ = model.close()
		return nil, inFile(path, err)
	}
	m.loadTime = time.Since(began)
	return m, nil
}

func (m *localModel) close() {
	m.runner.close()
	_ = m.model.close() // a read-only mapping has nothing to lose
}

// generation says how to continue a prompt. The hooks get the text so far and the next piece of it.
type generation struct {
	limit int
	raw   bool
	cache bool                                     // keep the prompt's state on disk for the next run
	allow func(text, piece string, stop bool) bool // constrains sampling
	ends  func(text, piece string) bool            // ends the reply ahead of piece
	show  io.Writer
}

type generated struct {
	text   string
	tokens []int32
	cut    bool // by the limit or the window
}

func (m *localModel) generate(ctx context.Context, prompt []int32, g generation) (generated, error) {
	var reply generated
	var text strings.Builder
	request := llmRequest{prompt: prompt, maxTokens: g.limit, sampling: m.sampling, raw: g.raw}
	m.sampling.seed++
	if g.cache {
		request.keep = len(prompt)
	}
	if g.allow != nil {
		request.allow = func(token int32, stop bool) bool { return g.allow(text.String(), string(m.model.piece(token)), stop) }
	}
	began := time.Now()
	request.progress = func(done, total int) {
		if done < total && time.Since(began) > 300*time.Millisecond {
			m.console.setStatus(fmt.Sprintf("reading %s %d of %d tokens", progressBar(int64(done), int64(total)), done, total))
		}
	}
	defer m.console.setStatus("")
	request.emit = func(token int32) bool {
		piece := m.model.piece(token)
		if g.ends != nil && g.ends(text.String(), string(piece)) {
			return false
		}
		if g.show != nil {
			_, _ = g.show.Write(piece) // the console keeps the error
		}
		text.Write(piece)
		reply.tokens = append(reply.tokens, token)
		return true
	}
	result, err := m.runner.generate(ctx, request)
	m.spent.prompt += result.prompt
	m.spent.cached += result.cached
	m.spent.generated += result.generated
	m.spent.prefill += result.prefill
	m.spent.decode += result.decode
	reply.text, reply.cut = text.String(), !result.stopped && len(reply.tokens) >= min(g.limit, m.window-len(prompt))
	return reply, err
}

func (m *localModel) reportStats() {
	if s := m.spent; m.options.stats {
		rate := func(tokens int, took time.Duration) float64 { return float64(tokens) / max(took.Seconds(), 1e-9) }
		m.console.notify("stats: load=%.2fs prompt=%d cached=%d prefill=%.1f generated=%d decode=%.1f",
			m.loadTime.Seconds(), s.prompt, s.cached, rate(s.prompt-s.cached, s.prefill), s.generated, rate(s.generated, s.decode))
	}
	m.spent = llmResult{}
}

// exactOutput passes bytes to stdout as they are, with no newline added after them.
type exactOutput struct{ *console }

func (o exactOutput) Write(data []byte) (int, error) {
	o.printExact(string(data))
	return len(data), nil
}

func (m *localModel) completeRaw(text string) error {
	prompt := m.model.encodeRaw(text)
	if len(prompt) >= m.window {
		return tooLongError{len(prompt), m.window - 1, m.window}
	}
	m.sampling.repeatPenalty = 1
	_, err := m.generate(m.console.ctx, prompt, generation{raw: true, limit: cmp.Or(m.options.maxTokens, m.window), show: exactOutput{m.console}})
	m.reportStats()
	return err
}

func progressBar(done, total int64) string {
	const width = 20
	filled := int(min(width, width*done/max(total, 1)))
	return "[" + strings.Repeat("#", filled) + strings.Repeat("-", width-filled) + "]"
}
