package main

import (
	"strings"
	"testing"
	"time"
)

func TestNextNumber(t *testing.T) {
	for names, want := range map[string]string{
		"": "01", "notes": "01", "2fa-login.spec.md": "01", "03a-x": "04", "8-a": "09", "08-a 09-b": "10", "99-a": "100", "007-a": "008", "9-a 010-b": "011", "1-a 001-b": "002",
		"99999999999999999999-a 02-b": "03", "20260314-091500-a 2026-03-14-b 20260314091500-c 04-d": "05", "1234-a 2026-roadmap.md": "1235", "2026-a.spec.md": "2027", "20269999-a": "20270000",
	} {
		set := &specSet{elsewhere: func() []specNumber { return nil }}
		for _, name := range strings.Fields(names) {
			set.specs = append(set.specs, newSpec(name, ""))
		}
		wantEqual(t, set.nextNumber().String(), want)
	}
}

func TestSpecName(t *testing.T) {
	for title, want := range map[string]string{
		"Add a --verbose flag": "add-a-verbose-flag", "Añadir `OAuth2`!": "añadir-oauth2", "हिन्दी खोज": "हिन्दी-खोज", "..": "untitled", "User's notes": "users-notes",
		strings.Repeat("word ", 20): "word-word-word-word-word", "Add a lockout to the login form": "add-a-lockout",
		"Internationalization of authentication messages": "internationalization", strings.Repeat("界", 30): strings.Repeat("界", 20),
	} {
		wantEqual(t, specName(title), want)
	}
}

func TestNextChain(t *testing.T) {
	now := time.Date(2026, 2, 26, 14, 32, 0, 0, time.UTC)
	wantEqual(t, nextChain([]string{"2026022614315907-0.md", "note.md"}, now), "2026022614320000")
	wantEqual(t, nextChain([]string{"2026022614320000-0.md", "2026022614320009-2.md"}, now), "2026022614320010")
}

func TestTheDrafterAndTheChecksReadHeadingsAlike(t *testing.T) {
	for heading, want := range map[string]sectionRole{
		"Definition of Done": roleCriteria, "3. Acceptance Criteria (draft): API": roleCriteria, "Email Verification": roleOwn,
		"Non-goals / Later": roleExclusions, "Password requirements": roleOwn, "Validation rules": roleOwn,
		"VALIDATION COMMANDS": roleVerification, "How to verify": roleVerification, "Open questions": roleAssumptions,
	} {
		file := readDocument("## " + heading + "\n\n- `make`\n")
		wantEqual(t, roleOf(heading), want)
		wantEqual(t, readContent(file).saysWhenDone(), want == roleCriteria)
	}
}

func TestForceReplacesNoSpec(t *testing.T) {
	j := job{project: projectWith(t, nil), template: planTemplate{output: specsOutput}}
	file, err := newFiles{}.toWrite(j, stagedFile{name: loginSpec, text: sampleSpec}, true)
	must(t, err)
	wantEqual(t, file.replace, false)
}
