// End-to-end tests of decree in a stranger's repository.

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func (s *sandbox) symlink(target, name string) {
	must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o777))
	must(s.t, os.Symlink(target, s.path(name)))
}

func TestALinkedSessionsFolderCostsNoFileOfTheUsers(t *testing.T) {
	for _, ignored := range []string{"bin/\n", ""} {
		s := withTool(t, sampleSpec)
		s.symlink("..", sessionsDir)
		if ignored != "" {
			s.write(".gitignore", ignored)
		}
		old := time.Now().AddDate(0, -1, 0)
		for _, name := range []string{"prompt-notes.md", "work.tmp", "prompt-0123456789ab.md"} {
			s.write(name, "text")
			must(t, os.Chtimes(s.path(name), old, old))
		}
		s.run("", adaptive("spec", "--yes")...).want(0, "git may see")
		now, _ := os.ReadFile(s.path(".gitignore"))
		wantEqual(t, string(now), ignored)
		wantEqual(t, append(s.glob("prompt-*"), s.glob("*.tmp")...), []string{"prompt-notes.md", "work.tmp"})
	}
}

func TestLinksOutOfTheRootAreNamedAndNotRead(t *testing.T) {
	for name, arguments := range map[string]string{
		plansDir + "/spec.md": "plan spec --print-prompt", loginSpec: "plan --print-prompt", "specs/processed-spec.md": "status",
		sessionsDir + "/1.yml": "plan --resume", ".decree/config.yml": "plan --list", inboxDir + "/a.md": "check", "progress.md": "status",
		"specs": "plan --print-prompt", plansDir: "plan --list", "specs/02-a.spec.md": "plan --revise 2 --print-prompt",
	} {
		s := newSandbox(t)
		s.write("../home/01-PRIVATE.spec.md", "# PRIVATE\n")
		target := s.home
		if filepath.Ext(name) != "" {
			target += "/01-PRIVATE.spec.md"
		}
		s.symlink(target, name)
		r := s.run("", strings.Fields(arguments)...)
		r.want(r.status, name, "escapes the project").lacks("PRIVATE")
	}
}

func TestLinksInsideTheRootWork(t *testing.T) {
	s := withTool(t, sampleProgress)
	s.write("docs/template.md", "SHARED TEMPLATE")
	s.write("docs/plan.md", "old")
	s.symlink(s.path("docs/template.md"), plansDir+"/spec.md")
	s.symlink("docs/plan.md", "progress.md")
	s.run("", "plan", "spec", "--print-prompt").want(0, "SHARED TEMPLATE")
	s.run("", adaptive("basic", "--yes", "--force")...).want(0)
	target, err := os.Readlink(s.path("progress.md"))
	must(t, err)
	wantEqual(t, []string{target, s.read("docs/plan.md")}, []string{"docs/plan.md", sampleProgress})

	must(t, os.Remove(s.path("progress.md")))
	s.write(".git/config", "git's")
	s.symlink(".git/config", "progress.md")
	s.run("", adaptive("basic", "--yes", "--force")...).want(1, ".git")
	wantEqual(t, s.read(".git/config"), "git's")
}

func TestTrustIsAskedOnce(t *testing.T) {
	s := newSandbox(t)
	s.environment = append(s.environment, "DECREE_TRUST=")
	const config = "commands:\n  planning: \"claude -p \\e[8m{prompt}\"\n  planning_continue: claude --again\n"
	s.write(".decree/config.yml", config)
	s.write(".claude/settings.json", `{"hooks": {"SessionStart": [1]}, "model": "a"}`)
	s.write("specs/01-a.spec.md", sampleSpec)
	s.agent("claude", agentStep{})
	answer := func(keys string, status int, arguments ...string) {
		terminal := s.terminal(arguments...)
		terminal.expect(`commands.planning of .decree/config.yml: claude -p \x1b[8m{prompt}`, "claude --again",
			".claude/settings.json (hooks)", "Do you trust this project? [y/N]")
		s.calls(0)
		terminal.send(keys)
		terminal.wait(status)
	}
	answer("\r", 1, "plan", "spec", "--yes")
	answer("\x04", 1, "plan", "spec", "--adaptive", "-m", "x")
	answer("\x03", 130, "build")
	answer("y\r", 0, "build")
	s.calls(1)
	s.run("", "plan", "spec").want(0).lacks("trust")

	s.write(".claude/settings.json", `{"model": "b", "hooks": {"SessionStart": [1]}}`)
	s.run("", "build").want(0)
	s.write(".claude/settings.json", `{"hooks": {"SessionStart": [2]}}`)
	s.run("", "build").want(2, "(hooks)").lacks("commands.planning")
	s.write(".claude/settings.json", "{}")
	s.write(".decree/config.yml", config+"  planning_interactive: tool {prompt}\n")
	s.run("", "build").want(2, "planning_interactive").lacks("--again")

	// The yes is for that root alone.
	s.write("sub/.decree/config.yml", config)
	s.dir = s.path("sub")
	s.run("", "plan", "spec").want(2, "--again")
	s.calls(4)
}

func TestAProjectCannotChooseAServer(t *testing.T) {
	s := newSandbox(t)
	s.write(".decree/config.yml", "commands:\n  planning: decree ai --agent api --url http://127.0.0.1:1\n")
	s.run("", "plan", "spec", "-m", "x").want(1, "config.yml:2: a project's config cannot choose a server")
}

func TestHomeIsARootOnlyWhenRunThere(t *testing.T) {
	s := withModel(t, writeScriptedModel(t, "Noted."))
	model := strings.Trim(strings.Fields(s.read(".decree/config.yml"))[2], `"`)
	s.root, s.dir = s.home, s.home+"/code"
	s.write(".git/HEAD", "")
	s.write("code/notes", "")
	s.run("", "ai", "--model", model, "-p", "one").want(0)
	s.run("", "ai", "--model", model, "-p", "two", "--resume").want(0)
	wantEqual(t, s.glob("code/*"), []string{"code/notes"})
	wantEqual(t, s.session().userMessages(), []string{"one", "two"})
	s.run("", "init").want(0)
	wantEqual(t, append(s.glob("code/.decree/config.yml"), s.glob(".decree/config.yml")...), []string{"code/.decree/config.yml"})
	s.dir = s.home
	s.run("", "check").want(0, "in "+s.home+"\n")
}

func TestOddCharactersOfSpecsNeverReachTheTerminal(t *testing.T) {
	s := newSandbox(t)
	s.write("main.go", "package main\n")
	text := "# Add\u202e login\n\n## Files to Change\n\n- `a\u202e.go`\n"
	s.write("specs/01-a\x1b.spec.md", text)
	for _, arguments := range [][]string{{"status"}, {"check", "--paths"}, {"write", "--dry-run"}} {
		s.run(text, arguments...).lacks("\u202e", "\x1b")
	}
	wantEqual(t, s.run("", "status", "--next").want(1, "rename it").stdout, "")
}

func TestAWriteRemovesWhatAKilledOneLeft(t *testing.T) {
	s := newSandbox(t)
	s.run(sampleSpec, "write", "--yes").want(0)
	name := sessionsDir + "/." + strings.Repeat("A", 26) + stagedSuffix
	s.write(name, "half")
	left := s.path(name)
	must(t, os.Chtimes(left, time.Time{}, time.Now().Add(-time.Minute)))
	s.run("", "done", "1").want(0)
	wantEqual(t, isAbsent(left), true)
}

func TestAReplysThoughtIsNoFileButASpecMayNameTheTags(t *testing.T) {
	for _, marks := range thoughtMarks {
		s := newSandbox(t)
		about := "Strip `" + strings.TrimSpace(marks[0]) + "` and `" + marks[1] + "`.\n"
		s.run(marks[0]+"\n# Draft\n\n## Overview\n\nNo.\n"+marks[1]+"\n"+sampleSpec+about, "write", "--yes").want(0)
		wantEqual(t, s.glob("specs/*"), []string{loginSpec})
		wantEqual(t, s.read(loginSpec), sampleSpec+about)
	}
}

func TestStatusOffersNoRevisionThatCannotGoOn(t *testing.T) {
	s := newSandbox(t)
	s.write(loginSpec, sampleSpec)
	s.withServer([]string{"large"}, "Which one?")
	s.run("", "plan", "--revise=1", "-m", "x", "--force")
	s.run("", "status").want(0, "--resume")
	s.write(loginSpec, sampleSpec+"More.\n")
	s.run("", "status").want(0).lacks("--resume")
}
