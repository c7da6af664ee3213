"""A program in a real terminal, driven through a private tmux server."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path


def wait_for(condition: Callable[[], object], describe: Callable[[], str], seconds: float = 90) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(describe())
        time.sleep(0.1)


class Terminal:
    def __init__(self, socket: Path, command: list[str], folder: Path, environment: dict[str, str]) -> None:
        self.socket = socket
        variables = [f"{name}={value}" for name, value in environment.items()]
        self.tmux("set", "-g", "remain-on-exit", "on", ";", "new-session", "-d", "-x", "120", "-y", "50", "-c", str(folder), "env", "-i", *variables, *command)
        self.pid = int(self.tmux("display", "-p", "#{pane_pid}"))

    def tmux(self, *arguments: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", str(self.socket), *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-J", "-S", "-200")

    def expect(self, pattern: str) -> None:
        wait_for(lambda: re.search(pattern, self.screen()), lambda: f"never saw {pattern!r} on:\n{self.screen().strip()}")

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def type_line(self, text: str) -> None:
        self.press("-l", text)
        time.sleep(0.7)  # agents take an Enter that comes with the text for part of a paste
        self.press("Enter")

    def status(self) -> int:
        def read() -> str:
            # tmux 3.3 can miss the signal that a program has ended, so it is sent again.
            os.kill(int(self.tmux("display", "-p", "#{pid}")), signal.SIGCHLD)
            return self.tmux("display", "-p", "#{pane_dead_status}").strip()

        wait_for(read, lambda: f"still running:\n{self.screen().strip()}")
        return int(read())

    def close(self) -> None:
        self.tmux("kill-server")
