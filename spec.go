// The specs folder: which files are specs, their titles, their order and the next number.

package main

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	specSuffix    = ".spec.md"
	processedList = "processed-spec.md"
)

// specFolder is a listing of specs/.
type specFolder struct {
	specs     []string        // in numeric order
	strays    []string        // other Markdown, which an executor passes over
	processed map[string]bool // lower-cased names from the processed list
}

func (p *project) specFolder() specFolder {
	folder := specFolder{processed: map[string]bool{}}
	for _, name := range p.listByExtension(specsDir, ".md") {
		_, isSpec := cutSuffixFold(name, specSuffix)
		switch {
		case strings.EqualFold(name, processedList):
			text, err := p.read(specsDir+"/"+name, maxTextSize)
			if err != nil {
				p.warn(err)
			}
			for line := range strings.Lines(text) {
				_, entry := cutListMarker(strings.TrimSpace(line))
				folder.processed[strings.ToLower(path.Base(strings.ReplaceAll(entry, `\`, "/")))] = true
			}
		case isSpec || leadingDigits(name) != "" && !startsWithDate(name):
			folder.specs = append(folder.specs, name)
		case !strings.EqualFold(name, "README.md"):
			folder.strays = append(folder.strays, name)
		}
	}
	slices.SortFunc(folder.specs, func(a, b string) int {
		return cmp.Or(compareNumbers(leadingDigits(a), leadingDigits(b)), strings.Compare(a, b))
	})
	return folder
}

// startsWithDate tells a dated note from a spec that only lacks its suffix.
func startsWithDate(name string) bool {
	_, err := time.Parse(time.DateOnly, name[:min(len(name), len(time.DateOnly))])
	return err == nil
}

func (f specFolder) isProcessed(name string) bool { return f.processed[strings.ToLower(name)] }

// compareNumbers orders decimal numbers of any length, with the absent one last.
func compareNumbers(a, b string) int {
	if a == "" || b == "" {
		return len(b) - len(a)
	}
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(len(a)-len(b), strings.Compare(a, b))
}

// nextNumber is one above the highest in the folder or the processed list, in the width in use.
func (f specFolder) nextNumber() string {
	highest := "00"
	consider := func(name string) {
		if number := leadingDigits(name); number != "" && cmp.Or(compareNumbers(number, highest), len(number)-len(highest)) > 0 {
			highest = number
		}
	}
	for _, name := range f.specs {
		consider(name)
	}
	for name := range f.processed {
		consider(name)
	}
	next := incrementNumber(highest)
	return strings.Repeat("0", max(0, 2-len(next))) + next
}

func incrementNumber(number string) string {
	digits := []byte(number)
	for i := len(digits) - 1; i >= 0; i-- {
		if digits[i]++; digits[i] <= '9' {
			return string(digits)
		}
		digits[i] = '0'
	}
	return "1" + string(digits)
}

// specTitles reads each spec's title. One that cannot be read costs a warning and its title.
func (p *project) specTitles(names []string) []string {
	titles, problems := make([]string, len(names)), make([]error, len(names))
	inParallel(len(names), func(i int) {
		var text string
		text, problems[i] = p.read(specsDir+"/"+names[i], maxTextSize)
		titles[i] = strings.Clone(splitFrontmatter(text).title())
	})
	for _, problem := range problems {
		if problem != nil {
			p.warn(problem)
		}
	}
	return titles
}

// specName makes the descriptive part of a file name. Only letters and digits survive,
// in any script, so that no title can spell a path and none comes out blank.
func specName(title string) string {
	const maxBytes = 60
	words := strings.FieldsFunc(strings.NewReplacer("'", "", "’", "").Replace(strings.ToLower(title)), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })
	name := strings.Join(words, "-")
	if len(name) > maxBytes {
		name = strings.ToValidUTF8(name[:maxBytes+1], "")
		if cut := strings.LastIndexByte(name, '-'); cut > maxBytes/2 {
			name = name[:cut]
		}
	}
	return cmp.Or(strings.TrimSuffix(name, "-"), "untitled")
}
