// Marking specs as done or dropped.

package main

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
)

// rewritten returns the file to write so that name holds text, in the encoding and line ends that it has.
func rewritten(p *project, name, text string) (projectFile, error) {
	saved, err := p.readBytes(name, maxTextSize)
	if err == nil {
		_, err = decodeText(name, saved)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return projectFile{}, err
	}
	return p.replacing(name, savedLike(saved, text))
}

// markSpecs gives each spec a state, and keeps the executor from running it. The caller holds the lock.
func markSpecs(p *project, specs []*spec, state specState) error {
	set := p.specs()
	var writes []projectFile
	var unlisted []string
	for _, s := range specs {
		switch old := s.value("status"); {
		case s.fault != nil:
			return s.faultIn(s.name)
		case old != nil && old.kind != yamlScalar:
			return errorAt(s.name, old.line, "status holds a list or a map, which would be lost; give it another key")
		case s.progress != state:
			file, err := rewritten(p, s.name, s.withField("status", string(state)).text)
			if err != nil {
				return err
			}
			writes = append(writes, file)
		}
		if set.list != "" && !set.isListed(s.base) && !slices.Contains(unlisted, s.base) {
			unlisted = append(unlisted, s.base)
		}
	}
	if unlisted != nil {
		file, err := rewritten(p, set.list, strings.Join(append(splitLines(set.listText), unlisted...), "\n")+"\n")
		if err != nil {
			return err
		}
		writes = append(writes, file)
	}
	return p.write(writes...)
}
