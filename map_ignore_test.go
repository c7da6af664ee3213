package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestIgnorePatterns(t *testing.T) {
	for _, c := range []struct{ patterns, ignored, kept string }{
		{patterns: "*.log", ignored: "a.log b/.log", kept: "a.logs"},
		{patterns: "/a\nb/c", ignored: "a b/c", kept: "x/a x/b/c"},
		{patterns: "out/", ignored: "out/ a/out/", kept: "out"},
		{patterns: "*\n!keep*\nkeeper", ignored: "a keeper", kept: "keep"},
		{patterns: "a/**/b\n**/c/d", ignored: "a/b a/x/y/b c/d x/c/c/d", kept: "a/xb x/a/b"},
		{patterns: "a/**", ignored: "a/b a/b/c", kept: "a/"},
		{patterns: "a/*/c", ignored: "a/b/c", kept: "a/c a/b/b/c"},
		{patterns: "#a\n\\#b\n\\!c\nd  ", ignored: "#b !c d", kept: "#a"},
		{patterns: "[a-c][!x][[:digit:]]\n[]]\n[z", ignored: "by1 ]", kept: "bx1 dy1 bya [z z"},
		{patterns: strings.Repeat("*a", 40) + "b", kept: strings.Repeat("a", 200)},
		{patterns: strings.Repeat("**/a/", 40) + "b", kept: strings.Repeat("a/", 200)},
	} {
		rules := (*ignoreRules)(nil).with("", c.patterns)
		for name := range strings.FieldsSeq(c.ignored + " " + c.kept) {
			want := slices.Contains(strings.Fields(c.ignored), name)
			if rules.ignores(strings.TrimSuffix(name, "/"), strings.HasSuffix(name, "/")) != want {
				t.Errorf("%.40q: ignoring %.40q should be %v", c.patterns, name, want)
			}
		}
	}
}

func randomIgnoreFile(random *rand.Rand, names []string) string {
	pieces := append([]string{"*", "*", "?", "/", "/", "/", "**/", "/**", "/**/", "[ab]", "[!a]", "[a-c]", "[^b-]",
		"[[:upper:]]", "[", `\`, `\ `, " "}, names...)
	var text strings.Builder
	for range 1 + random.IntN(5) {
		text.WriteString([]string{"", "", "", "!", "!", "/", "#"}[random.IntN(7)])
		for range 1 + random.IntN(3) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		text.WriteString([]string{"\n", "\n", "\r\n", "/\n"}[random.IntN(4)])
	}
	return text.String()
}

// TestTreeAgreesWithGit puts many small trees in one repository, so that git runs once.
func TestTreeAgreesWithGit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 11))
	names := []string{"a", "b", "ab", "C", "a.c", "a b", "b ", "é", "#a", "!b", "[a]", "*", "-"}
	files := map[string]string{".gitignore": "ab/b\n!-\n", ".git/info/exclude": "-\na.c/\n"}
	for tree := range 150 {
		folders := []string{fmt.Sprint("tree", tree)}
		for range 16 {
			name := folders[random.IntN(len(folders))] + "/" + names[random.IntN(len(names))]
			if _, taken := files[name]; taken || slices.Contains(folders, name) {
				continue
			}
			if random.IntN(3) == 0 {
				folders = append(folders, name)
			} else {
				files[name] = ""
			}
		}
		files[folders[0]+"/.gitignore"] = randomIgnoreFile(random, names)
		files[folders[random.IntN(len(folders))]+"/.gitignore"] = randomIgnoreFile(random, names)
	}
	r := repositoryWith(t, files)
	theirs := strings.FieldsFunc(r.run("ls-files", "-coz", "--exclude-standard"), func(r rune) bool { return r == 0 })
	ours := listedPaths(scanTree(t.Context(), r.project))
	if len(theirs) < len(files)/4 || len(theirs) > len(files)*9/10 {
		t.Fatalf("git lists %d of %d files, which tests little", len(theirs), len(files))
	}
	for name := range files {
		if slices.Contains(ours, name) != slices.Contains(theirs, name) {
			t.Errorf("%q: git lists it: %v", name, slices.Contains(theirs, name))
			for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
				t.Logf("%q has %q", dir, files[dir+"/.gitignore"])
			}
		}
	}
}

func TestTreeReadsWhatGitReads(t *testing.T) {
	files := emptyFiles("a.go kept.out new.out dist/kept.js dist/new.js hidden.out mine.tmp LOUD.OUT sub/a.go")
	files[".gitignore"], files[decreeIgnore] = "*.out\ndist/\n", "hidden.out\n"
	r := repositoryWith(t, files)
	r.run("-C", "sub", "init", "-q")
	r.run("add", "-f", "kept.out", "dist/kept.js", "hidden.out")
	r.run("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",absent")
	must(t, os.Mkdir(r.path("absent"), 0o777))
	wantListed := func(more string) {
		t.Helper()
		want := strings.Fields(".decreeignore .gitignore a.go dist/kept.js kept.out " + more)
		wantEqual(t, listedPaths(scanTree(t.Context(), r.project)), slices.Sorted(slices.Values(want)))
	}
	wantListed("LOUD.OUT mine.tmp")
	wantContains(t, rankCode(t.Context(), scanTree(t.Context(), r.project), "").render(defaultMapSize, nil),
		"Other repositories, not read: absent/, sub/\n")

	home := testRepository{project: &project{root: os.Getenv("HOME")}, t: t}
	home.put(".config/git/ignore", "*.tmp\n")
	wantListed("LOUD.OUT")
	home.put("excludes", "LOUD*\n")
	r.run("config", "--global", "core.excludesFile", "~/excludes")
	wantListed("mine.tmp")
	r.run("config", "--global", "--unset", "core.excludesFile")
	r.run("config", "core.ignoreCase", "true")
	wantListed("")
}

func TestRulesFromOutsideTheRoot(t *testing.T) {
	p := projectWith(t, map[string]string{
		".git/info/exclude": "*.tmp\n", ".gitignore": "/apps/web/dist\n/scratch/\n*.bak\n",
		"apps/web/a.js": "", "apps/web/a.tmp": "", "apps/web/dist/b.js": "", "scratch/c.bak": "",
		".git/worktrees/w/commondir": "../..\n", "w/.git": "gitdir: ../.git/worktrees/w\n", "w/d.js": "", "w/d.tmp": "",
	})
	for root, want := range map[string][]string{"apps/web": {"a.js"}, "scratch": {"c.bak"}, "w": {"d.js"}} {
		inner := &project{root: p.path(root), here: p.path(root), warn: p.warn}
		wantEqual(t, listedPaths(scanTree(t.Context(), inner)), want)
	}
}

func TestFolderWithUnknownRulesIsLeftOut(t *testing.T) {
	p := projectWith(t, map[string]string{"a.go": "", "b/private.go": ""})
	must(t, os.Mkdir(filepath.Join(p.root, "b", decreeIgnore), 0o777))
	var warning string
	p.warn = func(problem error) { warning += problem.Error() }
	wantEqual(t, listedPaths(scanTree(t.Context(), p)), []string{"a.go"})
	wantContains(t, warning, "leaves out ./b/", decreeIgnore)
}

func checkIgnore(t *testing.T, patterns, name string) {
	rules := (*ignoreRules)(nil).with("", patterns)
	rules.ignores(name, true)
	if name == "" || strings.ContainsAny(name, "/\n") {
		return
	}
	// Whatever came before, a last line that spells the name out decides.
	var literal strings.Builder
	for _, c := range []byte(name) {
		literal.Write([]byte{'\\', c})
	}
	if !rules.with("", literal.String()).ignores(name, false) ||
		rules.with("", "!/"+literal.String()).ignores(name, false) {
		t.Fatalf("%q after %q", name, patterns)
	}
}

func TestAnyPatternsYieldToALaterOne(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 11))
	for range 5000 {
		checkIgnore(t, randomText(random, "*", "**", "/", "[", "[:", ":]", "-", "!", "[[:alpha:]"),
			randomText(random, "*", "["))
	}
}

func FuzzIgnore(f *testing.F) {
	f.Add("!/a/**/[b-d[:digit:]]*\\ \n", "a/b ")
	f.Fuzz(checkIgnore)
}

func TestExcludesApplyWithoutGit(t *testing.T) {
	const setsA, setsB = "[core]\n\texcludesFile = ~/a\n", "[core]\n\texcludesFile = ~/b\n"
	for name, c := range map[string]struct{ global, xdg, local, included, left string }{
		"not set":              {left: "a.go b.go"},
		"in the home folder":   {global: setsA, left: "b.go"},
		"under .config":        {xdg: setsA, left: "b.go"},
		"the repository's own": {global: setsA, local: setsB},
		"quoted, in any case":  {global: "[CORE] ExcludesFile=\"~/a\" ; mine\r\n", left: "b.go"},
		"in another section":   {global: "[core \"x\"]\nexcludesFile = ~/a\n#" + setsB, left: "a.go b.go"},
		"included":             {global: setsA + "[include]\npath = more\n", included: setsB},
		"included by itself":   {global: setsA + "[include]\npath = .gitconfig\n", left: "b.go"},
		"included on a condition": {global: "[includeIf \"gitdir:work/\"]\npath = ~/more\n", included: setsB,
			left: "a.go"},
	} {
		t.Run(name, func(t *testing.T) {
			home := projectWith(t, map[string]string{
				".gitconfig": c.global, ".config/git/config": c.xdg, "more": c.included, "a": "a.go\n", "b": "b.go\n",
				"work/shop/.git/config": c.local, "work/shop/a.go": "", "work/shop/b.go": "",
			})
			for variable, value := range map[string]string{"HOME": home.root, "USERPROFILE": home.root, "PATH": "",
				"XDG_CONFIG_HOME": "", "GIT_CONFIG_GLOBAL": "", "GIT_CONFIG_NOSYSTEM": "1"} {
				t.Setenv(variable, value)
			}
			root := home.path("work/shop")
			tree := scanTree(t.Context(), &project{root: root, here: root, warn: home.warn})
			wantEqual(t, strings.Join(listedPaths(tree), " "), c.left)
		})
	}
}

func TestConfigIsReadAsGitReadsIt(t *testing.T) {
	const text = "# a = b\n[Core]\n  Bare\n\ta=\"x ; y\" z # c\n[remote \"Up.stream\"] url = C:\\\\x\\\"\\\ny\n"
	r := repositoryWith(t, map[string]string{"config": text})
	listed := strings.Replace(r.run("config", "--file", "config", "--list", "-z"), "bare", "bare\n", 1)
	wantEqual(t, strings.Join(parseGitConfig(text), "\x00")+"\x00", listed)
}

// checkGitConfig wants a setting to be found after any text.
func checkGitConfig(t *testing.T, text string) {
	settings := parseGitConfig(text + "\n\n[core]\nlast = 1\n")
	wantEqual(t, settings[len(settings)-1], "core.last\n1")
}

func TestNoConfigTextHidesALaterSetting(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 11))
	for range 1000 {
		checkGitConfig(t, randomText(random, "[", "]", "core", " ", "\"", "\\", "\n", "=", "#", "a"))
	}
}

func FuzzGitConfig(f *testing.F) {
	f.Add("[core \"a\"] b = \"c\\\" ; d")
	f.Fuzz(checkGitConfig)
}
