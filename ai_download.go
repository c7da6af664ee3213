// Fetching the default model on first use. It grows as FILE.part, which survives a break,
// and takes its real name only once its SHA-256 is right.

package main

import (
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
	"strings"
	"time"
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

// url's second result leaves out any password in HF_ENDPOINT.
func (m remoteModel) url(revision string) (address, shown string) {
	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	address = endpoint + "/" + m.repository + "/resolve/" + revision + "/" + m.file
	if parsed, err := url.Parse(address); err == nil {
		return address, parsed.Redacted()
	}
	return address, address
}

func (m remoteModel) fetch(c *console, path string, agreed bool) error {
	_, address := m.url(m.revision)
	byHand := fmt.Sprintf("download %s elsewhere and save it as %s", address, path)
	size := fmt.Sprintf("%.1f GB", float64(m.size)/1e9)
	if !agreed && !c.interactive() {
		return fmt.Errorf("the model is not here yet; run again with --yes to fetch it (%s), or %s", size, byHand)
	}
	c.notify("decree needs its model, %s (%s).\n  from %s\n  to   %s", m.file, size, address, path)
	if !agreed {
		if yes, err := c.confirm("Download it now?"); err != nil && !errors.Is(err, io.EOF) {
			return err
		} else if !yes {
			return fmt.Errorf("nothing was downloaded; name another model with --model, or %s", byHand)
		}
	}
	err := m.download(c, path)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("the server's certificate cannot be verified, as when a system has no CA certificates; set SSL_CERT_FILE, or %s", byHand)
	} else if err != nil {
		return fmt.Errorf("the download failed: %w; run decree again to resume it, or %s", err, byHand)
	}
	return nil
}

func (m remoteModel) download(c *console, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	lock, err := os.OpenFile(path+".lock", os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer func() {
		lock.Close()
		if _, err := os.Stat(path); err == nil { // then whoever waits has nothing left to do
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
	part, err := os.OpenFile(path+".part", os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer c.setStatus("")
	if err = m.fill(c, part); err == nil {
		c.setStatus("checking the download")
		err = m.verify(part)
	}
	if err := cmp.Or(err, part.Sync(), part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), path)
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err()
}

// fill goes on through broken connections for as long as each one brings something new.
func (m remoteModel) fill(c *console, part *os.File) error {
	have, err := part.Seek(0, io.SeekEnd)
	for err == nil && have < m.size {
		failure, before := m.transfer(c, part, have), have
		if have, err = part.Seek(0, io.SeekEnd); have <= before || c.ctx.Err() != nil {
			return cmp.Or(c.ctx.Err(), err, failure, io.ErrUnexpectedEOF)
		}
	}
	return err
}

func (m remoteModel) transfer(c *console, part *os.File, have int64) error {
	const patience = time.Minute
	ctx, cancel := context.WithCancelCause(c.ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(patience, func() { cancel(errors.New("the server sent nothing for a minute")) })
	defer stalled.Stop()
	response, err := m.request(ctx, have)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK { // the server cannot resume
		if have, err = part.Seek(0, io.SeekStart); cmp.Or(err, part.Truncate(0)) != nil {
			return fmt.Errorf("cannot start %s again", part.Name())
		}
	}
	began, start := time.Now(), have
	for shown := began; have < m.size; {
		n, err := io.CopyN(part, response.Body, min(64<<10, m.size-have))
		if have += n; err != nil {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("the transfer broke off: %s", err.Error()))
		}
		if stalled.Reset(patience); time.Since(shown) > 200*time.Millisecond {
			shown = time.Now()
			c.setStatus(fmt.Sprintf("%s %d%%  %d of %d MB  %.1f MB/s", progressBar(have, m.size),
				100*have/m.size, have/1e6, m.size/1e6, float64(have-start)/1e6/time.Since(began).Seconds()))
		}
	}
	return nil
}

// request falls back to the main branch, which is all that some mirrors have. The hash still pins the content.
func (m remoteModel) request(ctx context.Context, from int64) (*http.Response, error) {
	status := ""
	for _, revision := range []string{m.revision, "main"} {
		address, _ := m.url(revision)
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return nil, err
		}
		if from > 0 {
			request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return nil, errors.Unwrap(err) // without the address, which the caller gives
		}
		if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusPartialContent {
			return response, nil
		}
		response.Body.Close()
		status = response.Status
	}
	return nil, fmt.Errorf("the server answered %s", status)
}

// verify empties a wrong file, so that the next try starts afresh.
func (m remoteModel) verify(part *os.File) error {
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(part, 0, m.size+1)); err != nil {
		return err
	}
	if sum := fmt.Sprintf("%x", hash.Sum(nil)); sum != m.sha256 {
		return cmp.Or(part.Truncate(0), fmt.Errorf("its SHA-256 is %s, not %s, so it was discarded", sum, m.sha256))
	}
	return nil
}

// certificateRemedy differs by system: on macOS and Windows, Go does not read SSL_CERT_FILE.
func certificateRemedy() string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return "add its authority to the system's trusted certificates"
	}
	return "install the system's CA certificates or set SSL_CERT_FILE"
}
