// Downloading a model. It grows as FILE.part, which survives a break, and takes its real
// name only once its SHA-256 is right.

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// fetch downloads the model to path. It asks first, unless the user has agreed.
func (h *hub) fetch(c *console, m remoteModel, path string, agreed bool) error {
	address := h.url(m).Redacted()
	byHand := fmt.Sprintf("download %s elsewhere and save it as %s", address, path)
	size := roughSize(m.size)
	warnIfModelOutgrowsMemory(c, m.size, os.DirFS("/"))
	if h.offline {
		return fmt.Errorf("the model is not here yet, and %w, or %s", errHubOffline, byHand)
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

// fill appends what the file lacks. A try that brings any bytes starts the count of tries afresh.
func (h *hub) fill(c *console, m remoteModel, file *os.File) error {
	have, err := file.Seek(0, io.SeekEnd)
	for err == nil && have < m.size {
		err = h.retry(c.ctx, func() error {
			failure := h.transfer(c, m, file, have)
			if now, _ := file.Seek(0, io.SeekEnd); now > have {
				have = now
				return nil
			}
			return failure
		})
	}
	return err
}

// transfer makes one request for the rest of the file, and appends what arrives.
func (h *hub) transfer(c *console, m remoteModel, file *os.File, have int64) error {
	ctx, cancel := context.WithCancelCause(c.ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(hubPatience, func() { cancel(errHubSilent) })
	defer stalled.Stop()
	span := ""
	if have > 0 {
		span = fmt.Sprintf("bytes=%d-", have)
	}
	response, err := h.request(ctx, http.MethodGet, h.url(m), span)
	if _, temporary := errors.AsType[temporaryError](err); err != nil && !temporary && m.revision != "main" {
		m.revision = "main" // all that some mirrors have; the hash still pins the content
		response, err = h.request(ctx, http.MethodGet, h.url(m), span)
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body := bufio.NewReaderSize(response.Body, 64<<10)
	at, err := offsetOfBody(response, body, m.size, have)
	if err != nil {
		return err
	}
	h.reached = true
	began, start := time.Now(), at
	buffer := make([]byte, 64<<10)
	for shown := began; at < m.size; {
		n, readErr := body.Read(buffer[:min(int64(len(buffer)), m.size-at)])
		known := min(max(have-at, 0), int64(n)) // a server that ignores Range sends these again
		if _, err := file.Write(buffer[known:n]); err != nil {
			return err
		}
		at += int64(n)
		if readErr != nil && at < m.size {
			return temporaryError{error: fmt.Errorf("the transfer broke off: %w", cmp.Or(context.Cause(ctx), readErr))}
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

// offsetOfBody returns where in the model a body starts. It refuses one that is plainly something else.
func offsetOfBody(response *http.Response, body *bufio.Reader, size, have int64) (int64, error) {
	host := response.Request.URL.Host
	if response.StatusCode == http.StatusPartialContent {
		span := response.Header.Get("Content-Range")
		if !strings.HasPrefix(span, fmt.Sprintf("bytes %d-", have)) || !strings.HasSuffix(span, fmt.Sprint("/", size)) {
			return 0, fmt.Errorf("%s sent another part or file than was asked for", host)
		}
		return have, nil
	}
	start, _ := body.Peek(16)
	switch {
	case bytes.HasPrefix(bytes.TrimLeft(start, " \t\r\n\uFEFF"), []byte("<")):
		return 0, fmt.Errorf("%s sent a web page in place of the model; it may be your network's sign-in page", host)
	case response.ContentLength >= 0 && response.ContentLength != size:
		return 0, fmt.Errorf("%s sent %d bytes in place of the model's %d", host, response.ContentLength, size)
	}
	return 0, nil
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
