package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

var hubNames = map[string]string{ // to the repository, revision, and file or tag
	"o/r:Q4_K_M":                            "o/r main Q4_K_M",
	"hf.co/o/r":                             "o/r main ",
	"hf.co/o/r:latest":                      "o/r main ",
	"huggingface.co/o/r:q8_0":               "o/r main q8_0",
	"hf:Owner/Repo-1.5B/Q4_K/m+x.GGUF":      "Owner/Repo-1.5B main Q4_K/m+x.GGUF",
	"hf:o/r/blob/m.gguf":                    "o/r main blob/m.gguf",
	"hf://o/r/m.gguf":                       "o/r main m.gguf",
	"hf://models/o/r@v2/m.gguf":             "o/r v2 m.gguf",
	"https://huggingface.co/o/r/":           "o/r main ",
	"https://huggingface.co/o/r/tree/main":  "o/r main ",
	"https://hf.co/o/r/blob/abc/a%20b.gguf": "o/r abc a b.gguf",

	"https://huggingface.co/o/r/resolve/main/q/m.gguf?download=true": "o/r main q/m.gguf",
}

func TestHubNames(t *testing.T) {
	for name, want := range hubNames {
		m, tag, err := parseHubName(name)
		wantEqual(t, []any{isHubName(name), m.repository + " " + m.revision + " " + m.file + tag, err}, []any{true, want, nil})
	}
	for _, name := range []string{
		"models/m.gguf", "o/r", "qwen3:14b", `C:\m.gguf`, "C:/models/m.gguf", "./a:b", "https://huggingface.co.example/o/r",
	} {
		if isHubName(name) {
			t.Errorf("%q is taken for a name on the hub", name)
		}
	}
	for _, name := range []string{
		"hf:o", "hf:o/r/m.bin", "hf:../r/m.gguf", "hf:o/r/../../../m.gguf", "hf:/o/r/m.gguf", "hf:o//m.gguf",
		`hf:o/r/..\m.gguf`, "hf:C:/r/m.gguf", "hf:o/r/%2e%2e/m.gguf", "hf:o/r/m?.gguf", "hf:o/r/\x1bm.gguf",
		"hf:o/.. /m.gguf", "hf://o/r@../m.gguf", "hf.co/o/r/blob/main/%2e%2e/m.gguf", "hf.co/o/r/blob/../m.gguf",
	} {
		if m, _, err := parseHubName(name); err == nil {
			t.Errorf("%q became %v", name, m)
		}
	}
}

func FuzzHubName(f *testing.F) {
	for name := range hubNames {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		m, _, err := parseHubName(name)
		stored := strings.TrimSuffix(m.repository+"@"+m.revision+"/"+m.file, "/")
		if err == nil && (!filepath.IsLocal(stored) || filepath.ToSlash(filepath.Clean(stored)) != stored) {
			t.Errorf("%q would be stored as %q", name, stored)
		}
	})
}

func TestPickModel(t *testing.T) {
	files := []string{
		"README.md", "mmproj-F16.gguf", "m-BF16.gguf", "m-q4_k_m-00001-of-00002.gguf", "m-UD-Q4_K_M.gguf", "m-Q4_K_M.gguf",
		"m.Q4_0_4_4.gguf", "model.Q4_0.gguf", "Q8_0/m-00001-of-00002.gguf", "../m-Q6_K.gguf",
	}
	for tag, want := range map[string]string{
		"": "m-Q4_K_M.gguf", "q4_k_m": "m-Q4_K_M.gguf", "UD-Q4_K_M": "m-UD-Q4_K_M.gguf", "Q4_0": "model.Q4_0.gguf",
		"m-BF16.gguf": "m-BF16.gguf", "Q8_0": "Q8_0/m-00001-of-00002.gguf", "F16": "", "Q6_K": "",
	} {
		got, err := pickModel(files, tag)
		wantEqual(t, []any{tag, got, err != nil}, []any{tag, want, want == ""})
	}
}

// modelHub serves the repository o/r as the hub does: a listing, and redirects to each file's storage.
type modelHub struct {
	files map[string][]byte
	mu    sync.Mutex
	seen  []string // the path and token of each request
	whole int      // requests for all of a file
}

func (s *sandbox) withHub(files map[string][]byte) *modelHub {
	h := &modelHub{files: files}
	server := httptest.NewServer(h)
	s.t.Cleanup(server.Close)
	s.environment = append(s.environment, "HF_ENDPOINT="+server.URL)
	return h
}

func (h *modelHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.seen = append(h.seen, r.URL.Path+" "+r.Header.Get("Authorization"))
	name := filepath.Base(r.URL.Path)
	data := h.files[name]
	switch {
	case r.Header.Get("Authorization") == "Bearer hf_expired":
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path == "/api/models/o/r/revision/main":
		siblings := `{"rfilename":"README.md"}`
		for name := range h.files {
			siblings += `,{"rfilename":"` + name + `"}`
		}
		httpAnswer(200, `{"id":"o/r","siblings":[`+siblings+`]}`)(w, r)
	case data != nil && r.URL.Path == "/o/r/resolve/main/"+name:
		httpAnswer(302, "", "Location", "/storage/"+name, "X-Linked-Size", fmt.Sprint(len(data)),
			"X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))(w, r)
	case r.URL.Path == "/storage/"+name:
		if r.Header.Get("Range") == "" {
			h.whole++
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	default:
		http.NotFound(w, r)
	}
}

func scriptedModelBytes(t *testing.T, reply string) []byte {
	data, err := os.ReadFile(writeScriptedModel(t, reply))
	must(t, err)
	return data
}

func (s *sandbox) writeAtHome(name string, data []byte) {
	must(s.t, os.MkdirAll(filepath.Dir(filepath.Join(s.home, name)), 0o777))
	must(s.t, os.WriteFile(filepath.Join(s.home, name), data, 0o666))
}

func TestAPastedNameIsFetchedOnceAndThenWorksOffline(t *testing.T) {
	s := newSandbox(t)
	hub := s.withHub(map[string][]byte{
		"m-Q4_K_M.gguf": scriptedModelBytes(t, "Four."), "m-Q8_0.gguf": scriptedModelBytes(t, "Eight."),
	})
	s.writeAtHome(".cache/huggingface/token", []byte("hf_stored\n"))
	ask := func(name string) outcome { return s.run("", "ai", "-p", "x", "--yes", "--model", name) }
	wantEqual(t, ask("o/r:Q4_K_M").want(0).stdout, "Four.\n")
	wantEqual(t, hub.seen[0], "/api/models/o/r/revision/main Bearer hf_stored")
	ask("o/r:Q5_K_M").want(1, "no file of type Q5_K_M", "m-Q8_0.gguf")
	ask("hf://o/r@v9/m-Q8_0.gguf").want(1, "404") // main's file is not that revision's

	hub.seen = nil
	s.environment = append(s.environment, "HF_HUB_OFFLINE=True")
	for _, name := range []string{"hf.co/o/r", "o/r:q4_k_m", "https://huggingface.co/o/r/blob/main/m-Q4_K_M.gguf"} {
		wantEqual(t, ask(name).want(0).stdout, "Four.\n")
	}
	ask("o/r:Q8_0").want(1, "HF_HUB_OFFLINE")
	s.run("", "ai", "-p", "x", "--yes").want(1, "HF_HUB_OFFLINE", defaultModel.file)
	wantEqual(t, []int{len(hub.seen), hub.whole}, []int{0, 1})

	s.environment = append(s.environment, "HF_HUB_OFFLINE=0")
	s.writeAtHome(".cache/huggingface/token", []byte("hf_expired"))
	wantEqual(t, ask("o/r:Q8_0").want(0).stdout, "Eight.\n")
}

func TestHubToken(t *testing.T) {
	s := newSandbox(t)
	for _, folder := range []string{".cache/huggingface", "xdg/huggingface", "hf", "other"} {
		s.writeAtHome(folder+"/token", []byte(folder+"\r\n"))
	}
	steps := [][3]string{
		{"HOME", s.home, ".cache/huggingface"}, {"XDG_CACHE_HOME", s.home + "/xdg", "xdg/huggingface"},
		{"HF_HOME", "~/hf", "hf"}, {"HF_TOKEN_PATH", s.home + "/other/token", "other"},
		{"HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", ""}, {"HF_TOKEN", "given", "given"},
	}
	for _, step := range steps {
		t.Setenv(step[0], "")
	}
	for _, step := range steps { // each outranks those before it
		t.Setenv(step[0], step[1])
		wantEqual(t, hubToken(), step[2])
	}
}

func TestAModelThatCannotRunIsRefusedBeforeItsDownload(t *testing.T) {
	with := func(key string, value any) []byte {
		m := ggufSmallModel("qwen2", ggufQ40)
		m.values["general.description"] = strings.Repeat("x", 100<<10) // as long as a small vocabulary
		m.values[key] = value
		return m.bytes()
	}
	const q3k = 11
	foreign := ggufSmallModel("qwen2", ggufQ40).bytes()
	foreign[bytes.Index(foreign, []byte("token_embd.weight"))+len("token_embd.weight")+4+2*8] = q3k
	s := newSandbox(t)
	hub := s.withHub(map[string][]byte{
		"m-Q8_0-00001-of-00003.gguf": with("split.count", 3), "part.gguf": with("split.count", 3), "type.gguf": foreign,
		"arch.gguf": with("general.architecture", "gemma3"), "split.gguf": with("tokenizer.ggml.pre", "tekken"),
	})
	for name, want := range map[string]string{
		"o/r:Q8_0": "several files", "hf:o/r/m-Q8_0-00002-of-00003.gguf": "several files", "o/r:part": "several files",
		"o/r:arch": `architecture "gemma3"`, "o/r:split": `pre-tokenizer "tekken"`, "o/r:type": "tensor type Q3_K",
	} {
		s.run("", "ai", "-p", "x", "--yes", "--model", name).want(1, want, "--agent api").lacks("needs its model")
	}
	wantEqual(t, []any{hub.whole, isAbsent(s.home + "/.decree/models")}, []any{0, true})

	s.writeAtHome("m.gguf", hub.files["arch.gguf"])
	s.run("", "ai", "-p", "x", "--model", s.home+"/m.gguf").want(1, "gemma3", "--agent api")
}

func TestOnlyTheDefaultIsFetchedByItsFileName(t *testing.T) {
	const other, granite = "qwen2.5-1.5b-instruct-q5_k_m.gguf", "granite-3.3-2b-instruct-Q4_K_M.gguf"
	s := newSandbox(t)
	hub := s.withHub(nil)
	s.write(".decree/config.yml", "ai:\n  model_path: "+modelStore+other)
	s.run("", "ai", "-p", "x", "--yes").want(1, other, "no such model")
	wantEqual(t, len(hub.seen), 0)
	s.writeAtHome(".decree/models/"+other, scriptedModelBytes(t, "Other."))
	wantEqual(t, s.run("", "ai", "-p", "x").want(0).stdout, "Other.\n")

	s.write(".decree/config.yml", "")
	s.run("", "ai", "-p", "x").want(1, "1.5 GB", "/resolve/7cdf86ccd1f1bb3491c9b7017b033f2e51367397/"+granite)
	s.run("", "ai", "-p", "x", "--model", s.home+"/.decree/models/"+granite).want(1, "1.5 GB")
	s.writeAtHome(".decree/models/"+granite, scriptedModelBytes(t, "Granite."))
	wantEqual(t, s.run("", "ai", "-p", "x").want(0).stdout, "Granite.\n")
}

func TestModelIsOnDisk(t *testing.T) {
	s := newSandbox(t)
	t.Setenv("HOME", s.home)
	t.Setenv("DECREE_MODEL", "")
	p := &project{root: s.root}
	onDisk := func(flag string) bool { return modelIsOnDisk(p, modelOptions{path: flag}) }
	wantEqual(t, onDisk(""), false)
	s.writeAtHome(".decree/models/"+defaultModel.file, nil)
	s.writeAtHome(".decree/models/o/r/m-Q4_K_M.gguf", nil)
	s.writeAtHome(".decree/models/o/r/m-Q8_0.gguf.part", nil)
	for flag, want := range map[string]bool{
		"": true, "o/r:Q4_K_M": true, "hf.co/o/r": true, "hf:o/r/m-Q4_K_M.gguf": true,
		"o/r:Q8_0": false, "hf://o/r@v2/m-Q4_K_M.gguf": false, "hf:o": false, "absent.gguf": false,
	} {
		wantEqual(t, []any{flag, onDisk(flag)}, []any{flag, want})
	}
	p.config.modelPath.text = "mine.gguf"
	wantEqual(t, onDisk(""), false)
	s.write("mine.gguf", "")
	wantEqual(t, onDisk(""), true)
	t.Setenv("DECREE_MODEL", "absent.gguf")
	wantEqual(t, []bool{onDisk(""), onDisk("o/r:Q4_K_M")}, []bool{false, true})
}
