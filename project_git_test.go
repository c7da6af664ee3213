package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// testRepository is a project under real git, with a home folder of its own.
type testRepository struct {
	*project
	t    testing.TB
	home string // "" for $HOME
}

func repositoryWith(t *testing.T, files map[string]string) testRepository {
	if _, err := exec.LookPath("git"); err != nil || runtime.GOOS == "windows" {
		t.Skip("this needs git and a Unix shell")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	r := testRepository{project: projectWith(t, files), t: t}
	r.run("init", "-q")
	return r
}

// testGitEnvironment turns off maintenance, for which git would start a second process after each commit.
func testGitEnvironment(home string) []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=author", "GIT_COMMITTER_NAME=author", "EMAIL=author@example.com",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false"}
}

// run runs git with none of decree's guards.
func (r testRepository) run(arguments ...string) string {
	r.t.Helper()
	command := exec.Command("git", arguments...)
	command.Dir = r.root
	command.Env = testGitEnvironment(cmp.Or(r.home, os.Getenv("HOME")))
	output, err := command.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s", arguments, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (r testRepository) put(name, text string) {
	must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o777))
	must(r.t, os.WriteFile(r.path(name), []byte(text), 0o777))
}

// commit adds a line to each of the files, commits the whole tree, and returns the short hash.
func (r testRepository) commit(subject, files string) string {
	for name := range strings.FieldsSeq(files) {
		text, _ := os.ReadFile(r.path(name))
		r.put(name, string(text)+"x\n")
	}
	r.run("add", "-A")
	r.run("commit", "-q", "-m", subject)
	return r.run("rev-parse", "--short", "HEAD")
}

// tripwire returns a program, and a function that reports whether it has run since the last call.
func tripwire(t *testing.T) (program string, hasRun func() bool) {
	program = filepath.Join(t.TempDir(), "post-index-change")
	must(t, os.WriteFile(program, []byte("#!/bin/sh\n: >\"$0.ran\"\nexit 1\n"), 0o777))
	return program, func() bool { return os.Remove(program+".ran") == nil }
}

// wantNoProgram checks that plain git starts the tripwire, and that decree's git does not.
func (r testRepository) wantNoProgram(hasRun func() bool, command string, arguments ...string) string {
	r.t.Helper()
	output, _ := r.git(r.t.Context(), 1<<20, command, arguments...)
	if hasRun() {
		r.t.Errorf("git %s started a program", command)
	}
	plain := exec.Command("git", append([]string{command}, arguments...)...)
	plain.Dir, plain.Env = r.root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	_ = plain.Run()
	if !hasRun() {
		r.t.Errorf("plain git %s starts no program either, so this tests nothing", command)
	}
	return output
}

func TestGitStartsNoProgramOfTheConfig(t *testing.T) {
	for _, key := range []string{
		"core.fsmonitor", "diff.external", "diff.x.command", "diff.x.textconv", "filter.x.clean", "filter.x.process",
	} {
		t.Run(key, func(t *testing.T) {
			program, hasRun := tripwire(t)
			r := repositoryWith(t, map[string]string{".gitattributes": "*.go diff=x filter=x\n"})
			r.commit("Start", "a.go")
			r.put("a.go", "changed\n")
			r.run("config", key, program)
			r.run("config", "filter.x.required", "false")
			if strings.HasPrefix(key, "filter.") {
				r.run("config", "filter.x.required", "true")
			}
			wantContains(t, r.wantNoProgram(hasRun, "diff", "HEAD"), "+changed")
			if key == "core.fsmonitor" {
				wantContains(t, r.wantNoProgram(hasRun, "ls-files", "--cached", "--others"), "a.go")
			}
		})
	}
}

func TestGitStartsNoProgramOfASubmodule(t *testing.T) {
	program, hasRun := tripwire(t)
	r := repositoryWith(t, map[string]string{"inner/.gitattributes": "* filter=x\n"})
	inner := testRepository{project: &project{root: r.path("inner")}, t: t}
	inner.run("init", "-q")
	inner.commit("Start", "a.go")
	r.commit("Start", "b.go")
	inner.put("a.go", "y\n")
	inner.run("config", "filter.x.clean", program)
	r.wantNoProgram(hasRun, "diff", "HEAD")
}

func TestGitChecksNoSignature(t *testing.T) {
	program, hasRun := tripwire(t)
	r := repositoryWith(t, nil)
	r.commit("Start", "a.go")
	signature := "\ngpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----\n\n"
	r.put("signed", strings.Replace(r.run("cat-file", "commit", "HEAD"), "\n\n", signature, 1))
	r.run("update-ref", "HEAD", r.run("hash-object", "-w", "-t", "commit", "signed"))
	r.run("config", "log.showSignature", "true")
	r.run("config", "gpg.program", program)
	wantContains(t, r.wantNoProgram(hasRun, "log"), "Start")
}

func TestGitFetchesNothingForAPartialClone(t *testing.T) {
	program, hasRun := tripwire(t)
	origin := repositoryWith(t, nil)
	origin.commit("Start", "a.go")
	origin.commit("Go on", "a.go")
	origin.run("config", "uploadpack.allowFilter", "true")
	origin.run("clone", "-q", "--filter=tree:0", "file://"+origin.root, "clone")
	r := testRepository{project: &project{root: origin.path("clone")}, t: t}
	r.run("config", "remote.origin.uploadpack", program)
	r.wantNoProgram(hasRun, "log", "--name-only")
}

func TestGitErrors(t *testing.T) {
	r := repositoryWith(t, nil)
	r.commit("Start", "a.go")
	t.Setenv("GIT_DIR", "elsewhere")
	output, err := r.git(t.Context(), 3, "log", "--format=%s")
	wantEqual(t, []any{output, err != nil}, []any{"Sta", true})
	_, err = r.git(t.Context(), 100, "merge-base", "HEAD", "nowhere")
	wantContains(t, err.Error(), "git merge-base: ", "nowhere")
	r.run("config", "filter.a=b.clean", "cat")
	_, err = r.git(t.Context(), 100, "diff")
	wantContains(t, err.Error(), "filter.a=b.clean")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = r.git(ended, 100, "log")
	wantEqual(t, errors.Is(err, context.Canceled), true)
	_, err = projectWith(t, nil).git(t.Context(), 100, "log")
	wantEqual(t, err, errNoRepository)
	t.Setenv("PATH", "")
	_, err = r.git(t.Context(), 100, "log")
	wantEqual(t, err, errNoGit)
}
