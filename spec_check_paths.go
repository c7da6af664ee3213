// Whether the project has the files that specs name, given what the specs ahead of each create and delete.

package main

import (
	"context"
	"errors"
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
	lists    []planFiles      // by place
	creators map[string][]int // the places of the plans that create a path, or something below it
	deleters map[string][]int
	known    map[string]bool // whether a path exists
	change   *change
	moment   treeMoment
}

// planFiles is a plan's file list, once the project has settled what is a path.
type planFiles struct {
	paths, excluded []namedPath
	passed          []namedPath // files that its list mentions, and that were not read as listed
	unread          []listEntry // in which no path was found
}

// treeMoment says which side of a change a pathChecker sees.
type treeMoment int

const (
	eitherSide treeMoment = iota // what the change deletes or creates counts as there
	beforeChange
	afterChange
)

func newPathChecker(p *project, plans []*spec) *pathChecker {
	return (&change{project: p}).pathChecker(afterChange, plans)
}

func (ch *change) pathChecker(moment treeMoment, plans []*spec) *pathChecker {
	c := &pathChecker{
		project: ch.project, plans: plans, places: map[*spec]int{}, change: ch, moment: moment,
		creators: map[string][]int{}, deleters: map[string][]int{}, known: map[string]bool{},
	}
	inParallel(context.Background(), len(plans), func(i int) { plans[i].fileList() })
	for place, plan := range plans {
		c.places[plan], c.lists = place, append(c.lists, c.settle(plan))
		for _, listed := range c.lists[place].paths {
			name := listed.name()
			if listed.mark == deleteMark {
				c.deleters[name] = append(c.deleters[name], place)
			}
			creates := listed.mark == newMark || listed.mark == eitherMark && !c.exists(name)
			for ; creates && !isOutsideRoot(name) && name != "."; name = path.Dir(name) {
				c.creators[name] = append(c.creators[name], place)
			}
		}
	}
	return c
}

func (c *pathChecker) settle(plan *spec) planFiles {
	list := plan.fileList()
	files := planFiles{excluded: list.excluded}
	for _, entry := range list.entries {
		before := len(files.paths) + len(files.excluded)
		for _, listed := range entry.paths {
			listed.written = c.meantPath(plan, listed)
			// A word such as `Dockerfile` is a path if it is to be created.
			standsOut := strings.Contains(entry.text, "`"+listed.written+"`") || strings.Count(entry.text, " ") == 1
			isMarked := (listed.mark == newMark || listed.mark == deleteMark) && isYAMLWord(listed.written) && standsOut
			isLabel := entry.isTitle && listed.mark != deleteMark &&
				(strings.HasSuffix(listed.written, "/") || c.project.isFolder(listed.name()))
			switch {
			case isLabel || listed.isDoubtful && !isMarked && !c.exists(listed.name()):
			case listed.mark == excludedMark:
				files.excluded = append(files.excluded, listed)
			default:
				files.paths = append(files.paths, listed)
			}
		}
		saysNone := indexFold([]string{"none", "n/a"}, strings.Trim(entry.text, "*_(). ")) >= 0
		if len(files.paths)+len(files.excluded) == before && !entry.isTitle && !saysNone {
			files.unread = append(files.unread, entry)
		}
	}
	isRead := map[string]bool{}
	for _, named := range slices.Concat(files.paths, files.excluded) {
		isRead[named.name()] = true
	}
	for _, named := range list.passed {
		named.written = c.meantPath(plan, named)
		name := named.name()
		isFile := c.exists(name) && !c.project.isFolder(name) || strings.Contains(name, "/") && hasExtension(name)
		if isFile && !isRead[name] {
			files.passed, isRead[name] = append(files.passed, named), true
		}
	}
	return files
}

// meantPath settles what only the project can: whether a path goes on after a space, and where it starts.
func (c *pathChecker) meantPath(plan *spec, listed namedPath) string {
	if listed.isFolderDoubtful && !c.exists(listed.folder) {
		listed.folder = ""
	}
	written := listed.written
	if len(listed.spaced) > len(written) && c.exists(path.Join(listed.folder, listed.spaced)) {
		written = listed.spaced
	}
	if rest, rooted := strings.CutPrefix(written, "/"); rooted {
		if top, _, _ := strings.Cut(rest, "/"); top != "" && c.exists(top) {
			return rest
		}
	}
	name := cleanName(written)
	inFolder, lacksFolder := path.Join(listed.folder, name), listed.folder != "" && !covers(listed.folder, name)
	if lacksFolder && (listed.mark == newMark || c.exists(inFolder) || !c.exists(name)) {
		return inFolder
	}
	if c.exists(name) {
		return written
	}
	for _, folder := range []string{listed.near, path.Dir(plan.name)} {
		if beside := path.Join(folder, name); folder != "" && c.exists(beside) {
			return beside
		}
	}
	return written
}

func (c *pathChecker) filesOf(plan *spec) planFiles   { return c.lists[c.places[plan]] }
func (c *pathChecker) pathsOf(plan *spec) []namedPath { return c.filesOf(plan).paths }

const noListMessage = `no list of files was found, so no path is checked; add one under "## Files to Change"`

// checkList reports what could not be read of a plan's list.
func (c *pathChecker) checkList(r *report, plan *spec) {
	files := c.filesOf(plan)
	if len(files.paths) == 0 {
		r.warn(1, noListMessage)
	}
	files.checkEntries(r)
}

func (files planFiles) checkEntries(r *report) {
	for _, entry := range files.unread {
		r.warn(entry.line, "no path was found in %q; start each item with its path, in backticks",
			shortened(entry.text, 60))
	}
	for _, named := range files.passed {
		r.warn(named.line, "%.200q is not read as a listed file; give it an item of its own in the list, with %s "+
			"if it need not change", named.written, maybeMark)
	}
}

// exists also takes a pattern, which must match something.
func (c *pathChecker) exists(name string) bool {
	exists, known := c.known[name]
	if known {
		return exists
	}
	switch changed := c.change.within(name); {
	case isOutsideRoot(name):
	case changed != nil && c.moment == eitherSide:
		exists = true
	case changed != nil && c.moment == beforeChange:
		exists = c.change.existedAtBase(name)
	default:
		exists = c.project.exists(name) || len(c.project.filesWithin(name, 1)) > 0 || c.project.isOutsideCheckout(name)
	}
	c.known[name] = exists
	return exists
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
		isDeleted, earlier := deleter > creator, len(r.findings)
		switch {
		case isOutsideRoot(name) || errors.Is(linkErr, errLeavesRoot):
			r.fail(named.line, "%.200q is outside the project; name a path from its root", named.written)
		case isInsideGit(name):
			r.fail(named.line, "%.200q is inside .git, which is no part of the code; remove it", named.written)
		case isDeleted && !slices.Contains(c.creators[name], place):
			r.fail(named.line, "%.200q is deleted by %s, which comes first; name another file, or change their order",
				named.written, c.plans[deleter].base)
		case isDeleted:
		case named.mark == newMark && c.change.has(name, created) && c.moment == afterChange: // it is partly built
		case !c.exists(name) && c.change.has(name, deleted) && c.moment == afterChange:
			if named.mark != deleteMark && named.mark != maybeMark && named.mark != newMark {
				r.warn(named.line, "%.200q is moved or deleted by this change, and this plan needs it; update the path",
					named.written)
			}
		case named.mark == newMark && c.exists(name) && fixedPart(name) == name && !c.project.isFolder(name):
			r.warn(named.line, "%.200q is marked new, but it exists; remove the mark, or choose another name",
				named.written)
		case named.mark == newMark && creator >= 0 && !strings.HasSuffix(named.written, "/"):
			r.warn(named.line, "%.200q is marked new, but %s creates it too; remove the mark, or choose another name",
				named.written, c.plans[creator].base)
		case c.isAbsent(name, place):
			c.reportAbsent(r, named)
		}
		for i := range r.findings[earlier:] {
			r.findings[earlier+i].path = name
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
	remedy := "put " + string(newMark) + " after it"
	if named.mark == deleteMark {
		remedy = "take it off the list"
	}
	add(named.line, "%.200q does not exist%s; name a real path, or %s", named.written, guess, remedy)
}
