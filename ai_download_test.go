package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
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

func fetchTestModel(t *testing.T, path string) error {
	quiet, err := os.Create(t.TempDir() + "/stderr")
	must(t, err)
	defer quiet.Close()
	model := remoteModel{"o/r", "abc", "m.gguf", int64(len(modelBytes)), fmt.Sprintf("%x", sha256.Sum256(modelBytes))}
	return model.fetch(newConsole(quiet, quiet, quiet), path, true)
}

func startHub(t *testing.T, handler http.HandlerFunc) (path string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	return filepath.Join(t.TempDir(), "models", "m.gguf")
}

func wantOnlyTheModel(t *testing.T, path string) {
	t.Helper()
	data, _ := os.ReadFile(path)
	files, _ := filepath.Glob(path + "*")
	wantEqual(t, []any{bytes.Equal(data, modelBytes), files}, []any{true, []string{path}})
}

func TestDownloadResumesAfterBreaks(t *testing.T) {
	var ranges []string
	path := startHub(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/o/r/resolve/main/m.gguf" {
			http.NotFound(w, r)
			return
		}
		switch ranges = append(ranges, r.Header.Get("Range")); len(ranges) {
		case 1:
			w.Header().Set("Content-Length", fmt.Sprint(len(modelBytes)))
			_, _ = w.Write(modelBytes[:100_000])
		case 2:
			w.WriteHeader(http.StatusBadGateway)
		default:
			serveModel(w, r)
		}
	})
	wantContains(t, fmt.Sprint(fetchTestModel(t, path)), "502 Bad Gateway", "again to resume")
	must(t, fetchTestModel(t, path))
	wantEqual(t, ranges, []string{"", "bytes=100000-", "bytes=100000-"})
	wantOnlyTheModel(t, path)
}

func TestDownloadFromAServerWithoutRanges(t *testing.T) {
	path := startHub(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(modelBytes) })
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path+".part", []byte("stale"), 0o666))
	must(t, fetchTestModel(t, path))
	wantOnlyTheModel(t, path)
}

func TestWrongDownloadIsDiscarded(t *testing.T) {
	path := startHub(t, serveModel)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path+".part", []byte("wrong"), 0o666))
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
	t.Setenv("HF_ENDPOINT", strings.Replace(server.URL, "://", "://me:secret@", 1))
	path := filepath.Join(t.TempDir(), "m.gguf")
	wantContains(t, fmt.Sprint(fetchTestModel(t, path)), "CA certificates", "me:xxxxx@", "save it as "+path)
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
