// What a builder must know of a project: its own commands, and its instructions. decree runs none of the commands.

package main

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
)

type projectCommand struct {
	purpose string // build, test or lint
	text    string // to type in the root
}

var commandPurposes = []string{"build", "test", "lint"}

// commandSigns gives the commands that a file implies, by purpose, if it holds the sign. The first row wins.
var commandSigns = []struct{ file, sign, build, test, lint string }{
	{file: "Makefile", sign: "\nbuild:", build: "make build"},
	{file: "Makefile", sign: "\nall:", build: "make all"},
	{file: "Makefile", sign: "\ntest:", test: "make test"},
	{file: "Makefile", sign: "\nlint:", lint: "make lint"},
	{file: "Makefile", sign: "\ncheck:", test: "make check"},
	{file: "justfile", sign: "\nbuild:", build: "just build"},
	{file: "justfile", sign: "\ntest:", test: "just test"},
	{file: "justfile", sign: "\nlint:", lint: "just lint"},
	{file: ".golangci.yml", lint: "golangci-lint run"},
	{file: ".golangci.yaml", lint: "golangci-lint run"},
	{file: "go.mod", build: "go build ./...", test: "go test ./...", lint: "go vet ./..."},
	{file: "Cargo.toml", sign: "\n[workspace]", test: "cargo test --workspace"},
	{file: "Cargo.toml", build: "cargo build", test: "cargo test", lint: "cargo clippy"},
	{file: "pyproject.toml", sign: "pytest", test: "pytest"},
	{file: "pyproject.toml", sign: "[tool.ruff", lint: "ruff check"},
	{file: "pytest.ini", test: "pytest"},
	{file: "tox.ini", sign: "[testenv", test: "tox"},
	{file: ".pre-commit-config.yaml", lint: "pre-commit run --all-files"},
	{file: "gradlew", build: "./gradlew build", test: "./gradlew test"},
	{file: "pom.xml", build: "mvn package", test: "mvn test"},
	{file: "Makefile.am", build: "make"},
}

// commands returns at most one for each purpose. Those of the package that decree was started in come first.
func (t *codeTree) commands() []projectCommand {
	var found []projectCommand
	if t.packageDir != "" {
		for _, command := range t.commandsIn(t.packageDir) {
			command.text = "cd " + shellQuote("./"+t.packageDir) + " && " + command.text
			found = append(found, command)
		}
	}
	found = slices.Concat(found, t.commandsIn(""), t.commandsOfCI())
	var chosen []projectCommand
	for _, purpose := range commandPurposes {
		i := slices.IndexFunc(found, func(c projectCommand) bool { return c.purpose == purpose && c.text != "" })
		if i >= 0 {
			chosen = append(chosen, found[i])
		}
	}
	return chosen
}

func (t *codeTree) commandsLine() string {
	var commands []string
	for _, command := range t.commands() {
		commands = append(commands, command.purpose+" with `"+command.text+"`")
	}
	return listLine("Commands", commands)
}

// commandsIn lists what the manifests of one folder offer, the likeliest first.
// package.json is last, since a project in another language may have one for a few scripts.
func (t *codeTree) commandsIn(dir string) []projectCommand {
	var found []projectCommand
	for _, row := range commandSigns {
		text, err := t.read(dir + row.file)
		if err != nil || !strings.Contains("\n"+text, row.sign) {
			continue
		}
		for i, command := range []string{row.build, row.test, row.lint} {
			if command != "" {
				found = append(found, projectCommand{purpose: commandPurposes[i], text: command})
			}
		}
	}
	var manifest struct{ Scripts map[string]string }
	text, _ := t.read(dir + "package.json")
	_ = json.Unmarshal([]byte(text), &manifest) // a missing or broken manifest has no scripts
	for _, purpose := range commandPurposes {
		script := manifest.Scripts[purpose]
		if script != "" && !strings.Contains(script, "no test specified") {
			found = append(found, projectCommand{purpose: purpose, text: t.scriptRunner() + " run " + purpose})
		}
	}
	return found
}

// scriptRunner tells Node's package managers apart by their lock files.
func (t *codeTree) scriptRunner() string {
	for _, lock := range []string{"pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"} {
		if t.project.exists(t.packageDir+lock) || t.project.exists(lock) {
			return leadingRun(lock, isAlphanumeric)
		}
	}
	return "npm"
}

// commandsOfCI lists the plain one-line steps of GitHub workflows that name a purpose, the shortest first.
func (t *codeTree) commandsOfCI() []projectCommand {
	const longest = 80
	settingUp := strings.Fields("install add cd mkdir rm cp mv echo docker git doc docs")
	var found []projectCommand
	for _, file := range t.files {
		if !strings.HasPrefix(file.path, ".github/workflows/") {
			continue
		}
		text, _ := t.read(file.path) // one that cannot be read offers nothing
		for line := range strings.Lines(text) {
			step, isStep := strings.CutPrefix(strings.TrimLeft(line, " -"), "run:")
			step = strings.TrimSpace(step)
			words := alphanumericRuns(step)
			isPlain := len(step) <= longest && isPlainName(step) && !strings.ContainsAny(step, "$`|;&<>#\\'\"")
			setsUp := slices.ContainsFunc(words, func(word string) bool { return slices.Contains(settingUp, word) })
			if !isStep || !isPlain || setsUp {
				continue
			}
			for _, purpose := range commandPurposes {
				if slices.Contains(words, purpose) || slices.Contains(words, "py"+purpose) {
					found = append(found, projectCommand{purpose: purpose, text: step})
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b projectCommand) int { return cmp.Compare(len(a.text), len(b.text)) })
	return found
}

type instructionFile struct{ path, text string }

// isForContributors marks a guide that is mostly about pull requests. It comes last, and gets less room.
func (f instructionFile) isForContributors() bool {
	return hasPrefixFold(path.Base(f.path), "contributing")
}

// instructionTexts reads AGENTS.md and its kin, and leaves out copies.
func (t *codeTree) instructionTexts() []instructionFile {
	var first, last []instructionFile
	seen := map[string]bool{"": true}
	for _, name := range t.instructions {
		text, _ := t.read(name) // one that cannot be read says nothing
		file := instructionFile{path: name, text: strings.TrimSpace(text)}
		switch {
		case seen[file.text]:
		case file.isForContributors():
			last = append(last, file)
		default:
			first = append(first, file)
		}
		seen[file.text] = true
	}
	return append(first, last...)
}

// projectName is what the manifest calls the project, in small letters, or "". A folder's name differs between clones.
func (t *codeTree) projectName() string {
	for _, manifest := range []string{"go.mod", "Cargo.toml", "pyproject.toml", "setup.cfg", "package.json"} {
		text, _ := t.read(manifest) // a missing one has no name
		for line := range strings.Lines(strings.ToLower(text)) {
			words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n\"'=:,{}", r) })
			if len(words) >= 2 && (words[0] == "name" || words[0] == "module") {
				return path.Base(strings.TrimSuffix(strings.TrimRight(words[1], "0123456789"), "/v")) // a/shop/v2
			}
		}
	}
	return ""
}
