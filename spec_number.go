// The next number for a spec: one above all that are in use here, on other branches and in other worktrees.

package main

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// keptNumbers are those that no pending spec may take: of finished and archived specs, and of spec-kit's features.
func (set *specSet) keptNumbers() []specNumber {
	var numbers []specNumber
	for _, s := range slices.Concat(set.specs, set.archived(), set.gone()) {
		if !s.isPending() {
			numbers = append(numbers, s.number)
		}
	}
	for _, s := range set.others {
		if feature, below := strings.CutPrefix(s.name, defaultSpecsDir+"/"); below && s.base == "spec.md" {
			numbers = append(numbers, numberOf(feature))
		}
	}
	return numbers
}

// nextNumber is one above the highest in use, in that one's width.
func (set *specSet) nextNumber() specNumber {
	numbers := slices.Concat(set.keptNumbers(), set.elsewhere(), []specNumber{{}})
	for _, s := range slices.Concat(set.specs, set.archived()) {
		numbers = append(numbers, s.number)
		for _, r := range s.references() {
			numbers = append(numbers, r.number())
		}
	}
	highest := slices.MaxFunc(numbers, func(a, b specNumber) int {
		return cmp.Or(cmp.Compare(a.value, b.value), a.width-b.width)
	})
	return specNumber{value: highest.value + 1, width: max(highest.width, 2)}
}

func numbersElsewhere(p *project, dir string) (numbers []specNumber) {
	for _, base := range specsElsewhere(p, dir) {
		numbers = append(numbers, numberOf(base))
	}
	return numbers
}

// unmergedSpecs returns, by number, the names of the specs that a merge may yet bring in.
// One with the words of a spec that is here is that spec, before or after a renumbering.
func (set *specSet) unmergedSpecs() map[int64]string {
	here, unmerged := set.byWords(), map[int64]string{}
	for _, base := range specsElsewhere(set.project, set.dir, "--no-merged=HEAD") {
		_, words := nameParts(base)
		if number := numberOf(base); number.exists() && here[words] == nil {
			unmerged[number.value] = base
		}
	}
	return unmerged
}

// byWords finds specs by the part of a name that a renumbering keeps.
func (set *specSet) byWords() map[string]*spec {
	specs := map[string]*spec{}
	for _, s := range slices.Concat(set.archived(), set.specs) {
		_, words := nameParts(s.base)
		specs[words] = s
	}
	return specs
}

// specsElsewhere gives names without their folders, and none where git is missing or slow.
// The filters are those of git for-each-ref.
func specsElsewhere(p *project, dir string, filters ...string) (names []string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	fromTop, _ := (&project{root: repositoryAround(p.root)}).nameOf(p.path(dir))
	var inWorktrees []string
	var group sync.WaitGroup
	group.Go(func() { inWorktrees = specsInWorktrees(ctx, p, fromTop) })
	onBranches := specsOnBranches(ctx, p, fromTop, filters)
	group.Wait()
	for _, name := range append(onBranches, inWorktrees...) {
		names = append(names, path.Base(name))
	}
	return names
}

func specsInWorktrees(ctx context.Context, p *project, dir string) (names []string) {
	listing, _ := p.git(ctx, maxConfigSize, "worktree", "list", "--porcelain")
	for _, line := range splitLines(listing) {
		root, isRoot := strings.CutPrefix(line, "worktree ")
		if isRoot && !isSameFile(filepath.Join(root, dir), p.path(specsDirOf(p))) {
			other := &project{root: root, warn: func(error) {}}
			names = append(names, nestedSpecs(other, path.Dir(dir), path.Base(dir))...)
		}
	}
	return names
}

// specsOnBranches reads git's tree objects. An entry of one is "MODE NAME", a NUL, and an id in binary.
func specsOnBranches(ctx context.Context, p *project, dir string, filters []string) (names []string) {
	const mostBranches, deepest = "500", 3
	arguments := []string{"--sort=-committerdate", "--count=" + mostBranches,
		"--format=%(tree):" + strings.ReplaceAll(dir, "%", "%%"), "refs/heads", "refs/remotes"}
	wanted, _ := p.git(ctx, maxTextSize, "for-each-ref", slices.Concat(filters, arguments)...)
	seen := map[string]bool{}
	for depth := 0; depth <= deepest && wanted != ""; depth++ {
		objects := p.objects(ctx, wanted)
		wanted = ""
		for _, tree := range objects {
			idSize := len(tree.id) / 2
			for rest := tree.content; tree.kind == "tree" && rest != ""; {
				entry, after, _ := strings.Cut(rest, "\x00")
				mode, name, _ := strings.Cut(entry, " ")
				id := after[:min(idSize, len(after))]
				rest = after[len(id):]
				switch {
				case mode == "40000" && !seen[id]:
					wanted, seen[id] = wanted+fmt.Sprintf("%x\n", id), true
				case mode != "40000" && !seen[name] && isMarkdown(name):
					names, seen[name] = append(names, name), true
				}
			}
		}
	}
	return names
}
