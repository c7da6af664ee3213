// Listing folders as git does: which ignore files apply, and which files are tracked in spite of them.

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// treeWalk lists folders under the ignore rules.
type treeWalk struct {
	project  *project
	specs    string // the folder of the specs
	root     treeFolder
	above    string // the way from the top of the repository to the root, where git's patterns start
	outer    outerIgnores
	inGit    bool
	foldCase bool            // git's core.ignoreCase
	tracked  func() []string // sorted; empty without git
}

type treeFolder struct {
	path string // "" or ending in "/"
	// The two chains stay apart, so that a "!" in one never brings back what the other leaves out.
	git, decree *ignoreRules
	isIgnored   bool // by git, so only its tracked files count
}

// newTreeWalk gathers the rules that come from outside the root's own files.
func newTreeWalk(ctx context.Context, p *project) *treeWalk {
	w := &treeWalk{project: p, specs: specsDirOf(p)}
	w.tracked = sync.OnceValue(func() []string {
		paths := strings.Split(askGit(ctx, p, "ls-files", "--cached", "-z"), "\x00")
		return paths[:len(paths)-1]
	})
	top := repositoryAround(p.root)
	if top == "" {
		w.readOuterIgnores(top)
		return w
	}
	go w.tracked()
	excludes, foldCase := gitIgnoreSettings(ctx, p, top)
	w.inGit, w.foldCase = true, foldCase
	w.readOuterIgnores(top)
	var rules *ignoreRules
	for _, file := range append(excludes, filepath.Join(gitFolder(top), "info", "exclude")) {
		rules, _ = w.withRules(rules, "", file)
	}
	way, _ := filepath.Rel(top, p.root)
	for step := range strings.SplitSeq(filepath.ToSlash(way), "/") {
		if step == "." {
			break
		}
		rules, _ = w.withRules(rules, w.above, filepath.Join(top, w.above, ".gitignore"))
		// A project that the repository around it ignores is no part of that repository.
		if rules.ignores(w.fold(w.above+step), true) {
			w.above, w.inGit = "", false
			return w
		}
		w.above += step + "/"
	}
	w.root.git = rules
	return w
}

// outerIgnores are the .decreeignore files above the root, as at the top of a monorepo.
type outerIgnores struct {
	rules    *ignoreRules
	way      string // from where their patterns start to the root
	hidesAll error  // why nothing of the project may be read, or nil
}

// readOuterIgnores starts at the top of the repository. With none, nothing marks a top, so every folder above counts.
func (w *treeWalk) readOuterIgnores(top string) {
	root, outer := w.project.root, &w.outer
	top = cmp.Or(top, filepath.VolumeName(root)+string(filepath.Separator))
	way, _ := filepath.Rel(top, root)
	for step := range strings.SplitSeq(filepath.ToSlash(way), "/") {
		if step == "." {
			break
		}
		folder := filepath.Join(top, outer.way)
		rules, err := w.withRules(outer.rules, outer.way, filepath.Join(folder, decreeIgnore))
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			outer.hidesAll = fmt.Errorf("the map is empty, not knowing what %s hides: %w", folder, err)
		case rules.ignores(w.fold(outer.way+step), true):
			outer.hidesAll = fmt.Errorf("the map is empty, since a %s above this project hides it", decreeIgnore)
		}
		outer.rules, outer.way = rules, outer.way+step+"/"
	}
	w.root.decree = outer.rules
}

// askGit returns what git prints in the time allowed. The map can do without, so a failure is no error.
func askGit(ctx context.Context, p *project, command string, arguments ...string) string {
	const longestWait, mostOutput = 2 * time.Second, 32 << 20
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	output, err := p.git(ctx, mostOutput, command, arguments...)
	if errors.Is(err, errOtherOwner) {
		p.otherOwner.Do(func() { p.warn(fmt.Errorf("the history is left out: %w", err)) })
	}
	return output
}

// tracks reports whether git tracks a file, or anything in a folder that ends in "/".
func (w *treeWalk) tracks(name string) bool {
	paths := w.tracked()
	i, found := slices.BinarySearch(paths, name)
	return found || strings.HasSuffix(name, "/") && i < len(paths) && strings.HasPrefix(paths[i], name)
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

// folderListing is what the map may read in one folder.
type folderListing struct {
	files     []treeFile
	folders   []treeFolder
	entries   int    // looked at
	submodule string // the folder itself, if it is another repository
	problem   error
}

// list gives nothing of a folder that cannot be read or has more than room entries,
// since a part of it might lack its ignore file.
func (w *treeWalk) list(folder treeFolder, room int) folderListing {
	if w.outer.hidesAll != nil {
		return folderListing{problem: w.outer.hidesAll}
	}
	entries := readFolder(w.project.path(folder.path), room+1)
	listing := folderListing{entries: len(entries)}
	if len(entries) > room {
		return listing
	}
	if len(entries) == 0 && w.tracks(strings.TrimSuffix(folder.path, "/")) { // one that is not checked out
		listing.submodule = folder.path
	}
	for _, entry := range entries {
		var err error
		switch name := entry.Name(); {
		case name == ".git" && folder.path != "" && w.inGit:
			listing.submodule = folder.path
			return listing
		case (name == "pyvenv.cfg" || name == "CACHEDIR.TAG") && folder.path != "":
			return listing // a Python environment or a build's cache
		case name == ".gitignore" && entry.Type().IsRegular():
			folder.git, err = w.withRules(folder.git, w.above+folder.path, w.project.path(folder.path+name))
		case name == decreeIgnore:
			folder.decree, err = w.withRules(folder.decree, w.outer.way+folder.path, w.project.path(folder.path+name))
		}
		if err != nil {
			listing.problem = fmt.Errorf("the map leaves out ./%s, not knowing what to ignore there: %w",
				folder.path, err)
			return listing
		}
	}
	for _, entry := range entries {
		name, isFolder := entry.Name(), entry.IsDir()
		file := folder.path + name
		isIgnored := folder.isIgnored || folder.git.ignores(w.fold(w.above+file), isFolder)
		switch {
		case !isPlainName(name):
		case isFolder && (isForeignFolder(name) || file == w.specs):
		case !isFolder && (!entry.Type().IsRegular() || whyPassedOver(name) != ""):
		case folder.decree.ignores(w.fold(w.outer.way+file), isFolder):
		case isIgnored && !w.tracks(file) && !w.tracks(file+"/"):
		case isFolder:
			inner := treeFolder{path: file + "/", git: folder.git, decree: folder.decree, isIgnored: isIgnored}
			listing.folders = append(listing.folders, inner)
		default:
			listing.files = append(listing.files, treeFile{path: file, kind: kindOfFile(file)})
		}
	}
	return listing
}

// readFolder returns up to most entries, by name.
func readFolder(dir string, most int) []fs.DirEntry {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, err := folder.ReadDir(most)
	if err != nil {
		return nil
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}
