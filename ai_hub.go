// The client for the Hugging Face hub, or for the mirror in HF_ENDPOINT.

package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

const (
	hubTries       = 6 // in a row that bring nothing new
	hubLongestWait = 10 * time.Minute
	hubPatience    = time.Minute
)

var (
	errHubSilent  = errors.New("the server sent nothing for a minute")
	errHubOffline = errors.New("HF_HUB_OFFLINE is set; unset it")
)

// passingFailure is one that another try may get past.
type passingFailure struct {
	error
	header http.Header // may say how long to wait
}

// wait prefers Retry-After, then the hub's own header, as in RateLimit: "resolvers";r=0;t=55.
func (f passingFailure) wait(otherwise time.Duration) time.Duration {
	_, reset, _ := strings.Cut(f.header.Get("RateLimit"), ";r=0;t=")
	if seconds, err := strconv.ParseUint(reset, 10, 32); err == nil {
		otherwise = time.Duration(seconds+1) * time.Second
	}
	return retryAfter(f.header, otherwise)
}

type hub struct {
	endpoint *url.URL
	token    string
	offline  bool
	sleep    func(context.Context, time.Duration) error
	reached  bool // it has sent part of the file, so a failure to connect is worth another try
}

func newHub() (*hub, error) {
	endpoint, err := url.Parse(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"))
	if err != nil || endpoint.Host == "" {
		return nil, errors.New("HF_ENDPOINT is no URL; write it as in https://huggingface.co")
	}
	return &hub{endpoint: endpoint, token: hubToken(), offline: isSwitchedOn("HF_HUB_OFFLINE"), sleep: sleep}, nil
}

// isSwitchedOn reads a variable as the hub's own tools do.
func isSwitchedOn(variable string) bool {
	return indexFold([]string{"1", "on", "yes", "true"}, os.Getenv(variable)) >= 0
}

// hubToken is HF_TOKEN, or else the token that "hf auth login" has stored.
func hubToken() string {
	token := strings.TrimSpace(os.Getenv("HF_TOKEN"))
	home := homeProject(nil)
	if token != "" || home == nil || isSwitchedOn("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		return token
	}
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache") // on every system
	folder := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cache, "huggingface"))
	stored, _ := os.ReadFile(home.resolvePath(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(folder, "token"))))
	return strings.TrimSpace(string(stored))
}

func (h *hub) url(m remoteModel) *url.URL {
	return h.endpoint.JoinPath(m.repository, "resolve", m.revision, m.file)
}

// lookUp finds a model's file, size and hash, and refuses one that can be seen not to run.
func (h *hub) lookUp(ctx context.Context, m remoteModel, tag string) (remoteModel, error) {
	if m.file == "" {
		files, err := h.list(ctx, m)
		if err != nil {
			return m, err
		}
		m.file, err = pickModel(files, tag)
		if err != nil {
			return m, err
		}
	}
	if isShard(m.file) {
		return m, fmt.Errorf("%w model: it is split over several files", errUnsupported)
	}
	m, err := h.describe(ctx, m)
	if err != nil {
		return m, err
	}
	return m, h.checkStart(ctx, m)
}

// look makes a short request, through busy servers, and reads the start of the answer.
func (h *hub) look(
	ctx context.Context, request func(context.Context) (*http.Response, error),
) (response *http.Response, body []byte, err error) {
	err = h.retry(ctx, func(error, time.Duration) {}, func() (progress bool, err error) {
		ctx, cancel := context.WithTimeoutCause(ctx, hubPatience, errHubSilent)
		defer cancel()
		response, err = request(ctx)
		if err != nil {
			return false, err
		}
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxTextSize))
		return false, err
	})
	return response, body, err
}

// list returns the names of a repository's files.
func (h *hub) list(ctx context.Context, m remoteModel) ([]string, error) {
	address := h.endpoint.JoinPath("api/models", m.repository, "revision", m.revision)
	_, body, err := h.look(ctx, func(ctx context.Context) (*http.Response, error) {
		return h.request(ctx, http.MethodGet, address, "")
	})
	if err != nil {
		return nil, err
	}
	var listing struct{ Siblings []struct{ Rfilename string } }
	if json.Unmarshal(body, &listing) != nil {
		return nil, fmt.Errorf("%s does not list its files; name one, as in hf:OWNER/REPO/FILE.gguf", address.Host)
	}
	var files []string
	for _, sibling := range listing.Siblings {
		files = append(files, sibling.Rfilename)
	}
	return files, nil
}

// checkStart reads as much of a model as it takes to see whether its header rules it out.
// It leaves any trouble with the transfer for the download to report.
func (h *hub) checkStart(ctx context.Context, m remoteModel) error {
	for _, size := range []int{64 << 10, maxTextSize} { // the tensors' types come after the vocabulary
		_, start, _ := h.look(ctx, func(ctx context.Context) (*http.Response, error) {
			return h.requestFile(ctx, http.MethodGet, m, fmt.Sprint("bytes=0-", size-1))
		})
		if !bytes.HasPrefix(start, []byte("GGUF")) {
			break
		}
		if err := checkModelStart(start); !errors.Is(err, errShortHeader) {
			return err
		}
	}
	return ctx.Err()
}

// describe fills in a model from the headers of the hub's redirect to the file's storage.
func (h *hub) describe(ctx context.Context, m remoteModel) (remoteModel, error) {
	response, _, err := h.look(ctx, func(ctx context.Context) (*http.Response, error) {
		return h.requestFile(ctx, http.MethodHead, m, "")
	})
	if err != nil {
		return m, err
	}
	hash, size := response.Header.Get("X-Linked-Etag"), response.Header.Get("X-Linked-Size")
	if response.StatusCode == http.StatusOK && sameOrigin(response.Request.URL, h.endpoint) {
		// A mirror that serves the file itself.
		hash, size = cmp.Or(hash, response.Header.Get("Etag")), cmp.Or(size, response.Header.Get("Content-Length"))
	}
	m.sha256 = strings.ToLower(strings.Trim(strings.TrimPrefix(hash, "W/"), `"`))
	m.size, err = strconv.ParseInt(size, 10, 64)
	if err != nil || m.size < 1 || !isHex(m.sha256, 64) {
		return m, fmt.Errorf("%s gives no size and SHA-256 for it; download it yourself, and name the file "+
			"with --model", response.Request.URL.Host)
	}
	if commit := response.Header.Get("X-Repo-Commit"); isHex(commit, 40) {
		m.revision = commit
	}
	return m, nil
}

func isHex(text string, length int) bool {
	return len(text) == length && strings.Trim(text, "0123456789abcdef") == ""
}

// retry waits longer after each passing failure, and starts over after a try that made progress.
func (h *hub) retry(ctx context.Context, tell func(failure error, wait time.Duration),
	try func() (progress bool, err error)) error {
	for failures := 1; ; failures++ {
		progress, err := try()
		if progress {
			failures = 0
		}
		failure, passing := errors.AsType[passingFailure](err)
		wait := failure.wait(time.Second << failures / 2)
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case !passing || failures == hubTries:
			return err
		case wait > hubLongestWait:
			return fmt.Errorf("%w, and asks for a wait of %v", err, wait)
		case progress:
			continue
		}
		tell(err, wait)
		if err := h.sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err()
}

// hubRefusal is a lasting refusal by the hub itself, and not by the storage behind it.
type hubRefusal struct{ error }

// requestFile returns a response that holds the file or, for HEAD, describes it.
func (h *hub) requestFile(ctx context.Context, method string, m remoteModel, span string) (*http.Response, error) {
	response, err := h.request(ctx, method, h.url(m), span)
	if _, refused := errors.AsType[hubRefusal](err); refused && m.revision != "main" && m.sha256 != "" {
		m.revision = "main" // all that some mirrors have; the hash still pins the content
		return h.request(ctx, method, h.url(m), span)
	}
	return response, err
}

func (h *hub) request(ctx context.Context, method string, address *url.URL, span string) (*http.Response, error) {
	if h.offline {
		return nil, errHubOffline
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity") // so that lengths are the file's own
	if span != "" {
		request.Header.Set("Range", span)
	}
	if h.token != "" && h.endpoint.User == nil { // a password in HF_ENDPOINT needs the same header
		request.Header.Set("Authorization", "Bearer "+h.token)
	}
	describes := func(r *http.Response) bool { return method == http.MethodHead && r.Header.Get("X-Linked-Etag") != "" }
	server, atHub := h.endpoint.Host, true
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if describes(next.Response) || len(via) > 10 {
			return http.ErrUseLastResponse
		}
		if !sameOrigin(next.URL, h.endpoint) { // Go would pass the token on to a sub-domain or another port
			next.Header.Del("Authorization")
			server, atHub = next.URL.Host+", to which the hub redirects,", false
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil {
		// Unwrapped, it holds no signed address.
		return nil, h.unreachable(server, cmp.Or(context.Cause(ctx), errors.Unwrap(err)))
	}
	status := response.StatusCode
	if status == http.StatusOK || status == http.StatusPartialContent || status/100 == 3 && describes(response) {
		return response, nil
	}
	response.Body.Close()
	err = fmt.Errorf("%s answered %d %s", server, status, http.StatusText(status))
	switch {
	case isBusy(status):
		return nil, passingFailure{error: err, header: response.Header}
	case !atHub:
		return nil, err
	case status == http.StatusUnauthorized && h.token != "": // a token that has expired must not bar a public model
		h.token = ""
		return h.request(ctx, method, address, span)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		err = fmt.Errorf("%w (check the name; a private or gated model needs an HF_TOKEN that has access, "+
			"or hf auth login)", err)
	case status == http.StatusNotFound:
		err = fmt.Errorf("%w (check the names of the repository and the file)", err)
	}
	return nil, hubRefusal{error: err}
}

func (h *hub) unreachable(server string, cause error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](cause); untrusted {
		return fmt.Errorf("the certificate of %s cannot be verified (%s)", server, certificateRemedy())
	}
	err := fmt.Errorf("%s cannot be reached: %w", server, cause)
	if h.reached || isDroppedConnection(cause) {
		return passingFailure{error: err}
	}
	return err
}

// certificateRemedy differs by system: on macOS and Windows, Go does not read SSL_CERT_FILE.
func certificateRemedy() string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return "add its authority to the system's trusted certificates"
	}
	return "install the system's CA certificates or set SSL_CERT_FILE"
}
