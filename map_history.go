// The project's recent commits, and what they say of a request: which did the same kind of thing, which
// files change together, and where a new file goes.

package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	historyCommits = 2000
	maxCommitFiles = 20 // a larger commit is a move or a reformatting
	hunkContext    = 3  // lines around a change
	widestSubject  = 100
	leastOverlap   = 0.3 // of a commit that is close enough to follow
	leadingFiles   = 5   // ranked each for itself; those that follow are ranked as their companions
)

// A commit's weight halves with each of these numbers of later commits.
const (
	latestHalfLife    = 4 // the work in hand
	busyHalfLife      = 50
	relevanceHalfLife = 60
	habitHalfLife     = 500 // what changes together, and what a subject's prefix means
	alikeHalfLife     = 1000
)

// The weights of the evidence for a file were fitted to real commits; docs/map.md has the data.
const (
	// For the leading files.
	latestWeight       = 0.9
	busyWeight         = 0.3
	closestWeight      = 2.4
	sameScopeWeight    = 2
	sourceBonus        = 3.4
	siblingBonus       = 10   // what changed with each sibling will change, where the siblings only match
	wordsWeight        = 1.25 // with no trust in the history
	wordsWeightToTrust = 0.85 // the part of that which full trust takes away

	// For those that follow them.
	laterBusyWeight  = 0.5
	laterAlikeWeight = 0.7
	togetherWeight   = 3.8
	testedWeight     = 1.2
	asideBonus       = 1.3 // the leading files are source, and a change has more than that
	firstScoreWeight = 0.2
)

type pastCommit struct {
	id, hash  string // in full, and short
	age       int    // how many commits of the history came after it
	subject   string
	files     []string // only those that the map may read today
	newSource string   // one of them that is source and was new, or ""
	overlap   float64  // the share of the request that its subject says
	likeness  float64  // the same, as a share of the closest commit's
}

func (c pastCommit) relevance() float64 { return c.likeness + recencyWeight(c.age, relevanceHalfLife) }

// title gives the short hash, and the subject unless that holds a credential.
func (c pastCommit) title() string {
	if len(findCredentials(c.subject)) > 0 {
		return c.hash
	}
	return fmt.Sprintf("%s %q", c.hash, plainCodeLine(strings.ToValidUTF8(c.subject, ""), widestSubject))
}

// commitHistory has the newest commit first.
type commitHistory []pastCommit

// changing returns the commits that changed any of the paths.
func (h commitHistory) changing(paths ...string) commitHistory {
	var commits commitHistory
	for _, commit := range h {
		if slices.ContainsFunc(commit.files, func(file string) bool { return slices.Contains(paths, file) }) {
			commits = append(commits, commit)
		}
	}
	return commits
}

// readLog returns less, or nothing, where git is missing, slow or failing.
func readLog(ctx context.Context, p *project, selection ...string) string {
	if !p.config.usesHistory() {
		return ""
	}
	return askGit(ctx, p, "log", append([]string{"-" + strconv.Itoa(historyCommits), "--no-merges", "--no-renames",
		"--relative", "--name-status", "-z", "--encoding=UTF-8", "--format=%H %s"}, selection...)...)
}

// commitsSince returns the commits to some paths that came after the last commit to a spec, the newest first.
func (t *codeTree) commitsSince(ctx context.Context, spec string, paths []string) commitHistory {
	last, _, found := strings.Cut(readLog(ctx, t.project, "-1", "--", ":(literal)"+spec), " ")
	if !found {
		return nil
	}
	// A listed file that is gone is the change that matters most.
	mayName := func(file string) bool {
		return t.lists(file) || slices.Contains(paths, file) && !t.project.exists(file)
	}
	return parseHistory(readLog(ctx, t.project, withPaths([]string{last + "..HEAD"}, paths)...), math.MaxInt, mayName)
}

// parseHistory reads fields that end in NUL: "HASH SUBJECT", then a status letter and a path for each file.
// It leaves out the commits of more than mostFiles.
func parseHistory(log string, mostFiles int, mayRead func(string) bool) commitHistory {
	var commits commitHistory
	fields := strings.Split(log, "\x00")
	fields = fields[:len(fields)-1]
	for len(fields) > 0 {
		hash, subject, _ := strings.Cut(fields[0], " ")
		commit := pastCommit{age: len(commits), id: hash, hash: shortHash(hash), subject: subject}
		size := 0
		for fields = fields[1:]; len(fields) > 1 && len(fields[0]) <= len("\nM"); fields = fields[2:] {
			size++
			file, isNew := fields[1], strings.HasSuffix(fields[0], "A")
			if mayRead(file) {
				commit.files = append(commit.files, file)
			}
			if isNew && kindOfFile(file) == kindSource && mayRead(file) {
				commit.newSource = file
			}
		}
		if size <= mostFiles && commit.files != nil {
			commits = append(commits, commit)
		}
	}
	return commits
}

// likenTo sets each commit's likeness by the rare words that its subject shares with the request.
func (h commitHistory) likenTo(query *mapQuery) {
	const usualWords, lengthPenalty = 8, 0.25 // a longer subject shares more words by chance
	terms, commitsWith := make([][]int, len(h)), make([]float64, len(query.terms))
	for i := range h {
		terms[i] = query.termsIn(h[i].subject)
		for _, term := range terms[i] {
			commitsWith[term]++
		}
	}
	worth, total := make([]float64, len(query.terms)), math.SmallestNonzeroFloat64
	for i, term := range query.terms {
		worth[i] = term.weight() * math.Log(float64(len(h)+1)/(commitsWith[i]+0.5))
		if term.inTitle && term.stem != "" {
			total += worth[i]
		}
	}
	best := math.SmallestNonzeroFloat64
	for i := range h {
		for _, term := range terms[i] {
			h[i].overlap += worth[term] / total
		}
		h[i].overlap /= math.Pow(max(1, float64(1+strings.Count(h[i].subject, " "))/usualWords), lengthPenalty)
		best = max(best, h[i].overlap)
	}
	for i := range h {
		h[i].likeness = h[i].overlap / best
	}
}

// recencyWeight is the weight of a commit that has age others after it.
func recencyWeight(age int, halfLife float64) float64 { return math.Exp2(-float64(age) / halfLife) }

// fileRecord is what the commits say of one file.
type fileRecord struct {
	latest    float64 // it changed in the last few commits
	busy      float64 // it changed often of late
	alike     float64 // its share of the commits that are like the request
	closest   float64 // the likeness of its closest commit
	sameScope float64 // its share of the commits whose subjects have the request's prefix, such as "api:"
}

func (h commitHistory) records(query *mapQuery) map[string]fileRecord {
	const likenessPower = 4             // only the closest commits count as alike
	const latestGain, alikeGain = 3, 20 // these bring small sums to where a logarithm flattens them
	records, scope := map[string]fileRecord{}, query.title[:scopeEnd(query.title)]
	allAlike, allInScope := 0.5, 1.0 // a lone commit must not count as all the evidence
	for _, commit := range h {
		size, inScope := float64(len(commit.files)), 0.0
		if scope != "" && strings.HasPrefix(commit.subject, scope) {
			inScope = recencyWeight(commit.age, habitHalfLife)
		}
		alike := math.Pow(commit.likeness, likenessPower) * recencyWeight(commit.age, alikeHalfLife)
		allAlike, allInScope = allAlike+alike, allInScope+inScope
		for _, file := range commit.files {
			r := records[file]
			r.latest += recencyWeight(commit.age, latestHalfLife) / size
			r.busy += recencyWeight(commit.age, busyHalfLife) / math.Sqrt(size)
			r.alike += alike / math.Sqrt(size)
			r.closest = max(r.closest, commit.likeness/math.Sqrt(math.Sqrt(size)))
			r.sameScope += inScope
			records[file] = r
		}
	}
	for file, r := range records {
		r.latest, r.busy = math.Log1p(latestGain*r.latest), math.Log1p(r.busy)
		r.alike = math.Log1p(alikeGain * r.alike / allAlike)
		r.sameScope = math.Sqrt(r.sameScope / allInScope)
		records[file] = r
	}
	return records
}

// changedTogether returns, for each file, the chance that it changes along with one of the likely ones.
func (h commitHistory) changedTogether(likely []*mapCandidate) map[string]float64 {
	const likenessBonus = 10 // the closest commit counts this many times more
	chances := map[string]float64{}
	for _, c := range likely {
		together, total := map[string]float64{}, 1.0
		for _, commit := range h.changing(c.path) {
			// A commit to one file says nothing of what a wider change takes along.
			breadth := min(1, float64(len(commit.files)-1)/2)
			weight := breadth * recencyWeight(commit.age, habitHalfLife)
			weight *= 1 + likenessBonus*commit.likeness*commit.likeness
			total += weight
			for _, file := range commit.files {
				together[file] += weight
			}
		}
		delete(together, c.path)
		for file, weight := range together {
			chances[file] += c.chance * weight / total
		}
	}
	return chances
}

// rerank orders the candidates with the history's evidence, and adds files that share no word with the request.
func (m *codeMap) rerank(candidates []*mapCandidate) []*mapCandidate {
	const wordsForHalf = 30 // a long request says enough itself, and shares some word with most subjects
	trust := 1 / (1 + float64(len(m.query.words))/wordsForHalf)
	records := m.history.records(m.query)
	isCandidate := map[string]bool{}
	for _, c := range candidates {
		isCandidate[c.path] = true
	}
	for _, file := range m.tree.files {
		if _, hasChanged := records[file.path]; hasChanged && !isCandidate[file.path] {
			candidates = append(candidates, &mapCandidate{treeFile: file})
		}
	}
	for _, c := range candidates {
		record := records[c.path]
		evidence := trust * (latestWeight*record.latest + busyWeight*record.busy + closestWeight*record.closest +
			sameScopeWeight*record.sameScope)
		if c.kind == kindSource || m.isAskedFor(c.treeFile) {
			evidence += sourceBonus
		}
		if slices.Contains(m.sibling.alsoChanged, c.path) {
			evidence += siblingBonus
		}
		c.score = (wordsWeight-wordsWeightToTrust*trust)*c.wordScore + m.packageScale(c.path)*evidence
	}
	sortByScore(candidates)
	likely := estimateChances(candidates)
	if len(candidates) <= leadingFiles {
		return candidates
	}

	together, tested := m.history.changedTogether(likely), map[string]float64{}
	for _, c := range likely {
		for _, test := range m.tree.testsNamedAfter(c.treeFile) {
			tested[test] += c.chance
		}
	}
	last, rest := candidates[leadingFiles-1], candidates[leadingFiles:]
	for _, c := range rest {
		record, words := records[c.path], c.wordScore
		evidence := trust*(laterBusyWeight*record.busy+laterAlikeWeight*record.alike+record.sameScope) +
			togetherWeight*math.Sqrt(together[c.path]) + testedWeight*tested[c.path]
		if c.kind != kindSource {
			evidence, words = evidence+asideBonus, words/asideScale
		}
		c.score = math.Log1p(words) + firstScoreWeight*c.score + m.packageScale(c.path)*evidence
	}
	sortByScore(rest)
	scale := min(1, last.score/max(rest[0].score, 1)) // so that scores still fall down the list
	for _, c := range rest {
		c.score *= scale
	}
	return candidates
}

// precedentsFor returns the commits that are most like the request, and changed one of the best files.
// It passes over a revert, the commit that it undid, and a second commit of one subject.
func (h commitHistory) precedentsFor(best []mapFile) []pastCommit {
	const most, leastLikeness = 3, 0.4
	var alike []pastCommit
	var later []string // subjects
	for _, commit := range h.changing(mapPaths(best)...) {
		gist, _, _ := strings.Cut(commit.subject, " (#") // without the number of its pull request
		isRepeat := func(other string) bool { return other == gist || strings.Contains(other, `"`+gist) }
		isUsable := commit.likeness >= leastLikeness && !hasPrefixFold(gist, "revert")
		if isUsable && !slices.ContainsFunc(later, isRepeat) && len(findCredentials(commit.subject)) == 0 {
			commit.subject = plainCodeLine(strings.ToValidUTF8(commit.subject, ""), widestSubject)
			alike = append(alike, commit)
		}
		later = append(later, gist)
	}
	// A commit of several files shows more of the way than a fix to one.
	const baseWorth, mostFilesCounted, bestFileBonus = 3, 3, 0.5
	worth := func(c pastCommit) float64 {
		if slices.Contains(c.files, best[0].Path) {
			c.likeness *= 1 + bestFileBonus*best[0].chance
		}
		return c.likeness * float64(baseWorth+min(len(c.files), mostFilesCounted))
	}
	slices.SortStableFunc(alike, func(a, b pastCommit) int { return cmp.Compare(worth(b), worth(a)) })
	return alike[:min(len(alike), most)]
}

// companion is a file that often changes with the best one.
type companion struct {
	path            string
	together, outOf int // commits to both, and to the best file
}

// companionsOf returns the files that changed in a quarter or more of the commits to one file.
func (h commitHistory) companionsOf(file string) []companion {
	const most, leastCommits = 5, 3
	together := map[string]int{}
	for _, commit := range h.changing(file) {
		for _, other := range commit.files {
			together[other]++
		}
	}
	var found []companion
	for _, other := range slices.Sorted(maps.Keys(together)) {
		if count := together[other]; other != file && count >= leastCommits && 4*count >= together[file] {
			found = append(found, companion{path: other, together: count, outOf: together[file]})
		}
	}
	slices.SortStableFunc(found, func(a, b companion) int { return b.together - a.together })
	return found[:min(len(found), most)]
}

// newSibling answers a request for one more of a kind, such as "Add a rate-limit middleware". No file holds that yet,
// so the answer is the folder of its siblings, and what else changed when the last of them were added.
type newSibling struct {
	folder      string   // ends in "/"; "" if the request asks for no such thing
	examples    []string // the latest siblings, newest first; a folder ends in "/"
	alsoChanged []string // by most of the commits that added those
	commits     []int    // the places of those commits in the history
}

var (
	addingWords = strings.Fields("add adds added create implement introduce new")
	phraseEnds  = strings.Fields("to for in into on of with that which from as by when and so like using via")
)

// kindAdded returns the stem of what a line asks to add: "flag" in "Add a --dry-run flag to tag". Or it returns "".
func kindAdded(line string) string {
	words := strings.Fields(strings.ToLower(line[scopeEnd(line):]))
	if len(words) < 2 || !slices.Contains(addingWords, words[0]) {
		return ""
	}
	kind := ""
	for _, word := range words[1:] {
		if slices.Contains(phraseEnds, word) || word[0] == '(' {
			break
		}
		kind = strings.Trim(word, ".,:`")
	}
	return stemOf(kind)
}

func stemOf(word string) string { return word[:stemLength([]byte(word))] }

// findSibling looks for the folder where commits add this kind: by their subjects, or by the folder's name.
func (h commitHistory) findSibling(title string) newSibling {
	const leastCommits, mostExamples = 2, 5
	s, kind := newSibling{}, kindAdded(title)
	if kind == "" {
		return s
	}
	additions, byFolder, alike := h.additions(), map[string][]int{}, 0
	for age, commit := range h {
		folder, isAlike := parentFolder(additions[age]), kindAdded(commit.subject) == kind
		if isAlike {
			alike++
		}
		if additions[age] != "" && (isAlike || stemOf(path.Base(folder)) == kind) {
			byFolder[folder] = append(byFolder[folder], age)
		}
		if len(byFolder[folder]) > len(s.commits) {
			s.folder, s.commits = folder, byFolder[folder]
		}
	}
	if len(s.commits) < leastCommits || 3*len(s.commits) < alike { // most new flags, say, need no new file
		return newSibling{}
	}
	s.commits = s.commits[:min(len(s.commits), mostExamples)]
	changes := map[string]int{}
	for _, age := range s.commits {
		s.examples = append(s.examples, additions[age])
		for _, file := range h[age].files {
			changes[file]++
			if changes[file] == len(s.commits)/2+1 {
				s.alsoChanged = append(s.alsoChanged, file)
			}
		}
	}
	return s
}

// additions gives for each commit a source file that it added, or the folder if that was new too, or "".
func (h commitHistory) additions() []string {
	added, isKnown := make([]string, len(h)), map[string]bool{"./": true}
	for age, commit := range slices.Backward(h) {
		added[age] = commit.newSource
		if folder := parentFolder(commit.newSource); !isKnown[folder] {
			added[age] = folder
		}
		for _, file := range commit.files {
			isKnown[parentFolder(file)] = true
		}
	}
	return added
}

func parentFolder(name string) string { return path.Dir(strings.TrimSuffix(name, "/")) + "/" }

func (s newSibling) String() string {
	return listLine("Likely a new file or folder in "+s.folder+", like the latest there", s.examples) +
		listLine("Adding those also changed", s.alsoChanged)
}
