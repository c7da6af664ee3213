// Reading a change from a unified diff, or from a series of them.

package main

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// hunk is a stretch of a file before and after a change.
type hunk struct {
	old, new []string
	isWhole  bool // the file has nothing else afterwards
}

// patchPart is what a diff says of one file. It has no old name if it was created, and no new one if it was deleted.
type patchPart struct {
	changedFile
	old, new string
	start    int // in the diff
}

// patchReader follows a diff line by line. It counts a hunk's lines, so that none is taken for a header.
type patchReader struct {
	parts              []patchPart
	isNamed            bool   // the last file's header has named it for good
	oldName            string // from a "---" line, until the "+++" line
	oldLeft, newLeft   int    // in the current hunk
	offset, lastOffset int    // of this line and the one before
}

// parsePatch reads the diffs of git and of diff -u, with any text around them.
func parsePatch(text string) (files []changedFile) {
	r := &patchReader{parts: []patchPart{{}}}
	for line := range strings.Lines(text) {
		r.read(strings.TrimRight(withoutColour(line), "\r\n"))
		r.lastOffset, r.offset = r.offset, r.offset+len(line)
	}
	r.open(len(text), "", "")
	for i, part := range r.parts[:len(r.parts)-1] {
		f := part.changedFile
		f.patch = text[part.start:r.parts[i+1].start]
		if f.oldID == "" && f.newID == "" && !f.isOpaque { // with no index line, the hunks stand for the content
			for _, h := range f.hunks {
				f.oldID, f.newID = f.oldID+strings.Join(h.old, "\n")+"\n", f.newID+strings.Join(h.new, "\n")+"\n"
			}
		}
		if part.old != "" && part.old != part.new {
			f.name, f.kind = part.old, deleted
			files = append(files, f)
		}
		f.name, f.kind = part.new, created
		if part.old == part.new {
			f.kind = edited
		}
		if part.new != "" {
			files = append(files, f)
		}
	}
	return files
}

func (r *patchReader) last() *patchPart { return &r.parts[len(r.parts)-1] }

func (r *patchReader) open(start int, old, new string) {
	r.parts = append(r.parts, patchPart{old: old, new: new, start: start})
}

func (r *patchReader) read(line string) {
	if r.readHunk(line) {
		return
	}
	oldName := r.oldName
	r.oldName = ""
	word, rest, _ := strings.Cut(line, " ")
	kind, names, _ := strings.Cut(rest, " ")
	switch {
	case word == "diff" && kind == "--git":
		old, new := withoutSides(cutNames(names, " "))
		r.open(r.offset, old, new)
		r.isNamed = true
	case word == "diff" && (kind == "--cc" || kind == "--combined"):
		r.open(r.offset, unquoted(names), unquoted(names))
		r.isNamed = true
	case word == "---":
		r.oldName = rest
	case word == "+++" && oldName != "" && !r.isNamed:
		old, new := withoutSides(headerName(oldName), headerName(rest))
		if old != "" && new != "" { // as in diff -u a.go.orig a.go
			old = new
		}
		r.open(r.lastOffset, old, new)
	case word == "Binary" && !r.isNamed && strings.HasSuffix(line, " differ"):
		old, new := withoutSides(cutNames(strings.TrimSuffix(names, " differ"), " and "))
		r.open(r.offset, old, new)
		r.last().isOpaque = true
	case word == "@@":
		old, new, _ := strings.Cut(rest, " +")
		r.oldLeft, r.newLeft, r.isNamed = hunkLength(old), hunkLength(new), false
		r.last().hunks = append(r.last().hunks, hunk{isWhole: strings.HasPrefix(new, "0,0") || r.last().old == ""})
	case r.isNamed && word == "index":
		old, new, _ := strings.Cut(kind, "..")
		r.last().oldID, r.last().newID = knownID(old), knownID(new)
	case r.isNamed:
		r.last().readHeader(word+" "+kind, names)
	}
}

func (r *patchReader) readHunk(line string) bool {
	line = cmp.Or(line, " ") // mail and editors strip the space of an empty line
	isOld, isNew := line[0] == ' ' || line[0] == '-', line[0] == ' ' || line[0] == '+'
	isHunkLine := isOld || isNew || line[0] == '\\'
	isTooMany := isOld && r.oldLeft <= 0 || isNew && r.newLeft <= 0
	if !isHunkLine || isTooMany {
		r.oldLeft, r.newLeft = 0, 0
		return false
	}
	hunks := r.last().hunks
	if isOld {
		r.oldLeft--
		hunks[len(hunks)-1].old = append(hunks[len(hunks)-1].old, line[1:])
	}
	if isNew {
		r.newLeft--
		hunks[len(hunks)-1].new = append(hunks[len(hunks)-1].new, line[1:])
	}
	return true
}

func (p *patchPart) readHeader(words, name string) {
	switch words {
	case "new file":
		p.old = ""
	case "deleted file":
		p.new = ""
	case "copy from":
		p.old, p.isOpaque = "", true
	case "rename from":
		p.old, p.isOpaque = unquoted(name), true
	case "rename to", "copy to":
		p.new = unquoted(name)
	case "Binary files", "GIT binary":
		p.isOpaque = true
	}
}

func (f *changedFile) depthInDiff() changeDepth {
	spaceOnly, isEmpty := f.kind == edited, f.kind == created
	for _, h := range f.hunks {
		after := contentOf(strings.Join(h.new, "\n"))
		spaceOnly = spaceOnly && contentOf(strings.Join(h.old, "\n")) == after
		isEmpty = h.isWhole && after == ""
	}
	switch {
	case f.isOpaque:
	case spaceOnly:
		return inSpaceOrMode
	case isEmpty:
		return toNothing
	}
	return inContent
}

// versionsAround works out both sides from the file on disk, whether or not the diff has been applied to it.
func (f *changedFile) versionsAround(onDisk string) versions {
	onDisk = strings.ReplaceAll(onDisk, "\r\n", "\n")
	replaced := func(text string, from, to []string) (string, bool) {
		lines := splitLines(text)
		for i := 0; i+len(from) <= len(lines) && (len(from) > 0 || len(lines) == 0); i++ {
			if slices.Equal(lines[i:i+len(from)], from) {
				return strings.Join(append(slices.Replace(lines, i, i+len(from), to...), ""), "\n"), true
			}
		}
		return text, false
	}
	undone := versions{before: onDisk, after: onDisk, isKnown: true}
	done := undone
	for i, h := range f.hunks {
		last := f.hunks[len(f.hunks)-1-i]
		if undone.isKnown {
			undone.before, undone.isKnown = replaced(undone.before, last.new, last.old)
		}
		if done.isKnown {
			done.after, done.isKnown = replaced(done.after, h.old, h.new)
		}
	}
	// Both fit where lines were only added or removed at an edge. The longer side is then the one on disk.
	if undone.isKnown && (!done.isKnown || len(undone.before) < len(onDisk)) {
		return undone
	}
	return done
}

// mayHoldKey reports whether a hunk has a line that could be part of a private key whose start is out of sight.
func (h hunk) mayHoldKey() bool {
	const shortestLine = 40
	return slices.ContainsFunc(slices.Concat(h.old, h.new), func(line string) bool {
		return strings.Contains(line, "PRIVATE KEY") || longestRun(line, isBase64Byte) >= shortestLine
	})
}

// hunkLength reads "12,3" as 3, and "12" as 1.
func hunkLength(lines string) int {
	lines, _, _ = strings.Cut(lines, " ")
	_, count, _ := strings.Cut(lines, ",")
	length, _ := strconv.Atoi(cmp.Or(count, "1"))
	return length
}

// cutNames splits two names that may hold the separator themselves. Those of one file are of one length.
func cutNames(names, separator string) (old, new string) {
	if quoted, err := strconv.QuotedPrefix(names); err == nil {
		return unquoted(quoted), unquoted(strings.TrimPrefix(names[len(quoted):], separator))
	}
	if middle := max(len(names)-len(separator), 0) / 2; strings.HasPrefix(names[middle:], separator) {
		return names[:middle], names[middle+len(separator):]
	}
	old, new, _ = strings.Cut(names, separator)
	return old, unquoted(new)
}

// unquoted reads git's quoting, which is C's and so Go's.
func unquoted(name string) string {
	if text, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return text
	}
	return name
}

// headerName returns "" for a side that does not exist. diff -N dates that to the start of 1970.
func headerName(header string) string {
	name, stamp, _ := strings.Cut(header, "\t")
	if name == "/dev/null" {
		return ""
	}
	if strings.HasPrefix(stamp, "1970-01-01 ") || strings.HasPrefix(stamp, "1969-12-31 ") {
		return absentSide + unquoted(name)
	}
	return unquoted(name)
}

// absentSide marks a name that only shows which folders were compared.
const absentSide = "\x00"

// withoutSides removes a/ and b/, or the two folders that were compared.
func withoutSides(old, new string) (string, string) {
	old, isCreated := strings.CutPrefix(old, absentSide)
	new, isDeleted := strings.CutPrefix(new, absentSide)
	oldParts, newParts := strings.Split(old, "/"), strings.Split(new, "/")
	shared := 0
	for shared < min(len(oldParts), len(newParts)) &&
		oldParts[len(oldParts)-1-shared] == newParts[len(newParts)-1-shared] {
		shared++
	}
	if shared > 0 {
		old = strings.Join(oldParts[len(oldParts)-shared:], "/")
		new = old
	} else {
		old, new = strings.TrimPrefix(old, "a/"), strings.TrimPrefix(new, "b/")
	}
	switch {
	case isCreated:
		return "", new
	case isDeleted:
		return old, ""
	}
	return old, new
}

func changeOfDiff(ctx context.Context, p *project, files []changedFile) *change {
	c := &change{ctx: ctx, project: p, isDiff: true, files: netEffect(fromProjectRoot(p, slices.Clone(files)))}
	c.ofTop = sync.OnceValue(func() *change {
		return &change{ctx: ctx, project: &project{root: repositoryAround(p.root)}, isDiff: true, files: netEffect(files)}
	})
	return c
}

// fromProjectRoot takes a diff that was made at the top of a repository in which the project is a folder.
// A diff starts at the project only if it names a file that the project has and the top lacks.
func fromProjectRoot(p *project, files []changedFile) []changedFile {
	top := &project{root: repositoryAround(p.root)}
	below, isBelow := top.nameOf(p.root)
	isOnlyHere := func(f changedFile) bool { return p.exists(f.name) && !top.exists(f.name) }
	isOutside := func(f changedFile) bool { return !covers(below, f.name) }
	inside := slices.DeleteFunc(slices.Clone(files), isOutside)
	isSubProject := top.root != "" && isBelow && below != "."
	if !isSubProject || len(inside) == 0 && slices.ContainsFunc(files, isOnlyHere) {
		return files
	}
	for i := range inside {
		inside[i].name = strings.TrimPrefix(inside[i].name, below+"/")
	}
	return inside
}
