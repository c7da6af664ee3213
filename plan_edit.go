// Revising with a small model, as an edit of named lines. decree carries out what is said exactly.
// The model tries the rest, and only those of its changes count that bear on the request. A change
// that neither can place is added in the user's own words.

package main

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
)

// changeVerbs can start a second change in one sentence.
const changeVerbs wordList = " remove delete drop add include append change replace rename set make use title retitle document mention update raise lower require also "

// clauses splits a request into single changes.
func clauses(request string) []string {
	var all []string
	for line := range strings.Lines(request) {
		_, line = undecorated(oneLine(line))
		for _, sentence := range sentences(line) {
			words, start := strings.Fields(sentence), 0
			for i := 1; i+1 < len(words); i++ {
				next := strings.ToLower(words[i+1])
				startsChange := changeVerbs.has(next)
				if startsChange && (words[i] == "and" || words[i] == "then" || strings.HasSuffix(words[i], ";")) {
					end := i
					if strings.HasSuffix(words[i], ";") {
						end++
					}
					all, start = append(all, strings.Join(words[start:end], " ")), i+1
				}
			}
			all = append(all, strings.Join(words[start:], " "))
		}
	}
	for i, clause := range all {
		for _, opening := range []string{"please ", "also, ", "also ", "and "} {
			if hasPrefixFold(clause, opening) {
				clause = clause[len(opening):]
			}
		}
		all[i] = strings.TrimRight(clause, ".,; ")
	}
	return slices.DeleteFunc(all, func(clause string) bool { return clause == "" })
}

// cutOpening removes the first of openings that text starts with.
func cutOpening(text string, openings ...string) (rest string, found bool) {
	for _, opening := range openings {
		if hasPrefixFold(text, opening) {
			return text[len(opening):], true
		}
	}
	return text, false
}

// wantedTitle returns the title that a clause asks for, or "".
func wantedTitle(clause string) string {
	title, found := cutOpening(clause, "title it ", "retitle it ", "retitle the spec ", "retitle ", "title: ", "rename the spec ", "rename the title ",
		"call the spec ", "name the spec ", "change the title ", "set the title ", "make the title ", "the title should be ")
	if !found {
		return ""
	}
	title, _ = cutOpening(title, "to ", "as ")
	return capitalized(strings.Trim(title, ` ."'“”:`))
}

// editor holds a file as lines, so that all but those it changes stay as they are.
type editor struct {
	ctx   context.Context
	chat  *chat
	job   job
	head  string // the frontmatter
	lines []string
}

func newEditor(ctx context.Context, t *chat, j job, text string) *editor {
	own := *t
	own.dropped = 0
	body := splitFrontmatter(text).body
	return &editor{ctx: ctx, chat: &own, job: j, head: strings.TrimSuffix(text, body), lines: splitLines(body)}
}

func (e *editor) text() string { return e.head + strings.Join(e.lines, "\n") + "\n" }

// editable is a list item with the lines that continue it, or a line of prose.
type editable struct {
	from, to int // lines
	section  string
	isItem   bool
}

func (e *editor) editables() []editable {
	var all []editable
	section := ""
	for line := range (markdown{body: strings.Join(e.lines, "\n") + "\n"}).lines() {
		last, i := len(all)-1, line.number
		switch {
		case line.level == 2:
			section = strings.ToLower(line.heading)
		case line.level > 0 || line.blank() || line.code || strings.HasPrefix(line.text, ">"):
		case last >= 0 && all[last].isItem && all[last].to == i && isBlank(line.text[0]):
			all[last].to++
		default:
			all = append(all, editable{from: i, to: i + 1, section: section, isItem: isListLine(line.text)})
		}
	}
	return all
}

func (e *editor) textOf(part editable) string { return strings.Join(e.lines[part.from:part.to], " ") }

// itemsIn returns the list items of the sections whose heading has one of words.
func (e *editor) itemsIn(words ...string) []editable {
	return slices.DeleteFunc(e.editables(), func(part editable) bool {
		return !part.isItem || !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(part.section, word) })
	})
}

// sectionWords tells which kind of item a word names, as the words that its heading may have.
func sectionWords(word string) []string {
	switch strings.TrimSuffix(strings.ToLower(bareWord(word)), "s") {
	case "criterion", "criteria", "acceptance":
		return []string{"criteria", "acceptance", "done when"}
	case "requirement":
		return []string{"requirement"}
	case "file":
		return []string{"files"}
	case "task":
		return []string{"tasks"}
	}
	return nil
}

func (e *editor) apply(request string) error {
	var left []string
	for _, clause := range clauses(request) {
		title, unwanted := wantedTitle(clause), unwantedPart(clause)
		old, new := wantedReplacement(clause, func(phrase string) bool { return containsWord(strings.Join(e.lines, "\n"), phrase) })
		var err error
		switch {
		case title != "":
			e.retitle(title)
		case old != "" && new != "":
			e.replace(old, new)
		case isAddition(clause):
			err = e.add(clause)
		case e.linesNamed(unwanted) != nil:
			e.remove(e.linesNamed(unwanted))
		default:
			left = append(left, asSentence(clause))
		}
		if err != nil {
			return err
		}
	}
	if left == nil {
		return nil
	}
	return e.rewrite(strings.Join(left, " "))
}

func (e *editor) retitle(title string) {
	i := slices.IndexFunc(e.lines, func(line string) bool { return strings.HasPrefix(line, "# ") })
	switch {
	case i < 0:
		e.lines = slices.Insert(e.lines, 0, "# "+title, "")
	case e.job.template.output.single:
		e.lines[i] = "# Progress: " + title
	default:
		e.lines[i] = "# " + title
	}
}

func (e *editor) replace(old, new string) {
	for i, line := range e.lines {
		_, item := cutListMarker(strings.TrimLeft(line, " \t"))
		if start := strings.LastIndex(line, item); start >= 0 { // a list's own numbers stay
			e.lines[i] = line[:start] + replaceWord(line[start:], old, new)
		}
	}
}

// wantedReplacement reads "B instead of A", "from A to B", "replace A with B" and the like, where the file has A.
func wantedReplacement(clause string, occurs func(string) bool) (old, new string) {
	phrase := func(words []string) string { return bareWord(strings.Join(words, " ")) }
	content := func(text string) []string {
		text, _ = cutOpening(strings.TrimSpace(text), "the ", "a ", "an ")
		return strings.Fields(text)
	}
	for _, joint := range []string{" instead of ", " rather than ", ", not "} {
		before, after, found := strings.Cut(clause, joint)
		wanted, unwanted := strings.Fields(before), content(after)
		for n := min(len(unwanted), len(wanted)-1); found && n > 0; n-- {
			// "Use the status 423 instead of 403": the new value has as many words as the old.
			if old := phrase(unwanted[:n]); occurs(old) && namesAndValues("the "+old) != nil && namesAndValues(before) != nil {
				if isNumber := leadingDigits(old) != ""; isNumber && n == 1 {
					wanted = wanted[:lastNumber(wanted)+1]
				}
				return old, phrase(wanted[max(len(wanted)-n, 0):])
			}
		}
	}
	if _, span, found := strings.Cut(clause, " from "); found {
		before, after, _ := strings.Cut(span, " to ")
		old, wanted := content(before), content(after)
		if len(old) > 0 && occurs(phrase(old)) && !strings.HasPrefix(strings.ToLower(clause), "remove") {
			return phrase(old), phrase(wanted[:min(len(wanted), len(old))])
		}
	}
	rest, isExact := cutOpening(clause, "replace ", "rename ")
	rest, isLoose := cutOpening(rest, "change ")
	for _, joint := range []string{" with ", " to ", " by "} {
		before, after, found := strings.Cut(rest, joint)
		if !found || !isExact && !isLoose {
			continue
		}
		after = strings.TrimSuffix(after, " everywhere")
		// In "change the timeout to 30", the words name a thing and are not its value.
		if names := namesAndValues("the " + before); len(names) == 1 && occurs(names[0]) && (isExact || len(content(before)) == 1) {
			return names[0], phrase(content(after))
		}
		if old := phrase(content(before)); isExact && occurs(old) && !isIdentifier(after) {
			return old, phrase(content(after))
		}
	}
	return "", ""
}

// lastNumber is the index of the last word that starts with a digit, or else of the last word.
func lastNumber(words []string) int {
	for i, word := range slices.Backward(words) {
		if leadingDigits(bareWord(word)) != "" {
			return i
		}
	}
	return len(words) - 1
}

// unwantedPart returns what a clause asks to have removed, or "".
func unwantedPart(clause string) string {
	clause, _ = cutOpening(clause, "we ", "i ", "you ", "there is ", "there's ", "let's ")
	clause, _ = cutOpening(clause, "can ", "should ")
	what, found := cutOpening(clause, "remove ", "delete ", "drop ", "cut ", "take out ", "leave out ", "get rid of ", "scrap ", "forget ", "skip ",
		"don't need ", "do not need ", "no longer need ", "no need ", "don't touch ", "don't change ", "don't bother ")
	for _, ending := range []string{" is not needed", " isn't needed", " is no longer needed", " is unnecessary", " can go"} {
		if subject, ends := cutSuffixFold(clause, ending); ends {
			what, found = subject, true
		}
	}
	if !found {
		return ""
	}
	for _, reason := range []string{", ", "; ", " - ", " — ", " because ", " since "} {
		what, _, _ = strings.Cut(what, reason)
	}
	return what
}

func (e *editor) remove(parts []editable) {
	for _, part := range slices.Backward(parts) {
		e.lines = slices.Delete(e.lines, part.from, part.to)
	}
}

// linesNamed finds a section by its name, or items by their place or their words.
func (e *editor) linesNamed(what string) []editable {
	if name, _, isSection := strings.Cut(what, " section"); isSection && !strings.Contains(name, " from ") {
		return e.sectionNamed(contentWords(name))
	}
	candidates := slices.DeleteFunc(e.editables(), func(part editable) bool { return !part.isItem })
	var described []string
	place, namesItem := 0, false
	for word := range strings.FieldsSeq(what) {
		ordinal := slices.Index(strings.Fields("last - first second third fourth fifth sixth"), strings.ToLower(word)) - 1
		number, err := strconv.Atoi(strings.TrimRight(word, "stndrh"))
		switch words := sectionWords(word); {
		case words != nil:
			candidates, namesItem = e.itemsIn(words...), true
		case ordinal != -2 && described == nil:
			place = ordinal
		case err == nil && described == nil && (namesItem || word != strconv.Itoa(number)):
			place = number
		case !wordList(" line item bullet point mention mentions one change list touch update section entry anymore ").has(word):
			described = append(described, contentWords(word)...)
		}
	}
	if place < 0 {
		place = len(candidates)
	}
	if place > 0 && place <= len(candidates) && namesItem {
		return candidates[place-1 : place]
	}
	return e.bestMatches(candidates, described, (len(described)+1)/2)
}

func (e *editor) sectionNamed(words []string) []editable {
	isHeading := func(line string) bool { return strings.HasPrefix(line, "## ") }
	words = slices.DeleteFunc(words, func(word string) bool { return word == "whol" || word == "entir" })
	from := slices.IndexFunc(e.lines, func(line string) bool { return isHeading(line) && sharedWords(line, words) == len(words) })
	if from < 0 || len(words) == 0 {
		return nil
	}
	if next := slices.IndexFunc(e.lines[from+1:], isHeading); next >= 0 {
		return []editable{{from: from, to: from + 1 + next}}
	}
	for from > 0 && e.lines[from-1] == "" {
		from--
	}
	return []editable{{from: from, to: len(e.lines)}}
}

// bestMatches returns the parts that share the most of words, if that is at least least.
func (e *editor) bestMatches(parts []editable, words []string, least int) []editable {
	best := max(least, 1)
	for _, part := range parts {
		best = max(best, sharedWords(e.textOf(part), words))
	}
	var matches []editable
	for _, part := range parts {
		if sharedWords(e.textOf(part), words) == best {
			matches = append(matches, part)
		}
	}
	return matches
}

// cutAddition reads "add a criterion that ..." and the like: the words of its section, and what it is to say.
func cutAddition(clause string) (section []string, content string) {
	what, adds := cutOpening(clause, "add ", "include ", "append ")
	what, _ = cutOpening(what, "a ", "an ", "another ", "one more ")
	what, _ = cutOpening(what, "new ")
	what, _ = cutOpening(what, "acceptance ")
	kind, content, _ := strings.Cut(what, " ")
	content, _ = cutOpening(content, "saying that ", "saying ", "that ", "for ", "about ")
	section = sectionWords(kind)
	if !adds || content == "" || section == nil || section[0] == "files" {
		return nil, ""
	}
	return section, content
}

func isAddition(clause string) bool {
	section, _ := cutAddition(clause)
	return section != nil
}

func (e *editor) add(clause string) error {
	section, content := cutAddition(clause)
	if section[0] == "criteria" && !hasPrefixFold(content, "given ") {
		return e.addCriterion(content, section)
	}
	e.appendItem(asSentence(content), section...)
	return nil
}

// listFiles adds to the Files section each path of the request that it lacks. It reports whether there was one.
func (e *editor) listFiles(request string) (added bool) {
	for _, name := range namesAndValues("the " + request) {
		written, _ := cutPath(name)
		isListed := slices.ContainsFunc(e.itemsIn("files"), func(part editable) bool { return strings.Contains(e.textOf(part), written) })
		isFile := strings.Contains(written, "/") && path.Ext(written) != "" || e.job.project.exists(written)
		if written == "" || !isFile || isListed || len(e.itemsIn("files")) == 0 {
			continue
		}
		item := "`" + written + "`"
		if !e.job.project.exists(written) {
			item += " " + newMark
		}
		e.appendItem(item, "files")
		added = true
	}
	return added
}

func (e *editor) addCriterion(content string, section []string) error {
	known := strings.ToLower(e.text() + content)
	f := &filler{ctx: e.ctx, chat: e.chat, isKnown: func(name string) bool { return isKnownName(known, name) }, messages: []llmMessage{
		{role: "system", content: "You edit one line of a spec. You change as few words as you can."},
		{role: "user", content: "Write this as an acceptance criterion: a quantity of 0 is rejected"},
		{role: "assistant", content: "- Given an empty cart, when a product is added with a quantity of 0, then it is rejected."},
		{role: "user", content: "The spec is titled: " + markdown{body: e.text()}.title() + "\nWrite this as an acceptance criterion: " + content},
	}}
	line, _, err := f.bestLine("- Given <a starting state>, when <an action>, then <a result>.", true)
	if err != nil {
		return err
	}
	if words := contentWords(content); !keepsNames(line, content) || 2*sharedWords(line, words) < len(words) {
		line = "- " + asSentence(content)
	}
	e.appendItem(strings.TrimPrefix(line, "- "), section...)
	return nil
}

// appendItem adds to the list of a section, else to the first list, else at the end.
func (e *editor) appendItem(text string, section ...string) {
	items := e.itemsIn(section...)
	if all := e.itemsIn(""); len(items) == 0 {
		items = slices.DeleteFunc(all, func(part editable) bool { return strings.Contains(part.section, "files") })
		if len(items) > 0 {
			items = e.itemsIn(items[0].section)
		}
	}
	if len(items) == 0 {
		e.lines = append(e.lines, "", "- "+text)
		return
	}
	last := items[len(items)-1]
	marker, item := cutListMarker(strings.TrimLeft(nextItem(e.lines[last.from]), " \t"))
	if box, _ := cutCheckbox(item); box != "" {
		marker += " [ ]"
	}
	e.lines = slices.Insert(e.lines, last.to, marker+" "+text)
}

const (
	exampleToEdit = "## Requirements\n\n- A cart holds at most 99 of a product.\n- Only card payments are accepted.\n- Prices are shown in euros.\n\n" +
		"## Acceptance Criteria\n\n- Given 99 pens, when one is added, then it is refused.\n"
	exampleChange = "\nChange: That limit is too high, 20 is enough. Customers pay by invoice too."
)

// rewrite has the model write the text again with the change, which goes fast since it mostly copies.
func (e *editor) rewrite(request string) error {
	from, to := e.partToRewrite(request)
	old := slices.Clone(e.lines[from:to])
	text := strings.Join(old, "\n") + "\n"
	edited := strings.NewReplacer("99", "20", "card payments", "card and invoice payments").Replace(exampleToEdit)
	reply, err := e.chat.complete(e.ctx, completion{
		messages: []llmMessage{
			{role: "system", content: "You edit specs. You make the change in every line that it concerns, add a line where none does, and copy all other lines exactly."},
			{role: "user", content: exampleToEdit + exampleChange},
			{role: "assistant", content: edited},
			{role: "user", content: text + "\nChange: " + request},
		},
		cached: 3, limit: 2*roughTokens(text) + maxProseTokens,
		ends: func(text, _ string) bool {
			e.chat.console.setStatus(lastColumns(oneLine(lastColumns(text, 200)), 70))
			return false
		},
	})
	if err != nil {
		return err
	}
	lines := acceptedChanges(old, splitLines(asShown(reply.text)), request)
	e.lines = slices.Concat(e.lines[:from], lines, e.lines[to:])
	if !e.listFiles(request) && slices.Equal(lines, old) {
		e.appendItem(request, "requirement", "tasks")
	}
	return nil
}

// partToRewrite is all below the title or, in a long file, the lines around the best match.
func (e *editor) partToRewrite(request string) (from, to int) {
	from, to = slices.IndexFunc(e.lines, func(line string) bool { return strings.HasPrefix(line, "## ") }), len(e.lines)
	from = max(from, 0)
	best := append(e.bestMatches(e.editables(), contentWords(request), 1), editable{from: from})[0].from
	for to-from > 1 && roughTokens(strings.Join(e.lines[from:to], "\n")) > min(700, e.chat.reserve()/2) {
		if best-from > to-best {
			from++
		} else {
			to--
		}
	}
	return from, to
}

// acceptedChanges takes from the model's version each changed, added or removed line that bears on the request.
func acceptedChanges(old, new []string, request string) []string {
	const mostAdded = 3
	wanted := contentWords(request)
	removes := slices.ContainsFunc(alphanumericRuns(strings.ToLower(request)), wordList(" no not don t without remove drop delete never ").has)
	var lines, removed, added []string
	additions := 0
	settle := func() {
		start := max(len(lines)-1, 0)
		for _, line := range removed {
			words := contentWords(line)
			i := slices.IndexFunc(added, func(other string) bool { return words != nil && 2*sharedWords(other, words) >= len(words) })
			switch {
			case i >= 0 && strings.HasPrefix(line, "#") == strings.HasPrefix(added[i], "#") && bearsOn(line, added[i], wanted):
				lines = append(lines, added[i])
			case i < 0 && removes && isListLine(line) && 2*sharedWords(line, wanted) >= len(wanted):
			default:
				lines = append(lines, line)
			}
			if i >= 0 {
				added = slices.Delete(added, i, i+1)
			}
		}
		for _, line := range added {
			end := len(lines)
			for end > start && !isListLine(lines[end-1]) {
				end--
			}
			followsItem := end > start
			if additions < mostAdded && followsItem && isListLine(line) && bearsOn(strings.Join(old, "\n"), strings.Join(old, "\n")+line, wanted) {
				lines = slices.Insert(lines, end, line)
				additions++
			}
		}
		removed, added = nil, nil
	}
	new = slices.DeleteFunc(new, func(line string) bool { return line == "" }) // or blank lines would pair unrelated parts
	for _, line := range diffLines(old, new) {
		switch line.mark {
		case '-':
			removed = append(removed, old[line.old])
		case '+':
			added = append(added, new[line.new])
		default:
			settle()
			lines = append(lines, old[line.old])
		}
	}
	settle()
	return lines
}

// bearsOn reports whether a line has gained or lost one of the request's words.
func bearsOn(old, new string, wanted []string) bool {
	oldWords, newWords := contentWords(old), contentWords(new)
	return slices.ContainsFunc(wanted, func(word string) bool { return slices.Contains(oldWords, word) != slices.Contains(newWords, word) })
}

// followMoves renames each missing path to its likeliest place, wherever the spec has it.
func (e *editor) followMoves(missing []namedPath) {
	paths := e.job.pathChecker()
	for _, named := range missing {
		if likely := paths.likeliest(named); likely != nil {
			e.lines = splitLines(replaceWord(strings.Join(e.lines, "\n"), named.written, likely[0]) + "\n")
		}
	}
}
