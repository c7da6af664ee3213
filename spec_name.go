// The names of specs: their numbers and their words.

package main

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const specSuffix = ".spec.md"

func hasSpecSuffix(name string) bool {
	_, found := cutSuffixFold(name, specSuffix)
	return found
}

// specStem is a name without its folder and its ending, in lower case.
func specStem(name string) string {
	name = strings.ToLower(path.Base(strings.ReplaceAll(name, `\`, "/")))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".md"), ".spec")
}

func isSpecName(name string) bool { return hasSpecSuffix(name) || numberOf(name).exists() }

// nameParts splits "09-add-login.spec.md" into "#9" and "add-login".
func nameParts(name string) (number, words string) {
	n := numberOf(name)
	if n.exists() {
		number = fmt.Sprint("#", n.value)
	}
	return number, strings.Trim(specStem(name[n.width:]), "-_ ")
}

// specNumber is the number that a name starts with. With none, its width is 0.
type specNumber struct {
	value int64
	width int
}

// numberOf finds no number in a name that starts with a date, or with a word such as 2fa.
func numberOf(name string) specNumber {
	const longest = 18
	digits := leadingDigits(name)
	value, err := strconv.ParseInt(digits, 10, 64)
	isWord := digits != name && isAlphanumeric(name[len(digits)]) && name[0] != '0' // as in 2fa-login
	isDate := len(digits) >= 4 && digits[0] != '0' && startsWithDate(name)
	if err != nil || isWord || isDate || len(digits) > longest {
		return specNumber{}
	}
	return specNumber{value: value, width: len(digits)}
}

func startsWithDate(name string) bool {
	// A year alone is one in a note's name, and a number in a spec's.
	year := leadingDigits(name)
	if len(year) == 4 && strings.HasPrefix(year, "20") && name != year && !hasSpecSuffix(name) {
		return true
	}
	layouts := []string{"20060102", "2006-01-02", "2006_01_02", "2006.01.02"}
	return slices.ContainsFunc(layouts, func(layout string) bool {
		date, err := time.Parse(layout, name[:min(len(name), len(layout))])
		return err == nil && date.Year() >= 1970
	})
}

func (n specNumber) exists() bool { return n.width > 0 }

func (n specNumber) String() string { return fmt.Sprintf("%0*d", n.width, n.value) }

// compare puts names with no number last.
func (n specNumber) compare(other specNumber) int {
	if !n.exists() || !other.exists() {
		return other.width - n.width
	}
	return cmp.Compare(n.value, other.value)
}

// specName makes the descriptive part of a file name, short enough to type.
func specName(title string) string {
	const mostWords, mostLetters = 5, 32
	words := strings.Split(titleWords(title), "-")
	kept := 1
	for kept < min(len(words), mostWords) && utf8.RuneCountInString(strings.Join(words[:kept+1], "-")) <= mostLetters {
		kept++
	}
	joining := strings.Fields("a an the to of in on at by for with from and or if when that is are be as")
	for kept < len(words) && kept > 1 && slices.Contains(joining, words[kept-1]) {
		kept--
	}
	letters := []rune(strings.Join(words[:kept], "-"))
	return string(letters[:min(len(letters), mostLetters)])
}

// titleWords joins the words of a title with dashes. Only letters and digits survive,
// in any script, so that no title can spell a path and none comes out blank.
func titleWords(title string) string {
	const maxBytes = 60
	title = strings.NewReplacer("'", "", "’", "").Replace(strings.ToLower(title))
	words := strings.FieldsFunc(title, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })
	name := strings.Join(words, "-")
	if len(name) > maxBytes {
		name = strings.ToValidUTF8(name[:maxBytes+1], "")
		if cut := strings.LastIndexByte(name, '-'); cut > maxBytes/2 {
			name = name[:cut]
		}
	}
	return cmp.Or(strings.TrimSuffix(name, "-"), "untitled")
}
