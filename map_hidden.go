// Which files of a change the map may not show.

package main

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// hiddenFiles judges each file by its path, under every .decreeignore as it is on both sides of the change.
// A file that a hidden one was renamed to is hidden too.
func hiddenFiles(tree *codeTree, c *change) map[string]bool {
	rules := map[string][]*ignoreRules{}
	rulesOf := func(folder string) []*ignoreRules {
		if rules[folder] == nil {
			now, _ := c.project.read(folder+decreeIgnore, maxConfigSize) // most folders have none
			rules[folder] = []*ignoreRules{(*ignoreRules)(nil).with(folder, now)}
			if f := c.file(folder + decreeIgnore); f != nil {
				rules[folder] = append(rules[folder], (*ignoreRules)(nil).with(folder, c.textBefore(f)))
			}
		}
		return rules[folder]
	}
	hidden, origins := map[string]bool{}, map[string]bool{}
	for _, f := range c.files {
		isOnDisk := c.project.exists(f.name)
		hidden[f.name] = whyPassedOver(path.Base(f.name)) != "" || isOnDisk && !tree.lists(f.name) ||
			isOutsideRoot(f.name)
		if !isOnDisk && !hidden[f.name] { // the walk also knows the rules above the root
			_, hidden[f.name] = tree.walk.ignores(f.name)
		}
		var applying []*ignoreRules
		folder := ""
		for step := range strings.SplitSeq(f.name, "/") {
			applying = append(applying, rulesOf(folder)...)
			name, isFolder := folder+step, folder+step != f.name
			isIgnored := slices.ContainsFunc(applying, func(r *ignoreRules) bool { return r.ignores(name, isFolder) })
			hidden[f.name] = hidden[f.name] || isIgnored || isFolder && isForeignFolder(step)
			folder = name + "/"
		}
		if hidden[f.name] && f.kind == deleted {
			origins[cmp.Or(f.patch, f.oldID)] = true
		}
	}
	for _, f := range c.files {
		hidden[f.name] = hidden[f.name] || f.kind == created && origins[cmp.Or(f.patch, f.newID)]
	}
	return hidden
}
