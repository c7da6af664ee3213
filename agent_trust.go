// What a project can make decree or an agent run, and the record of what the user has agreed to.
// It fails safe: a command or a setting needs a yes unless it is known to start nothing.

package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// trustItem is one thing that needs the user's yes: a command, or a file or folder of an agent's settings.
type trustItem struct {
	shown  string // one line for the question
	agreed string // what the yes covers; when this changes, the question comes again
}

func (item trustItem) digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(item.agreed))) }

// trustItems lists what the commands would run on the project's word.
func trustItems(p *project, commands agentCommands) (items []trustItem) {
	var started []*agent
	for _, key := range []struct {
		name    string
		command command
		setting setting
	}{
		{name: "planning", command: commands.planning, setting: p.config.planning},
		{name: "planning_continue", command: commands.resume, setting: p.config.planningContinue},
		{name: "planning_interactive", command: commands.interactive, setting: p.config.planningInteractive},
	} {
		if key.command != nil && !key.command.isDocumented() {
			items = append(items, trustItem{agreed: "commands." + key.name + "\x00" + key.setting.text,
				shown: fmt.Sprintf("commands.%s of %s: %s", key.name, p.config.file, visible(key.setting.text))})
		}
		if known := key.command.call().agent; known != nil && !slices.Contains(started, known) {
			started = append(started, known)
		}
	}
	for _, known := range started {
		items = append(items, settingsItems(p, known)...)
	}
	return items
}

// visible escapes each character that could hide another on a terminal.
func visible(text string) string {
	quoted := fmt.Sprintf("%q", text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

// isDocumented reports whether a command is a known agent, by its bare name, with only the words that decree
// itself would use and a choice of model.
func (c command) isDocumented() bool {
	known := agentNamed(c[0].text)
	if known == nil || c.needsShell() {
		return false
	}
	rest, models := agentCall{flags: c[1:]}.takeEach(known.modelFlags)
	if slices.ContainsFunc(models, func(flag takenFlag) bool { return !isModelName(flag.value) }) {
		return false
	}
	usual := strings.Fields(strings.Join([]string{promptMark, known.seed, known.resume, known.direct,
		known.promptFlags, known.synonyms, known.newSession, known.bySession}, " "))
	return !slices.ContainsFunc(rest.flags, func(w commandWord) bool { return !slices.Contains(usual, w.text) })
}

func isModelName(name string) bool {
	isNameByte := func(c byte) bool { return isKeyByte(c) || strings.IndexByte(".:/@[]", c) >= 0 }
	return name != "" && isAlphanumeric(name[0]) && leadingRun(name, isNameByte) == name
}

const trustDir = decreeDir + "/trusted" // in the home folder

// trustRecord is the file that holds a project's root, and then the digest of each item that the user agreed to.
type trustRecord struct {
	root string
	path string // "" where there is no safe place for it
}

func trustRecordOf(p *project) trustRecord {
	record := trustRecord{root: p.root}
	home := homeProject(nil)
	if home == nil || !filepath.IsAbs(home.root) {
		return record
	}
	// A record inside the project, or its repository, may have come with it.
	folder := withoutLinks(home.root)
	for _, top := range []string{p.root, repositoryAround(p.root)} {
		if way, err := filepath.Rel(top, folder); err == nil && filepath.IsLocal(way) {
			return record
		}
	}
	record.path = home.path(fmt.Sprintf("%s/%.16x", trustDir, sha256.Sum256([]byte(p.root))))
	return record
}

// lacks returns the items that the user has yet to agree to.
func (r trustRecord) lacks(items []trustItem) []trustItem {
	text, _ := readText(r.path, r.path, maxConfigSize) // a record that cannot be read agrees to nothing
	digests := splitLines(text)
	return slices.DeleteFunc(slices.Clone(items),
		func(item trustItem) bool { return slices.Contains(digests, item.digest()) })
}

func (r trustRecord) add(items []trustItem) error {
	if r.path == "" {
		return errors.New("there is no home folder outside the project")
	}
	if err := os.MkdirAll(filepath.Dir(r.path), 0o700); err != nil {
		return err
	}
	text := ""
	if _, err := os.Stat(r.path); errors.Is(err, fs.ErrNotExist) {
		text = visible(r.root) + "\n"
	}
	for _, item := range items {
		text += item.digest() + "\n"
	}
	return appendToFile(r.path, text, 0o600)
}
