package main

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func declarationsIn(l *language, text string) []declaration {
	lines := strings.Split(text, "\n")
	return l.declarations(lines, l.lineRoles(lines))
}

func TestDeclarations(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{file: "a.go", want: "Set Add limit usage last",
			text: "type Set[T any] struct {\n}\nfunc (s *Set[T]) Add(v T) {\n\tvar local int\n\tfunc() {}()\n}\n" +
				"const limit = 3\nvar usage = `\nfunc quoted() {\n`\nvar (\n)\n/*\nfunc old() {}\n*/\nfunc last() {}"},
		{file: "a.py", want: "LIMIT Cart total",
			text: "LIMIT = 3\nclass Cart(Base):\n    \"\"\"A\n    class of things\n    \"\"\"\n    @cached\n" +
				"    async def total(self):\n        x = 1"},
		{file: "a.ts", want: "load Props Cart constructor total onClick useCart Id",
			text: "export default async function load() {\n  const local = 1\n  if (a) {\n  }\n" +
				"  run(a, function () {\n  })\n}\ninterface Props {\n}\nexport class Cart {\n" +
				"  constructor(a: A) {\n  }\n  private async total<T>(a: T): Promise<T> {\n" +
				"    const onClick = (e) => {\n    }\n    return sum(a)\n  }\n}\n" +
				"export const useCart = () => 1\ntype Id = string\ndescribe('a', () => {\n})"},
		{file: "a.rs", want: "Cart Cart fmt new LIMIT check",
			text: "mod other;\npub(crate) struct Cart<'a> {\n}\nimpl<'a> Display for Cart<'a> {\n" +
				"    fn fmt(&self) {\n    }\n" +
				"    pub const fn new() {}\n}\nconst LIMIT: u8 = 3;\nmacro_rules! check {\n}"},
		{file: "a.c", want: "LIMIT cart cart_new cart_free",
			text: "#define LIMIT 3\nstruct cart {\n\tstruct item *first;\n};\nint declared(void);\n" +
				"static struct cart *\n" +
				"cart_new(int size)\n{\n\tif (size)\n\t\tfatal(\"a\",\n\t\t    size);\n\treturn make(size);\n}\n" +
				"struct cart *cart_free(struct cart *c) {\n\t*c = clear(c);\n}"},
		{file: "a.cpp", want: "shop Cart total Kind",
			text: "namespace shop {\nclass Cart : public Base {\n};\n" +
				"std::vector<int> Cart::total(int a) const {\n  std::sort(a,\n    b);\n}\nenum class Kind {"},
		{file: "A.java", want: "Cart Cart items close",
			text: "public final class Cart {\n  Cart(int a) {\n    this.a = new Item(a);\n    throw fail(a);\n  }\n" +
				"  @Override public Map<String, Item> items() throws E {\n    synchronized (a) {\n    }\n  }\n" +
				"  abstract void close();\n}"},
		{file: "a.kt", want: "Cart total Kind",
			text: "data class Cart(val a: Int)\nsuspend fun <T> List<T>.total(): Int {\n    val local = 1\n}\n" +
				"enum class Kind {"},
		{file: "a.cs", want: "Cart Total",
			text: "public sealed class Cart\n{\n    public async Task<int> Total(int a)\n    {\n" +
				"        await Save(a);\n    }\n}"},
		{file: "a.rb", want: "Shop Cart build",
			text: "module Shop\n  class Cart < Base\n    def self.build(a)\n    end\n  end\nend"},
		{file: "a.php", want: "Cart total",
			text: "<?php\nfinal class Cart\n{\n    public static function total($a)\n    {\n    }\n}"},
		{file: "a.swift", want: "Cart total make",
			text: "public struct Cart {\n    @inlinable mutating func total() {\n    }\n    class func make() {}\n}"},
		{file: "a.sh", want: "LIMIT build clean", text: "LIMIT=3\nbuild() {\n\techo $(date)\n}\nfunction clean {\n}"},
	} {
		var names []string
		for _, d := range declarationsIn(languageOf(c.file), c.text) {
			names = append(names, d.name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.file, got, c.want)
		}
	}
}

func TestDeclarationTakesItsCommentAndBody(t *testing.T) {
	const text = "// Licence\n\n// a does this.\nfunc a(\n\tb int,\n) {\nagain:\n\tb++\n}\n\n// c does that.\n" +
		"func c() {}\n"
	wantEqual(t, declarationsIn(languageOf("a.go"), text),
		[]declaration{{name: "a", line: 3, start: 2, end: 9}, {name: "c", line: 11, start: 10, end: 12}})
}

func TestKindsOfFile(t *testing.T) {
	for file, want := range map[string]fileKind{
		"src/latest.go": kindSource, "testing/fake.go": kindSource, "CMakeLists.txt": kindSource,
		"a_test.go": kindTest, "tests/helper.py": kindTest, "a.spec.ts": kindTest, "examples/a.rs": kindExample,
		"LICENSE": kindProse, "docs/a.md": kindProse, "a.yml": kindData, "a.unknown": kindOther,
	} {
		if got := kindOfFile(file); got != want {
			t.Errorf("%s: got %d, want %d", file, got, want)
		}
	}
}

func checkDeclarations(t *testing.T, text string) {
	lines := strings.Split(text, "\n")
	for i := range languages {
		last := -1
		for _, d := range declarationsIn(&languages[i], text) {
			if d.start <= last || d.line < d.start || d.end <= d.line || d.end > len(lines) || d.name == "" ||
				!strings.Contains(lines[d.line], d.name) {
				t.Fatalf("%q as%s: %+v", text, languages[i].types, d)
			}
			last = d.line
		}
	}
}

var codePieces = []string{"\nfunc ", "\ndef ", "\n  class ", "pub ", "const ", "impl", "@", "(", ")", "<", ">", "}",
	"=", ".", ";", `"""`, "/*", "*/", "cart", "\n"}

func TestAnyTextHasOrderlyDeclarations(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 11))
	for range 2000 {
		checkDeclarations(t, randomText(random, codePieces...)+randomText(random, codePieces...))
	}
}

func FuzzDeclarations(f *testing.F) {
	f.Add("// a\npub(crate) fn a<T>(b: T) {\n  @c def d.e(\"\"\"\n}\nint f(void) {")
	f.Fuzz(checkDeclarations)
}
