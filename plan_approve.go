// The end of a hosted conversation: checking the draft, showing it, and getting a yes.

package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// prepareDraft keeps a draft that passes the check. A faulty one goes back to an agent;
// the embedded model, which could not mend it, drafts afresh.
func (h *host) prepareDraft() error {
	s := h.session
	text, err := h.ai.draft()
	if err != nil {
		return err
	}
	clean := withoutSecrets(text, s.answers)
	var faults []string
	if drafts := parseDrafts(s.output, clean); len(drafts) == 0 {
		faults = append(faults, "the reply holds no question, and no file in the template's format; give each file in a ````markdown fence of its own")
	} else {
		for _, f := range h.project.checkFiles(s.output, h.project.nameFiles(h.template, drafts)) {
			if f.isError() {
				faults = append(faults, f.String())
			}
		}
	}
	if faults == nil {
		if clean != text {
			h.console.notify("decree: a secret from your answers was in the result, and is now REDACTED")
		}
		s.draft = clean
		s.saveOrWarn()
		return nil
	}
	if h.repairs++; h.repairs > maxRepairs {
		return fmt.Errorf("the result is still invalid after %d more tries: %s", maxRepairs, strings.Join(faults[:min(len(faults), 3)], "; "))
	}
	h.console.notify("decree: asking again, since the result is invalid: %s", faults[0])
	if !h.embedded {
		s.add("user", "decree cannot use that result:\n- "+strings.Join(faults[:min(len(faults), 20)], "\n- ")+"\nReply with the whole result, corrected, and nothing else.")
	}
	return nil
}

// write is /write.
func (h *host) write() (bool, error) {
	s := h.session
	if len(s.history) == 0 {
		h.console.notify("There is no plan yet. Say what you want to plan.")
		return false, nil
	}
	h.repairs, s.written = 0, ""
	for s.draft == "" && s.last().role == "assistant" {
		if err := h.prepareDraft(); err != nil {
			return false, err
		}
	}
	return h.advance()
}

// mustAskToReplace reports whether a progress file is in the way. With no terminal, that is also an error.
func (h *host) mustAskToReplace() (bool, error) {
	name, exists := h.project.progressPath()
	ask := exists && h.session.output == outputProgress && !h.options.forced
	if ask && !h.console.interactive() {
		return true, errorAt(name, 0, "exists, and there is no terminal to ask in; move it, or replace it with --force")
	}
	return ask, nil
}

// approve shows the draft, and writes it on a yes.
func (h *host) approve() (done bool, err error) {
	c, s, p := h.console, h.session, h.project
	drafts := parseDrafts(s.output, s.draft)
	if len(drafts) == 0 {
		return true, errorAt(sessionsDir+"/"+s.file, 0, "its draft holds no file; remove the draft key")
	}
	files := p.nameFiles(h.template, drafts)
	for _, file := range files {
		c.print("\n==> %s <==\n%s", file.name, file.text)
	}
	for _, f := range p.checkFiles(s.output, files) {
		c.notify("%s", f)
	}
	question, agreed, replace := "Write "+files[0].name+"?", h.options.model.yes, h.options.forced
	if len(files) > 1 {
		question = fmt.Sprintf("Write these %d files?", len(files))
	}
	if ask, err := h.mustAskToReplace(); ask && !files[0].exists {
		if err != nil {
			return true, err
		}
		question, agreed, replace = "Replace the existing "+files[0].name+"?", false, true
	}
	if !agreed {
		if agreed, err = c.confirm(question); errors.Is(err, io.EOF) && !c.interactive() {
			return true, errors.New("stdin ended before the files were approved; answer y, or use --yes")
		} else if err != nil {
			return true, err
		}
	}
	if !agreed {
		s.draft = ""
		c.notify("Nothing was written. Say what to change, or /exit.")
		return false, nil
	}
	names, err := p.writeDrafts(h.template, drafts, replace)
	for _, name := range names {
		c.print("wrote %s", name)
	}
	if err == nil {
		s.draft, s.written = "", strings.Join(names, ", ")
		s.saveOrWarn()
		c.notify("%s", nextStep(s.output, names))
	}
	return true, err
}

// isApproval holds for a message that says yes and nothing more. "Yes, but..." is a revision.
func isApproval(message string) bool {
	const assent = "y yes yep yeah ok okay sure good great fine perfect lgtm approve approved proceed go write ja oui sí si sim да 好 好的 可以 はい"
	const filler = "looks sounds that it is s this the plan all ahead please thanks them files to me for i"
	approves := false
	for word := range strings.FieldsFuncSeq(strings.ToLower(message), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) && r != '?' }) {
		if slices.Contains(strings.Fields(assent), word) {
			approves = true
		} else if !slices.Contains(strings.Fields(filler), word) {
			return false
		}
	}
	return approves
}
