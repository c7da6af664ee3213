// Chat formats: ChatML (Qwen, SmolLM2, SmolLM3), Llama 3's headers and Granite's
// role markers. The file's Jinja template is not run; it is only searched for which
// format it writes, and for the system text that it would add. Today's date is never
// added, so that a seed repeats a run on any day.

package main

import (
	"fmt"
	"strings"
)

type llmMessage struct {
	role, content string
	// tokens, if set, are the content as the model generated it. Encoding the text
	// again could split it differently, and the KV cache would be lost from there.
	tokens []int32
}

// An llmChatFormat writes a turn as open, the role, afterRole, gap, the content, and close.
type llmChatFormat struct {
	begin, open, afterRole, close []int32
	gap                           string
	replyPrefix                   []int32 // starts each of the assistant's turns
	defaultSystem, systemPrefix   string
	systemEnd                     string // if set, this text ends the system turn in place of close
	trim                          bool
	err                           error // why the model cannot chat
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

func detectChatFormat(t *bpeTokenizer, template string) llmChatFormat {
	template = strings.ReplaceAll(template, `\n`, "\n")
	if strings.Contains(template, "<|im_start|>") && !strings.Contains(template, "<|im_sep|>") {
		if ids := t.special("<|im_start|>", "<|im_end|>"); ids != nil {
			return chatMLFormat(t, template, ids[0], ids[1])
		}
	}
	if strings.Contains(template, "<|start_header_id|>") {
		if ids := t.special("<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"); ids != nil {
			format := llmChatFormat{begin: ids[:1], open: ids[1:2], afterRole: ids[2:3], gap: "\n\n", close: ids[3:],
				trim: true}
			if cutoff := llmTemplateText(template, "Cutting Knowledge Date: ", "\n"); cutoff != "" {
				fallbackDate := llmTemplateText(template, `date_string = "`, `"`)
				format.systemPrefix = "Cutting Knowledge Date: " + cutoff + "\nToday Date: " + fallbackDate + "\n\n"
			}
			return format
		}
	}
	if strings.Contains(template, "<|start_of_role|>") {
		if ids := t.special("<|start_of_role|>", "<|end_of_role|>", "<|end_of_text|>"); ids != nil {
			format := llmChatFormat{open: ids[:1], afterRole: ids[1:2], close: t.appendText([]int32{ids[2]}, "\n")}
			if cutoff := llmTemplateText(template, "Knowledge Cutoff Date: ", "\n"); cutoff != "" {
				format.defaultSystem = "Knowledge Cutoff Date: " + cutoff +
					"\nYou are Granite, developed by IBM. You are a helpful AI assistant."
			} else { // Granite 4
				format.defaultSystem = llmTemplateText(template, "g4_default_system_message = '", "'")
			}
			return format
		}
	}
	return llmChatFormat{err: fmt.Errorf("%w model: no known chat format (supported: ChatML, Llama 3 and Granite)",
		errUnsupported)}
}

func chatMLFormat(t *bpeTokenizer, template string, start, end int32) llmChatFormat {
	format := llmChatFormat{
		open: []int32{start}, gap: "\n", close: t.appendText([]int32{end}, "\n"),
		defaultSystem: llmTemplateText(template, "<|im_start|>system\n", "<|im_end|>"),
	}
	if t.bos >= 0 {
		format.begin = []int32{t.bos}
	}
	afterThought := "\n\n"
	// SmolLM3 has a header in its system turn, and leaves that turn open.
	if strings.Contains(template, "Reasoning Mode: ") {
		cutoff := llmTemplateText(template, "Knowledge Cutoff Date: ", "\n")
		format.systemPrefix = "## Metadata\n\nKnowledge Cutoff Date: " + cutoff +
			"\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n"
		format.defaultSystem = "You are a helpful AI assistant named SmolLM, trained by Hugging Face."
		format.systemEnd, afterThought = "\n\n", "\n"
	}
	replyOpening := strings.LastIndex(template, "add_generation_prompt")
	switch {
	case strings.Contains(template, "enable_thinking"):
		// An empty thought turns thinking off. Earlier turns keep theirs, to keep their KV state.
		if think := t.special("<think>", "</think>"); think != nil {
			format.replyPrefix = t.appendText([]int32{think[0]}, "\n\n")
			format.replyPrefix = t.appendText(append(format.replyPrefix, think[1]), afterThought)
		}
	case replyOpening >= 0 && strings.Contains(template[replyOpening:], "<think>"):
		format.err = fmt.Errorf("%w model: its thinking cannot be turned off (use its Instruct version)",
			errUnsupported)
	}
	return format
}

// chatPrompt returns the conversation, then the opening of the assistant's turn.
func chatPrompt(m *llmModel, messages []llmMessage) ([]int32, error) {
	format := &m.chat
	if format.err != nil {
		return nil, format.err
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
		switch {
		case message.role == "system" && format.systemEnd != "":
			begin(message.role, strings.TrimRight(text, " \t\r\n")+format.systemEnd)
			continue
		case message.role == "assistant":
			beginReply()
			tokens = m.appendText(tokens, text)
		default:
			begin(message.role, text)
		}
		tokens = append(append(tokens, message.tokens...), format.close...)
	}
	beginReply()
	return tokens, nil
}
