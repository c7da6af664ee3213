// Every widget as it is drawn, at three sizes and in plain lines.

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// drawn shows a frame between bars, with a caret under the cursor.
func drawn(view frame, width int) (text string) {
	for row, line := range view.lines {
		text += "|" + line + strings.Repeat(" ", max(0, width-textWidth(line))) + "|\n"
		if row == view.row {
			text += strings.Repeat(" ", 1+view.column) + "^\n"
		}
	}
	return text
}

// wantFrames draws a new widget after each run of keys, in a usual, a small and the smallest terminal.
// A last pass shows the styles of the first two frames.
func wantFrames(t *testing.T, name string, newWidget func() widget, steps ...string) {
	var text strings.Builder
	play := func(title string, width, height int, show func(frame) string) {
		w := newWidget()
		for _, keys := range steps {
			if press(w, keys, func() { w.view(width, height) }) {
				t.Fatalf("%q finished the widget", keys)
			}
			fmt.Fprintf(&text, "======== %s, after %s\n%s", title, keyNames.Replace(fmt.Sprintf("%q", keys)), show(w.view(width, height)))
		}
	}
	t.Setenv("NO_COLOR", "1")
	for _, size := range [][2]int{{79, 24}, {32, 8}, {narrowestFrame, 3}} {
		width, height := size[0], size[1]
		play(fmt.Sprintf("%dx%d", width, height), width, height, func(view frame) string { return drawn(view, width) })
	}
	t.Setenv("NO_COLOR", "")
	steps = steps[:2]
	play("styles", 79, 8, func(view frame) string { return styleNames.Replace(asScriptLines(view.lines)) })
	wantGolden(t, "golden/frames-"+name, text.String())
}

var styleNames = strings.NewReplacer("\x1b[m", "</>", "\x1b[1m", "<bold>", "\x1b[2m", "<dim>", "\x1b[1;36m", "<cyan>", "\x1b[4;33m", "<match>")

var keyNames = strings.NewReplacer(`\x1b[A`, "↑", `\x1b[B`, "↓", `\x1b[C`, "→", `\x1b[D`, "←", `\x1b[Z`, "⇤", `\t`, "⇥", `\r`, "⏎")

func samplePlans() []choice {
	choices := []choice{
		{label: "spec", description: "Numbered specs, each with the files to change and the criteria that show it is done"},
		{label: "計画", description: "A name in wide letters"},
		{label: "a-plan-with-a-very-long-name-that-goes-on-and-on", description: "Long"},
		{label: "bare"},
	}
	for i := range 8 {
		choices = append(choices, choice{label: fmt.Sprint("step-", i+1), description: "One of many"})
	}
	return choices
}

func sampleQuestions() []formQuestion {
	return []formQuestion{
		{header: "Storage", text: "Where should the thumbnails be kept between two runs of the server?", options: []choice{
			{label: "On disk", description: "Outlives a restart, and needs a sweep that removes the oldest files when the disk is nearly full"},
			{label: "In memory, with a limit that the config gives"},
			{label: "Nowhere", description: "Resize each time"},
		}},
		{text: "Which formats?", multiple: true, options: []choice{{label: "JPEG"}, {label: "PNG"}, {label: "WebP", description: "Smaller"}}},
		{text: "Anything else?"},
	}
}

func sampleLists() []formQuestion {
	return []formQuestion{
		{text: "Which files change?", multiple: true, ticked: []bool{true, false}, options: []choice{{label: "cache.go", description: "Get"}, {label: "disk.go"}}},
		{text: "What is out of scope?", multiple: true, ticked: []bool{}},
	}
}

func TestGoldenFrames(t *testing.T) {
	const up, down, left, right, backTab = "\x1b[A", "\x1b[B", "\x1b[D", "\x1b[C", "\x1b[Z"
	wantFrames(t, "selector", func() widget { return newSelector("Choose a plan", samplePlans(), 1) },
		"", "sp", "\x15"+up, up+up, "zz")
	wantFrames(t, "editor", func() widget { return &lineEditor{prompt: "[5%] > ", history: []string{"An earlier line"}, recall: 1} },
		"", "Keep each thumbnail for 30 days, 界面 too, and then remove the oldest of them first", "\x1b\rA second line"+left+left,
		"\x01\x1bf"+right, up, down)
	wantFrames(t, "questions", func() widget { return newForm(sampleQuestions()) },
		"", down+down, "In a bucket that all the servers of one region share"+left, "\r "+down+down+" ", "GIF", "\r", "\t", up+up, "\r"+backTab)
	wantFrames(t, "lists", func() widget { return newForm(sampleLists()) }, "", down+" ", "\r", "\r")
}

func TestGoldenPlainQuestions(t *testing.T) {
	var text strings.Builder
	play := func(typed string, ask func(*console) (any, error)) {
		c := typedConsole(t, typed)
		answer, err := ask(c)
		shown, readErr := os.ReadFile(c.stderr.Name())
		must(t, readErr)
		fmt.Fprintf(&text, "======== typed %q\n%s\n-------- answer %+v, error %v\n", typed, shown, answer, err)
	}
	for _, typed := range []string{"\n", "0\n13\n12\n", " BARE \n", ""} {
		play(typed, func(c *console) (any, error) { return c.choose("Choose a plan", samplePlans(), 1) })
	}
	for _, typed := range []string{"3\n3, 1\nBe quick\n", "4\n\n"} {
		play(typed, func(c *console) (any, error) {
			answers, err := c.ask(sampleQuestions())
			return fmt.Sprintf("%q", answers), err
		})
	}
	for _, typed := range []string{"2\nBilling\n", "0\n\n", "yes\n\n", "3\n"} {
		play(typed, func(c *console) (any, error) { return c.tick(sampleLists()) })
	}
	wantGolden(t, "golden/frames-plain", text.String())
}
