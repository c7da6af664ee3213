// Where specs live: decree's folder, the executor's two layouts and its routines, and other planners' work.

package main

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"
)

// executor is the program that can run what decree plans.
const executor = "github.com/jtmckay/decree"

const (
	defaultSpecsDir = "specs"
	processedList   = "processed-spec.md" // among the specs

	// The executor's layout from version 0.3 on.
	migrationsDir  = ".decree/migrations"
	migrationsList = ".decree/processed.md"
)

// specsDirOf is the folder that holds the project's specs, and gets new ones.
func specsDirOf(p *project) string {
	return chooseSpecsDir(p.config, p.isFolder(migrationsDir), func() []string { return p.list(defaultSpecsDir) })
}

// chooseSpecsDir takes the names in the default folder.
func chooseSpecsDir(c config, hasMigrations bool, names func() []string) string {
	if dir := c.specsDir.text; dir != "" {
		return dir
	}
	isSpec := func(name string) bool { return isMarkdown(name) && isSpecName(name) }
	if hasMigrations && !slices.ContainsFunc(names(), isSpec) {
		return migrationsDir
	}
	return defaultSpecsDir
}

// nestedSpecs returns the specs below dir/sub. Its limit on depth also ends a loop of links.
func nestedSpecs(p *project, dir, sub string) []string {
	const deepest = 4
	if strings.Count(sub, "/") >= deepest || !p.isFolder(dir+"/"+sub) || p.exists(dir+"/"+sub+"/spec.md") {
		return nil
	}
	var specs []string
	for _, name := range p.list(dir + "/" + sub) {
		if !isMarkdown(name) {
			specs = append(specs, nestedSpecs(p, dir, sub+"/"+name)...)
		} else if isSpecName(name) {
			specs = append(specs, sub+"/"+name)
		}
	}
	return specs
}

// foreignLayout says where another planner keeps a piece of work: in dir/NAME/, as the first of files that is there.
type foreignLayout struct {
	planner, dir string
	files        []string
	hasAreas     bool // NAME may stand in an area's folder
}

var foreignLayouts = []foreignLayout{
	{planner: "spec-kit", dir: defaultSpecsDir, files: []string{"spec.md"}},
	{planner: "OpenSpec", dir: "openspec/specs", files: []string{"spec.md"}, hasAreas: true},
	{planner: "OpenSpec", dir: "openspec/changes",
		files: []string{"proposal.md", "design.md", "tasks.md", "README.md"}},
	{planner: "Kiro", dir: ".kiro/specs", files: []string{"requirements.md", "bugfix.md"}},
}

func foreignWork(p *project) []string {
	var work []string
	for _, layout := range foreignLayouts {
		work = append(work, layout.workIn(p, layout.dir)...)
	}
	return work
}

func (l foreignLayout) workIn(p *project, dir string) []string {
	if !p.isFolder(dir) {
		return nil
	}
	var work []string
	for _, name := range p.list(dir) {
		if path.Ext(name) == ".md" || name == "archive" {
			continue
		}
		folder := dir + "/" + name
		if i := slices.IndexFunc(l.files, func(file string) bool { return p.exists(folder + "/" + file) }); i >= 0 {
			work = append(work, folder+"/"+l.files[i])
		} else if l.hasAreas && dir == l.dir {
			work = append(work, l.workIn(p, folder)...)
		}
	}
	return work
}

// foreignPlanner names the other planner that a file belongs to, or returns "".
func foreignPlanner(p *project, name string) string {
	for _, layout := range foreignLayouts {
		if !isWithin(layout.dir, name) {
			continue
		}
		rest, below := strings.CutPrefix(name, layout.dir+"/")
		work, _, inFolder := strings.Cut(rest, "/")
		isShared := layout.dir == defaultSpecsDir // decree's own specs may be there too
		if below && inFolder && (!isShared || p.exists(path.Join(layout.dir, work, layout.files[0]))) {
			return layout.planner
		}
	}
	return ""
}

// routineFiles are the routines that the executor can run. A project with none accepts any.
type routineFiles []string

// readRoutines follows the executor, which runs every routine that its config does not switch off.
func readRoutines(p *project) routineFiles {
	files := slices.DeleteFunc(p.listByExtension(routinesDir, ".sh", ".ipynb"), func(file string) bool {
		return slices.Contains(p.config.disabledRoutines, trimExtension(file))
	})
	for _, name := range p.config.sharedRoutines {
		_, err := os.Stat(p.resolvePath(p.config.routineSource + "/" + name + ".sh"))
		if err == nil && p.config.routineSource != "" && isYAMLWord(name) {
			files = append(files, name+".sh")
		}
	}
	return files
}

func (r routineFiles) names() []string {
	names := make([]string, len(r))
	for i, file := range r {
		names[i] = trimExtension(file)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r routineFiles) has(routine string) bool {
	return slices.ContainsFunc(r, func(file string) bool { return file == routine || trimExtension(file) == routine })
}

// choose returns wanted if the project has it, and otherwise its default.
func (r routineFiles) choose(wanted, configured string) string {
	for _, name := range []string{wanted, configured, "develop"} {
		if r.has(name) {
			return name
		}
	}
	if len(r) > 0 {
		return r.names()[0]
	}
	return cmp.Or(configured, "develop")
}

// isOtherPlan reports whether a path is that of an inbox message or a progress.md.
func isOtherPlan(name string) bool {
	return path.Dir(name) == inboxDir || strings.EqualFold(path.Base(name), progressFile)
}

func isMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }
