// The lists of files in a plan, in the forms that people write them in. docs/formats.md has the grammar.

package main

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// fileList is all that a plan says of files.
type fileList struct {
	entries  []listEntry // of its lists
	excluded []namedPath // named under Out of Scope
	passed   []namedPath // they stand where a listed path could, in a form that the grammar lacks
}

// listEntry is an item or a row, or a heading or label that calls what follows files.
type listEntry struct {
	text    string
	line    int
	paths   []namedPath
	isPlain bool // it has a path that is set apart from any other words
	isTitle bool // other entries stand under it, so it needs no path of its own
	list    *listScope
}

// listEvidence is what says that a list is one of files.
type listEvidence int

const (
	byContent listEvidence = iota // counts if it has two paths, or only paths, and the plan has no other list
	byHint                        // counts if it holds such paths: a table, or a label that mentions files
	byName                        // counts, whatever it holds
)

// listScope is what a heading, a label or an item says of the items below it.
type listScope struct {
	level            int // of a heading
	evidence         listEvidence
	mark             pathMark
	folder           string
	isFolderDoubtful bool // it may be a word, as in "Backend: the API"
	isAside          bool // about something else, such as the code of today
	isExcluded       bool // Out of Scope
	isAmendments     bool // its items begin with paths, and list none
	isOfAFile        bool // its items describe the change to one file
	title            int  // the entry that opened it, counted from 1; 0 for none

	items, plainItems int
}

type listReader struct {
	fileList
	headings []*listScope
	parents  []*listScope // by depth: the scope of the items that come next
	previous block        // the last item at the top of the current list
	column   int          // of the table's paths; -1 outside a table
	heads    []string     // of the table's columns
}

func readFileList(file document) fileList {
	r := &listReader{headings: []*listScope{{}}, parents: []*listScope{{}}, column: -1}
	r.readFields(file)
	for _, b := range joinLines(func(yield func(markdownLine) bool) {
		above := ""
		for line := range file.lines() {
			if !yield(withEntryApart(line, above)) {
				return
			}
			above = line.content
		}
	}) {
		r.read(b)
	}
	holdsPaths := func(e listEntry) bool { return e.list.plainItems >= min(e.list.items, 2) }
	isSure := func(e listEntry) bool {
		return e.list.evidence == byName || e.list.evidence == byHint && holdsPaths(e)
	}
	hasSureList := slices.ContainsFunc(r.entries, func(e listEntry) bool {
		return isSure(e) && e.paths != nil && !e.list.isAside
	})
	list := fileList{excluded: r.excluded, passed: r.passed}
	for _, e := range r.entries {
		switch isAside := e.list.isAside && e.list.evidence != byName; {
		case isSure(e) && !isAside, !hasSureList && (isSure(e) || !isAside && holdsPaths(e)):
			list.entries = append(list.entries, e)
		case !isAside && e.isPlain && (e.list.evidence == byHint || e.paths[0].mark.asksForWork()):
			list.passed = append(list.passed, e.paths...)
		}
	}
	return list
}

// withEntryApart starts a block where a line follows other text with no blank line between: at a label such as
// "**Files:**", and at each of several lines such as "`a.go`: text".
func withEntryApart(line markdownLine, above string) markdownLine {
	if !line.continues || line.code || line.hidden {
		return line
	}
	label, _ := cutLabel(line.content)
	isBold := strings.HasPrefix(line.content, "**") && label != ""
	switch {
	case isFilesHeading(label) || line.indent == 0 && (isBold || markOf(label) != noMark):
		line.continues, line.depth = false, min(line.depth, line.indent)
	case line.depth == 0 && isEntryLine(line.content) && (isEntryLine(above) || isFilesHeading(above)):
		line.continues, line.kind, line.marker, line.depth = false, itemBlock, "-", 1
	}
	return line
}

func isEntryLine(text string) bool {
	paths, description := readPaths(text)
	return paths != nil && !paths[0].isDoubtful && isSetApart(description) && !strings.HasPrefix(description, ",")
}

// readFields reads each list in the frontmatter whose key names files, such as modified_files.
func (r *listReader) readFields(file document) {
	for i, key := range file.keys() {
		name := strings.ReplaceAll(key.text, "Files", " files")
		words, value := lowerWords(name), file.fields.items[i]
		if len(words) == 0 || words[len(words)-1] != "files" && !isFilesHeading(name) {
			continue
		}
		scope := &listScope{evidence: byName, mark: markOf(name)}
		for _, item := range value.list() {
			written, note, hasNote := strings.Cut(item.scalar(), " (")
			listed := namedPath{written: withoutPlace(strings.Trim(written, "`")), mark: markOf(note)}
			entry := listEntry{text: item.flowText(), line: item.line}
			if hasNote && !strings.HasSuffix(note, ")") {
				listed.written = item.scalar()
			}
			if listed.written != "" {
				entry.paths = []namedPath{listed}
			}
			r.add(scope, entry)
		}
	}
}

func (r *listReader) read(b block) {
	b.content, _ = cutTestMarks(withoutHTML(withoutStruckText(b.content)), b.kind)
	if b.kind != rowBlock {
		r.column = -1
	}
	depth := b.first.depth
	if b.first.marker != "" {
		depth--
	}
	for len(r.parents) <= depth {
		r.parents = append(r.parents, r.parents[len(r.parents)-1])
	}
	r.parents = r.parents[:depth+1]
	switch {
	case b.kind == headingBlock:
		r.readHeading(b)
	case b.content == "" || r.section().isAmendments:
	case b.kind == paragraphBlock:
		r.readParagraph(b, depth)
	case r.parents[depth].isExcluded:
		r.exclude(b)
	case b.kind == rowBlock:
		r.readRow(b, depth)
	default:
		// Tasks to tick often follow the files with only a blank line between.
		startsTasks := b.first.box != "" && r.previous.kind == itemBlock && r.previous.first.box == ""
		if depth == 0 && startsTasks && r.section().evidence != byName {
			r.parents[0] = r.section().inner()
		}
		if depth == 0 {
			r.previous = b
		}
		r.parents = append(r.parents, r.readEntry(r.parents[depth], b, true))
	}
}

func (r *listReader) section() *listScope { return r.headings[len(r.headings)-1] }

// inner returns a scope with all that this one says, and no items yet.
func (s listScope) inner() *listScope {
	s.items, s.plainItems = 0, 0
	return &s
}

// titled returns the scope that a heading or a label opens.
func (s *listScope) titled(title string) *listScope {
	inner, mark := s.inner(), markOf(strings.TrimLeft(title, "0123456789. "))
	inner.mark = cmp.Or(mark, s.mark)
	switch {
	case roleOf(title) == roleExclusions:
		inner.isExcluded = true
	case isFilesHeading(title):
		inner.evidence, inner.isOfAFile = byName, false
	case slices.ContainsFunc(lowerWords(title), isFilesWord):
		inner.evidence = max(s.evidence, byHint)
	}
	return inner
}

func (r *listReader) readHeading(b block) {
	for r.section().level >= b.first.level {
		r.headings = r.headings[:len(r.headings)-1]
	}
	outer := r.section()
	scope := outer.titled(b.content)
	paths, rest := readItem(strings.TrimLeft(b.content, "0123456789.) "))
	standsAlone := rest == "" || isSetApart(rest) && strings.Contains(b.content, "`")
	isPath := paths != nil && !paths[0].isDoubtful && standsAlone
	switch {
	case b.first.level == 1 && b.section == "": // the title
		scope = outer.inner()
	case outer.isAmendments || roleOf(b.content) == roleAmendments:
		scope.isAmendments = true
	case outer.evidence == byName && isPath && !scope.isExcluded:
		scope = r.addPaths(outer, b, paths, rest)
	case outer.evidence == byName:
		r.pass(outer, b, paths)
	case scope.evidence == byName && !scope.isExcluded:
		scope.title = r.add(scope, listEntry{text: b.content, line: b.first.number})
	default:
		scope.isAside = outer.isAside || isAsideHeading(b.content)
	}
	scope.level = b.first.level
	r.headings, r.parents, r.previous = append(r.headings, scope), []*listScope{scope}, block{}
}

// readParagraph takes a paragraph as the label of the list after it. It may also list files itself.
func (r *listReader) readParagraph(b block, depth int) {
	outer := r.parents[depth]
	if depth == 0 {
		r.previous = block{}
		label, rest := cutLabel(b.content)
		section := r.section().inner()
		switch isLabel := label != "" && rest == ""; {
		case isLabel && outer.evidence == byName && markOf(label) != noMark:
			section.evidence, section.title = byName, outer.title
		case isLabel && outer.evidence != byContent && section.evidence != byName: // such as "Backend:"
			section.evidence, section.title = byHint, outer.title
		}
		outer = section
	}
	r.parents[depth] = r.readEntry(outer, b, false)
}

// readEntry reads an item or a paragraph, and returns the scope of what stands below it.
func (r *listReader) readEntry(scope *listScope, b block, isItem bool) *listScope {
	label, rest := cutLabel(b.content)
	if label == "" && scope.isAside && scope.evidence == byContent && strings.HasSuffix(b.content, ".") {
		return scope // a sentence of a spec's requirements, of which there are many
	}
	paths, description := readItem(b.content)
	isWords := !strings.Contains(b.content, "`") // a label has no code
	lacksPath := paths == nil || paths[0].isDoubtful && description == ""
	if label == "" && isItem && isWords && lacksPath {
		label, rest = b.content, ""
	}
	inner := scope.titled(label)
	isPlain := paths != nil && isSetApart(description)
	opensWithPath := paths != nil && strings.HasPrefix(strings.TrimLeft(b.content, "*`"), paths[0].written)
	namesList := isFilesHeading(label) && (!scope.isOfAFile || !isItem)
	opensList := namesList || inner.evidence > scope.evidence && isPlain
	isSure := paths != nil && !paths[0].isDoubtful
	describesChange := !isPlain && (scope.isOfAFile || scope.folder != "" && !opensWithPath)
	mayNameSymbol := scope.isOfAFile && label == "" && !opensWithPath // as in "Add `Lock`"
	isListing := scope.evidence == byName || markOf(label).asksForWork()
	isSentence := !isItem && (!isListing || !isPlain || !isSure)
	mayBePath := isPlain && rest != "" || strings.HasPrefix(b.content, "`")
	switch {
	case inner.isExcluded:
		r.exclude(b)
	case opensList && (isPlain || isSure) && rest != "":
		below := r.addPaths(inner, b, paths, description)
		if isItem {
			return below
		}
	case opensList:
		mayBeSentence := label == b.content // with no colon, as in "modify the file"
		inner.title = r.add(inner, listEntry{text: cmp.Or(rest, label), line: b.first.number, isTitle: mayBeSentence})
		r.markTitle(scope)
	case describesChange, mayNameSymbol && !strings.Contains(paths[0].written, "/"), isSentence:
		r.pass(scope, b, paths)
	case isSure || paths != nil && mayBePath:
		return r.addPaths(scope, b, paths, description)
	case !scope.isOfAFile:
		inner.title = r.add(scope, listEntry{text: b.content, line: b.first.number, paths: paths})
	}
	return inner
}

// addPaths returns the scope below an entry that has paths: the files of a folder, or the changes to a file.
func (r *listReader) addPaths(scope *listScope, b block, paths []namedPath, description string) *listScope {
	entry := listEntry{text: b.content, line: b.first.number, paths: paths}
	label, _ := cutLabel(b.content)
	isSentence := len(strings.Fields(label)) > 3 && !isFilesHeading(label)
	entry.isPlain = isSetApart(description) && !paths[0].isDoubtful && !isSentence
	if scope.isOfAFile && strings.Index(paths[0].written, "/") <= 0 && paths[0].mark == noMark { // a symbol or a route
		paths[0].isDoubtful, entry.isTitle = true, true
	}
	if !isSetApart(description) { // with no colon, it is not known where the paths end
		r.pass(scope, b, pathsMentioned(description))
	}
	inner := scope.inner()
	inner.title = r.add(scope, entry)
	if first := paths[0]; hasExtension(path.Base(first.name())) && !strings.HasSuffix(first.written, "/") {
		inner.isOfAFile = true
	} else {
		inner.folder, inner.mark = path.Join(scope.folder, first.name()), first.mark
		inner.isFolderDoubtful = first.isDoubtful
	}
	return inner
}

// add returns the entry's place, counted from 1.
func (r *listReader) add(scope *listScope, entry listEntry) int {
	for i, listed := range entry.paths {
		listed.mark, listed.folder = cmp.Or(listed.mark, scope.mark), scope.folder
		listed.item, listed.line, listed.isFolderDoubtful = entry.text, entry.line, scope.isFolderDoubtful
		entry.paths[i] = listed
	}
	r.markTitle(scope)
	scope.items++
	if entry.isPlain {
		scope.plainItems += len(entry.paths)
	}
	entry.list = scope
	r.entries = append(r.entries, entry)
	return len(r.entries)
}

// pass notes paths that are not read as a list's own. A bare word may be anything, unless it has a folder.
func (r *listReader) pass(scope *listScope, b block, paths []namedPath) {
	isInList := scope.evidence == byName || b.kind == rowBlock && !scope.isAside
	for _, named := range paths {
		isCode := strings.Contains(b.content, "`"+named.written)
		if isInList && (isCode || strings.Contains(named.written, "/")) {
			named.line, named.folder = b.first.number, scope.folder
			r.passed = append(r.passed, named)
		}
	}
}

// markTitle notes that the entry which opened a scope has others under it. A folder is then only their label.
func (r *listReader) markTitle(scope *listScope) {
	if scope.title > 0 {
		r.entries[scope.title-1].isTitle = true
	}
}

func (r *listReader) exclude(b block) {
	for _, mentioned := range pathsMentioned(b.content) {
		mentioned.line, mentioned.mark = b.first.number, excludedMark
		r.excluded = append(r.excluded, mentioned)
	}
}

// readRow reads the column that the table's head calls files, or else the first.
func (r *listReader) readRow(b block, depth int) {
	cells := tableCells(b.content)
	if r.column < 0 {
		r.column = slices.IndexFunc(cells, func(cell string) bool {
			return isFilesHeading(cell) || indexFold([]string{"path", "file path"}, strings.Trim(cell, "* ")) >= 0
		})
		r.heads, r.parents[depth] = cells, r.parents[depth].inner()
		r.parents[depth].evidence, r.column = max(r.parents[depth].evidence, byHint), max(r.column, 0)
		return
	}
	paths, description := readItem(cells[min(r.column, len(cells)-1)])
	for column, cell := range cells {
		if mark := markOf(cell); mark != noMark && r.holdsMarks(column) {
			for i := range paths {
				paths[i].mark = cmp.Or(paths[i].mark, mark)
			}
		}
		if others, rest := readPaths(cell); rest == "" && paths != nil {
			r.pass(r.parents[depth], b, others)
		}
	}
	if paths != nil {
		r.addPaths(r.parents[depth], b, paths, description)
	} else if cells[0] != "" {
		r.add(r.parents[depth], listEntry{text: b.content, line: b.first.number})
	}
}

var markColumnWords = strings.Fields("action change kind mark operation state status type")

// holdsMarks reports whether a column is about the file itself. "Unchanged" under "Public API" excuses no file.
func (r *listReader) holdsMarks(column int) bool {
	isBeside := column == r.column-1 || column == r.column+1
	isMarkWord := func(word string) bool { return slices.Contains(markColumnWords, word) }
	return isBeside || column < len(r.heads) && slices.ContainsFunc(lowerWords(r.heads[column]), isMarkWord)
}
