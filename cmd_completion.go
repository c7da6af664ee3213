// Completion scripts, written from the table of commands. Plan names come from
// "decree plan --list" at the moment of completing, and are never evaluated.

package main

import (
	"fmt"
	"strings"
)

const listCommand = "decree plan --list 2>/dev/null"

// wordsOf returns a command's flags, and the fixed words that its argument can be.
func wordsOf(command subcommand) (flags, arguments string) {
	flags = "--help"
	for _, f := range command.flags {
		flags += " --" + f.name + enclosed(" -", f.short, "")
	}
	switch command.name {
	case "help":
		arguments = commandNames()
	case "completion":
		arguments = strings.ReplaceAll(command.arguments, "|", " ")
	}
	return flags, arguments
}

func commandNames() string {
	var names []string
	for _, command := range subcommands() {
		names = append(names, command.name)
	}
	return strings.Join(names, " ")
}

// completionCases is the part that the bash and zsh scripts share. Each defines the three functions that it calls.
func completionCases() string {
	var cases, freeText strings.Builder
	for _, command := range subcommands() {
		flags, arguments := wordsOf(command)
		fmt.Fprintf(&cases, "\t%s:*:-*) _decree_words %s ;;\n", command.name, flags)
		if arguments != "" {
			fmt.Fprintf(&cases, "\t%s:%[1]s:*) _decree_words %s ;;\n", command.name, arguments)
		}
		for _, f := range command.flags {
			if pattern := "*:--" + f.name + ":*|" + enclosed("*:-", f.short, ":*|"); f.value != "" &&
				f.value[0] != '[' && !strings.Contains(freeText.String(), pattern) {
				freeText.WriteString(pattern)
			}
		}
	}
	return `	case "$command:$previous:$current" in
	:*) _decree_words ` + commandNames() + ` ;;
	*:--agent:*) _decree_words ` + strings.Join(aiNames(), " ") + ` ;;
	*:--mode:*) _decree_plans ;;
	*:--model:*|*:--revise:*) _decree_files ;;
	` + strings.TrimSuffix(freeText.String(), "|") + `) ;;
` + cases.String() + `	plan:*|write:*) _decree_plans || _decree_files ;;
	check:*|map:*|build:*|verify:*|done:*|drop:*|renumber:*) _decree_files ;;
	esac`
}

func bashCompletion() string {
	return `_decree_words() {
	local word
	for word; do [[ $word == "$current"* ]] && COMPREPLY+=("$(printf %q "$word")"); done
	((${#COMPREPLY[@]}))
}
_decree_plans() {
	local plan plans=()
	while IFS= read -r plan; do plans+=("$plan"); done < <(` + listCommand + `)
	_decree_words "${plans[@]}"
}
_decree_files() {
	local file
	compopt -o filenames 2>/dev/null
	while IFS= read -r file; do COMPREPLY+=("$file"); done < <(compgen -f -- "$current")
}
_decree() {
	local command= previous=${COMP_WORDS[COMP_CWORD-1]} current=${COMP_WORDS[COMP_CWORD]}
	((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}
	[[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}
	[[ $current == = ]] && current=
	COMPREPLY=()
` + completionCases() + `
}
complete -F _decree decree`
}

func zshCompletion() string {
	return `#compdef decree
_decree_words() { compadd -- "$@"; }
_decree_plans() { compadd -- ${(f)"$(` + listCommand + `)"}; }
_decree_files() { _files; }
_decree() {
	local command= previous=${words[CURRENT-1]} current=${words[CURRENT]}
	((CURRENT > 2)) && command=${words[2]}
	if [[ $current == --*=* ]]; then
		previous=${current%%=*} current=${current#*=}
		compset -P 1 '*='
	fi
` + completionCases() + `
}
if [[ ${funcstack[1]} == _decree ]]; then _decree "$@"; else compdef _decree decree; fi`
}

func fishCompletion() string {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `\'`) + "'" }
	plans := " -a " + quote("("+listCommand+")")
	values := map[string]string{"agent": " -a " + quote(strings.Join(aiNames(), " ")), "mode": plans}
	lines := []string{"complete -c decree -f"}
	for _, command := range subcommands() {
		lines = append(lines, fmt.Sprintf("complete -c decree -n __fish_use_subcommand -a %s -d %s", command.name,
			quote(command.summary)))
		within := "complete -c decree -n " + quote("contains -- "+command.name+" (commandline -opc)[2]")
		if _, arguments := wordsOf(command); arguments != "" {
			lines = append(lines, within+" -a "+quote(arguments))
		} else if command.name == "plan" || command.name == "write" {
			lines = append(lines, within+" -F"+plans)
		} else if command.arguments != "" {
			lines = append(lines, within+" -F")
		}
		for _, f := range command.flags {
			line := within + " -l " + f.name + enclosed(" -s ", f.short, "") + " -d " + quote(f.help)
			if f.name == "model" || f.name == "revise" {
				line += " -r -F"
			} else if f.value != "" && f.value[0] != '[' {
				line += " -x" + values[f.name]
			}
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func printCompletion(c *console, shell string) error {
	scripts := map[string]func() string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}
	script, known := scripts[shell]
	if !known {
		return usageErrorf("name a shell: decree completion bash, zsh or fish")
	}
	c.print("%s", script())
	return nil
}
