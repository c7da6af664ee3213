// The end-to-end harness. Tests run the real binary in a project of their own, with their
// own PATH and HOME. The test binary doubles as every agent, following a script of steps.

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience bounds every wait, so that a hang fails a test. Nothing is timed against it.
const patience = time.Minute

var binaryDir string

var decreeBinary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binaryDir, "decree")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return path, nil
})

func TestMain(m *testing.M) {
	if dir := os.Getenv("DECREE_TEST_AGENT"); dir != "" {
		os.Exit(playAgent(dir))
	}
	var err error
	binaryDir, err = os.MkdirTemp("", "decree-test")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantEqual(tb testing.TB, got, want any) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func wantContains(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

// wantGolden compares a whole output with testdata/NAME.txt, which -update rewrites.
func wantGolden(tb testing.TB, name, got string) {
	tb.Helper()
	file := "testdata/" + name + ".txt"
	if *update {
		must(tb, os.WriteFile(file, []byte(got), 0o666))
	}
	want, err := os.ReadFile(file)
	must(tb, err)
	gotLines, wantLines := strings.SplitAfter(got, "\n"), strings.SplitAfter(string(want), "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			tb.Errorf("%s:%d:\ngot  %q\nwant %q\nIf that is meant, run go test -run Golden -update, and read the diff.",
				file, i+1, gotLines[i], wantLines[i])
			return
		}
	}
}

type sandbox struct {
	t                        testing.TB
	root, dir, home, scripts string
	environment              []string
}

func newSandbox(t testing.TB) *sandbox {
	if runtime.GOOS == "windows" {
		t.Skip("the end-to-end tests need Unix; .ci/windows covers Windows")
	}
	base, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	s := &sandbox{t: t, root: base + "/project", dir: base + "/project", home: base + "/home", scripts: base + "/bin"}
	for _, dir := range []string{s.root + "/.git", s.home, s.scripts} {
		must(t, os.MkdirAll(dir, 0o777))
	}
	s.environment = []string{"PATH=" + s.scripts, "HOME=" + s.home, "TERM=xterm", "NO_COLOR=1", "DECREE_TRUST=1", "DECREE_TEST_AGENT=" + s.scripts, "HF_ENDPOINT=http://127.0.0.1:1"}
	return s
}

const (
	loginSpec      = "specs/01-add-login.spec.md"
	sampleSpec     = "---\nroutine: develop\n---\n# Add login\n\n## Overview\n\nUsers sign in.\n"
	sampleProgress = "# Progress: Login\n\n## Status\n\nIn Progress\n\n## Tasks\n\n### Phase 1: Base\n\n- [ ] Add `login.go`\n"
)

func specNaming(items ...string) string {
	return sampleSpec + "\n## Files to Change\n\n- " + strings.Join(items, "\n- ") + "\n"
}

func plannedSpec(title, dependsOn string, files ...string) string {
	return "---\nroutine: develop\n" + enclosed("depends_on: ", dependsOn, "\n") + "---\n# " + title +
		"\n\n## Files to Change\n\n- " + strings.Join(files, "\n- ") + "\n\n## Acceptance Criteria\n\n- It works.\n"
}

// sandboxWithGit returns a way to run git in it, too.
func sandboxWithGit(t testing.TB) (*sandbox, testRepository) {
	s := newSandbox(t)
	program, err := exec.LookPath("git")
	if err != nil {
		t.Skip("this needs git")
	}
	s.link(program)
	git := testRepository{project: &project{root: s.root}, t: t, home: s.home}
	git.run("init", "-q", "-b", "main")
	return s, git
}

func withShop(t testing.TB) *sandbox {
	s := newSandbox(t)
	s.write("go.mod", "module shop\n")
	s.write("AGENTS.md", "Run the tests.\n")
	s.write("cart/cart.go", "package cart\n\n// Total adds up the prices.\nfunc Total(prices []int) int {\n"+
		"\treturn 0\n}\n\nfunc ApplyDiscount(code string) {\n}\n")
	s.write("cart/cart_test.go", "package cart\n\nfunc TestApplyDiscount() {}\n")
	s.write("user/login.go", "package user\n\nfunc Login(name string) {\n}\n")
	return s
}

func (s *sandbox) path(name string) string { return filepath.Join(s.root, name) }

func (s *sandbox) write(name, text string) {
	must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o777))
	must(s.t, os.WriteFile(s.path(name), []byte(text), 0o666))
}

func (s *sandbox) read(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(s.path(name))
	must(s.t, err)
	return string(data)
}

func (s *sandbox) glob(pattern string) []string {
	names, err := filepath.Glob(s.path(pattern))
	must(s.t, err)
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, s.root+"/")
	}
	return names
}

// session returns the one saved conversation.
func (s *sandbox) session() *session {
	s.t.Helper()
	files := s.glob(sessionsDir + "/*.yml")
	if len(files) != 1 {
		s.t.Fatalf("saved conversations: %v", files)
	}
	saved, err := parseSession(files[0], s.read(files[0]))
	must(s.t, err)
	saved.id = trimExtension(filepath.Base(files[0]))
	return saved
}

// link puts a program of the system's on the sandbox's PATH.
func (s *sandbox) link(program string) {
	must(s.t, os.Symlink(program, filepath.Join(s.scripts, filepath.Base(program))))
}

func (s *sandbox) command(arguments ...string) *exec.Cmd {
	binary, err := decreeBinary()
	must(s.t, err)
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	s.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, binary, arguments...)
	command.Dir, command.Env, command.WaitDelay = s.dir, s.environment, time.Second
	leaveTerminal(command)
	return command
}

type outcome struct {
	t              testing.TB
	arguments      []string
	stdout, stderr string
	status         int
}

func (s *sandbox) run(stdin string, arguments ...string) outcome {
	command := s.command(arguments...)
	if stdin != "" {
		command.Stdin = strings.NewReader(stdin)
	}
	return s.finish(command)
}

func (s *sandbox) finish(command *exec.Cmd) outcome {
	var stdout, stderr bytes.Buffer
	command.Stderr = &stderr
	if command.Stdout == nil {
		command.Stdout = &stdout
	}
	if err := command.Run(); command.ProcessState == nil {
		s.t.Error(err)
	}
	return outcome{t: s.t, arguments: command.Args[1:], stdout: stdout.String(), stderr: stderr.String(), status: command.ProcessState.ExitCode()}
}

func (o outcome) want(status int, parts ...string) outcome {
	o.t.Helper()
	if o.status != status {
		o.t.Fatalf("%.200q ended with %d, not %d:\n%.3000s\n%.3000s", o.arguments, o.status, status, o.stdout, o.stderr)
	}
	wantContains(o.t, o.stdout+o.stderr, parts...)
	return o
}

func (o outcome) lacks(parts ...string) {
	o.t.Helper()
	for _, part := range parts {
		if strings.Contains(o.stdout+o.stderr, part) {
			o.t.Errorf("%q printed %q:\n%.3000s\n%.3000s", o.arguments, part, o.stdout, o.stderr)
		}
	}
}

// agentStep is what an agent does in one run. The last step is repeated.
type agentStep struct {
	ReadFirst      int // lines of stdin to read before printing
	Stdout, Stderr string
	Live           bool // after a control request in Stdout, wait for a line
	ReadLines      int  // after printing; -1 reads to the end
	Spawn, Hang    bool // start the next step as a child; then never end, deaf to Ctrl-C
	Crash          bool
	Status         int
}

type agentRun struct {
	Arguments  []string
	Stdin, Dir string
	PID        int
}

func (s *sandbox) agent(name string, steps ...agentStep) {
	self, err := os.Executable()
	must(s.t, err)
	s.setSteps(steps)
	must(s.t, os.Symlink(self, filepath.Join(s.scripts, name)))
}

func (s *sandbox) setSteps(steps []agentStep) {
	script, err := json.Marshal(steps)
	must(s.t, err)
	must(s.t, os.WriteFile(s.scripts+"/steps", script, 0o666))
}

// calls returns what the agents were given, and checks how often they ran.
func (s *sandbox) calls(count int) []agentRun {
	s.t.Helper()
	files, _ := filepath.Glob(s.scripts + "/call-???")
	if len(files) != count {
		s.t.Fatalf("the agent ran %d times, not %d", len(files), count)
	}
	runs := make([]agentRun, count)
	for i, file := range files {
		data, err := os.ReadFile(file)
		must(s.t, err)
		must(s.t, json.Unmarshal(data, &runs[i]))
	}
	return runs
}

func playAgent(dir string) int {
	var steps []agentStep
	script, _ := os.ReadFile(dir + "/steps")
	_ = json.Unmarshal(script, &steps)
	earlier, _ := filepath.Glob(dir + "/call-???")
	step, file := steps[min(len(earlier), len(steps)-1)], fmt.Sprintf("%s/call-%03d", dir, len(earlier))
	run, stdin := agentRun{Arguments: os.Args[1:], PID: os.Getpid()}, bufio.NewReader(os.Stdin)
	run.Dir, _ = os.Getwd()
	var input strings.Builder
	read := func(lines int) {
		for err := error(nil); lines != 0 && err == nil; lines-- {
			var line string
			line, err = stdin.ReadString('\n')
			input.WriteString(line)
		}
		run.Stdin = input.String()
		record, _ := json.Marshal(run)
		_ = os.WriteFile(file+".new", record, 0o666)
		_ = os.Rename(file+".new", file)
	}
	if step.Hang {
		signal.Ignore(os.Interrupt)
	}
	read(step.ReadFirst)
	_, _ = io.WriteString(os.Stderr, step.Stderr)
	for line := range strings.Lines(step.Stdout) {
		_, _ = io.WriteString(os.Stdout, line)
		if step.Live && strings.Contains(line, `"control_request"`) {
			read(1)
		}
	}
	read(step.ReadLines)
	if step.Spawn {
		child := exec.Command(os.Args[0])
		child.Stdout = os.Stdout
		_ = child.Start()
	}
	if self, _ := os.FindProcess(run.PID); step.Crash {
		_ = self.Kill()
	}
	if step.Hang || step.Crash {
		time.Sleep(2 * patience)
	}
	return step.Status
}

// terminalRun is decree on a pseudo-terminal.
type terminalRun struct {
	t       testing.TB
	process *exec.Cmd
	pty     *pseudoTerminal
	mu      sync.Mutex
	output  []byte
	matched int
	drained chan struct{}
}

func (s *sandbox) terminal(arguments ...string) *terminalRun {
	return s.startOnTerminal(s.command(arguments...))
}

func (s *sandbox) startOnTerminal(command *exec.Cmd) *terminalRun {
	r := &terminalRun{t: s.t, process: command, pty: openPseudoTerminal(s.t), drained: make(chan struct{})}
	r.resize(80, 24)
	r.pty.start(s.t, command)
	go func() {
		defer close(r.drained)
		for buffer := make([]byte, 4096); ; {
			n, err := r.pty.master.Read(buffer)
			r.mu.Lock()
			r.output = append(r.output, buffer[:n]...)
			r.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return r
}

func (r *terminalRun) resize(width, height int) { r.pty.resize(r.t, width, height) }

func (r *terminalRun) seen() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return string(r.output)
}

func (r *terminalRun) send(keys string) {
	_, err := r.pty.master.WriteString(keys)
	must(r.t, err)
}

// expect waits for each text in turn, after all that earlier calls have matched.
func (r *terminalRun) expect(texts ...string) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); len(texts) > 0; {
		ended := false
		select {
		case <-r.drained:
			ended = true
		default:
		}
		if i := strings.Index(r.seen()[r.matched:], texts[0]); i >= 0 {
			r.matched, texts = r.matched+i+len(texts[0]), texts[1:]
		} else if ended || time.Now().After(deadline) {
			r.t.Fatalf("never saw %q after:\n%.4000q", texts[0], r.seen()[max(r.matched-300, 0):])
		} else {
			time.Sleep(2 * time.Millisecond)
		}
	}
}

// wait checks the status, and that the terminal was left as it was found.
func (r *terminalRun) wait(status int) {
	r.t.Helper()
	_ = r.process.Wait()
	select {
	case <-r.drained:
	case <-time.After(patience):
	}
	if got := r.process.ProcessState.ExitCode(); got != status {
		r.t.Fatalf("ended with %d, not %d:\n%q", got, status, r.seen())
	}
	if seen := r.seen(); !r.pty.isAsOpened(r.t) || strings.LastIndex(seen, "\x1b[?2004h") > strings.LastIndex(seen, "\x1b[?2004l") {
		r.t.Error("the terminal was not restored")
	}
}
