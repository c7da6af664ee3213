// The files that the map may read: what git would track, less what is secret, not text or not the project's own.
// Every byte of a file that reaches a prompt comes through codeTree.read.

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
	"slices"
	"strings"
	"sync"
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
	walk         *treeWalk
	files        []treeFile // sorted by path
	instructions []string   // the files that tell an AI how to work here
	submodules   []string   // named, and not read
	packageDir   string     // the sub-package that decree was started in, or ""
	packageStack []string
	history      func() commitHistory // read on first use
}

type treeFile struct {
	path string
	kind fileKind
}

// scanTree lists the files that the map may read, and reads none of them.
func scanTree(ctx context.Context, p *project) *codeTree { return scanTreeUpTo(ctx, p, maxTreeEntries) }

func scanTreeUpTo(ctx context.Context, p *project, limit int) *codeTree {
	const batchSize = 16 // folders listed at once; each may hold up to limit entries
	t := &codeTree{project: p}
	t.packageDir, t.packageStack = packageAround(p)
	t.history = sync.OnceValue(func() commitHistory { return parseHistory(readLog(ctx, p), maxCommitFiles, t.lists) })
	walk := newTreeWalk(ctx, p)
	t.walk = walk
	// Shallow folders go first, so that the limit leaves the top of every branch. The package's own go before all.
	near, far := []treeFolder{walk.root}, []treeFolder{}
	room := limit
	for len(near)+len(far) > 0 && room >= 0 && ctx.Err() == nil {
		queue := &far
		if len(near) > 0 {
			queue = &near
		}
		listings := make([]folderListing, min(len(*queue), batchSize))
		inParallel(ctx, len(listings), func(i int) { listings[i] = walk.list((*queue)[i], room) })
		*queue = (*queue)[len(listings):]
		for _, listing := range listings {
			room -= listing.entries
			if listing.problem != nil {
				p.warn(listing.problem)
			}
			t.add(listing)
			for _, folder := range listing.folders {
				if strings.HasPrefix(folder.path, t.packageDir) || strings.HasPrefix(t.packageDir, folder.path) {
					near = append(near, folder)
				} else {
					far = append(far, folder)
				}
			}
		}
	}
	if room < 0 {
		t.warnOfLimit(fmt.Sprint(limit, " files and folders"))
	}
	slices.SortFunc(t.files, func(a, b treeFile) int { return strings.Compare(a.path, b.path) })
	return t
}

func (t *codeTree) warnOfLimit(limit string) {
	t.project.warn(fmt.Errorf("the map stops at %s, and goes on with that; list what it can skip in %s",
		limit, decreeIgnore))
}

func (t *codeTree) add(listing folderListing) {
	if listing.submodule != "" {
		t.submodules = append(t.submodules, listing.submodule)
	}
	for _, file := range listing.files {
		if t.isInstructions(file.path) {
			t.instructions = append(t.instructions, file.path)
		} else if isPlannersFile(file.path) {
			continue
		}
		t.files = append(t.files, file)
	}
}

// isInstructions reports whether a file tells how to work in the project, or in the package that decree was started in.
func (t *codeTree) isInstructions(file string) bool {
	dir, name := path.Split(file)
	switch strings.ToLower(name) {
	case "agents.md", "claude.md", "gemini.md", "copilot-instructions.md", ".cursorrules":
		return strings.HasPrefix(t.packageDir, dir) || dir == ".github/" || dir == ".claude/"
	case "contributing.md", "contributing.rst":
		return strings.HasPrefix(t.packageDir, dir) || dir == ".github/" || dir == "docs/"
	}
	return dir == ".kiro/steering/" || file == ".specify/memory/constitution.md" || file == "openspec/project.md" ||
		file == "openspec/config.yaml"
}

// isPlannersFile reports whether a file is a plan. Plans would match a request better than the code does.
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

// hasCode reports whether the project holds more than prose and settings.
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
	_, found := slices.BinarySearchFunc(t.files, file,
		func(f treeFile, file string) int { return strings.Compare(f.path, file) })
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
		return "", errorAt(name, 0, "is not read: %s",
			cmp.Or(whyPassedOver(path.Base(name)), "it is ignored, or in a folder that the map leaves out"))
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
// It calls the system itself: the stat and the poller of an os.File would add a tenth to the map's time.
func readCode(file string, buffer *[]byte) ([]byte, error) {
	const firstRead = 32 << 10
	handle, err := syscall.Open(file, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if errors.Is(err, syscall.EINTR) {
		return readCode(file, buffer)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = syscall.Close(handle) }()
	// fill reads until there are size bytes, or the file ends.
	fill := func(data []byte, size int) ([]byte, error) {
		data = slices.Grow(data, max(0, size-len(data)))
		*buffer = data
		for len(data) < size {
			n, err := syscall.Read(handle, data[len(data):size])
			if n <= 0 && !errors.Is(err, syscall.EINTR) {
				return data, err
			}
			data = data[:len(data)+max(n, 0)]
		}
		return data, nil
	}
	data, err := fill((*buffer)[:0], firstRead)
	if err != nil {
		return nil, err
	}
	if origin := originOf(file, data); origin != handWritten {
		return nil, fmt.Errorf("is not read: it is %s", origin)
	}
	if len(data) < firstRead {
		return data, nil
	}
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if info.Size() > maxCodeSize {
		return nil, fmt.Errorf("is not read: it is larger than %d MiB", maxCodeSize>>20)
	}
	return fill(data, int(info.Size()))
}
