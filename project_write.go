// Writing inside the project. A file appears whole or not at all, and never outside the
// root: every path goes through an os.Root, which refuses links that lead out.

package main

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"
)

const stagedSuffix = ".tmp"

// writeFile creates name, or with replace, puts a new file in its place.
// Without replace, an existing file is left alone and the error is fs.ErrExist.
func (p *project) writeFile(name, text string, mode fs.FileMode, replace bool) error {
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return inFile(name, err)
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		if _, reason := root.Stat(path.Dir(name)); reason != nil && errors.Is(err, fs.ErrExist) {
			err = reason // a link that leads nowhere, or out of the project
		}
		return errorAt(path.Dir(name), 0, "cannot write there: %v", errors.Unwrap(inFile(name, err)))
	}
	if old, err := root.Stat(name); err == nil && replace {
		mode &= old.Mode().Perm() // a private file stays private
	}
	// Staged where git does not look, a file cut short by a kill litters nothing. That folder
	// can be missing or on another file system, so the file's own folder is the second try.
	for _, staging := range []string{sessionsDir, path.Dir(name)} {
		staged := path.Join(staging, "."+rand.Text()+stagedSuffix)
		if err = writeSynced(root, staged, text, mode); err == nil {
			err = publish(root, staged, name, replace)
		}
		_ = root.Remove(staged) // already gone after a rename
		if err == nil {
			return nil
		}
	}
	return inFile(name, err)
}

func writeSynced(root *os.Root, name, text string, mode fs.FileMode) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err = file.WriteString(text); err == nil {
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	return err
}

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

// preparePrivateDir makes the sessions folder. It ignores itself, so that
// git passes over it whatever the project's own .gitignore says.
func (p *project) preparePrivateDir() error {
	const ignore = sessionsDir + "/.gitignore"
	if text, err := p.read(ignore, maxConfigSize); err == nil && text == "*\n" {
		return nil
	}
	return p.writeFile(ignore, "*\n", 0o666, true)
}

// writePrivate saves a file in the sessions folder that only the user can read.
func (p *project) writePrivate(name, text string, replace bool) error {
	if err := p.preparePrivateDir(); err != nil {
		return err
	}
	return p.writeFile(sessionsDir+"/"+name, text, 0o600, replace)
}

// removeLeftovers deletes old staged files and prompt files from the sessions folder.
func (p *project) removeLeftovers() {
	const keptFor = 7 * 24 * time.Hour
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return
	}
	defer root.Close()
	entries, _ := fs.ReadDir(root.FS(), sessionsDir) // tidying is best effort
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), stagedSuffix) && !strings.HasPrefix(entry.Name(), "prompt-") {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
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
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return nil, inFile(name, err)
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, inFile(name, err)
	}
	for !tryLock(file) {
		time.Sleep(10 * time.Millisecond)
	}
	return file, nil
}
