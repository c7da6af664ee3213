// What a file is, by its name and first bytes, and what it declares. A language is a row of a table:
// declarations are known line by line, by their first words, which is enough to point a reader to them.

package main

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// wordList is a set of words with a space before and after each. Unlike a map, it costs nothing at start-up.
type wordList string

func (l wordList) has(word string) bool {
	for rest := string(l); word != ""; {
		i := strings.Index(rest, word)
		if i < 0 {
			break
		}
		if i > 0 && rest[i-1] == ' ' && strings.HasPrefix(rest[i+len(word):], " ") {
			return true
		}
		rest = rest[i+1:]
	}
	return false
}

const (
	toolFolders   wordList = " .git .hg .svn .jj .decree .cache .venv .tox .gradle .idea .next .nuxt .terraform .yarn __pycache__ "
	vendorFolders wordList = " vendor _vendor vendored third_party third-party thirdparty 3rdparty node_modules bower_components site-packages Pods "
	secretFolders wordList = " .ssh .aws .azure .gnupg .kube .docker .secrets .password-store "

	secretNames wordList = " .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .dockercfg .s3cfg .vault-token .dev.vars kubeconfig "
	secretTypes wordList = " .pem .key .p8 .p12 .pfx .jks .keystore .ppk .kdbx .gpg .asc .env .tfvars .tfstate .ovpn .secret .secrets "
	secretStems wordList = " secret secrets .secret .secrets credentials .credentials client_secret service-account service_account "
	lockNames   wordList = " go.sum go.work.sum package-lock.json npm-shrinkwrap.json pnpm-lock.yaml packages.lock.json package.resolved "
	binaryTypes wordList = " .png .jpg .jpeg .gif .webp .ico .bmp .svg .pdf .zip .gz .tgz .bz2 .xz .zst .tar .7z .jar .class .pyc .o .a .so .dylib .dll" +
		" .exe .bin .wasm .syso .woff .woff2 .ttf .otf .eot .mp3 .mp4 .mov .wav .sqlite .db .gguf .safetensors .npy .parquet "

	testFolders  wordList = " test tests __tests__ __test__ spec testdata fixtures __fixtures__ __mocks__ __snapshots__ e2e regress "
	asideFolders wordList = " doc docs example examples sample samples demo demos bench benches benchmark benchmarks "
	proseTypes   wordList = " .md .mdx .markdown .rst .txt .adoc .org .tex .rtf .po .pot .1 .5 .8 "
	proseStems   wordList = " readme license licence license-mit license-apache copying notice authors contributors changelog changes news todo "
	dataTypes    wordList = " .json .jsonl .yml .yaml .toml .ini .cfg .conf .properties .xml .csv .tsv .mod .work .log .out .snap .golden "
)

func isForeignFolder(name string) bool {
	return toolFolders.has(name) || vendorFolders.has(name) || secretFolders.has(name)
}

// isPlainName is false for a name that could not be printed as part of one line.
func isPlainName(name string) bool {
	return utf8.ValidString(name) && !strings.ContainsFunc(name, isUnprintable)
}

func isUnprintable(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// whyPassedOver says why the map never reads a file of this name, or returns "".
func whyPassedOver(name string) string {
	name = strings.ToLower(name)
	extension, stem := path.Ext(name), trimExtension(name)
	isCode := languageOf(name) != nil // secrets.py and id_map.go are code about secrets
	isSecret := secretNames.has(name) || secretTypes.has(extension) || strings.HasPrefix(name, ".env") ||
		!isCode && (secretTypes.has(path.Ext(stem)) || secretStems.has(stem) || secretStems.has(name) || strings.HasPrefix(name, "id_") && (extension == "" || extension == ".pub"))
	switch {
	case isSecret:
		return "its name marks it as secret"
	case name == ".git" || binaryTypes.has(extension):
		return "it is binary"
	case lockNames.has(name) || extension == ".lock" || extension == ".lockb":
		return "it is a lock file"
	case path.Ext(stem) == ".min" || extension == ".map":
		return "it is minified"
	case strings.HasSuffix(name, specSuffix):
		return "it is a spec"
	}
	return ""
}

// whyNotHandWritten judges a file by its first bytes, and returns "" for one that a person wrote.
func whyNotHandWritten(file string, head []byte) string {
	if utf16Order(head) != nil {
		text, _ := decodeText(file, head[:len(head)&^1])
		if text == "" {
			return "it is binary"
		}
		head = []byte(text)
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return "it is binary"
	}
	const longestAverageLine = 1000
	lineEnds := max(bytes.Count(head, []byte("\n")), bytes.Count(head, []byte("\r")))
	if len(head) > longestAverageLine*(lineEnds+2) && !proseTypes.has(path.Ext(file)) {
		return "it is minified"
	}
	// A generator's mark is in the comments that open a file. Further down it may be the generator's own source.
	for line := range bytes.Lines(head) {
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		if len(line) > 0 && !isCommentStart(line[0]) {
			break
		}
		if !bytes.Contains(line, []byte("enerated")) && !bytes.Contains(line, []byte("ENERATED")) {
			continue
		}
		lower := string(bytes.ToLower(line))
		if slices.ContainsFunc([]string{"do not edit", "do not modify", "@generated", "<auto-generated", "file is automatically", "file was automatically"},
			func(mark string) bool { return strings.Contains(lower, mark) }) {
			return "it is generated"
		}
	}
	return ""
}

func isCommentStart(c byte) bool { return strings.IndexByte("/*#-;<", c) >= 0 }

type fileKind uint8

const (
	kindSource fileKind = iota
	kindTest
	kindExample // code beside the product: samples, benchmarks, the scripts of its manual
	kindProse
	kindData
	kindOther
)

func kindOfFile(file string) fileKind {
	dir, name := path.Split(file)
	lower := strings.ToLower(name)
	extension := path.Ext(lower)
	inFolder := func(names wordList) bool {
		for folder := range strings.SplitSeq(strings.ToLower(dir), "/") {
			if names.has(folder) {
				return true
			}
		}
		return false
	}
	isCode := languageOf(lower) != nil
	switch {
	case !isCode && (proseTypes.has(extension) || proseStems.has(trimExtension(lower))):
		return kindProse
	case !isCode && (dataTypes.has(extension) || name[0] == '.'):
		return kindData
	case inFolder(testFolders) || isCode && testedStem(name) != "":
		return kindTest
	case !isCode:
		return kindOther
	case inFolder(asideFolders):
		return kindExample
	}
	return kindSource
}

// testedStem returns the stem of the file that a test of this name is for, or "" if the name is not a test's.
func testedStem(name string) string {
	stem := trimExtension(name)
	for _, suffix := range []string{"_test", "_tests", "_spec", "_unittest", "-test", ".test", ".spec", ".test-d", "Test", "Tests", "Spec"} {
		if tested, found := strings.CutSuffix(stem, suffix); found {
			return tested
		}
	}
	if tested, found := strings.CutPrefix(stem, "test_"); found {
		return tested
	}
	return ""
}

type language struct {
	types     wordList // extensions, and whole names
	keywords  wordList // each is followed by the name that it declares
	globals   wordList // the same, where the line is not indented
	modifiers wordList // may come before a keyword
	longQuote string   // around a string of several lines
	functions bool     // a function needs no keyword: "int main(void) {"
	abstract  bool     // nor a body: "void close();"
	assigns   bool     // "NAME = value" declares, where the line is not indented
}

var languages = []language{
	{types: " .go ", keywords: " func type ", globals: " var const ", longQuote: "`"},
	{types: " .py .pyi .pyx ", keywords: " def class cdef cpdef ", modifiers: " async ", longQuote: `"""`, assigns: true},
	{types: " .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro ", keywords: " function class interface enum namespace ", globals: " const let var type ",
		modifiers: " export default declare abstract async ", longQuote: "`", functions: true},
	{types: " .rs ", keywords: " fn struct enum union trait impl mod type macro_rules ", globals: " const static ", modifiers: " pub async unsafe extern default const "},
	{types: " .c .h .cc .cpp .cxx .hh .hpp .hxx .m .mm .cu .y ", keywords: " struct class enum union namespace #define ", modifiers: " typedef ", functions: true},
	{types: " .java .groovy .dart ", keywords: " class interface enum record mixin ", modifiers: " public protected private static final abstract sealed ",
		functions: true, abstract: true},
	{types: " .kt .kts .scala ", keywords: " fun def class interface object trait typealias ", globals: " val var ",
		modifiers: " public protected private internal open override abstract final sealed data enum annotation inner inline value suspend operator infix const case "},
	{types: " .cs ", keywords: " class interface struct enum record ", modifiers: " public protected private internal static sealed abstract partial readonly ",
		functions: true, abstract: true},
	{types: " .rb .rake .cr rakefile ", keywords: " def class module ", modifiers: " private protected ", assigns: true},
	{types: " .php ", keywords: " function class interface trait enum const ", modifiers: " public protected private static final abstract readonly "},
	{types: " .swift ", keywords: " func class struct enum protocol extension actor typealias ", globals: " let var ",
		modifiers: " public private fileprivate internal open static final override mutating nonisolated indirect class "},
	{types: " .sh .bash .zsh .fish .ps1 .bats ", keywords: " function ", functions: true, assigns: true},
	{types: " .ex .exs ", keywords: " def defp defmodule defmacro defprotocol ", longQuote: `"""`},
	{types: " .lua .pl .pm .jl .vim .zig .nim ", keywords: " function sub fn proc struct ", globals: " const ", modifiers: " local pub export inline mutable "},
	{types: " .proto .graphql .prisma ", keywords: " message service rpc enum type model "},
	{types: " .hs .ml .fs .erl .clj .el .r .sql .tf .nix .s .asm .html .css .scss .less .cmake .mk .bat makefile dockerfile cmakelists.txt "},
}

var languagesByType = sync.OnceValue(func() map[string]*language {
	byType := map[string]*language{}
	for i := range languages {
		for name := range strings.FieldsSeq(string(languages[i].types)) {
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

// languageOfScript reads the "#!" line of a script that has no extension.
func languageOfScript(firstLine string) *language {
	if !strings.HasPrefix(firstLine, "#!") {
		return nil
	}
	for _, runner := range [][2]string{{"python", ".py"}, {"node", ".js"}, {"ruby", ".rb"}, {"perl", ".pl"}} {
		if strings.Contains(firstLine, runner[0]) {
			return languageOf(runner[1])
		}
	}
	return languageOf(".sh")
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
	lineRemark          // blank, or as isRemark says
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

// opensLongQuote is false for a quote that is closed on its line, or is itself in a string or a comment.
func opensLongQuote(code, quote string) bool {
	if strings.Count(code, quote)%2 == 0 {
		return false
	}
	before, _, _ := strings.Cut(code, quote)
	return strings.Count(before, `"`)%2 == 0 && strings.Count(before, "'")%2 == 0 && !strings.Contains(before, "// ")
}

// isRemark knows comments, annotations and preprocessor conditions, whose indentation says nothing.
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

// continuesBlock knows the lines that belong to a body though they are not indented within it.
func continuesBlock(code string) bool {
	isLabel := strings.HasSuffix(code, ":") && code != "else:" && code != "try:" && len(leadingName(code)) == len(code)-1
	return strings.IndexByte("{})]", code[0]) >= 0 || code == "end" || code == "where" || isLabel
}

// declaredName returns the name that a line declares, or "". code has no indentation.
func (l *language) declaredName(code string, atTop bool) string {
	for rest := code; rest != ""; {
		word := rest[:1] + leadingName(rest[1:])
		after := strings.TrimLeft(rest[len(word):], " \t")
		if l.modifiers.has(word) || word[0] == '@' {
			after = afterBrackets(after, '(', ')') // pub(crate), @Test(timeout = 1)
			next := leadingName(after)
			isKeyword := l.keywords.has(word) || l.globals.has(word) // const fn, class func
			if !isKeyword || l.keywords.has(next) || l.modifiers.has(next) {
				rest = after
				continue
			}
		}
		isClosure := strings.HasSuffix(code, "=> {") && strings.Contains(code, " = ")
		if l.keywords.has(word) || l.globals.has(word) && (atTop || isClosure) {
			if name := l.nameAfter(word, rest[len(word):], code); name != "" {
				return name
			}
		}
		break
	}
	if name := leadingName(code); l.assigns && atTop && strings.HasPrefix(strings.TrimLeft(code[len(name):], " "), "=") {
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
	if l.functions && (keyword == "struct" || keyword == "enum" || keyword == "union") && text != "" && strings.IndexByte("{:</", text[0]) < 0 &&
		!strings.HasPrefix(text, "implements") {
		return ""
	}
	if strings.HasSuffix(code, ";") && text == ";" { // mod parser; class Parser;
		return ""
	}
	return name
}

const statementWords wordList = " if else elif for foreach while do switch case catch try return throw new await yield delete using lock" +
	" synchronized sizeof typeof assert function import echo goto super this "

// functionName reads "modifiers type name(parameters) {", and tells it from a call.
func (l *language) functionName(code string, atTop bool) string {
	head, parameters, found := strings.Cut(code, "(")
	if !found || strings.ContainsAny(head, "=\"'`+|!{}") || strings.Contains(head, "->") || strings.Contains(head, "<<") || statementWords.has(leadingName(head)) {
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
	if leadingName(name) == "" || statementWords.has(name) || strings.HasSuffix(before, ".") || strings.HasSuffix(before, ",") {
		return ""
	}
	typed := leadingName(strings.TrimPrefix(before, "@")) != "" && !strings.HasSuffix(before, ":") && !strings.HasSuffix(before, "&&") && !strings.HasSuffix(before, "?")
	opensBody := strings.HasSuffix(code, "{") && strings.Count(parameters, ")") > strings.Count(parameters, "(")
	switch {
	case strings.HasSuffix(code, ";"):
		if typed && l.abstract {
			return name
		}
	case typed, opensBody && (before == "" || atTop):
		return name
	case atTop && !strings.ContainsAny(parameters, "\"'`") && !strings.Contains(parameters, "=>"): // the type is on the line above
		return name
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
