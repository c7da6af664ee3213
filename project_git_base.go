// The commit that a change is compared with: the main branch, and the merge base.

package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

var (
	localMains  = []string{"refs/heads/main", "refs/heads/master"}
	remoteMains = []string{"refs/remotes/origin/main", "refs/remotes/origin/master"}
)

// mainBranch returns what origin/HEAD points to, else the first of the others that exists, else "".
func mainBranch(ctx context.Context, p *project, others ...[]string) string {
	mainBranches := append([]string{"refs/remotes/origin/HEAD"}, slices.Concat(others...)...)
	listing, _ := p.git(ctx, maxConfigSize, "for-each-ref",
		append([]string{"--format=%(refname) %(symref:short) %(refname:short)"}, mainBranches...)...)
	for _, wanted := range mainBranches {
		for line := range strings.Lines(listing) {
			if names := strings.Fields(line); names[0] == wanted {
				return names[1]
			}
		}
	}
	return ""
}

// defaultBase returns "" for HEAD.
func defaultBase(ctx context.Context, p *project) string {
	head, _ := p.git(ctx, maxConfigSize, "rev-parse", "--symbolic-full-name", "HEAD")
	branch, isOnBranch := strings.CutPrefix(strings.TrimSpace(head), "refs/heads/")
	if !isOnBranch {
		return ""
	}
	main := mainBranch(ctx, p, localMains, remoteMains)
	if strings.TrimPrefix(main, "origin/") == branch {
		return ""
	}
	return main
}

// mergeBase returns "" where there is no commit yet.
func mergeBase(ctx context.Context, p *project, base string) (string, error) {
	arguments := []string{"merge-base", base, "HEAD"}
	if base == "" {
		arguments = []string{"rev-parse", "--quiet", "--verify", "HEAD"}
	}
	commit, err := p.git(ctx, maxConfigSize, arguments[0], arguments[1:]...)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, errNoGit) || errors.Is(err, errNoRepository):
		return "", fmt.Errorf("%w; give the change as a unified diff: diff -ruN OLD NEW | decree verify SPEC -", err)
	case exited && base != "":
		return "", fmt.Errorf("%w; give --base the branch that you will merge into%s. In a shallow clone, fetch more "+
			"history (fetch-depth: 0 in GitHub Actions, GIT_DEPTH: 0 in GitLab)", err,
			enclosedLines(", such as ", mainBranch(ctx, p, remoteMains, localMains)))
	case exited && exit.ExitCode() == 1:
		return "", nil
	}
	return strings.TrimSpace(commit), err
}
