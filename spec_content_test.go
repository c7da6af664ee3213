package main

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// criteriaOf writes each criterion as its text, then its marks.
func criteriaOf(text string) string {
	var all []string
	for _, c := range readContent(readDocument(text)).criteria {
		line := c.text
		for _, test := range c.tests {
			line += map[bool]string{false: " +", true: " ="}[test.isExisting] + test.name
		}
		if c.isManual {
			line += " !"
		}
		all = append(all, line)
	}
	return strings.Join(all, "|")
}

func TestWhatACriterionIs(t *testing.T) {
	const head = "## Acceptance Criteria\n\n"
	for text, want := range map[string]string{
		head + "These hold:\n\n- A. (test: `a`, `b (c)`)\n- B\n  wraps (Existing Test: `d`) (manual).": "A. +a +b (c)|B wraps =d !",
		head + "- A\n  - Given\n  - Then\n- B":                                                         "A Given Then|B",
		head + "- Group\n  - A (test: a)\n  - B":                                                       "A +a|B",
		head + "### One (test: `a`)\n- Given\n- Then\n### Two\n- B":                                    "One Given Then +a|B",
		head + "```gherkin\nScenario\n```\n\n(test: `a`)":                                              "```gherkin Scenario ``` +a",
		head + "| Case | Proof |\n|--|--|\n| A | (test: `a`) |":                                        "| A | | +a",
		head + "- A *(test: `` a`b ``)*\n- ~~B (test: `b`)~~":                                          "A +a`b",
		head + "- Add a (manual) mode\n- Write `(test: x)`":                                            "Add a (manual) mode|Write `(test: x)`",
		"## 验收\n\n- 缓存被清空（test：`a`）。\n- 其他":                                                            "缓存被清空 +a",
		"**Done when:**\n\n- A\n\nA remark.\n\n- B":                                                    "A",
		"## Email Verification\n\n- A\n\n## Amendments\n\n- It is checked by hand (manual)":            "",
	} {
		wantEqual(t, []string{text, criteriaOf(text + "\n")}, []string{text, want})
	}
}

func TestAnAmendmentThatIsWrittenIsReadBack(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(35, 1))
	bodies := []string{"# A\n", "# A\n\n## Amendments\n", "# A\n\n## Amendments\n\nA line.\n\n## Notes\n\n- b\n", "# A\n## Amendments\n1. `x.go`: Old."}
	for i := range 3000 {
		file := "d/" + randomText(random, "/", ".go", "*", "(new)", ",", "<!--") + "x"
		name, before := amendablePath(cleanName(file)), readDocument(bodies[i%len(bodies)])
		after := readContent(before.withAmendments([]string{amendmentText(name, "Why.")})).amendments
		last := after[len(after)-1]
		if len(after) != len(readContent(before).amendments)+1 || last.reason != "Why." || !isWithin(last.paths[0].name(), cleanName(file)) {
			t.Fatalf("%q was read back as %+v", file, after)
		}
	}
}

func FuzzSpecContent(f *testing.F) {
	f.Add("# A\n## Done When\n- a (test: `b`, c) (manual)\n  - d\n\n| a |\n|-|\n| (existing test: `e`) |\n## Amendments\n- `a.go` (why)\n")
	f.Fuzz(func(t *testing.T, text string) {
		s := newSpec(loginSpec, text)
		for _, c := range s.content().criteria {
			for _, test := range c.tests {
				if test.name == "" {
					t.Error("a test has no name")
				}
			}
		}
		if lost, added := unmatched(passagesOf(s), passagesOf(s)); lost != nil || added != nil {
			t.Errorf("a spec differs from itself: %v", lost)
		}
	})
}
