// Revising a spec with the guided planner: by an exact form, or else as an amendment in the user's words.

package main

import (
	"context"
	"slices"
	"strings"
)

type guidedReviser struct {
	guide
	revision *revision
}

func (g *guidedReviser) drop(c *conversation, kind *output, number int) ([]draft, error) {
	return dropFromDrafts(c, kind, number)
}

func (g *guidedReviser) next(ctx context.Context, c *conversation) (turn, error) {
	request, waits := g.message(c)
	switch {
	case c.Phase == phaseMessage && isQuestion(request):
		return g.answer(ctx, c, request)
	case !waits && c.drafts != nil:
		return draftedTurn(c.waitingDrafts()), nil
	case !waits:
		request = c.request
	}
	before := g.revision.file
	if c.drafts != nil {
		before = readDocument(c.drafts[0])
	}
	after, isExact := exactlyEdited(before, request)
	switch {
	case g.revision.moved != nil && c.drafts == nil:
		after = g.followRenames(before)
	case !isExact:
		after = amended(g.job.project, before, request)
		remedy := "answer e"
		if g.yes {
			remedy = "edit the file"
		}
		g.console.notify("decree: that is none of the exact forms, so your words go under \"## %s\"; "+
			"to change the text itself, %s", amendmentsHeading, remedy)
	}
	return draftedTurn([]draft{{document: after}}), nil
}

func (g *guidedReviser) followRenames(d document) document {
	text := d.text
	for _, moved := range g.revision.moved {
		if moved.now == "" {
			g.console.notify("decree: %s does not exist, and git knows of no rename; to change it, say: Replace %[1]s "+
				"with NEW-PATH", moved.written)
		} else {
			text = replacePath(text, moved.written, moved.now)
		}
	}
	return readDocument(text)
}

// amended fences a request that has headings, or an item that opens with a path. The gate would take such an item as
// the reason why that file need not change.
func amended(p *project, d document, request string) document {
	const override = "These were asked for later. Where they differ from the text above, they override it."
	request = asTyped(request)
	if _, found := sectionCalled(d, amendmentsHeading); !found {
		d = d.withAmendmentsHeading()
	}
	if !strings.Contains(d.text, override) {
		d = withBlock(d, amendmentsHeading, override)
	}
	isPath := func(named namedPath) bool { return !named.isDoubtful || p.exists(named.name()) }
	hasMeaning := func(b block) bool {
		return b.kind == headingBlock || slices.ContainsFunc(readAmendment(b.content, 0).paths, isPath)
	}
	switch {
	case slices.ContainsFunc(bodyOnly(request).blocks(), hasMeaning):
		return withBlock(d, amendmentsHeading, fenced("markdown", request))
	case isPlainLine(request):
		return withItem(d, amendmentsHeading, request)
	}
	return withBlock(d, amendmentsHeading, closedMarkdown(request))
}
