// decree map: which code a request is about, as the prompt gets it, as paths or as JSON.

package main

import (
	"cmp"
	"strings"
)

type mapOptions struct {
	message        *string
	mapSize, files int
	json           bool
}

func mapCommand(o *mapOptions) subcommand {
	const mostFiles = 1 << 20
	return subcommand{
		name: "map", arguments: "[REQUEST]", maxArguments: 1,
		summary: "show the code that a request is about, with no AI",
		details: "REQUEST is a file, or - for stdin. This prints what a planning prompt is told of the code: an " +
			"outline of the folders, then the best files with their matching declarations. It reads the files that " +
			"git would track, except secrets and those in .decreeignore.",
		flags: []commandFlag{
			messageFlag("message", "TEXT", &o.message, "the request as text"),
			mapSizeFlag(&o.mapSize),
			countFlag("files", &o.files, 1, mostFiles, "print only the paths of the N best files"),
			switchFlag("json", &o.json, "print the best files and their lines as a JSON array"),
		},
		run: inProject(o.run),
	}
}

func (o *mapOptions) run(c *console, p *project, arguments []string) error {
	const filesInJSON = 10
	request, err := readRequest(c, o.message, strings.Join(arguments, ""))
	if err != nil {
		return err
	}
	listsFiles := o.json || o.files > 0
	if listsFiles && len(arguments) == 0 && o.message == nil {
		return usageErrorf("--files and --json rank files for a request; give one with -m, as a file, or as - " +
			"for stdin")
	}
	tree := scanTree(c.ctx, p)
	m := rankCode(c.ctx, tree, request)
	if err := c.ctx.Err(); err != nil {
		return err
	}
	best := m.files[:min(len(m.files), cmp.Or(o.files, filesInJSON))]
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
