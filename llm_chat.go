// Chat formats: ChatML (Qwen, SmolLM) and Llama 3's headers. The file's Jinja
// template is not run; it is only searched for which format it writes, and for
// the system text that it would add.

package main

import (
	"errors"
	"strings"
)

type llmMessage struct {
	role, content string
	// tokens, if set, are the content as the model generated it. Encoding the text
	// again could split it differently, and the KV cache would be lost from there.
	tokens []int32
}

// A turn is open, the role, afterRole, gap, the content, and close.
type llmChatFormat struct {
	begin, open, afterRole, close []int32
	gap                           string
	replyPrefix                   []int32 // starts each of the assistant's turns
	defaultSystem, systemPrefix   string
	trim                          bool
}

// special returns the tokens of those names, or nil if one is missing.
func (t *bpeTokenizer) special(names ...string) []int32 {
	var ids []int32
	for _, name := range names {
		id := t.tokens.find([]byte(name))
		if id < 0 {
			return nil
		}
		if t.kinds[id] == bpeText { // mislabelled by a converter, and text must not reach it
			t.kinds[id] = bpeControl
		}
		ids = append(ids, id)
	}
	return ids
}

// llmTemplateText returns the first plain text that a template has between two marks.
func llmTemplateText(template, before, after string) string {
	for _, part := range strings.Split(template, before)[1:] {
		if text, _, found := strings.Cut(part, after); found && !strings.ContainsAny(text, "{}+") {
			return text
		}
	}
	return ""
}

// detectChatFormat returns the zero format for a template that it does not know.
func (t *bpeTokenizer) detectChatFormat(template string) llmChatFormat {
	template = strings.ReplaceAll(template, `\n`, "\n")
	if strings.Contains(template, "<|im_start|>") && !strings.Contains(template, "<|im_sep|>") {
		if ids := t.special("<|im_start|>", "<|im_end|>"); ids != nil {
			format := llmChatFormat{
				open: ids[:1], gap: "\n", close: t.appendText([]int32{ids[1]}, "\n"),
				defaultSystem: llmTemplateText(template, "<|im_start|>system\n", "<|im_end|>"),
			}
			if t.bos >= 0 {
				format.begin = []int32{t.bos}
			}
			// An empty thought turns Qwen3's thinking off. Earlier turns keep theirs, to keep their KV state.
			if think := t.special("<think>", "</think>"); think != nil && strings.Contains(template, "enable_thinking") {
				format.replyPrefix = t.appendText(append(t.appendText([]int32{think[0]}, "\n\n"), think[1]), "\n\n")
			}
			return format
		}
	}
	if strings.Contains(template, "<|start_header_id|>") {
		if ids := t.special("<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"); ids != nil {
			format := llmChatFormat{begin: ids[:1], open: ids[1:2], afterRole: ids[2:3], gap: "\n\n", close: ids[3:], trim: true}
			// The template's own fallback date, since today's would spoil the prompt cache every night.
			if cutoff := llmTemplateText(template, "Cutting Knowledge Date: ", "\n"); cutoff != "" {
				format.systemPrefix = "Cutting Knowledge Date: " + cutoff + "\nToday Date: " + llmTemplateText(template, `date_string = "`, `"`) + "\n\n"
			}
			return format
		}
	}
	return llmChatFormat{}
}

// chatPrompt returns the conversation, then the opening of the assistant's turn and replyStart.
func (m *llmModel) chatPrompt(messages []llmMessage, replyStart string) ([]int32, error) {
	format := &m.chat
	if format.open == nil {
		return nil, errors.New("the model has no known chat format (supported: ChatML and Llama 3)")
	}
	tokens := append([]int32(nil), format.begin...)
	// The gap is encoded with the text after it, as it is when a template's output is tokenized.
	begin := func(role, text string) {
		tokens = append(m.appendText(append(tokens, format.open...), role), format.afterRole...)
		tokens = m.appendText(tokens, format.gap+text)
	}
	beginReply := func() {
		begin("assistant", "")
		tokens = append(tokens, format.replyPrefix...)
	}
	if (len(messages) == 0 || messages[0].role != "system") && format.defaultSystem+format.systemPrefix != "" {
		messages = append([]llmMessage{{role: "system", content: format.defaultSystem}}, messages...)
	}
	for i, message := range messages {
		text := message.content
		if len(message.tokens) > 0 {
			text = ""
		} else if format.trim {
			text = strings.TrimSpace(text)
		}
		if i == 0 {
			text = format.systemPrefix + text
		}
		if message.role == "assistant" {
			beginReply()
			tokens = m.appendText(tokens, text)
		} else {
			begin(message.role, text)
		}
		tokens = append(append(tokens, message.tokens...), format.close...)
	}
	beginReply()
	return m.appendText(tokens, replyStart), nil
}
