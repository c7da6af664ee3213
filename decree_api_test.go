// End-to-end tests of --agent api, on a loopback server. ai_api_test.go has the faults of servers, and .ci/servers the real ones.

package main

import (
	"encoding/json"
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
	var asked struct {
		Format struct {
			Schema struct{ Schema struct{ Required []string } } `json:"json_schema"`
		} `json:"response_format"`
	}
	_ = json.Unmarshal(body, &asked)
	if keys := asked.Format.Schema.Schema.Required; keys != nil && reply == "FORM" {
		reply = fmt.Sprintf(`{%s: "some words %d"}`, jsonString(keys[0]), len(c.bodies))
	}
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

func TestASmallOrFailingModelIsLedThroughForms(t *testing.T) {
	for name, replies := range map[string][]string{"llama3.2": {"FORM"}, "unknown": {"Sure.", "Done.", "FORM"}} {
		s := newSandbox(t)
		s.write("auth/login.go", "package auth\n\nfunc Login() {}\n")
		s.withServer([]string{name}, replies...)
		s.run("", "plan", "spec", "-m", "Add login", "--yes").want(0)
		wantContains(t, s.read(loginSpec), "- `auth/login.go` (maybe): See `Login` (line 3).")
		s.run("", "check", "--paths").want(0)
	}

	// Of what the model writes freely, only a criterion that the request supports is kept.
	const free = "# Its title\n\n## Files to Change\n\n- `src/main.go`: Check it.\n\n## Acceptance Criteria\n\n" +
		"- Given a user, when login is used, then login is used.\n"
	s := newSandbox(t)
	s.write("auth/login.go", "package auth\n\nfunc Login() {}\n")
	s.withServer([]string{"smol:1.7b"}, free)
	s.run("", "plan", "spec", "-m", "Add login", "--yes").want(0)
	wantContains(t, s.read(loginSpec), "# Add login\n", "- Given a user, when login is used, then login is used.\n")
	wantEqual(t, strings.Contains(s.read(loginSpec), "src/main.go"), false)

	s = newSandbox(t)
	s.withServer([]string{"smol:1.7b"}, sampleSpec) // it ignores the schema
	s.run("", "plan", "spec", "-m", "Add login", "--yes").want(0, "writes freely")
	wantEqual(t, s.read(loginSpec), sampleSpec)
}

func TestASmallModelsThoughtFillsNoBlank(t *testing.T) {
	const criterion = "\n## Acceptance Criteria\n\n- Given a user, when login is used, then "
	for _, marks := range thoughtMarks {
		s := newSandbox(t)
		s.withServer([]string{"smol:1.7b"}, "\n"+marks[0]+criterion+"it is a draft.\n"+marks[1]+"\n"+
			"# Title\n"+criterion+"login is used.\n", "FORM")
		s.run("", "plan", "spec", "-m", "Add login", "--yes").want(0)
		wantContains(t, s.read(loginSpec), "then login is used.")
		wantEqual(t, strings.Contains(s.read(loginSpec), "a draft"), false)
	}
}

func TestAPlanIsWrittenThroughAServerThatRefusesEveryOption(t *testing.T) {
	for _, model := range []string{"large", "smol:1.7b"} {
		server := startAPIMock(t, "/v1", objecting(sampleSpec,
			invalid(hasStream, "One"), invalid(hasSystem, "Two"), invalid(hasSchema, "Three")))
		s := newSandbox(t)
		s.run("", "plan", "spec", "-m", "Add login", "--yes", "--agent=api", "--url", server.url, "--model", model).
			want(0, "going on without stream, the system role")
		wantContains(t, s.read(loginSpec), "# Add login")
	}
}

func TestAFilteredReplyWritesNothing(t *testing.T) {
	server := startAPIMock(t, "/v1", httpAnswer(200, sseText(sampleSpec)+sseEnd("content_filter: RECITATION", "")))
	s := newSandbox(t)
	s.run("", "plan", "spec", "-m", "Add login", "--yes", "--agent=api", "--url", server.url, "--model=m").
		want(1, "content filter")
	wantEqual(t, []int{len(s.glob("specs/*")), len(server.bodies)}, []int{0, 1})
}

// savedResumeCommand is what status offers for the sandbox's one conversation.
func (s *sandbox) savedResumeCommand(t *testing.T) string {
	t.Setenv("HOME", s.home)
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("OPENAI_BASE_URL", "")
	return unfinishedSessions(&project{root: s.root, warn: func(err error) { t.Error(err) }})[0].resumeCommand()
}

func TestTheResumeCommandWorksAndNoProjectFileChoosesItsServer(t *testing.T) {
	s := newSandbox(t)
	server := s.withServer([]string{"one", "two"}, "HalfFAIL", sampleSpec)
	s.environment = append(s.environment, "OPENAI_BASE_URL=")
	s.run("", "plan", "spec", "-m", "Add login", "--yes", "--url", server.url, "--model=two").want(1)
	file, id := s.glob(sessionsDir + "/*.yml")[0], s.session().id
	saved := s.read(file)
	wantEqual(t, strings.Contains(saved, "127.0.0.1"), false)
	command := s.savedResumeCommand(t)
	wantEqual(t, command, "decree plan --resume "+id+" --url "+server.url+" --model two")

	// A chat does not add to the plan, whether that is named or only the latest.
	s.run("", "ai", "--resume", "-p", "hi").want(1, "is a plan", command)
	s.run("", "ai", "--resume", id, "-p", "hi").want(1, "is a plan", command)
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
