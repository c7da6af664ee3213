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
	"time"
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
	type candidate struct {
		place             int
		isSameKind        bool
		updated, modified time.Time
	}
	var all []candidate
	for i, file := range files {
		data, _ := p.readBytes(sessionsDir+"/"+file, maxSessionSize)
		info, err := os.Lstat(p.path(sessionsDir + "/" + file))
		if err != nil {
			continue
		}
		isPlan := bytes.Contains(data, []byte("\nplan: "))
		each := candidate{place: i, isSameKind: data == nil || isPlan == planning, modified: info.ModTime()}
		const stampLayout = "2006-01-02T15:04:05"
		_, stamp, _ := bytes.Cut(data, []byte("\nupdated: "))
		stamp = bytes.TrimLeft(stamp, `"'`)
		each.updated, err = time.Parse(stampLayout, string(stamp[:min(len(stamp), len(stampLayout))]))
		if err != nil {
			each.updated = each.modified.Truncate(time.Second)
		}
		all = append(all, each)
	}
	// One of the other kind is taken only when there is none of this kind.
	if sameKind := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !c.isSameKind }); len(sameKind) > 0 {
		all = sameKind
	}
	if len(all) == 0 {
		return -1
	}
	return slices.MaxFunc(all, func(a, b candidate) int {
		return cmp.Or(a.updated.Compare(b.updated), a.modified.Compare(b.modified), a.place-b.place)
	}).place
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
