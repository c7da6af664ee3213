// Writing below the root: all of some files or none, never half of one, and under a lock.

package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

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

// appendToFile takes a path of the system's. It adds in one write, so that two decrees lose none of each other's lines.
func appendToFile(name, text string, mode fs.FileMode) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
