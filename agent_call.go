// Finding the known agent in a command, and editing its flags.

package main

import (
	"slices"
	"strings"
)

// agentCall is a command cut around the known agent that it runs.
type agentCall struct {
	*agent
	before  command // earlier commands of a pipeline or list
	program command // the program, after any variables that are set for it
	flags   command
	after   command // from the next operator on
}

// wrappers run the command that follows their own arguments.
const wrappers = "env exec command time timeout nice nohup stdbuf caffeinate npx bunx pnpx op doppler direnv mise aws-vault"

// call finds the agent that a command runs. With none, the call's agent is nil.
func (c command) call() agentCall {
	start, mayBeProgram, wrapped := 0, true, false
	for i, word := range c {
		switch known := agentRunBy(word.text); {
		case word.operator:
			start, mayBeProgram, wrapped = i+1, true, false
		case !mayBeProgram || isAssignment(word.text):
		case known != nil:
			end := i
			for end < len(c) && !c[end].operator {
				end++
			}
			return agentCall{known, c[:start], c[start : i+1], c[i+1 : end], c[end:]}
		default:
			wrapped = wrapped || slices.Contains(strings.Fields(wrappers), programName(word.text))
			mayBeProgram = wrapped
		}
	}
	return agentCall{flags: c}
}

// agentRunBy also knows an agent by its package, as npx names it.
func agentRunBy(program string) *agent {
	for _, a := range agents {
		if a.name == programName(program) || strings.HasPrefix(program+"@", a.npmPackage+"@") {
			return a
		}
	}
	return nil
}

// alone drops the pipes and redirections around the agent. Commands that prepare for it stay.
func (a agentCall) alone() agentCall {
	if a.after = nil; len(a.before) > 0 && (a.before[len(a.before)-1].text == "|" || a.before.holds(promptMark)) {
		a.before = nil
	}
	return a
}

func (a agentCall) command() command { return slices.Concat(a.before, a.program, a.flags, a.after) }

// with adds words from the table of agents after the flags, and ahead of any "--".
func (a agentCall) with(words string) agentCall {
	end := slices.IndexFunc(a.flags, func(w commandWord) bool { return w.text == "--" })
	if end < 0 {
		end = len(a.flags)
	}
	a.flags = slices.Concat(a.flags[:end], mustParseCommand(" "+words), a.flags[end:])
	return a
}

// take removes the flags in a list from the table of agents. It returns their words and values.
func (a agentCall) take(list string) (rest agentCall, taken command, values []string) {
	known, flags := strings.Fields(list), a.flags
	a.flags = nil
	for i := 0; i < len(flags); i++ {
		name, value, attached := strings.Cut(flags[i].text, "=")
		required, optional := slices.Contains(known, name+"=") || slices.Contains(known, name+"+"), slices.Contains(known, name+"?")
		if !required && !optional && !slices.Contains(known, flags[i].text) {
			a.flags = append(a.flags, flags[i])
			continue
		}
		taken = append(taken, flags[i])
		if !attached && i+1 < len(flags) && (required || optional && !strings.HasPrefix(flags[i+1].text, "-")) {
			i++
			taken, value = append(taken, flags[i]), flags[i].text
		}
		for slices.Contains(known, name+"+") && i+1 < len(flags) && !strings.HasPrefix(flags[i+1].text, "-") {
			i++
			taken = append(taken, flags[i])
		}
		if value != "" {
			values = append(values, value)
		}
	}
	return a, taken, values
}

// withoutPrompt removes the {prompt} argument and the flag that introduces it: for an
// unknown program, any flag before it. It returns that argument's text, which may say more.
func (a agentCall) withoutPrompt() (rest agentCall, text string) {
	i := slices.IndexFunc(a.flags, commandWord.holdsPrompt)
	if i < 0 || i == 0 && a.agent == nil { // the first word is the program
		return a, promptMark
	}
	introduces := func(flag string) bool {
		if a.agent == nil {
			return strings.HasPrefix(flag, "-")
		}
		return flag == "--" || slices.Contains(strings.Fields(a.promptFlags), flag)
	}
	first, text := i, a.flags[i].text
	if flag, value, attached := strings.Cut(text, "="); attached && introduces(flag) {
		text = value
	} else if i > 0 && introduces(a.flags[i-1].text) && (i > 1 || a.agent != nil) {
		first--
	}
	a.flags = slices.Concat(a.flags[:first], a.flags[i+1:])
	return a, text
}
