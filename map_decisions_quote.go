// The Earlier Decisions of a prompt: which items of a related spec are quoted, and their text within a size.

package main

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	decisionsHeading = "## Earlier Decisions\n"

	planningAdvice = "These specs bear on the request, best first. A later spec overrides an earlier one. Where the " +
		"request contradicts one, tell the user before you plan, and name the spec. Do not plan again what a " +
		"pending one covers.\n"
	buildingAdvice = "These specs concern the same code. A later spec overrides an earlier one. Keep what " +
		"they decided. Where your spec cannot be built without undoing one, tell the user.\n"

	longestQuote = 360 // bytes
)

// decisions has the best first.
type decisions []decision

// decision is a related spec, without its credentials.
type decision struct {
	spec      *spec
	title     string
	quotes    []specQuote // those that bear on the request, best first
	others    []specQuote // in the spec's order
	bestWorth float64     // of the request's terms in one item of any section
}

type specQuote struct {
	label string // the heading that it stands under; "" for a requirement
	text  string
	role  sectionRole
	place int
	score float64
}

// study reads a spec item by item.
func (search *specSearch) study(c *specCandidate) decision {
	const farBehind = 4 // times its score would not match the best item
	clean := newSpec(c.spec.name, withoutCredentialLines(c.spec.text))
	clean.state = c.spec.state
	d := decision{spec: c.spec, title: clean.listedTitle()}
	content := clean.content()
	hasRequirements := content.withRole(roleRequirements) != nil
	for _, quote := range specQuotesIn(content.items) {
		d.bestWorth = max(d.bestWorth, search.worthOfItem(quote.text))
		isDecision := quote.role == roleRequirements || quote.role == roleExclusions || quote.role == roleAmendments
		if hasRequirements && !isDecision {
			continue
		}
		quote.text = search.excerpt(quote.text)
		if slices.ContainsFunc(search.query.termsIn(quote.text), search.query.isSpecific) {
			quote.score = search.worthOfItem(quote.text)
		}
		if quote.role != roleOwn && quote.role != roleCurrent && quote.role != roleVerification {
			quote.score *= statedRoleWeight
		}
		if !search.tree.namesHiddenFile(quote.text) {
			d.others = append(d.others, quote)
		}
	}
	best := math.SmallestNonzeroFloat64
	for _, quote := range d.others {
		best = max(best, quote.score)
	}
	d.take(func(quote specQuote) bool { return farBehind*quote.score >= best })
	slices.SortStableFunc(d.quotes, func(a, b specQuote) int { return cmp.Compare(b.score, a.score) })
	if d.quotes == nil { // its title or its files are what is related
		return d.withEveryRequirement()
	}
	return d.withAmendmentsToBest()
}

// worthOfItem counts a long item less, since it has more of any request's words.
func (search *specSearch) worthOfItem(text string) float64 {
	const usualSize = 120
	return search.worthOf(search.query.termsIn(text)) / math.Cbrt(max(1, float64(len(text))/usualSize))
}

// statedRoleWeight puts what a spec asks for ahead of its notes and steps, where any section may be quoted.
const statedRoleWeight = 1.5

// take moves some of the others to the end of the quotes.
func (d *decision) take(isWanted func(specQuote) bool) {
	var rest []specQuote
	for _, quote := range d.others {
		if isWanted(quote) {
			d.quotes = append(d.quotes, quote)
		} else {
			rest = append(rest, quote)
		}
	}
	d.others = rest
}

// withEveryRequirement adds what shares no word with the request, as far as there will be room.
func (d decision) withEveryRequirement() decision {
	for _, role := range []sectionRole{roleRequirements, roleAmendments, roleExclusions, roleCriteria, roleOverview} {
		d.take(func(quote specQuote) bool { return quote.role == role })
	}
	if d.quotes == nil {
		d.quotes, d.others = d.others, nil
	}
	return d
}

// withAmendmentsToBest puts the amendments that speak of the best quote straight after it, since they may overrule it.
func (d decision) withAmendmentsToBest() decision {
	best, rest := newMapQuery(d.quotes[0].text, ""), slices.Clone(d.quotes[1:])
	d.quotes = d.quotes[:1]
	d.take(func(quote specQuote) bool {
		return quote.role == roleAmendments && slices.ContainsFunc(best.termsIn(quote.text), best.isSpecific)
	})
	d.quotes = append(d.quotes, rest...)
	return d
}

// specQuotesIn makes one quote of an item and a short list inside it, since neither says much alone.
func specQuotesIn(items []specItem) (quotes []specQuote) {
	for i := 0; i < len(items); i++ {
		item := items[i]
		quote := specQuote{text: withoutStruckText(item.text), role: item.role, place: i}
		if !item.isProse() || quote.text == "" {
			continue
		}
		nested := nestedIn(items[i:])
		if len(nested) > 0 && nested[len(nested)-1].end-item.start <= longestQuote {
			for _, inner := range nested {
				quote.text += enclosedLines(" - ", withoutStruckText(inner.text))
			}
			i += len(nested)
		}
		quote.label = labelOf(item)
		quotes = append(quotes, quote)
	}
	return quotes
}

// labelOf keeps an exclusion, or an account of the old behaviour, from reading as a requirement.
func labelOf(item specItem) string {
	const longest = 40
	switch {
	case item.role == roleRequirements || item.chapter == "" && item.role == roleOwn:
		return ""
	case item.role == roleExclusions:
		return "Out of scope"
	case item.role == roleAmendments:
		return "Amendment"
	case item.chapter == "":
		return ""
	}
	return shortened(strings.TrimRight(item.section, ":"), longest)
}

// excerpt cuts a long text to the run of whole sentences that says most of the request.
func (search *specSearch) excerpt(text string) string {
	if len(text) <= longestQuote {
		return text
	}
	parts := strings.SplitAfter(text, ". ")
	best, bestWorth := "", -1.0
	for first := range parts {
		run, end := parts[first], first+1
		for ; end < len(parts) && len(run)+len(parts[end]) <= longestQuote; end++ {
			run += parts[end]
		}
		run = shortened(strings.TrimSpace(run), longestQuote)
		worth := search.worthOf(search.query.termsIn(run))
		if worth <= bestWorth {
			continue
		}
		if first > 0 {
			run = "… " + run
		}
		if end < len(parts) && !strings.HasSuffix(run, "…") {
			run += " …"
		}
		best, bestWorth = run, worth
	}
	return best
}

// heading gives the spec's name as Existing Specs does, then its state and title.
func (d decision) heading() string {
	const longestTitle = 120
	name, state := d.spec.base, string(d.spec.progress)
	if d.spec.state == stateOther {
		name = d.spec.name
	}
	if d.spec.state == stateOther && !d.spec.isBuilt() {
		state = string(stateOther)
	}
	return plainCodeLine(name+" ("+state+")"+enclosedLines(": ", shortened(d.title, longestTitle)), math.MaxInt)
}

// render returns the section within size tokens, or "". A nil count is tokensByBytes.
func (all decisions) render(advice string, size int, count func(string) int) string {
	const mostQuotes = 12 // of one spec
	if all == nil {
		return ""
	}
	// Each step adds a spec or a quote. The best spec gets the most quotes, and the others their first ones early.
	type step struct {
		spec     int
		priority float64
	}
	var steps []step
	for i, d := range all {
		steps = append(steps, step{spec: i, priority: float64(i)})
		for n := range min(len(d.quotes), mostQuotes) {
			steps = append(steps, step{spec: i, priority: float64(i) + float64(n)*(1+float64(i)/2)})
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.priority, b.priority) })
	return longestWithin(size, count, len(steps), func(n int) string {
		lines, text := make([]int, len(all)), ""
		for _, s := range steps[:n] {
			lines[s.spec]++
		}
		for i, d := range all {
			if lines[i] > 0 {
				text += d.listItem(lines[i] - 1)
			}
		}
		return enclosedLines("\n"+decisionsHeading+advice, text)
	})
}

// summary names each spec for the user, with its best quote.
func (all decisions) summary() string {
	const longestLine = 200
	var lines []string
	for _, d := range all {
		for _, line := range splitLines(d.listItem(min(len(d.quotes), 1))) {
			lines = append(lines, shortened(line, longestLine))
		}
	}
	return strings.Join(lines, "\n")
}

// listItem gives the best quotes in the spec's order. Each line starts with a mark of decree's own, so that no spec
// can pass for a part of the prompt.
func (d decision) listItem(quotes int) string {
	text := "- " + d.heading() + "\n"
	byPlace := func(a, b specQuote) int { return a.place - b.place }
	for _, quote := range slices.SortedFunc(slices.Values(d.quotes[:quotes]), byPlace) {
		line := strings.Join(strings.Fields(quote.text), " ")
		if quote.label != "" {
			line = "[" + quote.label + "] " + line
		}
		text += "  > " + plainCodeLine(line, math.MaxInt) + "\n"
	}
	return text
}
