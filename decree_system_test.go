//go:build unix

// End-to-end tests of what the system can do to decree: odd files, closed pipes, a full disk, another decree, and kills.

package main

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestPrintPromptNeedsNothingAndWritesNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	must(t, os.Remove(s.path(".git")))
	s.environment = []string{"PATH="}
	command := s.command("plan", "--print-prompt")
	silent, err := command.StdinPipe() // open, and never written
	must(t, err)
	defer silent.Close()
	s.finish(command).want(0, "None yet", "The user will describe their goals interactively.", "## Acceptance Criteria", "number is 01")
	if files := s.glob("*"); files != nil {
		t.Errorf("it wrote %v", files)
	}
}

func closedPipe(t *testing.T) *os.File {
	reader, writer, err := os.Pipe()
	must(t, err)
	reader.Close()
	t.Cleanup(func() { writer.Close() })
	return writer
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	command := s.command("plan", "--print-prompt")
	command.Stdout = closedPipe(t)
	wantEqual(t, s.finish(command).want(0).stderr, "")

	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	command = s.command("plan", "--print-prompt")
	command.Stdout = full
	s.finish(command).want(1, "stdout: no space left")
}

func TestClosedPipeEndsTheSeed(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.agent("claude", agentStep{Stdout: "unread\n", Hang: true})
	command := s.command("plan", "spec", "--agent=claude")
	command.Stdout = closedPipe(t)
	s.finish(command).want(128 + int(syscall.SIGPIPE))
	waitUntilGone(t, s.calls(1)[0].PID)
}

func TestOddFilesAmongTheSpecsDoNotHang(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("specs/01-real.spec.md", "# Real")
	must(t, unix.Mkfifo(s.path("specs/02-fifo.spec.md"), 0o666))
	must(t, unix.Mkfifo(s.path("specs/processed-spec.md"), 0o666))
	must(t, unix.Mkfifo(s.path(".decree"), 0o666))
	must(t, os.Symlink("/dev/zero", s.path("specs/03-device.spec.md")))
	must(t, os.Symlink("04-loop.spec.md", s.path("specs/04-loop.spec.md")))
	must(t, os.Mkdir(s.path("specs/05-folder.spec.md"), 0o777))
	s.write("specs/06-huge.spec.md", "")
	must(t, os.Truncate(s.path("specs/06-huge.spec.md"), 1<<33))
	problems := []string{"02-fifo", "03-device", "04-loop", "05-folder", "limit of 16 MiB"}
	r := s.run("", "plan", "--print-prompt").want(0, "01-real.spec.md: Real", "number is 07")
	wantContains(t, r.stderr, problems...)
	s.run("", "check").want(1, problems...)
	s.run("", "plan", "spec", "/dev/zero", "--print-prompt").want(1, "limit of 16 MiB")
}

func TestMapKeepsSecretsAndLinksOut(t *testing.T) {
	t.Parallel()
	s := withShop(t)
	key := madeUpKey("ghp"+"_", 36)
	s.write("user/token.go", "package user\n\nvar loginKey = \""+key+"\"\n\nfunc loginAgain() {}\n")
	s.write(".env", "login=leaked\n")
	s.write(".gitignore", "local.go\n")
	s.write("local.go", "func login(leaked) {}\n")
	s.write("../outside/login.go", "func login(leaked) {}\n")
	s.write("user/new\n## leaked.go", "login")
	for link, target := range map[string]string{"linked.go": "../outside/login.go", "linked": "../outside",
		"loop": "loop", "user/up": ".."} {
		must(t, os.Symlink(target, s.path(link)))
	}
	must(t, exec.Command("mkfifo", s.path("login.go"), s.path("user/.gitignore")).Run())
	must(t, os.Mkdir(s.path("locked"), 0))
	for _, form := range []string{"--json", "--map-size=9000"} {
		s.run("", "map", "-m", "login key", form).want(0, "func loginAgain").lacks(key, "leaked", "linked", "local.go",
			"warning")
	}

	tree := scanTree(t.Context(), &project{root: s.root, here: s.root})
	must(t, os.RemoveAll(s.path("user")))
	must(t, os.Symlink("../outside", s.path("user")))
	if text, err := tree.read("user/login.go"); err == nil {
		t.Errorf("read %q through a link that was made after the listing", text)
	}
}

func TestFullDiskLeavesWholeFilesOrNone(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.agent("claude", claudeSays("no result"), claudeSays(sampleSpec+strings.Repeat("- more\n", 2000)))
	s.run("n\n", "plan", "spec", "--adaptive", "-m", "x").want(1)
	saved := s.read(s.glob(sessionsDir + "/*.yml")[0])

	limited := s.command("plan", "--resume", "--yes")
	limited.Args = append([]string{"sh", "-c", `trap '' XFSZ; ulimit -f 8; exec "$@"`, "sh"}, limited.Args...)
	limited.Path = "/bin/sh"
	s.finish(limited).want(1, "file too large", "--resume")
	wantEqual(t, s.glob("specs/*"), []string(nil))
	wantEqual(t, s.read(s.glob(sessionsDir + "/*.yml")[0]), saved)
	s.run("", "plan", "--resume", "--yes").want(0, "wrote specs/01-add-login.spec.md")
}

func TestFullDiskWritesAllOfAPlanOrNone(t *testing.T) {
	t.Parallel()
	long := strings.Replace(sampleSpec, "login", "logout", 1) + strings.Repeat("- more\n", 4000)
	s := withTool(t, sampleSpec+long, sampleSpec+"Put another way.\n"+long)
	limited := s.command(adaptive("spec", "--yes")...)
	limited.Args = append([]string{"sh", "-c", `trap '' XFSZ; ulimit -f 24; exec "$@"`, "sh"}, limited.Args...)
	limited.Path = "/bin/sh"
	s.finish(limited).want(1, "not being saved", "The last turns are lost").lacks("is saved")
	wantEqual(t, s.glob("specs/*"), []string(nil))
	s.run("", "plan", "--resume", "--yes").want(0)
	wantEqual(t, s.glob("specs/*"), []string{loginSpec, "specs/02-add-logout.spec.md"})
}

func TestTwoDecreesNeverShareANumber(t *testing.T) {
	t.Parallel()
	const decrees = 6
	shared := newSandbox(t)
	var running sync.WaitGroup
	for i := range decrees {
		s := newSandbox(t)
		s.dir = shared.root
		s.agent("claude", claudeSays(fmt.Sprintf("%sWriter %d.\n", sampleSpec, i)))
		command := s.command(adaptive("spec", "--yes")...)
		running.Go(func() { wantEqual(t, s.finish(command).status, 0) })
	}
	running.Wait()
	var texts []string
	for i := range decrees {
		texts = append(texts, shared.read(fmt.Sprintf("specs/%02d-add-login.spec.md", i+1)))
	}
	slices.Sort(texts)
	wantEqual(t, []int{len(slices.Compact(texts)), len(shared.glob(sessionsDir + "/*.yml"))}, []int{decrees, decrees})
}

var kills = flag.Int("kills", 10, "how often TestKills kills decree")

// TestKills kills decree at random moments of a run that writes three specs, and of one that revises a spec.
func TestKills(t *testing.T) {
	body := "\n## Requirements\n" + strings.Repeat("- a requirement\n", 500)
	arguments := []string{"plan", "spec", "--adaptive", "--yes", "-m", "x"}
	killRuns(t, "# One"+body+"# Two"+body+"# Three"+body, arguments)
	killRuns(t, sampleSpec+body, append(arguments, "--revise=1", "--force"))
}

func killRuns(t *testing.T, reply string, arguments []string) {
	prepare := func() *sandbox {
		s := newSandbox(t)
		s.write("specs/01-old.spec.md", sampleSpec)
		s.agent("claude", claudeSays(reply))
		return s
	}
	specs := func(s *sandbox) map[string]string {
		texts := map[string]string{}
		for _, name := range s.glob("specs/*") {
			texts[name] = s.read(name)
		}
		return texts
	}
	s := prepare()
	s.command() // builds the binary, which is no part of a run
	began := time.Now()
	s.run("", arguments...).want(0)
	whole, duration := specs(s), time.Since(began)

	random, stages := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for killed := 0; killed < *kills; {
		s := prepare()
		command := s.command(arguments...)
		must(t, command.Start())
		time.Sleep(time.Duration(random.Int64N(int64(duration))))
		_ = command.Process.Kill()
		if command.Wait() == nil {
			continue
		}
		killed++
		left, saved := specs(s), s.glob(sessionsDir+"/*.yml") != nil
		stages[fmt.Sprintf("saved=%t specs=%d", saved, len(left)-1)]++
		for name, text := range left {
			if text != whole[name] && text != sampleSpec {
				t.Fatalf("a kill left %s with %d of %d bytes", name, len(text), len(whole[name]))
			}
		}
		if saved {
			s.run("", "plan", "--resume", "--yes", "--force").want(0)
		} else {
			s.run("", arguments...).want(0)
		}
		if !maps.Equal(specs(s), whole) {
			t.Fatalf("after a kill and a resume there are %v", s.glob("specs/*"))
		}
	}
	t.Logf("kills by stage: %v", stages)
}

// TestKillsLoseNoSpec kills each command at a moment within the time that it usually takes.
func TestKillsLoseNoSpec(t *testing.T) {
	t.Parallel()
	const specs, kills = 6, 200
	s, random := newSandbox(t), rand.New(rand.NewPCG(1, 2))
	state := func() (all string) {
		for _, name := range s.glob("specs/*.md") {
			all += path.Base(name) + "\n" + s.read(name)
		}
		return all
	}
	for _, arguments := range [][]string{{"renumber", "6", "1"}, {"done", "1", "2", "3"}} {
		reset := func() {
			must(t, os.RemoveAll(s.path("specs")))
			s.write("specs/processed-spec.md", "")
			for n := 1; n <= specs; n++ {
				s.write(fmt.Sprintf("specs/0%d-%c.spec.md", n, 'a'+n), plannedSpec(fmt.Sprint("Part ", n), fmt.Sprint(n%specs+1), "none"))
			}
		}
		reset()
		s.run("", "version")
		began := time.Now()
		s.run("", arguments...).want(0)
		usual, want := time.Since(began), state()
		for range kills / 2 {
			reset()
			command := s.command(arguments...)
			must(t, command.Start())
			time.Sleep(time.Duration(random.Int64N(int64(usual))))
			_, _ = command.Process.Kill(), command.Wait()
			for n := 1; n <= specs; n++ {
				wantEqual(t, strings.Count(state(), fmt.Sprint("# Part ", n)), 1)
			}
			if state() != want || s.glob(sessionsDir+"/"+renumberingFile) != nil {
				s.run("", arguments...).want(0)
			}
			wantEqual(t, state(), want)
		}
	}
}
