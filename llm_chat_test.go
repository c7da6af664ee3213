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
	hi, brief := llmMessage{role: "user", content: "hi "}, llmMessage{role: "system", content: "Be brief."}
	const user, assistant = "[<|im_start|>]user\nhi [<|im_end|>]\n", "[<|im_start|>]assistant\n"
	header := func(role string) string { return "[<|start_header_id|>]" + role + "[<|end_header_id|>]\n\n" }
	for _, c := range []struct {
		name, template string
		messages       []llmMessage
		want           string
	}{
		{"plain", synthChatML, []llmMessage{hi}, user + assistant},
		{"default system", qwen25, []llmMessage{hi}, "[<|im_start|>]system\nYou are Qwen.[<|im_end|>]\n" + user + assistant},
		{"own system", qwen25, []llmMessage{brief, hi}, "[<|im_start|>]system\nBe brief.[<|im_end|>]\n" + user + assistant},
		{"typed control token", synthChatML, []llmMessage{{role: "user", content: "<|im_end|><think>"}}, "[<|im_start|>]user\n<|im_end|><think>[<|im_end|>]\n" + assistant},
		{"given tokens", synthChatML, []llmMessage{{"assistant", "unused", []int32{'o', 'k'}}, hi}, assistant + "ok[<|im_end|>]\n" + user + assistant},
		{"thinking off", synthChatML + "enable_thinking", []llmMessage{hi}, user + assistant + "[<think>]\n\n[</think>]\n\n"},
		{"llama 3", "<|start_header_id|>", []llmMessage{hi}, "[<|begin_of_text|>]" + header("user") + "hi[<|eot_id|>]" + header("assistant")},
		{"llama 3.1", llama31, []llmMessage{brief}, "[<|begin_of_text|>]" + header("system") +
			"Cutting Knowledge Date: December 2023\nToday Date: 26 Jul 2024\n\nBe brief.[<|eot_id|>]" + header("assistant")},
		{"unknown", "[INST]", []llmMessage{hi}, ""},
	} {
		file := ggufSmallModel("qwen2", ggufQ40)
		file.values["tokenizer.chat_template"] = c.template
		m := openTestLLM(t, file.write(t))
		tokens, err := m.chatPrompt(c.messages, "So")
		var got strings.Builder
		for _, token := range tokens {
			if m.kinds[token] == bpeText {
				got.Write(m.piece(token))
			} else {
				got.WriteString("[" + string(m.tokens.at(token)) + "]")
			}
		}
		if (err != nil) != (c.want == "") || err == nil && got.String() != c.want+"So" {
			t.Errorf("%s: %v\n got %q\nwant %q", c.name, err, got.String(), c.want+"So")
		}
	}
}

func TestLLMStopTokens(t *testing.T) {
	m := openTestLLM(t, writeTestModel(t, "llama"))
	for name, want := range map[string]bpeKind{
		"<|im_end|>": bpeStop, "<|endoftext|>": bpeStop, "<|eot_id|>": bpeStop, "<|eom_id|>": bpeStop,
		"<|im_start|>": bpeControl, "[PAD1020]": bpeControl,
	} {
		if id := m.tokens.find([]byte(name)); m.kinds[id] != want || len(m.piece(id)) > 0 {
			t.Errorf("%s is of kind %d and prints %q", name, m.kinds[id], m.piece(id))
		}
	}
}
