// Whether the project has the files that specs name, given what the specs ahead of each create and delete.

package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// pathChecker judges plans in the order in which they will be built.
type pathChecker struct {
	project   *project
	hasCode   func() bool              // in a project with none, every path is new
	likeliest func(namedPath) []string // the real paths that a missing one may have meant

	plans    []*spec
	places   map[*spec]int
	paths    [][]namedPath // by place
	hasList  []bool
	creators map[string][]int // the places of the plans that create a path, or something below it
	deleters map[string][]int
	known    map[string]bool // whether a path exists
}

// newPathChecker takes the paths in present to exist, whatever the tree has.
func newPathChecker(p *project, plans []*spec, present ...string) *pathChecker {
	c := &pathChecker{
		project: p, plans: plans, places: map[*spec]int{},
		paths: make([][]namedPath, len(plans)), hasList: make([]bool, len(plans)),
		creators: map[string][]int{}, deleters: map[string][]int{}, known: map[string]bool{},
	}
	inParallel(context.Background(), len(plans), func(i int) { c.paths[i], c.hasList[i] = namedPaths(plans[i].document) })
	for _, name := range present {
		c.known[name] = true
	}
	for place, plan := range plans {
		c.places[plan] = place
		c.paths[place] = slices.DeleteFunc(c.paths[place],
			func(n namedPath) bool { return n.isDoubtful && !c.exists(n.name()) })
		for i, named := range c.paths[place] {
			c.paths[place][i].written = c.meantPath(plan, named)
			name := c.paths[place][i].name()
			if named.mark == deleteMark {
				c.deleters[name] = append(c.deleters[name], place)
			}
			creates := named.mark == newMark || named.mark == eitherMark && !c.exists(name)
			for ; creates && !isOutsideRoot(name) && name != "."; name = path.Dir(name) {
				c.creators[name] = append(c.creators[name], place)
			}
		}
	}
	return c
}

// meantPath settles what only the tree can: whether a path goes on after a space, and where it starts.
func (c *pathChecker) meantPath(plan *spec, named namedPath) string {
	if len(named.spaced) > len(named.written) && c.exists(cleanName(named.spaced)) {
		return named.spaced
	}
	if rest, rooted := strings.CutPrefix(named.written, "/"); rooted {
		if top, _, _ := strings.Cut(rest, "/"); top != "" && c.exists(top) {
			return rest
		}
	}
	if named.mark == newMark || c.exists(named.name()) {
		return named.written
	}
	for _, folder := range []string{named.near, path.Dir(plan.name)} {
		if name := path.Join(folder, named.name()); folder != "" && c.exists(name) {
			return name
		}
	}
	return named.written
}

func (c *pathChecker) pathsOf(plan *spec) []namedPath { return c.paths[c.places[plan]] }

func (c *pathChecker) listsFiles(plan *spec) bool { return c.hasList[c.places[plan]] }

// exists also takes a pattern, which must match something.
func (c *pathChecker) exists(name string) bool {
	exists, known := c.known[name]
	if !known {
		exists = !isOutsideRoot(name) && (c.project.exists(name) || c.anyMatches(name))
		c.known[name] = exists
	}
	return exists
}

func (c *pathChecker) anyMatches(pattern string) (found bool) {
	pattern = strings.ReplaceAll(pattern, "...", "**")
	wildcard := strings.IndexAny(pattern, "*?")
	if wildcard < 0 {
		return false
	}
	start, deepest := path.Dir(pattern[:wildcard]+"x"), strings.Count(pattern, "/")
	// An unreadable folder holds no match.
	_ = fs.WalkDir(os.DirFS(c.project.root), start, func(name string, entry fs.DirEntry, err error) error {
		found = err == nil && name != start && covers(pattern, name)
		switch {
		case found:
			return fs.SkipAll
		case err != nil || !entry.IsDir() || name == start:
		case entry.Name() == ".git", strings.Count(name, "/") >= deepest && !strings.Contains(pattern, "**"):
			return fs.SkipDir
		}
		return nil
	})
	return found
}

// covers reports whether name is the file that a spec names, is in that folder, or matches that pattern.
// Square brackets are letters, as in the folders of web routes.
func covers(pattern, name string) bool {
	parts := strings.Split(strings.NewReplacer("...", "**", "[", `\[`).Replace(pattern), "/")
	return name == pattern || matchGlobPath(parts, name) || matchGlobPath(append(parts, "**", "*"), name)
}

// lastBefore returns the last of sorted places that comes before place, or -1.
func lastBefore(places []int, place int) int {
	if i, _ := slices.BinarySearch(places, place); i > 0 {
		return places[i-1]
	}
	return -1
}

// isAbsent reports whether a path is neither in the tree nor made by this plan or an earlier one.
func (c *pathChecker) isAbsent(name string, place int) bool {
	isOurs := !isOutsideRoot(name) && !isInsideGit(name)
	return isOurs && lastBefore(c.creators[name], place+1) < 0 && !c.exists(name) && c.hasCode()
}

// missing returns the paths that a plan means to change and will not find.
func (c *pathChecker) missing(plan *spec) []namedPath {
	return slices.DeleteFunc(slices.Clone(c.pathsOf(plan)), func(named namedPath) bool {
		return named.mark == maybeMark || named.mark == deleteMark || !c.isAbsent(named.name(), c.places[plan])
	})
}

func (c *pathChecker) check(r *report, plan *spec) {
	place := c.places[plan]
	for _, named := range c.pathsOf(plan) {
		name := named.name()
		_, linkErr := c.project.target(name)
		creator, deleter := lastBefore(c.creators[name], place), lastBefore(c.deleters[name], place)
		isDeleted := deleter > creator
		switch {
		case isOutsideRoot(name) || errors.Is(linkErr, errLeavesRoot):
			r.fail(named.line, "%.200q is outside the project; name a path from its root", named.written)
		case isInsideGit(name):
			r.fail(named.line, "%.200q is inside .git, which is no part of the code; remove it", named.written)
		case isDeleted && !slices.Contains(c.creators[name], place):
			r.fail(named.line, "%.200q is deleted by %s, which comes first; name another file, or change their order",
				named.written, c.plans[deleter].base)
		case isDeleted:
		case named.mark == newMark && c.project.exists(name) && !c.project.isFolder(name):
			r.warn(named.line, "%.200q is marked new, but it exists; remove the mark, or choose another name",
				named.written)
		case named.mark == newMark && creator >= 0 && !strings.HasSuffix(named.written, "/"):
			r.warn(named.line, "%.200q is marked new, but %s creates it too; remove the mark, or choose another name",
				named.written, c.plans[creator].base)
		case c.isAbsent(name, place):
			c.reportAbsent(r, named)
		}
	}
}

func (c *pathChecker) reportAbsent(r *report, named namedPath) {
	add := r.fail
	if named.mark == maybeMark || named.mark == deleteMark {
		add = r.warn
	}
	if later := c.creators[named.name()]; later != nil {
		add(named.line, "%.200q does not exist until %s, which comes later; change their order, or add it to %s",
			named.written, c.plans[later[0]].base, dependsKey)
		return
	}
	guess := ""
	if likely := c.likeliest(named); len(likely) > 0 {
		guess = " (did you mean " + strings.Join(likely, " or ") + "?)"
	}
	add(named.line, "%.200q does not exist%s; name a real path, or put %s after it", named.written, guess, newMark)
}
