// The project's root, and reading below it. Every path goes through an os.Root, so no link leads out.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Paths inside a project are relative to its root and written with slashes.
const (
	decreeDir    = ".decree"
	plansDir     = ".decree/plans"
	routinesDir  = ".decree/routines"
	inboxDir     = ".decree/inbox"
	sessionsDir  = ".decree/sessions"
	progressFile = "progress.md"
)

var errLeavesRoot = errors.New("is reached through a link that escapes the project, so decree does not follow it; " +
	"put a copy there")

type project struct {
	root   string
	here   string // the folder that decree was started in, with links resolved
	marked bool   // the root has a .git or a .decree
	config config
	warn   func(error) // receives problems that planning can go on with

	opening             sync.Once
	files               *os.Root
	openErr             error
	specSet             *specSet          // nil until it is asked for, and after a write
	gitIndex            *gitIndex         // nil until it is asked for
	drivers             map[string]string // as withheldDrivers gives them; nil until then
	isSparse, isPartial bool              // a sparse checkout, and a clone that lacks old files; known once drivers is
	otherOwner          sync.Once         // warns that git will not read the repository
	exposed             sync.Once         // warns that git may see the saved conversations
}

// openProject finds the project around the current folder and reads its config.
func openProject(warn func(error)) (*project, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, inFile("the current folder", err)
	}
	// Through a link, the folders above are those above its target, as for git.
	p := &project{here: withoutLinks(dir), warn: warn}
	p.root, p.marked = findRoot(p.here)
	p.config, err = loadConfig(p)
	return p, err
}

// homeProject is the user's own folder, which keeps the chats that belong to no project. It may be nil.
func homeProject(warn func(error)) *project {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	return &project{root: withoutLinks(home), warn: warn}
}

func withoutLinks(name string) string {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil {
		return name
	}
	return resolved
}

// findRoot passes over the home folder, whose .git holds dotfiles and whose .decree holds models.
func findRoot(start string) (root string, marked bool) {
	home := homeProject(nil)
	for dir := start; ; dir = filepath.Dir(dir) {
		_, gitErr := os.Lstat(filepath.Join(dir, ".git"))
		info, err := os.Stat(filepath.Join(dir, decreeDir))
		isMarked := gitErr == nil || err == nil && info.IsDir()
		isHome := home != nil && isSameFile(dir, home.root)
		if isMarked && (!isHome || dir == start) {
			return dir, true
		}
		if filepath.Dir(dir) == dir {
			return start, false
		}
	}
}

func (p *project) isInOtherProject(name string) bool {
	root, _ := findRoot(filepath.Dir(p.path(name)))
	return root != p.root
}

func isSameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func (p *project) path(name string) string { return filepath.Join(p.root, filepath.FromSlash(name)) }

// nameOf turns a path of the system's into one from the root.
func (p *project) nameOf(file string) (name string, inside bool) {
	name, err := filepath.Rel(p.root, file)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// fromHere names a file of the project from the current folder, as a shell or an editor expects.
func (p *project) fromHere(name string) string {
	up, err := filepath.Rel(p.here, p.root)
	if err != nil || up == "." || isOutsideRoot(name) {
		return name
	}
	return filepath.ToSlash(up) + "/" + name
}

// resolvePath expands a leading "~" and starts a relative path at the root.
// With no home folder, the root stands in for it.
func (p *project) resolvePath(name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return cmp.Or(homeProject(nil), p).path(rest)
	}
	if filepath.IsAbs(name) || path.IsAbs(name) {
		return filepath.Clean(name)
	}
	return p.path(name)
}

func (p *project) openRoot() (*os.Root, error) {
	p.opening.Do(func() { p.files, p.openErr = os.OpenRoot(p.root) })
	return p.files, p.openErr
}

// target returns the name that the links in name lead to. Its end need not exist.
func (p *project) target(name string) (string, error) {
	resolved, err := filepath.EvalSymlinks(p.path(name))
	if link, notLink := os.Readlink(p.path(name)); errors.Is(err, fs.ErrNotExist) && notLink == nil {
		return "", fmt.Errorf("%s is a link to %s, which does not exist; create that, or remove the link", name, link)
	}
	if errors.Is(err, fs.ErrNotExist) && path.Dir(name) != name {
		dir, err := p.target(path.Dir(name))
		return path.Join(dir, path.Base(name)), err
	}
	if err != nil {
		return "", err
	}
	target, err := filepath.Rel(withoutLinks(p.root), resolved)
	if err != nil || !filepath.IsLocal(target) {
		return "", errLeavesRoot
	}
	return filepath.ToSlash(target), nil
}

// open opens a file or folder to read. It never waits on a FIFO.
func (p *project) open(name string) (*os.File, error) {
	root, err := p.openRoot()
	if err != nil {
		return nil, err
	}
	file, err := root.OpenFile(name, readFlags, 0)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	target, err := p.target(name) // an os.Root refuses even those absolute links that stay inside
	if err != nil {
		return nil, err
	}
	return root.OpenFile(target, readFlags, 0)
}

func (p *project) readBytes(name string, limit int) ([]byte, error) {
	file, err := p.open(name)
	if err != nil {
		return nil, inFile(name, err)
	}
	defer file.Close()
	return readRegular(file, name, limit)
}

func (p *project) read(name string, limit int) (string, error) {
	data, err := p.readBytes(name, limit)
	if err != nil {
		return "", err
	}
	return decodeText(name, data)
}

func (p *project) exists(name string) bool {
	_, err := os.Lstat(p.path(name))
	return err == nil
}

func (p *project) isFolder(name string) bool {
	info, err := os.Stat(p.path(name))
	return err == nil && info.IsDir()
}

// list returns the names in a folder, sorted, without hidden files and editors' litter.
func (p *project) list(dir string) []string {
	folder, err := p.open(dir)
	var names []string
	if err == nil {
		defer folder.Close()
		names, err = folder.Readdirnames(0)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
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

// progressPath names the progress file, in the letter case it already has.
func (p *project) progressPath() (name string, exists bool) {
	names := p.list(".")
	if i := indexFold(names, progressFile); i >= 0 {
		return names[i], true
	}
	return progressFile, false
}

// stack names the languages whose manifests are in the root.
func (p *project) stack() []string {
	var stack []string
	for _, manifest := range [][2]string{
		{"go.mod", "Go"}, {"Cargo.toml", "Rust"}, {"package.json", "Node.js"}, {"pyproject.toml", "Python"},
	} {
		if p.exists(manifest[0]) {
			stack = append(stack, manifest[1]+" ("+manifest[0]+")")
		}
	}
	return stack
}

// inParallel calls work for each index below count, on all processors, until ctx ends.
func inParallel(ctx context.Context, count int, work func(i int)) {
	inGoroutines(ctx, runtime.GOMAXPROCS(0), count, work)
}

func inGoroutines(ctx context.Context, goroutines, count int, work func(i int)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(count, goroutines) {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	group.Wait()
}

// findFile takes a path as the user typed it, from the current folder or the root. It returns "" for no such file.
func (p *project) findFile(given string) string {
	file, _ := filepath.Abs(given) // the current folder has been found already
	name, inside := p.nameOf(filepath.Join(withoutLinks(filepath.Dir(file)), filepath.Base(file)))
	if inside && p.exists(name) {
		return name
	}
	if fromRoot := path.Clean(filepath.ToSlash(given)); filepath.IsLocal(given) && p.exists(fromRoot) {
		return fromRoot
	}
	return ""
}
