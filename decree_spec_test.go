// End-to-end tests of specs over time: revision, status, drift, and the layouts that people have.

package main

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func TestRevisionShowsADiffAndKeepsTheRest(t *testing.T) {
	saved := func(text string) string {
		return asUTF16(binary.LittleEndian, "\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n"))
	}
	const old = "---\nowner: ada # lead\nroutine: build\n---\n\n# Add login\n\n## Overview\n\nTwo spaces  \nUsers sign in."
	s := withTool(t, "````markdown\n---\nroutine: develop\n---\n# Add login\n\n## Overview\n\nTwo spaces\nAdmins sign in.\n````\n")
	s.write(loginSpec, saved(old))
	s.run("y\n", "plan", "--revise", "1", "--adaptive", "--yes", "-m", "Admins").want(1, "--force")
	s.environment = append(s.environment, "NO_COLOR=")
	terminal := s.terminal("plan", "--revise", "1", "--adaptive", "--yes")
	terminal.expect("What should change in " + loginSpec)
	terminal.send("Admins\r")
	terminal.expect("\x1b[31m-Users sign in.", "\x1b[32m+Admins sign in.", "Replace the existing "+loginSpec)
	wantEqual(t, s.read(loginSpec), saved(old))
	terminal.send("y\n")
	terminal.wait(0)
	wantContains(t, s.calls(1)[0].Stdin, "## Spec to Revise\n"+loginSpec, "owner: ada")
	wantEqual(t, s.glob("specs/*"), []string{loginSpec})
	wantEqual(t, s.read(loginSpec), saved(strings.Replace(old, "Users", "Admins", 1)))
}

func TestASpecEditedMeanwhileIsNotReplaced(t *testing.T) {
	s := withTool(t, sampleSpec+"More.\n")
	s.write(loginSpec, sampleSpec)
	terminal := s.terminal("plan", "--revise", loginSpec, "--adaptive", "-m", "More")
	terminal.expect("Replace the existing")
	s.write(loginSpec, sampleSpec+"Mine.\n")
	terminal.send("y\n")
	terminal.expect("has changed since the revision began")
	terminal.wait(1)
	s.run("", "plan", "--resume", "--yes", "--force").want(1, "has changed since the revision began")
	wantEqual(t, s.read(loginSpec), sampleSpec+"Mine.\n")

	s = withTool(t, sampleSpec+"More.\n")
	s.write(loginSpec, sampleSpec)
	s.run("", "plan", "--revise=1", "--adaptive", "--yes", "--force", "-m", "More").want(0)
	s.write(loginSpec, sampleSpec+"More.\nMine.\n")
	s.run("Again\n", "plan", "--resume", "--yes", "--force").want(1, "has changed since the revision began").lacks("To go on")
	s.calls(1)
}

func TestRevisionByEveryOtherWay(t *testing.T) {
	s := withModel(t, writeScriptedModel(t, " Noted"))
	s.write(loginSpec, sampleSpec)
	s.agent("claude", agentStep{}, agentStep{})
	s.run("", "plan", "--revise=01", "-m", "Admins").want(0)
	wantContains(t, s.calls(2)[0].Arguments[1], "edit "+loginSpec+" in place", "Users sign in.")

	s.run(sampleSpec+"Piped.\n", "write", "--revise", "1", "--yes").want(1, "--force")
	s.run(sampleSpec+"Piped.\n", "write", "--revise", "1", "--yes", "--force").want(0, "+Piped.")
	s.run("", "plan", "--revise=1", "--agent=embedded", "--yes", "--force", "-m", "Title it Sign in. Replace Users with Admins.").want(0)
	wantEqual(t, s.read(loginSpec), "---\nroutine: develop\n---\n# Sign in\n\n## Overview\n\nAdmins sign in.\nPiped.\n")
	s.run("", "plan", "--revise=1", "--agent=embedded", "--yes", "--force", "-m", "Title it Sign in").want(1, "changes nothing")
}

func TestWhatCannotBeRevised(t *testing.T) {
	s := newSandbox(t)
	for _, name := range []string{loginSpec, "specs/02-a.spec.md", "specs/2-b.spec.md", "README.md", ".kiro/specs/a/requirements.md"} {
		s.write(name, sampleSpec)
	}
	s.write("specs/processed-spec.md", "01-add-login.spec.md\n")
	for spec, want := range map[string]string{
		"1": "decree plan spec -m 'Follow up on 01-add-login", "2": "2 specs have the number 2", "7": `no spec "7"`,
		"README.md": "is no spec", "../home": "no spec", ".kiro/specs/a/requirements.md": "belongs to Kiro",
	} {
		s.run("", "plan", "--print-prompt", "--revise", spec).want(1, want)
	}
	s.run("", "plan", "gsd", "--revise", "specs/02-a.spec.md").want(2, "changes a spec")
}

func TestStatusAndDrift(t *testing.T) {
	s := withModel(t, writeScriptedModel(t, " Noted"))
	wantEqual(t, s.run("", "status", "--next").want(1).stdout, "")
	wantEqual(t, strings.Join(strings.Fields(s.run("", "status", "--json").want(0).stdout), ""), `{"specs":[],"inbox":[],"progress":null,"conversations":[]}`)
	s.write("auth/login.go", "package auth\n")
	s.write(loginSpec, specNaming("`gone.go`"))
	s.write("specs/02-lock.spec.md", strings.Replace(specNaming("`auth/login.go`: count", "auth/lock.go (new) — lock"), "Add login", "锁定", 1))
	s.write("specs/03-more.spec.md", specNaming("`auth/lock.go`: more"))
	s.write("specs/processed-spec.md", "01-add-login.spec.md\n")
	s.write(inboxDir+"/a.md", "Do it.\n")
	s.write("progress.md", sampleProgress+"- [x] Done\n")
	s.run("", "check", "--paths").want(0).lacks(":")
	s.run("", "check", "--paths", "specs/03-more.spec.md").want(0)
	wantEqual(t, s.run("", "status", "--next").want(0).stdout, "specs/02-lock.spec.md\n")

	must(t, os.Rename(s.path("auth"), s.path("users")))
	s.run("", "plan", "spec", "-m", "x").want(0)
	wantEqual(t, s.run("", "status").want(0).stdout, "01  processed  Add login\n02  pending    锁定  missing: auth/login.go\n03  pending    Add login\n\n"+
		"inbox     .decree/inbox/a.md\nprogress  1 of 2 tasks done\nresume    decree plan --resume "+s.session().id+"\n")
	var status projectStatus
	must(t, json.Unmarshal([]byte(s.run("", "status", "--json").stdout), &status))
	wantEqual(t, status.Specs[1], specStatus{File: "specs/02-lock.spec.md", Title: "锁定", State: "pending", Missing: []string{"auth/login.go"}})
	for line := range strings.Lines((projectStatus{Specs: status.Specs}).render(22)) {
		if textWidth(line) > 23 {
			t.Errorf("%q does not fit", line)
		}
	}
	s.run("", "check").want(0)
	s.run("", "check", "--paths").want(1, `02-lock.spec.md:12: "auth/login.go" does not exist (did you mean users/login.go?)`)

	must(t, os.Remove(s.path("users/login.go")))
	s.write("specs/02-lock.spec.md", specNaming("`users/login.go`: count"))
	must(t, os.Remove(s.path("specs/03-more.spec.md")))
	s.write("users/attempts.go", "package users\n\nfunc count() {}\n")
	s.run("", "check", "--paths").want(1, "did you mean users/attempts.go?")
}

func TestPathsThatAreWrongInOtherWays(t *testing.T) {
	s := newSandbox(t)
	s.write("main.go", "package main\n")
	must(t, os.Symlink(s.home, s.path("out")))
	s.write(loginSpec, specNaming("`../x.go` (new)", "`/etc/passwd`", "`.git/config`", "`out/x.go` (new)", "`main.go` (new)", "`*.go`", "`later.go`"))
	s.write("specs/02-later.spec.md", specNaming("`later.go` (new)"))
	r := s.run("", "check", "--paths").want(1, `:12: "../x.go" is outside`, `:13: "/etc/passwd" is outside`, `:14: ".git/config" is inside .git`,
		`:15: "out/x.go" is outside`, `:16: warning: "main.go" is marked new`, `:18: "later.go" does not exist`)
	wantEqual(t, strings.Count(r.stdout, "\n"), 6)
}

func TestSpecsDir(t *testing.T) {
	s := newSandbox(t)
	s.write(".decree/config.yml", `specs_dir: .\docs\specs\`)
	s.write("docs/specs/04-old.spec.md", sampleSpec+"Old.\n")
	s.run("", "plan", "--print-prompt").want(0, "- 04-old.spec.md: Add login", "to the docs/specs/ directory", "number is 05").lacks("Relevant Code")
	s.run(sampleSpec, "write", "--yes").want(0, "docs/specs/05-add-login.spec.md")
	s.run("", "status", "--next").want(0, "docs/specs/04-old.spec.md")
	s.run("", "init").want(0).lacks("created specs/")
}

func TestTheExecutorsLaterLayout(t *testing.T) {
	s := newSandbox(t)
	s.write(".decree/config.yml", "commands:\n  ai_router: codex exec\n  ai_interactive: codex --yolo\nroutine_source: ~/shared\n"+
		"routines:\n  build: {enabled: true}\n  develop: {enabled: false}\nshared_routines:\n  review: {}\n")
	for _, routine := range []string{routinesDir + "/build", routinesDir + "/develop", routinesDir + "/unlisted", "../home/shared/review"} {
		s.write(routine+".sh", "")
	}
	s.write(migrationsDir+"/01-a.spec.md", "# A\nText\n")
	s.write(migrationsDir+"/02-b.md", "# B\nText\n")
	s.write(migrationsList, "01-a.spec.md\n")
	s.run("", "plan", "--print-prompt").want(0, "- 01-a.spec.md: A (processed)\n- 02-b.md: B\n", ".decree/migrations/ directory", ": build, review, unlisted. Use build")
	s.run("", "plan", "spec", "--dry-run").want(0, "codex exec", "commands.ai_interactive").lacks("yolo")
	s.run(sampleSpec, "write", "--yes").want(0, migrationsDir+"/03-add-login.spec.md", "named decree too").lacks("its init")
	s.run("", "check").want(0).lacks(":")
	s.run("", "status", "--next").want(0, migrationsDir+"/02-b.md")
}

func TestOtherPlannersAndSubFolders(t *testing.T) {
	s := newSandbox(t)
	work := []string{
		"specs/028-chat/spec.md", "specs/20260314-091500-notes/spec.md", "openspec/specs/auth/spec.md",
		"openspec/changes/add-2fa/proposal.md", ".kiro/specs/search/requirements.md", "specs/team/01-nested.spec.md",
	}
	for _, name := range work {
		s.write(name, "# Theirs\n[NEEDS CLARIFICATION: what?]\n")
	}
	tasks := []string{"specs/028-chat/tasks.md", ".kiro/specs/search/tasks.md"}
	for _, name := range tasks {
		s.write(name, "# Plan\n\n## Tasks\n\n- [ ] 1. One\n  - [ ] 1.1 Nested\n")
	}
	prompt := s.run("", "plan", "--print-prompt").want(0, "number is 029")
	for _, name := range work {
		prompt.want(0, "- "+name+": Theirs\n")
	}
	wantEqual(t, strings.Count(s.run("", "status").want(0, "028-chat").stdout, " other "), len(work))
	s.run("", "check").want(0, "specs/team/01-nested.spec.md:1: warning: an executor passes over a sub-folder").lacks("028-chat")
	wantEqual(t, s.run("", append([]string{"check"}, tasks...)...).want(0, "belongs to Kiro", "belongs to spec-kit").stdout, "")
}

func TestWhatTheExecutorWillReallyDo(t *testing.T) {
	s := newSandbox(t)
	for _, name := range []string{"9-nine", "10-ten", "11-renumbered", "7-reworded"} {
		s.write("specs/"+name+".spec.md", sampleSpec+name)
	}
	s.write("specs/processed-spec.md", "3-renumbered.spec.md\n7-old-words.spec.md\n")
	s.run("", "check").want(0, "11-renumbered.spec.md:1: warning: the executor sorts names as text, so it runs this before 7-reworded",
		"looks like the processed 3-renumbered.spec.md renamed", "looks like the processed 7-old-words.spec.md renamed")
	s.run("", "status", "--next").want(0, "10-ten")

	// Version 0.1 of the executor stops unless the config has all of these.
	s.run("", "init").want(0)
	keys, err := parseYAML("config", s.read(".decree/config.yml"))
	must(t, err)
	for _, key := range []*yamlNode{keys.get("commands").get("planning"), keys.get("commands").get("planning_continue"), keys.get("commands").get("router"), keys.get("ai")} {
		wantEqual(t, key.isNull(), false)
	}
	s.run(sampleSpec, "write", "--yes").want(0, "named decree too").lacks("its init")
}
