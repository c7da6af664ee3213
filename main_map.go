// decree map: which code a request is about, as the prompt gets it, as paths or as JSON.

package main

import (
	"cmp"
	"fmt"
	"strings"
)

func mapCommand() subcommand {
	const mostFiles = 1 << 20
	return subcommand{
		name: "map", arguments: "[REQUEST]", maxArguments: 1,
		summary: "show the code that a request is about, with no AI",
		details: "REQUEST is a file, or - for stdin. This prints what a planning prompt is told of the code: an " +
			"outline of the folders, " +
			"then the best files with their matching declarations. It reads the files that git would track, " +
			"except secrets and those in .decreeignore.",
		flags: []commandFlag{
			messageFlag("message", "TEXT", "the request as text"),
			mapSizeFlag(),
			countFlag("files", "print only the paths of the N best files", 1, mostFiles,
				func(o *options) *int { return &o.mapFiles }),
			switchFlag("json", "print the best files and their lines as a JSON array",
				func(o *options) *bool { return &o.json }),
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
	request, err := readRequest(c, o.message, o.hasMessage, strings.Join(o.arguments, ""))
	if err != nil {
		return err
	}
	listsFiles := o.json || o.mapFiles > 0
	if listsFiles && len(o.arguments) == 0 && !o.hasMessage {
		return usageErrorf("--files and --json rank files for a request; give one with -m, as a file, or as - " +
			"for stdin")
	}
	p, err := openProject(c.warn)
	if err != nil {
		return err
	}
	tree := scanTree(c.ctx, p)
	m := rankCode(c.ctx, tree, request)
	if err := c.ctx.Err(); err != nil {
		return err
	}
	best := m.files[:min(len(m.files), cmp.Or(o.mapFiles, filesInJSON))]
	var text strings.Builder
	switch {
	case o.json:
		printJSON(c, append([]mapFile{}, best...))
	case listsFiles:
		for _, file := range best {
			text.WriteString(file.Path + "\n")
		}
	case !tree.hasCode():
		c.notify("decree: there is no code to map in %s", p.root)
		return nil
	default:
		size := chooseMapSize(o.mapSize, p.config)
		text.WriteString(m.render(size, nil))
		if text.Len() == 0 {
			c.notify("decree: nothing fits in a map of %d tokens; give a larger --map-size", size)
		}
	}
	c.printExact(text.String())
	if len(best) == 0 && strings.TrimSpace(request) != "" {
		c.notify("decree: no file matches the request")
	}
	return nil
}
