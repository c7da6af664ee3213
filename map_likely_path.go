// Finding one path from another: where a file that a spec names may have gone, and which tests belong to a file.

package main

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"
)

// lazyTree lists the code on first use.
func lazyTree(ctx context.Context, p *project) func() *codeTree {
	return sync.OnceValue(func() *codeTree { return scanTree(ctx, p) })
}

// guessingChecker judges the pending specs and more, and guesses from the tree.
func guessingChecker(ctx context.Context, p *project, tree func() *codeTree, more ...*spec) *pathChecker {
	return withGuesses(ctx, newPathChecker(p, p.specs().buildOrder(more...)), tree)
}

func withGuesses(ctx context.Context, c *pathChecker, tree func() *codeTree) *pathChecker {
	const mostSearches = 8 // each reads the whole tree
	const mostGuesses = 200
	asked := 0
	c.hasCode = sync.OnceValue(func() bool { return tree().hasCode() })
	c.likeliest = func(missing namedPath) []string {
		asked++
		if asked > mostGuesses {
			return nil
		}
		return likelyPlaces(ctx, tree(), missing, asked <= mostSearches)
	}
	return c
}

// likelyPlaces guesses by name. With search, it also looks in the same folder for a file
// that was renamed, by what the spec says of it.
func likelyPlaces(ctx context.Context, tree *codeTree, missing namedPath, search bool) []string {
	const guesses, reach = 2, 20
	name := missing.name()
	likely := tree.likeliest(name, guesses)
	if !search || len(likely) > 0 && path.Base(likely[0]) == path.Base(name) && !tree.project.isFolder(path.Dir(name)) {
		return likely
	}
	files := rankCode(ctx, tree, missing.item).files
	for _, file := range files[:min(len(files), reach)] {
		if path.Dir(file.Path) == path.Dir(name) && path.Ext(file.Path) == path.Ext(name) &&
			!slices.Contains(likely, file.Path) {
			return append(likely, file.Path)
		}
	}
	return likely
}

// folderNearness is higher the more folder names two paths share, and the fewer they do not.
func folderNearness(a, b string) int {
	ours, theirs := strings.Split(path.Dir(a), "/"), strings.Split(path.Dir(b), "/")
	nearness := -len(ours) - len(theirs)
	for _, folder := range ours {
		if slices.Contains(theirs, folder) {
			nearness += 3
		}
	}
	return nearness
}

// likeliest returns up to n real paths that a missing one may have meant, best first.
func (t *codeTree) likeliest(missing string, n int) []string {
	missing = strings.ToLower(path.Clean(strings.ReplaceAll(missing, `\`, "/")))
	wanted := path.Base(missing)
	type guess struct {
		path               string
		distance, nearness int
	}
	var guesses []guess
	for _, file := range t.files {
		dir, name := path.Split(strings.ToLower(file.path))
		g := guess{path: file.path, distance: fileNameDistance(wanted, name)}
		if g.distance < 0 {
			continue
		}
		g.nearness = folderNearness(missing, dir+name)
		// A slip in the right folder is likelier than the right name in an unrelated one.
		if path.Clean(dir) == path.Dir(missing) {
			g.distance -= 2
		}
		guesses = append(guesses, g)
	}
	slices.SortStableFunc(guesses, func(a, b guess) int {
		return cmp.Or(a.distance-b.distance, b.nearness-a.nearness)
	})
	var paths []string
	for _, g := range guesses[:max(0, min(n, len(guesses)))] {
		paths = append(paths, g.path)
	}
	return paths
}

// fileNameDistance is 0 for the same name, more for one that is like it, and -1 for any other.
func fileNameDistance(wanted, name string) int {
	if wanted == name {
		return 0
	}
	letters := func(name string) string {
		return strings.ReplaceAll(strings.ReplaceAll(trimExtension(name), "_", ""), "-", "")
	}
	a, b := letters(wanted), letters(name)
	sameType := path.Ext(wanted) == path.Ext(name)
	switch {
	case a == b && a != "" && sameType:
		return 1
	case a == b && a != "":
		return 2
	case sameType && min(len(a), len(b)) >= 4 && nearestName(a, []string{b}) != "":
		return 2
	}
	return -1
}

// testsNamedAfter finds the tests that are named after a source file, those that share most of its path first.
func (t *codeTree) testsNamedAfter(file treeFile) []string {
	const most = 2
	if file.kind != kindSource {
		return nil
	}
	stem := trimExtension(path.Base(file.path))
	var tests, namesakes []string
	for _, other := range t.files {
		if !strings.Contains(other.path, stem) {
			continue
		}
		switch name := path.Base(other.path); {
		case other.kind == kindTest && testedStem(name) == stem && languageOf(name) == languageOf(file.path):
			tests = append(tests, other.path)
		case other.kind == kindSource && name == path.Base(file.path):
			namesakes = append(namesakes, other.path)
		}
	}
	nearness := func(test string) int { return folderNearness(test, file.path) }
	// A test belongs to the nearest file of that name.
	tests = slices.DeleteFunc(tests, func(test string) bool {
		return slices.ContainsFunc(namesakes, func(n string) bool { return folderNearness(test, n) > nearness(test) })
	})
	slices.SortStableFunc(tests, func(a, b string) int { return nearness(b) - nearness(a) })
	return tests[:min(len(tests), most)]
}
