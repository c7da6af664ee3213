package main

import (
	"strings"
	"testing"
)

func TestConfigSharedWithAnExecutor(t *testing.T) {
	text := "commands:\n  Planning:\u00a0decree\u00a0ai\n  planning_continue:\n  router: decree ai\nmax_retries: 3\nmax_depth: 10\nnotebook_support: false\n" +
		"ai: {n_gpu_layers: 0, context_size: 4096, model_path: 'C:\\models\\m.gguf'}\nhooks: [a, {b: c}]\n"
	c, err := parseConfig("c", text, func(problem error) { t.Error(problem) })
	must(t, err)
	wantEqual(t, []any{c.planning, c.planningContinue.text, c.window(), c.modelPath.text}, []any{setting{text: "decree ai", line: 2}, "", 4096, `C:\models\m.gguf`})
}

func TestConfigProblems(t *testing.T) {
	for text, want := range map[string]string{
		"planning: x":                         "did you mean commands.planning?",
		"comands:\n  planning: x":             "did you mean commands?",
		"ai:\n  context-size: 1":              "did you mean ai.context_size?",
		"specs_dir: ../specs":                 "c:1: specs_dir is",
		"specs_dir: 'C:\\specs'":              "c:1: specs_dir is",
		"specs_dir: .git/hooks":               "c:1: specs_dir is",
		"commands: claude":                    `c:1: expected "key: value"`,
		"commands:\n  planning: [claude, -p]": "c:2: commands.planning must be text",
		"ai:\n  context_size: -1":             "c:2: ai.context_size",
		"ai:\n  model_path: \"C:\\temp\\a\"":  "c:2: the path",
	} {
		var problem error
		if _, err := parseConfig("c", text, func(warning error) { problem = warning }); err != nil {
			problem = err
		}
		if problem == nil || !strings.Contains(problem.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, problem, want)
		}
	}
}
