// decree init: files to edit. Nothing needs them, and none that exists is touched.

package main

import (
	"errors"
	"io/fs"
	"os"
)

func starterConfig(agentName string) string {
	commands := `  # With no planning command, decree takes the first agent on PATH, else its own model.
  # planning: "claude -p {prompt}"
  # planning_continue: "claude --continue"
`
	if known := agentNamed(agentName); known != nil {
		commands = "  planning: " + yamlQuote(known.seed) + "\n  planning_continue: " + yamlQuote(known.resume) + "\n"
	} else if agentName == embeddedAgent {
		commands = "  planning: \"decree ai\"\n"
	}
	return "# Every key is optional.\ncommands:\n" + commands + `ai:
  # model_path: "~/.decree/models/` + defaultModel.file + `"
  # context_size: 8192
# default_routine: develop
# default_plan: spec
`
}

func runInit(c *console, agentName string) error {
	p, err := openProject(c.warn)
	if err != nil {
		return err
	}
	if p.here != p.root {
		c.notify("decree: the project's root is %s; to start one here instead, make a .decree folder first", p.root)
	}
	// existing is the file that already does the job, perhaps under another spelling.
	create := func(name, existing, text string) error {
		err := fs.ErrExist
		if existing == "" {
			existing, err = name, p.writeFile(name, text, 0o666, false)
		}
		if err == nil {
			c.print("created %s", name)
		} else if errors.Is(err, fs.ErrExist) {
			c.print("kept    %s", existing)
			return nil
		}
		return err
	}
	if p.config.file != "" && agentName != "" {
		c.warn(errorAt(p.config.file, 0, "exists, so --agent changes nothing; set commands.planning in it"))
	}
	if err := create(decreeDir+"/config.yml", p.config.file, starterConfig(agentName)); err != nil {
		return err
	}
	if err := create(decreeDir+"/.gitignore", "", "sessions/\nmodels/\n"); err != nil {
		return err
	}
	for _, name := range builtinPlans {
		plan, _ := p.findPlan(name) // a built-in name is always found
		if err := create(plansDir+"/"+name+".md", plan.file, builtinText(name)); err != nil {
			return err
		}
	}
	switch err := os.Mkdir(p.path(specsDir), 0o777); {
	case err == nil:
		c.print("created %s/", specsDir)
	case !errors.Is(err, fs.ErrExist):
		return inFile(specsDir, err)
	}
	return nil
}
