// The one way to run git. A repository may be a stranger's, and its .git/config can name programs for git
// to start and servers for it to ask, so every such setting is switched off here. The user's own filters run.

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const oldestGit = "2.26"

var (
	errNoGit        = errors.New("git is not on PATH")
	errNoRepository = errors.New("this folder is not in a git repository")
	errOtherOwner   = errors.New("git will not read this repository, since another user owns it")
)

// git runs a command that only reads, in the root, until ctx ends or it has printed limit bytes.
// It returns what git printed, even with an error.
func (p *project) git(ctx context.Context, limit int, command string, arguments ...string) (string, error) {
	return p.gitWithInput(ctx, "", limit, command, arguments...)
}

func (p *project) gitWithInput(ctx context.Context, input string, limit int, command string,
	arguments ...string) (string, error) {
	top := repositoryAround(p.root)
	if top == "" {
		return "", errNoRepository
	}
	return p.gitBelow(ctx, top, input, limit, command, arguments...)
}

func (p *project) gitBelow(ctx context.Context, top, input string, limit int, command string,
	arguments ...string) (string, error) {
	options := []string{
		"--no-pager", "--no-optional-locks", "--work-tree=" + top,
		"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull, "-c", "log.showSignature=false",
		"-c", "log.showRoot=false", // the oldest commit of a shallow clone seems to add every file
		"-c", "log.follow=false", // it would hide the commit that renames a file
	}
	if command == "diff" { // the only one that reads the working files, and may refresh the index
		drivers, err := p.withheldDrivers(ctx)
		if err != nil {
			return "", err
		}
		for _, key := range slices.Sorted(maps.Keys(drivers)) {
			options = append(options, "-c", key+"="+drivers[key])
		}
		options = append(options, "-c", "diff.autoRefreshIndex=true")
	}
	options = append(options, command)
	if command == "diff" || command == "log" {
		// A submodule has a config of its own, so git must not look inside one.
		options = append(options, "--no-ext-diff", "--no-textconv", "--no-color",
			"--ignore-submodules=dirty", "--submodule=short")
	}
	process := exec.CommandContext(ctx, "git", append(options, arguments...)...)
	if process.Err != nil {
		return "", errNoGit
	}
	stdout, stderr := &cappedText{source: "the output of git " + command, limit: limit}, &cappedText{limit: 64 << 10}
	process.Dir, process.Env, process.Stdin = p.root, gitEnvironment(top), strings.NewReader(input)
	process.Stdout, process.Stderr, process.WaitDelay = stdout, stderr, time.Second
	err := process.Run()
	complaint := strings.TrimSpace(stderr.String())
	complaint, _, _ = strings.Cut(complaint[max(strings.Index(complaint, "fatal: "), 0):], "\n")
	switch {
	case stdout.err != nil:
		err = stdout.err
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("git %s: %w", command, ctx.Err())
	case err != nil && strings.Contains(stderr.String(), "safe.directory"):
		err = fmt.Errorf("%w; if you trust it, run: git config --global --add safe.directory %s", errOtherOwner,
			shellQuote(top))
	case err != nil && complaint != "":
		err = fmt.Errorf("git %s: %s (%w)", command, withoutControls(strings.TrimPrefix(complaint, "fatal: ")), err)
	case err != nil:
		err = fmt.Errorf("git %s: %w", command, err)
	}
	return stdout.String(), err
}

// withheldDrivers returns each key by which the repository's own config names a filter or a hook, with the value to
// use in its place: the user's own, or none.
func (p *project) withheldDrivers(ctx context.Context) (map[string]string, error) {
	if p.drivers != nil {
		return p.drivers, nil
	}
	listing, err := p.git(ctx, maxConfigSize, "config", "--list", "--show-scope", "-z")
	if err != nil {
		return nil, fmt.Errorf("%w; decree needs git %s or later", err, oldestGit)
	}
	drivers, users := map[string]string{}, map[string]string{}
	for fields := nulFields(listing); len(fields) > 1; fields = fields[2:] {
		key, value, _ := strings.Cut(fields[1], "\n")
		p.isSparse = p.isSparse || key == "core.sparsecheckout" && value != "false"
		p.isPartial = p.isPartial || strings.HasPrefix(key, "remote.") && strings.HasSuffix(key, ".promisor")
		// Git LFS is often the user's filter, and would start the programs of the repository's lfs keys.
		_, namesProgram := cutOpening(key, "filter.", "hook.", "lfs.extension.", "lfs.customtransfer.")
		switch scope := fields[0]; {
		case !namesProgram, strings.HasPrefix(key, "hook.") && !strings.HasSuffix(key, ".event"):
		case scope == "global" || scope == "system" || scope == "command":
			users[key] = value
		case strings.Contains(key, "="): // -c would cut the key there
			return nil, fmt.Errorf("git's config has %q, which decree cannot switch off; remove it", key)
		default:
			drivers[key] = users[key]
		}
	}
	p.drivers = drivers
	return drivers, nil
}

// withheldFilterOf returns the filter that a file needs and that decree does not run, or "".
func (p *project) withheldFilterOf(ctx context.Context, name string) string {
	if len(p.drivers) == 0 {
		return ""
	}
	attribute, _ := p.git(ctx, maxConfigSize, "check-attr", "-z", "filter", "--", name)
	filter := append(nulFields(attribute), "", "", "")[2]
	for _, key := range []string{".clean", ".process"} {
		if value, isWithheld := p.drivers["filter."+filter+key]; isWithheld && value == "" {
			return filter
		}
	}
	return ""
}

// withPaths ends git's arguments with paths that are not taken for patterns.
func withPaths(arguments, paths []string) []string {
	arguments = append(arguments, "--")
	for _, path := range paths {
		arguments = append(arguments, ":(literal)"+path)
	}
	return arguments
}

func shortHash(id string) string {
	const digits = 8
	return id[:min(len(id), digits)]
}

// nulFields splits what git prints with -z.
func nulFields(output string) []string {
	fields := strings.Split(output, "\x00")
	return fields[:len(fields)-1]
}

// gitIndex is what git tracks. Each list is sorted.
type gitIndex struct {
	tracked, submodules []string
	unwatched           []string // outside a sparse checkout, or assumed to be unchanged
}

// index is empty without git.
func (p *project) index() *gitIndex {
	if p.gitIndex != nil {
		return p.gitIndex
	}
	p.gitIndex = &gitIndex{}
	listing, _ := p.git(context.Background(), 4*maxPatchSize, "ls-files", "-z", "-v", "--stage")
	for _, entry := range nulFields(listing) {
		header, name, _ := strings.Cut(entry, "\t")
		p.gitIndex.tracked = append(p.gitIndex.tracked, name)
		if strings.Contains(header, " 160000 ") {
			p.gitIndex.submodules = append(p.gitIndex.submodules, name)
		}
		if strings.IndexAny(header, "Ssh") == 0 {
			p.gitIndex.unwatched = append(p.gitIndex.unwatched, name)
		}
	}
	return p.gitIndex
}

// isOutsideCheckout reports whether a path is in a part of the project that is not on disk here.
func (p *project) isOutsideCheckout(name string) bool {
	index := p.index()
	hidesIt := func(submodule string) bool { return covers(submodule, name) && !p.exists(submodule+"/.git") }
	return slices.ContainsFunc(index.unwatched, func(file string) bool { return covers(name, file) }) ||
		slices.ContainsFunc(index.submodules, hidesIt)
}

// gitEnvironment drops what would point git at another repository, as in a hook, and forbids the network.
func gitEnvironment(top string) []string {
	environment := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "GIT_") && !strings.HasPrefix(setting, "GIT_CONFIG_")
	})
	// A partial clone fetches the objects that it lacks. An older git tries all the same, and finds no protocol.
	return append(environment, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=",
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(top), "GIT_FLUSH=0")
}

// repositoryAround returns the nearest folder with a .git, or "". That of a home folder often holds dotfiles, so it
// counts only if it tracks the project, as where CI sets HOME to the checkout.
func repositoryAround(root string) string {
	home, _ := os.UserHomeDir()
	for dir := root; ; dir = filepath.Dir(dir) {
		_, err := os.Lstat(filepath.Join(dir, ".git"))
		isHome := dir == home && dir != root
		if err == nil && (!isHome || homeTracks(home, root)) {
			return dir
		}
		if isHome || filepath.Dir(dir) == dir {
			return ""
		}
	}
}

var trackedByHome sync.Map // by root, since each run of git asks

func homeTracks(home, root string) bool {
	isTracked, isKnown := trackedByHome.Load([2]string{home, root})
	if !isKnown {
		first, _ := (&project{root: root}).gitBelow(context.Background(), home, "", 1, "ls-files")
		isTracked = first != ""
		trackedByHome.Store([2]string{home, root}, isTracked)
	}
	return isTracked == true
}

// gitObject has no kind if the repository lacks it.
type gitObject struct{ id, kind, content string }

// objects reads the object that each line names. After a failure, the list is short.
func (p *project) objects(ctx context.Context, lines string) (objects []gitObject) {
	output, _ := p.gitWithInput(ctx, lines, maxPatchSize, "cat-file", "--batch")
	for output != "" {
		var header string
		header, output, _ = strings.Cut(output, "\n")
		words := append(strings.Split(header, " "), "", "")
		size, err := strconv.Atoi(words[2])
		switch {
		case err != nil:
			objects = append(objects, gitObject{})
		case size < 0 || size >= len(output):
			return objects
		default:
			objects = append(objects, gitObject{id: words[0], kind: words[1], content: output[:size]})
			output = output[size+1:]
		}
	}
	return objects
}

// everyObject returns one object for each id. Git stops at one that a partial clone lacks, and its output has a
// limit, so it is asked again for the rest.
func (p *project) everyObject(ctx context.Context, ids []string) []gitObject {
	const mostFailures = 20
	var objects []gitObject
	for failures := 0; len(objects) < len(ids) && failures < mostFailures; {
		more := p.objects(ctx, strings.Join(ids[len(objects):], "\n")+"\n")
		if more == nil {
			more, failures = []gitObject{{}}, failures+1
		}
		objects = append(objects, more...)
	}
	return append(objects, make([]gitObject, max(len(ids)-len(objects), 0))...)
}
