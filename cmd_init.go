// decree init: files to edit. Nothing needs them, and none that exists is touched.

package main

import (
	"errors"
	"io/fs"
)

type initOptions struct {
	agent string
	skill bool
}

func initCommand(o *initOptions) subcommand {
	return subcommand{
		name: "init", summary: "write a config and the plan templates, if you want to edit them",
		details: "decree works without this. It writes .decree/config.yml, .decree/.gitignore, .decree/plans/ " +
			"and specs/, and replaces nothing.",
		flags: []commandFlag{
			agentFlag(&o.agent, "the AI to name in the config", append(agentNames(), embeddedAgent)),
			switchFlag("skill", &o.skill, "also write a skill that teaches an agent decree's commands"),
		},
		run: inProject(o.run),
	}
}

// skillFiles are where all the agents that decree knows will find a skill between them.
var skillFiles = []string{".agents/skills/decree/SKILL.md", ".claude/skills/decree/SKILL.md"}

// starterConfig has every key that a version of the executor insists on, since they share the file.
func starterConfig(agentName string) string {
	planning, resume, router, interactive := "", "", "decree ai -p {prompt}", ""
	if known := agentNamed(agentName); known != nil {
		planning, resume, router, interactive = known.seed, known.resume, known.seed, agentName
	} else if agentName == embeddedAgent {
		planning = "decree ai"
	}
	return `# Every key is optional. The router and ai_ keys are for ` + executor + `,
# a separate program that runs specs and reads this file too.
commands:
  # With no planning command, decree takes the first agent on PATH, else its local model, else no AI.
  # For example: "claude -p {prompt}", and then "claude --continue".
  planning: ` + yamlQuote(planning) + `
  planning_continue: ` + yamlQuote(resume) + `
  router: "decree ai"
  ai_router: ` + yamlQuote(router) + `
  ai_interactive: ` + yamlQuote(interactive) + `
ai:
  model_path: "` + modelStore + defaultModel.file + `"
  # context_size: 8192
# default_routine: develop
# default_plan: spec
# specs_dir: specs
# map_size: 1500
# map_history: true
# language: German
`
}

func (o *initOptions) run(c *console, p *project, _ []string) error {
	if p.here != p.root {
		c.notify("decree: the project's root is %s; to start one here instead, make a .decree folder first", p.root)
	}
	// existing is the file that already does the job, perhaps under another spelling.
	create := func(name, existing, text string) error {
		err := fs.ErrExist
		if existing == "" {
			existing, err = name, p.write(projectFile{name: name, text: text})
		}
		if err == nil {
			c.print("created %s", name)
		} else if errors.Is(err, fs.ErrExist) {
			c.print("kept    %s", existing)
			return nil
		}
		return err
	}
	if p.config.file != "" && o.agent != "" {
		c.warn(errorAt(p.config.file, 0, "exists, so --agent changes nothing; set commands.planning in it"))
	}
	if err := create(decreeDir+"/config.yml", p.config.file, starterConfig(o.agent)); err != nil {
		return err
	}
	if err := create(decreeDir+"/.gitignore", "", "sessions/\nmodels/\n"); err != nil {
		return err
	}
	for _, name := range builtinPlans {
		plan, _ := findPlan(p, name) // a built-in name is always found
		if err := create(plansDir+"/"+name+".md", plan.file, builtinText(name)); err != nil {
			return err
		}
	}
	for _, name := range skillFiles {
		if !o.skill {
			break
		}
		if err := create(name, "", builtinText("skill")); err != nil {
			return err
		}
	}
	if dir := specsDirOf(p); !p.exists(dir) {
		if _, err := p.makeFolder(dir); err != nil {
			return err
		}
		c.print("created %s/", dir)
	}
	c.notify(`Next: decree plan spec -m "What you want to change"`)
	return nil
}
