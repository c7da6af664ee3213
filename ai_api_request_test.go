package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// objection is a server's answer to any request that holds a text.
type objection struct {
	to, body string
	status   int
}

func invalid(to, message string) objection {
	return objection{to: to, status: 400, body: `{"error":{"message":"` + message + `","type":"invalid_request_error"}}`}
}

// objecting raises the first objection that applies, and else gives the reply, streamed if that is asked for.
func objecting(reply string, objections ...objection) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer := httpAnswer(200, `{"choices":[{"message":{"content":`+jsonString(reply)+`},"finish_reason":"stop"}]}`)
		if strings.Contains(string(body), `"stream":true`) {
			answer = httpAnswer(200, sseText(reply)+sseEnd("stop", ""))
		}
		for _, o := range slices.Backward(objections) {
			if strings.Contains(string(body), o.to) {
				answer = httpAnswer(o.status, o.body)
			}
		}
		answer(w, r)
	}
}

const hasSchema, hasStream, hasSystem = `"response_format"`, `"stream":true`, `"role":"system"`

var fullRequest = apiRequest{
	model: "m", messages: []llmMessage{{role: "system", content: "Be brief."}, {role: "user", content: "hi"}},
	temperature: new(float32(0.2)), seed: new(uint64(1)), maxTokens: 50, noThinking: true,
}

func TestAPIDropsOnlyWhatIsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		objections []objection
		dropped    string
	}{
		"a well-behaved server":                     {},
		"Groq and Anthropic, which refuse a schema": {objections: []objection{invalid(hasSchema, "No json_schema")}},
		"OpenRouter": {objections: []objection{{to: `"seed"`, status: 404, body: noProvider}}, dropped: "seed"},
		"a template": {objections: []objection{invalid(hasSystem, "Developer instruction is not enabled")}, dropped: "system"},
		"no words":   {objections: []objection{{to: hasStream, status: 422}}, dropped: "stream"},
		"misleading words": {
			objections: []objection{invalid(`"seed"`, "The upstream system has a temperature")}, dropped: "seed",
		},
		"a reasoning model": {
			objections: []objection{
				invalid(hasStream, "Your organization must be verified"), invalid(`"temperature"`, "Only 1 is supported"),
				invalid(`"max_tokens"`, "Use 'max_completion_tokens' instead"), invalid("chat_template_kwargs", "Unknown"),
			},
			dropped: "stream temperature chat_template_kwargs",
		},
		"one answer to two faults": {
			objections: []objection{invalid(hasSystem, "No"), invalid(hasStream, "No")},
			dropped:    "chat_template_kwargs reasoning_effort stream_options seed temperature max_tokens system stream",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := startAPIMock(t, "/v1", objecting("Hello", c.objections...))
			reply, err := m.complete(t.Context(), fullRequest)
			wantEqual(t, []any{reply, err, strings.Join(m.dropped, " ")}, []any{apiReply{text: "Hello"}, nil, c.dropped})
			asked := len(m.bodies)
			wantEqual(t, asked == 1, c.dropped == "")
			_, err = m.complete(t.Context(), fullRequest)
			wantEqual(t, []any{err, len(m.bodies), len(m.notices)}, []any{nil, asked + 1, min(len(c.dropped), 1)})
			wantEqual(t, []any{m.bodies[asked], len(m.waits)}, []any{m.bodies[asked-1], 0})
		})
	}
}

func TestAPIPlainerRequestsLoseNoText(t *testing.T) {
	m := startAPIMock(t, "/v1", objecting("Hello", invalid(hasSystem, "No role"), invalid(`"seed"`, "No seed")))
	_, err := m.complete(t.Context(), fullRequest)
	must(t, err)
	wantContains(t, m.bodies[len(m.bodies)-1],
		`"messages":[{"content":"Be brief.\n\nhi","role":"user"}]`)
	wantContains(t, m.notices[0], "going on without the system role, seed, since", "said: No role")
}

func TestAPIWrongRequestFailsWithTheFirstMessage(t *testing.T) {
	answers := 0
	for _, answer := range []http.HandlerFunc{
		objecting("", invalid(hasStream, "Refusal 1"), invalid(`"model"`, "Another")),
		func(w http.ResponseWriter, r *http.Request) { // no two refusals are alike
			answers++
			httpAnswer(400, fmt.Sprint("Refusal ", answers))(w, r)
		},
	} {
		m := startAPIMock(t, "/v1", answer)
		_, err := m.complete(t.Context(), apiRequest{messages: fullRequest.messages})
		wantEqual(t, strings.HasSuffix(fmt.Sprint(err), "Bad Request: Refusal 1"), true)
		wantEqual(t, []any{len(m.bodies) <= 6, len(m.waits), len(m.notices), len(m.dropped)}, []any{true, 0, 0, 0})
	}
}

func (m *apiMock) model(t *testing.T, o modelOptions) *apiModel {
	return &apiModel{console: quietConsole(t), client: m.apiClient, options: o}
}

func TestAPISamplingOfChatsAndOfTheGuidedPlanner(t *testing.T) {
	hi := []llmMessage{{role: "user", content: "hi"}}
	chosen := modelOptions{temperature: new(float32(0.5)), seed: new(uint64(7))}
	const off = " none map[enable_thinking:false]"
	for _, c := range []struct {
		options modelOptions
		request completion
		want    string // temperature, seed, and the two switches for thinking
	}{
		{want: "<nil> <nil> <nil> <nil>"},
		{request: completion{limit: 9}, want: "0.2 <nil>" + off},
		{options: chosen, want: "0.5 7 <nil> <nil>"},
	} {
		m := startAPIMock(t, "/v1", objecting(`{"a":"b"}`))
		c.request.messages = hi
		_, err := m.model(t, c.options).complete(t.Context(), c.request)
		must(t, err)
		var sent map[string]any
		must(t, json.Unmarshal([]byte(m.bodies[0]), &sent))
		got := fmt.Sprintln(sent["temperature"], sent["seed"], sent["reasoning_effort"], sent["chat_template_kwargs"])
		wantEqual(t, got, c.want+"\n")
	}
}

func TestAPIKeepsALimitThatTheServerRefuses(t *testing.T) {
	m := startAPIMock(t, "/v1", objecting("Five words make a reply.", invalid("max_tokens", "Too large")))
	reply, err := m.model(t, modelOptions{maxTokens: 2}).complete(t.Context(), completion{})
	wantEqual(t, []any{reply.cut, err, m.dropped}, []any{true, nil, []string{"max_tokens"}})
}
