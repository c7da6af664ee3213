// The project's recent commits, and what they say of a request: which did the same kind of thing, and which
// files change together.

package main

import (
	"cmp"
	"context"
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
	leadingFiles   = 5  // ranked each for itself; those that follow are ranked as their companions
)

type pastCommit struct {
	hash, subject string
	files         []string // only those that the map may read today
	addedTo       []string // the folders of its new files, which may have moved on since
	likeness      float64  // of its subject to the request, from 0 to 1
}

// commitHistory has the newest commit first.
type commitHistory []pastCommit

// readLog returns less, or nothing, where git is missing, slow or failing.
func readLog(ctx context.Context, p *project) string {
	if !p.config.usesHistory() {
		return ""
	}
	return askGit(ctx, p, "log", "-"+strconv.Itoa(historyCommits), "--no-merges", "--no-renames",
		"--relative", "--name-status", "-z", "--encoding=UTF-8", "--format=%H %s")
}

// parseHistory reads fields that end in NUL: "HASH SUBJECT", then a status letter and a path for each file.
func parseHistory(log string, mayRead func(string) bool) commitHistory {
	const shortHash = 8
	var commits commitHistory
	fields := strings.Split(log, "\x00")
	fields = fields[:len(fields)-1]
	for len(fields) > 0 {
		hash, subject, _ := strings.Cut(fields[0], " ")
		commit := pastCommit{hash: hash[:min(len(hash), shortHash)], subject: subject}
		size := 0
		for fields = fields[1:]; len(fields) > 1 && len(fields[0]) <= len("\nM"); fields = fields[2:] {
			size++
			if mayRead(fields[1]) {
				commit.files = append(commit.files, fields[1])
			}
			if dir, _ := path.Split(fields[1]); dir != "" && strings.HasSuffix(fields[0], "A") {
				commit.addedTo = append(commit.addedTo, dir)
			}
		}
		if size <= maxCommitFiles && commit.files != nil {
			commits = append(commits, commit)
		}
	}
	return commits
}

// likenTo sets each commit's likeness by the rare words that its subject shares with the request.
func (h commitHistory) likenTo(query *mapQuery) {
	const usualWords = 8
	terms, commitsWith := make([][]int, len(h)), make([]float64, len(query.terms))
	for i, commit := range h {
		terms[i] = query.termsIn(commit.subject)
		for _, term := range terms[i] {
			commitsWith[term]++
		}
	}
	best := math.SmallestNonzeroFloat64
	for i := range h {
		sum := 0.0
		for _, term := range terms[i] {
			sum += query.terms[term].weight() * math.Log(float64(len(h)+1)/(commitsWith[term]+0.5))
		}
		h[i].likeness = sum / math.Pow(max(1, float64(1+strings.Count(h[i].subject, " "))/usualWords), 0.25)
		best = max(best, h[i].likeness)
	}
	for i := range h {
		h[i].likeness /= best
	}
}

// faded is the weight of a commit that has age others after it.
func faded(age int, halfLife float64) float64 { return math.Exp2(-float64(age) / halfLife) }

// fileRecord is what the commits say of one file.
type fileRecord struct {
	busy    float64 // it changed often of late
	alike   float64 // its share of the commits that are like the request
	current float64 // it changed in the last few commits that are like the request
	closest float64 // the likeness of its closest commit
}

func (h commitHistory) records() map[string]fileRecord {
	records, total := map[string]fileRecord{}, 0.5 // a lone weak match must not count as all the evidence
	for age, commit := range h {
		like := commit.likeness * commit.likeness
		busy, alike, current := faded(age, 150), like*like*faded(age, 1000), like*faded(age, 30)
		closest := commit.likeness / math.Sqrt(math.Sqrt(float64(len(commit.files))))
		total += alike
		for _, file := range commit.files {
			r := records[file]
			records[file] = fileRecord{
				busy: r.busy + busy, alike: r.alike + alike, current: r.current + current,
				closest: max(r.closest, closest),
			}
		}
	}
	for file, r := range records {
		r.busy, r.alike, r.current = math.Log1p(r.busy), math.Log1p(20*r.alike/total), math.Log1p(5*r.current)
		records[file] = r
	}
	return records
}

// company returns, for each file, the chance that it changes along with one of the likely ones.
func (h commitHistory) company(likely []*mapCandidate) map[string]float64 {
	chances := map[string]float64{}
	for _, c := range likely {
		together, total := map[string]float64{}, 1.0
		for age, commit := range h {
			if !slices.Contains(commit.files, c.path) {
				continue
			}
			weight := faded(age, 500) * (1 + 10*commit.likeness*commit.likeness)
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
// The weights are those of a logistic regression; docs/map.md has the data.
func (r *mapRanking) rerank(candidates []*mapCandidate, h commitHistory) []*mapCandidate {
	const wordsForHalf = 30 // a long request says enough itself, and shares some word with most subjects
	trust := 1 / (1 + float64(len(r.query.words))/wordsForHalf)
	records := h.records()
	unmatched := maps.Clone(records)
	for _, c := range candidates {
		delete(unmatched, c.path)
	}
	for _, file := range r.tree.files {
		if _, found := unmatched[file.path]; found {
			candidates = append(candidates, &mapCandidate{treeFile: file})
		}
	}
	for _, c := range candidates {
		record, evidence := records[c.path], 0.0
		if c.kind == kindSource || r.isAskedFor(c.treeFile) {
			evidence = 2.7
		}
		evidence += trust * (0.7*record.busy + 1.2*record.alike + 0.6*record.current)
		c.score = c.wordScore + r.packageScale(c.path)*evidence
	}
	sortByScore(candidates)
	likely := r.estimateChances(candidates)
	if len(candidates) <= leadingFiles {
		return candidates
	}

	company, tested := h.company(likely), map[string]float64{}
	for _, c := range likely {
		for _, test := range c.tests {
			tested[test] += c.chance
		}
	}
	last, rest := candidates[leadingFiles-1], candidates[leadingFiles:]
	for _, c := range rest {
		record := records[c.path]
		evidence := trust*(0.5*record.busy+1.8*record.closest) + 3.8*math.Sqrt(company[c.path]) + 1.5*tested[c.path]
		if c.kind != kindSource { // the leading files are source, and a change has more than that
			evidence += 1.2
		}
		c.score = 2.1*math.Log1p(c.wordScore) + 2*c.chance + r.packageScale(c.path)*evidence
	}
	sortByScore(rest)
	scale := min(1, last.score/max(rest[0].score, 1)) // so that scores still fall down the list
	for _, c := range rest {
		c.score *= scale
	}
	return candidates
}

// precedentsFor returns the commits that are most like the request, and changed one of the best files.
func (h commitHistory) precedentsFor(best []mapFile) []pastCommit {
	const most, leastLikeness, widest = 3, 0.4, 100
	var alike []pastCommit
	for _, commit := range h {
		isNear := slices.ContainsFunc(best, func(f mapFile) bool { return slices.Contains(commit.files, f.Path) })
		if isNear && commit.likeness >= leastLikeness && len(findCredentials(commit.subject)) == 0 {
			commit.subject = plainCodeLine(strings.ToValidUTF8(commit.subject, ""), widest)
			alike = append(alike, commit)
		}
	}
	// A commit of several files shows more of the way than a fix to one.
	worth := func(c pastCommit) float64 { return c.likeness * float64(3+min(len(c.files), 3)) }
	slices.SortStableFunc(alike, func(a, b pastCommit) int { return cmp.Compare(worth(b), worth(a)) })
	return alike[:min(len(alike), most)]
}

// companion is a file that often changes with one of the best.
type companion struct {
	path, of        string
	together, outOf int // commits to both, and to the best file
}

// companionsOf returns the files that changed in a quarter or more of the commits to one of the best.
func (h commitHistory) companionsOf(best []mapFile) []companion {
	const most, leastCommits = 4, 3
	var found []companion
	for _, file := range best {
		together := map[string]int{}
		for _, commit := range h {
			if slices.Contains(commit.files, file.Path) {
				for _, other := range commit.files {
					together[other]++
				}
			}
		}
		others := slices.Sorted(maps.Keys(together))
		slices.SortStableFunc(others, func(a, b string) int { return together[b] - together[a] })
		for _, other := range others[:min(len(others), most+1)] {
			c := companion{path: other, of: file.Path, together: together[other], outOf: together[file.Path]}
			isNamed := other == file.Path || other == best[0].Path ||
				slices.ContainsFunc(found, func(earlier companion) bool { return earlier.path == other })
			if !isNamed && c.together >= leastCommits && 4*c.together >= c.outOf {
				found = append(found, c)
			}
		}
	}
	return found
}

// folderAddedTo returns a folder of the tree to which several of the commits added a file, or "".
func (t *codeTree) folderAddedTo(commits []pastCommit) string {
	for i, commit := range commits {
		for _, dir := range commit.addedTo {
			isRepeated := slices.ContainsFunc(commits[i+1:],
				func(c pastCommit) bool { return slices.Contains(c.addedTo, dir) })
			if isRepeated && slices.ContainsFunc(t.files,
				func(f treeFile) bool { return strings.HasPrefix(f.path, dir) }) {
				return dir
			}
		}
	}
	return ""
}
