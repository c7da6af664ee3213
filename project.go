// The project: its root, and what its folders say about it.

package main

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Paths inside a project are relative to its root and written with slashes.
const (
	decreeDir    = ".decree"
	plansDir     = ".decree/plans"
	routinesDir  = ".decree/routines"
	inboxDir     = ".decree/inbox"
	sessionsDir  = ".decree/sessions"
	specsDir     = "specs"
	progressFile = "progress.md"
)

type project struct {
	root   string
	here   string // the folder that decree was started in, with links resolved
	config config
	warn   func(error) // receives problems that planning can go on with
}

// openProject finds the project around the current folder and reads its config.
func openProject(warn func(error)) (*project, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, inFile("the current folder", err)
	}
	// Through a link, the folders above are those above its target, as for git.
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	p := &project{root: findRoot(dir), here: dir, warn: warn}
	return p, p.loadConfig()
}

func findRoot(start string) string {
	for dir := start; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if info, err := os.Stat(filepath.Join(dir, decreeDir)); err == nil && info.IsDir() && !isModelStore(info) {
			return dir
		}
		if filepath.Dir(dir) == dir {
			return start
		}
	}
}

func isModelStore(folder fs.FileInfo) bool {
	home, err := os.UserHomeDir()
	if err != nil {
		return false
	}
	store, err := os.Stat(filepath.Join(home, decreeDir))
	return err == nil && os.SameFile(store, folder)
}

func (p *project) path(name string) string { return filepath.Join(p.root, filepath.FromSlash(name)) }

func (p *project) read(name string, limit int) (string, error) {
	return readText(p.path(name), name, limit)
}

// resolvePath expands a leading "~" and starts a relative path at the root.
// With no home folder, the root stands in for it.
func (p *project) resolvePath(name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			home = p.root
		}
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(name) || path.IsAbs(name) {
		return filepath.Clean(name)
	}
	return p.path(name)
}

// list returns the names in a folder, sorted, without hidden files and editors' litter.
func (p *project) list(dir string) []string {
	if info, err := os.Stat(p.path(dir)); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil && !info.IsDir() { // opening a FIFO would wait
		p.warn(errorAt(dir, 0, "is not a folder, so it is skipped"))
		return nil
	}
	folder, err := os.Open(p.path(dir))
	var names []string
	if err == nil {
		defer folder.Close()
		names, err = folder.Readdirnames(0)
	}
	if err != nil {
		p.warn(inFile(dir, err))
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.IndexByte(".#~", name[0]) >= 0 })
	slices.Sort(names)
	return names
}

// listByExtension returns the names that end in one of extensions, in any letter case.
func (p *project) listByExtension(dir string, extensions ...string) []string {
	return slices.DeleteFunc(p.list(dir), func(name string) bool { return indexFold(extensions, path.Ext(name)) < 0 })
}

// indexFold finds name as it is, or else in another letter case.
func indexFold(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func trimExtension(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// progressPath names the progress file, in the letter case it already has.
func (p *project) progressPath() (name string, exists bool) {
	names := p.list(".")
	if i := indexFold(names, progressFile); i >= 0 {
		return names[i], true
	}
	return progressFile, false
}

// routineFiles are the files in the routines folder. A project with none accepts any routine.
type routineFiles []string

func (p *project) routines() routineFiles { return p.listByExtension(routinesDir, ".sh", ".ipynb") }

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

// chooseRoutine returns wanted if the project has it, and otherwise its default.
func (p *project) chooseRoutine(wanted string) string {
	routines := p.routines()
	for _, name := range []string{wanted, p.config.defaultRoutine.text, "develop"} {
		if routines.has(name) {
			return name
		}
	}
	switch {
	case len(routines) > 0:
		return routines.names()[0]
	case p.config.defaultRoutine.text != "":
		return p.config.defaultRoutine.text
	}
	return "develop"
}

// stack names the languages whose manifests are in the root.
func (p *project) stack() []string {
	var stack []string
	for _, manifest := range [][2]string{
		{"go.mod", "Go"}, {"Cargo.toml", "Rust"}, {"package.json", "Node.js"}, {"pyproject.toml", "Python"},
	} {
		if _, err := os.Stat(p.path(manifest[0])); err == nil {
			stack = append(stack, manifest[1]+" ("+manifest[0]+")")
		}
	}
	return stack
}

// inParallel calls work for each index below count, in shares large enough to pay for a thread.
func inParallel(count int, work func(i int)) {
	const smallestShare = 64
	share := max(smallestShare, count/runtime.GOMAXPROCS(0)+1)
	var group sync.WaitGroup
	for start := 0; start < count; start += share {
		group.Go(func() {
			for i := start; i < min(start+share, count); i++ {
				work(i)
			}
		})
	}
	group.Wait()
}
