// decree map: which code a request is about, as the prompt gets it, as paths or as JSON.

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

func mapCommand() subcommand {
	const mostFiles = 1 << 20
	return subcommand{
		name: "map", arguments: "[REQUEST]", maxArguments: 1,
		summary: "show the code that a request is about, with no AI",
		details: "REQUEST is a file, or - for stdin. This prints what a planning prompt is told of the code: an outline of the folders, " +
			"then the best files with their matching declarations. It reads what git would track, less secrets and what .decreeignore lists.",
		flags: []commandFlag{
			{name: "message", short: "m", value: "TEXT", help: "the request as text", set: func(o *options, text string) error {
				o.message, o.hasMessage = text, true
				return nil
			}},
			mapSizeFlag(),
			countFlag("files", "print only the paths of the N best files", 1, mostFiles, func(o *options) *int { return &o.mapFiles }),
			switchFlag("json", "print the best files and their lines as a JSON array", func(o *options) *bool { return &o.json }),
		},
		run: runMap,
	}
}

// mapSizeFlag leaves options.mapSize nil when it is not given, since 0 has a meaning.
func mapSizeFlag() commandFlag {
	help := fmt.Sprintf("the size of the map of the code, in tokens (default %d); 0 for none", defaultMapSize)
	return countFlag("map-size", help, 0, maxMapSize, func(o *options) *int {
		o.mapSize = new(int)
		return o.mapSize
	})
}

func runMap(c *console, o *options) error {
	const filesInJSON = 10
	request, err := readMapRequest(c, o)
	if err != nil {
		return err
	}
	listsFiles := o.json || o.mapFiles > 0
	if listsFiles && len(o.arguments) == 0 && !o.hasMessage {
		return usageErrorf("--files and --json rank files for a request; give one with -m, as a file, or as - for stdin")
	}
	p, err := openProject(c.warn)
	if err != nil {
		return err
	}
	tree := scanTree(c.ctx, p)
	m := tree.rank(c.ctx, request)
	if err := c.ctx.Err(); err != nil {
		return err
	}
	best := m.files[:min(len(m.files), cmp.Or(o.mapFiles, filesInJSON))]
	var text strings.Builder
	switch {
	case o.json:
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(append([]mapFile{}, best...)) // strings and finite numbers always encode
	case listsFiles:
		for _, file := range best {
			text.WriteString(file.Path + "\n")
		}
	case !tree.hasCode():
		c.notify("decree: there is no code to map in %s", p.root)
		return nil
	default:
		text.WriteString(m.render(chooseMapSize(o.mapSize, p.config), nil))
	}
	c.printExact(text.String())
	if len(best) == 0 && strings.TrimSpace(request) != "" {
		c.notify("decree: no file matches the request")
	}
	return nil
}

// readMapRequest joins the text of -m and that of a file or stdin.
func readMapRequest(c *console, o *options) (string, error) {
	if len(o.arguments) == 0 {
		return o.message, nil
	}
	source := o.arguments[0]
	if o.hasMessage && source != "-" {
		return "", usageErrorf("there are two requests, -m and %q; give one", source)
	}
	text, err := await(c.ctx, func() (string, error) {
		if source == "-" {
			return readTextStream(c.stdin, "stdin")
		}
		file, err := os.Open(source)
		if err != nil {
			return "", fmt.Errorf("%w; name a file that holds the request, or give it as text with -m", inFile(source, err))
		}
		defer file.Close()
		return readTextStream(file, source)
	})
	return o.message + "\n" + text, err
}
