// The paths that one item of a file list opens with, and their marks.

package main

import (
	"cmp"
	"io/fs"
	"net/url"
	"path"
	"strings"
)

type namedPath struct {
	written string // as the spec has it
	spaced  string // a bare path with the words after it, up to an extension: "docs/User Guide.md"
	folder  string // the one that it is listed under
	near    string // the folder of the path before it in a row: "`a/b.go`, `c.go`"
	item    string // all that its item says
	line    int
	mark    pathMark

	isDoubtful       bool // it may be a word, such as `install`; it is a path only if the project has it
	isFolderDoubtful bool // the same holds of its folder
}

// name is the path from the root, with slashes.
func (n namedPath) name() string { return cleanName(n.written) }

func cleanName(written string) string { return path.Clean(strings.ReplaceAll(written, `\`, "/")) }

func isOutsideRoot(name string) bool {
	hasDrive := len(name) > 2 && name[1:3] == ":/"
	return !fs.ValidPath(name) || strings.HasPrefix(name, "~") || hasDrive
}

// readItem reads an optional label and a row of paths. What it returns as rest is their description.
func readItem(text string) (paths []namedPath, rest string) {
	paths, rest = readPaths(text)
	label, after := cutLabel(text)
	isLabel := label != ""
	if !isLabel {
		label, after, _ = strings.Cut(text, " ")
	}
	mark := markOf(label)
	isMove := indexFold([]string{"rename", "move"}, label) >= 0
	opensWithPath := paths != nil && !paths[0].isDoubtful
	if mark == noMark && !isMove && (!isLabel || opensWithPath) {
		return paths, rest
	}
	if isMove {
		after = strings.Replace(after, "` to `", "` → `", 1)
	}
	labelled, description := readPaths(after)
	// With no colon, "Remove `a.go` imports" is a sentence.
	if !isLabel && !isSetApart(description) {
		mark = eitherMark
	}
	isVouchedFor := mark != noMark && isLabel || strings.HasPrefix(after, "`")
	if labelled == nil || labelled[0].isDoubtful && !isVouchedFor {
		return paths, rest
	}
	for i := range labelled {
		labelled[i].mark = cmp.Or(labelled[i].mark, mark)
	}
	return labelled, description
}

// isSetApart reports whether what follows a path is nothing, or is divided from it by punctuation.
func isSetApart(rest string) bool {
	rest = strings.TrimLeft(rest, "*_ ")
	_, isDivided := cutOpening(rest, ":", "：", "—", "–", "- ", "-- ", ".", ",", ";", "(", "（", "→", "->")
	return rest == "" || isDivided
}

// readPaths reads paths with commas, "and" or an arrow between them. An arrow means that files are moved.
func readPaths(text string) (paths []namedPath, rest string) {
	rest, isRenamed, moved := text, false, 0 // moved counts the paths of earlier arrows
	for {
		named, after := cutPath(strings.TrimLeft(text, "* "))
		if named.written == "" || paths != nil && named.isDoubtful && !strings.HasPrefix(text, "`") {
			return paths, rest
		}
		if isRenamed && path.Ext(named.written) != path.Ext(paths[0].written) && !strings.Contains(named.written, "/") {
			return paths, rest
		}
		named.mark, rest = cutMark(after)
		if paths != nil {
			named.near = path.Dir(paths[0].name())
		}
		if isRenamed {
			for i := range paths[moved:] {
				paths[moved+i].mark = deleteMark
			}
			named.mark, moved = newMark, len(paths)+1
		}
		for _, each := range spelledOut(named.written) {
			named.written = each
			paths = append(paths, named)
		}
		text, isRenamed = cutOpening(strings.TrimLeft(rest, "* "), "→", "->")
		var isJoined bool
		text, isJoined = cutOpening(text, ", and ", ",", "，", "、", ";", "and ", "& ", "+ ", "/ ", "<br>", "<br/>")
		text = strings.TrimLeft(text, "* ")
		if !isRenamed && !isJoined && !strings.HasPrefix(text, "`") {
			return paths, rest
		}
	}
}

// cutMark reads a mark after a path: in brackets, or as a word in capitals.
func cutMark(text string) (mark pathMark, rest string) {
	text = strings.TrimLeft(text, "*_ ")
	words := strings.TrimLeft(text, ":：—–-*_ ")
	for _, pair := range [][2]string{{"(", ")"}, {"（", "）"}, {"[", "]"}} {
		note, opened := strings.CutPrefix(words, pair[0])
		note, after, closed := strings.Cut(note, pair[1])
		if opened && closed && (words == text || strings.Trim(after, "*_ ") == "") {
			return markOf(note), after
		}
	}
	word := leadingRun(words, func(c byte) bool { return c >= 'A' && c <= 'Z' })
	if after := words[len(word):]; markOf(word) != noMark && (isSetApart(after) || words == text && after[0] == ' ') {
		return markOf(word), after
	}
	return noMark, text
}

// cutPath reads a link, a code span or a bare word. The path is empty where that can name no file.
func cutPath(text string) (named namedPath, after string) {
	var written string
	var isBare bool
	if link, isLink := strings.CutPrefix(text, "["); isLink && strings.Contains(link, "](") {
		written, after = cutLink(link)
	} else if code, isCode := strings.CutPrefix(text, "`"); isCode {
		written, after, _ = strings.Cut(code, "`")
	} else {
		written = strings.TrimRight(text[:strings.IndexAny(text+" ", " （：，、")], ":,;.*")
		after, isBare, named.spaced = text[len(written):], true, upToExtension(text)
	}
	if strings.Contains(written, "://") || hasBlank(written) && !strings.Contains(written, ",") {
		return namedPath{}, text
	}
	named.written = strings.ReplaceAll(withoutPlace(written), `\_`, "_")
	hasFolder, hasType := strings.ContainsAny(named.written, `/\`), hasExtension(named.written)
	switch {
	case isBare && !isSetApart(after):
		named.isDoubtful = !hasFolder || !hasType
		if !hasFolder && !hasType { // the first word of a sentence, unless it is that of "User Guide.md"
			named.written, after = named.spaced, text[len(named.spaced):]
		}
	case indexFold([]string{"n/a", "e.g", "i.e"}, written) >= 0, strings.HasPrefix(written, "$"), isCommand(written):
		named.isDoubtful = true
	default:
		named.isDoubtful = !hasFolder && (!hasType || strings.ContainsAny(written, "()="))
	}
	return named, after
}

// withoutPlace removes a line number or a symbol after a path. The colon of a drive and the # of C# stay.
func withoutPlace(written string) string {
	if i := strings.IndexByte(written[min(2, len(written)):], ':'); i >= 0 {
		written = written[:i+2]
	}
	if i := strings.LastIndexByte(written, '#'); i >= 0 && hasExtension(written[:i]) {
		return written[:i]
	}
	return strings.TrimSuffix(written, "...")
}

// cutLink takes a link's text where that is a whole path, and otherwise where it leads.
func cutLink(link string) (written, after string) {
	text, after, _ := strings.Cut(link, "](")
	target, after, _ := strings.Cut(after, ")")
	text = strings.Trim(text, "`")
	if strings.Contains(text, "/") && !strings.Contains(target, text) || strings.Contains(target, "://") {
		return text, after
	}
	for strings.HasPrefix(target, "../") { // from the spec's folder up to the root
		target = target[len("../"):]
	}
	plain, _ := url.PathUnescape(target) // a lone % is part of the name
	return strings.Trim(cmp.Or(plain, target), "<>"), after
}

func upToExtension(text string) string {
	const mostWords = 10
	words := strings.SplitN(text, " ", mostWords+1)
	for i, word := range words[:min(len(words), mostWords)] {
		if strings.Contains(word, "`") {
			break
		}
		if word = strings.TrimRight(word, ":,;.*"); hasExtension(word) {
			return strings.Join(append(words[:i:i], word), " ")
		}
	}
	return ""
}

// spelledOut spells out "src/{a,b}.go", as a shell does.
func spelledOut(written string) []string {
	const deepest = 3
	before, rest, _ := strings.Cut(written, "{")
	choices, after, closed := strings.Cut(rest, "}")
	if !closed || !strings.Contains(choices, ",") || strings.Count(written, "{") > deepest || len(written) > 300 {
		return []string{written}
	}
	var all []string
	for choice := range strings.SplitSeq(choices, ",") {
		for _, ending := range spelledOut(after) {
			all = append(all, before+strings.TrimSpace(choice)+ending)
		}
	}
	return all
}

func hasExtension(name string) bool {
	const longest = 12
	extension := path.Ext(name)
	isVersion := leadingDigits(name) == trimExtension(name)
	isType := len(extension) > 1 && len(extension) <= longest && !strings.Contains(extension, " ")
	isDotFile := strings.HasPrefix(name, ".") && len(name) > 2
	return isType && !isVersion || isDotFile
}

// isCommand tells "go test ./..." from "docs/User Guide.md".
func isCommand(written string) bool {
	first, rest, hasSpace := strings.Cut(written, " ")
	isPath := hasExtension(written) && (strings.Contains(first, "/") || first != strings.ToLower(first))
	return hasSpace && !strings.Contains(first, "{") && (!isPath || strings.HasPrefix(rest, "-"))
}

// pathsMentioned returns each code span of a text, and each other word that has a folder or an extension.
func pathsMentioned(text string) (paths []namedPath) {
	isBetweenWords := func(r rune) bool { return strings.ContainsRune(" ,;()[]\"（）、，。", r) }
	for i, part := range strings.Split(text, "`") {
		isCode := i%2 == 1
		words := []string{part}
		if !isCode {
			words = strings.FieldsFunc(part, isBetweenWords)
		}
		for _, word := range words {
			if !isCode {
				word = strings.ReplaceAll(strings.Trim(strings.TrimRight(word, ".:"), "*"), `\_`, "_")
			}
			isPath := strings.Contains(word, "/") || hasExtension(word)
			if isPath || isCode && word != "" {
				paths = append(paths, namedPath{written: withoutPlace(word), isDoubtful: !isPath})
			}
		}
	}
	return paths
}
