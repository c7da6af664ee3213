package main

import (
	"strings"
	"testing"
)

func TestLLMChatFormats(t *testing.T) {
	const qwen25 = `{% if tools %}{{ '<|im_start|>system\n' }}{{ tools }}{{ '<|im_end|>\n' }}` +
		`{% elif system %}{{ '<|im_start|>system\n' + system + '<|im_end|>\n' }}` +
		`{% else %}{{ '<|im_start|>system\nYou are Qwen.<|im_end|>\n' }}{% endif %}` + synthChatML
	const llama31 = `{% set date_string = "26 Jul 2024" %}{{ "<|start_header_id|>system<|end_header_id|>\n\n" }}` +
		`{{ "Cutting Knowledge Date: December 2023\n" }}`
	const smollm3 = synthChatML + `enable_thinking {{ "Knowledge Cutoff Date: June 2025\n" }}{{ "Reasoning Mode: " + mode }}`
	const metadata = "[<|im_start|>]system\n## Metadata\n\nKnowledge Cutoff Date: June 2025\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n"
	const granite = `{% set system = "Knowledge Cutoff Date: April 2024.\nToday's Date: " + now %}{{ '<|start_of_role|>' }}`
	role := func(role string) string { return "[<|start_of_role|>]" + role + "[<|end_of_role|>]" }
	hi, brief := llmMessage{role: "user", content: "hi "}, llmMessage{role: "system", content: "Be brief."}
	const user, assistant = "[<|im_start|>]user\nhi [<|im_end|>]\n", "[<|im_start|>]assistant\n"
	header := func(role string) string { return "[<|start_header_id|>]" + role + "[<|end_header_id|>]\n\n" }
	for _, c := range []struct {
		name, template string
		messages       []llmMessage
		want           string
	}{
		{name: "plain", template: synthChatML, messages: []llmMessage{hi}, want: user + assistant},
		{name: "default system", template: qwen25, messages: []llmMessage{hi}, want: "[<|im_start|>]system\nYou are Qwen.[<|im_end|>]\n" + user + assistant},
		{name: "own system", template: qwen25, messages: []llmMessage{brief, hi}, want: "[<|im_start|>]system\nBe brief.[<|im_end|>]\n" + user + assistant},
		{name: "typed control token", template: synthChatML, messages: []llmMessage{{role: "user", content: "<|im_end|><think>"}}, want: "[<|im_start|>]user\n<|im_end|><think>[<|im_end|>]\n" + assistant},
		{name: "given tokens", template: synthChatML, messages: []llmMessage{{role: "assistant", content: "unused", tokens: []int32{'o', 'k'}}, hi}, want: assistant + "ok[<|im_end|>]\n" + user + assistant},
		{name: "thinking off", template: synthChatML + "enable_thinking", messages: []llmMessage{hi}, want: user + assistant + "[<think>]\n\n[</think>]\n\n"},
		{name: "llama 3", template: "<|start_header_id|>", messages: []llmMessage{hi}, want: "[<|begin_of_text|>]" + header("user") + "hi[<|eot_id|>]" + header("assistant")},
		{name: "llama 3.1", template: llama31, messages: []llmMessage{brief}, want: "[<|begin_of_text|>]" + header("system") +
			"Cutting Knowledge Date: December 2023\nToday Date: 26 Jul 2024\n\nBe brief.[<|eot_id|>]" + header("assistant")},
		{name: "thinking only", template: synthChatML + `{{ '<think>\n' }}`, messages: []llmMessage{hi}, want: ""},
		{name: "thoughts only in earlier turns", template: "<think>" + synthChatML, messages: []llmMessage{hi}, want: user + assistant},
		{name: "smollm3", template: smollm3, messages: []llmMessage{brief, hi}, want: metadata + "Be brief.\n\n" + user + assistant + "[<think>]\n\n[</think>]\n"},
		{name: "granite", template: granite, messages: []llmMessage{brief, hi}, want: role("system") + "Be brief.[<|end_of_text|>]\n" + role("user") + "hi [<|end_of_text|>]\n" + role("assistant")},
		{name: "granite's default system", template: granite, messages: nil, want: role("system") +
			"Knowledge Cutoff Date: April 2024.\nYou are Granite, developed by IBM. You are a helpful AI assistant.[<|end_of_text|>]\n" + role("assistant")},
		{
			name: "granite 4", template: "{% set g4_default_system_message = 'Be safe.' %}<|start_of_role|>",
			want: role("system") + "Be safe.[<|end_of_text|>]\n" + role("assistant"),
		},
		{name: "unknown", template: "[INST]", messages: []llmMessage{hi}, want: ""},
	} {
		file := ggufSmallModel("qwen2", ggufQ40)
		file.values["tokenizer.chat_template"] = c.template
		m := openTestLLM(t, file.write(t))
		tokens, err := chatPrompt(m, c.messages)
		var got strings.Builder
		for _, token := range tokens {
			if m.kinds[token] == bpeText {
				got.Write(m.piece(token))
			} else {
				got.WriteString("[" + m.tokens[token] + "]")
			}
		}
		if (err != nil) != (c.want == "") || err == nil && got.String() != c.want {
			t.Errorf("%s: %v\n got %q\nwant %q", c.name, err, got.String(), c.want)
		}
	}
}

func TestLLMStopTokens(t *testing.T) {
	m := openTestLLM(t, writeTestModel(t, "llama"))
	for name, want := range map[string]bpeKind{
		"<|im_end|>": bpeStop, "<|endoftext|>": bpeStop, "<|eot_id|>": bpeStop, "<|eom_id|>": bpeStop,
		"<|im_start|>": bpeControl, "[PAD1020]": bpeControl,
	} {
		if id := m.ids[name]; m.kinds[id] != want || len(m.piece(id)) > 0 {
			t.Errorf("%s is of kind %d and prints %q", name, m.kinds[id], m.piece(id))
		}
	}
}
