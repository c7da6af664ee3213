package main

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestExcludesApplyWithoutGit(t *testing.T) {
	const setsA, setsB = "[core]\n\texcludesFile = ~/a\n", "[core]\n\texcludesFile = ~/b\n"
	for name, c := range map[string]struct{ global, xdg, local, included, left string }{
		"not set":              {left: "a.go b.go"},
		"in the home folder":   {global: setsA, left: "b.go"},
		"under .config":        {xdg: setsA, left: "b.go"},
		"the repository's own": {global: setsA, local: setsB, left: "a.go"},
		"quoted, in any case":  {global: "[CORE] ExcludesFile=\"~/a\" ; mine\r\n", left: "b.go"},
		"in another section":   {global: "[core \"x\"]\nexcludesFile = ~/a\n#" + setsB, left: "a.go b.go"},
		"included":             {global: setsA + "[include]\npath = more\n", included: setsB, left: "a.go"},
		"included by itself":   {global: setsA + "[include]\npath = .gitconfig\n", left: "b.go"},
		"included for this folder": {global: "[includeIf \"gitdir:work/\"]\npath = ~/more\n", included: setsB,
			left: "a.go"},
		"included for another": {global: setsA + "[includeIf \"gitdir:~/play/\"]\npath = more\n", included: setsB,
			left: "b.go"},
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
			wantEqual(t, listedPaths(tree), strings.Fields(c.left))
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
