// Drafting files with the embedded model: one for each line of the plan, a section at a time.

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (e *embeddedPlanner) draft() (string, error) {
	s := e.chat.session
	plans, items := e.plans(), []string{"the change that the user asked for"}
	if len(plans) > 0 {
		items = plans[len(plans)-1]
	}
	wasSplit := slices.ContainsFunc(plans, func(plan []string) bool { return len(plan) > 1 })
	ctx, release := e.stoppable()
	defer release()
	defer e.chat.reportStats()
	form, unit := templateForm(e.template), unitOf(s.output)
	if s.output == outputProgress {
		e.console.notify("Drafting %s", progressFile)
		d := drafter{ctx: ctx, chat: e.chat, preface: e.wishes() + "Now write the progress file for your plan, part by part."}
		return d.fillForm(form, items)
	}
	var files strings.Builder
	for i, item := range items {
		e.console.notify("Drafting %s %d of %d: %s", unit, i+1, len(items), itemTitle(item))
		d := drafter{ctx: ctx, chat: e.chat, preface: e.wishes() + "Now write the " + unit + " for all of that, part by part."}
		if wasSplit {
			d.preface = e.wishes() + fmt.Sprintf("Now write only %s %d of your plan, part by part: %s", unit, i+1, item)
		}
		form[0] = []string{"# " + itemTitle(item)}
		text, err := d.fillForm(form, nil)
		if err != nil {
			return "", err
		}
		// With frontmatter and a fence, no title or sentence can make it look like a remark.
		files.WriteString("````markdown\n---\nroutine:\n---\n" + text + "````\n")
	}
	return files.String(), nil
}

// wishes repeats what the user has said, latest last, since a plan's line leaves out details.
func (e *embeddedPlanner) wishes() string {
	text := ""
	for _, message := range slices.Backward(e.chat.session.userMessages()) {
		if len(text)+len(message) <= min(longestRepeat, e.chat.window/8) {
			text = message + "\n" + text
		}
	}
	if text == "" {
		return ""
	}
	return "I asked for this, and every detail counts:\n" + text + "\n"
}

// itemTitle is the part of a plan's line before its description.
func itemTitle(item string) string {
	const longest = 100
	for {
		label, rest, found := strings.Cut(item, ":")
		if !found || !hasWord(rest) || indexFold([]string{"", "title", "spec", "task", "phase", "step"}, strings.TrimRight(label, " 0123456789")) < 0 {
			break
		}
		item = rest
	}
	for _, separator := range []string{": ", "：", " - ", ". ", "。"} {
		if title, _, _ := strings.Cut(item, separator); hasWord(title) {
			item = title
		}
	}
	lines := wrap(strings.Trim(strings.Map(withoutBrackets, item), ` .:"#`), longest, 2)
	return cmp.Or(append(lines, "")[0], "Untitled")
}

func withoutBrackets(r rune) rune {
	if strings.ContainsRune("<>{}", r) {
		return -1
	}
	return r
}

// fillForm writes one file. Each section is a turn of its own, since a small model
// follows the instruction that it read last far better than one at the top.
func (d *drafter) fillForm(form [][]string, phases []string) (string, error) {
	var file strings.Builder
	for _, section := range form {
		parts := [][]string{section}
		if section[0] == "## "+tasksSection && phases != nil {
			parts = [][]string{section[:1]}
			for i, phase := range phases {
				parts = append(parts, []string{fmt.Sprintf("### Phase %d: %s", i+1, strings.ReplaceAll(itemTitle(phase), "`", "")), section[1]})
			}
		}
		for _, part := range parts {
			if err := d.fillSection(part); err != nil {
				return "", err
			}
			file.WriteString(d.text + "\n")
		}
	}
	return file.String(), nil
}

func (d *drafter) fillSection(lines []string) error {
	if d.text = ""; !slices.ContainsFunc(lines, hasBlank) {
		d.text = strings.Join(lines, "\n\n") + "\n"
		return nil
	}
	instruction := "Fill in these blanks. Be specific, use my exact names and numbers, and do not repeat yourself.\n\n" + strings.Join(lines, "\n")
	if len(d.turns) == 0 {
		instruction = d.preface + "\n" + instruction
	}
	d.turns = append(d.turns, llmMessage{role: "user", content: instruction})
	for i, line := range lines {
		least, most := 1, 1
		if isListLine(line) && (i+1 == len(lines) || !isListLine(lines[i+1])) && (i == 0 || !isListLine(lines[i-1])) {
			least, most = 2, 4 // a list of one item stands for several
		}
		if err := d.fillLines(line, least, most); err != nil {
			return err
		}
	}
	d.turns = append(d.turns, llmMessage{role: "assistant", content: strings.TrimSpace(d.text)})
	return nil
}
