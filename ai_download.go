// Fetching a model from the Hugging Face hub, or from the mirror in HF_ENDPOINT. It grows as
// FILE.part, which survives a break, and takes its real name only once its SHA-256 is right.

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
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
	"unicode"
)

type remoteModel struct {
	repository, revision, file string
	size                       int64
	sha256                     string
}

var defaultModel = remoteModel{
	repository: "Qwen/Qwen2.5-1.5B-Instruct-GGUF",
	revision:   "91cad51170dc346986eccefdc2dd33a9da36ead9",
	file:       "qwen2.5-1.5b-instruct-q5_k_m.gguf",
	size:       1_285_494_304,
	sha256:     "b46661073c18e5b56a41fa320975f866a00def1ff08feef4718e013258896f8c",
}

// fetch downloads the model to path. It asks first, unless the user has agreed.
func (m remoteModel) fetch(c *console, path string, agreed bool) error {
	h, err := newHub()
	if err != nil {
		return err
	}
	return h.fetch(c, m, path, agreed)
}

// hubModelPath turns hf:OWNER/REPO/FILE.gguf into a slash path that stays below the model store.
func hubModelPath(name string) (string, error) {
	path, valid := strings.CutPrefix(name, "hf:")
	parts := strings.Split(path, "/")
	for _, part := range parts {
		odd := strings.ContainsFunc(part, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.+,=@() ", r)
		})
		// IsLocal also refuses Windows' device names, and Windows ignores a last dot or space.
		valid = valid && !odd && strings.Trim(part, ". ") == part && filepath.IsLocal(part)
	}
	if !valid || len(parts) < 3 || !strings.HasSuffix(strings.ToLower(path), ".gguf") {
		return "", fmt.Errorf("%q names no model on the hub; write it as hf:OWNER/REPO/FILE.gguf", name)
	}
	return path, nil
}

// hubModel asks the hub for the size, SHA-256 and present revision of hf:OWNER/REPO/FILE.gguf.
func hubModel(ctx context.Context, name string) (remoteModel, error) {
	path, err := hubModelPath(name)
	if err != nil {
		return remoteModel{}, err
	}
	h, err := newHub()
	if err != nil {
		return remoteModel{}, err
	}
	parts := strings.SplitN(path, "/", 3)
	m, err := h.describe(ctx, remoteModel{repository: parts[0] + "/" + parts[1], revision: "main", file: parts[2]})
	if err != nil {
		return remoteModel{}, fmt.Errorf("cannot look up %s: %w", name, err)
	}
	return m, nil
}

const (
	hubTries       = 6 // in a row that bring nothing new
	hubLongestWait = 10 * time.Minute
	hubPatience    = time.Minute
)

var errHubSilent = errors.New("the server sent nothing for a minute")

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
	sleep    func(context.Context, time.Duration) error
	reached  bool // it has sent part of the file, so a failure to connect is worth another try
}

func newHub() (*hub, error) {
	endpoint, err := url.Parse(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"))
	if err != nil || endpoint.Host == "" {
		return nil, errors.New("HF_ENDPOINT is no URL; write it as in https://huggingface.co")
	}
	return &hub{endpoint: endpoint, token: strings.TrimSpace(os.Getenv("HF_TOKEN")), sleep: sleep}, nil
}

func (h *hub) url(m remoteModel) *url.URL {
	return h.endpoint.JoinPath(m.repository, "resolve", m.revision, m.file)
}

// describe fills in a model from the headers of the hub's redirect to the file's storage.
func (h *hub) describe(ctx context.Context, m remoteModel) (remoteModel, error) {
	var response *http.Response
	err := h.retry(ctx, func(error, time.Duration) {}, func() (progress bool, err error) {
		ctx, cancel := context.WithTimeoutCause(ctx, hubPatience, errHubSilent)
		defer cancel()
		response, err = h.request(ctx, http.MethodHead, m, 0)
		return false, err
	})
	if err != nil {
		return m, err
	}
	response.Body.Close()
	hash, size := response.Header.Get("X-Linked-Etag"), response.Header.Get("X-Linked-Size")
	if response.StatusCode == http.StatusOK && sameOrigin(response.Request.URL, h.endpoint) { // a mirror that serves the file itself
		hash, size = cmp.Or(hash, response.Header.Get("Etag")), cmp.Or(size, response.Header.Get("Content-Length"))
	}
	m.sha256 = strings.ToLower(strings.Trim(strings.TrimPrefix(hash, "W/"), `"`))
	m.size, err = strconv.ParseInt(size, 10, 64)
	if err != nil || m.size < 1 || !isHex(m.sha256, 64) {
		return m, fmt.Errorf("%s gives no size and SHA-256 for it; download it yourself, and name the file with --model", response.Request.URL.Host)
	}
	if commit := response.Header.Get("X-Repo-Commit"); isHex(commit, 40) {
		m.revision = commit
	}
	return m, nil
}

func isHex(text string, length int) bool {
	return len(text) == length && strings.Trim(text, "0123456789abcdef") == ""
}

func (h *hub) fetch(c *console, m remoteModel, path string, agreed bool) error {
	address := h.url(m).Redacted()
	byHand := fmt.Sprintf("download %s elsewhere and save it as %s", address, path)
	size := fmt.Sprintf("%.1f GB", float64(m.size)/1e9)
	if m.size < 1e9 {
		size = fmt.Sprintf("%.0f MB", float64(m.size)/1e6)
	}
	if !agreed && !c.interactive() {
		return fmt.Errorf("the model is not here yet; run again with --yes to fetch it (%s), or %s", size, byHand)
	}
	c.notify("decree needs its model, %s (%s).\n  from %s\n  to   %s", m.file, size, address, path)
	if !agreed {
		yes, err := c.confirm("Download it now?")
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if !yes {
			return fmt.Errorf("nothing was downloaded; name another model with --model, or %s", byHand)
		}
	}
	if err := h.download(c, m, path); err != nil {
		return fmt.Errorf("the download failed: %w; run decree again to resume it, or %s", err, byHand)
	}
	return nil
}

func (h *hub) download(c *console, m remoteModel, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	lock, err := os.OpenFile(path+".lock", os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer func() {
		lock.Close()
		// Removing the lock is safe once the model is there: any decree that waits for it downloads nothing.
		if _, err := os.Stat(path); err == nil {
			_ = os.Remove(lock.Name())
		}
	}()
	for waited := false; !tryLock(lock); waited = true {
		if !waited {
			c.notify("decree: waiting for another decree that is downloading the model")
		}
		if err := sleep(c.ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	file, err := os.OpenFile(path+".part", os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer c.setStatus("")
	err = h.fill(c, m, file)
	if err == nil {
		c.setStatus("checking the download")
		err = verifyDownload(m, file)
	}
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// fill fetches what the file lacks, through breaks and busy servers.
func (h *hub) fill(c *console, m remoteModel, file *os.File) error {
	have, err := file.Seek(0, io.SeekEnd)
	if err != nil || have >= m.size {
		return err
	}
	tell := func(failure error, wait time.Duration) { c.notify("decree: %v; trying again in %v", failure, wait) }
	return h.retry(c.ctx, tell, func() (progress bool, err error) {
		before := have
		failure := h.transfer(c, m, file, have)
		have, err = file.Seek(0, io.SeekEnd)
		return have > before, cmp.Or(err, failure)
	})
}

// retry waits longer after each passing failure, and starts over after a try that made progress.
func (h *hub) retry(ctx context.Context, tell func(failure error, wait time.Duration), try func() (progress bool, err error)) error {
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

// transfer makes one request for the rest of the file. It never shortens the file.
func (h *hub) transfer(c *console, m remoteModel, file *os.File, have int64) error {
	ctx, cancel := context.WithCancelCause(c.ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(hubPatience, func() { cancel(errHubSilent) })
	defer stalled.Stop()
	response, err := h.request(ctx, http.MethodGet, m, have)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body := bufio.NewReaderSize(response.Body, 64<<10)
	at, sized, err := placeOfBody(response, body, m.size, have)
	if err != nil {
		return err
	}
	h.reached = true
	began, start := time.Now(), at
	buffer := make([]byte, 64<<10)
	for shown := began; at < m.size; {
		limit := m.size
		skipping := !sized && at < have // a body of unknown size might not be the model, so it replaces nothing
		if skipping {
			limit = have
		}
		n, readErr := body.Read(buffer[:min(int64(len(buffer)), limit-at)])
		if !skipping {
			if _, err := file.WriteAt(buffer[:n], at); err != nil {
				return err
			}
		}
		at += int64(n)
		if readErr != nil && at < m.size {
			return passingFailure{error: fmt.Errorf("the transfer broke off: %w", cmp.Or(context.Cause(ctx), readErr))}
		}
		stalled.Reset(hubPatience)
		if time.Since(shown) > 200*time.Millisecond {
			shown = time.Now()
			c.setStatus(fmt.Sprintf("%s %d%%  %d of %d MB  %.1f MB/s", progressBar(at, m.size),
				100*at/m.size, at/1e6, m.size/1e6, float64(at-start)/1e6/time.Since(began).Seconds()))
		}
	}
	return nil
}

// placeOfBody returns the offset in the model at which a body starts, and whether its headers
// vouch for the model's size. It refuses what is plainly something else, such as a sign-in page.
func placeOfBody(response *http.Response, body *bufio.Reader, size, have int64) (at int64, sized bool, err error) {
	host := response.Request.URL.Host
	if response.StatusCode == http.StatusPartialContent {
		var total int64
		span, whole, _ := strings.Cut(strings.TrimPrefix(response.Header.Get("Content-Range"), "bytes "), "/")
		at, _ = strconv.ParseInt(leadingDigits(span), 10, 64)
		total, _ = strconv.ParseInt(whole, 10, 64)
		if at < 0 || at > have || total != size {
			return 0, false, fmt.Errorf("%s sent another part or file than was asked for", host)
		}
		return at, true, nil
	}
	start, _ := body.Peek(16)
	switch {
	case bytes.HasPrefix(bytes.TrimLeft(start, " \t\r\n\uFEFF"), []byte("<")):
		return 0, false, fmt.Errorf("%s sent a web page in place of the model, as a network's sign-in page does", host)
	case response.ContentLength >= 0 && response.ContentLength != size:
		return 0, false, fmt.Errorf("%s sent %d bytes in place of the model's %d", host, response.ContentLength, size)
	}
	return 0, response.ContentLength == size, nil
}

// request returns a response that holds the file or, for HEAD, describes it.
func (h *hub) request(ctx context.Context, method string, m remoteModel, from int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, h.url(m).String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity") // so that lengths are the file's own
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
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
		return nil, h.unreachable(server, cmp.Or(context.Cause(ctx), errors.Unwrap(err))) // unwrapped, it holds no signed address
	}
	status := response.StatusCode
	if status == http.StatusOK || status == http.StatusPartialContent || status/100 == 3 && describes(response) {
		return response, nil
	}
	response.Body.Close()
	err = fmt.Errorf("%s answered %d %s", server, status, http.StatusText(status))
	switch {
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= 500:
		return nil, passingFailure{error: err, header: response.Header}
	case !atHub:
		return nil, err
	case m.revision != "main": // all that some mirrors have; the hash still pins the content
		m.revision = "main"
		return h.request(ctx, method, m, from)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return nil, fmt.Errorf("%w (check the name; a private or gated model needs an HF_TOKEN that has access)", err)
	case status == http.StatusNotFound:
		return nil, fmt.Errorf("%w (check the names of the repository and the file)", err)
	}
	return nil, err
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

// verifyDownload empties a wrong file, so that the next try starts afresh.
func verifyDownload(m remoteModel, file *os.File) error {
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(file, 0, m.size+1)); err != nil {
		return err
	}
	if sum := fmt.Sprintf("%x", hash.Sum(nil)); sum != m.sha256 {
		return cmp.Or(file.Truncate(0), fmt.Errorf("its SHA-256 is %s, not %s, so it was discarded", sum, m.sha256))
	}
	return nil
}
