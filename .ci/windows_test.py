"""decree.exe under wine. Run it through .ci/windows. The Go test binary plays the agent."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from terminal import Terminal

WORK = Path(sys.argv.pop(1))
REQUEST = 'Line one: 100% of %PATH% & "quotes" | more\n- line ^two !x! 界'

# The shape of the .cmd that npm puts on PATH: it forwards %* through cmd.exe.
SHIM = '@ECHO off\r\nSETLOCAL\r\nSET "_prog=%~dp0agent.exe"\r\n"%_prog%" %*\r\n'


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows(unittest.TestCase):
    def setUp(self):
        self.project = Path(tempfile.mkdtemp(dir=WORK))
        self.bin = self.project / "my tools"
        for folder in (self.bin, self.project / ".decree", self.project / "sub"):
            folder.mkdir()
        (self.project / ".decreeignore").write_text("my tools/\n")  # or the agent's records would change the map
        os.link(WORK / "agent.exe", self.bin / "agent.exe")
        (self.project / "request.md").write_bytes(("\ufeff" + REQUEST.replace("\n", "\r\n")).encode("utf-16-le"))
        self.environment = {**os.environ, "WINEPATH": windows_path(self.bin), "DECREE_TEST_AGENT": windows_path(self.bin), "DECREE_TRUST": "1"}
        self.command = [shutil.which("wine"), str(WORK / "decree.exe")]

    def configure(self, config, *steps):
        (self.project / ".decree/config.yml").write_text(config)
        (self.bin / "steps").write_text(json.dumps(steps))

    def decree(self, *arguments, status=0, stdin=""):
        done = subprocess.run([*self.command, *arguments], cwd=self.project / "sub", env=self.environment,
                              input=stdin, capture_output=True, text=True, timeout=120)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def calls(self):
        return [json.loads(file.read_text()) for file in sorted(self.bin.glob("call-???"))]

    def prompt(self):
        prompt = self.decree("plan", "spec", "..\\request.md", "--print-prompt")
        self.assertIn(REQUEST, prompt)
        return prompt

    def test_spawn_passes_on_the_status(self):
        shutil.copy(WORK / "agent.exe", self.bin / "claude.exe")
        self.configure("", {}, {"ReadLines": 1, "Status": 42})
        process = subprocess.Popen([*self.command, "plan", "spec", "..\\request.md"], cwd=self.project / "sub", env=self.environment,
                                   stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        while len(self.calls()) < 2 and process.poll() is None:
            time.sleep(0.1)
        time.sleep(2.5)  # a quicker failure means the fallback
        process.communicate(b"typed\n")
        seed, resumed = self.calls()
        self.assertEqual((process.returncode, resumed["Stdin"], resumed["Dir"]), (42, "typed\n", windows_path(self.project)))
        self.assertEqual(seed["Arguments"], ["-p", self.prompt(), "--session-id", resumed["Arguments"][1]])

    def test_cmd_agent_gets_the_prompt_whole_and_falls_back(self):
        (self.bin / "claude.cmd").write_text(SHIM)
        self.configure("commands:\n  planning: claude -p {prompt} --model 'a & b'\n  planning_continue: claude --continue\n",
                       {"ReadLines": -1}, {"Status": 1}, {"Status": 5})
        self.decree("plan", "spec", "..\\request.md", status=5)
        seed, resumed, opened = self.calls()
        self.assertEqual((seed["Stdin"], seed["Arguments"][:3], resumed["Arguments"][0]), (self.prompt(), ["-p", "--model", "a & b"], "--resume"))
        [file] = (self.project / ".decree/sessions").glob("prompt-*.md")
        self.assertIn(".decree/sessions/" + file.name, opened["Arguments"][-1])
        self.assertEqual(file.read_text(), self.prompt())

    def test_backslash_paths_and_the_embedded_model(self):
        self.configure(f"commands:\n  planning: '\"{windows_path(self.bin)}\\agent.exe\" .\\a\\b {{prompt}}'\n  planning_continue: '\".\\my tools\\agent\"'\n"
                       "ai:\n  model_path: ..\\models\\small.gguf\n", {})
        self.decree("plan", "spec")
        self.assertEqual([call["Arguments"][:1] for call in self.calls()], [[".\\a\\b"], []])
        self.assertIn("Paris", self.decree("ai", "--raw", "--temp", "0", "--max-tokens", "4", "-p", "The capital of France is"))
        self.assertIn("wrote specs/01-", self.decree("plan", "spec", "--agent", "embedded", "--yes", "--seed", "1", "-m", "Add a --verbose flag"))
        self.assertEqual(self.decree("check", "--json"), "[]\n")

    def test_picking_a_plan_on_a_console(self):
        terminal = Terminal(self.project / "tmux", [*self.command, "plan", "--print-prompt", "--no-tui"], self.project, self.environment)
        self.addCleanup(terminal.close)
        terminal.expect(r"5\) task")
        terminal.type_line("5")
        terminal.expect("CHAIN-0.md")

    def test_picking_a_plan_with_keys(self):
        terminal = Terminal(self.project / "tmux", [*self.command, "plan", "--print-prompt"], self.project, {**self.environment, "TERM": "xterm"})
        self.addCleanup(terminal.close)
        terminal.expect("type to filter")
        terminal.press("Down", "Enter")
        terminal.expect("CHAIN-0.md")


if __name__ == "__main__":
    unittest.main()
