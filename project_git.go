// The one way to run git. A repository may be a stranger's, and its .git/config can name programs for git
// to start and servers for it to ask, so every such setting is switched off here.

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var (
	errNoGit        = errors.New("git is not on PATH")
	errNoRepository = errors.New("this folder is not in a git repository")
)

// git runs config, diff, log, ls-files, merge-base or rev-parse in the root, until ctx ends or it has
// printed limit bytes. It returns what git printed, even with an error.
func (p *project) git(ctx context.Context, limit int, command string, arguments ...string) (string, error) {
	top := repositoryAround(p.root)
	if top == "" {
		return "", errNoRepository
	}
	options := []string{
		"--no-pager", "--no-optional-locks", "--work-tree=" + top,
		"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull, "-c", "log.showSignature=false",
		"-c", "log.showRoot=false", // the oldest commit of a shallow clone seems to add every file
	}
	if command == "diff" { // the only one that reads the working files, and may refresh the index
		drivers, err := p.withoutGitDrivers(ctx)
		if err != nil {
			return "", err
		}
		options = append(options, drivers...)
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
	process.Dir, process.Env = p.root, gitEnvironment(top)
	process.Stdout, process.Stderr, process.WaitDelay = stdout, stderr, time.Second
	err := process.Run()
	complaint, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
	switch {
	case stdout.err != nil:
		err = stdout.err
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("git %s: %w", command, ctx.Err())
	case err != nil && complaint != "":
		err = fmt.Errorf("git %s: %s (%w)", command, withoutControls(strings.TrimPrefix(complaint, "fatal: ")), err)
	case err != nil:
		err = fmt.Errorf("git %s: %w", command, err)
	}
	return stdout.String(), err
}

// withoutGitDrivers returns the options that switch off each filter and hook that git's config names.
func (p *project) withoutGitDrivers(ctx context.Context) ([]string, error) {
	keys, err := p.git(ctx, maxConfigSize, "config", "--list", "--name-only", "-z")
	if err != nil {
		return nil, err
	}
	var options []string
	for key := range strings.SplitSeq(keys, "\x00") {
		switch {
		case !strings.HasPrefix(key, "filter.") && !strings.HasPrefix(key, "hook."):
		case strings.Contains(key, "="): // -c would cut the key there
			return nil, fmt.Errorf("git's config has %q, which decree cannot switch off; remove it", key)
		case strings.HasPrefix(key, "filter.") || strings.HasSuffix(key, ".event"):
			options = append(options, "-c", key+"=")
		}
	}
	return options, nil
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

// repositoryAround returns the nearest folder with a .git, or "". That of a home folder holds dotfiles, not projects.
func repositoryAround(root string) string {
	home, _ := os.UserHomeDir()
	for dir := root; dir == root || dir != home; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			break
		}
	}
	return ""
}
