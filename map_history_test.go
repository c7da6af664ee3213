package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// shopWithHistory has flags that come with a page of the manual and a note, and a decoy that shares their words.
func shopWithHistory(t *testing.T, dir string) (r testRepository, precedent string) {
	r = repositoryWith(t, map[string]string{
		dir + "decoy.go": "// flag\n", dir + "options.go": "// flag\n", dir + "notes/keep": "",
		dir + ".env": "", dir + "manual.txt": "",
	})
	r.commit("Begin", "")
	for i, subject := range []string{"Add a quiet flag", "Add a colour flag", "Add a width flag"} {
		precedent = r.commit(subject, fmt.Sprintf("%[1]soptions.go %[1]smanual.txt %[1]s.env %[1]snotes/%d", dir, i))
	}
	r.commit("Add a flag for "+madeUpKey("ghp"+"_", 36), dir+"options.go")
	return r, precedent
}

func mapOf(t *testing.T, p *project, request string) (paths []string, plain string) {
	m := rankCode(t.Context(), scanTree(t.Context(), p), request)
	for i, file := range m.files {
		paths = append(paths, file.Path)
		if i > 0 && file.Score > m.files[i-1].Score {
			t.Errorf("the scores rise at %s", file.Path)
		}
	}
	return paths, m.render(defaultMapSize, nil)
}

func TestHistoryNamesTheWholeChange(t *testing.T) {
	for _, dir := range []string{"", "below/"} {
		r, precedent := shopWithHistory(t, dir)
		p := &project{root: r.path(dir), here: r.path(dir), warn: r.warn}
		paths, plain := mapOf(t, p, "Add a height flag")
		wantEqual(t, paths[0], "options.go")
		wantEqual(t, slices.Contains(paths, "manual.txt"), true)
		wantContains(t, plain, "Often changed with options.go: manual.txt (3 of 4 commits)\n", "Past commit "+precedent,
			`"Add a width flag": manual.txt, notes/2, options.go`)
		for _, hidden := range []string{".env", "ghp", "author"} {
			if strings.Contains(plain, hidden) {
				t.Errorf("%s is in:\n%s", hidden, plain)
			}
		}
	}
}

func TestCompanionsFollowTheLeadingFiles(t *testing.T) {
	r, _ := shopWithHistory(t, "")
	for i := range 12 {
		r.put(fmt.Sprintf("other%d.go", i), "// flag\n")
	}
	paths, _ := mapOf(t, r.project, "Add a height flag")
	wantEqual(t, []string{paths[0], paths[leadingFiles]}, []string{"options.go", "manual.txt"})
}

func TestALargeCommitSaysNothing(t *testing.T) {
	r := repositoryWith(t, map[string]string{"options.go": "// flag\n"})
	r.commit("Begin", "")
	files := "options.go"
	for i := range 19 {
		files += fmt.Sprintf(" part%d.txt", i)
	}
	r.commit("Sort each flag", files)
	r.commit("Indent each flag", files+" more.txt")
	paths, plain := mapOf(t, r.project, "flag")
	wantContains(t, plain, "Sort each flag")
	wantEqual(t, strings.Contains(plain, "Indent") || slices.Contains(paths, "more.txt"), false)
}

func TestACommitsWeightIsSharedAmongItsFiles(t *testing.T) {
	history := commitHistory{
		{files: []string{"alone.go"}},
		{files: []string{"twice.go", "a.go"}},
		{files: []string{"twice.go", "b.go"}},
	}
	records := history.records(newMapQuery("flag", ""))
	wantEqual(t, records["twice.go"].latest, records["alone.go"].latest)
	if shared, whole := records["a.go"].latest, records["alone.go"].latest; shared <= 0 || shared >= whole {
		t.Errorf("half of a commit counts %v, and a whole one %v", shared, whole)
	}
}

func TestASimilarCommitOutweighsALaterOne(t *testing.T) {
	r := repositoryWith(t, map[string]string{"a.go": "// limit\n", "b.go": "// limit\n"})
	r.commit("Begin", "")
	r.commit("Lower the upload limit", "b.go")
	r.commit("Tidy", "a.go")
	paths, _ := mapOf(t, r.project, "Raise the upload limit")
	wantEqual(t, paths, []string{"b.go", "a.go"})
}

func TestARevertedCommitIsNoneToFollow(t *testing.T) {
	var history commitHistory
	for _, subject := range []string{
		"Add a width flag (#9)", `Revert "Add a colour flag"`, "Add a colour flag (#7)", "Add a width flag (#5)",
		"Add a quiet flag",
	} {
		history = append(history, pastCommit{subject: subject, files: []string{"a.go"}, likeness: 1})
	}
	wantEqual(t, history.precedentsFor([]mapFile{{Path: "a.go"}}), []pastCommit{history[0], history[4]})
}

func TestANewSiblingGoesWhereTheLastOnesWent(t *testing.T) {
	r := repositoryWith(t, map[string]string{"exports.json": "", "main.go": "", "filters/size/size.go": "// limit"})
	r.commit("Begin", "")
	r.commit("Compress replies", "filters/gzip/gzip.go exports.json")
	r.commit("Log requests", "filters/log/log.go exports.json main.go")
	r.commit("Split the log", "filters/log/format.go")
	r.commit("Add a prune command", "cli/prune.go main.go")
	r.commit("Add the tag command", "cli/tag.go main.go")
	r.commit("New list command", "cli/list.go main.go")
	paths, plain := mapOf(t, r.project, "Add a rate-limit filter")
	wantEqual(t, paths[0], "exports.json")
	wantContains(t, plain, "in filters/, like the latest there: filters/log/, filters/gzip/\n"+
		"Adding those also changed: exports.json\n")
	_, plain = mapOf(t, r.project, "Add a size command for large files")
	wantContains(t, plain, "in cli/, like the latest there: cli/list.go, cli/tag.go\n",
		"Adding those also changed: main.go\n")
	for _, request := range []string{"Add a limit to the log filter", "Fix the size filter"} {
		_, plain = mapOf(t, r.project, request)
		wantEqual(t, strings.Contains(plain, "Likely a new"), false)
	}
}

func TestEveryKindOfCloneGivesAMap(t *testing.T) {
	r, _ := shopWithHistory(t, "")
	r.run("config", "uploadpack.allowFilter", "true")
	for hasHistory, kinds := range map[bool][][]string{
		true:  {{"worktree", "add", "-q"}, {"clone", "-q", "--filter=blob:none", "file://" + r.root}},
		false: {{"clone", "-q", "--depth=1", "file://" + r.root}},
	} {
		for _, arguments := range kinds {
			root := filepath.Join(t.TempDir(), "copy")
			r.run(append(arguments, root)...)
			_, plain := mapOf(t, &project{root: root, here: root, warn: r.warn}, "Add a height flag")
			wantContains(t, plain, "- options.go")
			wantEqual(t, strings.Contains(plain, "Past commit"), hasHistory)
		}
	}
	paths, _ := mapOf(t, repositoryWith(t, map[string]string{"a.go": "flag"}).project, "flag")
	wantEqual(t, paths, []string{"a.go"})
}

func TestWithoutHistoryWordsAloneCount(t *testing.T) {
	r, _ := shopWithHistory(t, "")
	words := []string{"decoy.go", "options.go"}
	r.put(".decree/config.yml", "map_history: false\n")
	t.Chdir(r.root)
	p, err := openProject(r.warn)
	must(t, err)
	paths, _ := mapOf(t, p, "height flag")
	wantEqual(t, paths, words)

	bin := t.TempDir()
	t.Setenv("PATH", bin)
	paths, _ = mapOf(t, r.project, "height flag")
	wantEqual(t, paths, words)
	for _, script := range []string{"echo broken >&2; exit 1", `[ "${*#* log }" = "$*" ] || exec /bin/sleep 60`} {
		must(t, os.WriteFile(filepath.Join(bin, "git"), []byte("#!/bin/sh\n"+script+"\n"), 0o777))
		paths, _ = mapOf(t, r.project, "height flag")
		wantEqual(t, paths, words)
	}
}

func checkHistory(t *testing.T, log string) {
	history := parseHistory(log, maxCommitFiles, func(file string) bool { return file != "secret" })
	history.likenTo(newMapQuery("flag", ""))
	for _, commit := range history {
		isSound := len(commit.files) > 0 && len(commit.files) <= maxCommitFiles && commit.likeness <= 1
		if !isSound || slices.Contains(commit.files, "secret") {
			t.Fatalf("%q gave %+v", log, commit)
		}
	}
}

func TestAnyLogGivesOnlyFilesThatMayBeRead(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 11))
	for range 1000 {
		checkHistory(t, randomText(random, "\x00", "\nM\x00", "A\x00", "secret\x00", "a/b\x00", "abc flag\x00", " "))
	}
}

func FuzzHistory(f *testing.F) {
	f.Add("abc Add a flag\x00\nM\x00a.go\x00A\x00secret\x00")
	f.Fuzz(checkHistory)
}
