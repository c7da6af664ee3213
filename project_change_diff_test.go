package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestParsePatch(t *testing.T) {
	const hunk, epoch = "@@ -1 +1 @@\n-a\n+b\n", "\t1970-01-01 00:00:00 +0000\n"
	for patch, want := range map[string]string{
		"diff --git a/a b/c b/a b/c\nold mode 100644\nnew mode 100755\n":                   "a b/c",
		"diff --git \"a/\\303\\274\" \"b/\\303\\274\"\nnew file mode 100644\n":             "+ü",
		"diff --git i/x w/x\ndeleted file mode 100644\nBinary files i/x and w/x differ\n":  "-x",
		"diff --git a/x b/long/x\nrename from x\nrename to long/x\n":                       "+long/x -x",
		"diff --git a/x b/y\ncopy from x\ncopy to y\n":                                     "+y",
		"--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n\n--- a/y\n+++ b/y\n--- a/z\n+++ /dev/null\n":  "x -z",
		"--- /tmp/old/d/x" + epoch + "+++ /tmp/new/d/x\t2026\n" + hunk:                     "+d/x",
		"--- x.orig\n+++ x\n" + hunk + "Binary files old/a and b and new/a and b differ\n": "a and b x",
		"Subject: x\n---\n x | 1 +\n\ndiff --cc x\n--- a/x\n+++ b/x\n":                     "x",

		"diff --git a/x b/x\nnew file mode 1\nindex 0..a\ndiff --git a/x b/x\ndeleted file mode 1\nindex a..0\n": "",
		"--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+a\n--- a/x\n+++ b/x\n" + hunk:                                   "+x",
		"--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+a\n--- a/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n":                 "",
		"--- a/x\n+++ b/x\n" + hunk + "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-b\n+a\n":                                  "",
		"--- a/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+b\n":                 "x",

		"--- old/x\t1969-12-31 19:00:00 -0500\n+++ new/x\t2026\n" + hunk: "+x",
		"--- old/x\t2026\n+++ new/x" + epoch + hunk:                      "-x",
		"diff --cc x\n": "x", "diff --combined x\n": "x", "see --git a b\nsee --cc y\n+++ b/z\n": "", "--- a/x\nsee b/x\n": "",
		"Binary files are large\nThese two a and b differ\n": "", "--- a/`x`\n+++ b/`x`\n" + hunk: "`x`", "--- `x`\n+++ `x`\n" + hunk: "`x`",
		"--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+++ b/y\n--- a/z\n+++ b/z\n" + hunk:                    "x z",
		"diff --git a/x b/x\nindex a..b\n@@ -1 +1 @@\n-a\n+b\nindex 0..0\ndiff --git a/x b/x\nindex b..a\n@@ -9 +9 @@\n-c\n+d\n": "",
		"diff --git a/x b/x\nnew file mode 1\nindex 0..a\ndiff --git a/x b/x\nindex a..b\n":                                      "+x",
		"diff --git a/x b/x\nindex a..b\ndiff --git a/x b/x\ndeleted file mode 1\nindex c..0\n":                                  "-x",
		"diff --git a/x b/x\nnew file mode 1\ndiff --git a/x b/x\nold mode 1\nnew mode 2\n":                                      "+x",
		"diff --git a/x b/x\nold mode 1\nnew mode 2\ndiff --git a/x b/x\nold mode 2\nnew mode 3\n":                               "x",
		"--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+++ b/y\n":                                             "x",
		"diff --git a/x b/x\ndeleted file mode 1\nindex a..0\ndiff --git a/x b/x\nnew file mode 1\nindex 0..b\n":                 "x",
		"diff --git a/x b/x\nnew file mode 1\nindex 0..a\ndiff --git a/x b/x\ndeleted file mode 1\nindex b..0\n":                 "",
		"diff --git a/x b/x\ndeleted file mode 1\nindex a..0\ndiff --git a/x b/x\nnew file mode 1\nindex 0..a\n":                 "",
		// git log -p has the newest commit first.
		"diff --git a/x b/x\nindex b..c\ndiff --git a/x b/x\nindex a..b\n":                      "x",
		"diff --git a/x b/x\nindex a..b\ndiff --git a/x b/x\nnew file mode 1\nindex 0..a\n":     "+x",
		"diff --git a/x b/x\ndeleted file mode 1\nindex b..0\ndiff --git a/x b/x\nindex a..b\n": "-x",
	} {
		var got []string
		for _, f := range netEffect(parsePatch(patch)) {
			got = append(got, map[changeKind]string{created: "+", deleted: "-"}[f.kind]+f.name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gave %q, not %q", patch, got, want)
		}
	}
}

// checkPatch shows that no text in a hunk is taken for a header.
func checkPatch(t *testing.T, text string) {
	parsePatch(text)
	lines := strings.Split(text, "\n")
	patch := fmt.Sprintf("--- a/x\n+++ b/x\n@@ -1,%d +1,%[1]d @@\n-%s\n+%s\n", len(lines),
		strings.Join(lines, "\n-"), strings.Join(lines, "\n+"))
	files := parsePatch(patch)
	wantEqual(t, []any{len(files), files[0].name, files[0].patch, len(files[0].hunks[0].new)}, []any{1, "x", patch, len(lines)})
}

func TestAHunkIsOnlyText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		checkPatch(t, randomText(random, "\ndiff --git ", "\n-- a/y", "\n++ b/y", "\n--- ", "\n+++ ", "\n@@ -", "\nBinary files ", " differ", "\r"))
	}
}

func FuzzPatch(f *testing.F) {
	f.Add("diff --git \"a/x\" b/x\nrename from x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n")
	f.Fuzz(checkPatch)
}

func TestHowDeepADiffGoes(t *testing.T) {
	const edit, binary = "diff --git a/x b/x\n--- a/x\n+++ b/x\n", "diff --git a/x b/x\nBinary files a/x and b/x differ\n"
	for patch, want := range map[string]changeDepth{
		edit + "@@ -1 +1 @@\n-a\n+b\n@@ -9 +9 @@\n-c\n+ c\n":         inContent,
		edit + "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n": inSpaceOrMode,
		edit + "@@ -1 +1 @@\n-a\n+a \n":                              inSpaceOrMode,
		edit + "@@ -1 +1 @@\n-a\n+ a\n":                              inContent,
		edit + "@@ -5 +4,0 @@\n-a\n":                                 inContent,
		edit + "@@ -1 +0,0 @@\n-a\n":                                 toNothing,
		"--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+ \n":                toNothing,
		binary + edit + "@@ -1 +1 @@\n-a\n+ a\n":                     inContent,
		edit + "@@ -1 +1 @@\n-a\n+ a\n" + binary:                     inContent,
	} {
		wantEqual(t, []any{patch, netEffect(parsePatch(patch))[0].depthInDiff()}, []any{patch, want})
	}
}

func TestADiffIsUndoneOrApplied(t *testing.T) {
	added, removed := "--- a/x\n+++ b/x\n@@ -1 +1,2 @@\n a\n+b\n", "--- a/x\n+++ b/x\n@@ -1,2 +1 @@\n a\n-b\n"
	for _, onDisk := range []string{"a\n", "a\nb\n"} {
		wantEqual(t, parsePatch(added)[0].versionsAround(onDisk), versions{before: "a\n", after: "a\nb\n", isKnown: true})
		wantEqual(t, parsePatch(removed)[0].versionsAround(onDisk), versions{before: "a\nb\n", after: "a\n", isKnown: true})
	}
	wantEqual(t, parsePatch(added)[0].versionsAround("other\n").isKnown, false)
}
