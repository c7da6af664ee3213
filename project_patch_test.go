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
