// The GGUF container: metadata and tensors, as views into the file's bytes.
// Every count and offset is checked before use, and nothing is allocated in
// proportion to a number that the file merely claims.

package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	ggufMaxEntries = 1 << 14 // metadata keys, and tensors
	ggufMaxArray   = 1 << 21
	ggufMaxHeader  = 1 << 27 // bytes
	ggufMaxDim     = 1 << 21
)

// Kinds of metadata value.
const (
	ggufUint8 = iota
	ggufInt8
	ggufUint16
	ggufInt16
	ggufUint32
	ggufInt32
	ggufFloat32
	ggufBool
	ggufString
	ggufArray
	ggufUint64
	ggufInt64
	ggufFloat64
)

var ggufKindSize = [...]uint64{
	ggufUint8: 1, ggufInt8: 1, ggufBool: 1, ggufUint16: 2, ggufInt16: 2,
	ggufUint32: 4, ggufInt32: 4, ggufFloat32: 4, ggufUint64: 8, ggufInt64: 8, ggufFloat64: 8,
}

type ggufValue struct {
	kind    uint32 // of the elements, in an array
	isArray bool
	count   int
	data    []byte // as encoded
}

type ggufTensor struct {
	format     *llmFormat
	cols, rows int // a vector is one row
	data       []byte
}

func (t *ggufTensor) strips() int { return t.rows / llmStrip }

// A ggufFile's getters record their first failure in err, so that a caller can
// read many values and check once.
type ggufFile struct {
	headerSize int
	values     map[string]ggufValue
	tensors    map[string]ggufTensor
	err        error
}

func (f *ggufFile) fail(format string, args ...any) {
	if f.err == nil {
		f.err = fmt.Errorf(format, args...)
	}
}

// lookup returns a value if it is present, and fails if it has none of the kinds.
func (f *ggufFile) lookup(key string, isArray bool, kinds ...uint32) (ggufValue, bool) {
	v, found := f.values[key]
	if !found || f.err != nil {
		return ggufValue{}, false
	}
	for _, kind := range kinds {
		if v.kind == kind && v.isArray == isArray {
			return v, true
		}
	}
	f.fail("corrupt GGUF metadata: %s has the wrong type", key)
	return ggufValue{}, false
}

// integer reads a boolean or a number from 0 to 2^31-1.
func (f *ggufFile) integer(key string, fallback int) int {
	v, found := f.lookup(key, false, ggufBool, ggufUint8, ggufUint16, ggufUint32, ggufInt32, ggufUint64, ggufInt64)
	if !found {
		return fallback
	}
	var wide [8]byte
	copy(wide[:], v.data)
	n := binary.LittleEndian.Uint64(wide[:])
	if n > math.MaxInt32 {
		f.fail("corrupt GGUF metadata: %s is out of range", key)
		return fallback
	}
	return int(n)
}

func (f *ggufFile) float(key string, fallback float32) float32 {
	if v, found := f.lookup(key, false, ggufFloat32); found {
		return math.Float32frombits(binary.LittleEndian.Uint32(v.data))
	}
	return fallback
}

func (f *ggufFile) text(key string) string {
	if v, found := f.lookup(key, false, ggufString); found {
		return string(v.data[8:])
	}
	return ""
}

// texts copies an array of strings out of the file.
func (f *ggufFile) texts(key string) []string {
	v, _ := f.lookup(key, true, ggufString)
	list, all := make([]string, 0, v.count), string(v.data)
	for start := 0; start < len(all); {
		end := start + 8 + int(binary.LittleEndian.Uint64(v.data[start:]))
		list = append(list, all[start+8:end])
		start = end
	}
	return list
}

// claim removes a tensor from the file, so that what is left at the end is what the engine would ignore.
func (f *ggufFile) claim(name string, rows, cols int) ggufTensor {
	t, found := f.tensors[name]
	delete(f.tensors, name)
	if !found {
		f.fail("corrupt model: tensor %q is missing", name)
	} else if t.rows != rows || t.cols != cols {
		f.fail("corrupt model: tensor %q is %d by %d, not %d by %d", name, t.rows, t.cols, rows, cols)
	}
	return t
}

func (f *ggufFile) claimVector(name string, n int, required bool) []float32 {
	if _, found := f.tensors[name]; !found && !required {
		return nil
	}
	t := f.claim(name, 1, n)
	if f.err == nil && t.format.id != ggufF32 {
		f.fail("%w tensor type %s in %q (vectors must be F32)", errUnsupported, t.format.name, name)
	}
	if f.err != nil {
		return nil
	}
	return slices.Clone(llmView[float32](t.data))
}

// A ggufCursor reads the header. After a failure it yields zeros.
type ggufCursor struct {
	*ggufFile
	data []byte
	pos  int
}

func (c *ggufCursor) take(n uint64) []byte {
	switch {
	case c.err != nil:
	case n > uint64(ggufMaxHeader-c.pos):
		c.fail("corrupt GGUF header: it claims more than %d MiB", ggufMaxHeader>>20)
	case n > uint64(len(c.data)-c.pos):
		c.fail("truncated GGUF file: it ends inside the header")
	default:
		c.pos += int(n)
		return c.data[c.pos-int(n) : c.pos]
	}
	return nil
}

func (c *ggufCursor) uint32() uint32 {
	if b := c.take(4); b != nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

func (c *ggufCursor) uint64() uint64 {
	if b := c.take(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

func (c *ggufCursor) text() []byte { return c.take(c.uint64()) }

func (c *ggufCursor) count(what string, limit int) int {
	n := c.uint64()
	if n > uint64(limit) {
		c.fail("corrupt GGUF header: %d %s (the limit is %d)", n, what, limit)
		return 0
	}
	return int(n)
}

func (c *ggufCursor) value() ggufValue {
	v := ggufValue{kind: c.uint32(), count: 1}
	if v.kind == ggufArray {
		v = ggufValue{kind: c.uint32(), isArray: true, count: c.count("array elements", ggufMaxArray)}
	}
	start := c.pos
	switch {
	case v.kind == ggufString:
		for i := 0; i < v.count && c.err == nil; i++ {
			c.text()
		}
	case v.kind == ggufArray || v.kind > ggufFloat64:
		c.fail("corrupt GGUF header: unknown or nested value type %d", v.kind)
	default:
		c.take(uint64(v.count) * ggufKindSize[v.kind])
	}
	v.data = c.data[start:c.pos]
	return v
}

// A ggufPlacement is a tensor whose bytes have not been located yet.
type ggufPlacement struct {
	ggufTensor
	name   string
	offset uint64
}

func (c *ggufCursor) placement() ggufPlacement {
	p := ggufPlacement{name: string(c.text())}
	shape := [2]int{1, 1}
	dims := c.uint32()
	if dims > 4 {
		c.fail("corrupt GGUF header: tensor %.64q has %d dimensions", p.name, dims)
		return p
	}
	for i := range int(dims) {
		n := c.count("values along a tensor", ggufMaxDim)
		if i < len(shape) {
			shape[i] = n
		} else if n != 1 {
			c.fail("%w tensor %.64q: it has %d dimensions", errUnsupported, p.name, dims)
		}
	}
	p.cols, p.rows = shape[0], shape[1]
	id := c.uint32()
	p.offset = c.uint64()
	p.format = llmFormatByID(id)
	if p.format == nil {
		c.fail("%w tensor type %s in %.64q (supported: %s)", errUnsupported, llmForeignFormatName(id), p.name,
			llmFormatNames())
	} else if p.cols%p.format.blockLen != 0 {
		c.fail("corrupt GGUF header: a row of %d in %.64q is not whole %s blocks", p.cols, p.name, p.format.name)
	}
	return p
}

// parseGGUFHeader needs only the start of a file.
func parseGGUFHeader(data []byte) (*ggufFile, []ggufPlacement, error) {
	if len(data) < 4 || string(data[:4]) != "GGUF" {
		return nil, nil, errors.New("not a GGUF file")
	}
	f := &ggufFile{values: map[string]ggufValue{}, tensors: map[string]ggufTensor{}}
	c := ggufCursor{ggufFile: f, data: data, pos: 4}
	if version := c.uint32(); version != 3 {
		f.fail("%w GGUF version %d (supported: 3)", errUnsupported, version)
	}
	tensors, keys := c.count("tensors", ggufMaxEntries), c.count("metadata keys", ggufMaxEntries)
	for i := 0; i < keys && f.err == nil; i++ {
		key := string(c.text())
		f.values[key] = c.value()
		// An unknown architecture explains odd tensors better than they explain themselves.
		if key == "general.architecture" && tensors > 0 && f.text(key) != "" {
			_, f.err = llmFindArchitecture(f.text(key))
		}
	}
	var placements []ggufPlacement
	for i := 0; i < tensors && f.err == nil; i++ {
		placements = append(placements, c.placement())
	}
	f.headerSize = c.pos
	return f, placements, f.err
}

// checkModelStart says why a file that starts with data could not run, as far as its header shows.
func checkModelStart(data []byte) error {
	f, _, err := parseGGUFHeader(data)
	if err != nil {
		return err
	}
	tokenizer, err := loadTokenizer(f)
	if err != nil {
		return err
	}
	loadShape(f, f.text("general.architecture"), len(tokenizer.kinds))
	return f.err
}

func parseGGUF(data []byte) (*ggufFile, error) {
	f, placements, err := parseGGUFHeader(data)
	if err != nil {
		return nil, err
	}
	alignment := f.integer("general.alignment", 32)
	if alignment < 8 || alignment&(alignment-1) != 0 {
		f.fail("corrupt GGUF header: alignment %d", alignment)
	}
	if f.err != nil {
		return nil, f.err
	}
	end := f.headerSize
	body := data[min(len(data), end+(-end&(alignment-1))):]
	for _, p := range placements {
		size := uint64(p.rows) * uint64(p.format.bytes(p.cols))
		if p.offset%uint64(alignment) != 0 {
			return nil, fmt.Errorf("corrupt GGUF header: tensor %.64q is not aligned", p.name)
		}
		if p.offset > uint64(len(body)) || size > uint64(len(body))-p.offset {
			return nil, fmt.Errorf("truncated GGUF file: tensor %.64q runs past its %d bytes", p.name, len(data))
		}
		p.data = body[p.offset : p.offset+size]
		f.tensors[p.name] = p.ggufTensor
	}
	return f, nil
}
