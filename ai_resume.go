// Finding a saved conversation again, and the command that resumes it.

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
)

// resumeOption is --resume. With no id it means the latest.
type resumeOption struct {
	wanted bool
	id     string
}

// noSession is a conversation that a folder does not have.
type noSession struct{ error }

// loadSession opens a conversation by id or, with none, the latest planning or plain one.
// A chat can go on as planning, but planning cannot go on as a chat.
func loadSession(p *project, id string, planning bool) (*session, error) {
	files := p.listByExtension(sessionsDir, ".yml", ".yaml")
	i := slices.IndexFunc(files, func(file string) bool { return trimExtension(file) == id || file == id })
	missing := fmt.Sprintf("%.60q in %s; --resume alone takes the latest", id, p.path(sessionsDir))
	if id == "" {
		i = latestSession(p, files, planning)
		missing = "to resume in " + p.path(sessionsDir) + "; start one without --resume"
	}
	if i < 0 {
		return nil, noSession{error: errors.New("there is no conversation " + missing)}
	}
	s, err := readSession(p, files[i])
	switch {
	case err != nil:
		const advice = "the saved conversation is left as it is: mend it, or resume another by its id"
		return nil, fmt.Errorf("%w (%s)", err, advice)
	case s.plan != "" && !planning:
		return nil, fmt.Errorf("conversation %s is a plan, not a chat; go on with: %s", s.id, s.resumeCommand())
	}
	return s, nil
}

// latestSession goes by the text alone, so that a damaged file is chosen and reported, not passed over.
func latestSession(p *project, files []string, planning bool) int {
	best, bestRank := -1, ""
	for i, file := range files {
		data, _ := p.readBytes(sessionsDir+"/"+file, maxSessionSize)
		info, err := os.Lstat(p.path(sessionsDir + "/" + file))
		if err != nil {
			continue
		}
		modified := info.ModTime().UTC().Format("2006-01-02T15:04:05.000000000")
		_, updated, _ := bytes.Cut(data, []byte("\nupdated: "))
		// One of the other kind is taken only when there is none of this kind.
		sameKind := data == nil || bytes.Contains(data, []byte("\nplan: ")) == planning
		stamp := fmt.Sprintf("%.19s", bytes.TrimLeft(updated, `"'`))
		if rank := fmt.Sprintf("%t %.19s %s", sameKind, cmp.Or(stamp, modified), modified); rank >= bestRank {
			best, bestRank = i, rank
		}
	}
	return best
}

// unfinishedSessions returns the planning conversations that have yet to write their files.
func unfinishedSessions(p *project) []*session {
	var sessions []*session
	for _, file := range p.listByExtension(sessionsDir, ".yml", ".yaml") {
		s, err := readSession(p, file)
		if err != nil {
			p.warn(err)
		} else if s.plan != "" && s.written == "" {
			sessions = append(sessions, s)
		}
	}
	return sessions
}

// askForURL stands for an address that decree does not know, or does not repeat.
const askForURL = " --url URL"

func (o modelOptions) resumeCommand(command, id string) string {
	return "decree " + command + " --resume " + shellQuote(id) + o.resumeFlags()
}

// resumeFlags repeats the flags that a saved conversation does not hold.
func (o modelOptions) resumeFlags() string {
	flags := ""
	if mayHoldSecret(o.url) {
		flags = askForURL
	} else if o.url != "" {
		flags = " --url " + shellQuote(o.url)
	}
	if o.path != "" {
		flags += " --model " + shellQuote(o.path)
	}
	if o.window != 0 {
		flags += fmt.Sprint(" --ctx ", o.window)
	}
	return flags
}

// mayHoldSecret reports whether an address has a user, the key, or a query other than a version.
func mayHoldSecret(address string) bool {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.User != nil {
		return true
	}
	query := parsed.Query()
	query.Del("api-version")
	return len(query) > 0 || newKeyFilter(strings.TrimSpace(os.Getenv("OPENAI_API_KEY"))).whole(address) != address
}

// resumeCommand names no server, since a project's files may come from anyone.
func (s *session) resumeCommand() string {
	command := "decree plan --resume " + shellQuote(oneLine(s.id))
	if s.agent == apiAgent && os.Getenv("OPENAI_BASE_URL") == "" {
		command += askForURL
	}
	return command
}
