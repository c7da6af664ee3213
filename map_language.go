// What a source file declares. A language is a row of a table: declarations are known line by line, by their first
// words, which is enough to point a reader to them.

package main

import (
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

type language struct {
	types     []string // extensions, and whole names
	keywords  []string // each is followed by the name that it declares
	globals   []string // keywords that declare only where the line is not indented
	modifiers []string // may come before a keyword
	longQuote string   // around a string of several lines
	functions bool     // a function needs no keyword: "int main(void) {"
	abstract  bool     // a function needs no body: "void close();"
	assigns   bool     // "NAME = value" declares, where the line is not indented
}

var languages = []language{
	{types: strings.Fields(".go"), keywords: strings.Fields("func type"), globals: strings.Fields("var const"),
		longQuote: "`"},
	{types: strings.Fields(".py .pyi .pyx"), keywords: strings.Fields("def class cdef cpdef"),
		modifiers: strings.Fields("async"), longQuote: `"""`, assigns: true},
	{types: strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro"),
		keywords:  strings.Fields("function class interface enum namespace"),
		globals:   strings.Fields("const let var type"),
		modifiers: strings.Fields("export default declare abstract async"), longQuote: "`", functions: true},
	{types: strings.Fields(".rs"), keywords: strings.Fields("fn struct enum union trait impl mod type macro_rules"),
		globals: strings.Fields("const static"), modifiers: strings.Fields("pub async unsafe extern default const")},
	{types: strings.Fields(".c .h .cc .cpp .cxx .hh .hpp .hxx .m .mm .cu .y"),
		keywords: strings.Fields("struct class enum union namespace #define"), modifiers: strings.Fields("typedef"),
		functions: true},
	{types: strings.Fields(".java .groovy .dart"), keywords: strings.Fields("class interface enum record mixin"),
		modifiers: strings.Fields("public protected private static final abstract sealed"), functions: true,
		abstract: true},
	{types: strings.Fields(".kt .kts .scala"),
		keywords: strings.Fields("fun def class interface object trait typealias"), globals: strings.Fields("val var"),
		modifiers: strings.Fields("public protected private internal open override abstract final sealed data " +
			"enum annotation inner inline value suspend operator infix const case")},
	{types: strings.Fields(".cs"), keywords: strings.Fields("class interface struct enum record"),
		modifiers: strings.Fields("public protected private internal static sealed abstract partial readonly"),
		functions: true, abstract: true},
	{types: strings.Fields(".rb .rake .cr rakefile"), keywords: strings.Fields("def class module"),
		modifiers: strings.Fields("private protected"), assigns: true},
	{types: strings.Fields(".php"), keywords: strings.Fields("function class interface trait enum const"),
		modifiers: strings.Fields("public protected private static final abstract readonly")},
	{types: strings.Fields(".swift"),
		keywords: strings.Fields("func class struct enum protocol extension actor typealias"),
		globals:  strings.Fields("let var"),
		modifiers: strings.Fields("public private fileprivate internal open static final override mutating " +
			"nonisolated indirect class")},
	{types: strings.Fields(".sh .bash .zsh .fish .ps1 .bats"), keywords: strings.Fields("function"), functions: true,
		assigns: true},
	{types: strings.Fields(".ex .exs"), keywords: strings.Fields("def defp defmodule defmacro defprotocol"),
		longQuote: `"""`},
	{types: strings.Fields(".lua .pl .pm .jl .vim .zig .nim"), keywords: strings.Fields("function sub fn proc struct"),
		globals: strings.Fields("const"), modifiers: strings.Fields("local pub export inline mutable")},
	{types: strings.Fields(".proto .graphql .prisma"), keywords: strings.Fields("message service rpc enum type model")},
	{types: strings.Fields(".hs .ml .fs .erl .clj .el .r .sql .tf .nix .s .asm .html .css .scss .less .cmake " +
		".mk .bat makefile dockerfile cmakelists.txt")},
}

var languagesByType = sync.OnceValue(func() map[string]*language {
	byType := map[string]*language{}
	for i := range languages {
		for _, name := range languages[i].types {
			byType[name] = &languages[i]
		}
	}
	return byType
})

// languageOf returns nil for a file that is not known to be code.
func languageOf(file string) *language {
	name := strings.ToLower(path.Base(file))
	if l := languagesByType()[path.Ext(name)]; l != nil {
		return l
	}
	return languagesByType()[name]
}

// declaration is a named stretch of a file. Its lines count from 0.
type declaration struct {
	name       string
	line       int
	start, end int // with the comments above it, and up to the line after its body
}

// declarations lists a file's declarations in order, each before those inside it.
func (l *language) declarations(lines []string, roles []lineRole) []declaration {
	var found []declaration
	type open struct{ index, indent int }
	var around []open
	lastCode := -1 // the last line that was no remark
	for i, line := range lines {
		if roles[i] == lineRemark {
			continue
		}
		code := strings.TrimLeft(line, " \t")
		indent := len(line) - len(code)
		if roles[i] != lineQuoted && !continuesBlock(code) {
			for len(around) > 0 && indent <= around[len(around)-1].indent {
				found[around[len(around)-1].index].end = lastCode + 1
				around = around[:len(around)-1]
			}
			if name := l.declaredName(code, indent == 0); name != "" {
				start := i
				for start > lastCode+1 && strings.TrimSpace(lines[start-1]) != "" {
					start--
				}
				around = append(around, open{index: len(found), indent: indent})
				found = append(found, declaration{name: name, line: i, start: start})
			}
		}
		lastCode = i
	}
	for _, o := range around {
		found[o.index].end = lastCode + 1
	}
	return found
}

type lineRole uint8

const (
	lineCode   lineRole = iota
	lineRemark          // blank, a comment or an annotation
	lineQuoted          // part of a docstring, a block comment or a string of several lines
	lineImport
)

func (l *language) lineRoles(lines []string) []lineRole {
	roles := make([]lineRole, len(lines))
	closer := "" // of the quote that is open
	for i, line := range lines {
		code := strings.TrimLeft(line, " \t")
		switch {
		case closer == "*/":
			roles[i] = lineRemark
			if strings.Contains(code, closer) {
				closer = ""
			}
		case closer != "":
			roles[i] = lineQuoted
			if strings.Count(code, closer)%2 == 1 {
				closer = ""
			}
		case code == "" || isRemark(code):
			roles[i] = lineRemark
			if strings.HasPrefix(code, "/*") && !strings.Contains(code, "*/") {
				closer = "*/"
			}
		case strings.HasPrefix(code, "import ") || strings.HasPrefix(code, "from ") || strings.HasPrefix(code, "use "):
			roles[i] = lineImport
		case l.longQuote != "" && opensLongQuote(code, l.longQuote):
			closer = l.longQuote
			if strings.HasPrefix(code, closer) {
				roles[i] = lineQuoted
			}
		}
	}
	return roles
}

// opensLongQuote reports whether a line leaves a quote open. One inside a string or a comment does not count.
func opensLongQuote(code, quote string) bool {
	if strings.Count(code, quote)%2 == 0 {
		return false
	}
	before, _, _ := strings.Cut(code, quote)
	return strings.Count(before, `"`)%2 == 0 && strings.Count(before, "'")%2 == 0 && !strings.Contains(before, "// ")
}

// isRemark reports whether a line is a comment, an annotation or a preprocessor condition.
// The indentation of these does not end a declaration.
func isRemark(code string) bool {
	switch code[0] {
	case '/':
		return true
	case '#':
		return !strings.HasPrefix(code, "#define")
	case '@':
		return !strings.HasSuffix(code, "{") || strings.HasSuffix(code, "({")
	}
	return strings.HasPrefix(code, "--")
}

// continuesBlock reports whether a line, such as "}" or a label, belongs to a body without being indented.
func continuesBlock(code string) bool {
	isLabel := strings.HasSuffix(code, ":") && code != "else:" && code != "try:" &&
		len(leadingName(code)) == len(code)-1
	return strings.IndexByte("{})]", code[0]) >= 0 || code == "end" || code == "where" || isLabel
}

// declaredName returns the name that a line declares, or "". code has no indentation.
func (l *language) declaredName(code string, atTop bool) string {
	for rest := code; rest != ""; {
		word := rest[:1] + leadingName(rest[1:])
		after := strings.TrimLeft(rest[len(word):], " \t")
		if slices.Contains(l.modifiers, word) || word[0] == '@' {
			after = afterBrackets(after, '(', ')') // pub(crate), @Test(timeout = 1)
			next := leadingName(after)
			isKeyword := slices.Contains(l.keywords, word) || slices.Contains(l.globals, word) // const fn, class func
			if !isKeyword || slices.Contains(l.keywords, next) || slices.Contains(l.modifiers, next) {
				rest = after
				continue
			}
		}
		isClosure := strings.HasSuffix(code, "=> {") && strings.Contains(code, " = ")
		if slices.Contains(l.keywords, word) || slices.Contains(l.globals, word) && (atTop || isClosure) {
			if name := l.nameAfter(word, rest[len(word):], code); name != "" {
				return name
			}
		}
		break
	}
	name := leadingName(code)
	if l.assigns && atTop && strings.HasPrefix(strings.TrimLeft(code[len(name):], " "), "=") {
		return name
	}
	if l.functions {
		return l.functionName(code, atTop)
	}
	return ""
}

// nameAfter reads the name that follows a keyword, past a receiver, type parameters and qualifiers.
func (l *language) nameAfter(keyword, text, code string) string {
	if text == "" || strings.IndexByte(" \t*!<", text[0]) < 0 {
		return ""
	}
	text = afterBrackets(strings.TrimLeft(text, " \t*!&"), '<', '>')
	if keyword == "func" {
		text = afterBrackets(text, '(', ')')
	}
	if _, target, found := strings.Cut(text, " for "); found && keyword == "impl" {
		text = target
	}
	text = strings.TrimPrefix(text, "class ") // enum class
	name := leadingName(text)
	for name != "" {
		text = afterBrackets(text[len(name):], '<', '>')
		inner := strings.TrimLeft(text, ".:")
		if len(inner) == len(text) || leadingName(inner) == "" {
			break
		}
		name, text = leadingName(inner), inner
	}
	// In C, "struct stat info;" and "struct node *next(void)" only use the type.
	text = strings.TrimSpace(text)
	isCType := l.functions && (keyword == "struct" || keyword == "enum" || keyword == "union")
	if isCType && text != "" && strings.IndexByte("{:</", text[0]) < 0 && !strings.HasPrefix(text, "implements") {
		return ""
	}
	if strings.HasSuffix(code, ";") && text == ";" { // mod parser; class Parser;
		return ""
	}
	return name
}

var statementWords = strings.Fields("if else elif for foreach while do switch case catch try return throw new " +
	"await yield delete using lock synchronized sizeof typeof assert function import echo goto super this")

// functionName reads "modifiers type name(parameters) {", and tells it from a call.
func (l *language) functionName(code string, atTop bool) string {
	head, parameters, found := strings.Cut(code, "(")
	isExpression := strings.ContainsAny(head, "=\"'`+|!{}") || strings.Contains(head, "->") || strings.Contains(head, "<<")
	if !found || isExpression || slices.Contains(statementWords, leadingName(head)) {
		return ""
	}
	head = strings.TrimRight(head, " ")
	if strings.HasSuffix(head, ">") {
		head = head[:max(0, strings.LastIndexByte(head, '<'))]
	}
	start := len(head)
	for start > 0 && (isNameByte(head[start-1]) || head[start-1] == '-') {
		start--
	}
	name, before := head[start:], strings.TrimRight(head[:start], " \t")
	if leadingName(name) == "" || slices.Contains(statementWords, name) || strings.HasSuffix(before, ".") ||
		strings.HasSuffix(before, ",") {
		return ""
	}
	typed := leadingName(strings.TrimPrefix(before, "@")) != "" && !strings.HasSuffix(before, ":") &&
		!strings.HasSuffix(before, "&&") && !strings.HasSuffix(before, "?")
	opensBody := strings.HasSuffix(code, "{") && strings.Count(parameters, ")") > strings.Count(parameters, "(")
	switch {
	case strings.HasSuffix(code, ";"):
		if typed && l.abstract {
			return name
		}
	case typed, opensBody && (before == "" || atTop):
		return name
	case atTop && !strings.ContainsAny(parameters, "\"'`") && !strings.Contains(parameters, "=>"):
		return name // its type is on the line above
	}
	return ""
}

func isNameByte(c byte) bool { return isAlphanumeric(c) || c == '_' || c == '$' || c >= utf8.RuneSelf }

func leadingName(text string) string { return leadingRun(text, isNameByte) }

// afterBrackets skips the bracketed text that text may start with.
func afterBrackets(text string, opener, closer byte) string {
	depth := 0
	for i := 0; i < len(text) && text[0] == opener; i++ {
		switch text[i] {
		case opener:
			depth++
		case closer:
			depth--
		}
		if depth == 0 {
			return strings.TrimLeft(text[i+1:], " ")
		}
	}
	return text
}
