// The files that the map may read: what git would track, less what is secret, not text or not the project's own.
// Every byte of a file that reaches a prompt comes through codeTree.read.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	maxTreeEntries = 150_000 // files and folders looked at, which bounds the wait in a home folder
	maxCodeSize    = 1 << 20 // a larger file is data, whatever its name
	codeHeadSize   = 4 << 10 // enough of a file to tell that it is binary, generated or minified
	decreeIgnore   = ".decreeignore"
)

type codeTree struct {
	project      *project
	files        []treeFile // sorted by path
	instructions []string   // the files that tell an AI how to work here
	packageDir   string     // the sub-package that decree was started in, or ""
	packageStack []string
}

type treeFile struct {
	path string
	kind fileKind
}

// scanTree lists the files that the map may read, and reads none of them.
func scanTree(ctx context.Context, p *project) *codeTree { return scanTreeUpTo(ctx, p, maxTreeEntries) }

func scanTreeUpTo(ctx context.Context, p *project, limit int) *codeTree {
	t := &codeTree{project: p}
	t.packageDir, t.packageStack = packageAround(p)
	walk := newTreeWalk(p, limit)
	// Shallow folders go first, so that a limit leaves the top of every branch. The package's own go before all.
	var near, far []treeFolder
	for folder := walk.root; ctx.Err() == nil; {
		files, folders := walk.list(folder)
		for _, file := range files {
			t.add(file)
		}
		for _, inner := range folders {
			if t.packageDir != "" && (strings.HasPrefix(inner.path, t.packageDir) || strings.HasPrefix(t.packageDir, inner.path)) {
				near = append(near, inner)
			} else {
				far = append(far, inner)
			}
		}
		if walk.room < 0 {
			p.warn(fmt.Errorf("the map stops at %d files and folders, and goes on with those; list what it can skip in %s", limit, decreeIgnore))
			break
		}
		if len(near) > 0 {
			folder, near = near[0], near[1:]
		} else if len(far) > 0 {
			folder, far = far[0], far[1:]
		} else {
			break
		}
	}
	slices.SortFunc(t.files, func(a, b treeFile) int { return strings.Compare(a.path, b.path) })
	return t
}

func (t *codeTree) add(file string) {
	if t.isInstructions(file) {
		t.instructions = append(t.instructions, file)
	} else if isPlannersFile(file) {
		return
	}
	t.files = append(t.files, treeFile{path: file, kind: kindOfFile(file)})
}

// isInstructions knows the files that apply to the whole project, or to the package that decree was started in.
func (t *codeTree) isInstructions(file string) bool {
	dir, name := path.Split(file)
	switch strings.ToLower(name) {
	case "agents.md", "claude.md", "gemini.md", "contributing.md", "contributing.rst", "copilot-instructions.md", ".cursorrules":
		return strings.HasPrefix(t.packageDir, dir) || dir == ".github/" || dir == ".claude/" || dir == "docs/"
	}
	return dir == ".kiro/steering/" || file == ".specify/memory/constitution.md" || file == "openspec/project.md" || file == "openspec/config.yaml"
}

// isPlannersFile knows plans, which would match a request better than the code that they are about.
func isPlannersFile(file string) bool {
	top, _, _ := strings.Cut(file, "/")
	return top == ".kiro" || top == ".specify" || top == "openspec" || strings.EqualFold(file, progressFile)
}

// packageAround finds the nearest folder with a manifest, from where decree was started up to below the root.
func packageAround(p *project) (dir string, stack []string) {
	for folder := p.here; len(folder) > len(p.root); folder = filepath.Dir(folder) {
		stack = (&project{root: folder}).stack()
		relative, err := filepath.Rel(p.root, folder)
		if len(stack) > 0 && err == nil {
			return filepath.ToSlash(relative) + "/", stack
		}
	}
	return "", nil
}

// hasCode is false for a project that holds only prose and settings.
func (t *codeTree) hasCode() bool {
	return slices.ContainsFunc(t.files, func(file treeFile) bool {
		switch file.kind {
		case kindProse:
			return false
		case kindData: // a folder of YAML can be the whole product, where a manifest alone is not
			return strings.Contains(file.path, "/") && file.path[0] != '.'
		case kindOther:
			text, _ := t.read(file.path)
			return strings.HasPrefix(text, "#!") || text != "" && path.Ext(file.path) != ""
		}
		return true
	})
}

func (t *codeTree) lists(file string) bool {
	_, found := slices.BinarySearchFunc(t.files, file, func(f treeFile, file string) int { return strings.Compare(f.path, file) })
	return found
}

// read returns a listed file's text. Lines that hold a credential are empty, and the others keep their numbers.
func (t *codeTree) read(name string) (string, error) {
	name = path.Clean(filepath.ToSlash(name))
	if !filepath.IsLocal(name) {
		return "", errorAt(name, 0, "is outside the project; give a path from its root")
	}
	// The tree may have changed since it was listed, so the way to the file is checked again.
	for step := name; step != "."; step = path.Dir(step) {
		info, err := os.Lstat(t.project.path(step))
		switch {
		case err != nil:
			return "", inFile(name, err)
		case info.Mode()&fs.ModeSymlink != 0:
			return "", errorAt(name, 0, "is a link or lies behind one, and the map follows none")
		case step == name && !info.Mode().IsRegular():
			return "", errorAt(name, 0, "is not a regular file")
		}
	}
	if !t.lists(name) {
		return "", errorAt(name, 0, "is not read: %s", cmp.Or(whyPassedOver(path.Base(name)), "it is ignored, or in a folder that the map leaves out"))
	}
	var buffer []byte
	data, err := readCode(t.project.path(name), &buffer)
	if err != nil {
		return "", inFile(name, err)
	}
	text, err := decodeText(name, data)
	if text == "" && err != nil { // a Latin-1 comment is no reason to lose a file
		return "", err
	}
	return withoutCredentialLines(text), nil
}

// readCode reads a file into buffer, which it may grow. It stops early at a file that is not hand-written text.
func readCode(file string, buffer *[]byte) ([]byte, error) {
	f, err := os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("is not a regular file")
	case info.Size() > maxCodeSize:
		return nil, fmt.Errorf("is not read: it is larger than %d MiB", maxCodeSize>>20)
	}
	*buffer = slices.Grow((*buffer)[:0], int(info.Size()))
	data := (*buffer)[:info.Size()]
	head := data[:min(len(data), codeHeadSize)]
	if _, err := io.ReadFull(f, head); err != nil {
		return nil, err
	}
	if reason := whyNotHandWritten(file, head); reason != "" {
		return nil, errors.New("is not read: " + reason)
	}
	_, err = io.ReadFull(f, data[len(head):])
	return data, err
}

// likeliest returns up to n real paths that a missing one may have meant, best first.
func (t *codeTree) likeliest(missing string, n int) []string {
	missing = strings.ToLower(path.Clean(strings.ReplaceAll(missing, `\`, "/")))
	wanted := path.Base(missing)
	folders := strings.Split(path.Dir(missing), "/")
	type guess struct {
		path             string
		distance, shared int
	}
	var guesses []guess
	for _, file := range t.files {
		dir, name := path.Split(strings.ToLower(file.path))
		g := guess{path: file.path, distance: fileNameDistance(wanted, name)}
		if g.distance < 0 {
			continue
		}
		for folder := range strings.SplitSeq(dir, "/") {
			if slices.Contains(folders, folder) {
				g.shared++
			}
		}
		// A slip in the right folder is likelier than the right name in an unrelated one.
		if path.Clean(dir) == path.Dir(missing) {
			g.distance -= 2
		}
		guesses = append(guesses, g)
	}
	slices.SortStableFunc(guesses, func(a, b guess) int {
		return cmp.Or(a.distance-b.distance, b.shared-a.shared, len(a.path)-len(b.path))
	})
	var paths []string
	for _, g := range guesses[:max(0, min(n, len(guesses)))] {
		paths = append(paths, g.path)
	}
	return paths
}

// fileNameDistance is 0 for the same name, more for one that is like it, and -1 for any other.
func fileNameDistance(wanted, name string) int {
	if wanted == name {
		return 0
	}
	letters := func(name string) string {
		return strings.ReplaceAll(strings.ReplaceAll(trimExtension(name), "_", ""), "-", "")
	}
	a, b := letters(wanted), letters(name)
	sameType := path.Ext(wanted) == path.Ext(name)
	switch {
	case a == b && a != "" && sameType:
		return 1
	case a == b && a != "":
		return 2
	case sameType && min(len(a), len(b)) >= 4 && nearestName(a, []string{b}) != "":
		return 2
	}
	return -1
}

// treeWalk lists folders under the ignore rules.
type treeWalk struct {
	project  *project
	specs    string // the folder of the specs
	root     treeFolder
	room     int    // entries that may still be looked at
	above    string // the way from the top of the repository to the root, where git's patterns start
	inGit    bool
	foldCase bool // as git does on a disk that ignores case
}

type treeFolder struct {
	path string // "" or ending in "/"
	// The two chains stay apart, so that a "!" in one never brings back what the other leaves out.
	git, decree *ignoreRules
}

// newTreeWalk gathers the rules that come from outside the root's own files.
func newTreeWalk(p *project, limit int) *treeWalk {
	w := &treeWalk{project: p, specs: specsDirOf(p), room: limit}
	top := repositoryAround(p.root)
	if top == "" {
		return w
	}
	_, err := os.Lstat(filepath.Join(top, ".GIT"))
	w.inGit, w.foldCase = true, err == nil
	rules, _ := w.withRules(nil, "", filepath.Join(gitFolder(top), "info", "exclude"))
	way, _ := filepath.Rel(top, p.root)
	for step := range strings.SplitSeq(filepath.ToSlash(way), "/") {
		if step == "." {
			break
		}
		rules, _ = w.withRules(rules, w.above, filepath.Join(top, w.above, ".gitignore"))
		// A project that the repository around it ignores is no part of that repository.
		if rules.ignores(w.fold(w.above+step), true) {
			return &treeWalk{project: p, specs: specsDirOf(p), room: limit}
		}
		w.above += step + "/"
	}
	w.root.git = rules
	return w
}

// repositoryAround returns the nearest folder with a .git, or "". That of a home folder holds dotfiles, not projects.
func repositoryAround(root string) string {
	home, _ := os.UserHomeDir()
	for dir := root; dir == root || dir != home; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			break
		}
	}
	return ""
}

// gitFolder follows the files by which a worktree or a submodule points to its repository.
func gitFolder(top string) string {
	follow := func(dir, file, prefix string) (string, bool) {
		text, err := readText(filepath.Join(dir, file), file, maxConfigSize)
		target := strings.TrimSpace(strings.TrimPrefix(text, prefix))
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		return target, err == nil
	}
	dir, isPointer := follow(top, ".git", "gitdir:")
	if !isPointer {
		return filepath.Join(top, ".git")
	}
	common, _ := follow(dir, "commondir", "")
	return common
}

func (w *treeWalk) fold(text string) string {
	if w.foldCase {
		return strings.ToLower(text)
	}
	return text
}

// withRules adds an ignore file to a chain.
func (w *treeWalk) withRules(rules *ignoreRules, folder, file string) (*ignoreRules, error) {
	text, err := readText(file, filepath.Base(file), maxConfigSize)
	if text == "" { // with a comment in Latin-1 there is both an error and a text
		return rules, err
	}
	return rules.with(w.fold(folder), w.fold(text)), nil
}

// list returns what the map may read in a folder. One that cannot be read is empty.
func (w *treeWalk) list(folder treeFolder) (files []string, folders []treeFolder) {
	entries := w.entries(folder.path)
	for _, entry := range entries {
		var err error
		switch name := entry.Name(); {
		case name == ".git" && folder.path != "" && w.inGit: // another repository
			return nil, nil
		case name == ".gitignore" && entry.Type().IsRegular():
			folder.git, err = w.withRules(folder.git, w.above+folder.path, w.project.path(folder.path+name))
		case name == decreeIgnore:
			folder.decree, err = w.withRules(folder.decree, folder.path, w.project.path(folder.path+name))
		case name == "pyvenv.cfg" || name == "CACHEDIR.TAG": // a Python environment or a build's cache, under any name
			return nil, nil
		}
		if err != nil {
			w.project.warn(fmt.Errorf("the map leaves out ./%s, not knowing what to ignore there: %w", folder.path, err))
			return nil, nil
		}
	}
	for _, entry := range entries {
		name, isFolder := entry.Name(), entry.IsDir()
		file := folder.path + name
		switch {
		case !isPlainName(name):
		case isFolder && (isForeignFolder(name) || file == w.specs):
		case !isFolder && (!entry.Type().IsRegular() || whyPassedOver(name) != ""):
		case folder.git.ignores(w.fold(w.above+file), isFolder) || folder.decree.ignores(w.fold(file), isFolder):
		case isFolder:
			folders = append(folders, treeFolder{path: file + "/", git: folder.git, decree: folder.decree})
		default:
			files = append(files, file)
		}
	}
	return files, folders
}

// entries returns a folder's entries by name. It gives all or none, since a part might lack the folder's ignore file.
func (w *treeWalk) entries(dir string) []fs.DirEntry {
	folder, err := os.OpenFile(w.project.path(dir), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(w.room + 1)
	w.room -= len(entries)
	if w.room < 0 {
		return nil
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}
