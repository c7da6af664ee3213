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
	const fewPaths = 16 // to look for more in a spec's text takes longer than to read it closely
	all := p.specs().all()
	isLikely := make([]bool, len(all))
	inParallel(context.Background(), len(all), func(i int) {
		isLikely[i] = len(paths) > fewPaths || slices.ContainsFunc(paths, all[i].mayName)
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
	wanted := newWantedPaths(paths)
	for _, s := range likely {
		named := slices.Clone(lists.pathsOf(s))
		for _, a := range s.content().amendments {
			named = append(named, a.paths...)
		}
		for _, n := range named {
			for _, i := range wanted.overlapping(n.name()) {
				naming[i][s] = true
			}
		}
	}
	return naming
}

// wantedPaths finds paths by their indexes, without trying each.
type wantedPaths struct {
	paths         []string
	at, atOrBelow map[string][]int
}

func newWantedPaths(paths []string) wantedPaths {
	w := wantedPaths{paths: paths, at: map[string][]int{}, atOrBelow: map[string][]int{}}
	for i, name := range paths {
		w.at[name] = append(w.at[name], i)
		for _, folder := range withItsFolders(name) {
			w.atOrBelow[folder] = append(w.atOrBelow[folder], i)
		}
	}
	return w
}

// overlapping returns those that a spec's path or pattern covers, and the folders that hold it.
func (w wantedPaths) overlapping(named string) []int {
	found := slices.Clone(w.at["."])
	for _, folder := range withItsFolders(named) {
		found = append(found, w.at[folder]...)
	}
	if fixedPart(named) == named {
		return append(found, w.atOrBelow[named]...)
	}
	for i, name := range w.paths {
		if covers(named, name) {
			found = append(found, i)
		}
	}
	return found
}

func withItsFolders(name string) []string {
	names := []string{name}
	for i := range len(name) {
		if name[i] == '/' {
			names = append(names, name[:i])
		}
	}
	return names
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
