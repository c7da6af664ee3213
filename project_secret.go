// Finding credentials: by their own form here, and by a secret's name in project_secret_name.go.
// A prompt loses every line that may hold one, which costs it little. A user's words lose only what is certain.

package main

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// findCredentials returns the values in text that are certainly credentials.
func findCredentials(text string) (values []string) {
	for _, found := range credentialSpans(text, &certainValues) {
		values = append(values, text[found.start:found.end])
	}
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// newKeys returns the credentials of a reply that the old text lacks. With no request to compare, it takes only
// those that are too random or too long to be an example.
func newKeys(reply, old string) []string {
	const longestExample = 19
	return slices.DeleteFunc(findCredentials(reply), func(value string) bool {
		kind := kindOfCharacters(value)
		isExample := kind == plainValue || kind == mixedValue && len(value) <= longestExample
		return isExample || strings.Contains(old, value)
	})
}

// withoutCredentialLines empties every line that may hold a credential, so the others keep their numbers.
func withoutCredentialLines(text string) string {
	var kept strings.Builder
	done := 0
	for _, span := range credentialSpans(text, &possibleValues) {
		if span.end <= done {
			continue
		}
		start := max(done, strings.LastIndexByte(text[:span.start], '\n')+1)
		rest, _, _ := strings.Cut(text[span.end:], "\n")
		kept.WriteString(text[done:start])
		kept.WriteString(strings.Repeat("\n", strings.Count(text[start:span.end], "\n")))
		done = span.end + len(rest)
	}
	return kept.String() + text[done:]
}

// redacted replaces the secrets in text. One that could be an ordinary word goes only where it stands as a credential.
func redacted(text string, secrets []string) string {
	const mark = "REDACTED"
	if len(secrets) == 0 {
		return text
	}
	const prefixSize = 2
	isSecret, lengths := map[string]bool{}, map[string][]int{} // of those that go everywhere, by their prefix
	for _, secret := range secrets {
		isSecret[secret] = true
		prefix := secret[:min(len(secret), prefixSize)]
		if kindOfCharacters(secret) >= mixedValue && !slices.Contains(lengths[prefix], len(secret)) {
			lengths[prefix] = append(lengths[prefix], len(secret))
		}
	}
	ends := map[int]int{} // of those that stand as credentials, by their starts
	for _, found := range credentialSpans(text, &certainValues) {
		if isSecret[text[found.start:found.end]] {
			ends[found.start] = found.end
		}
	}
	var kept strings.Builder
	done := 0
	for start := range len(text) {
		end := ends[start]
		for _, length := range lengths[text[start:min(start+prefixSize, len(text))]] {
			if start+length <= len(text) && isWholeWord(text, start, start+length) && isSecret[text[start:start+length]] {
				end = max(end, start+length)
			}
		}
		if end > 0 && start >= done {
			kept.WriteString(text[done:start] + mark)
		}
		done = max(done, end)
	}
	return kept.String() + text[done:]
}

// credentialSpans tries each rule on every word of the text. The spans are in order, and never overlap.
func credentialSpans(text string, least *leastValues) []span {
	var spans []span
	named := secretSearch{text: text, least: least}
	for start := 0; start < len(text); {
		if !isKeyByte(text[start]) {
			start++
			continue
		}
		end := start + len(leadingRun(text[start:], isKeyByte))
		found := credentialAt(text, start, end)
		if found.end > 0 {
			spans = append(spans, found)
		} else {
			named.around(span{start: start, end: end})
		}
		start = max(end, found.end)
	}
	return joinedSpans(append(spans, named.found...))
}

// joinedSpans sorts spans, and makes one of those that overlap.
func joinedSpans(spans []span) (joined []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.start < joined[last].end {
			joined[last].end = max(joined[last].end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// A secretPattern matches at the start of a text. It is compiled on first use, since most runs need few of them.
type secretPattern func() *regexp.Regexp

func newSecretPattern(pattern string) secretPattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")") })
}

// cut returns the text of the group that matched, and all that comes before it. Both are "" if none did.
func (p secretPattern) cut(text string) (before, group string) {
	for span := range slices.Chunk(p().FindStringSubmatchIndex(text), 2) {
		if span[0] >= 0 {
			before, group = text[:span[0]], text[span[0]:span[1]]
		}
	}
	return before, group
}

// In each of these, the group is the credential. \x60 is a backtick.
var (
	urlPassword   = newSecretPattern(`://[^\x00- /?"'\x60:]*:([^\x00- /?"'\x60]{3,})@`)
	slackHookPath = newSecretPattern(`\.slack\.com/services/([[:alnum:]/]*[[:alnum:]]{20}[[:alnum:]/]*)`)

	// providerKey has the prefixes that providers give their keys, each with the least that follows it.
	providerKey = newSecretPattern(`(?:sk-|glpat-|glrt-|github_pat_|xox[bpas]-|xapp-)([\w-]{20,})` +
		`|(?:[sr]k_live_|[sr]k_test_|whsec_|AKIA|ASIA)([\w-]{16,})` +
		`|(?:gh[pousr]_|hf_|npm_|gsk_|xai-|AIza|pypi-AgE|dop_v1_|shpat_)([\w-]{30,})` +
		`|(?:GOCSPX-|dckr_pat_|AGE-SECRET-KEY-1)([\w-]{24,})` +
		`|(?:eyJ|SG\.|ya29\.|hvs\.)([\w.-]{49,}[\w-])`)
)

// credentialAt returns the credential that the word text[start:end] is or introduces, or the zero span.
// It runs on every word that the map shows, so a cheap test comes before each pattern.
func credentialAt(text string, start, end int) span {
	const longestValue = 8 << 10 // also keeps the search linear in a text with no spaces
	word, rest := text[start:end], text[end:min(len(text), end+longestValue)]
	if strings.HasSuffix(word, "--BEGIN") {
		if length := privateKeyLength(rest); length > 0 {
			return span{start: start, end: end + length}
		}
	}
	if length := providerKeyLength(text[start:end+len(rest)], word); length > 0 {
		return span{start: start, end: start + length}
	}
	var before, value string
	var certain bool
	switch {
	case strings.HasPrefix(rest, "://"):
		before, value = urlPassword.cut(rest)
		// In postgres://postgres:postgres@db, the password is a word that a spec needs.
		certain = value != word && before != "://"+value+":" && !isPlaceholder(value) && !isSecretsName(value)
	case word == "hooks":
		before, value = slackHookPath.cut(rest)
		certain = !isPlaceholder(value)
	}
	if !certain {
		return span{}
	}
	return span{start: end + len(before), end: end + len(before) + len(value)}
}

// privateKeyLength measures a PEM private key, from just after its "-----BEGIN". A header with no
// key under it, as in code that looks for one, gives 0.
func privateKeyLength(rest string) int {
	const shortestLine = 16 // of base64
	label, body, _ := strings.Cut(rest, "-----")
	if len(label) > 40 || !strings.Contains(label, "PRIVATE KEY") {
		return 0
	}
	length := len(label) + len("-----")
	key, tail, closed := strings.Cut(body, "-----END")
	if closed && longestRun(key, isBase64Byte) >= shortestLine {
		endLabel, _, _ := strings.Cut(tail[:min(len(tail), 40)], "-----")
		return min(len(rest), length+len(key)+len("-----END")+len(endLabel)+len("-----"))
	}
	// A key that was cut short ends with its last line of base64.
	keyLength, offset := 0, length
	for line := range strings.Lines(body) {
		if longestRun(line, isBase64Byte) >= 2*shortestLine {
			keyLength = offset + len(strings.TrimRight(line, "\r\n"))
		} else if offset > length && strings.TrimSpace(line) != "" && !strings.Contains(line, ": ") {
			break
		}
		offset += len(line)
	}
	return keyLength
}

// providerKeyLength measures the provider's key that text starts with. word is its first word.
func providerKeyLength(text, word string) int {
	const shortestKey = 20
	if len(word) < shortestKey && word != "SG" && word != "ya29" && word != "hvs" {
		return 0
	}
	prefix, body := providerKey.cut(text)
	// Names such as npm_config_update_notifier_interval are short words, and sk-xxxx… is a placeholder.
	isRandom := longestRun(body, isAlphanumeric) >= 16 || looksRandom(body)
	isPlainBase64 := prefix == "eyJ" && !strings.Contains(body, ".") // a JSON Web Token has dots
	if !isRandom || isPlainBase64 || strings.Contains(strings.ToLower(body), "xxxxxx") {
		return 0
	}
	return len(prefix) + len(body)
}

// looksRandom reports whether text switches between digits, small letters and capitals more often than
// names do. A random key switches at four places in ten, and ChaCha20Poly1305 at one in four.
func looksRandom(text string) bool { return 4*characterSwitches(text) > len(text) }

func characterSwitches(text string) (switches int) {
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		switchesDigit, rises := (a <= '9') != (b <= '9'), a >= 'a' && b < 'a'
		if isAlphanumeric(a) && isAlphanumeric(b) && (switchesDigit || rises) {
			switches++
		}
	}
	return switches
}

func isKeyByte(c byte) bool    { return isAlphanumeric(c) || c == '_' || c == '-' }
func isBase64Byte(c byte) bool { return isAlphanumeric(c) || c == '+' || c == '/' || c == '=' }
