// Keeping credentials from the user's answers out of the result. The AI is told
// not to copy them, but the result goes into git, so that is not left to trust.

package main

import (
	"slices"
	"strings"
	"unicode"
)

func alphanumericRuns(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) })
}

func withoutSecrets(text string, answers []answered) string {
	for _, a := range answers {
		askedFor := slices.ContainsFunc(alphanumericRuns(a.question), func(word string) bool {
			return slices.Contains([]string{"password", "passphrase", "secret", "token", "key", "credential", "credentials"}, word)
		})
		for word := range strings.FieldsSeq(a.answer) {
			// What the AI itself said, such as an option, is no secret.
			if secret := secretIn(strings.Trim(word, "\"'`,;.()"), askedFor); secret != "" && !strings.Contains(a.question, strings.ToLower(secret)) {
				text = strings.ReplaceAll(text, secret, "REDACTED")
			}
		}
	}
	return text
}

// secretIn returns the part of a word that looks like a credential, or "".
func secretIn(word string, askedFor bool) string {
	if _, rest, isURL := strings.Cut(word, "://"); isURL {
		login, _, hasLogin := strings.Cut(rest, "@")
		if _, password, _ := strings.Cut(login, ":"); hasLogin && password != "" {
			return login
		}
		return ""
	}
	if name, value, _ := strings.Cut(word, "="); strings.Trim(value, "=") != "" && isYAMLWord(name) {
		word = strings.Trim(value, `"'`)
	}
	mixed := 0 // the longest run with both letters and digits; in names and versions it is short
	for _, run := range alphanumericRuns(word) {
		if strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter) {
			mixed = max(mixed, len(run))
		}
	}
	isHash := strings.Trim(word, "0123456789abcdef") == ""
	hasKeyPrefix := slices.ContainsFunc([]string{"sk-", "sk_", "ghp_", "github_pat_", "xoxb-", "glpat-"},
		func(prefix string) bool { return strings.HasPrefix(word, prefix) })
	if mixed >= 16 && !isHash || len(word) >= 8 && (hasKeyPrefix || askedFor && mixed >= 6) {
		return word
	}
	return ""
}
