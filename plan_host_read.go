// What a hosted AI is shown along the way: the code that it asks for, and the code and specs of a new subject.

package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// codeForNewSubject maps a message whose best file the conversation has yet to mention.
func (h *host) codeForNewSubject(text string) string {
	if h.planner.allowance() == 0 {
		return ""
	}
	code := h.job.codeFor(text)
	isKnown := func(m message) bool { return strings.Contains(m.content, code.files[0].Path) }
	if len(code.files) == 0 || slices.ContainsFunc(h.talk.history, isKnown) {
		return ""
	}
	const mostFiles = 4
	files := renderMapFiles(code.files[:min(len(code.files), mostFiles)], 2*mostFiles)
	return codeHeading + firstLinesWithin(files, min(h.job.mapSize/2, h.planner.allowance()))
}

// decisionsForNewSubject quotes the specs that bear on a message, and that the conversation has yet to quote.
func (h *host) decisionsForNewSubject(text string) string {
	if h.planner.allowance() == 0 {
		return ""
	}
	unquoted := slices.DeleteFunc(h.job.decisionsFor(text), func(d decision) bool {
		return slices.ContainsFunc(h.talk.history, func(m message) bool { return strings.Contains(m.content, d.heading()) })
	})
	return unquoted.render(planningAdvice, min(h.job.mapSize/2, h.planner.allowance()), nil)
}

// read answers with the code that an AI asks for, from the files that the map may read.
func (h *host) read(requests []codeRequest) error {
	const mostFiles = 6
	h.readRounds++
	if h.readRounds > maxReadRounds {
		return h.sendBack("No more code can be read. Go on with what you have.", "the AI keeps asking to read code")
	}
	requests = requests[:min(len(requests), mostFiles)]
	var note strings.Builder
	for _, request := range requests {
		place, code, err := readCodeFor(h.job, request, h.planner.allowance()/len(requests))
		if err != nil {
			h.console.notify("~ not read: %s", oneLine(err.Error()))
			fmt.Fprintf(&note, "Not read: %v\n\n", err)
			continue
		}
		h.console.notify("~ read %s", oneLine(place))
		fmt.Fprintf(&note, "%s\n%s\n\n", place, fenced("", code))
	}
	h.talk.tell(phaseFollowUp, kindNote, strings.TrimSpace(note.String()))
	return nil
}

// readCodeFor returns as much of what was asked for as fits tokens, and says what that is.
func readCodeFor(j job, request codeRequest, tokens int) (place, code string, err error) {
	if j.mapSize == 0 {
		return "", "", errors.New("the map is turned off, so no code is shown")
	}
	name := cleanName(request.path)
	text, err := j.tree().read(name)
	if err != nil {
		if likely := j.tree().likeliest(name, 1); likely != nil {
			err = fmt.Errorf("%w (did you mean %s?)", err, likely[0])
		}
		return "", "", err
	}
	lines := splitLines(text)
	from, to := max(request.from, 1), len(lines)
	if request.to >= from {
		to = min(request.to, to)
	}
	if from > to {
		return "", "", errorAt(name, 0, "has only %d lines", len(lines))
	}
	code = firstLinesWithin(strings.Join(lines[from-1:to], "\n")+"\n", tokens)
	return fmt.Sprintf("%s:%d-%d (of %d lines)", name, from, from-1+strings.Count(code, "\n"), len(lines)), code, nil
}

const readMark = "READ:"

// codeRequest is a file that an AI with no tools asks to see. Lines count from 1; 0 leaves an end open.
type codeRequest struct {
	path     string
	from, to int
}

func parseReads(prose string) []codeRequest {
	var reads []codeRequest
	for line := range strings.Lines(prose) {
		_, text := undecorated(line)
		target, found := strings.CutPrefix(strings.TrimLeft(text, "`"), readMark)
		if !found {
			continue
		}
		read := codeRequest{path: strings.Trim(target, "`\"' ")}
		if i := strings.LastIndexByte(read.path, ':'); i > 0 && leadingDigits(read.path[i+1:]) != "" {
			from, to, _ := strings.Cut(read.path[i+1:], "-")
			read.path = strings.TrimRight(read.path[:i], "`")
			read.from, _ = strconv.Atoi(from)
			read.to, _ = strconv.Atoi(to)
		}
		if read.path != "" {
			reads = append(reads, read)
		}
	}
	return reads
}
