package main

import (
	"errors"
	"io/fs"
	"testing"
)

func TestAFailedWriteTakesBackTheFilesThatItPublished(t *testing.T) {
	p := projectWith(t, map[string]string{"specs/02-b.spec.md": "theirs"})
	err := p.write(projectFile{name: "specs/01-a.spec.md", text: "a"}, projectFile{name: "specs/02-b.spec.md", text: "b"})
	wantEqual(t, errors.Is(err, fs.ErrExist), true)
	wantEqual(t, p.list("specs"), []string{"02-b.spec.md"})
	wantEqual(t, holds(p, "specs/02-b.spec.md", "theirs"), true)
}
