// The end-to-end cases that are scripts. testdata/script/README.md describes their commands.

package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestScripts(t *testing.T) {
	t.Parallel()
	playScripts(t, "testdata/script/*.txt", func(*testing.T, *scriptRun) {})
}

// TestGoldenScripts holds all that a script's runs of decree print against the transcript beside it.
func TestGoldenScripts(t *testing.T) {
	t.Parallel()
	playScripts(t, "testdata/golden/*.script.txt", func(t *testing.T, r *scriptRun) {
		text := strings.NewReplacer(r.root, "$ROOT", r.home, "$HOME").Replace(r.transcript.String())
		wantGolden(t, "golden/"+strings.TrimSuffix(filepath.Base(r.script), ".script.txt"), r.withoutHashes(text))
	})
}

// withoutHashes hides the hashes of the project's commits, which differ from run to run.
func (r *scriptRun) withoutHashes(text string) string {
	if _, err := os.Lstat(r.scripts + "/git"); err != nil {
		return text
	}
	r.git("rev-list", "--all")
	return regexp.MustCompile(`\b[0-9a-f]{7,64}\b`).ReplaceAllStringFunc(text, func(word string) string {
		if strings.Contains("\n"+r.last.stdout, "\n"+word) {
			return "HASH"
		}
		return word
	})
}

func playScripts(t *testing.T, glob string, afterEach func(*testing.T, *scriptRun)) {
	names, err := filepath.Glob(glob)
	must(t, err)
	if len(names) == 0 {
		t.Fatal("there is no script")
	}
	for _, name := range names {
		data, err := os.ReadFile(name)
		must(t, err)
		cases, files := parseScript(strings.ReplaceAll(string(data), "\r\n", "\n"))
		for _, c := range cases {
			t.Run(strings.TrimSuffix(trimExtension(filepath.Base(name))+"/"+c.name, "/"), func(t *testing.T) {
				t.Parallel()
				r := &scriptRun{sandbox: newSandbox(t), script: name, files: maps.Clone(files)}
				r.play(c.lines)
				afterEach(t, r)
			})
		}
	}
}

type scriptLine struct {
	number int
	text   string
}

type scriptCase struct {
	name  string
	lines []scriptLine
}

// parseScript gives each case the lines that come before the first one.
func parseScript(text string) (cases []scriptCase, files map[string]string) {
	files, cases = map[string]string{}, []scriptCase{{}}
	fileHead, file := regexp.MustCompile(`^-- (.+) --\n?$`), ""
	for i, line := range slices.Collect(strings.Lines(text)) {
		command := strings.TrimSpace(line)
		switch head := fileHead.FindStringSubmatch(line); {
		case head != nil:
			file = head[1]
			files[file] = ""
		case file != "":
			files[file] += line
		case strings.HasPrefix(command, "case "):
			cases = append(cases, scriptCase{name: command[len("case "):], lines: slices.Clone(cases[0].lines)})
		case command != "" && command[0] != '#':
			last := &cases[len(cases)-1]
			last.lines = append(last.lines, scriptLine{number: i + 1, text: command})
		}
	}
	return cases[min(1, len(cases)-1):], files
}

type scriptRun struct {
	*sandbox
	script string
	files  map[string]string
	line   scriptLine
	stdin  string
	last   outcome
	steps  []agentStep
	found  string // what capture found

	isStatusNext bool // the next line checks the status
	transcript   strings.Builder
}

// record adds the last run of decree to the transcript.
func (r *scriptRun) record() {
	fmt.Fprintf(&r.transcript, "======== %s\n%s%s", r.line.text, r.last.stdout, enclosedLines("-------- stderr\n", r.last.stderr))
}

func (r *scriptRun) fail(format string, args ...any) {
	r.t.Fatalf("\n%s:%d: %s\n%s\n--- stdout\n%.6000s--- stderr\n%.6000s", r.script, r.line.number, r.line.text,
		fmt.Sprintf(format, args...), r.last.stdout, r.last.stderr)
}

func (r *scriptRun) must(err error) {
	if err != nil {
		r.fail("%v", err)
	}
}

func (r *scriptRun) play(lines []scriptLine) {
	for name, text := range r.files {
		if !strings.HasPrefix(name, "@") {
			r.write(name, text)
		}
	}
	for i, line := range lines {
		r.line = line
		r.isStatusNext = i+1 < len(lines) && strings.HasPrefix(lines[i+1].text, "status ")
		r.do(r.words(line.text))
	}
}

func (r *scriptRun) do(words []string) {
	isNegated := words[0] == "!"
	if isNegated {
		words = words[1:]
	}
	if r.test(words[0], words[1:], !isNegated) {
		return
	}
	if isNegated {
		r.fail("this command takes no !")
	}
	r.act(words[0], words[1:])
}

func (r *scriptRun) number(word string) int {
	n, err := strconv.Atoi(word)
	r.must(err)
	return n
}

func (r *scriptRun) pattern(word string) *regexp.Regexp {
	compiled, err := regexp.Compile("(?m)" + word)
	r.must(err)
	return compiled
}

var scriptWord = regexp.MustCompile(`'((?:[^']|'')*)'|"(?:[^"\\]|\\.)*"|\S+`)

func (r *scriptRun) words(line string) (words []string) {
	variables := strings.NewReplacer("$ROOT", r.root, "$HOME", r.home, "$BIN", r.scripts, "$FOUND", r.found)
	for _, match := range scriptWord.FindAllStringSubmatch(line, -1) {
		word := match[0]
		switch word[0] {
		case '\'':
			words = append(words, strings.ReplaceAll(match[1], "''", "'"))
			continue
		case '"':
			var err error
			word, err = strconv.Unquote(word)
			r.must(err)
		}
		words = append(words, variables.Replace(word))
	}
	return words
}

func (r *scriptRun) here(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.dir, name)
}

// matching returns the paths that a glob matches, written as the glob is.
func (r *scriptRun) matching(glob string) []string {
	paths, err := filepath.Glob(r.here(glob))
	r.must(err)
	if !filepath.IsAbs(glob) {
		for i, path := range paths {
			paths[i], err = filepath.Rel(r.dir, path)
			r.must(err)
		}
	}
	return paths
}

// one returns the path of a file, whose name may have a * if only one file matches.
func (r *scriptRun) one(name string) string {
	if !strings.Contains(name, "*") {
		return r.here(name)
	}
	paths := r.matching(name)
	if len(paths) != 1 {
		r.fail("%s matches %q", name, paths)
	}
	return r.here(paths[0])
}

// content is that of a file, of a text that the script holds, or of what the last command printed.
func (r *scriptRun) content(name string) string {
	switch text, isHeld := r.files[name]; {
	case name == "stdout":
		return r.last.stdout
	case name == "stderr":
		return r.last.stderr
	case isHeld && strings.HasPrefix(name, "@"):
		return text
	}
	data, err := os.ReadFile(r.one(name))
	r.must(err)
	return string(data)
}

// contentOrNone lets a new file start empty.
func (r *scriptRun) contentOrNone(name string) string {
	if strings.HasPrefix(name, "@") {
		return r.files[name]
	}
	data, _ := os.ReadFile(r.here(name))
	return string(data)
}

func (r *scriptRun) put(name, text string) {
	if strings.HasPrefix(name, "@") {
		r.files[name] = text
		return
	}
	r.must(os.MkdirAll(filepath.Dir(r.here(name)), 0o777))
	r.must(os.WriteFile(r.here(name), []byte(text), 0o666))
}

// test runs the commands that can take a "!", and reports whether this is one.
func (r *scriptRun) test(command string, args []string, wanted bool) bool {
	expect := func(got bool, what string) {
		if got != wanted {
			r.fail("%s: %t, and not %t", what, got, wanted)
		}
	}
	match := func(text, shown string, patterns []string) {
		if len(patterns) == 0 {
			r.fail("give a pattern")
		}
		for _, pattern := range patterns {
			expect(r.pattern(pattern).MatchString(text), shown+"matches "+pattern)
		}
	}
	switch command {
	case "decree":
		r.last, r.stdin = r.run(r.stdin, args...), ""
		r.record()
		expect(r.last.status == 0, fmt.Sprintf("the status, %d, is 0", r.last.status))
		if !wanted && !r.isStatusNext && r.last.status != 1 {
			r.fail("the status is not 1; if that is right, let the next line be: status %d", r.last.status)
		}
	case "git":
		r.git(args...)
		expect(r.last.status == 0, "git succeeds")
	case "stdout", "stderr":
		match(r.content(command), "", args)
	case "grep":
		text := r.content(args[len(args)-1])
		match(text, fmt.Sprintf("%.6000s\n", text), args[:len(args)-1])
	case "cmp":
		got, want := r.content(args[0]), r.content(args[1])
		expect(got == want, fmt.Sprintf("%q\nis the same as\n%q", got, want))
	case "exists":
		for _, pattern := range args {
			expect(len(r.matching(pattern)) > 0, pattern+" exists")
		}
	case "only":
		paths := r.matching(args[0])
		expect(slices.Equal(paths, args[1:]), fmt.Sprintf("%q are those", paths))
	case "count":
		count := len(r.pattern(args[1]).FindAllString(r.content(args[2]), -1))
		expect(count == r.number(args[0]), fmt.Sprintf("%d matches are that many", count))
	case "size":
		size := len(r.content(args[2]))
		expect(r.number(args[0]) <= size && size <= r.number(args[1]), fmt.Sprintf("%d bytes are in that range", size))
	case "mode":
		info, err := os.Stat(r.one(args[1]))
		r.must(err)
		mode := fmt.Sprintf("%o", info.Mode().Perm())
		expect(mode == args[0], mode+" is that mode")
	default:
		return false
	}
	return true
}

func (r *scriptRun) act(command string, args []string) {
	switch command {
	case "status":
		if strconv.Itoa(r.last.status) != args[0] {
			r.fail("the status is %d", r.last.status)
		}
	case "show":
		for _, name := range args {
			fmt.Fprintf(&r.transcript, "======== the file %s\n%s", name, r.content(name))
		}
	case "stdin":
		r.stdin = r.content(args[0])
	case "type":
		r.stdin = r.text(args)
	case "write":
		r.put(args[0], r.text(args[1:]))
	case "append":
		r.put(args[0], r.content(args[0])+r.text(args[1:]))
	case "repeat":
		r.put(args[0], r.contentOrNone(args[0])+strings.Repeat(args[2], r.number(args[1])))
	case "spec":
		r.put(args[0], scriptSpec(args[1], args[2:]))
	case "capture":
		match := r.pattern(args[0]).FindStringSubmatch(r.content(args[1]))
		if match == nil {
			r.fail("nothing matches")
		}
		r.found = match[len(match)-1]
	case "edit":
		for _, name := range args {
			r.put(name, fmt.Sprintf("%sedited at line %d\n", r.contentOrNone(name), r.line.number))
		}
	case "replace":
		text := r.content(args[0])
		if !strings.Contains(text, args[1]) {
			r.fail("the file lacks this text:\n%s", text)
		}
		r.put(args[0], strings.ReplaceAll(text, args[1], args[2]))
	case "cp":
		r.put(args[1], r.content(args[0]))
	case "mv":
		r.must(os.MkdirAll(filepath.Dir(r.here(args[1])), 0o777))
		r.must(os.Rename(r.here(args[0]), r.here(args[1])))
	case "rm":
		for _, name := range args {
			_, err := os.Lstat(r.here(name))
			r.must(err)
			r.must(os.RemoveAll(r.here(name)))
		}
	case "mkdir":
		r.must(os.MkdirAll(r.here(args[0]), 0o777))
	case "symlink":
		r.must(os.MkdirAll(filepath.Dir(r.here(args[0])), 0o777))
		r.must(os.Symlink(args[1], r.here(args[0])))
	case "chmod":
		mode, err := strconv.ParseUint(args[0], 8, 32)
		r.must(err)
		r.must(os.Chmod(r.here(args[1]), os.FileMode(mode)))
	case "age":
		age, err := time.ParseDuration(args[0])
		r.must(err)
		for _, name := range args[1:] {
			r.must(os.Chtimes(r.here(name), time.Time{}, time.Now().Add(-age)))
		}
	case "cd":
		r.dir = r.here(args[0])
	case "env":
		r.environment = append(r.environment, args...)
	case "commit":
		r.test("git", []string{"add", "-A"}, true)
		r.test("git", []string{"commit", "-q", "--allow-empty", "-m", args[0]}, true)
	case "agent":
		r.steps = []agentStep{{}}
		for i, reply := range args[1:] {
			r.steps = append(r.steps[:i], agentStep{Stdout: r.content(reply)})
		}
		r.agent(args[0], r.steps...)
	case "answers":
		r.steps = nil
		for _, reply := range args[1:] {
			r.steps = append(r.steps, answerOf(args[0], r.content(reply)))
		}
		r.agent(args[0], r.steps...)
	case "exits":
		step := &r.steps[r.number(args[0])-1]
		if args[1] == "killed" {
			step.Crash, step.Live = true, false
		} else {
			step.Status = r.number(args[1])
		}
		r.setSteps(r.steps)
	case "calls":
		r.last = outcome{}
		for i, call := range r.calls(r.number(args[0])) {
			r.last.stdout += asScriptLines(call.Arguments) + "--\n"
			r.put(fmt.Sprint("@args", i+1), asScriptLines(call.Arguments))
			r.put(fmt.Sprint("@stdin", i+1), call.Stdin)
		}
	default:
		r.fail("unknown command")
	}
}

// answerOf is a run that reads its prompt and then replies. Claude speaks in lines of JSON.
func answerOf(program, reply string) agentStep {
	switch {
	case program != "claude":
		return agentStep{ReadFirst: -1, Stdout: reply}
	case strings.HasPrefix(reply, "{"):
		return agentStep{ReadFirst: 1, Live: true, Stdout: reply}
	}
	return claudeSays(reply)
}

// scriptSpec takes each KEY=VALUE for the frontmatter, and every other word for a listed file.
func scriptSpec(title string, words []string) string {
	var fields string
	var items []string
	for _, word := range words {
		if key, value, isField := strings.Cut(word, "="); isField {
			fields += key + ": " + value + "\n"
		} else {
			items = append(items, word)
		}
	}
	return strings.Replace(plannedSpec(title, "", items...), "---\n#", fields+"---\n#", 1)
}

// text makes a line of each word. An @NAME stands for the lines that it holds.
func (r *scriptRun) text(words []string) string {
	lines := slices.Clone(words)
	for i, word := range words {
		if held, isHeld := r.files[word]; isHeld && strings.HasPrefix(word, "@") {
			lines[i] = strings.TrimSuffix(held, "\n")
		}
	}
	return asScriptLines(lines)
}

func asScriptLines(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line + "\n")
	}
	return text.String()
}

// git makes the project a repository on first use, and puts git on decree's PATH.
func (r *scriptRun) git(args ...string) {
	program, err := exec.LookPath("git")
	if err != nil {
		r.t.Skip("this needs git")
	}
	if _, err := os.Lstat(r.scripts + "/git"); err != nil {
		r.link(program)
		r.git("init", "-q", "-b", "main", "--template=", r.root)
	}
	command := exec.Command(program, args...)
	command.Dir = r.dir
	command.Env = testGitEnvironment(r.home)
	r.last = r.finish(command)
}
