// A change to the project: which files it creates, edits and deletes. Git is asked for names only, and for the
// text of the few files that a verdict depends on.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
)

const maxPatchSize = 64 << 20

// changeKind is spelt as the user is told it.
type changeKind string

const (
	edited  changeKind = "changed"
	created changeKind = "created"
	deleted changeKind = "deleted"
)

// changedFile is one path. A renamed file is two: one deleted, and one created.
type changedFile struct {
	name         string
	kind         changeKind
	oldID, newID string // the same for the same content; "" where that is not known
	patch        string // its part of a diff on stdin
	hunks        []hunk // of that part
	isOpaque     bool   // the diff does not show its content, as for a binary or a renamed file
}

type change struct {
	ctx      context.Context
	project  *project
	files    []changedFile // sorted by name
	base     string        // the commit that it starts from; "" for a diff, or before the first commit
	isDiff   bool
	oldTexts map[string]string // by name, as far as they have been asked for
}

// netEffect makes one entry of those that a series of changes has for one file, and sorts them by name.
func netEffect(series []changedFile) []changedFile {
	byName := func(a, b changedFile) int { return strings.Compare(a.name, b.name) }
	if !slices.IsSortedFunc(series, byName) {
		slices.SortStableFunc(series, byName)
	}
	files := series[:0]
	for _, f := range series {
		last := len(files) - 1
		if last < 0 || files[last].name != f.name {
			files = append(files, f)
			continue
		}
		net := &files[last]
		if f.newID != "" && f.newID == net.oldID && f.oldID != net.newID { // git log has the newest first
			*net, f = f, *net
		}
		net.newID, net.patch, net.hunks = f.newID, net.patch+f.patch, append(net.hunks, f.hunks...)
		net.isOpaque = net.isOpaque || f.isOpaque
		switch {
		case net.kind == created && f.kind == deleted, net.oldID != "" && net.oldID == net.newID:
			files = files[:last]
		case net.kind == deleted:
			net.kind = edited
		case f.kind == deleted:
			net.kind = deleted
		}
	}
	return files
}

// within returns the changed files that a path, a folder or a pattern covers.
func (c *change) within(pattern string) []*changedFile {
	start, matches := fixedPart(pattern), covers
	if start == pattern { // a folder can hold thousands
		matches = isWithin
	}
	i, _ := c.find(start)
	var found []*changedFile
	for ; i < len(c.files) && strings.HasPrefix(c.files[i].name, start); i++ {
		if matches(pattern, c.files[i].name) {
			found = append(found, &c.files[i])
		}
	}
	return found
}

// file returns nil for a file that has not changed.
func (c *change) file(name string) *changedFile {
	if i, found := c.find(name); found {
		return &c.files[i]
	}
	return nil
}

func (c *change) find(name string) (int, bool) {
	return slices.BinarySearchFunc(c.files, name, func(f changedFile, name string) int {
		return strings.Compare(f.name, name)
	})
}

// endingIn returns the changed files that a path may mean, if it lacks its folder.
func (c *change) endingIn(name string) (found []*changedFile) {
	if c.file(name) != nil || c.project.exists(name) {
		return nil
	}
	for i, f := range c.files {
		if strings.HasSuffix(f.name, "/"+name) {
			found = append(found, &c.files[i])
		}
	}
	return found
}

func (c *change) has(pattern string, kind changeKind) bool {
	return slices.ContainsFunc(c.within(pattern), func(f *changedFile) bool { return f.kind == kind })
}

// changeSince returns what the working tree has changed since its merge base with base, new files too.
func changeSince(ctx context.Context, p *project, base string) (*change, error) {
	c := &change{ctx: ctx, project: p, oldTexts: map[string]string{}}
	untracked := sync.OnceValues(func() (string, error) {
		return p.git(ctx, maxPatchSize, "ls-files", "-z", "--others", "--exclude-standard")
	})
	go func() { _, _ = untracked() }()
	var err error
	c.base, err = mergeBase(ctx, p, base)
	if err != nil {
		return nil, err
	}
	tracked, err := c.rawDiff(c.base)
	if err != nil || c.base == "" { // a partial clone may lack the old text, which these two do not need
		staged, stagedErr := c.rawDiff("--cached", c.base)
		unstaged, unstagedErr := c.rawDiff()
		tracked, err = append(staged, unstaged...), cmp.Or(stagedErr, unstagedErr)
	}
	names, listErr := untracked()
	c.files = netEffect(tracked)
	var added []changedFile
	for _, name := range nulFields(names) {
		if c.file(name) == nil { // after git rm --cached, a commit would delete it
			added = append(added, changedFile{name: strings.TrimSuffix(name, "/"), kind: created})
		}
	}
	c.files = netEffect(append(c.files, added...))
	return c, cmp.Or(err, listErr)
}

// mergeBase returns "" where there is no commit yet.
func mergeBase(ctx context.Context, p *project, base string) (string, error) {
	arguments := []string{"merge-base", base, "HEAD"}
	if base == "" {
		arguments = []string{"rev-parse", "--quiet", "--verify", "HEAD"}
	}
	commit, err := p.git(ctx, maxConfigSize, arguments[0], arguments[1:]...)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, errNoGit) || errors.Is(err, errNoRepository):
		return "", fmt.Errorf("%w; give the change as a unified diff: diff -ruN OLD NEW | decree verify SPEC -", err)
	case exited && base != "":
		usual, _ := p.git(ctx, maxConfigSize, "for-each-ref", "--count=1", "--sort=-refname",
			"--format=, such as %(refname:short)", "refs/*/main", "refs/*/master", "refs/*/*/main", "refs/*/*/master")
		return "", fmt.Errorf("%w; give --base the branch that you will merge into%s. In a shallow clone, fetch more "+
			"history (fetch-depth in GitHub Actions)", err, strings.TrimSpace(usual))
	case exited && exit.ExitCode() == 1:
		return "", nil
	}
	return strings.TrimSpace(commit), err
}

// rawDiff reads pairs of fields: ":OLDMODE NEWMODE OLDID NEWID STATUS", and a path.
func (c *change) rawDiff(revisions ...string) ([]changedFile, error) {
	arguments := append([]string{"--raw", "-z", "--no-abbrev", "--no-renames", "--relative"}, revisions...)
	arguments = append(slices.DeleteFunc(arguments, func(argument string) bool { return argument == "" }), "--")
	raw, err := c.project.git(c.ctx, 4*maxPatchSize, "diff", arguments...)
	fields := nulFields(raw)
	files := make([]changedFile, 0, len(fields)/2)
	for ; len(fields) > 1 && err == nil; fields = fields[2:] {
		oldID, rest, _ := strings.Cut(fields[0][min(len(":100644 100644 "), len(fields[0])):], " ")
		newID, status, _ := strings.Cut(rest, " ")
		f := changedFile{name: fields[1], kind: edited, oldID: knownID(oldID), newID: knownID(newID)}
		switch status {
		case "A":
			f.kind = created
		case "D":
			f.kind = deleted
		}
		files = append(files, f)
	}
	return files, err
}

// knownID gives "" for git's zeros.
func knownID(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}

// versions is a file's text on both sides of a change.
type versions struct {
	before, after string
	isKnown       bool
}

// versionsOf knows no file of more than 16 MiB, and none whose old text a partial clone lacks.
func (c *change) versionsOf(files []*changedFile) []versions {
	all, ids := make([]versions, len(files)), ""
	for i, f := range files {
		data, err := c.project.readBytes(f.name, maxTextSize)
		all[i] = versions{after: string(data), isKnown: err == nil || !c.project.exists(f.name) && f.kind == deleted}
		switch {
		case c.isDiff:
			all[i] = f.versionsAround(string(data))
		case f.kind != created:
			ids += f.oldID + "\n"
		}
	}
	if ids == "" {
		return all
	}
	objects := c.project.objects(c.ctx, ids)
	for i, f := range files {
		if f.kind != created {
			old := append(objects, gitObject{})[0]
			all[i].before, all[i].isKnown = old.content, all[i].isKnown && old.kind != ""
			objects = objects[min(1, len(objects)):]
		}
	}
	return all
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// contentOf is a file's text without the white space that means nothing. In some languages an indent has a meaning.
func contentOf(name, text string) string {
	if !slices.Contains([]string{".py", ".yml", ".yaml"}, path.Ext(name)) {
		return withoutSpace(text)
	}
	var content strings.Builder
	for line := range strings.Lines(text) {
		if code := withoutSpace(line); code != "" {
			content.WriteString(leadingRun(line, isBlank) + code + "\n")
		}
	}
	return content.String()
}

// changeDepth says how much of a file has changed.
type changeDepth int

const (
	inContent changeDepth = iota
	inSpaceOrMode
	toNothing    // it is empty now
	depthUnknown // its content differs, and the two texts are not both at hand
)

func (c *change) depthsOf(files []*changedFile) []changeDepth {
	depths := make([]changeDepth, len(files))
	if c.isDiff {
		for i, f := range files {
			depths[i] = f.depthInDiff()
		}
		return depths
	}
	for i, v := range c.versionsOf(files) {
		info, err := os.Lstat(c.project.path(files[i].name))
		switch after := contentOf(files[i].name, v.after); {
		case files[i].kind == deleted:
		case files[i].kind == edited && files[i].oldID == files[i].newID:
			depths[i] = inSpaceOrMode
		case err == nil && !info.Mode().IsRegular():
		case !v.isKnown:
			depths[i] = depthUnknown
		case files[i].kind == edited && contentOf(files[i].name, v.before) == after:
			depths[i] = inSpaceOrMode
		case after == "":
			depths[i] = toNothing
		}
	}
	return depths
}

// whyNotCompared says why git cannot tell whether a path has changed, or returns "".
func (c *change) whyNotCompared(name string) string {
	p, found := c.project, c.within(name)
	if len(found) == 1 && found[0].kind == edited && found[0].newID == "" && !c.isDiff {
		if filter := p.withheldFilterOf(c.ctx, found[0].name); filter != "" {
			return fmt.Sprintf("it needs the filter %q, which decree does not run, since this repository's own "+
				"config defines it; commit the file, or define the filter in your global config", filter)
		}
	}
	if len(found) > 0 {
		return ""
	}
	index := p.index()
	for _, submodule := range index.submodules {
		if strings.HasPrefix(name, submodule+"/") && (c.file(submodule) != nil || !c.isDiff) {
			return "it is in the submodule " + submodule + "; verify it there"
		}
	}
	if c.isDiff {
		return ""
	}
	if slices.Contains(index.unwatched, name) && p.exists(name) {
		return "git is told to assume that it is unchanged; undo that with git update-index"
	}
	if _, err := p.git(c.ctx, maxConfigSize, "check-ignore", "--quiet", "--", name); err == nil {
		return "git ignores it; add it with git add --force, or take it off the list"
	}
	return ""
}

// leftOf returns the files that are still there of a path that is to be deleted. Ignored litter does not count.
func (c *change) leftOf(name string) []string {
	left := slices.DeleteFunc(c.project.filesWithin(name, -1), func(file string) bool {
		tracked := c.project.index().tracked
		_, isTracked := slices.BinarySearch(tracked, file)
		isLitter := file != name && tracked != nil && !isTracked && c.file(file) == nil
		return isLitter || c.isDiff && c.has(file, deleted) // a diff may not have been applied yet
	})
	if c.isDiff {
		return left
	}
	for _, file := range c.project.index().unwatched {
		if covers(name, file) {
			left = append(left, file)
		}
	}
	return left
}

// textBefore is as much as can be read of a file's text before the change.
func (c *change) textBefore(f *changedFile) string {
	text, isRead := c.oldTexts[f.name]
	if !isRead {
		text, _ = decodeText(f.name, []byte(c.versionsOf([]*changedFile{f})[0].before))
		c.oldTexts[f.name] = text
	}
	return text
}
