package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"
)

const apiTestKey = "sk-test-0123456789abcdef"

// apiMock answers each request with the next handler, and repeats the last.
type apiMock struct {
	*apiClient
	url     string
	mu      sync.Mutex
	paths   []string
	bodies  []string
	waits   []time.Duration
	notices []string
}

func startAPIMock(t *testing.T, basePath string, handlers ...http.HandlerFunc) *apiMock {
	m := &apiMock{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.mu.Lock()
		handler := handlers[min(len(m.paths), len(handlers)-1)]
		m.paths, m.bodies = append(m.paths, r.URL.RequestURI()), append(m.bodies, string(body))
		m.mu.Unlock()
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	client, err := newAPIClient(server.URL+basePath, apiTestKey+"\n", func(format string, args ...any) {
		m.notices = append(m.notices, fmt.Sprintf(format, args...))
	})
	must(t, err)
	client.sleep = func(_ context.Context, wait time.Duration) error {
		m.waits = append(m.waits, wait)
		return nil
	}
	m.apiClient, m.url = client, server.URL
	return m
}

// chat sends a conversation whose messages alternate, starting with the user's.
func (m *apiMock) chat(texts ...string) (apiReply, error) {
	r := apiRequest{model: "m"}
	for i, text := range texts {
		r.messages = append(r.messages, llmMessage{role: []string{"user", "assistant"}[i%2], content: text})
	}
	return m.complete(context.Background(), r)
}

func httpAnswer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// httpHang sends the body and then nothing, until the client leaves.
func httpHang(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if body != "" {
			_, _ = io.WriteString(w, body)
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	}
}

func httpDrop(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func sseText(pieces ...string) (events string) {
	for _, piece := range pieces {
		text, _ := json.Marshal(piece)
		events += `data: {"choices":[{"delta":{"content":` + string(text) + `},"finish_reason":null}],"usage":null}` + "\n\n"
	}
	return events
}

func sseEnd(reason, usage string) string {
	return `data: {"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}` + "\n\n" +
		`data: {"choices":[],"usage":{` + usage + "}}\n\ndata: [DONE]\n\n"
}

var sseHello = sseText("Hel", "lo") + sseEnd("stop", "")

var apiStreamCases = []struct {
	name, body string
	want       apiReply
	problem    string
}{
	{name: "usage", body: sseText("Hel", "lo") + sseEnd("stop", `"prompt_tokens":9,"completion_tokens":2`), want: apiReply{text: "Hello", promptTokens: 9, replyTokens: 2}},
	{name: "length", body: sseText("Hel") + sseEnd("length", ""), want: apiReply{text: "Hel", cut: true}},
	{name: "an end with no reason", body: sseText("Hello") + "data: [DONE]\n\n", want: apiReply{text: "Hello"}},
	{name: "no reason and no end", body: sseText("Hel"), want: apiReply{text: "Hel", cut: true, reason: "none given"}},
	{name: "unstreamed, with no reason", body: `{"choices":[{"message":{"content":"a"}}]}`, want: apiReply{text: "a"}},
	{name: "an unknown reason", body: sseText("Hel") + sseEnd("OTHER", ""), want: apiReply{text: "Hel", cut: true, reason: "OTHER"}},
	{name: "an unsafe reason", body: sseEnd(`a\u001b[2J\n`+apiTestKey, ""), want: apiReply{cut: true, reason: "a [key]"}},
	{name: "Gemini's length", body: sseText("Hel") + sseEnd("MAX_TOKENS", ""), want: apiReply{text: "Hel", cut: true}},
	{name: "a reason in capitals", body: sseText("Hello") + sseEnd("STOP", ""), want: apiReply{text: "Hello"}},
	{
		name: "a filter with its cause", body: sseText("Hel") + sseEnd("content_filter: RECITATION", ""),
		want: apiReply{text: "Hel", cut: true}, problem: "reply (content_filter: RECITATION); reword the request",
	},
	{name: "a filter's cause alone", body: sseEnd("SAFETY", ""), want: apiReply{cut: true}, problem: "content filter"},
	{
		name: "reasoning in details", want: apiReply{text: "Hello"},
		body: `data: {"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"a"}],` +
			`"content":[{"type":"thinking","thinking":[{"type":"text","text":"b"}]}]}}]}` + "\n\n" + sseHello,
	},
	{name: "ends inside an event", body: sseText("Hel") + `data: {"choi`, want: apiReply{text: "Hel", cut: true, reason: "none given"}},
	{name: "CRLF, comments and a BOM", body: "\uFEFF: busy\r\n\r\nevent: x\r\n" + strings.ReplaceAll(sseHello, "\n", "\r\n"), want: apiReply{text: "Hello"}},
	{name: "no blank lines", body: strings.NewReplacer("\n\n", "\n", "data: ", "data:").Replace(sseHello), want: apiReply{text: "Hello"}},
	{name: "an event of two lines", body: "data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"Oh \"}}]}\n\n" + sseHello, want: apiReply{text: "Oh Hello"}},
	{name: "reasoning", body: `data: {"choices":[{"delta":{"content":null,"reasoning":"a","reasoning_content":"b"}}]}` + "\n\n" + sseHello, want: apiReply{text: "Hello"}},
	{name: "parts", body: `data: {"choices":[{"delta":{"content":[{"type":"thinking","text":"a"},{"type":"text","text":"Oh "}]}}]}` + "\n\n" + sseHello, want: apiReply{text: "Oh Hello"}},
	{name: "stream ignored", body: "\n{\n" + `"choices":[{"message":{"content":"Hello","reasoning":"a"},"finish_reason":"stop"}]}`, want: apiReply{text: "Hello"}},
	{name: "the key in pieces", body: sseText("a s", "k-test-01234", "56789abcdef sk") + sseEnd("stop", ""), want: apiReply{text: "a [key] sk"}},
	{name: "an error event", body: sseText("Hel") + `data: {"error":{"message":"out of\nmemory"}}` + "\n\n" + sseEnd("stop", ""), want: apiReply{text: "Hel", cut: true}, problem: "failed: out of memory"},
	{name: "an error field", body: sseText("Hel") + `error: {"code":500,"message":"no slot"}` + "\n\n", want: apiReply{text: "Hel", cut: true}, problem: "failed: no slot"},
	{name: "a damaged event", body: sseText("Hel") + "data: {\"cho\n\n" + sseHello, want: apiReply{text: "Hel", cut: true}, problem: "not JSON"},
	{name: "a filter", body: sseText("Hel") + sseEnd("content_filter", ""), want: apiReply{text: "Hel", cut: true}, problem: "content filter"},
	{name: "a refusal", body: `data: {"choices":[{"delta":{"refusal":"No"}}]}` + "\n\n" + sseEnd("stop", ""), problem: "the model refused: No"},
	{name: "an error with status 200", body: `{"error":"Unexpected endpoint"}`, want: apiReply{cut: true}, problem: "Unexpected endpoint"},
	{name: "a web page", body: "<!DOCTYPE html>\n<title>Sign in</title><p>data: x", want: apiReply{cut: true}, problem: "a web page (Sign in); check --url"},
	{name: "plain text", body: "Ollama is running", want: apiReply{cut: true}, problem: "Ollama is running"},
	{name: "nothing", want: apiReply{cut: true}, problem: "empty"},
}

func TestAPIStreams(t *testing.T) {
	for _, c := range apiStreamCases {
		t.Run(c.name, func(t *testing.T) {
			emitted := ""
			reply, err := startAPIMock(t, "/v1", httpAnswer(200, c.body)).complete(t.Context(), apiRequest{emit: func(piece string) bool {
				emitted += piece
				return true
			}})
			wantEqual(t, []any{reply, emitted, err != nil}, []any{c.want, c.want.text, c.problem != ""})
			wantContains(t, fmt.Sprint(err), c.problem)
		})
	}
}

func FuzzAPIStream(f *testing.F) {
	for _, c := range apiStreamCases {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		emitted := ""
		whole := apiStream{hidden: newKeyFilter(apiTestKey), alive: func() {}, emit: func(piece string) bool {
			emitted += piece
			return true
		}}
		bytewise := apiStream{hidden: newKeyFilter(apiTestKey), alive: func() {}}
		wantEqual(t, whole.read(strings.NewReader(body)), bytewise.read(iotest.OneByteReader(strings.NewReader(body))))
		wantEqual(t, whole.reply(), bytewise.reply())
		wantEqual(t, emitted, whole.reply().text)
		if strings.Contains(emitted, apiTestKey) {
			t.Errorf("the key is in %q", emitted)
		}
	})
}

func TestAPIRefusals(t *testing.T) {
	const withPlainer = 4 // as it is, without stream_options, without stream, and without both
	for name, c := range map[string]struct {
		status, requests  int
		body, after, want string
	}{
		"key": {
			status: 401, requests: 1, body: `{"error":{"message":"Bad key: ` + apiTestKey + `."}}`,
			want: "401 Unauthorized: Bad key: [key]; check OPENAI_API_KEY",
		},
		"escaped key": {
			status: 400, requests: withPlainer, body: `{"got":"\u0073` + apiTestKey[1:] + `"}`, want: `{"got":"[key]"}`,
		},
		"Gemini's key": {
			status: 400, requests: withPlainer, body: `[{"error":{"code":400,"message":"API key not valid."}}]`,
			want: "not valid; check OPENAI_API_KEY",
		},
		"model": {
			status: 404, requests: 1, body: `{"error":{"message":"model 'm' not found"}}`,
			want: "model 'm' not found; check --model",
		},
		"Azure's deployment": {
			status: 404, requests: 1, want: "does not exist; give the deployment's name as --model",
			body: `{"error":{"code":"DeploymentNotFound","message":"The API deployment does not exist."}}`,
		},
		"OpenRouter's providers": {
			status: 404, requests: withPlainer, body: noProvider, want: "requested parameters; check --model",
		},
		"OpenRouter's provider's JSON": {
			status: 400, requests: withPlainer, want: "Bad Request: Too many messages",
			body: `{"error":{"message":"Provider returned error","code":400,` +
				`"metadata":{"raw":"{\"error\":{\"message\":\"Too many messages\"}}","provider_name":"P"}}}`,
		},
		"OpenRouter's provider's text": {
			status: 429, requests: apiTries, want: "Requests: m is limited upstream",
			body: `{"error":{"message":"Provider returned error","metadata":{"raw":"m is limited upstream"}}}`,
		},
		"OpenAI's window": {
			status: 400, requests: 1, want: "Too long; give the model's window with --ctx",
			body: `{"error":{"message":"Too long.","param":"messages","code":"context_length_exceeded"}}`,
		},
		"OpenAI's request that no wait cures": {
			status: 429, requests: 1, want: "Requested 41000; set --ctx below that limit",
			body: `{"error":{"message":"Request too large for m on tokens per min (TPM): Limit 30000, Requested 41000.",` +
				`"type":"tokens","code":"rate_limit_exceeded"}}`,
		},
		"Gemini's window": {
			status: 400, requests: 1, want: "(1048576); give the model's window with --ctx",
			body: `[{"error":{"code":400,"status":"INVALID_ARGUMENT","message":` +
				`"The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."}}]`,
		},
		"a long wait in the message": {
			status: 429, requests: 1, body: openAILimit("6m0.5s"), want: "; try again in 6m1s",
		},
		"llama-server's window": {
			status: 400, requests: 1, body: `{"error":{"message":"too long","type":"exceed_context_size_error"}}`,
			want: "--ctx-size",
		},
		"quota": {
			status: 429, requests: 1, body: `{"error":{"message":"Pay up","code":"insufficient_quota"}}`, want: "Pay up",
		},
		"proxy": {
			status: 502, requests: apiTries, body: "<html>\n<title>Bad\ngateway</title>" + strings.Repeat("<p>", 999),
			want: "502 Bad Gateway: it sent a web page (Bad gateway)",
		},
		"long text": {
			status: 500, requests: apiTries, want: "x [key]y",
			body: "\x1b[2J" + strings.Repeat("x\n", 95) + apiTestKey + strings.Repeat("y", 999),
		},
		"path":               {status: 404, requests: 1, body: "404 page not found", want: "check --url"},
		"long wait":          {status: 429, requests: 1, after: "3600", want: "try again in 1h0m0s"},
		"Gemini's long wait": {status: 429, requests: 1, body: geminiLimit("7200s"), want: "try again in 2h0m0s"},
		"dropped":            {requests: apiTries, want: "the connection to 127.0.0.1"},
	} {
		t.Run(name, func(t *testing.T) {
			answer := httpAnswer(c.status, c.body, "Retry-After", c.after)
			if c.status == 0 {
				answer = httpDrop
			}
			m := startAPIMock(t, "/v1", answer)
			_, err := m.chat("hi")
			wantContains(t, fmt.Sprint(err), c.want)
			wantEqual(t, []int{len(m.paths), len(m.notices)}, []int{c.requests, len(m.waits)})
			wantEqual(t, m.waits != nil, c.requests == apiTries)
			for _, line := range append(m.notices, fmt.Sprint(err)) {
				if len(line) > 350 || strings.ContainsAny(line, "\n\x1b") || strings.Contains(line, apiTestKey[:9]) {
					t.Errorf("%q is not one short line without the key", line)
				}
			}
		})
	}
}

const noProvider = `{"error":{"message":"No endpoints found that can handle the requested parameters.","code":404}}`

func geminiLimit(delay string) string {
	return `[{"error": {"code": 429, "message": "Quota exceeded.", "status": "RESOURCE_EXHAUSTED", "details": [` +
		`{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "` + delay + `"}]}}]`
}

func TestAPIWaitsAsTheBodySays(t *testing.T) {
	m := startAPIMock(t, "/v1", httpAnswer(429, geminiLimit("37s")), httpAnswer(429, geminiLimit("7.2s")),
		httpAnswer(429, geminiLimit("soon")), httpAnswer(200, sseHello))
	_, err := m.chat("hi")
	must(t, err)
	wantEqual(t, m.waits, []time.Duration{37 * time.Second, 8 * time.Second, 4 * time.Second})
}

func openAILimit(wait string) string {
	return `{"error":{"message":"Rate limit reached for m. Please try again in ` + wait + `. Visit our site."}}`
}

func TestAPIWaitsAsTheMessageSays(t *testing.T) {
	m := startAPIMock(t, "/v1", httpAnswer(429, openAILimit("20s")), httpAnswer(429, openAILimit("1m2.5s")),
		httpAnswer(429, openAILimit("350ms")), httpAnswer(429, openAILimit("9s"), "Retry-After", "3"),
		httpAnswer(200, sseHello))
	_, err := m.chat("hi")
	must(t, err)
	wantEqual(t, m.waits, []time.Duration{20 * time.Second, 63 * time.Second, time.Second, 3 * time.Second})
}

func TestAPIWaitsAsTheHeadersSay(t *testing.T) {
	for _, c := range []struct {
		status  int
		headers []string
		want    []time.Duration
	}{
		{429, []string{"retry-after-ms", "250", "Retry-After", "9"}, []time.Duration{250 * time.Millisecond}},
		{429, []string{"retry-after-ms", "20000.2"}, []time.Duration{20001 * time.Millisecond}},
		{429, []string{"retry-after-ms", "soon", "Retry-After", "2.5"}, []time.Duration{2500 * time.Millisecond}},
		{429, []string{"retry-after-ms", "-1", "Retry-After", "NaN"}, []time.Duration{time.Second}},
		{429, []string{"Retry-After", "1e30"}, nil},
		{503, []string{"x-should-retry", "false", "Retry-After", "1"}, nil},
		{409, []string{"x-should-retry", "true"}, []time.Duration{time.Second}},
	} {
		m := startAPIMock(t, "/v1", httpAnswer(c.status, "no", c.headers...), httpAnswer(200, sseHello))
		_, err := m.chat("hi")
		wantEqual(t, []any{c.headers, m.waits, err == nil}, []any{c.headers, c.want, c.want != nil})
	}
}

// startHTTP2 serves HTTP/2 over TLS, to a default transport that trusts it.
func startHTTP2(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2 = true
	server.StartTLS()
	usual := http.DefaultTransport
	http.DefaultTransport = server.Client().Transport
	t.Cleanup(func() {
		http.DefaultTransport = usual
		server.Close()
	})
	return server
}

func TestAPIRetriesAResetStream(t *testing.T) {
	var tries atomic.Int32
	server := startHTTP2(t, func(w http.ResponseWriter, r *http.Request) {
		if tries.Add(1) == 1 || r.ProtoMajor != 2 {
			httpDrop(w, r)
		}
		httpAnswer(200, sseHello)(w, r)
	})
	client, err := newAPIClient(server.URL+"/v1", "", t.Logf)
	must(t, err)
	client.sleep = func(context.Context, time.Duration) error { return nil }
	reply, err := client.complete(t.Context(), apiRequest{})
	wantEqual(t, []any{reply.text, err, tries.Load()}, []any{"Hello", nil, int32(2)})
}

func TestAServerThatShutsDownHasDroppedTheConnection(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	server.EnableHTTP2 = true
	server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
		"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
			const settings, goAwayAfterStream1 = "\x00\x00\x00\x04\x00\x00\x00\x00\x00", "\x00\x00\x08\x07\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00"
			for sent := bufio.NewReader(conn); ; { // until the request's body
				if line, err := sent.ReadString('!'); err != nil || strings.HasSuffix(line, "the body!") {
					break
				}
			}
			_, _ = io.WriteString(conn, settings+goAwayAfterStream1)
			_ = conn.CloseWrite()
			_, _ = io.Copy(io.Discard, conn)
		},
	}
	server.StartTLS()
	defer server.Close()
	_, err := server.Client().Post(server.URL, "text/plain", strings.NewReader("the body!"))
	wantContains(t, fmt.Sprint(err), "GOAWAY")
	wantEqual(t, isDroppedConnection(err), true)
}

func TestAPIEndlessLineNamesTheLimit(t *testing.T) {
	for _, start := range []string{"data: ", `{"choices":"`} {
		_, err := startAPIMock(t, "/v1", httpAnswer(200, start+strings.Repeat("x", maxSessionSize))).chat("hi")
		wantContains(t, fmt.Sprint(err), "longer than the limit of 16 MiB")
	}
}

func TestAPIReplyThatFillsItsLimitWithNoReasonIsCut(t *testing.T) {
	m := startAPIMock(t, "/v1", httpAnswer(200, sseText("Hel")+sseEnd("", `"completion_tokens":9`)))
	for limit, want := range map[int]bool{0: false, 9: true, 10: false} {
		reply, err := m.complete(t.Context(), apiRequest{maxTokens: limit})
		wantEqual(t, []any{reply.cut, reply.reason, err}, []any{want, "", nil})
	}
}

func FuzzAPIProblem(f *testing.F) {
	f.Add(geminiLimit("1.5s"))
	f.Add(`{"error":{"metadata":{"raw":"{\"message\":\"a\"}"}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		refusal := temporaryError{body: readAPIProblem([]byte(body)).raw}
		if wait := refusal.wait(time.Second); wait < time.Second {
			t.Errorf("a wait of %v", wait)
		}
	})
}

func TestAPIRetries(t *testing.T) {
	m := startAPIMock(t, "/v1", httpAnswer(429, "", "Retry-After", "7"), httpAnswer(503, "Loading model"),
		httpAnswer(429, "", "Retry-After", "Mon, 02 Jan 2006 15:04:05 GMT"), httpAnswer(200, sseHello))
	reply, err := m.chat("hi")
	must(t, err)
	wantEqual(t, []any{reply.text, m.waits}, []any{"Hello", []time.Duration{7 * time.Second, 2 * time.Second, 0}})
	wantContains(t, m.notices[1], "Loading model; try 3 of 5 in 2s")
}

func TestAPIAddresses(t *testing.T) {
	for base, want := range map[string]string{
		"": "/v1/chat/completions", "/": "/v1/chat/completions", "/v1/": "/v1/chat/completions",
		"/v1/chat/completions": "/v1/chat/completions", "/api": "/api/v1/chat/completions",
		"/v1beta/openai?version=1": "/v1beta/openai/chat/completions?version=1",
	} {
		m := startAPIMock(t, base, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.RequestURI() == want && r.Header.Get("Authorization") == "Bearer "+apiTestKey {
				httpAnswer(200, sseHello)(w, r)
			} else {
				http.NotFound(w, r)
			}
		})
		_, err := m.chat("hi")
		must(t, err)
	}
	for _, base := range []string{"", "localhost:11434", "ftp://me:secret@host", "http://"} {
		_, err := newAPIClient(base, "", nil)
		wantContains(t, fmt.Sprint(err), "not an http:// or https:// URL")
	}
}

func TestAPIServerCannotBeReached(t *testing.T) {
	server := httptest.NewUnstartedServer(httpAnswer(200, sseHello))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	client, err := newAPIClient(server.URL, "", nil)
	must(t, err)
	_, err = client.models(t.Context())
	wantContains(t, fmt.Sprint(err), "certificate of 127.0.0.1")
	server.Close()
	_, err = client.complete(t.Context(), apiRequest{})
	wantContains(t, fmt.Sprint(err), "cannot reach 127.0.0.1", "start the server")
}

func TestAPIRedirects(t *testing.T) {
	other := startAPIMock(t, "", httpAnswer(200, sseHello))
	_, err := startAPIMock(t, "/v1", httpAnswer(307, "", "Location", other.url+"/v1?key="+apiTestKey)).chat("hi")
	wantContains(t, fmt.Sprint(err), "redirects to "+other.url+"/v1; ")
	wantEqual(t, len(other.paths), 0)

	same := startAPIMock(t, "/v1", httpAnswer(308, "", "Location", "/new"), httpAnswer(200, sseHello))
	_, err = same.chat("hi")
	must(t, err)
	wantEqual(t, same.bodies[1], same.bodies[0])
}

func TestAPISendsOnlyWhatIsSet(t *testing.T) {
	m := startAPIMock(t, "/v1", httpAnswer(200, sseHello),
		httpAnswer(400, `{"error":{"message":"Use 'max_completion_tokens' instead."}}`),
		httpAnswer(422, `{"detail":[{"loc":["body","stream_options"]}]}`), httpAnswer(200, sseHello))
	_, err := m.chat("hi")
	must(t, err)
	_, err = m.complete(t.Context(), apiRequest{model: "m", temperature: new(float32(0)), seed: new(uint64(7)), maxTokens: 9})
	must(t, err)
	wantEqual(t, m.bodies[0], `{"messages":[{"content":"hi","role":"user"}],"model":"m","stream":true,"stream_options":{"include_usage":true}}`)
	wantContains(t, m.bodies[1], `"max_tokens":9`)
	wantEqual(t, m.bodies[3], `{"max_completion_tokens":9,"messages":[],"model":"m","seed":7,"stream":true,"temperature":0}`)
}

// Each server here waits for its client to leave, and the test's cleanup waits for the server.
func TestAPIRepliesThatDoNotEnd(t *testing.T) {
	m := startAPIMock(t, "/v1", httpHang(""))
	m.firstWait = time.Millisecond
	_, err := m.chat("hi")
	wantContains(t, fmt.Sprint(err), "stalled")

	m = startAPIMock(t, "/v1", httpHang(sseText("Hel")))
	m.nextWait = time.Millisecond
	reply, err := m.chat("hi")
	wantContains(t, fmt.Sprint(reply.text, " ", err), "Hel ", "stalled")

	m = startAPIMock(t, "/v1", httpHang(sseText("Hel", "lo")))
	reply, err = m.complete(t.Context(), apiRequest{emit: func(string) bool { return false }})
	wantEqual(t, []any{reply, err}, []any{apiReply{text: "Hel"}, nil})

	ctx, cancel := context.WithCancel(t.Context())
	reply, err = m.complete(ctx, apiRequest{emit: func(string) bool {
		cancel()
		return true
	}})
	wantEqual(t, []bool{reply.cut, errors.Is(err, context.Canceled)}, []bool{true, true})

	reply, err = startAPIMock(t, "/v1", httpAnswer(200, sseText("Hel"), "Content-Length", "9999")).chat("hi")
	wantContains(t, fmt.Sprint(reply.text, " ", err), "Hel ", "unexpected EOF")
}

func TestAPINoticesACutPrompt(t *testing.T) {
	english := strings.Repeat("Add a login page to the site. ", 500) // 4,000 tokens
	for name, c := range map[string]struct {
		prompt, usage string
		cut           bool
	}{
		"whole":          {prompt: english, usage: `"prompt_tokens":4000`},
		"cut":            {prompt: english, usage: `"prompt_tokens":2048`, cut: true},
		"cached":         {prompt: english, usage: `"prompt_tokens":30,"prompt_tokens_details":{"cached_tokens":3970}`},
		"cached, second": {prompt: english, usage: `"prompt_tokens":30,"cache_read_input_tokens":3970`},
		"placeholder":    {prompt: english, usage: `"prompt_tokens":1`},
		"Russian":        {prompt: strings.Repeat("Добавьте страницу пользователя ", 500), usage: `"prompt_tokens":1500`},
		"Chinese":        {prompt: strings.Repeat("请为这个网站添加一个登录页面", 500), usage: `"prompt_tokens":3000`},
		"Chinese, cut":   {prompt: strings.Repeat("请为这个网站添加一个登录页面", 500), usage: `"prompt_tokens":512`, cut: true},
		"rules":          {prompt: strings.Repeat("-", 9000) + strings.Repeat(" ", 9000), usage: `"prompt_tokens":250`},
	} {
		_, err := startAPIMock(t, "/v1", httpAnswer(200, sseText("x")+sseEnd("stop", c.usage))).chat(c.prompt)
		if (err != nil) != c.cut || err != nil && !strings.Contains(err.Error(), "OLLAMA_CONTEXT_LENGTH") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAPIDoesNotCountThoughtsThatATemplateDrops(t *testing.T) {
	m := startAPIMock(t, "/v1", httpAnswer(200, sseText("x")+sseEnd("stop", `"prompt_tokens":110`)))
	_, err := m.chat("a", "<think>"+strings.Repeat("hm ", 200)+"</think>b", "c")
	must(t, err)
}

func TestAPIAsksOllamaForItsWindow(t *testing.T) {
	for tokens, want := range map[int]string{4000: "<nil>", 4096: "window of 4096 tokens; restart Ollama with OLLAMA_CONTEXT_LENGTH=8192"} {
		stream := `data: {"system_fingerprint":"fp_ollama"}` + "\n\n" + sseEnd("stop", fmt.Sprint(`"completion_tokens":5,"prompt_tokens":`, tokens))
		m := startAPIMock(t, "", httpAnswer(200, stream), httpAnswer(200, `{"models":[{"name":"o","context_length":9},{"name":"m:latest","context_length":4096}]}`))
		_, err := m.chat("hi")
		wantContains(t, fmt.Sprint(err), want)
		wantEqual(t, m.paths[1], "/api/ps")
	}
}

func TestAPIModels(t *testing.T) {
	m := startAPIMock(t, "",
		httpAnswer(200, `{"data":[{"id":"a","meta":{"n_ctx":512,"n_ctx_train":8192}},{"id":"b","max_model_len":9},{"id":"c","context_length":"?"},{}]}`),
		httpAnswer(200, `{"object":"list","data":null}`), httpAnswer(200, "<html>"))
	models, err := m.models(t.Context())
	must(t, err)
	wantEqual(t, models, []apiModelInfo{{id: "a", window: 512}, {id: "b", window: 9}, {id: "c"}})
	models, err = m.models(t.Context())
	wantEqual(t, []any{len(models), err, m.paths[1]}, []any{0, nil, "/v1/models"})
	_, err = m.models(t.Context())
	wantContains(t, fmt.Sprint(err), "web page")
}

func TestAPINoticesADroppedMessage(t *testing.T) {
	counting := func(tokens int) http.HandlerFunc {
		return httpAnswer(200, sseText("x")+sseEnd("stop", fmt.Sprint(`"prompt_tokens":`, tokens)))
	}
	m := startAPIMock(t, "/v1", counting(100), counting(110), counting(105))
	thought := "<think>" + strings.Repeat("hm ", 200) + "</think>b"
	_, err := m.chat("a")
	must(t, err)
	_, err = m.chat("a", thought, "c")
	must(t, err)
	_, err = m.chat("a", thought, "c", "d", "e")
	wantContains(t, fmt.Sprint(err), "cut the prompt")
	_, err = m.chat("c", "d", "e") // decree has dropped the first pair itself
	must(t, err)
}
