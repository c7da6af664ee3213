"""decree with real model servers. Run it through .ci/servers."""

import os
import re
import subprocess
import tempfile
import unittest
import urllib.request
from pathlib import Path

from terminal import Terminal, wait_for

MODEL = Path(os.environ["MODEL"])
CODE = "package auth\n\n// Login checks a password.\nfunc Login(account, password string) bool {\n\treturn password == stored(account)\n}\n"
REQUEST = "Lock an account after 5 wrong passwords at login"


def answers(url):
    try:
        return urllib.request.urlopen(url, timeout=5).status == 200
    except OSError:
        return False


class Planning:
    def start(self, command, ready, **variables):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.project = self.home / "project"
        (self.project / "auth").mkdir(parents=True)
        (self.project / "auth/login.go").write_text(CODE)
        self.environment = {"HOME": str(self.home), "PATH": os.environ["PATH"], "TERM": "xterm", **variables}
        log = self.home / "log"
        server = subprocess.Popen(command, env=self.environment, stdout=self.enterContext(log.open("w")), stderr=subprocess.STDOUT)
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)
        wait_for(lambda: answers(ready), log.read_text)

    def shell(self, line):
        return subprocess.run(["bash", "-c", line], cwd=self.project, env=self.environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def test_from_a_request_to_a_spec(self):
        command = ["decree", "plan", "spec", "--agent", "api", "--url", self.url, "--seed", "1", "--no-tui"]
        terminal = Terminal(self.home / "tmux", command, self.project, self.environment)
        self.addCleanup(terminal.close)
        steps = ((r"%\] >", REQUEST), (r"(?s)Type /write.*%\] >", "/write"), (r"(?s)What goes into.*own:", ""), (r"(?s)Which files.*own:", "1"),
                 (r"(?s)How will you know.*:", "The sixth try fails."), (r"\[y/N\]", "y"))
        for prompt, line in steps:
            wait_for(lambda: re.search(prompt + r"\s*\Z", terminal.screen()), terminal.screen, 1500 if os.environ["CAPABLE"] else 240)
            terminal.type_line(line)
        self.assertEqual(terminal.status(), 0)
        spec = next(self.project.glob("specs/01-lock-an-account*")).read_text()
        print(spec)
        self.assertIn("- `auth/login.go`: ", spec)
        self.assertEqual(self.shell("decree check --paths --strict").returncode, 0)


class LlamaServer(Planning, unittest.TestCase):
    url = "http://127.0.0.1:18081"

    def setUp(self):
        self.start(["llama-server", "-m", MODEL, "--host", "127.0.0.1", "--port", "18081", "-c", "4096", "-np", "1"], self.url + "/health")


class Ollama(Planning, unittest.TestCase):
    url = "http://127.0.0.1:18082/v1"

    def setUp(self):
        self.start(["ollama", "serve"], "http://127.0.0.1:18082", OLLAMA_HOST="127.0.0.1:18082", OLLAMA_NO_CLOUD="1", OLLAMA_CONTEXT_LENGTH="2048")
        self.name = MODEL.stem.lower()
        (self.home / "Modelfile").write_text(f"FROM {MODEL}\n")
        self.assertEqual(self.shell(f"ollama create {self.name} -f ~/Modelfile").returncode, 0)

    def test_a_prompt_that_ollama_cuts_is_noticed(self):
        done = self.shell(f"seq 900 | decree ai --agent api --url {self.url} --max-tokens 4 -p 'Add these up.' -")
        self.assertEqual(done.returncode, 1)
        self.assertIn("OLLAMA_CONTEXT_LENGTH", done.stderr)

    def test_the_pipe_in_the_readme(self):
        settings = self.home / ".config/io.datasette.llm"
        settings.mkdir(parents=True)
        (settings / "extra-openai-models.yaml").write_text(f"- {{model_id: local, model_name: {self.name}, api_base: '{self.url}'}}\n")
        self.shell("llm models default local && llm models options set local temperature 0 && llm models options set local max_tokens " + ("700" if os.environ["CAPABLE"] else "60"))
        readme = (Path(__file__).parent.parent / "README.md").read_text()
        done = self.shell(re.search(r"^decree plan .*\| llm \| decree write --yes", readme, re.MULTILINE)[0])
        print(done.stderr)
        if done.returncode == 0 or os.environ["CAPABLE"]:
            self.assertTrue((self.project / done.stdout.strip()).is_file())
        else:
            self.assertRegex(done.stderr, "decree: stdin: the reply (holds no file|was cut off|asks)")
            self.assertEqual(list(self.project.glob("specs/*")), [])


if __name__ == "__main__":
    unittest.main()
