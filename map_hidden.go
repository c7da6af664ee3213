// What a prompt may not show, of what is not in the map's tree: the files of a change, and specs.

package main

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// hiddenFiles judges each file by its path, under every .decreeignore as it is on both sides of the change.
// A file that a hidden one was moved to is hidden too, even if it was edited on the way.
func hiddenFiles(tree *codeTree, c *change) map[string]bool {
	rules := map[string][]*ignoreRules{}
	rulesOf := func(folder string) []*ignoreRules {
		if rules[folder] == nil {
			now, _ := c.project.read(folder+decreeIgnore, maxConfigSize) // most folders have none
			rules[folder] = []*ignoreRules{(*ignoreRules)(nil).with(folder, now)}
			if f := c.file(folder + decreeIgnore); f != nil {
				rules[folder] = append(rules[folder], (*ignoreRules)(nil).with(folder, c.textBefore(f)))
			}
		}
		return rules[folder]
	}
	hidden, origins := map[string]bool{}, map[string]bool{}
	var private []*changedFile // deleted, and hidden for what they hold
	for i, f := range c.files {
		isPrivate := hasSecretName(path.Base(f.name))
		isOnDisk := c.project.exists(f.name)
		hidden[f.name] = whyPassedOver(path.Base(f.name)) != "" || isOnDisk && !tree.lists(f.name) ||
			isOutsideRoot(f.name)
		if !isOnDisk && !hidden[f.name] { // the walk also knows the rules above the root
			_, hidden[f.name] = tree.walk.ignores(f.name)
		}
		var applying []*ignoreRules
		folder := ""
		for step := range strings.SplitSeq(f.name, "/") {
			applying = append(applying, rulesOf(folder)...)
			name, isFolder := folder+step, folder+step != f.name
			isIgnored := slices.ContainsFunc(applying, func(r *ignoreRules) bool { return r.ignores(name, isFolder) })
			hidden[f.name] = hidden[f.name] || isIgnored || isFolder && isForeignFolder(step)
			isPrivate = isPrivate || isIgnored || isFolder && slices.Contains(secretFolders, step)
			folder = name + "/"
		}
		if hidden[f.name] && f.kind == deleted {
			origins[cmp.Or(f.patch, f.oldID)] = true
		}
		if isPrivate && f.kind == deleted {
			private = append(private, &c.files[i])
		}
	}
	for _, f := range c.files {
		hidden[f.name] = hidden[f.name] || f.kind == created && origins[cmp.Or(f.patch, f.newID)]
	}
	hideMovedText(c, private, hidden)
	return hidden
}

// hideMovedText hides each file that has the name of a deleted private one, or gains its text. Where that text is not
// at hand, it hides every new file.
func hideMovedText(c *change, private []*changedFile, hidden map[string]bool) {
	if private == nil {
		return
	}
	names, isUnknown := map[string]bool{}, false
	var texts []map[string]bool
	for i, old := range c.readBefore(private...) {
		lines := trimmedLines(old.before)
		for _, h := range private[i].hunks {
			maps.Copy(lines, trimmedLines(strings.Join(h.old, "\n")))
		}
		names[path.Base(private[i].name)], texts = true, append(texts, lines)
		isUnknown = isUnknown || !old.isKnown && len(lines) == 0
	}
	var others []*changedFile
	for i, f := range c.files {
		if !hidden[f.name] && f.kind != deleted {
			others = append(others, &c.files[i])
		}
	}
	for i, v := range c.versionsOf(others) {
		f := others[i]
		after, _ := decodeText(f.name, []byte(v.after)) // what can be read of it is compared
		gained, had := trimmedLines(after), trimmedLines(v.before)
		for _, h := range f.hunks {
			maps.Copy(gained, trimmedLines(strings.Join(h.new, "\n")))
		}
		maps.DeleteFunc(gained, func(line string, _ bool) bool { return had[line] })
		hidden[f.name] = f.kind == created && (isUnknown || names[path.Base(f.name)]) ||
			slices.ContainsFunc(texts, func(text map[string]bool) bool { return sharesText(text, gained) })
	}
}

func trimmedLines(text string) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines[line] = true
		}
	}
	return lines
}

// sharesText reports whether two texts have a third of the shorter one in common, or a line too long to be chance.
func sharesText(a, b map[string]bool) bool {
	const tellingLength = 24
	if len(b) < len(a) {
		a, b = b, a
	}
	shared, all := 0, 0
	for line := range a {
		all += len(line)
		if b[line] && len(line) >= tellingLength {
			return true
		}
		if b[line] {
			shared += len(line)
		}
	}
	return shared > 0 && 3*shared >= all
}

// hidesSpec reports whether a spec is ignored, or is a link to a file that is no spec.
func (t *codeTree) hidesSpec(name string) bool {
	target, err := t.project.target(name)
	if err != nil || path.Base(target) != path.Base(name) && !hasSpecSuffix(target) {
		return true
	}
	return slices.ContainsFunc(slices.Compact([]string{name, target}), func(file string) bool {
		byGit, byDecree := t.walk.ignores(file)
		return byDecree || byGit && !t.walk.tracks(file)
	})
}

// namesHiddenFile reports whether a text gives the path of a file that a .decreeignore hides.
func (t *codeTree) namesHiddenFile(text string) bool {
	isBreak := func(r rune) bool { return strings.ContainsRune(" \t`'\"()[],;:*", r) }
	return slices.ContainsFunc(strings.FieldsFunc(text, isBreak), func(word string) bool {
		name := cleanName(strings.TrimRight(word, "."))
		if !strings.ContainsAny(name, "./") || isOutsideRoot(name) || t.lists(name) || !t.project.exists(name) {
			return false
		}
		_, byDecree := t.walk.ignores(name)
		return byDecree
	})
}

// ignores reads the ignore files on the way to one path. One that cannot be read hides it.
func (w *treeWalk) ignores(file string) (byGit, byDecree bool) {
	p, folder := w.project, w.root
	byDecree = w.outer.hidesAll != nil
	for step := range strings.SplitSeq(file, "/") {
		var gitErr, decreeErr error
		if name := folder.path + ".gitignore"; p.exists(name) {
			folder.git, gitErr = w.withRules(folder.git, w.above+folder.path, p.path(name))
		}
		if name := folder.path + decreeIgnore; p.exists(name) {
			folder.decree, decreeErr = w.withRules(folder.decree, w.outer.way+folder.path, p.path(name))
		}
		name := folder.path + step
		isFolder := name != file
		byGit = byGit || gitErr != nil || folder.git.ignores(w.fold(w.above+name), isFolder)
		byDecree = byDecree || decreeErr != nil || folder.decree.ignores(w.fold(w.outer.way+name), isFolder)
		folder.path = name + "/"
	}
	return byGit, byDecree
}
