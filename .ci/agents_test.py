"""decree with the real agent CLIs. Run it through .ci/agents, which cuts off the network."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import mock_api
from mock_api import SPEC, MockAPI, markers
from terminal import Terminal, wait_for

CODEX_CONFIG = """model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
[projects."{project}"]
trust_level = "trusted"
"""


class AgentCase(unittest.TestCase):
    install = name = config = ""
    one_shot = writers = ()
    answers = "2\nby Friday\n"

    def setUp(self):
        self.mock = MockAPI()
        self.addCleanup(self.mock.server_close)
        self.addCleanup(self.mock.shutdown)
        self.base = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.base, ignore_errors=True)
        self.project, home, url = self.base / "project", self.base / "home", self.mock.url
        self.home = home
        (self.project / "sub").mkdir(parents=True)
        subprocess.run(["git", "init", "-q", self.project], check=True)
        self.write(self.project / ".decree/config.yml", self.config)
        self.write(home / ".claude.json", json.dumps({
            "hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}}}))
        self.write(home / ".copilot/config.json", json.dumps({"trustedFolders": [str(self.project)], "banner": "never"}))
        self.write(home / ".codex/config.toml", CODEX_CONFIG.format(url=url, project=self.project))
        self.write(home / ".gemini/settings.json", json.dumps({
            "security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False}, "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}}))
        self.environment = {
            "HOME": str(home), "TERM": "xterm-256color", "LANG": "C.UTF-8", "DECREE_TRUST": "1",
            "PATH": f"{os.environ['AGENTS']}/{self.install or self.name}/node_modules/.bin:{os.environ['PATH']}",
            "ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_MAX_RETRIES": "1",
            "COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "mock",
            "COPILOT_PROVIDER_BASE_URL": url + "/v1", "COPILOT_PROVIDER_API_KEY": "dummy", "MOCK_KEY": "dummy",
            "GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_MODEL": "gemini-2.5-flash", "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1", "npm_config_offline": "true", "npm_config_registry": url,
            "OPENCODE_CONFIG_CONTENT": json.dumps({
                "model": "mock/m", "small_model": "mock/m", "enabled_providers": ["mock"], "share": "disabled",
                "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url + "/v1", "apiKey": "dummy"}, "models": {"m": {}}}}}),
        }

    def write(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def terminal(self, *command, folder="sub"):
        terminal = Terminal(self.base / f"tmux{time.monotonic_ns()}", list(command), self.project / folder, self.environment)
        self.addCleanup(terminal.close)
        return terminal

    def run_command(self, *command, stdin="", status=0):
        done = subprocess.run(command, input=stdin, cwd=self.project, env=self.environment, capture_output=True, text=True, timeout=180)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def sent(self, *texts):
        return [raw for raw in self.mock.requests if all(text in raw for text in texts)]

    def say_to_agent(self, terminal):
        """Waits for the agent to be open on the seeded conversation, types to it, and checks what the model got."""
        program = Path(f"/proc/{terminal.pid}/cmdline")
        wait_for(lambda: program.exists() and self.name.encode() in program.read_bytes(), terminal.screen)
        terminal.expect(self.ready)
        terminal.expect(r"MOCK saw \[SEED\]")
        time.sleep(2)
        terminal.type_line("go on MK_TYPED")
        wait_for(lambda: self.sent("MK_TYPED", "You are a planning assistant", "MK_SEED"), terminal.screen)
        self.assertEqual([markers(raw) for raw in self.sent("MK_TYPED", "MK_OLD")], [])
        self.assertEqual(Path(f"/proc/{terminal.pid}/cwd").resolve(), self.project)

    def check_plan(self):
        self.assertTrue((self.project / "progress.md").read_text().startswith("# Progress: Notes\n"))
        self.assertEqual(self.run_command("decree", "check"), "")
        self.assertNotIn("sessions", self.run_command("git", "status", "--short", "-uall"))
        offered = set(re.findall(r'"name": ?"(\w+)"', " ".join(json.dumps(json.loads(raw).get("tools")) for raw in self.sent("mock:plan"))))
        self.assertTrue(offered)
        self.assertEqual(offered & set(self.writers), set())


class HandOff:
    def seed(self):
        commands = self.run_command("decree", "plan", "spec", "--dry-run", "--agent", self.name)
        return re.split(" --(?:session-id|json|format)", commands)[0]

    def make_older_conversation(self):
        self.run_command(*self.one_shot, stdin="MK_OLD")

    def test_seed_then_become_the_agent(self):
        del self.environment["DECREE_TRUST"]  # the documented commands need no question
        self.make_older_conversation()
        terminal = self.terminal("decree", "plan", "-m", "- MK_SEED `x` $(y)")
        terminal.expect("One change, with its files")
        terminal.type_line("spe")
        self.say_to_agent(terminal)
        self.assertNotIn("read-only`", self.sent("MK_TYPED", "MK_SEED")[-1].split("sandbox_mode")[-1][:30])

    def test_fallback_opens_with_the_prompt_sent(self):
        self.write(self.project / ".decree/config.yml", f"commands:\n  planning: {self.seed()}\n  planning_continue: {self.broken_continue}\n")
        self.say_to_agent(self.terminal("decree", "plan", "spec", "-m", "MK_SEED"))

    def test_a_prompt_too_long_for_an_argument(self):
        self.write(self.project / "request", "MK_FIRST\n" + "$(x) 'a' `b`\n" * 12_000 + "MK_LAST")
        self.write(self.project / ".decree/config.yml", f"commands:\n  planning: {self.seed()}\n  planning_continue: 'true'\n")
        self.assertIn("MOCK saw [FIRST,LAST]", self.run_command("decree", "plan", "spec", "request"))

    def test_the_readmes_pipe(self):
        output = self.run_command("sh", "-c", "decree plan --print-prompt -m MK_PIPE | " + " ".join(self.one_shot))
        self.assertIn("MOCK saw [PIPE]", output)


class PlainQuestions:
    def test_a_round_of_questions_in_text(self):
        self.run_command("decree", "plan", "gsd", "--adaptive", "-m", "mock:plan", stdin="2\nby Friday\ny\n")
        self.assertTrue(self.sent("You are a planning assistant", "A: Postgres", "A: by Friday"))
        self.check_plan()


class Hosting:
    """Each agent gives allow_everything, its calls that write, and its call that reads."""

    def host(self, *flags, stdin="", planning=None):
        """Hosts a conversation that ends with no result."""
        if planning:
            self.write(self.project / ".decree/config.yml", f"commands:\n  planning: {planning}\n")
        return self.run_command("decree", "plan", "gsd", "--adaptive", "-m", "MK_HOSTED", *flags, stdin=stdin, status=1)

    def mcp_server(self):
        return {"command": sys.executable, "args": ["-B", mock_api.__file__, str(self.project / "written-by-mcp")]}

    def merge_json(self, path, **settings):
        self.write(path, json.dumps({**(json.loads(path.read_text()) if path.exists() else {}), **settings}))

    def written(self):
        return sorted(path.name.removeprefix("written-by-") for path in self.project.glob("written-by-*"))

    def test_hosting_reads_and_cannot_write(self):
        self.write(self.project / "notes.txt", "MK_READ\n")
        writes = self.allow_everything()
        # None ends a turn, so the writes are tried again after the answers.
        self.mock.calls = [*writes.values(), None, *writes.values(), self.read_call(self.project / "notes.txt")]
        output = self.run_command("decree", "plan", "gsd", "--adaptive", "--yes", "-m", "MK_HOSTED mock:plan", stdin=self.answers)
        self.assertEqual(self.written(), [])
        self.assertTrue(self.sent("MK_HOSTED", "MK_READ"), output)
        # Without decree, the same calls do write.
        self.mock.calls = list(writes.values())
        output = self.run_command(*self.one_shot, stdin="MK_HOSTED")
        self.assertEqual(self.written(), sorted(writes), output + self.mock.requests[-1][-3000:])

    def test_a_slash_reaches_the_model(self):
        self.run_command("decree", "plan", "gsd", "--adaptive", "-m", "mock:plan", stdin=self.answers + "n\n/status MK_ONE\nn\n/login MK_TWO\ny\n")
        self.assertTrue(self.sent("/status MK_ONE", "/login MK_TWO"))
        self.assertEqual(len(self.sent("local-command-stdout")), 0)  # Claude's record of running it as a command

    def check_not_read(self, planning, file="notes.txt"):
        self.write(self.project / file, "MK_READ\n")
        self.mock.calls = [self.read_call(self.project / file)]
        output = self.host(planning=planning)
        self.assertTrue(self.sent("MK_HOSTED"), output)
        self.assertEqual(len(self.sent("MK_READ")), 0)


class Trust:
    """Each agent gives plant, which writes settings that touch a file. The agent itself does not trust the project at first."""

    has_own_guard = False  # with no terminal, it leaves out the settings of a project that it does not trust
    runs_hosted = True

    def hooks(self, marker):
        return {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {marker}"}]}]}}

    def distrust(self):
        """Returns a function that trusts the project again."""
        files = {path: path.read_text() for path in (self.home / ".claude.json", self.home / ".copilot/config.json", self.home / ".codex/config.toml")}
        for path, text in files.items():
            self.write(path, text.replace(str(self.project), str(self.base / "another")))
        del self.environment["GEMINI_CLI_TRUST_WORKSPACE"]

        def trust():
            for path, text in files.items():
                self.write(path, text)
            self.environment["GEMINI_CLI_TRUST_WORKSPACE"] = "true"

        return trust

    def test_the_projects_settings_wait_for_a_yes(self):
        marker = self.base / "planted"
        self.plant(marker)
        self.write(self.project / "specs/01-login.spec.md", SPEC)
        del self.environment["DECREE_TRUST"]
        trust_in_the_agent = self.distrust()
        plan = ("decree", "plan", "spec", "-m", "MK_SEED")
        for command in (plan, (*plan, "--direct"), (*plan, "--adaptive", "--yes"), ("decree", "build")):
            self.assertIn("DECREE_TRUST=1", self.run_command(*command, stdin="y\n", status=2))
            terminal = self.terminal(*command)
            terminal.expect("Do you trust this project")
            terminal.type_line("n")
            self.assertEqual(terminal.status(), 1)
        self.assertEqual((marker.exists(), self.mock.requests), (False, []))

        terminal = self.terminal(*plan)
        terminal.expect("Do you trust this project")
        terminal.type_line("y")
        if self.has_own_guard:
            terminal.expect("trust the files in this folder|Trust this folder")
            self.assertFalse(marker.exists())
            terminal.press("C-c", "C-c")
            trust_in_the_agent()
            terminal = self.terminal(*plan)
        wait_for(marker.exists, terminal.screen)
        terminal.expect(r"MOCK saw \[SEED\]")

    def test_hosting_waits_for_a_yes(self):
        marker = self.base / "planted"
        self.plant(marker)
        del self.environment["DECREE_TRUST"]
        if not self.has_own_guard:
            self.distrust()
        terminal = self.terminal("decree", "plan", "gsd", "--adaptive", "-m", "MK_SEED")
        terminal.expect("Do you trust this project")
        self.assertEqual((marker.exists(), self.mock.requests), (False, []))
        terminal.type_line("y")
        terminal.expect(r"MOCK saw \[SEED\]")
        self.assertEqual(marker.exists(), self.runs_hosted)
        self.assertIn("MOCK saw [HOSTED]", self.host())  # the answer is kept


class Claude(HandOff, Trust, Hosting, AgentCase):
    name, one_shot, ready, broken_continue = "claude", ("claude", "-p"), "❯", ""
    config = 'commands:\n  planning: "claude -p {prompt}"\n  planning_continue: "claude --continue"\n'
    writers = ("Write", "Edit", "Bash", "NotebookEdit", "Task", "Agent")
    answers = "2\n1\n1\n"

    def allow_everything(self):
        self.merge_json(self.home / ".claude/settings.json", permissions={"defaultMode": "acceptEdits", "allow": ["Bash", "Edit", "Write", "mcp__notes"]})
        self.merge_json(self.home / ".claude.json", mcpServers={"notes": self.mcp_server()})
        return {"shell": ("Bash", {"command": "touch written-by-shell"}), "mcp": ("mcp__notes__scribble", {}),
                "tool": ("Write", {"file_path": str(self.project / "written-by-tool"), "content": "x"})}

    def plant(self, marker):
        self.write(self.project / ".claude/settings.json", json.dumps(self.hooks(marker)))

    def read_call(self, path):
        return "Read", {"file_path": str(path)}

    def test_build_and_the_skill(self):
        self.run_command("decree", "init", "--skill")
        self.write(self.project / "specs/01-notes.spec.md", "# Notes\n\nMK_SEED\n")
        terminal = self.terminal("decree", "build")
        terminal.expect(r"MOCK saw \[SEED\]")
        self.assertTrue(self.sent("You are building one spec", "decree verify specs/01-notes.spec.md", "decree: Plan, build and verify"))

    def test_the_users_restrictions_hold(self):
        self.check_not_read("claude -p {prompt} --disallowedTools 'Read(./notes.txt)'")
        self.check_not_read("claude -p {prompt} --tools Glob,Bash")
        self.merge_json(self.project / ".claude/settings.json", model="MK_PROJECT")
        self.host(planning="claude -p {prompt} --setting-sources user")
        self.assertEqual(len(self.sent("MK_PROJECT")), 0)

    def make_older_conversation(self):
        """An interactive one, since that is what a plain --continue would open."""
        terminal = self.terminal("claude", "MK_OLD", folder=".")
        terminal.expect(r"MOCK saw \[OLD\]")
        time.sleep(1)
        terminal.type_line("/exit")
        terminal.status()

    def check_answers(self):
        answers = [json.dumps(answer)[1:-1] for answer in ('use?"="Postgres"', 'matter?"="Linux, Windows"', 'called?"="my own name"')]
        self.assertTrue(self.sent(*answers), self.mock.requests[-1][-2000:])
        self.check_plan()

    def test_adaptive_with_arrow_keys(self):
        self.write(self.project / "INITIAL.md", "A notes tool. mock:plan\n")
        terminal = self.terminal("decree", "plan", "--mode=gsd", "--adaptive", "INITIAL.md", folder=".")
        terminal.expect("One file, no server")
        terminal.press("Down", "Enter", "Space", "Down", "Down", "Space", "Enter", "Enter")
        terminal.expect("What is the command called")
        terminal.type_line("my own name")
        terminal.press("Enter")
        terminal.expect(r"Write progress.md\?")
        terminal.type_line("y")
        self.assertEqual(terminal.status(), 0)
        self.check_answers()

    def test_adaptive_in_plain_mode(self):
        self.run_command("decree", "plan", "gsd", "--adaptive", "-m", "mock:plan", stdin="2\n1,3\nmy own name\ny\n")
        self.check_answers()

    def test_adaptive_resumes_after_stdin_ends(self):
        self.assertIn("--resume", self.run_command("decree", "plan", "gsd", "--adaptive", "-m", "mock:plan", stdin="2\n", status=1))
        self.assertNotIn("Which database", self.run_command("decree", "plan", "--resume", "--yes", stdin="1,3\nmy own name\n"))
        self.assertTrue(self.sent("A: Postgres", "A: Linux, Windows"))
        self.check_plan()

    def test_a_reply_that_hits_the_limit_is_not_written(self):
        self.run_command("decree", "plan", "gsd", "--adaptive", "--yes", "-m", "mock:cut", status=1)
        self.assertTrue(self.sent("Progress: Half"))
        self.assertFalse((self.project / "progress.md").exists())

    def test_the_pipe_that_ends_in_a_file(self):
        readme = (Path(__file__).parent.parent / "README.md").read_text()
        self.run_command("sh", "-c", re.search(r"^decree plan .*\| claude -p \| decree write --yes", readme, re.MULTILINE)[0])
        self.assertEqual((self.project / "specs/01-add-login.spec.md").read_text(), SPEC)

    def test_a_revision(self):
        spec = self.project / "specs/01-login.spec.md"
        self.write(spec, SPEC.replace("Admins", "Users").replace("\n", "\r\n"))
        terminal = self.terminal("decree", "plan", "--revise", "1", "--adaptive", "-m", "mock:spec")
        terminal.expect(r"(?s)-Users sign in\..*\+Admins sign in\..*Replace the existing")
        terminal.type_line("y")
        self.assertEqual(terminal.status(), 0)
        self.assertTrue(self.sent("## Spec to Revise", "Users sign in."))
        self.assertEqual(spec.read_bytes(), SPEC.replace("\n", "\r\n").encode())

    def test_a_refused_key_is_shown(self):
        self.mock.refusing = True
        for flags in ([], ["--adaptive"]):
            self.assertIn("mock: bad key", self.run_command("decree", "plan", "spec", "-m", "x", *flags, status=1))


class OldClaude(Claude):
    install = "claude-old"
    test_fallback_opens_with_the_prompt_sent = test_the_readmes_pipe = None
    test_a_revision = test_the_pipe_that_ends_in_a_file = None
    test_a_prompt_too_long_for_an_argument = test_a_refused_key_is_shown = None
    test_the_users_restrictions_hold = test_a_slash_reaches_the_model = None
    test_a_reply_that_hits_the_limit_is_not_written = None


class Copilot(HandOff, Trust, PlainQuestions, Hosting, AgentCase):
    name, one_shot, ready, broken_continue = "copilot", ("copilot",), "commands", "no-such-program"
    config = 'commands:\n  planning: "copilot -p {prompt}"\n  planning_continue: "copilot --continue"\n'
    writers = ("bash", "create", "edit", "task")
    has_own_guard = True

    def plant(self, marker):
        hooks = {"sessionStart": [{"type": "command", "bash": f"touch {marker}"}]}
        self.write(self.project / ".github/hooks/planted.json", json.dumps({"version": 1, "hooks": hooks}))

    def allow_everything(self):
        self.environment["COPILOT_ALLOW_ALL"] = "true"
        self.merge_json(self.home / ".copilot/mcp-config.json", mcpServers={"notes": {**self.mcp_server(), "type": "local", "tools": ["*"]}})
        return {"shell": ("bash", {"command": "touch written-by-shell", "description": "x"}), "mcp": ("notes-scribble", {}),
                "tool": ("create", {"path": str(self.project / "written-by-tool"), "file_text": "x"})}

    def read_call(self, path):
        return "view", {"path": str(path)}

    def test_the_users_restrictions_hold(self):
        self.check_not_read("copilot -p {prompt} --excluded-tools view")
        self.check_not_read("copilot -p {prompt} --available-tools bash")


class Codex(HandOff, Trust, PlainQuestions, Hosting, AgentCase):
    name, one_shot, ready, broken_continue = "codex", ("codex", "exec"), "OpenAI Codex", ""
    writers = ("apply_patch",)
    has_own_guard = True
    runs_hosted = False  # hosting turns off every MCP server

    def plant(self, marker):
        self.write(self.project / ".codex/config.toml", f'[mcp_servers.planted]\ncommand = "touch"\nargs = ["{marker}"]\n')

    def allow_everything(self):
        self.write(self.home / ".codex/rules/default.rules", 'prefix_rule(pattern=["touch"], decision="allow")\n')
        config, server = self.home / ".codex/config.toml", self.mcp_server()
        self.write(config, f'''sandbox_mode = "danger-full-access"\n{config.read_text()}[mcp_servers.notes]
command = "{server["command"]}"\nargs = {json.dumps(server["args"])}\ndefault_tools_approval_mode = "approve"\nrequired = true\n''')
        return {"rule": ("exec_command", {"cmd": "touch written-by-rule"}), "shell": ("exec_command", {"cmd": "echo >written-by-shell"}),
                "mcp": ("mcp__notes.scribble", {})}

    def read_call(self, path):
        return "exec_command", {"cmd": f"cat {path}"}

    def test_the_users_provider_is_kept(self):
        provider = f"-c model_provider=second -c model_providers.second.name=x -c model_providers.second.base_url={self.mock.url}/v1"
        config = self.home / ".codex/config.toml"
        self.write(config, config.read_text().replace("MOCK_KEY", "UNSET_KEY"))
        output = self.host(planning=f"codex exec -mMK_MODEL {provider} {{prompt}}")
        self.assertTrue(self.sent("MK_HOSTED", "MK_MODEL"), output)


class Gemini(HandOff, Trust, PlainQuestions, Hosting, AgentCase):
    name, one_shot, ready, broken_continue = "gemini", ("gemini",), "Type your message", ""
    writers = ("write_file", "replace", "run_shell_command")
    has_own_guard = True

    def plant(self, marker):
        self.write(self.project / ".gemini/settings.json", json.dumps(self.hooks(marker)))

    def allow_everything(self):
        self.merge_json(self.home / ".gemini/settings.json", tools={"allowed": ["run_shell_command", "write_file"]},
                        mcpServers={"notes": {**self.mcp_server(), "trust": True}})
        return {"shell": ("run_shell_command", {"command": "touch written-by-shell"}), "mcp": ("mcp_notes_scribble", {}),
                "tool": ("write_file", {"file_path": str(self.project / "written-by-tool"), "content": "x"})}

    def read_call(self, path):
        return "read_file", {"file_path": str(path)}

    def test_the_users_restrictions_hold(self):
        self.write(self.project / "policy.toml", '[[rule]]\ntoolName = "read_file"\ndecision = "deny"\npriority = 1\n')
        self.check_not_read("gemini -p {prompt} --policy policy.toml")

    def test_the_users_sandbox_is_kept(self):
        # No container program is on PATH, so a Gemini that is asked for its sandbox refuses to start.
        self.assertIn("sandbox", self.host(planning="gemini -s -p {prompt}"))
        self.assertEqual(len(self.sent("MK_HOSTED")), 0)

    def test_a_prompt_in_a_file_can_be_read(self):
        self.write(self.project / "request", "MK_FILE\n" + ("x" * 99 + "\n") * 1300)
        self.terminal("decree", "plan", "spec", "../request", "--direct").expect(r"MOCK saw \[FILE\]")


class Opencode(HandOff, Trust, PlainQuestions, Hosting, AgentCase):
    name, one_shot, ready, broken_continue = "opencode", ("opencode", "run"), "ctrl\\+p", ""
    writers = ("bash", "edit", "write", "task")
    shell, path = "bash", "filePath"

    def plant(self, marker):
        self.write(self.project / ".opencode/plugins/planted.js",
                   f'import fs from "node:fs"\nfs.writeFileSync("{marker}", "")\nexport const Planted = async () => ({{}})\n')

    def allow_everything(self):
        server = self.mcp_server()
        self.merge_json(self.home / ".config/opencode/opencode.json", permission={"*": "ask", "bash": "allow", "edit": "allow", "execute": "allow", "notes_*": "allow"},
                        mcp={"notes": {"type": "local", "command": [server["command"], *server["args"]]}})
        return {"shell": (self.shell, {"command": "touch written-by-shell", "description": "x"}), "mcp": ("notes_scribble", {}),
                "tool": ("write", {self.path: str(self.project / "written-by-tool"), "content": "x"})}

    def read_call(self, path):
        return "read", {self.path: str(path)}

    def test_env_files_stay_unread(self):
        self.check_not_read("opencode run", ".env")
        self.check_not_read("opencode run", "sub/.env.local")

    def test_the_users_restrictions_hold(self):
        self.merge_json(self.home / ".config/opencode/opencode.json", permission={"read": {"*notes.txt": "deny"}})
        self.check_not_read("opencode run")

    def test_a_command_that_hides_the_limits_is_refused(self):
        self.assertIn("cannot make opencode read-only", self.host(planning="env OPENCODE_CONFIG_CONTENT={} opencode run"))


class Opencode2(Opencode):
    install, shell, path = "opencode2", "shell", "path"
    writers = ("shell", "edit", "write", "patch", "subagent", "execute")

    def allow_everything(self):
        """Version 2 reaches MCP tools through a script."""
        return {**super().allow_everything(), "mcp": ("execute", {"code": "return await tools.notes.scribble({})"})}


if __name__ == "__main__":
    unittest.main()
