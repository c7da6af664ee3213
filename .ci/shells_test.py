"""Completion in real shells. Run it through .ci/shells."""

import os
import tempfile
import unittest
from pathlib import Path

from terminal import Terminal

COMPLETIONS = {
    "decree pl": "decree plan",
    "decree plan bug": "decree plan bugfix",
    "decree plan my": r"decree plan my\\ plan",
    "decree plan --mode bug": "decree plan --mode bugfix",
    "decree plan --print-p": "decree plan --print-prompt",
    "decree plan --agent=cop": "decree plan --agent=copilot",
    "decree plan bugfix INIT": "decree plan bugfix INITIAL.md",
    "decree ai --model INIT": "decree ai --model INITIAL.md",
    "decree help ch": "decree help check",
    "decree completion z": "decree completion zsh",
}


class Completion(unittest.TestCase):
    def check(self, shell, setup):
        home = Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        project = home / "project"
        (project / ".decree/plans").mkdir(parents=True)
        for name in (".decree/plans/bugfix.md", ".decree/plans/my plan.md", ".decree/plans/$(touch pwned).md", "INITIAL.md"):
            (project / name).touch()
        terminal = Terminal(home / "tmux", shell, project, {"HOME": str(home), "PATH": os.environ["PATH"], "TERM": "xterm", "LANG": "C.UTF-8"})
        self.addCleanup(terminal.close)
        terminal.type_line(setup + "; echo rea''dy")
        terminal.expect("ready")
        for typed, completed in COMPLETIONS.items():
            terminal.press("-l", typed)
            terminal.press("Tab")
            terminal.expect(completed)
            terminal.press("C-u")
        self.assertFalse((project / "pwned").exists())

    def test_bash(self):
        self.check(["bash", "--norc"], 'eval "$(decree completion bash)"')

    def test_zsh(self):
        self.check(["zsh", "-f"], 'autoload -U compinit; compinit -u; eval "$(decree completion zsh)"')

    def test_fish(self):
        self.check(["fish"], "set fish_autosuggestion_enabled 0; decree completion fish | source")


if __name__ == "__main__":
    unittest.main()
