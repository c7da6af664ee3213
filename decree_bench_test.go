// Benchmarks beside their peers. Each alternates the two and reports the ratio of their medians:
//
//	go test -run '^$' -bench 'BesideCat|TenTimes' -benchtime 30x

package main

import (
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
)

func reportRatio(b *testing.B, unit string, ours, theirs func()) {
	var times [2][]time.Duration
	for b.Loop() {
		for i, run := range []func(){ours, theirs} {
			runtime.GC() // neither pays for the other's garbage
			began := time.Now()
			run()
			times[i] = append(times[i], time.Since(began))
		}
	}
	median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2].Seconds() }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*median(0), "ms")
	b.ReportMetric(median(0)/median(1), unit)
}

func withSpecs(b *testing.B, count int) *sandbox {
	s := newSandbox(b)
	body := strings.Repeat("\n## Requirements\n\n"+strings.Repeat("- The `login` command must refuse a wrong password.\n", 8), 4)
	for i := range count {
		code := fmt.Sprintf("src/part%d.go", i%200)
		s.write(code, "package src\n")
		s.write(fmt.Sprintf("specs/%05d-a-change.spec.md", i+1), sampleSpec+body+"\n## Files to Change\n\n- `"+code+"`: more.\n")
	}
	return s
}

// runner discards the output, as both sides of a comparison do.
func (s *sandbox) runner(arguments ...string) func() {
	s.command() // builds the binary
	return func() { must(s.t, s.command(arguments...).Run()) }
}

// fastImport makes many commits at once.
func (r testRepository) fastImport(stream string) {
	command := exec.Command("git", "fast-import", "--quiet")
	command.Dir, command.Stdin = r.root, strings.NewReader(stream)
	must(r.t, command.Run())
}

func commitOn(branch, changes string) string {
	return "commit refs/heads/" + branch + "\ncommitter a <a@example.com> 1700000000 +0000\ndata 1\nx\n" + changes + "\n"
}

func inlineFile(name, text string) string {
	return fmt.Sprintf("M 644 inline %s\ndata %d\n%s\n", name, len(text), text)
}

func BenchmarkVerifyBesideGit(b *testing.B) {
	s, git := sandboxWithGit(b)
	var before, after strings.Builder
	var listed []string
	for i := range 20_000 {
		name := fmt.Sprintf("src/%d/part%d.go", i%200, i)
		before.WriteString(inlineFile(name, fmt.Sprintln("package old", i)))
		after.WriteString(inlineFile(name, fmt.Sprintln("package new", i)))
		if i < 200 {
			listed = append(listed, "`"+[]string{name, path.Dir(name) + "/"}[i%2]+"`")
		}
	}
	git.fastImport(commitOn("main", before.String()+inlineFile(loginSpec, plannedSpec("All", "", listed...))) + commitOn("main", after.String()))
	git.run("reset", "-q", "--hard")
	time.Sleep(1100 * time.Millisecond) // until then, git reads each file again to be sure
	git.run("status")
	reportRatio(b, "x-git", s.runner("verify", "1", "--base", "HEAD~"), func() { git.run("diff", "--name-status", "HEAD~") })
}

// BenchmarkArchivingBesideCheck moves 2,000 finished specs to a sub-folder in one pull request.
func BenchmarkArchivingBesideCheck(b *testing.B) {
	s, git := sandboxWithGit(b)
	var before, after strings.Builder
	body := strings.Repeat("\n## Requirements\n\n"+strings.Repeat("- The `login` command must refuse a wrong password.\n", 8), 4)
	for i := range 2000 {
		name := fmt.Sprintf("%04d-part%d.spec.md", i+1, i)
		text := readDocument(plannedSpec(fmt.Sprint("Part ", i), "", "`a.go`")+body).withField("status", "done").text
		before.WriteString(inlineFile("specs/"+name, text))
		after.WriteString("D specs/" + name + "\n" + inlineFile("specs/done/"+name, text))
	}
	git.fastImport(commitOn("main", before.String()) + commitOn("main", after.String()+inlineFile("a.go", "x\n")))
	git.run("reset", "-q", "--hard")
	time.Sleep(1100 * time.Millisecond) // until then, git reads each file again to be sure
	git.run("status")
	reportRatio(b, "x-check", s.runner("check", "--base", "HEAD~", "--strict"), s.runner("check", "--strict"))
}

func BenchmarkNextNumberWith500Branches(b *testing.B) {
	many, git := sandboxWithGit(b)
	stream := commitOn("main", inlineFile(loginSpec, sampleSpec))
	for i := range 500 {
		stream += commitOn(fmt.Sprint("b", i), "from refs/heads/main\n"+inlineFile(fmt.Sprintf("specs/%d-a.spec.md", i+2), sampleSpec))
	}
	git.fastImport(stream)
	none := newSandbox(b)
	many.run("", "plan", "--print-prompt").want(0, "number is 502")
	reportRatio(b, "x-no-git", many.runner("plan", "--print-prompt"), none.runner("plan", "--print-prompt"))
}

// BenchmarkChainOfDependencies gives about 10 where the work is linear.
func BenchmarkChainOfDependencies(b *testing.B) {
	chain := func(count int) *sandbox {
		s := newSandbox(b)
		s.write("specs/0001-a.spec.md", sampleSpec)
		for i := 1; i < count; i++ {
			s.write(fmt.Sprintf("specs/%04d-a%d.spec.md", i+1, i), plannedSpec("A", fmt.Sprint(i), "`a.go` (maybe)"))
		}
		return s
	}
	short, long := chain(200), chain(2000)
	for _, command := range []string{"check", "status"} {
		b.Run(command, func(b *testing.B) { reportRatio(b, "x-a-tenth", long.runner(command), short.runner(command)) })
	}
	lastToFirst := func(s *sandbox) func() {
		return func() { s.run("", "renumber", slices.Max(s.glob("specs/*")), "1").want(0) }
	}
	b.Run("renumber", func(b *testing.B) { reportRatio(b, "x-a-tenth", lastToFirst(long), lastToFirst(short)) })
}

func BenchmarkBesideCat(b *testing.B) {
	s := withSpecs(b, 1000)
	files := s.glob("specs/*") // expanded beforehand, which favours cat
	cat := func() {
		command := exec.Command("cat", files...)
		command.Dir = s.root
		must(b, command.Run())
	}
	b.Run("print-prompt", func(b *testing.B) { reportRatio(b, "x-cat", s.runner("plan", "--print-prompt"), cat) })
	b.Run("status", func(b *testing.B) { reportRatio(b, "x-cat", s.runner("status"), cat) })
	b.Run("check", func(b *testing.B) { reportRatio(b, "x-cat", s.runner("check"), cat) })
}

// BenchmarkTenTimes compares an input with a tenth of itself.
func BenchmarkTenTimes(b *testing.B) {
	b.Run("specs", func(b *testing.B) {
		reportRatio(b, "x-tenth", withSpecs(b, 10000).runner("plan", "--print-prompt"), withSpecs(b, 1000).runner("plan", "--print-prompt"))
	})
	rules := newChecker(&project{root: b.TempDir()})
	check := func(kind *output) func(string) {
		return func(text string) { rules.check(&report{}, kind, readDocument(text)) }
	}
	for _, c := range []struct {
		name, head, piece string
		read              func(string)
	}{
		{"yaml", "", "- key: [a, \"b\"]\n  text: |\n    line\n", func(text string) { _, _ = parseYAML("f", text) }},
		{"yaml-one-line", "[", "a, ", func(text string) { _, _ = parseYAML("f", text) }},
		{"command", "tool", " 'word' |", func(text string) { _, _ = parseCommand(text) }},
		{"spec-one-line", "", "<a {b `c ", check(specsOutput)},
		{"criteria", "## Done When\n", "- a (test: `b`)\n  - c\n", func(text string) { readContent(readDocument(text)) }},
		{"criterion-one-line", "- ", "(test: `b` <!-- ", func(text string) { readContent(readDocument(text)) }},
		{"progress", sampleProgress, "- [ ] a <b> task\n", check(progressOutput)},
		{"template", "", "## Part\n- <a blank>\n```\ncode\n```\n", func(text string) { templateForm(planTemplate{output: specsOutput, text: text}) }},
		{"reply", "", "## Part\n---\n```\ncode\n```\n", func(text string) { specShape.parse(text) }},
		{"stream-line", `{"type":"assistant","content":"`, "text ", func(text string) { _, _, _ = readStream(strings.NewReader(text + `"}`)) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			input := func(size int) func() {
				text := c.head + strings.Repeat(c.piece, size/len(c.piece))
				return func() { c.read(text) }
			}
			reportRatio(b, "x-tenth", input(10<<20), input(1<<20))
		})
	}
}

// BenchmarkPlanBesideMap plans with no AI in the checkout that DECREE_BENCH_REPOSITORY names, and removes each spec again.
func BenchmarkPlanBesideMap(b *testing.B) {
	const request = "Add a --dry-run flag to the tag command"
	s, _ := sandboxWithGit(b)
	s.dir = os.Getenv("DECREE_BENCH_REPOSITORY")
	if s.dir == "" {
		b.Skip("name a checkout in DECREE_BENCH_REPOSITORY")
	}
	plan := s.runner("plan", "spec", "--agent=none", "--yes", "-m", request)
	reportRatio(b, "x-map", func() {
		plan()
		written, _ := filepath.Glob(filepath.Join(s.dir, "specs", "*-add-a-dry-run*.spec.md"))
		must(b, os.Remove(written[0]))
	}, s.runner("map", "-m", request))
}

// BenchmarkMapBesideRipgrep searches Go's own source for the same words with each.
func BenchmarkMapBesideRipgrep(b *testing.B) {
	if _, err := exec.LookPath("rg"); err != nil {
		b.Skip(err)
	}
	s := newSandbox(b)
	s.dir = filepath.Join(build.Default.GOROOT, "src")
	for _, request := range []string{
		"gzip checksum mismatch",
		"http server closes idle connections during shutdown",
		"json decoder loses precision: large integer fields decoded through interface values become floats, " +
			"error message names wrong offset, " +
			"streaming tokens skip whitespace incorrectly, custom unmarshal methods never called behind " +
			"embedded pointer structs",
	} {
		words := strings.FieldsFunc(request, func(r rune) bool { return !unicode.IsLetter(r) })
		b.Run(fmt.Sprint(len(words), "-words"), func(b *testing.B) {
			reportRatio(b, "x-rg", s.runner("map", "-m", request), func() {
				rg := exec.Command("rg", "-i", "-c", strings.Join(words, "|"), ".")
				rg.Dir = s.dir
				must(b, rg.Run())
			})
		})
	}
}

// BenchmarkMapTenTimes compares a tree with a tenth of itself.
func BenchmarkMapTenTimes(b *testing.B) {
	withFiles := func(count int) func() {
		s := newSandbox(b)
		for i := range count {
			s.write(fmt.Sprintf("part%d/inner%d/cart%d.go", i/1000, i/20, i), strings.Repeat(cartSource, 20))
		}
		return s.runner("map", "-m", "The discount is applied twice")
	}
	reportRatio(b, "x-tenth", withFiles(50_000), withFiles(5000))
}

// BenchmarkOneShotBesideTheMap shows what quoting adds, in the repository at $DECREE_BENCH_REPOSITORY.
func BenchmarkOneShotBesideTheMap(b *testing.B) {
	s := newSandbox(b)
	s.dir = os.Getenv("DECREE_BENCH_REPOSITORY")
	if s.dir == "" {
		b.Skip("DECREE_BENCH_REPOSITORY names no repository")
	}
	const request = "Add an option to print a matrix in a short form"
	reportRatio(b, "x-map", s.runner("plan", "spec", "--print-prompt", "--one-shot", "-m", request),
		s.runner("map", "-m", request))
}
