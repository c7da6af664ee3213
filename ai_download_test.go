package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var modelBytes = bytes.Repeat([]byte("0123456789abcde"), 50_000)

func serveModel(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(modelBytes))
}

var testModel = remoteModel{
	repository: "o/r", revision: "abc", file: "m.gguf", size: int64(len(modelBytes)), sha256: fmt.Sprintf("%x", sha256.Sum256(modelBytes)),
}

func quietConsole(t *testing.T) *console {
	quiet, err := os.Create(t.TempDir() + "/stderr")
	must(t, err)
	t.Cleanup(func() { quiet.Close() })
	return newConsole(quiet, quiet, quiet)
}

// fetchSleeping calls slept in place of each wait between tries.
func fetchSleeping(t *testing.T, path string, slept func(time.Duration)) error {
	h, err := newHub(quietConsole(t))
	must(t, err)
	h.sleep = func(_ context.Context, wait time.Duration) error {
		slept(wait)
		return nil
	}
	return h.fetch(quietConsole(t), testModel, path, true)
}

func fetchTestModel(t *testing.T, path string) error {
	return fetchSleeping(t, path, func(time.Duration) {})
}

func serveStartOfModel(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", fmt.Sprint(len(modelBytes)))
	_, _ = w.Write(modelBytes[:100_000])
}

func writePart(t *testing.T, path string, data []byte) {
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path+".part", data, 0o666))
}

func startHub(t *testing.T, handler http.HandlerFunc) (path string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	t.Setenv("HF_TOKEN", "hf_dummy")
	t.Setenv("HF_HUB_OFFLINE", "")
	return filepath.Join(t.TempDir(), "models", "m.gguf")
}

func wantOnlyTheModel(t *testing.T, path string) {
	t.Helper()
	data, _ := os.ReadFile(path)
	files, _ := filepath.Glob(path + "*")
	wantEqual(t, []any{bytes.Equal(data, modelBytes), files}, []any{true, []string{path}})
}

func TestDownloadGoesOnThroughBreaksAndLimits(t *testing.T) {
	answers := []http.HandlerFunc{serveStartOfModel, httpAnswer(502, ""), httpAnswer(429, "", "Retry-After", "7"),
		httpAnswer(429, "", "RateLimit", `"resolvers";r=0;t=55`), serveModel}
	var ranges []string
	path := startHub(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/o/r/resolve/main/m.gguf" {
			http.NotFound(w, r)
			return
		}
		ranges = append(ranges, r.Header.Get("Range"))
		answers[len(ranges)-1](w, r)
	})
	var waits []time.Duration
	must(t, fetchSleeping(t, path, func(wait time.Duration) { waits = append(waits, wait) }))
	wantEqual(t, waits, []time.Duration{time.Second, 7 * time.Second, 56 * time.Second})
	wantEqual(t, ranges, []string{"", "bytes=100000-", "bytes=100000-", "bytes=100000-", "bytes=100000-"})
	wantOnlyTheModel(t, path)
}

func TestDownloadOutlastsAServerThatRestarts(t *testing.T) {
	path := startHub(t, serveModel)
	first := httptest.NewUnstartedServer(nil)
	first.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = first.Listener.Close()
		serveStartOfModel(w, r)
	})
	first.Start()
	defer first.Close()
	t.Setenv("HF_ENDPOINT", first.URL)
	waits := 0
	must(t, fetchSleeping(t, path, func(time.Duration) {
		waits++
		if waits == 2 {
			listener, err := net.Listen("tcp", first.Listener.Addr().String())
			must(t, err)
			t.Cleanup(func() { _ = listener.Close() })
			go func() { _ = http.Serve(listener, http.HandlerFunc(serveModel)) }()
		}
	}))
	wantOnlyTheModel(t, path)
}

func TestFailedDownloadKeepsThePart(t *testing.T) {
	unsized := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.(http.Flusher).Flush()
			_, _ = io.WriteString(w, body)
		}
	}
	for want, answer := range map[string]http.HandlerFunc{
		"sign-in page":    httpAnswer(200, "\n<html>Sign in</html>"),
		"web page":        unsized("<html>" + strings.Repeat(" ", len(modelBytes))),
		"sent 7 bytes":    httpAnswer(200, "Sign in"),
		"broke off":       unsized("Sign in"),
		"another part":    httpAnswer(206, "x", "Content-Range", "bytes 749999-749999/750000"),
		"502 Bad Gateway": httpAnswer(502, ""),
		"again in 2h":     httpAnswer(429, "", "Retry-After", "7200"),
		"HF_TOKEN":        httpAnswer(401, ""),
	} {
		path := startHub(t, answer)
		writePart(t, path, modelBytes[:700_000])
		wantContains(t, fmt.Sprint(fetchTestModel(t, path)), want, "again to resume")
		if part, _ := os.ReadFile(path + ".part"); !bytes.Equal(part, modelBytes[:700_000]) {
			t.Errorf("%s: the part changed, and has %d bytes", want, len(part))
		}
	}
}

func TestDownloadFromAServerWithoutRanges(t *testing.T) {
	for _, headers := range [][]string{{"Content-Length", fmt.Sprint(len(modelBytes))}, nil} {
		path := startHub(t, httpAnswer(200, string(modelBytes), headers...))
		writePart(t, path, modelBytes[:100_001])
		must(t, fetchTestModel(t, path))
		wantOnlyTheModel(t, path)
	}
}

func TestBlockedRedirectNamesItsHost(t *testing.T) {
	storage := httptest.NewServer(httpAnswer(403, ""))
	path := startHub(t, httpAnswer(302, "", "Location", storage.URL+"/m?signature=secret"))
	host := storage.Listener.Addr().String() + ", to which the hub redirects, "
	wantContains(t, fmt.Sprint(fetchTestModel(t, path)), host+"answered 403")
	storage.Close()
	message := fmt.Sprint(fetchTestModel(t, path))
	wantContains(t, message, host+"cannot be reached")
	wantEqual(t, strings.Contains(message, "secret"), false)
}

func TestNamedModelIsFetchedWithTheTokenForTheHubAlone(t *testing.T) {
	commit := strings.Repeat("c", 40)
	var seen []string
	record := func(r *http.Request) {
		seen = append(seen, r.Method+" "+r.URL.Path+" "+r.Header.Get("Authorization"))
	}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		record(r)
		serveModel(w, r)
	}))
	defer storage.Close()
	path := startHub(t, func(w http.ResponseWriter, r *http.Request) {
		record(r)
		if r.URL.Path == "/o/r/resolve/main/q 4/m.gguf" { // the repository was renamed
			httpAnswer(307, "", "Location", "/renamed")(w, r)
			return
		}
		httpAnswer(302, "", "Location", storage.URL+"/blob", "X-Repo-Commit", commit,
			"X-Linked-Etag", `"`+testModel.sha256+`"`, "X-Linked-Size", fmt.Sprint(testModel.size))(w, r)
	})
	h, err := newHub(quietConsole(t))
	must(t, err)
	m, err := h.describe(t.Context(), remoteModel{repository: "o/r", revision: "main", file: "q 4/m.gguf"})
	must(t, err)
	must(t, h.fetch(quietConsole(t), m, path, true))
	wantOnlyTheModel(t, path)
	wantEqual(t, seen, []string{"HEAD /o/r/resolve/main/q 4/m.gguf Bearer hf_dummy", "HEAD /renamed Bearer hf_dummy",
		"GET /o/r/resolve/" + commit + "/q 4/m.gguf Bearer hf_dummy", "GET /blob "})
}

func TestLookingUpAModel(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"main m.gguf 9 " + testModel.sha256: httpAnswer(200, "", "Etag", `W/"`+testModel.sha256+`"`, "Content-Length", "9", "X-Repo-Commit", "../x"),
		"no size and SHA-256":               httpAnswer(200, "", "Etag", `"`+strings.Repeat("a", 40)+`"`, "Content-Length", "9"),
		"check the names":                   httpAnswer(404, ""),
		"needs an HF_TOKEN":                 httpAnswer(401, ""),
	} {
		startHub(t, answer)
		h, err := newHub(quietConsole(t))
		must(t, err)
		m, err := h.describe(t.Context(), remoteModel{repository: "o/r", revision: "main", file: "m.gguf"})
		wantContains(t, fmt.Sprintln(m.revision, m.file, m.size, m.sha256, err), want)
	}
}

func TestWrongDownloadIsDiscarded(t *testing.T) {
	path := startHub(t, serveModel)
	writePart(t, path, []byte("wrong"))
	wantContains(t, fmt.Sprint(fetchTestModel(t, path)), "SHA-256")
	if _, err := os.Stat(path); err == nil {
		t.Fatal("a wrong file took the model's name")
	}
	must(t, fetchTestModel(t, path))
	wantOnlyTheModel(t, path)
}

func TestTwoDownloadsAtOnce(t *testing.T) {
	var requests atomic.Int32
	path := startHub(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		time.Sleep(50 * time.Millisecond)
		serveModel(w, r)
	})
	var running sync.WaitGroup
	for range 3 {
		running.Go(func() { wantEqual(t, fetchTestModel(t, path), error(nil)) })
	}
	running.Wait()
	wantEqual(t, requests.Load(), int32(1))
	wantOnlyTheModel(t, path)
}

func TestDownloadWithoutCertificates(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(serveModel))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	path := startHub(t, serveModel)
	t.Setenv("HF_ENDPOINT", strings.Replace(server.URL, "://", "://me:secret@", 1))
	wantContains(t, fmt.Sprint(fetchTestModel(t, path)), certificateRemedy(), "me:xxxxx@", "save it as "+path)
}

// The proxy variables are read once in a process, so this runs the binary. The hub's name resolves nowhere.
func TestDownloadGoesThroughTheProxy(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host == "hub.invalid" {
			w.WriteHeader(http.StatusTeapot)
		}
	}))
	defer proxy.Close()
	s := newSandbox(t)
	s.environment = append(s.environment, "HF_ENDPOINT=http://hub.invalid", "http_proxy="+proxy.URL)
	s.run("", "ai", "-p", "x", "--yes").want(1, "418")
}

func TestHubRetriesAResetStream(t *testing.T) {
	var tries atomic.Int32
	server := startHTTP2(t, func(w http.ResponseWriter, r *http.Request) {
		switch tries.Add(1) {
		case 1:
			httpDrop(w, r)
		case 2:
			w.(http.Flusher).Flush()
			httpDrop(w, r)
		}
		_, _ = io.WriteString(w, `{"siblings":[{"rfilename":"m.gguf"}]}`)
	})
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_TOKEN", "hf_dummy")
	t.Setenv("HF_HUB_OFFLINE", "")
	h, err := newHub(quietConsole(t))
	must(t, err)
	h.sleep = func(context.Context, time.Duration) error { return nil }
	files, err := h.list(t.Context(), testModel)
	wantEqual(t, []any{files, err, tries.Load()}, []any{[]string{"m.gguf"}, nil, int32(3)})
}
