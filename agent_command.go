// Commands from the config: split by POSIX quoting rules, and turned into arguments.
// {prompt} is filled in last, and only as an argument's text, never as script.

package main

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
)

const promptMark, sessionMark = "{prompt}", "{session}"

// These expand to one unsplit parameter both inside double quotes and outside them.
const promptParameter, sessionParameter = `${1+"$1"}`, `${2+"$2"}`

type commandWord struct {
	text     string // with its quotes removed
	script   string // as a shell should read it, with the space before it
	operator bool   // a pipe, a redirection or the like
	shell    bool   // it means something only to a shell
}

type command []commandWord

// parseCommand splits a line. On Windows a backslash is a path separator, and escapes only a quote.
func parseCommand(line string) (command, error) {
	var words command
	for rest := line; strings.TrimLeft(rest, " \t\n") != ""; {
		word, length, err := scanWord(rest, runtime.GOOS == "windows")
		if err != nil {
			return nil, err
		}
		rest = rest[length:]
		if word.script != "" {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return nil, errors.New("the command is empty")
	}
	words[0].shell = words[0].shell || isAssignment(words[0].text)
	return words.liftPromptOutOfScripts()
}

func mustParseCommand(line string) command {
	words, err := parseCommand(line)
	if err != nil {
		panic(err) // the line is from the table of agents
	}
	return words
}

func isAssignment(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && isYAMLWord(name) && !strings.ContainsAny(name, "-.+")
}

func scanWord(line string, windows bool) (word commandWord, length int, err error) {
	const operators = "|&;<>()\n"
	i := 0
	for ; strings.HasPrefix(line[i:], "\\\n") || i < len(line) && (line[i] == ' ' || line[i] == '\t'); i++ {
		if line[i] == '\\' {
			i++
		}
	}
	start, descriptor := i, len(leadingDigits(line[i:]))
	switch rest := line[i:]; {
	case rest == "":
		return word, i, nil
	case rest[0] == '#':
		comment, _, _ := strings.Cut(rest, "\n")
		return word, i + len(comment), nil
	case strings.IndexByte(operators, rest[0]) >= 0 ||
		descriptor < len(rest) && strings.IndexByte("<>", rest[descriptor]) >= 0:
		end := i + descriptor + 1
		return commandWord{text: line[i:end], script: line[:end], operator: true, shell: true}, end, nil
	}
	var text, script strings.Builder
	script.WriteString(line[:i])
	quote := byte(0)
	for ; i < len(line) && (quote != 0 || strings.IndexByte(" \t"+operators, line[i]) < 0); i++ {
		c, rest := line[i], line[i:]
		if mark, parameter := markAt(rest); mark != "" {
			if quote == '\'' {
				parameter = "'" + parameter + "'"
			}
			text.WriteString(mark)
			script.WriteString(parameter)
			i += len(mark) - 1
			continue
		}
		script.WriteByte(c)
		switch {
		case c == quote:
			quote = 0
		case quote == '\'':
			text.WriteByte(c)
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == '\\' && len(rest) > 1 && isEscapable(rest[1], quote, windows):
			i++
			script.WriteByte(rest[1])
			text.WriteString(strings.TrimSuffix(rest[1:2], "\n"))
		case i == start && strings.HasPrefix(rest, "~/"):
			home, err := os.UserHomeDir()
			if err != nil {
				home = "~"
			}
			text.WriteString(home)
		default:
			expands := c == '$' || c == '`' || c == '*' && quote == 0
			word.shell = word.shell || expands && !windows
			text.WriteByte(c)
		}
	}
	if quote != 0 {
		return word, 0, errors.New("the closing " + string(quote) + " is missing; add it")
	}
	word.text, word.script = text.String(), script.String()
	return word, i, nil
}

func markAt(text string) (mark, parameter string) {
	switch {
	case strings.HasPrefix(text, promptMark):
		return promptMark, promptParameter
	case strings.HasPrefix(text, sessionMark):
		return sessionMark, sessionParameter
	}
	return "", ""
}

// literalWord is one argument whose marks are still to be filled in.
func literalWord(text string) commandWord {
	quoted := "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	marks := strings.NewReplacer(promptMark, "'"+promptParameter+"'", sessionMark, "'"+sessionParameter+"'")
	return commandWord{text: text, script: " " + marks.Replace(quoted)}
}

// liftPromptOutOfScripts rewrites sh -c 'tool {prompt}', so that the prompt is a parameter and never code.
func (c command) liftPromptOutOfScripts() (command, error) {
	interpreter := ""
	for i := 0; i < len(c); i++ {
		word := c[i]
		switch name := programName(word.text); {
		case word.operator:
			interpreter = ""
		case interpreter == "" && slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh", "ash", "fish", "cmd",
			"powershell", "pwsh"}, name):
			interpreter = name
		case interpreter == "" || !word.holdsPrompt():
		case interpreter == "cmd" || interpreter == "powershell" || interpreter == "pwsh":
			return nil, errors.New(interpreter +
				" would run {prompt} as code; leave it out, and the prompt comes on stdin")
		case !strings.HasPrefix(c[i-1].text, "-") || !strings.HasSuffix(c[i-1].text, "c"):
		case interpreter == "fish" || i+1 < len(c) && !c[i+1].operator:
			return nil, errors.New(interpreter + " would run {prompt} as code; pass it as an argument after the script")
		default:
			inner, err := parseCommand(word.text)
			if err != nil {
				return nil, err
			}
			c = slices.Replace(c, i, i+1, literalWord(inner.script()), literalWord(interpreter),
				literalWord(promptMark), literalWord(sessionMark))
			i += 3
		}
	}
	return c, nil
}

func (w commandWord) holdsPrompt() bool { return strings.Contains(w.text, promptMark) }

func (c command) holds(mark string) bool {
	return slices.ContainsFunc(c, func(w commandWord) bool { return strings.Contains(w.text, mark) })
}

func (c command) needsShell() bool {
	return slices.ContainsFunc(c, func(w commandWord) bool { return w.shell })
}

func (c command) script() string {
	var script strings.Builder
	for _, word := range c {
		script.WriteString(word.script)
	}
	return strings.TrimSpace(script.String())
}

// arguments fills in the marks in one pass, so that a mark inside the prompt stays text.
func (c command) arguments(prompt, session string) []string {
	if c.needsShell() {
		if !c.holds(promptMark) {
			prompt = ""
		}
		return []string{findShell(), "-c", c.script(), "sh", prompt, session}
	}
	marks := strings.NewReplacer(promptMark, prompt, sessionMark, session)
	arguments := make([]string, len(c))
	for i, word := range c {
		arguments[i] = marks.Replace(word.text)
	}
	return arguments
}

// checkProgram returns an error if the command's program cannot be found.
func (c command) checkProgram() error {
	if call := c.call(); len(call.program) == 1 && !call.program.needsShell() && len(call.before) == 0 {
		if _, err := findProgram(call.program[0].text); err != nil {
			return err
		}
	}
	_, err := findProgram(c.arguments("", "")[0])
	return err
}

// wrappers run the command that follows their own arguments.
const wrappers = "env exec command time timeout nice nohup stdbuf caffeinate npx bunx pnpx op doppler direnv " +
	"mise aws-vault"

// call finds the agent that a command runs. With none, the call's agent is nil.
func (c command) call() agentCall {
	start, mayBeProgram, wrapped := 0, true, false
	for i, word := range c {
		switch known := agentRunBy(word.text); {
		case word.operator:
			start, mayBeProgram, wrapped = i+1, true, false
		case !mayBeProgram || isAssignment(word.text):
		case known != nil:
			end := i
			for end < len(c) && !c[end].operator {
				end++
			}
			return agentCall{agent: known, before: c[:start], program: c[start : i+1], flags: c[i+1 : end],
				after: c[end:]}
		default:
			wrapped = wrapped || slices.Contains(strings.Fields(wrappers), programName(word.text))
			mayBeProgram = wrapped
		}
	}
	return agentCall{flags: c}
}

// isEscapable reports whether a backslash escapes c. On Windows it is mostly part of a path.
func isEscapable(c, quote byte, windows bool) bool {
	return c == '"' || !windows && (quote == 0 || strings.IndexByte("$`\\\n", c) >= 0)
}
