package main

import (
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the man page and the golden files")

func manPage() string {
	escape := strings.NewReplacer(`\`, `\e`, "-", `\-`, `"`, `\(dq`).Replace
	var page strings.Builder
	fmt.Fprintf(&page, ".\\\" Written from the table of commands by: go test -run ManPage -update\n.TH DECREE 1\n.SH NAME\ndecree \\- %s\n.SH SYNOPSIS\n.nf\n", tagline)
	for _, command := range subcommands() {
		fmt.Fprintf(&page, "%s\n", escape(command.usage()))
	}
	page.WriteString(".fi\n.SH COMMANDS\n")
	for _, command := range subcommands() {
		fmt.Fprintf(&page, ".SS %s\n%s\n", escape(command.usage()), escape(command.description()))
		for _, f := range command.flags {
			fmt.Fprintf(&page, ".TP\n.B %s\n%s\n", escape(f.usage()), escape(f.help))
		}
	}
	fmt.Fprintf(&page, ".SH EXIT STATUS\n%s\n.SH SEE ALSO\nThe docs folder of the source describes the config, templates, agents and file formats.\n", escape(statusesHelp))
	return page.String()
}

func TestManPageMatchesHelp(t *testing.T) {
	const file = "docs/decree.1"
	if *update {
		must(t, os.WriteFile(file, []byte(manPage()), 0o666))
	}
	if text, _ := readText(file, file, maxTextSize); text != manPage() {
		t.Errorf("%s is out of date; run go test -run ManPage -update", file)
	}
}

func checkArguments(t *testing.T, line string) {
	name, rest, _ := strings.Cut(line, " ")
	var plan planOptions
	command := planCommand(&plan)
	if name == "ai" {
		command = aiCommand(&aiOptions{})
	}
	arguments, wantsHelp, err := command.parse(strings.Split(rest, " "))
	if _, isUsage := errors.AsType[usageError](err); err != nil && !isUsage {
		t.Fatalf("%q: %v is no usage error", line, err)
	}
	if err == nil && !wantsHelp && (plan.model.window < 0 || command.maxArguments >= 0 && len(arguments) > command.maxArguments) {
		t.Fatalf("%q gave %q and %+v", line, arguments, plan)
	}
}

func TestAnyArgumentsParseOrAreRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 8))
	for range 3000 {
		checkArguments(t, []string{"plan ", "ai "}[random.IntN(2)]+randomText(random, "-", " --", "=", " -m", " --resume ", " --ctx", "-40", "64"))
	}
}

func FuzzArguments(f *testing.F) {
	f.Add("plan spec -mx --resume 1 --ctx=64 -- -")
	f.Fuzz(checkArguments)
}

func familyOf(file string) string {
	prefix, _, _ := strings.Cut(strings.TrimSuffix(file, ".go"), "_")
	return map[string]string{
		"main": "entry", "cmd": "entry", "plan": "plan", "gate": "gate", "agent": "agent", "exec": "agent", "ai": "ai", "llm": "llm", "map": "map",
		"selector": "terminal", "term": "terminal", "config": "project", "project": "project", "spec": "project", "yaml": "project",
	}[prefix]
}

// TestFamiliesKeepApart holds the "May use" column of docs/code.md, on each kind of platform.
func TestFamiliesKeepApart(t *testing.T) {
	t.Parallel()
	mayUse := map[string][]string{
		"gate":  {"map", "project"},
		"entry": {"plan", "gate", "map", "agent", "ai", "terminal", "project", "llm"},
		"map":   {"project"},
		"plan":  {"gate", "map", "agent", "ai", "terminal", "project", "llm"},
		"agent": {"project"},
		"ai":    {"llm", "terminal", "project"},
	}
	for _, platform := range [][2]string{{"linux", "amd64"}, {"darwin", "arm64"}, {"windows", "386"}} {
		target := build.Default
		target.GOOS, target.GOARCH = platform[0], platform[1]
		pkg, err := target.ImportDir(".", 0)
		must(t, err)
		positions := token.NewFileSet()
		var files []*ast.File
		for _, name := range pkg.GoFiles {
			file, err := parser.ParseFile(positions, name, nil, 0)
			must(t, err)
			files = append(files, file)
			if familyOf(name) == "" {
				t.Errorf("%s belongs to no family", name)
			}
		}
		// Imports are left unresolved, which is an error for each but leaves our own names resolved.
		info := types.Info{Uses: map[*ast.Ident]types.Object{}}
		_, _ = (&types.Config{Error: func(error) {}}).Check("main", positions, files, &info)
		crossings := 0
		for use, object := range info.Uses {
			from, to := positions.Position(use.Pos()), filepath.Base(positions.Position(object.Pos()).Filename)
			if user, used := familyOf(from.Filename), familyOf(to); used != "" && used != user {
				crossings++
				if !slices.Contains(mayUse[user], used) {
					t.Errorf("%s: the %s family uses %s of %s", from, user, use.Name, to)
				}
			}
		}
		if crossings == 0 {
			t.Error("no use across families was seen, so none was checked")
		}
	}
}
