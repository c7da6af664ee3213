// Working out the commands of a hand-off: the seed, which sends the prompt; the command that resumes
// exactly that conversation; and the direct launch, which can replace both.

package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// agentCommands are the planning commands in force. All but planning may be nil.
type agentCommands struct{ planning, resume, interactive command }

func configuredCommands(c config) (commands agentCommands, err error) {
	parse := func(s setting) command {
		if s.text == "" || err != nil {
			return nil
		}
		words, problem := parseCommand(s.text)
		for _, word := range words {
			if mark := nearestName(word.text, []string{promptMark, sessionMark}); mark != "" && word.text[0] == '{' &&
				!strings.Contains(word.text, mark) {
				problem = fmt.Errorf("%s is not a placeholder; write %s", word.text, mark)
			}
		}
		if problem != nil {
			err = errorAt(c.file, s.line, "%w", problem)
		}
		return words
	}
	commands = agentCommands{planning: parse(c.planning)}
	if _, embedded := commands.embeddedFlags(); !embedded {
		commands.resume, commands.interactive = parse(c.planningContinue), parse(c.planningInteractive)
	}
	return commands, err
}

// embeddedFlags returns what follows "decree ai", if planning starts with that.
func (c agentCommands) embeddedFlags() (flags []string, embedded bool) {
	if len(c.planning) < 2 || programName(c.planning[0].text) != "decree" || c.planning[1].text != "ai" {
		return nil, false
	}
	rest, _ := agentCall{flags: c.planning[1:]}.withoutPrompt()
	for _, word := range rest.flags[1:] {
		flags = append(flags, word.text)
	}
	return flags, true
}

type handoff struct {
	project *project
	agentCommands
	prompt, session string
	readEvent       func([]byte) agentEvent // set when the seed's output gives the session id
	dryRun          bool                    // write no prompt file
}

func newHandoff(p *project, commands agentCommands, prompt string) *handoff {
	return &handoff{project: p, agentCommands: commands, prompt: prompt, session: newSessionID()}
}

// pinned returns the seed and continue commands tied to one session id. Commands
// of other programs, and those that already name a conversation, stay as written.
func (h *handoff) pinned() (seed, resume command) {
	first, second := h.planning.call(), h.resume.call()
	if first.agent == nil {
		return h.planning, h.resume
	}
	if _, continues, _ := first.take(first.latest); continues != nil {
		return h.planning, h.resume
	}
	if !h.resume.holds(sessionMark) {
		rest, latest, values := second.take(first.latest)
		if second.agent != first.agent || latest == nil || len(values) > 0 && values[0] != "latest" {
			return h.planning, h.resume
		}
		second = rest.with(first.bySession)
	}
	_, chosen, _ := agentCall{flags: slices.Concat(first.flags, second.flags)}.take(first.sandbox)
	if second.agent == first.agent && first.writable != "" && chosen == nil {
		second = second.with(first.writable)
	}
	if _, _, ids := first.take("--session-id="); ids == nil {
		first, _, _ = first.take("--json --format=")
		first, h.readEvent = first.with(first.newSession), first.readEvent
	} else if ids[0] != sessionMark {
		h.session = ids[0]
	}
	return first.command(), second.command()
}

// seedRun gives the prompt as an argument where the command asks for that and it fits.
func (h *handoff) seedRun(seed command) (run oneShot, err error) {
	run.readEvent = h.readEvent
	call := seed.call()
	rest, text := call.withoutPrompt()
	byStdin := call.agent != nil && !rest.command().holds(promptMark) &&
		(call.stdinOnly || !fitsInArguments(seed.arguments(h.prompt, h.session)))
	if byStdin || !seed.holds(promptMark) {
		seed, run.input = rest.command(), strings.ReplaceAll(text, promptMark, h.prompt)
	}
	run.arguments, err = h.arguments(seed)
	return run, err
}

// directLaunch opens the agent with the prompt as its first message. For an
// unknown program, that message is returned separately, to be piped to it.
func (h *handoff) directLaunch() (launch command, piped string) {
	call, text := h.planning.call().withoutPrompt()
	switch {
	case h.interactive.holds(promptMark):
		return h.interactive, ""
	case h.interactive != nil:
		return h.interactive, h.prompt
	case call.agent == nil:
		return call.command(), strings.ReplaceAll(text, promptMark, h.prompt)
	}
	call, _, _ = call.take(call.oneShot)
	launch = call.alone().command()
	for _, word := range mustParseCommand(call.direct) {
		launch = append(launch, literalWord(strings.ReplaceAll(word.text, promptMark, text)))
	}
	return launch, ""
}

// arguments fills in a command. A prompt that no argument can carry goes into a file.
func (h *handoff) arguments(c command) ([]string, error) {
	arguments := c.arguments(h.prompt, h.session)
	if !c.holds(promptMark) || fitsInArguments(arguments) {
		return arguments, nil
	}
	name := fmt.Sprintf("prompt-%.6x.md", sha256.Sum256([]byte(h.prompt)))
	path, call := sessionsDir+"/"+name, c.call()
	outside := call.agent != nil && call.addFolder != ""
	if !h.dryRun {
		h.project.removeLeftovers()
		var failure error
		if !outside {
			failure = h.project.writePrivate(name, h.prompt, true)
		}
		if outside || failure != nil {
			_, temporary, err := writeTemporary(name, h.prompt)
			if err != nil {
				return nil, fmt.Errorf("the prompt does not fit in an argument, and cannot be put in a file: %w", err)
			}
			path = temporary
		}
	}
	if outside {
		call.flags = slices.Concat(call.flags, command{literalWord(call.addFolder + filepath.Dir(path))})
	}
	return call.command().arguments("Read the whole of the file "+path+" and follow it as your instructions.",
		h.session), nil
}

// writeTemporary makes a private folder that holds one file.
func writeTemporary(name, text string) (folder, path string, err error) {
	folder, err = os.MkdirTemp("", "decree")
	if err != nil {
		return "", "", err
	}
	path = filepath.Join(folder, name)
	return folder, path, os.WriteFile(path, []byte(text), 0o600)
}

// open replaces decree with the command. If a message must be piped to it, decree runs it and waits.
func (h *handoff) open(ctx context.Context, launch command, piped string, stdin *os.File) error {
	arguments, err := h.arguments(launch)
	switch {
	case err != nil:
		return err
	case piped != "":
		return runAttached(ctx, arguments, stdin, piped)
	}
	return becomeProgram(ctx, arguments, stdin)
}

// describe writes arguments as a shell command, with the marks in place of what varies.
func (h *handoff) describe(arguments []string, stdin string) string {
	marks := strings.NewReplacer(h.prompt, promptMark, h.session, sessionMark)
	words := make([]string, len(arguments))
	for i, argument := range arguments {
		words[i] = shellQuote(marks.Replace(argument))
	}
	if stdin != "" {
		words = append(words, "# with {prompt} on stdin")
	}
	return strings.Join(words, " ")
}
