"""decree with real weights. Run it through .ci/embedded."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from terminal import Terminal, wait_for

REQUEST = "Add a --verbose flag to the CLI that prints each HTTP request"


class ModelCase(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.environment = {"HOME": str(self.home), "PATH": "", "TERM": "xterm"}
        self.model = ["--model", os.environ["MODEL"], "--seed", "1"]
        self.new_project()

    def new_project(self):
        self.project = Path(tempfile.mkdtemp(dir=self.home))
        (self.project / "go.mod").write_text("module example\n")

    def decree(self, *arguments):
        done = subprocess.run([os.environ["DECREE"], *arguments], cwd=self.project, env=self.environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done

    def terminal(self, *arguments):
        terminal = Terminal(self.home / "tmux", [os.environ["DECREE"], *arguments, *self.model], self.project, self.environment)
        self.addCleanup(terminal.close)
        return terminal

    def answer_prompt(self, terminal, prompt, text):
        wait_for(lambda: re.search(prompt + r"\s*\Z", terminal.screen()), terminal.screen, 600)
        terminal.type_line(text)


class AnyModel(ModelCase):
    def test_it_remembers_and_stops_by_itself(self):
        terminal = self.terminal("ai", "--temp", "0")
        for message in ("My dog is called Pixel. Say hello to him.", "What is the capital of France?", "/exit"):
            self.answer_prompt(terminal, r"%\] >", message)
        self.assertEqual(terminal.status(), 0)
        self.assertIn("Paris", terminal.screen())
        self.assertNotIn("reply stopped", terminal.screen())
        self.assertIn("Pixel", self.decree("ai", "--resume", "--temp", "0", "-p", "What is my dog called?", *self.model).stdout)

    def test_every_output_passes_the_check(self):
        for plan in ("spec", "task", "gsd"):
            self.assertIn("wrote ", self.decree("plan", plan, "--yes", "-m", REQUEST, *self.model).stdout)
        self.decree("check", "--paths")

    def test_a_repeated_plan_is_the_same(self):
        first, again = (self.decree("plan", "spec", "--temp", "0", "-m", "Add login", *self.model) for _ in range(2))
        self.assertEqual(first.stdout, again.stdout)


class CapableModel(ModelCase):
    def test_the_files_reflect_a_revision(self):
        (self.project / "specs").mkdir()
        (self.project / "specs/99-old.spec.md").write_text("---\nroutine: develop\n---\n# Old\n")
        terminal = self.terminal("plan", "spec", "--agent", "embedded")
        self.answer_prompt(terminal, r"%\] >", "Store the user's notes in a database")
        self.answer_prompt(terminal, r"%\] >", "Use SQLite, in a file called jot.db")
        self.answer_prompt(terminal, r"%\] >", "/write")
        terminal.expect("proposed by the model")
        terminal.press("Enter", "Enter", "Enter", "Enter")  # the three lists as they come, and their review
        wait_for(lambda: "[y/N]" in terminal.screen(), terminal.screen, 600)
        self.assertEqual(list(self.project.glob("specs/1*")), [])
        terminal.type_line("y")
        self.assertEqual(terminal.status(), 0)
        print(terminal.screen())
        self.assertEqual(len(list(self.project.glob("specs/100-*"))), 1)
        self.assertIn("jot.db", "".join(spec.read_text() for spec in self.project.glob("specs/1*")))


if __name__ == "__main__":
    unittest.main()
