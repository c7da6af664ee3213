// The rules for hidden files, as they apply to specs. The tree lists no spec, so each is judged by its path.

package main

import (
	"path"
	"slices"
	"strings"
)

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
