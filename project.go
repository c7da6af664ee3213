// The project's root, and all reading and writing below it. Every path goes through an
// os.Root, so no link leads out, and a file appears whole or not at all.

package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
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

// replacing returns a file to write in place of name. It follows a link, so that its target does not go stale.
func (p *project) replacing(name, text string) (projectFile, error) {
	target, err := p.target(name)
	if err != nil {
		return projectFile{}, inFile(name, err)
	}
	return projectFile{name: target, text: text, replace: true}, nil
}

// projectFile is a file to write.
type projectFile struct {
	name, text string
	private    bool
	replace    bool // otherwise an existing file is left alone, and the error is fs.ErrExist
}

// write stages every file before it publishes any, so that a full disk leaves none of them.
// It replaces a link, and not what the link leads to.
func (p *project) write(files ...projectFile) error {
	// Staged where git does not look, a file cut short by a kill litters nothing. That folder
	// can be missing or on another file system, so each file's own folder is the second try.
	if len(files) == 0 {
		return nil
	}
	if !files[0].private {
		p.specSet = nil
	}
	err := p.writeFrom(sessionsDir, files)
	if err != nil {
		err = p.writeFrom("", files)
	}
	return err
}

func (p *project) writeFrom(staging string, files []projectFile) error {
	root, err := p.openRoot()
	if err != nil {
		return inFile(files[0].name, err)
	}
	staged, targets := make([]string, len(files)), make([]string, len(files))
	defer func() {
		for _, name := range staged {
			_ = root.Remove(name) // already gone after a rename
		}
	}()
	for i, file := range files {
		dir, err := p.makeFolder(path.Dir(file.name))
		if err != nil {
			return err
		}
		targets[i] = path.Join(dir, path.Base(file.name))
		staged[i] = path.Join(cmp.Or(staging, dir), "."+rand.Text()+stagedSuffix)
	}
	// Each file waits for the disk, which serves many at once almost as fast as one.
	const stagedAtOnce = 64
	faults := make([]error, len(files))
	inGoroutines(context.Background(), stagedAtOnce, len(files), func(i int) {
		faults[i] = files[i].stage(root, staged[i], targets[i])
	})
	for i, err := range faults {
		if err != nil {
			return inFile(files[i].name, err)
		}
	}
	for i, file := range files {
		if err := publish(root, staged[i], targets[i], file.replace); err != nil {
			for j, earlier := range files[:i] {
				if !earlier.replace {
					_ = root.Remove(targets[j])
				}
			}
			return inFile(file.name, err)
		}
	}
	return nil
}

// makeFolder returns the folder's name with its links resolved.
func (p *project) makeFolder(dir string) (string, error) {
	root, err := p.openRoot()
	if err != nil {
		return "", inFile(dir, err)
	}
	target, err := p.target(dir)
	if err != nil {
		return "", inFile(dir, err)
	}
	if isInsideGit(target) {
		return "", errorAt(dir, 0, "leads into .git, where decree writes nothing; remove the link")
	}
	if err := root.MkdirAll(target, 0o777); err != nil {
		return "", errorAt(dir, 0, "cannot write there: %v", errors.Unwrap(inFile(dir, err)))
	}
	return target, nil
}

func isInsideGit(name string) bool { return indexFold(strings.Split(name, "/"), ".git") >= 0 }

// preparePrivateDir makes the sessions folder. It ignores itself, so that git passes over it
// whatever the project's own .gitignore says. A folder of the user's, reached by a link, is left as it is.
func (p *project) preparePrivateDir() error {
	const ignore = sessionsDir + "/.gitignore"
	text, err := p.read(ignore, maxConfigSize)
	if slices.Contains(strings.Split(text, "\n"), "*") {
		return nil
	}
	missing := errors.Is(err, fs.ErrNotExist)
	target, err := p.makeFolder(sessionsDir)
	if err != nil {
		return err
	}
	if missing && (target == sessionsDir || len(p.list(target)) == 0 && target != ".") {
		err := p.write(projectFile{name: ignore, text: "*\n"})
		if errors.Is(err, fs.ErrExist) { // another decree was quicker
			return nil
		}
		return err
	}
	p.exposed.Do(func() {
		p.warn(errorAt(sessionsDir, 0, "has no .gitignore of \"*\", so git may see the conversations saved there; "+
			"ignore them, or remove the folder or link"))
	})
	return nil
}

// writePrivate saves a file in the sessions folder that only the user can read.
func (p *project) writePrivate(name, text string, replace bool) error {
	if err := p.preparePrivateDir(); err != nil {
		return err
	}
	return p.write(projectFile{name: sessionsDir + "/" + name, text: text, private: true, replace: replace})
}

// removeLeftovers deletes decree's own old staged files and prompt files from the sessions folder.
func (p *project) removeLeftovers() {
	root, err := p.openRoot()
	if err != nil {
		return
	}
	isOurs := regexp.MustCompile(`^(\.[A-Z2-7]{26}\.tmp|prompt-[0-9a-f]{12}\.md)$`)
	entries, _ := fs.ReadDir(root.FS(), sessionsDir) // tidying is best effort
	for _, entry := range entries {
		keptFor := 7 * 24 * time.Hour // an agent may go back to its prompt
		if strings.HasSuffix(entry.Name(), stagedSuffix) {
			keptFor = 5 * time.Second // another decree may be saving its conversation just now
		}
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > keptFor && isOurs.MatchString(entry.Name()) {
			_ = root.Remove(sessionsDir + "/" + entry.Name())
		}
	}
}

// lock keeps other decrees from choosing file names until the returned file is closed.
func (p *project) lock() (*os.File, error) {
	const name = sessionsDir + "/.lock"
	if err := p.preparePrivateDir(); err != nil {
		return nil, err
	}
	target, err := p.target(name)
	if err != nil {
		return nil, inFile(name, err)
	}
	file, err := p.files.OpenFile(target, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, inFile(name, err)
	}
	for !tryLock(file) {
		time.Sleep(10 * time.Millisecond)
	}
	p.specSet = nil // the decree that held the lock may have changed them
	p.removeLeftovers()
	return file, nil
}

// stage writes the file under a passing name. One that replaces target gets its permissions, whatever the umask.
func (f projectFile) stage(root *os.Root, name, target string) error {
	mode := fs.FileMode(0o666)
	old, err := root.Stat(target)
	keepsMode := err == nil && f.replace && !f.private
	if keepsMode || f.private {
		mode = 0o600
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if keepsMode {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	_, err = file.WriteString(f.text)
	return cmp.Or(err, file.Sync(), file.Close())
}

const stagedSuffix = ".tmp"

func publish(root *os.Root, staged, name string, replace bool) error {
	if !replace {
		// A hard link fails rather than replace. Where there are none, look first.
		if err := root.Link(staged, name); err == nil {
			return nil
		}
		if _, err := root.Lstat(name); err == nil {
			return fs.ErrExist
		}
	}
	return root.Rename(staged, name)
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
