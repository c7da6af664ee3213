// From a path to the specs behind it, and the commit that finished each.

package main

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"
)

// specsBehind returns the specs that name one of the paths, or whose finishing commit changed one. Each has that
// commit, or "" where git lacks it.
func specsBehind(ctx context.Context, p *project, paths []string) map[*spec]string {
	set := p.specs()
	var commits []loggedCommit
	var listedBy map[string]string
	var group sync.WaitGroup
	group.Go(func() { commits = readCommits(ctx, p, paths) })
	group.Go(func() { listedBy = set.listingCommits(ctx) })
	behind := map[*spec]string{}
	for _, naming := range specsNaming(p, paths) {
		for s := range naming {
			behind[s] = ""
		}
	}
	group.Wait()

	changesPaths, markedBy := map[string]bool{}, set.markingCommits(ctx, commits)
	for _, commit := range commits {
		changesPaths[commit.id] = true
	}
	var unplaced []*spec // marked as done by a commit that left the paths alone
	for _, s := range slices.Concat(set.specs, set.archived()) {
		commit := markedBy[s.base]
		if s.progress == stateProcessed {
			commit = listedBy[set.listKey(s.base)]
		}
		_, isNamed := behind[s]
		switch {
		case isNamed && s.progress == stateDone && commit == "":
			unplaced = append(unplaced, s)
		case s.isBuilt() && (isNamed || changesPaths[commit]):
			behind[s] = commit
		}
	}
	markedBy = set.markingCommits(ctx, set.commitsTo(ctx, unplaced))
	for _, s := range unplaced {
		behind[s] = markedBy[s.base]
	}
	return behind
}

// commitsTo is slow in a large folder of specs, which git reads again for each commit.
func (set *specSet) commitsTo(ctx context.Context, specs []*spec) []loggedCommit {
	const mostPaths = 50 // git tries each on every file
	var paths []string
	for _, s := range specs {
		paths = append(paths, s.name, set.path(s.base)) // it may have been archived since
	}
	paths = slices.Compact(paths)
	if len(paths) == 0 {
		return nil
	}
	if len(paths) > mostPaths {
		paths = []string{set.dir}
	}
	return readCommits(ctx, set.project, paths)
}

type loggedCommit struct {
	id    string
	files []loggedFile
}

// loggedFile has an id of zeros where it did not exist.
type loggedFile struct{ name, oldID, newID string }

// readCommits returns the commits to some paths, newest first, with all that each changed. Without git there are none.
func readCommits(ctx context.Context, p *project, paths []string) (commits []loggedCommit) {
	arguments := []string{"--no-merges", "--no-renames", "--full-diff", "--relative", "--raw", "--no-abbrev", "-z",
		"--format=%H"}
	log, _ := p.git(ctx, 4*maxPatchSize, "log", withPaths(arguments, paths)...)
	for fields := nulFields(log); len(fields) > 0; fields = fields[1:] {
		// A file takes two fields: ":MODE MODE ID ID STATUS", and its name.
		switch words := strings.Fields(fields[0]); {
		case len(words) == 1:
			commits = append(commits, loggedCommit{id: words[0]})
		case len(words) == 5 && len(fields) > 1 && commits != nil:
			fields = fields[1:]
			last := &commits[len(commits)-1]
			last.files = append(last.files, loggedFile{name: fields[0], oldID: words[2], newID: words[3]})
		}
	}
	return commits
}

// markingCommits returns, by a spec's file name, the latest of the commits that marked it as done.
func (set *specSet) markingCommits(ctx context.Context, commits []loggedCommit) map[string]string {
	isSpec := func(f loggedFile) bool { return isWithin(set.dir, f.name) && isSpecName(path.Base(f.name)) }
	var wanted []string
	for _, commit := range commits {
		for _, f := range commit.files {
			if isSpec(f) {
				wanted = append(wanted, f.oldID+"\n", f.newID+"\n")
			}
		}
	}
	if wanted == nil {
		return nil
	}
	slices.Sort(wanted)
	isDone := map[string]bool{} // by id
	for _, object := range set.project.objects(ctx, strings.Join(slices.Compact(wanted), "")) {
		text, _ := decodeText("", []byte(object.content)) // what can be read of it counts
		isDone[object.id] = newSpec("", text).state == stateDone
	}
	marking := map[string]string{}
	for _, commit := range slices.Backward(commits) {
		wasDone := map[string]bool{} // by file name, so that a move to a sub-folder finishes nothing
		for _, f := range commit.files {
			if isDone[f.oldID] {
				wasDone[path.Base(f.name)] = true
			}
		}
		for _, f := range commit.files {
			if base := path.Base(f.name); isSpec(f) && isDone[f.newID] && !wasDone[base] {
				marking[base] = commit.id
			}
		}
	}
	return marking
}

// listingCommits returns, by listKey, the latest commit that put each name on the executor's list.
func (set *specSet) listingCommits(ctx context.Context) map[string]string {
	if set.list == "" {
		return nil
	}
	arguments := []string{"--no-merges", "--patch", "--unified=0", "--reverse", "--format=%x00%H"}
	log, _ := set.project.git(ctx, maxPatchSize, "log", withPaths(arguments, []string{set.list})...)
	listing := map[string]string{}
	for commit := range strings.SplitSeq(log, "\x00") {
		id, patch, _ := strings.Cut(commit, "\n")
		var added, removed strings.Builder
		for line := range strings.Lines(patch) {
			switch line[0] {
			case '+':
				added.WriteString(line[1:])
			case '-':
				removed.WriteString(line[1:])
			}
		}
		wasListed := set.namesListedIn(removed.String())
		for key := range set.namesListedIn(added.String()) {
			if wasListed[key] == "" {
				listing[key] = id
			}
		}
	}
	return listing
}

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
