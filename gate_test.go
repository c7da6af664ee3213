// A model of a team's month, with real git. Honest pull requests pass, and each harm fails and is named.

package main

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

var modelSeeds = flag.Int("histories", 3, "how many random histories the model of a team plays")

const moreOfASpec = "\n## Security\n\nOnly owners read.\n\n## Critères\n\n- Le cache est vidé.\n\n```gherkin\nScenario: a miss\n```\n" +
	"\n## Out of Scope\n\n- `billing.go`\n"

type team struct {
	*sandbox
	git     testRepository
	random  *rand.Rand
	files   []string            // of the code
	pending map[string][]string // the files that each spec lists
	built   []string            // specs that are done, and not archived
	serial  int
}

func newTeam(t *testing.T, seed uint64) *team {
	s, git := sandboxWithGit(t)
	team := &team{sandbox: s, git: git, random: rand.New(rand.NewPCG(35, seed)), pending: map[string][]string{}}
	for range 8 {
		team.files = append(team.files, team.newName("src/part%d.go"))
	}
	s.write(".gitattributes", "*.go merge=union\n")
	team.edit(append(team.files, "billing.go")...)
	git.commit("Start", "")
	return team
}

func (t *team) newName(format string) string {
	t.serial++
	return fmt.Sprintf(format, t.serial)
}

func (t *team) edit(names ...string) {
	for _, name := range names {
		text, _ := os.ReadFile(t.path(name))
		t.write(name, string(text)+t.newName("line %d\n"))
	}
}

func (t *team) replace(name, old, new string) {
	wantContains(t.t, t.read(name), old)
	t.write(name, strings.ReplaceAll(t.read(name), old, new))
}

func (t *team) pick(from []string) string { return from[t.random.IntN(len(from))] }
func (t *team) anyPending() string        { return t.pick(slices.Sorted(maps.Keys(t.pending))) }

func (t *team) plan() string {
	name, fresh := t.newName("specs/%03d-work%[1]d.spec.md"), t.newName("src/new%d.go")
	order := t.random.Perm(len(t.files))
	t.pending[name] = []string{t.files[order[0]], t.files[order[1]], fresh}
	t.write(name, plannedSpec(t.newName("Work %d"), "", inCode(t.files[order[0]]), inCode(t.files[order[1]]), inCode(fresh)+" (new)")+moreOfASpec)
	return name
}

func (t *team) move(from string, updatesSpecs bool) {
	to := t.newName("lib/moved%d.go")
	t.write(to, t.read(from))
	must(t.t, os.Remove(t.path(from)))
	t.files[slices.Index(t.files, from)] = to
	for name, listed := range t.pending {
		if i := slices.Index(listed, from); i >= 0 && updatesSpecs {
			listed[i] = to
			t.replace(name, inCode(from), inCode(to))
		}
	}
}

// work does one pull request's work, and returns the spec that it finishes and whether that follows the spec exactly.
func (t *team) work() (finished string, isExact bool) {
	if len(t.pending) < 2 {
		t.plan()
		return "", true
	}
	name := t.anyPending()
	listed := t.pending[name]
	switch t.random.IntN(9) {
	case 0:
		t.plan()
	case 1: // unrelated, or by chance a part of some spec
		t.edit(t.pick(t.files), "billing.go", "README.md")
	case 2:
		t.edit(listed[t.random.IntN(2)*2])
	case 3:
		t.move(t.pick(t.files), true)
	case 4:
		t.replace(name, "Only owners", t.newName("Only owners, %d of them,"))
	case 5:
		for _, done := range t.built {
			t.write("specs/done/"+done[len("specs/"):], t.read(done))
			must(t.t, os.Remove(t.path(done)))
		}
		t.built = nil
		t.edit(t.pick(t.files))
	case 6: // a late done, with whatever was built before
		return name, false
	case 7:
		_, err := os.Stat(t.path(listed[2]))
		t.edit(append(listed, t.newName("tests/%d_test.go"), "CHANGELOG.md")...)
		return name, err != nil
	case 8:
		t.edit(listed[0], t.newName("src/extra%d.go"), "billing.go")
		t.replace(name, "a miss", "a hit")
		t.move(t.pick(t.files), false)
		return name, false
	}
	return "", true
}

func (t *team) pullRequest() {
	t.git.run("checkout", "-q", "-B", "work", "main")
	listedBefore := maps.Clone(t.pending)
	finished, isExact := t.work()
	if finished != "" {
		t.run("", "done", finished).want(0)
		delete(t.pending, finished)
		t.built = append(t.built, finished)
	}
	if !isExact {
		t.run("", "done", finished, "-m", "It turned out otherwise.").want(0, "Next: commit")
	}
	for name, listed := range t.pending { // nobody edits a file that is gone, or moves one twice
		if slices.ContainsFunc(listed[:2], func(file string) bool { return !slices.Contains(t.files, file) }) && listedBefore[name] != nil {
			delete(t.pending, name)
		}
	}
	t.git.run("add", "-A")
	t.git.run("commit", "-q", "--allow-empty", "-m", "Work")
	t.git.run("checkout", "-q", "main")
	t.git.commit("Meanwhile", "other.go")
	t.git.run("checkout", "-q", "work")
	switch t.random.IntN(3) {
	case 0:
		t.git.run("rebase", "-q", "main")
		t.run("", "check", "--base", "main", "--strict").want(0)
	case 1:
		t.run("", "check", "--base", "main", "--strict").want(0)
		t.git.run("checkout", "-q", "main")
		t.git.run("merge", "-q", "--squash", "work")
		t.git.run("commit", "-q", "--allow-empty", "-m", "Squashed")
	case 2:
		t.git.run("checkout", "-q", "--detach", "main")
		t.git.run("merge", "-q", "--no-ff", "-m", "Merge", "work")
		t.run("", "check", "--base", "main", "--strict").want(0)
	}
	t.git.run("checkout", "-q", "-B", "main")
}

func TestHonestHistoriesPassAndEachHarmIsNamed(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*modelSeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			team := newTeam(t, seed)
			for range 16 {
				team.pullRequest()
			}
			team.doEachHarm()
		})
	}
}

func (t *team) doEachHarm() {
	name := t.plan()
	t.git.commit("Plan", "")
	listed, stranger := t.pending[name], "other.go"
	finishing := func(harm func()) func() {
		return func() {
			t.edit(listed...)
			t.replace(name, "routine: develop", "routine: develop\nstatus: done")
			harm()
		}
	}
	withCode := func(harm func()) func() { return func() { t.edit(listed[0]); harm() } }
	for named, harm := range map[string]func(){
		`"` + listed[0] + `" is moved or deleted`: func() { t.git.run("mv", listed[0], "away.go") },
		`rewords "Security"`:                      finishing(func() { t.replace(name, "## Security\n\nOnly owners read.\n", "") }),
		`rewords "Scenario: a miss"`:              finishing(func() { t.replace(name, "Scenario: a miss\n", "") }),
		`rewords "Le cache est vidé."`:            finishing(func() { t.replace(name, "- Le cache est vidé.\n", "") }),
		"listed only by this change":              finishing(func() { t.replace(name, " (new)", " (new)\n- `**` (maybe)"); t.edit(stranger) }),
		`"other.go" is changed`:                   finishing(func() { t.write(stranger, "// Code generated by x. DO NOT EDIT.\n") }),
		"edits `.decree/config.yml`":              finishing(func() { t.write(".decree/config.yml", "always_allowed: ['**']\n") }),
		`rewords "It works."`:                     withCode(func() { t.replace(name, "- It works.", "- It builds.") }),
		"**dropped**":                             withCode(func() { t.run("", "drop", name).want(0) }),
		"**deleted**":                             withCode(func() { t.git.run("rm", "-q", name) }),
	} {
		harm()
		wantContains(t.t, t.run("", "check", "--base", "main", "--strict", "--markdown").want(1).stdout, "This change fails", named)
		t.git.run("add", "-A")
		t.git.run("reset", "-q", "--hard")
	}
}

func TestTheManualListsEachPatternOfTheGate(t *testing.T) {
	manual, err := os.ReadFile("docs/gate.md")
	must(t, err)
	for _, pattern := range slices.Concat(testNames, testFolders, docTypes, docStems, docFolders, controlFolders, controlNames, lockNames) {
		wantContains(t, strings.ToLower(string(manual)), strings.ToLower(pattern))
	}
}

func TestASummaryHasNoMarkupOfTheSpecs(t *testing.T) {
	random := rand.New(rand.NewPCG(35, 0))
	for range 3000 {
		text := randomText(random, "<b>", "@me", "[a](b)", "``", "|", "&lt;")
		outside := asText(text)
		for rest := outside; rest != ""; { // what a renderer takes for code is harmless
			_, length := cutCodeSpan(rest)
			switch {
			case length > 0:
			case rest[0] == '\\':
				length = 2
			case strings.IndexByte("<[|`\n", rest[0]) >= 0 || rest[0] == '@' && !strings.HasPrefix(rest[1:], "\u200b"):
				t.Fatalf("%q became %q", text, outside)
			}
			rest = rest[max(length, 1):]
		}
	}
}

func TestASummaryStaysUnderGitHubsLimit(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	git.commit("Start", "a.go")
	s.write("a.go", "edited\n")
	s.write(loginSpec, plannedSpec("A", "", "`a.go`")+"\n```\n"+strings.Repeat(strings.Repeat("long ", 400)+"\n", 600)+"```\n")
	page := s.run("", "verify", "--markdown").want(0, "````\n\n**The summary is cut here.**").stdout
	if len(page) > 1<<20 {
		t.Errorf("the summary has %d bytes", len(page))
	}
}

func TestManyWarningsHideNoError(t *testing.T) {
	t.Parallel()
	s, git := sandboxWithGit(t)
	s.write(".decree/config.yml", "needs_spec: src/**\n")
	s.write(loginSpec, plannedSpec("A", "", "`a.go`"))
	git.commit("Start", "a.go")
	s.write("a.go", "edited\n")
	s.write("src/b.go", "new\n")
	for i := range mostUnlisted + 3 {
		s.write(fmt.Sprintf("many/%d.go", i), "new\n")
	}
	s.run("", "verify").want(1, `"src/b.go" is created, and needs_spec`, "up to 3 more")
	s.run("", "done", "1", "-m", "A wide change.").want(0, "- `many/`: A wide change.\n  - `src/b.go`")
	s.run("", "check", "--base", "HEAD", "--strict").want(0)
}
