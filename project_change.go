// A change to the project: which files it creates, edits and deletes. Git is asked for names only, and for the
// text of the few files that a verdict depends on.

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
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
	isUntracked  bool
	isOpaque     bool // the diff does not show its content, as for a binary or a renamed file
}

type change struct {
	ctx      context.Context
	project  *project
	files    []changedFile // sorted by name
	base     string        // the commit that it starts from; "" for a diff, or before the first commit
	baseName string        // the branch or commit whose merge base that is
	isDiff   bool
	oldTexts map[string]versions // decoded, by name, as far as they have been asked for
	ignored  map[string]bool     // as far as findIgnored has been asked
	ofTop    func() *change      // the same for the whole repository, where the project is a folder of it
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
	if strings.HasPrefix(pattern, "../") {
		return c.beside(pattern)
	}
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

// beside is within for a path that is outside the project and inside its repository.
func (c *change) beside(pattern string) (found []*changedFile) {
	fromTop, isInside := c.fromTop(pattern)
	if !isInside {
		return nil
	}
	for _, f := range c.ofTop().within(fromTop) {
		moved := *f
		moved.name, _ = c.project.nameOf(c.ofTop().project.path(f.name))
		found = append(found, &moved)
	}
	return found
}

func (c *change) fromTop(name string) (_ string, isInside bool) {
	if c.ofTop == nil {
		return "", false
	}
	top := &project{root: repositoryAround(c.project.root)}
	if top.root == "" {
		return "", false
	}
	return top.nameOf(c.project.path(name))
}

// existedAtBase takes a file, a folder or a pattern.
func (c *change) existedAtBase(name string) bool {
	changed := c.within(name)
	if slices.ContainsFunc(changed, func(f *changedFile) bool { return f.kind != created }) {
		return true
	}
	if c.file(name) != nil {
		return false
	}
	isOld := func(file string) bool { return c.file(file) == nil }
	return changed == nil && c.project.exists(name) ||
		slices.ContainsFunc(c.project.filesWithin(name, len(changed)+1), isOld)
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
// With no base, that is the main branch where HEAD is on another, and else HEAD.
func changeSince(ctx context.Context, p *project, base string) (*change, error) {
	c := &change{ctx: ctx, project: p}
	c.ofTop = sync.OnceValue(func() *change {
		whole, err := changeSince(ctx, &project{root: repositoryAround(p.root), warn: p.warn}, cmp.Or(c.base, base))
		if err != nil {
			p.warn(err)
			return &change{}
		}
		return whole
	})
	untracked := sync.OnceValues(func() (string, error) {
		return p.git(ctx, maxPatchSize, "ls-files", "-z", "--others", "--exclude-standard")
	})
	go func() { _, _ = untracked() }()
	var err error
	var finding sync.WaitGroup
	finding.Go(func() {
		if base == "" {
			base = defaultBase(ctx, p)
		}
		c.base, err = mergeBase(ctx, p, base)
	})
	_, _ = p.withheldDrivers(ctx) // read meanwhile; the diff reports any error
	finding.Wait()
	if err != nil {
		return nil, err
	}
	c.baseName = cmp.Or(base, "HEAD")
	tracked, err := c.rawDiff(c.base)
	if err != nil || c.base == "" { // a partial clone may lack the old text, which these two do not need
		staged, stagedErr := c.rawDiff("--cached", c.base)
		unstaged, unstagedErr := c.rawDiff()
		tracked, err = append(staged, unstaged...), cmp.Or(stagedErr, unstagedErr)
	}
	if err != nil && p.isPartial {
		return nil, c.partialCloneError()
	}
	names, listErr := untracked()
	c.files = netEffect(tracked)
	var added []changedFile
	for _, name := range nulFields(names) {
		if c.file(name) == nil { // after git rm --cached, a commit would delete it
			added = append(added, changedFile{name: strings.TrimSuffix(name, "/"), kind: created, isUntracked: true})
		}
	}
	c.files = netEffect(append(c.files, added...))
	return c, cmp.Or(err, listErr)
}

func (c *change) partialCloneError() error {
	return fmt.Errorf("this partial clone lacks files of the base, and decree uses no network; fetch them first "+
		"with: git diff --stat %.12s", c.base)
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
	isAbsent      bool // a partial clone lacks the old text
}

// versionsOf knows no file of more than 16 MiB, and none whose old text a partial clone lacks.
func (c *change) versionsOf(files []*changedFile) []versions {
	var ids []string
	for _, f := range files {
		if f.kind != created && !c.isDiff {
			ids = append(ids, f.oldID)
		}
	}
	var objects []gitObject
	var asking sync.WaitGroup
	asking.Go(func() { objects = c.project.everyObject(c.ctx, ids) })
	all := make([]versions, len(files))
	for i, f := range files {
		data, err := c.project.readBytes(f.name, maxTextSize)
		all[i] = versions{after: string(data), isKnown: err == nil || !c.project.exists(f.name) && f.kind == deleted}
		if c.isDiff {
			all[i] = f.versionsAround(string(data))
		}
	}
	asking.Wait()
	for i, f := range files {
		if f.kind != created && !c.isDiff {
			all[i].before, all[i].isKnown = objects[0].content, all[i].isKnown && objects[0].kind != ""
			all[i].isAbsent = objects[0].kind == "" && c.project.isPartial && !c.project.isFolder(f.name)
			objects = objects[1:]
		}
	}
	return all
}

// contentOf is a file's text without its blank lines, and without the white space that ends a line.
func contentOf(text string) string {
	var content strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			content.WriteString(line + "\n")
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
		isLinkOrFolder := func() bool {
			info, err := os.Lstat(c.project.path(files[i].name))
			return err == nil && !info.Mode().IsRegular()
		}
		switch after := contentOf(v.after); {
		case files[i].kind == deleted:
		case files[i].kind == edited && files[i].oldID == files[i].newID:
			depths[i] = inSpaceOrMode
		case v.isKnown && after != "" && contentOf(v.before) != after, isLinkOrFolder():
		case !v.isKnown:
			depths[i] = depthUnknown
		case files[i].kind == edited && contentOf(v.before) == after:
			depths[i] = inSpaceOrMode
		case after == "":
			depths[i] = toNothing
		}
	}
	return depths
}

// findIgnored asks git once about all the paths.
func (c *change) findIgnored(names []string) {
	if len(names) == 0 || c.isDiff {
		return
	}
	var input strings.Builder
	for _, name := range names {
		isInside := func(submodule string) bool { return isWithin(submodule, name) }
		if !isOutsideRoot(name) && !slices.ContainsFunc(c.project.index().submodules, isInside) { // git would stop
			input.WriteString("./" + name + "\x00")
		}
	}
	listing, _ := c.project.gitWithInput(c.ctx, input.String(), maxPatchSize, "check-ignore", "--stdin", "-z")
	c.ignored = map[string]bool{}
	for _, name := range nulFields(listing) {
		c.ignored[strings.TrimPrefix(name, "./")] = true
	}
}

// obstacle keeps git from telling whether a path has changed.
type obstacle struct{ reason, remedy string }

// whyNotCompared returns nil where git can tell.
func (c *change) whyNotCompared(name string) *obstacle {
	p, found := c.project, c.within(name)
	if len(found) == 1 && found[0].kind == edited && found[0].newID == "" && !c.isDiff {
		if filter := p.withheldFilterOf(c.ctx, found[0].name); filter != "" {
			return &obstacle{
				reason: fmt.Sprintf("it needs the filter %q, which decree does not run, since this repository's own "+
					"config defines it", filter),
				remedy: "commit the file, define the filter in your global config",
			}
		}
	}
	if len(found) > 0 {
		return nil
	}
	if isOutsideRoot(name) {
		if _, isInside := c.fromTop(name); !isInside {
			return &obstacle{reason: "it is outside the repository", remedy: "verify it there"}
		}
	}
	index := p.index()
	for _, submodule := range index.submodules {
		if strings.HasPrefix(name, submodule+"/") && (c.file(submodule) != nil || !c.isDiff) {
			return &obstacle{reason: "it is in the submodule " + submodule, remedy: "verify it there"}
		}
	}
	switch {
	case c.isDiff:
	case slices.Contains(index.unwatched, name) && p.exists(name):
		return &obstacle{reason: "git is told to assume that it is unchanged", remedy: "undo that with git update-index"}
	case c.ignored[name]:
		return &obstacle{reason: "git ignores it", remedy: "add it with git add --force"}
	}
	return nil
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
func (c *change) textBefore(f *changedFile) string { return c.readBefore(f)[0].before }

// readBefore gives only the decoded old texts. It asks git once for all that it has not read yet.
func (c *change) readBefore(files ...*changedFile) []versions {
	if c.oldTexts == nil {
		c.oldTexts = map[string]versions{}
	}
	unread := slices.DeleteFunc(slices.Clone(files), func(f *changedFile) bool {
		_, isRead := c.oldTexts[f.name]
		return isRead
	})
	for i, v := range c.versionsOf(unread) {
		v.after = ""
		v.before, _ = decodeText(unread[i].name, []byte(v.before))
		c.oldTexts[unread[i].name] = v
	}
	all := make([]versions, len(files))
	for i, f := range files {
		all[i] = c.oldTexts[f.name]
	}
	return all
}
