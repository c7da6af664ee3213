// decree map, run as a user runs it.

package main

import (
	"encoding/json"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
)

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

func TestMapShowsTheCodeOfARequest(t *testing.T) {
	s := withShop(t)
	s.run("", "map", "-m", "Discounts are applied twice").want(0, "AGENTS.md",
		"cart/cart.go (tests: cart/cart_test.go)", "8: func ApplyDiscount(code string)").lacks("user/login.go")
	wantEqual(t, s.run("Logins fail", "map", "--files", "1", "-").want(0).stdout, "user/login.go\n")
}

func TestMapAsJSON(t *testing.T) {
	s := withShop(t)
	s.write("request.txt", "Add up the prices")
	s.write(decreeIgnore, "request.txt")
	var files []map[string]any
	must(t, json.Unmarshal([]byte(s.run("", "map", "request.txt", "--json").want(0).stdout), &files))
	wantEqual(t, []any{len(files), len(files[0]), files[0]["path"], files[0]["score"].(float64) > 0},
		[]any{1, 3, "cart/cart.go", true})
	wantEqual(t, files[0]["lines"].([]any)[0], map[string]any{"line": 4.0, "text": "func Total(prices []int) int"})
	wantEqual(t, s.run("", "map", "--json", "-m", "zebra").want(0, "no file matches").stdout, "[]\n")
}

func TestMapSize(t *testing.T) {
	s := withShop(t)
	s.run("", "map").want(0, "cart/ (2)").lacks("match")
	s.write(".decree/config.yml", "map_size: 0\n")
	wantEqual(t, s.run("", "map", "-m", "login").want(0, "--map-size").stdout, "")
	s.run("", "map", "-m", "login", "--map-size", "100").want(0, "3: func Login")
	s.write(".decree/config.yml", "map_size: large\n")
	s.run("", "map").want(1, "config.yml:1: map_size")
}

func TestMapMistakes(t *testing.T) {
	s := newSandbox(t)
	s.write("README.md", "# Shop\n")
	wantEqual(t, s.run("", "map", "-m", "shop").want(0, "no code").stdout, "")
	s.run("", "map", "--files", "3").want(2, "-m")
	s.run("", "map", "--map-size", "-1").want(2, "--map-size")
	s.run("", "map", "README.md", "-m", "shop").want(2, "two requests")
	s.run("", "map", "add login").want(1, "-m")
}

func TestMapInAMonorepoPutsItsPackageFirst(t *testing.T) {
	s := withShop(t)
	s.write("apps/web/package.json", "{}")
	s.write("apps/web/src/form.js", "function submit() {\n  login()\n}\n")
	wantEqual(t, s.run("", "map", "-m", "login", "--files", "2").want(0).stdout,
		"user/login.go\napps/web/src/form.js\n")
	s.dir = s.path("apps/web/src")
	wantEqual(t, s.run("", "map", "-m", "login", "--files", "2").want(0).stdout,
		"apps/web/src/form.js\nuser/login.go\n")
	s.run("", "map", "-m", "login").want(0, "Current package: apps/web/, Node.js (package.json)")
}

func TestMapKeepsSecretsAndLinksOut(t *testing.T) {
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

func TestAnAIWithNoToolsGetsTheInstructionFiles(t *testing.T) {
	s := withShop(t)
	s.write("CLAUDE.md", strings.Repeat("Keep it short.\n", 1000))
	s.write("CONTRIBUTING.md", "Sign your commits.\n")
	s.run("", "plan", "spec", "-m", "login", "--print-prompt").want(0, "test with `go test ./...`").
		lacks("Run the tests.")
	prompt := s.run("", "plan", "spec", "-m", "login", "--print-prompt", "--one-shot").want(0).stdout
	_, section, _ := strings.Cut(prompt, "\n## Project Instructions\n")
	wantContains(t, section, "AGENTS.md:\n````\nRun the tests.\n", "of 1000 lines", "Sign your commits.")
	if size := tokensByBytes(section); size > defaultMapSize {
		t.Errorf("the instructions take %d tokens", size)
	}
}

func TestOnlyAnAIWithNoToolsGetsTheCode(t *testing.T) {
	s := withShop(t)
	plan := func(flags ...string) outcome {
		return s.run("", append([]string{"plan", "spec", "-m", "login", "--print-prompt"}, flags...)...).want(0)
	}
	plan("--one-shot").want(0, "\n## Code\n", "From user/login.go:\n", "3: func Login(name string) {\n4: }\n")
	plan().lacks("\n## Code\n")
	plan("--one-shot", "--map-size=0").lacks("\n## Code\n")
}

func TestALargeProjectsPromptStaysWithin20kB(t *testing.T) {
	s := withShop(t)
	s.write("AGENTS.md", strings.Repeat("Keep it short.\n", 1000))
	for i := range 50 {
		s.write(fmt.Sprintf("part%d/cart.go", i), strings.Repeat(cartSource, 20))
	}
	prompt := s.run("", "plan", "spec", "-m", "discount", "--print-prompt", "--one-shot").want(0, "\teight()").stdout
	if len(prompt) > 20_000 || len(prompt) < 18_000 {
		t.Errorf("the prompt has %d bytes", len(prompt))
	}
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
