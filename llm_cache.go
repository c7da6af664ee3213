// The prompt cache: the keys and values of a prompt's start, kept between runs.
// A file is a key, a token count, the tokens, and then the KV cache page by page.
// A running checksum follows each page, so any prefix can be read and trusted
// alone. Every failure is silent, since it only costs the time to compute afresh.

package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// kvVersion must change with the file's layout, and with any arithmetic that reaches the KV cache.
	kvVersion     = "decree kv 2"
	kvFolderBytes = 512 << 20
	kvFolderFiles = 32
	kvSuffix      = ".kv"
	kvPartSuffix  = ".kv-part"
)

func kvChecksum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

// kvFingerprint covers the header and the start of each tensor. Hashing all the
// weights would cost more than the cache saves; the file's size and time stand in.
func kvFingerprint(f *ggufFile) []byte {
	sum := kvChecksum(0, f.header)
	for _, name := range slices.Sorted(maps.Keys(f.tensors)) {
		data := f.tensors[name].data
		sum = kvChecksum(sum, data[:min(len(data), 64)])
	}
	return binary.LittleEndian.AppendUint32(nil, sum)
}

// promptKey names the model and the arithmetic, which differs in the last bits between CPU levels.
func (r *llmRunner) promptKey() []byte {
	key := sha256.Sum256(fmt.Appendf(nil, "%s %s %s", kvVersion, r.kernels.level, r.identity))
	return key[:]
}

// pageBytes is the size of one page of every head's keys and values, and the checksum.
func (r *llmRunner) pageBytes() int { return 2*r.layers*r.kvHeads*r.headDim*kvPage*2 + 4 }

// eachSpan visits the memory of the page that starts at position, in the file's order.
func (r *llmRunner) eachSpan(position int, visit func(span []byte)) {
	for head := range r.layers * r.kvHeads {
		visit(llmView[byte](r.kv.keyPage(head, position)))
		for dim := 0; dim < r.headDim; dim += kvPage {
			visit(llmView[byte](r.kv.valueColumn(head, dim)[position:][:kvPage]))
		}
	}
}

// readPromptHead returns how many of the prompt's tokens a file starts with, and its checksum so far.
func (r *llmRunner) readPromptHead(file io.Reader, prompt []int32) (common int, sum uint32) {
	key := r.promptKey()
	head := make([]byte, len(key)+4)
	if _, err := io.ReadFull(file, head); err != nil || !bytes.HasPrefix(head, key) {
		return 0, 0
	}
	count := binary.LittleEndian.Uint32(head[len(key):])
	if count > uint32(kvFolderBytes/r.pageBytes()*kvPage) {
		return 0, 0
	}
	tokens := make([]int32, count)
	if _, err := io.ReadFull(file, llmView[byte](tokens)); err != nil {
		return 0, 0
	}
	return llmCommonPrefix(tokens, prompt), kvChecksum(kvChecksum(0, head), llmView[byte](tokens))
}

// readPrompt extends the history, a prefix of the prompt, with what a file has of the rest.
// It reports whether the file was sound as far as it was needed.
func (r *llmRunner) readPrompt(file io.Reader, prompt []int32) bool {
	common, sum := r.readPromptHead(file, prompt)
	buffer := make([]byte, r.pageBytes())
	for position := 0; position < common; position += kvPage {
		page := buffer[:len(buffer)-4]
		if _, err := io.ReadFull(file, buffer); err != nil {
			return false
		}
		if sum = kvChecksum(sum, page); sum != binary.LittleEndian.Uint32(buffer[len(page):]) {
			return false
		}
		if end := min(common, position+kvPage); end > len(r.history) {
			r.eachSpan(position, func(span []byte) { page = page[copy(span, page):] })
			r.history = append(r.history, prompt[len(r.history):end]...)
		}
	}
	return true
}

func (r *llmRunner) writePrompt(file io.Writer, tokens []int32) error {
	head := binary.LittleEndian.AppendUint32(r.promptKey(), uint32(len(tokens)))
	head = append(head, llmView[byte](tokens)...)
	sum, page := kvChecksum(0, head), make([]byte, r.pageBytes())
	_, err := file.Write(head)
	for position := 0; position < len(tokens) && err == nil; position += kvPage {
		page = page[:0]
		r.eachSpan(position, func(span []byte) { page = append(page, span...) })
		sum = kvChecksum(sum, page)
		_, err = file.Write(binary.LittleEndian.AppendUint32(page, sum))
	}
	return err
}

// kvFiles lists the cache's own files in a folder, the last used first.
func kvFiles(folder string) []fs.FileInfo {
	entries, _ := os.ReadDir(folder)
	var files []fs.FileInfo
	for _, entry := range entries {
		ours := strings.HasSuffix(entry.Name(), kvSuffix) || strings.HasSuffix(entry.Name(), kvPartSuffix)
		if info, err := entry.Info(); err == nil && ours && info.Mode().IsRegular() {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}

// restorePrompt reads the file that shares most with the prompt, and returns how many tokens that is.
func (r *llmRunner) restorePrompt(prompt []int32) int {
	best, longest := "", 0
	for _, info := range kvFiles(r.options.cacheDir) {
		path := filepath.Join(r.options.cacheDir, info.Name())
		if !strings.HasSuffix(path, kvSuffix) {
			continue
		}
		if file, err := os.Open(path); err == nil {
			if common, _ := r.readPromptHead(file, prompt); common > longest {
				best, longest = path, common
			}
			_ = file.Close()
		}
	}
	if min(longest, len(prompt)-1) <= len(r.history) {
		return longest
	}
	file, err := os.Open(best)
	if err != nil {
		return 0
	}
	sound := r.readPrompt(file, prompt[:len(prompt)-1])
	_ = file.Close()
	if !sound {
		_ = os.Remove(best)
		return 0
	}
	_ = os.Chtimes(best, time.Time{}, time.Now())
	return longest
}

// savePrompt keeps the first n tokens of the history, or as many as fit, unless stored has them already.
func (r *llmRunner) savePrompt(n, stored int) {
	folder := r.options.cacheDir
	n = min(n, len(r.history), kvFolderBytes/(r.pageBytes()+4*kvPage)*kvPage-kvPage)
	if n <= stored || os.MkdirAll(folder, 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(folder, "*"+kvPartSuffix)
	if err != nil {
		return
	}
	err = r.writePrompt(file, r.history[:n])
	name := sha256.Sum256(append(r.promptKey(), llmView[byte](r.history[:n])...))
	if file.Close() != nil || err != nil || os.Rename(file.Name(), filepath.Join(folder, fmt.Sprintf("%x%s", name[:12], kvSuffix))) != nil {
		_ = os.Remove(file.Name())
	}
	kvTrim(folder, kvFolderBytes)
}

// kvTrim removes the files used longest ago, those of killed writers among them.
func kvTrim(folder string, room int64) {
	for i, info := range kvFiles(folder) {
		if room -= info.Size(); room < 0 || i >= kvFolderFiles {
			_ = os.Remove(filepath.Join(folder, info.Name()))
		}
	}
}
