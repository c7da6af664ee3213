// What a server's failure means: its own message, whether another try can help, and what the user should do.

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// apiRefusal is an answer with a status other than 200. Show it through explain.
type apiRefusal struct {
	status  int
	header  http.Header
	problem apiProblem
}

func (r *apiRefusal) Error() string { return fmt.Sprint("status ", r.status) }

func (r *apiRefusal) isTemporary() bool {
	return isBusy(r.status, r.header) && !r.problem.mentions("insufficient_quota") && !r.problem.tooLong()
}

// mayBeAboutAnOption reports whether a plainer request could succeed.
// A router answers 404 when none of its providers takes the parameters.
func (r *apiRefusal) mayBeAboutAnOption() bool {
	invalid := r.status == http.StatusBadRequest || r.status == http.StatusUnprocessableEntity
	return invalid && !r.problem.tooLong() || r.noSuchModel() && r.problem.mentions("parameter")
}

func (r *apiRefusal) noSuchModel() bool {
	withoutPath := apiProblem{raw: strings.ReplaceAll(r.problem.raw, "/models", "")}
	return r.status == http.StatusNotFound && withoutPath.mentions("model", "deployment", "no endpoints")
}

func (r *apiRefusal) noSuchPath() bool {
	return r.status == http.StatusNotFound && !r.noSuchModel() || r.status == http.StatusMethodNotAllowed
}

func (r *apiRefusal) remedy() string {
	switch {
	case r.status == http.StatusUnauthorized, r.status == http.StatusBadRequest && r.problem.mentions("api key"):
		return "check OPENAI_API_KEY"
	case r.noSuchModel() && r.problem.mentions("deployment"):
		return "give the deployment's name as --model"
	case r.noSuchModel():
		return "check --model"
	case r.noSuchPath():
		return "check --url"
	case r.status/100 == 3:
		return "if you trust that address, give it with --url"
	}
	return r.problem.remedy()
}

// apiProblem is a failure in the server's own words. Show it through explain.
type apiProblem struct {
	message string
	raw     string // all that the server said, in lower case
}

const raiseWindow = "raise the server's window (OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama-server), " +
	"or send less"

func (p apiProblem) Error() string { return p.message }

func (p apiProblem) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(p.raw, word) })
}

func (p apiProblem) tooLong() bool {
	return p.mentions("context_length", "context length", "context_size", "context size", "context window",
		"prompt is too long", "input token count", "request too large")
}

func (p apiProblem) remedy() string {
	switch {
	case p.mentions("context_size", "context size"): // a setting of the server's; a model's length is fixed
		return raiseWindow
	case p.mentions("request too large"): // a limit of the account's, which may be far below the window
		return "set --ctx below that limit, or send less"
	case p.tooLong():
		return "give the model's window with --ctx, so that decree keeps within it, or send less"
	case p.mentions("content_filter"):
		return "reword the request, or choose another --model"
	case p.mentions("<html"):
		return "check --url, and any proxy"
	}
	return ""
}

// readAPIProblem finds the message in any of the shapes that servers and proxies give an error.
func readAPIProblem(data []byte) apiProblem {
	data = bytes.TrimSpace(data)
	problem := apiProblem{message: cmp.Or(string(data), "its answer was empty"), raw: strings.ToLower(string(data))}
	var value any
	if err := json.Unmarshal(data, &value); err == nil {
		plain, _ := json.Marshal(value) // undoes escapes, which could disguise the key
		problem.message = cmp.Or(findMessage(value), string(plain))
	} else if bytes.HasPrefix(data, []byte("<")) {
		_, title, _ := strings.Cut(string(data), "<title>")
		title, _, _ = strings.Cut(title, "<")
		problem.message, problem.raw = "it sent a web page"+enclosed(" (", title, ")"), "<html"
	}
	return problem
}

// findMessage prefers a provider's answer, which a router passes on as text in metadata.raw, to the router's own.
func findMessage(value any) string {
	switch value := value.(type) {
	case string:
		var inner any
		_ = json.Unmarshal([]byte(value), &inner) // most messages are plain text
		return cmp.Or(findMessage(inner), value)
	case []any:
		if len(value) > 0 {
			return findMessage(value[0])
		}
	case map[string]any:
		metadata, _ := value["metadata"].(map[string]any)
		for _, field := range []any{metadata["raw"], value["error"], value["message"], value["detail"]} {
			if message := findMessage(field); message != "" {
				return message
			}
		}
	}
	return ""
}
