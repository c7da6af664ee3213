//go:build unix

// End-to-end tests of what only Unix file systems and processes can do.

package main

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// leaveTerminal keeps a command from finding the terminal that the tests were started in.
func leaveTerminal(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func TestOddFilesAmongTheSpecsDoNotHang(t *testing.T) {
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

func TestLinksOutOfTheRootAreNotWrittenThrough(t *testing.T) {
	for _, link := range []string{"specs", ".decree"} {
		s, outside := newSandbox(t), t.TempDir()
		must(t, os.Symlink(outside, s.path(link)))
		s.agent("claude", claudeSays(sampleSpec))
		s.run("", "plan", "spec", "--adaptive", "--yes", "-m", "x").want(1, link, "escapes")
		if escaped, _ := filepath.Glob(outside + "/*"); escaped != nil {
			t.Errorf("through %s it wrote %v", link, escaped)
		}
	}
}

func TestFullDiskLeavesWholeFilesOrNone(t *testing.T) {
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
