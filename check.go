// decree check: choosing the files, and printing what the rules find in them.

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type checkTarget struct {
	path, name string
	output     string // "" until the file's text has been seen
}

func runCheck(c *console, files []string, asJSON bool) error {
	p, err := openProject(c.warn)
	if err != nil {
		return err
	}
	folder, rules := p.specFolder(), p.newChecker()
	clashes := folder.numberClashes()
	targets := p.namedTargets(files)
	if len(files) == 0 {
		targets = p.allTargets(folder)
	}
	reports, specs := make([]report, len(targets)), p.path(specsDir)
	inParallel(len(targets), func(i int) {
		target, r := targets[i], &reports[i]
		r.file = target.name
		dir, name := filepath.Split(target.path)
		inSpecs := filepath.Clean(dir) == specs
		if earlier := clashes[name]; inSpecs && earlier != "" {
			r.warn(1, "duplicate number: %s has it too, so their order is an accident; renumber one", earlier)
		}
		if text, err := readText(target.path, target.name, maxTextSize); err != nil {
			r.failWith(err)
		} else {
			rules.check(r, target.kind(text), text)
		}
		// No executor will read a processed spec again, nor a stray file at all.
		if _, stray := slices.BinarySearch(folder.strays, name); inSpecs && (stray || folder.isProcessed(name)) {
			for j := range r.findings {
				r.findings[j].Severity = severityWarning
			}
		}
	})
	findings := []finding{}
	for _, r := range reports {
		findings = append(findings, r.findings...)
	}
	if len(targets) == 0 && !asJSON {
		c.notify("decree: nothing to check: no specs, inbox messages or %s in %s", progressFile, p.root)
	}
	printFindings(c, findings, asJSON)
	if slices.ContainsFunc(findings, finding.isError) {
		return errReported
	}
	return nil
}

// allTargets names files from the current folder, as an editor expects.
func (p *project) allTargets(folder specFolder) []checkTarget {
	up := ""
	if p.here != p.root {
		up, _ = filepath.Rel(p.here, p.root)
		up = filepath.ToSlash(up) + "/"
	}
	var targets []checkTarget
	add := func(name, output string) { targets = append(targets, checkTarget{p.path(name), up + name, output}) }
	for _, name := range slices.Concat(folder.specs, folder.strays) {
		add(specsDir+"/"+name, outputSpecs)
	}
	for _, name := range p.listByExtension(inboxDir, ".md") {
		add(inboxDir+"/"+name, outputInbox)
	}
	if name, exists := p.progressPath(); exists {
		add(name, outputProgress)
	}
	return targets
}

func absolute(path string) string {
	if resolved, err := filepath.Abs(path); err == nil {
		return resolved
	}
	return path
}

// namedTargets takes a folder to mean the Markdown in it.
func (p *project) namedTargets(files []string) []checkTarget {
	var targets []checkTarget
	for _, file := range files {
		dir, names := filepath.Dir(file), []string{filepath.Base(file)}
		if info, err := os.Stat(file); err == nil && info.IsDir() {
			dir, names = file, (&project{root: file, warn: p.warn}).listByExtension(".", ".md")
		}
		resolved, err := filepath.EvalSymlinks(absolute(dir))
		if err != nil {
			resolved = dir
		}
		for _, name := range names {
			if !strings.EqualFold(name, processedList) && (dir != file || !strings.EqualFold(name, "README.md")) {
				targets = append(targets, checkTarget{path: filepath.Join(resolved, name), name: filepath.ToSlash(filepath.Join(dir, name))})
			}
		}
	}
	return targets
}

// kind tells a named file's rules from its name, its folder or its text.
func (t checkTarget) kind(text string) string {
	name := strings.ToLower(filepath.Base(t.path))
	switch {
	case t.output != "":
		return t.output
	case strings.HasSuffix(name, specSuffix):
		return outputSpecs
	case strings.EqualFold(filepath.Base(filepath.Dir(t.path)), "inbox") || strings.Contains(splitFrontmatter(text).frontmatter, "\ntype: task"):
		return outputInbox
	case strings.Contains(name, "progress") || strings.HasPrefix(text, "# Progress") || strings.Contains(text, "\n## Tasks\n"):
		return outputProgress
	}
	return outputSpecs
}

func printFindings(c *console, findings []finding, asJSON bool) {
	var text strings.Builder
	if asJSON {
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(findings) // strings and numbers always encode
	} else {
		for _, f := range findings {
			text.WriteString(withoutControls(f.String()) + "\n")
		}
	}
	c.printExact(printable(text.String()))
}
