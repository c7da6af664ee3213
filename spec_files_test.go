package main

import (
	"strings"
	"testing"
)

func allPaths(file document) (paths []namedPath, hasList bool) {
	for _, entry := range readFileList(file).entries {
		paths = append(paths, entry.paths...)
	}
	return paths, paths != nil
}

// markedPaths writes each path with a sign for its mark, and a ! for each item in which none was found.
func markedPaths(p *project, text string) string {
	signs := map[pathMark]string{newMark: "+", deleteMark: "-", maybeMark: "?", eitherMark: "~"}
	files := newPathChecker(p, []*spec{newSpec("specs/01-a.spec.md", text)}).lists[0]
	var listed []string
	for _, named := range files.paths {
		listed = append(listed, named.written+signs[named.mark])
	}
	for _, named := range files.excluded {
		listed = append(listed, "not:"+named.written)
	}
	for _, named := range files.passed {
		listed = append(listed, "passed:"+named.written)
	}
	return strings.Join(listed, " ") + strings.Repeat("!", len(files.unread))
}

func projectToList(t *testing.T) *project {
	files := emptyFiles("Makefile README.md src/a.go src/sub/b.go docs/x.md app/[id]/page.tsx")
	files["docs/User Guide.md"], files["User Guide.md"] = "", ""
	return projectWith(t, files)
}

func TestItemsOfAFileList(t *testing.T) {
	p := projectToList(t)
	for item, want := range map[string]string{
		"`a/b.go`: text": "a/b.go", "a/b.rs — what changes": "a/b.rs", "README.md - text": "README.md",
		"`a.go#L3`": "a.go", "`C#/a.cs`": "C#/a.cs", "`a.go:12-20`": "a.go", "`a.go::Name` x": "a.go",
		"[a.go](../src/a.go)": "src/a.go", "[`src/a.go`](x)": "src/a.go", "[it](docs/User%20Guide.md)": "docs/User Guide.md",
		"`a.go`, `b.go` (new) and `c/d e.go`": "a.go b.go+ c/d e.go", "`a.go`: calls `b.go`": "a.go",
		"`a.go`,\n  `b.go`: both": "a.go b.go", "`a.go`\n  `b.go`": "a.go b.go", "a.go, b.go: both": "a.go b.go",
		"`Makefile`": "Makefile", "Makefile: a target": "Makefile", "`Dockerfile` (new)": "Dockerfile+",
		".gitignore: add it": ".gitignore", "[ ] `a\\b.go`": "a\\b.go", "my\\_file.go": "my_file.go", "`/src/a.go`": "src/a.go",
		"docs/User Guide.md: a page": "docs/User Guide.md", "User Guide.md": "User Guide.md", "`app/[id]/*.tsx`": "app/[id]/*.tsx",
		"`C:\\a.go`": "C:\\a.go", "`界/文.py`": "界/文.py", "`src/{a, b}.{c,h}`": "src/a.c src/a.h src/b.c src/b.h",
		"`a.go`\n  - `x.Field` goes\n  - and more\n  - `b/c.go`": "a.go b/c.go", "Backend: `a.go`, `b.go`": "a.go b.go",
		"Docs\n  - README.md\n  - `new.md`": "README.md new.md", "`src/`\n  - `a.go`\n  - `Makefile`\n  - `c.go` (new)": "src/a.go Makefile src/c.go+",
		"`src/`\n  - `sub/`\n    - b.go": "src/sub/b.go", "`src/`": "src/", "Delete:\n  - a.go\n- b.go": "a.go- b.go",
		"a.go\n### New files\n- b.go\n## Next\n- c.go":                        "a.go b.go+",
		"~~`a.go`~~\n- <!-- b.go -->\n- c.go <!-- d.go -->\n- ~~`e.go`~~: no": "c.go",

		"**`a.go`** (new): x": "a.go+", "`a.go` (New file) x": "a.go+", "`a.go`（new）": "a.go+", "`a.go` (create)": "a.go+",
		"Create: a/b.go": "a/b.go+", "**Create:** `a.go`": "a.go+", "**Create**: `a.go`, `b.go`": "a.go+ b.go+",
		"`a.go` - NEW": "a.go+", "`a.go` NEW: x": "a.go+", "NEW `a.go`": "a.go+", "Modify `a/b.go`": "a/b.go",
		"`a.go` (delete)": "a.go-", "Delete: `a.go`": "a.go-", "Delete `a.go`": "a.go-", "`a.go` → `b.go`": "a.go- b.go+",
		"Rename: `a.go` to `b.go`":                      "a.go- b.go+",
		"Move: `a.go` + `b.go` → `c/`, `d.go` → `e.go`": "a.go- b.go- c/+ d.go- e.go+",
		"`a.go` (maybe): x":                             "a.go?", "`a.go` (if needed)": "a.go?",
		"`a.go` (reference only)": "a.go?", "**No changes:** `a.go`": "a.go?", "Test: `a_test.go`": "a_test.go~", "Create/Modify: `a.go`": "a.go~",

		// A description is never a mark.
		"`b.go`: Update references": "b.go", "`b.go`: Add `New()`": "b.go", "`b.go`: Remove (unused) helper": "b.go",
		"`b.go`: Remove `--file`": "b.go", "`b.go`: deleted": "b.go", "`b.go`: (optional) arguments": "b.go",
		"`b.go`: DELETE requests fail": "b.go", "`b.go` (new function)": "b.go", "`b.go`: Create it (new).": "b.go",
		"Remove `b.go` imports": "b.go~", "`b.go` → `cfg.Load`": "b.go",

		"**New file: `a/b.go`**\n  - Walk up the tree\n  - Return `null`": "a/b.go+", "`a.go`\n- modify the file (twice)": "a.go",
		"None": "", "N/A": "", "Node.js bindings stay": "!", "Routine sync command": "!", "`parse()` changes": "!",
		"`<a file path>`: x": "!", "https://a.example/b": "!", "1.5 times": "!", "`go test ./...`": "!", "`cat a.go`": "!",
		"Skill/command registration": "!", "`$HOME/a.yml`": "!", "Update the imports of `a.go`": "!",
		"Modify: matching `_test.go` files": "!",
	} {
		if got := markedPaths(p, "# Files\n## Files to Modify\n- "+item+"\n"); got != want {
			t.Errorf("%q names %q, not %q", item, got, want)
		}
	}
}

func TestFormsOfAFileList(t *testing.T) {
	p := projectToList(t)
	for text, want := range map[string]string{
		"## Key Files\n- a.go\n- text":                                                                         "a.go!",
		"## Affected files\n- a.go":                                                                            "a.go",
		"\x1b[1m## Files to Change\x1b[0m\n- a.go":                                                             "a.go",
		"## Reference Files\n- a.go\n## Files Not to Change\n- b.go":                                           "a.go? not:b.go",
		"## Files to Create or Change\n- a.go":                                                                 "a.go~",
		"## Files to Create\n### Backend\n- a.go":                                                              "a.go+",
		"## Files\n### Log out\n- a.go\n### Remove references\n- b.go\n### Remove unused files\n- c.go":        "a.go b.go c.go",
		"## Zu ändernde Dateien\n- `a.go`: x\n- `b.go` (new)":                                                  "a.go b.go+",
		"## Neue Dateien\n- `c.go`\n## Dateien\n- `a.go`\n- `b.go`\n- mehr":                                    "c.go a.go b.go!",
		"## Context\n- `c.go`\n## Also\n- `d.go`\n## Files\n- `a.go`":                                          "a.go",
		"## Backend files\n- `c.go`\n## Files\n- `a.go`":                                                       "c.go a.go",
		"## Notes\nFor example:\n- `a/b`":                                                                      "",
		"## Out of Scope\n- Any change to `c.go`, or to db/x.sql.\n- Mail":                                     "not:c.go not:db/x.sql",
		"**Out of scope:** `c.go`\n\n**Files:** `a.go`":                                                        "a.go not:c.go",
		"### 1\n**Files:**\n- a.go\n\n- b.go\n\n- [ ] `x.y` z\n### 2\n**Goal:** x\n**Files:** `c.go`,\n`d.go`": "a.go b.go c.go d.go",
		"## Steps\n- Files:\n  - a.go\n- `x.y` goes":                                                           "a.go",
		"## Steps\n1. One\n\n   **Files:**\n   - a.go\n2. Two":                                                 "a.go",
		"## Impact\n- Affected specs: cli\n- Affected code: `a.go`, `b.go`":                                    "a.go b.go",
		"## Files\n**Create:**\n- a.go\n**Delete:**\n- b.go\n\nAlso:\n- c.go":                                  "a.go+ b.go- c.go",
		"**Files:**\n\nBackend:\n- a.go\n\nDelete:\n- b.go\n\nSteps:\n- Build it":                              "a.go b.go-",
		"## Files\n### `a/b.go` (new)\nText\n- one change\n### 2. `c.go`":                                      "a/b.go+ c.go",
		"## Files\n**`a.go`**\n- one change\n\n`b.go` — another":                                               "a.go b.go",
		"## Plan\n| File | How |\n|---|---|\n| `a.go` | Create |\n| b.go | Remove it |\n| all | y |":           "a.go+ b.go!",
		"## Wo\nOrt | Wie\n--- | ---\n`a.go` | x":                                                              "a.go",
		"## Plan\n| Action | Path |\n|-|-|\n| Delete | `a.go` |":                                               "a.go-",
		"## Impact\n- Specs: cli\n- Code: `a.go`, `b.go`":                                                      "a.go b.go!",
		"**Files:** `a.go`, `b.go` or another":                                                                 "a.go b.go",
		"**Files:**\n- a.go\n\n**Steps:**\n- Cover both of the tiers: `x.one`, `x.two`\n- Say so":              "a.go",
		"## Filesystem layout\n- `a.db` has it\n- and more":                                                    "",
		"## Files are kept for a week\n- `a.log` too\n- and more":                                              "",
		"## Files\n```\n- a.go\n```":                                                                           "!",
		"## Files\n- a.go\n  ```\n      ```\n  ```\n- ```\n  x\n  ```\n- b.go: it\n  wraps\n---\n- c.go":       "a.go b.go c.go",
	} {
		if got := markedPaths(p, "# Title\n"+text+"\n"); got != want {
			t.Errorf("%q names %q, not %q", text, got, want)
		}
	}
	const fields = "---\nprofiles: [x.go]\nmodified_files:\n  - a b.md\n  - c.go (new)\ndeletedFiles: [d.go]\n---\n"
	wantEqual(t, markedPaths(p, fields), "a b.md c.go+ d.go-")
	wantEqual(t, markedPaths(p, "---\n# T\nText\n\n## Files\n- a.go\n\n---\n"), "a.go")
	wantEqual(t, markedPaths(p, "---\n\n## Files\n- a.go\n"), "a.go")
}

func TestTheEdgesOfAnItem(t *testing.T) {
	p := projectToList(t)
	for _, c := range [][2]string{
		{"Rename: `a.go` → `b.go`", "a.go- b.go+"}, {"Move `a.go` to `b/a.go`", "a.go- b/a.go+"}, {"a.go -> b.go", "a.go- b.go+"},
		{"`a.go`: (new)", "a.go+"}, {"`a.go` (new", "a.go"}, {"`a.go` NEW, with tests", "a.go+"}, {"`a.go` NEW handlers", "a.go+"},
		{"`a.go` NEW2", "a.go"}, {"`a.go`: API - `b/c.go`", "a.go"}, {"`a.go` (do not touch)", "not:a.go"}, {"`a.go` (to be deleted)", "a.go-"},
		{"`a.go` (for reference)", "a.go?"}, {"`a.go` (add or create)", "a.go+"}, {"`a.go` (new `x`)", "a.go"}, {"`a.go` (add 2)", "a.go"},
		{"`a.go` (read)", "a.go"}, {"**Create** `a.go`", "a.go+"}, {"**Create** `a.go`: x", "a.go+"}, {"**Backend** `a.go`: x", "a.go"},
		{"`a.go`: see [it](b.go)", "a.go"}, {"[src/a.go](https://a.example/src/a.go)", "src/a.go"}, {"[a.go](https://a.example/x)", "a.go"},
		{"[sub/b.go](../src/sub/b.go)", "src/sub/b.go"}, {"`https://a.example/b.go`", "!"}, {"`os.Exit(1)`", "!"}, {"`a.b=c`", "!"},
		{"`src/{a}.go`", "src/{a}.go"}, {"`src/{a,b.go`", "src/{a,b.go"}, {"`{a,b}{c,d}{e,f}{g,h}.go`", "{a,b}{c,d}{e,f}{g,h}.go"},
		{"`1.25`", "!"}, {"`http.ListenAndServeTLS`", "!"}, {"`New Page.md`", "New Page.md"}, {"`bin/run -c a.yml`", "!"}, {"`bin/run it`", "!"},
		{"`{a, b}.go`", "a.go b.go"}, {"src/a.go gets a lock", "src/a.go"}, {"README.md gets a line", "README.md"}, {"other.md gets a line", "!"},
		{"Create: `Dockerfile`", "Dockerfile+"}, {"Create: Dockerfile", "Dockerfile+"}, {"Create: Dockerfile, for the tests", "!"},
		{"`LICENSE` (delete): it is old", "LICENSE-"}, {"`Run()` (new)", "!"}, {"Update `Makefile`", "Makefile"}, {"Update Makefile", "!"},
		{"Build: Makefile", "!"}, {"Modify: Makefile", "Makefile"}, {"`Makefile` gets a target", "Makefile"},
		{"`new/`\n  - `c.go` (new)", "new/c.go+"}, {"`src/`\n  - `src/n.go` (new)", "src/n.go+"}, {"`src/`\n  - `README.md` (new)", "src/README.md+"},
		{"`src/`\n  - `README.md`", "README.md"}, {"`src/`\n  - `a.go` gets a lock", "src/a.go"}, {"`v1.2/`\n  - `c.go`", "v1.2/c.go"},
		{"`docs`\n  - `x.md`", "docs/x.md"}, {"`a.go`\n  - `b.go` (new)", "a.go b.go+"}, {"`a.go`\n  - Files: `b/c.go`", "a.go b/c.go"},
		{"`src/a.go`, `README.md`", "src/a.go README.md"}, {"Files: `a.go`\n  - `x.Field` goes", "a.go"},
		{"`a.go`: long\n  **Note:** `b.go`\n- `c.go`", "a.go c.go"}, {"`a.go`\n  - `LICENSE` (delete)", "a.go LICENSE-"},
		{"`src/`\n  - `none.go`", "src/none.go"}, {"Add `src/n.go`", "src/n.go+"}, {"Add src/n.go", "src/n.go+"}, {"src/sub gets a file", "src/sub"},
		{"[ ] [draft] a.go", "!"}, {"Delete\n  - `a.go`", "a.go-"}, {"Delete: the old ones\n  - `a.go`", "a.go"}, {"Files: Makefile", "!"}, {"Backend: the API\n  - `n.go` (new)", "n.go+"}, {"docs: a page\n  - `n.md` (new)", "docs/n.md+"},
		{"`a.go`\n\n  **Files:** `b.go`", "a.go b.go"}, {"`a.go` and `x/y`", "a.go x/y"}, {"`a.go` now reads and/or `application/json`", "a.go"},
		{"`a.go`: long\n  Delete: the cache\n- `b.go`", "a.go b.go"}, {"`a.go`\nDelete: `b.go`", "a.go b.go-"},
	} {
		if got := markedPaths(p, "# Files\n## Files to Modify\n- "+c[0]+"\n"); got != c[1] {
			t.Errorf("%q names %q, not %q", c[0], got, c[1])
		}
	}
}

func TestWhichListsCount(t *testing.T) {
	p := projectToList(t)
	const two, table = "- `a.go`\n- `b.go`\n", "| File | Why |\n|-|-|\n| `a.go` | `src/a.go` |\n"
	for _, c := range [][2]string{
		{"## Context\n" + two, ""}, {"## Background\n" + two, ""}, {"## References\n" + two, ""}, {"## Requirements\n" + two, ""},
		{"## Context\n### More\n" + two, ""}, {"## Context\n" + table, "a.go"}, {"## Context\n" + table + "## Files\n- c.go", "c.go"},
		{"## Context\n**Files:** `c.go`\n## Work\n" + two, "c.go a.go b.go"}, {"## Context\n**Files:**\n- `c.go` changes.", "c.go"},
		{"## Context\n- Files: `c.go`.", "c.go"}, {"## Files\n- See below\n## Work\n" + two, "a.go b.go!"}, {"## Work\n- `a.go`: x.\n- `b.go`: y.", "a.go b.go"},
		{"## Work\n- `a.go` changes\n- `b.go` too", ""}, {"## Work\n- `Makefile`\n- `docs`", ""}, {"## Work\n`a.go`: x", ""}, {"## Work\n### `a.go`", ""},
		{"## Work\n- The files that will change: `a.go`, `b.go`", "a.go b.go"}, {"## Work\n- Backend files: `a.go`\n- Other", "a.go"},
		{"## Work\n- Backend files: see below\n## Files\n- c.go", "c.go"}, {"## Related Files\n- a.go", "a.go?"}, {"## Files for Reference\n- a.go", "a.go?"},
		{"## Files\n### src/a.go\n### docs/x.md", "src/a.go docs/x.md"}, {"## Files\n- a.go\n### Out of Scope\n- `b.go`", "a.go not:b.go"},
		{"# Files to Change\n- a.go\n- text", "a.go!"}, {"## Out of Scope\n- The `` folder, and db/migrations", "not:db/migrations"},
		{"Some text\nFiles:\n- a.go\n- text", "a.go!"}, {"- Step\n  Files: `a.go`", "a.go"}, {"**Files:**\n- a.go\n**Steps:**\n- Build it", "a.go"},
		{"**Files:**\n- a.go\n\nThat is all.\n\n- `b.go` stays", "a.go"}, {"**Files:**\n- a.go\n\nDelete: the cache\n\n- `b.go` stays", "a.go"},
		{"## Files\nBackend:\n- a.go\n- text", "a.go!"}, {"## Work\nDelete:\n- the cache\n## Files\n- a.go", "a.go"},
		{"**Files:**\n- [ ] a.go\n- [ ] b.go", "a.go b.go"}, {"## Files\n- a.go\n- [ ] b.go", "a.go b.go"}, {"**Files:**\n- Docs\n  - [ ] a.go\n- b.go", "a.go b.go"},
		{"## Files\n```\nx\nFiles: a.go\n```\n- b.go", "b.go"}, {"## Files\n`a.go`: it calls\nthe others\n\n- src/a.go", "a.go src/a.go"},
		{"## Files\n| Why | File |\n|-|-|\n| x | a.go |\n| | |\n\nAnd:\n\n| Path | Why |\n|-|-|\n| b.go | y |", "a.go b.go"},
		{"## Files\n`a.go`: one\nand `b.go`: two\n`c.go`: three", "a.go"}, {"## Files\n`a.go`: it calls\n`Lock`: twice", "a.go"},
		{"## Files\n`a.go`: it calls\n`b.go`, twice", "a.go"}, {"## Files\n`a.go`: it calls\n`b.go` twice", "a.go"}, {"Files:\na.go: one\nb.go: two", "a.go b.go"},
		{"## Work\nText\n# Files\n- a.go\n- text", "a.go!"}, {"## Context\n- Backend files\n  - `a.go`\n  - `b.go`", "a.go b.go"},
		{"## Files to Change (out of scope)\n- a.go", "a.go"}, {"**Files:**\n- a.go\n\nNote: the others\n\n- `b.go`", "a.go"},
		{"## Files\n| File | Why |\n|-|-|\n| a.go | x |\n| | more of it |", "a.go"}, {"## Backend files\n- `a.go` uses `src/a.go`\n- `b.go`\n- `c.go`", "a.go b.go c.go"},
		{"## Work\n| Name | Is in |\n|-|-|\n| the lock | `src/a.go` |\n| the key | x |\n## Files\n- c.go", "c.go"},
	} {
		if got := markedPaths(p, "# Title\n"+c[0]+"\n"); got != c[1] {
			t.Errorf("%q names %q, not %q", c[0], got, c[1])
		}
	}
	wantEqual(t, markedPaths(p, "---\n'1': [x.go]\ntags: [y.go]\nfiles_to_create: [a.go]\ngo_files: ['b (1).go', '`c.go:3`']\n---\n"), "a.go+ b (1).go c.go")
}

func TestAFileThatIsNotReadIsReported(t *testing.T) {
	p := projectToList(t)
	for _, c := range [][2]string{
		{"`a.go`: one\n`b.go` (new): two\nc/d.go - three", "a.go b.go+ c/d.go"},
		{"`a.go`: it calls\n`b.go` twice, and then\n`c.go`: slowly", "a.go"},
		{"- `a.go`: it calls\n  `b.go`: twice", "a.go"},
		{"- `a.go`; `b.go`<br>`c.go`<br/>`d.go`", "a.go b.go c.go d.go"},
		{"- `a.go` and its test `t/a_test.go` (new), as `Login` and `README.md` say", "a.go passed:t/a_test.go passed:README.md"},
		{"- `a.go` now uses `src/`, `docs`, `x.Y` and README.md", "a.go"},
		{"- `a.go` now uses `src/a.go`\n- `src/a.go`", "a.go src/a.go"},
		{"- `a.go`: x\n  - `src/a.go` needs the same\n  - It calls `docs/x.md`\n  - `src/a.go` again", "a.go passed:src/a.go"},
		{"- `src/`\n  - Update `a.go` to lock\n  - `c.go`: x", "src/c.go passed:src/a.go"},
		{"- `a.go`\n\n`src/a.go` changes too.", "a.go passed:src/a.go"},
		{"### `a.go`\n### src/a.go - x\n### `docs/x.md` changes\n### `Makefile`\n### README.md: x", "a.go passed:src/a.go passed:docs/x.md passed:Makefile"},
		{"| Source | Test | Why |\n|-|-|-|\n| `a.go` | `t/a_test.go` (new) | `src/a.go` calls it |", "a.go passed:t/a_test.go"},
		{"| File | Why |\n|-|-|\n| `a.go` | x \\| new |", "a.go"},
		{"- `a.go`\n## Tests to Add\n- `t/a_test.go` (new)\n- `t/b_test.go`", "a.go passed:t/a_test.go"},
		{"- `a.go`\n## To Create\n- `src/n.go`\n## Delete\n- `src/a.go`", "a.go passed:src/n.go passed:src/a.go"},
		{"- `a.go`\n## Notes\n- `src/n.go` (new)\n## Steps\n- `docs/x.md` says how", "a.go"},
		{"- `src/a.go`, `sub/b.go`", "src/a.go src/sub/b.go"},
		{"- `a.go`\n- `b.go` (do not modify)\n## Out of Scope / Later\n- `c.go`", "a.go not:c.go not:b.go"},
	} {
		if got := markedPaths(p, "# Title\n## Files to Change\n"+c[0]+"\n"); got != c[1] {
			t.Errorf("%q names %q, not %q", c[0], got, c[1])
		}
	}
	wantEqual(t, markedPaths(p, "**Files:**\n`a.go`: one\n`b.go`: two\n"), "a.go b.go")
}

func TestCovers(t *testing.T) {
	for pair, want := range map[string]bool{
		"a.go a.go": true, "src src/a/b.go": true, "src src2/a.go": false, "src/a.go src": false,
		"src/*.go src/a.go": true, "src/*.go src/a/b.go": false, "src/**/*.rs src/a.rs": true,
		"src/**/*.rs src/a/b/c.rs": true, "src/**/*.rs src/a/b.go": false, "src/.../B.java src/a/b/B.java": true,
		"app/[id]/*.tsx app/[id]/page.tsx": true, "app/[id]/*.tsx app/i/page.tsx": false, "src/** src/a": true,
		"src/*/api src/v1/api/a.go": true, "src /a.go": false,
	} {
		pattern, name, _ := strings.Cut(pair, " ")
		if covers(pattern, name) != want {
			t.Errorf("covers(%q, %q) is not %t", pattern, name, want)
		}
	}
}

func TestWhatStandsBesideAList(t *testing.T) {
	p := projectToList(t)
	const list = "## Files\n- `src/a.go`\n"
	for _, c := range [][2]string{
		{"| File | What | Public API |\n|-|-|-|\n| `a.go` | a lock | Unchanged |\n| `b.go` | maybe | new | more |", "a.go b.go?"},
		{"| File | What | Its status |\n|-|-|-|\n| `a.go` | a lock | New |", "a.go+"},
		{"| Tests | How | Path |\n|-|-|-|\n| new | x | `a.go` |\n| x | delete | `b.go` |", "a.go b.go-"},
		{list + "## Task 2\n**Modify:** `src/sub/b.go`\n\n**Create:** `src/n.go`\n\n**See:** `docs/x.md`", "src/a.go passed:src/sub/b.go passed:src/n.go"},
		{"## Task 1\n**Modify:** `src/a.go`\n## Task 2\n**Delete:** `docs/x.md`", "src/a.go docs/x.md-"},
		{list + "## Task 2\n- Update `README.md`: a line\n- Run it", "src/a.go passed:README.md"},
		{list + "## Config Files\n- `README.md`: a line\n- `Makefile`: a target", "src/a.go passed:README.md"},
		{list + "  - Add `Lock`\n  - Update `Login()`\n  - Remove `cfg.Timeout`\n  - `/api/login`: returns 429", "src/a.go"},
		{list + "  - Add `src/n.go`\n  - Delete: `old.go`\n  - Update `README.md`", "src/a.go src/n.go+ old.go- passed:README.md"},
		{"## Files\n- [a.go](../../src/a.go)", "src/a.go"},
	} {
		if got := markedPaths(p, "# Title\n"+c[0]+"\n"); got != c[1] {
			t.Errorf("%q names %q, not %q", c[0], got, c[1])
		}
	}
}
