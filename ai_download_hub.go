// The client for the Hugging Face hub, or for the mirror in HF_ENDPOINT.

package main

import (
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

const hubPatience = time.Minute

var (
	errHubSilent  = errors.New("the server sent nothing for a minute")
	errHubOffline = errors.New("HF_HUB_OFFLINE is set; unset it")
)

type hub struct {
	retrier
	endpoint *url.URL
	token    string
	offline  bool
	reached  bool // it has sent part of the file, so a failure to connect is worth another try
}

func newHub(c *console) (*hub, error) {
	endpoint, err := url.Parse(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"))
	if err != nil || endpoint.Host == "" {
		return nil, errors.New("HF_ENDPOINT is not a URL; write it as in https://huggingface.co")
	}
	return &hub{
		retrier:  retrier{tries: 6, longestWait: 10 * time.Minute, notify: c.notify, sleep: sleep},
		endpoint: endpoint, token: hubToken(), offline: isSwitchedOn("HF_HUB_OFFLINE"),
	}, nil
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

// lookUp finds a model's file, size and hash, and refuses one that the engine cannot run.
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
	// A failure to read the header is left for the download to report.
	_, start, _ := h.read(ctx, http.MethodGet, h.url(m), fmt.Sprint("bytes=0-", maxTextSize-1))
	if err := checkModelStart(start); errors.Is(err, errUnsupported) {
		return m, err
	}
	return m, ctx.Err()
}

// read makes a short request, with retries, and returns the first 16 MiB of the answer.
func (h *hub) read(
	ctx context.Context, method string, address *url.URL, span string,
) (response *http.Response, body []byte, err error) {
	err = h.retry(ctx, func() error {
		ctx, cancel := context.WithTimeoutCause(ctx, hubPatience, errHubSilent)
		defer cancel()
		response, err = h.request(ctx, method, address, span)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxTextSize))
		if isDroppedConnection(err) {
			return temporaryError{error: fmt.Errorf("the answer of %s broke off: %w", address.Host, err)}
		}
		return err
	})
	return response, body, err
}

// list returns the names of a repository's files.
func (h *hub) list(ctx context.Context, m remoteModel) ([]string, error) {
	address := h.endpoint.JoinPath("api/models", m.repository, "revision", m.revision)
	_, body, err := h.read(ctx, http.MethodGet, address, "")
	if err != nil {
		return nil, err
	}
	var listing struct{ Siblings []struct{ Rfilename string } }
	if err := json.Unmarshal(body, &listing); err != nil {
		return nil, fmt.Errorf("%s does not list its files; name one, as in hf:OWNER/REPO/FILE.gguf", address.Host)
	}
	var files []string
	for _, sibling := range listing.Siblings {
		files = append(files, sibling.Rfilename)
	}
	return files, nil
}

// describe fills in a model from the headers of the hub's redirect to the file's storage.
func (h *hub) describe(ctx context.Context, m remoteModel) (remoteModel, error) {
	response, _, err := h.read(ctx, http.MethodHead, h.url(m), "")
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

// request returns a response that holds what was asked for or, for HEAD, describes it.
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
	case isBusy(status, response.Header):
		return nil, temporaryError{error: err, header: response.Header}
	case !atHub:
		return nil, err
	case status == http.StatusUnauthorized && h.token != "": // a token that has expired must not block a public model
		h.token = ""
		return h.request(ctx, method, address, span)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		err = fmt.Errorf("%w (check the name; a private or gated model needs an HF_TOKEN that has access, "+
			"or hf auth login)", err)
	case status == http.StatusNotFound:
		err = fmt.Errorf("%w (check the names of the repository and the file)", err)
	}
	return nil, err
}

func (h *hub) unreachable(server string, cause error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](cause); untrusted {
		return fmt.Errorf("the certificate of %s cannot be verified (%s)", server, certificateRemedy())
	}
	err := fmt.Errorf("%s cannot be reached: %w", server, cause)
	if h.reached || isDroppedConnection(cause) {
		return temporaryError{error: err}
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
