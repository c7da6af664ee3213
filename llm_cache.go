// The keys and values of the tokens read so far: in memory (kvCache), and for the
// start of a prompt, on disk between runs (kvFolder).

package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	kvPage = 16 // positions

	// kvVersion must change with the file's layout, and with any arithmetic that reaches the KV cache.
	kvVersion     = "decree kv 2"
	kvFolderBytes = 512 << 20
	kvSuffix      = ".kv"
)

// A kvLine holds one dimension of the keys at 16 positions, or 16 dimensions of one value, in F16.
type kvLine [kvPage]uint16

// A kvCache is laid out so that both products of attention are the same kernel over consecutive lines.
type kvCache struct {
	heads     int // the key heads of all layers
	headDim   int
	positions int      // whole pages
	keys      []kvLine // [heads][positions/kvPage][headDim]
	values    []kvLine // [heads][headDim/kvPage][positions]
}

func carveKVCache(a *llmArena, heads, headDim, positions int) kvCache {
	return kvCache{
		heads: heads, headDim: headDim, positions: positions,
		keys:   llmCarve[kvLine](a, heads, positions/kvPage, headDim),
		values: llmCarve[kvLine](a, heads, headDim/kvPage, positions),
	}
}

// keyPage returns the keys of the page that starts at position.
func (c *kvCache) keyPage(head, position int) []kvLine {
	return c.keys[(head*c.positions+position)/kvPage*c.headDim:][:c.headDim]
}

// valueColumn returns, for every position, the 16 dimensions that start at dim.
func (c *kvCache) valueColumn(head, dim int) []kvLine {
	return c.values[(head*c.headDim+dim)/kvPage*c.positions:][:c.positions]
}

func (c *kvCache) store(head, position int, key, value []float32) {
	page := c.keyPage(head, position-position%kvPage)
	for dim := 0; dim < c.headDim; dim += kvPage {
		line := &c.valueColumn(head, dim)[position]
		for i := range line {
			page[dim+i][position%kvPage], line[i] = halfFromFloat(key[dim+i]), halfFromFloat(value[dim+i])
		}
	}
}

// eachSpan visits the memory of every head's page that starts at position.
func (c *kvCache) eachSpan(position int, visit func(span []byte)) {
	for head := range c.heads {
		visit(llmView[byte](c.keyPage(head, position)))
		for dim := 0; dim < c.headDim; dim += kvPage {
			visit(llmView[byte](c.valueColumn(head, dim)[position:][:kvPage]))
		}
	}
}

// A kvFolder is the prompt cache. A file is a key, a token count, the tokens, and then the
// KV cache page by page. A running checksum follows each page, so any prefix can be trusted alone,
// and writers need no lock. Every failure is silent, since it only costs the time to compute afresh.
type kvFolder struct {
	path string
	key  []byte
	kv   *kvCache
}

// pageBytes is the size of one page of every head's keys and values, and the checksum.
func (f *kvFolder) pageBytes() int { return 2*f.kv.heads*f.kv.headDim*kvPage*2 + 4 }

// fileFor gives prompts that start alike, as those of one plan template do, the same file.
func (f *kvFolder) fileFor(prompt []int32) string {
	const startTokens = 64
	name := sha256.Sum256(slices.Concat(f.key, llmView[byte](prompt[:min(len(prompt), startTokens)])))
	return filepath.Join(f.path, fmt.Sprintf("%x%s", name[:12], kvSuffix))
}

// readHead returns how many of the prompt's tokens a file starts with, and its checksum so far.
func (f *kvFolder) readHead(file io.Reader, prompt []int32) (common int, sum uint32) {
	head := make([]byte, len(f.key)+4)
	if _, err := io.ReadFull(file, head); err != nil || !bytes.HasPrefix(head, f.key) {
		return 0, 0
	}
	count := binary.LittleEndian.Uint32(head[len(f.key):])
	if count > uint32(kvFolderBytes/f.pageBytes()*kvPage) {
		return 0, 0
	}
	tokens := make([]int32, count)
	if _, err := io.ReadFull(file, llmView[byte](tokens)); err != nil {
		return 0, 0
	}
	return llmCommonPrefix(tokens, prompt), kvChecksum(kvChecksum(0, head), llmView[byte](tokens))
}

// read extends history, a prefix of the prompt, with what a file has of the rest. It stops short of the prompt's
// last token, which must be computed for its logits. stored is how many of the prompt's tokens the file holds.
func (f *kvFolder) read(file io.Reader, history, prompt []int32) (extended []int32, stored int) {
	stored, sum := f.readHead(file, prompt)
	wanted := min(stored, len(prompt)-1)
	buffer := make([]byte, f.pageBytes())
	for position := 0; len(history) < wanted; position += kvPage {
		page := buffer[:len(buffer)-4]
		_, err := io.ReadFull(file, buffer)
		sum = kvChecksum(sum, page)
		if err != nil || sum != binary.LittleEndian.Uint32(buffer[len(page):]) {
			return history, 0
		}
		if end := min(wanted, position+kvPage); end > len(history) {
			f.kv.eachSpan(position, func(span []byte) { page = page[copy(span, page):] })
			history = append(history, prompt[len(history):end]...)
		}
	}
	return history, stored
}

func (f *kvFolder) write(file io.Writer, tokens []int32) error {
	head := binary.LittleEndian.AppendUint32(slices.Clone(f.key), uint32(len(tokens)))
	head = append(head, llmView[byte](tokens)...)
	sum, page := kvChecksum(0, head), make([]byte, f.pageBytes())
	_, err := file.Write(head)
	for position := 0; position < len(tokens) && err == nil; position += kvPage {
		page = page[:0]
		f.kv.eachSpan(position, func(span []byte) { page = append(page, span...) })
		sum = kvChecksum(sum, page)
		_, err = file.Write(binary.LittleEndian.AppendUint32(page, sum))
	}
	return err
}

// restore is read, from the prompt's own file.
func (f *kvFolder) restore(history, prompt []int32) (extended []int32, stored int) {
	file, err := os.Open(f.fileFor(prompt))
	if err != nil {
		return history, 0
	}
	defer file.Close()
	_ = os.Chtimes(file.Name(), time.Time{}, time.Now()) // kvTrim goes by this
	return f.read(file, history, prompt)
}

// save writes the first count tokens of the prompt, unless its file has stored as many already.
func (f *kvFolder) save(prompt []int32, count, stored int) {
	fitting := kvFolderBytes/(f.pageBytes()+4*kvPage)*kvPage - kvPage
	count = min(count, fitting)
	if count <= stored {
		return
	}
	_ = os.MkdirAll(f.path, 0o700) // a failure shows in the next step
	file, err := os.OpenFile(f.fileFor(prompt), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return
	}
	if err := errors.Join(f.write(file, prompt[:count]), file.Close()); err != nil {
		_ = os.Remove(file.Name())
	}
	kvTrim(f.path, kvFolderBytes)
}

func kvChecksum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

// kvKey names the model and the arithmetic, which differs in the last bits between CPU levels.
func kvKey(level, identity string) []byte {
	key := sha256.Sum256(fmt.Appendf(nil, "%s %s %s", kvVersion, level, identity))
	return key[:]
}

// kvTrim removes the files used longest ago, until the rest fit in that many bytes.
func kvTrim(folder string, room int64) {
	entries, _ := os.ReadDir(folder)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), kvSuffix) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range files {
		room -= info.Size()
		if room < 0 {
			_ = os.Remove(filepath.Join(folder, info.Name()))
		}
	}
}
