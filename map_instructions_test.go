package main

import (
	"strings"
	"testing"
)

func commandsText(tree *codeTree) string {
	var parts []string
	for _, command := range tree.commands() {
		parts = append(parts, command.purpose+": "+command.text)
	}
	return strings.Join(parts, "; ")
}

func TestProjectCommands(t *testing.T) {
	const workflow = ".github/workflows/ci.yml"
	for want, files := range map[string]map[string]string{
		"": {"Makefile": "contest:\n", "package.json": `{"build": {}, "scripts": {"test": "echo no test specified"}}`},
		"build: go build ./...; test: make test; lint: go vet ./...": {"go.mod": "", "Makefile": "test: all\r\n"},
		"test: pnpm run test": {"package.json": `{"scripts": {"test": "vitest"}}`, "pnpm-lock.yaml": ""},
		"test: tox":           {"package.json": `{"scripts": {"test": "karma"}}`, "tox.ini": "[testenv]", "a.py": ""},
		"lint: npm run lint":  {"package.json": "\uFEFF" + `{"scripts": {"lint": "eslint"}}`},
		"test: pytest":        {"pyproject.toml": "[tool.pytest]\n", "Makefile": "lint:\n", decreeIgnore: "Makefile"},
		"test: mix test --cover": {workflow: "steps:\n- run: pip install pytest\n- run: mix test $ONE\n" +
			"- run: up latest\n- run: mix test --only slow\n- run: mix test --cover\n- run: |\n    lint\n"},
	} {
		wantEqual(t, commandsText(treeWith(t, files)), want)
	}
}

func TestCommandsOfAPackageComeFirst(t *testing.T) {
	p := projectWith(t, map[string]string{
		"Makefile": "test:\nlint:\n", "yarn.lock": "", "my app/package.json": `{"scripts": {"test": "jest"}}`,
	})
	p.here = p.path("my app")
	wantEqual(t, commandsText(scanTree(t.Context(), p)), "test: cd './my app/' && yarn run test; lint: make lint")
}

func TestInstructionTexts(t *testing.T) {
	tree := treeWith(t, map[string]string{
		"AGENTS.md": "Use tabs.\nkey " + madeUpKey("ghp"+"_", 36), "CLAUDE.md": "Use tabs.\n", "GEMINI.md": "",
		"CONTRIBUTING.md": "Be kind.", ".github/copilot-instructions.md": "Test first.",
	})
	wantEqual(t, tree.instructionTexts(), []instructionFile{
		{path: "AGENTS.md", text: "Use tabs."}, {path: ".github/copilot-instructions.md", text: "Test first."},
		{path: "CONTRIBUTING.md", text: "Be kind."},
	})
}
