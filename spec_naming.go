// From a path to the specs that name it, in a list of files or in an amendment.

package main

import (
	"context"
	"path"
	"slices"
	"strings"
)

// specsNaming returns for each path the specs that name it, a folder or pattern that holds it, or a file inside it.
func specsNaming(p *project, paths []string) []map[*spec]bool {
	all := p.specs().all()
	isLikely := make([]bool, len(all))
	inParallel(context.Background(), len(all), func(i int) {
		isLikely[i] = slices.ContainsFunc(paths, all[i].mayName)
		if isLikely[i] {
			all[i].content()
		}
	})
	var likely []*spec
	for i, s := range all {
		if isLikely[i] {
			likely = append(likely, s)
		}
	}
	lists, naming := newPathChecker(p, likely), make([]map[*spec]bool, len(paths))
	for i := range naming {
		naming[i] = map[*spec]bool{}
	}
	for _, s := range likely {
		named := slices.Clone(lists.pathsOf(s))
		for _, a := range s.content().amendments {
			named = append(named, a.paths...)
		}
		for i, wanted := range paths {
			if slices.ContainsFunc(named, func(n namedPath) bool { return n.overlaps(wanted) }) {
				naming[i][s] = true
			}
		}
	}
	return naming
}

func (n namedPath) overlaps(name string) bool {
	return name == "." || covers(n.name(), name) || isWithin(name, n.name())
}

// mayName spares most specs a close reading. One that names a path has its last part, or has a pattern, or has a
// folder on the way to it with nothing more after that.
func (s *spec) mayName(name string) bool {
	if name == "." || strings.Contains(s.text, path.Base(name)) || s.mayHavePattern() {
		return true
	}
	for folder := path.Dir(name); folder != "." && folder != "/"; folder = path.Dir(folder) {
		for _, after := range strings.Split(s.text, path.Base(folder))[1:] {
			if rest := strings.TrimLeft(after, `/\`); rest == "" || !isAlphanumeric(rest[0]) {
				return true
			}
		}
	}
	return false
}

// mayHavePattern looks for a wildcard that is not the mark of bold text.
func (s *spec) mayHavePattern() bool {
	for rest := s.text; ; {
		i := strings.IndexAny(rest, "*?")
		if i < 0 {
			return strings.Contains(s.text, "/.../")
		}
		start := strings.LastIndexAny(rest[:i], " \n") + 1
		end := i + len(leadingRun(rest[i:], func(c byte) bool { return c > ' ' }))
		word := strings.TrimRight(rest[start:end], ".,:")
		isBold := strings.Count(word, "*") == 2*strings.Count(word, "**") && !strings.ContainsAny(word, "/\\`?")
		if !isBold {
			return true
		}
		rest = rest[end:]
	}
}
