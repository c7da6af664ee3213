// From a model's name to its file: the default, the ways to name a model on the hub, and the user's store.

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const modelStore = "~/.decree/models/"

type remoteModel struct {
	repository, revision, file string
	size                       int64
	sha256                     string
}

var defaultModel = remoteModel{
	repository: "ibm-granite/granite-3.3-2b-instruct-GGUF",
	revision:   "7cdf86ccd1f1bb3491c9b7017b033f2e51367397",
	file:       "granite-3.3-2b-instruct-Q4_K_M.gguf",
	size:       1_545_303_328,
	sha256:     "ac71e9e32c0bea919b409c5918f69ca74339854b0319c5065e4e9fb6d95c4852",
}

func isAbsent(file string) bool {
	_, err := os.Stat(file)
	return errors.Is(err, fs.ErrNotExist)
}

// locateModel returns the model's name as the user gave it, and its file if that is on disk.
// If it is not, and the name is a path, file is where the model should be.
func locateModel(p *project, o modelOptions) (name, file string, found bool) {
	chosen := cmp.Or(o.path, os.Getenv("DECREE_MODEL"))
	name = cmp.Or(chosen, p.config.modelPath.text, modelStore+defaultModel.file)
	file = cmp.Or(chosen, p.resolvePath(name))
	if _, err := os.Stat(file); err == nil || !isHubName(name) { // on Windows, a hub name is an invalid path
		return name, file, !isAbsent(file)
	}
	m, tag, err := parseHubName(name)
	if err != nil {
		return name, "", false
	}
	if m.file == "" {
		m.file, _ = pickModel(filesBelow(m.storedAt(p)), tag)
	}
	return name, m.storedAt(p), m.file != "" && !isAbsent(m.storedAt(p))
}

// storedAt is the model's place in the store. While m has no file, that is its repository's folder.
func (m remoteModel) storedAt(p *project) string {
	return filepath.Join(p.resolvePath(modelStore+strings.TrimSuffix(m.repository+"@"+m.revision, "@main")), m.file)
}

// modelIsOnDisk reports whether the model that would be used needs no download. It does not open the file.
func modelIsOnDisk(p *project, o modelOptions) bool {
	_, _, found := locateModel(p, o)
	return found
}

// findModel returns the path of the model's file, and downloads it first if need be.
func findModel(c *console, p *project, o modelOptions) (string, error) {
	name, file, found := locateModel(p, o)
	if found {
		return file, nil
	}
	h, err := newHub(c)
	switch {
	case err != nil:
		return "", err
	case isHubName(name):
		return h.fetchNamed(c, p, name, o.yes)
	case strings.EqualFold(filepath.Base(file), defaultModel.file):
		return file, h.fetch(c, defaultModel, file, o.yes || o.fetchDefault)
	}
	return "", errorAt(file, 0,
		"no such model; name a GGUF file with --model or ai.model_path, or leave both out to get the default")
}

func (h *hub) fetchNamed(c *console, p *project, name string, agreed bool) (string, error) {
	m, tag, err := parseHubName(name)
	if err != nil {
		return "", usageError{error: err}
	}
	pinned, err := h.lookUp(c.ctx, m, tag)
	if err != nil {
		return "", fmt.Errorf("cannot use %s: %w", name, withOtherWay(err))
	}
	m.file = pinned.file // it is stored under the revision that the user named, and not under the commit
	return m.storedAt(p), h.fetch(c, pinned, m.storedAt(p), agreed)
}

func filesBelow(folder string) (files []string) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, _ error) error {
		files = append(files, name)
		return nil
	})
	return files
}

// withOtherWay adds the next step to the error for a valid model that the engine cannot run.
func withOtherWay(err error) error {
	if errors.Is(err, errUnsupported) {
		return fmt.Errorf("%w; run it in Ollama or llama-server, and use --agent api", err)
	}
	return err
}

// cutHubPrefix also takes a bare OWNER/REPO:TYPE, which is unlikely to be a path.
func cutHubPrefix(name string) (rest string, found bool) {
	site := strings.TrimPrefix(strings.TrimPrefix(name, "https://"), "http://")
	for _, prefix := range []string{"hf://models/", "hf://", "hf:", "hf.co/", "huggingface.co/"} {
		if hasPrefixFold(site, prefix) {
			return site[len(prefix):], true
		}
	}
	repository, tag, _ := strings.Cut(name, ":")
	return name, strings.Count(repository, "/") == 1 && tag != "" && isHubPath(repository+"/"+tag)
}

func isHubName(name string) bool {
	_, found := cutHubPrefix(name)
	return found
}

// parseHubName returns a model with its file, or else with the tag, such as Q4_K_M, that picks one.
func parseHubName(name string) (m remoteModel, tag string, err error) {
	rest, _ := cutHubPrefix(name)
	isPage := !hasPrefixFold(name, "hf:")
	if address, err := url.Parse("/" + rest); isPage && err == nil {
		rest = address.Path[1:]
	}
	rest, tag, _ = strings.Cut(strings.TrimSuffix(rest, "/"), ":")
	owner, rest, _ := strings.Cut(rest, "/")
	repository, file, _ := strings.Cut(rest, "/")
	repository, revision, _ := strings.Cut(repository, "@")
	view, place, _ := strings.Cut(file, "/")
	if isPage && slices.Contains([]string{"blob", "resolve", "tree"}, view) {
		revision, file, _ = strings.Cut(place, "/")
	}
	m = remoteModel{repository: owner + "/" + repository, revision: cmp.Or(revision, "main"), file: file}
	if !isHubPath(m.repository+"/"+m.revision) || file != "" && (tag != "" || !isModelFile(file)) {
		const forms = "OWNER/REPO:Q4_K_M or hf:OWNER/REPO/FILE.gguf, or paste the file's address"
		return m, "", fmt.Errorf("%q is not the name of a model on the hub; write it as %s", name, forms)
	}
	return m, strings.TrimSuffix(tag, "latest"), nil
}

// isHubPath reports whether a slash path is safe in an address, and stays below the store.
func isHubPath(name string) bool {
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.+,=@() ", r)
	}
	// IsLocal also refuses Windows' device names, and Windows ignores a last dot or space.
	return !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.ContainsFunc(part, isOdd) || strings.Trim(part, ". ") != part || !filepath.IsLocal(part)
	})
}

func isModelFile(file string) bool {
	return isHubPath(file) && strings.EqualFold(path.Ext(file), ".gguf")
}

// isShard reports whether a file is named as one of several, as in m-00001-of-00003.gguf.
func isShard(file string) bool {
	return regexp.MustCompile(`-of-\d{5}\.\w+$`).MatchString(file) && !strings.Contains(file, "-of-00001.")
}

// pickModel returns the file of a type, preferring one that is not split, then the shortest name.
// With no tag it takes the usual type, or the only file.
func pickModel(files []string, tag string) (string, error) {
	const usualType, mostListed = "Q4_K_M", 12
	models := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !isModelFile(file) || strings.Contains(file, "mmproj") // an image projector is not a model
	})
	if len(models) == 0 {
		return "", errors.New(`it holds no GGUF file; look for a repository whose name ends in "-GGUF"`)
	}
	if len(models) == 1 && tag == "" {
		return models[0], nil
	}
	tag = cmp.Or(tag, usualType)
	words := strings.NewReplacer(".", "-", "/", "-")
	wanted, best := strings.ToUpper(words.Replace(tag)), ""
	for _, file := range models {
		name := "-" + strings.ToUpper(words.Replace(file)) + "-"
		matches := strings.Contains(name, "-"+wanted+"-") || strings.Contains(name, "_"+wanted+"-")
		isPlainer := !isShard(file) && (isShard(best) || len(file) < len(best))
		if matches && (best == "" || isPlainer) {
			best = file
		}
	}
	if best == "" {
		some := strings.Join(models[:min(len(models), mostListed)], ", ")
		return "", fmt.Errorf("it has no file of type %s; name the type of one of its %d: %s", tag, len(models), some)
	}
	return best, nil
}
