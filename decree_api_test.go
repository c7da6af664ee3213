// End-to-end tests of --agent api, on a loopback server. ai_api_test.go has the faults of servers, and .ci/servers the real ones.

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

const testAPIKey = "not-a-real-key-0123"

type chatServer struct {
	url     string
	mu      sync.Mutex
	bodies  []string
	models  []string
	replies []string // the last is repeated; "LENGTH" at the end of one is its finish reason, and "FAIL" breaks the stream
}

func (s *sandbox) withServer(models []string, replies ...string) *chatServer {
	server := &chatServer{models: models, replies: replies}
	listener := httptest.NewServer(server)
	s.t.Cleanup(listener.Close)
	server.url = listener.URL + "/v1"
	s.environment = append(s.environment, "DECREE_AGENT=api", "OPENAI_API_KEY="+testAPIKey, "OPENAI_BASE_URL="+server.url)
	return server
}

func (c *chatServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.URL.Path == "/v1/models" {
		_, _ = fmt.Fprintf(w, `{"data":[{"id":"%s"}]}`, strings.Join(c.models, `"},{"id":"`))
		return
	}
	if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer "+testAPIKey {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	reply := c.replies[min(len(c.bodies), len(c.replies)-1)]
	c.bodies = append(c.bodies, string(body))
	text, end := strings.TrimSuffix(strings.TrimSuffix(reply, "LENGTH"), "FAIL"), `{"choices":[{"delta":{},"finish_reason":"stop"}]}`
	if strings.HasSuffix(reply, "LENGTH") {
		end = strings.Replace(end, "stop", "length", 1)
	} else if strings.HasSuffix(reply, "FAIL") {
		end = `{"error":{"message":"out of memory"}}`
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%s}}]}\n\ndata: %s\n\ndata: [DONE]\n\n", jsonString(text), end)
}

func (c *chatServer) body(i int) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bodies[i]
}

func TestAPIChat(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	server := s.withServer([]string{"only"}, "Hello\x1b[2J.")
	wantEqual(t, s.run("", "ai", "-p", "hi").want(0).stdout, "Hello.\n")
	s.run("", "ai", "--resume", "-p", "again", "--temp=0").want(0)
	wantContains(t, server.body(1), `"model":"only"`, `"content":"hi"`, `"content":"again"`, `"temperature":0`)
	wantEqual(t, strings.Contains(server.body(0), "temperature") || strings.Contains(server.body(0), "max_"), false)

	s.withServer([]string{"one", "two"}, "Hello.")
	s.run("", "ai", "-p", "hi").want(2, "--model: one, two")
	s.environment = append(s.environment, "DECREE_MODEL=two")
	s.run("", "ai", "-p", "hi").want(0)
	s.run(strings.Repeat("word ", 500), "ai", "--ctx=200").want(1, "window of 200")
	s.environment = append(s.environment, "OPENAI_BASE_URL=")
	s.run("", "ai", "-p", "hi").want(2, "--url")
}

func TestAPIPlanAsksReadsBreaksAndResumes(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("main.go", "package main // the code\n")
	server := s.withServer([]string{"large"}, "READ: main.go", "QUESTION: Which port?\n", sampleSpec+"HalfFAIL", sampleSpec+"HalfLENGTH", sampleSpec, sampleSpec+"More.\n")
	s.run("80\n", "plan", "spec", "-m", "Add login", "--url", server.url).want(1, "out of memory", "--resume "+s.session().id+" --url "+server.url).lacks(testAPIKey)
	wantEqual(t, s.glob("specs/*"), []string(nil))
	s.run("n\nSay more\ny\n", "plan", "--resume").want(0, "cut off")
	wantContains(t, server.body(5), "// the code", "A: 80", "Say more")
	wantEqual(t, s.read(loginSpec), sampleSpec+"More.\n")
	wantEqual(t, strings.Contains(s.read(s.glob(sessionsDir + "/*.yml")[0]), testAPIKey), false)

	s.withServer([]string{"large"}, "Which one?", sampleSpec+"Revised.\n")
	s.run("", "plan", "--revise=1", "-m", "x", "--yes", "--force").want(0, "+Revised.").lacks("Question 1")
}

func TestAPlanIsWrittenThroughAServerThatRefusesEveryOption(t *testing.T) {
	t.Parallel()
	for model, typed := range map[string]string{"large": "y\n", "smol:1.7b": "/write\n\n\n\ny\n"} {
		server := startAPIMock(t, "/v1", objecting(sampleSpec,
			invalid(hasStream, "One"), invalid(hasSystem, "Two"), invalid(hasSchema, "Three")))
		s := newSandbox(t)
		s.run(typed, "plan", "spec", "-m", "Add login", "--agent=api", "--url", server.url, "--model", model).
			want(0, "going on without stream, the system role")
		wantContains(t, s.read(loginSpec), "# Add login")
	}
}

func TestAFilteredReplyWritesNothing(t *testing.T) {
	t.Parallel()
	server := startAPIMock(t, "/v1", httpAnswer(200, sseText(sampleSpec)+sseEnd("content_filter: RECITATION", "")))
	s := newSandbox(t)
	s.run("", "plan", "spec", "-m", "Add login", "--yes", "--agent=api", "--url", server.url, "--model=m", "--ctx=9000").
		want(1, "content filter")
	wantEqual(t, []int{len(s.glob("specs/*")), len(server.bodies)}, []int{0, 1})
}

// savedResumeCommand is what status offers for the sandbox's one conversation.
func (s *sandbox) savedResumeCommand(t *testing.T) string {
	t.Setenv("OPENAI_BASE_URL", "")
	return unfinishedSessions(&project{root: s.root, warn: func(err error) { t.Error(err) }})[0].resumeCommand()
}

func TestTheResumeCommandWorksAndNoProjectFileChoosesItsServer(t *testing.T) {
	s := newSandbox(t)
	server := s.withServer([]string{"one", "two"}, "HalfFAIL", sampleSpec)
	s.environment = append(s.environment, "OPENAI_BASE_URL=")
	broken := s.run("", "plan", "spec", "-m", "Add login", "--yes", "--url", server.url, "--model=two").want(1)
	file, id := s.glob(sessionsDir + "/*.yml")[0], s.session().id
	saved := s.read(file)
	wantEqual(t, strings.Contains(saved, "127.0.0.1"), false)
	command := "decree plan --resume " + id + " --url " + server.url + " --model two"
	wantContains(t, broken.stderr, command+"\n")

	// A chat does not add to the plan, whether that is named or only the latest.
	s.run("", "ai", "--resume", "-p", "hi").want(1, "is a plan", "decree plan --resume "+id)
	s.run("", "ai", "--resume", id, "-p", "hi").want(1, "is a plan", "decree plan --resume "+id)
	wantEqual(t, s.read(file), saved)

	s.run("", append(strings.Fields(command)[1:], "--yes")...).want(0)
	wantEqual(t, s.read(loginSpec), sampleSpec)

	clone := newSandbox(t)
	clone.write(file, saved+"url: "+server.url+"\nflags: ' --url "+server.url+"'\n")
	wantEqual(t, clone.savedResumeCommand(t), "decree plan --resume "+id+" --url URL")
}

func TestAnAddressWithASecretIsNotRepeated(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", testAPIKey)
	for address, want := range map[string]string{
		"http://me:secret@host/v1": "URL", "http://host/v1?key=secret": "URL", "http://host/" + testAPIKey: "URL",
		"http://host/v1?api-version=1": "'http://host/v1?api-version=1'",
	} {
		wantEqual(t, modelOptions{url: address}.resumeFlags(), " --url "+want)
	}
}

func TestSmallModelNames(t *testing.T) {
	for name, want := range map[string]bool{
		"qwen2.5:1.5b": true, "SmolLM2-135M-Instruct-Q8_0.gguf": true, "org/granite-3.3-2b-instruct": true,
		"llama3.2": true, "ollama/phi4-mini:latest": true, "gemma4:e2b": true,
		"llama3.2-vision": false, "phi3:medium": false, "gpt-4o-mini": false, "gemma4": false, "": false,
		"llama3.1:8b": false, "qwen3-30b-a3b": false, "mixtral-8x7b": false, "gpt-4o": false, "qwen-turbo-1m": false,
	} {
		if isSmallModel(name) != want {
			t.Errorf("isSmallModel(%q) is not %t", name, want)
		}
	}
}

func TestASmallModelTalksAndProposesInPlainMessages(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	server := s.withServer([]string{"qwen2.5:1.5b"}, "1. A step.", "<think>\n- A thought.\n</think>\n- First.\n- Second.", "- Given it, then so.\n- Given a cut LENGTH")
	s.run("", "plan", "task", "--yes", "-m", "Add login").want(0, "wrote ")
	wantEqual(t, len(server.bodies), 0)
	s.run("/write\n1,3\nlogin.go\n1\ny\n", "plan", "spec", "-m", "Add login").want(0, "1. A step.", "2) [ ] First.").lacks("A thought", "a cut")
	wantContains(t, s.read(loginSpec), "- Add login\n- Second.\n", "- `login.go` (new)\n", "- Given it, then so.\n")
	wantEqual(t, strings.Contains(strings.Join(server.bodies, ""), "response_format"), false)
}

func TestAnEmptyReplyEndsNoConversation(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	server := s.withServer([]string{"large"}, "", "", "", "", fenced("markdown", sampleSpec))
	s.run("", "ai", "-p", "hi").want(1, "reply was empty")
	s.run("", "plan", "spec", "--yes", "-m", "Add login").want(1, "--resume")
	s.run("", "plan", "--resume", "--yes").want(0, "wrote "+loginSpec)
	wantEqual(t, strings.Contains(strings.Join(server.bodies, ""), `"content":""`), false)
}

func TestTheListedWindowCountsForANamedModel(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.withServer([]string{"other", `large","max_model_len":400,"object":"model`}, "Yes.")
	s.run("", "ai", "--model=large", "-p", strings.Repeat("word ", 400)).want(1, "window of 400")
	s.run("", "ai", "--model=other", "-p", strings.Repeat("word ", 400)).want(0)
}

func TestAnUnknownReasonIsNotBlamedOnTheLimit(t *testing.T) {
	t.Parallel()
	server := startAPIMock(t, "/v1", httpAnswer(200, sseText("Half")+sseEnd("model_overloaded", "")))
	newSandbox(t).run("", "ai", "-p", "hi", "--agent=api", "--url", server.url, "--model=m", "--ctx=9000").
		want(0, "model_overloaded").lacks("--max-tokens")
}

func TestStatusOffersNoRevisionThatCannotGoOn(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write(loginSpec, sampleSpec)
	s.withServer([]string{"large"}, "Which one?")
	s.run("", "plan", "--revise=1", "-m", "x", "--force")
	s.run("", "status").want(0, "--resume")
	s.write(loginSpec, sampleSpec+"More.\n")
	s.run("", "status").want(0).lacks("--resume")
}
