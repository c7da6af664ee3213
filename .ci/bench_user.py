"""A user who plans in a terminal, and how long they wait. Run it through .ci/bench.

usage: bench_user.py DECREE EARLIER MODEL PROJECT REQUEST QUESTION

EARLIER is the release to compare with. Each figure is the best of three rounds.
"""

import fcntl
import os
import pty
import select
import shutil
import struct
import subprocess
import sys
import tempfile
import termios
import time
from dataclasses import dataclass
from pathlib import Path

ROUNDS, THREADS, PATIENCE = 3, 2, 300
PROMPT = b"%] > "
FIRST_WORD, ANSWER, FIRST_LIST = "The request, to the first word", "A question, to the end of its answer", "`/write`, to the first list"
OTHER_LISTS, ECHO = "The other lists", "A key to its echo, at worst"
# The most that a wait may take with pauses: as a share of the earlier release's, and in seconds.
MOST_SHARE, MOST_SECONDS = {FIRST_WORD: 0.65, ANSWER: 0.75}, {FIRST_LIST: 1.0}


@dataclass(frozen=True)
class Pace:
    """Seconds that the user takes."""

    request: float
    reading: float  # a reply, and typing what follows
    ticking: float  # a list


THOUGHTFUL, HASTY = Pace(request=12, reading=8, ticking=3), Pace(request=0, reading=0, ticking=0)


class Player:
    """Replies come on a terminal of their own, which tells them from progress and prompts."""

    def __init__(self, command: list[str], project: Path, home: str) -> None:
        (self.keyboard, terminal), (self.replies, stdout) = pty.openpty(), pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 120, 0, 0))
        self.child = subprocess.Popen(command, cwd=project, stdin=terminal, stdout=stdout, stderr=terminal, start_new_session=True,
                                      env={"HOME": home, "PATH": "/usr/bin:/bin", "TERM": "xterm"})
        os.close(terminal)
        os.close(stdout)
        self.seen = {self.keyboard: b"", self.replies: b""}
        self.slowest_echo = 0.0

    def expect(self, stream: int, text: bytes) -> float:
        """Waits for text, or with none for anything, since the last key. It returns the seconds that this took."""
        began = time.monotonic()
        while not self.seen[stream] or text not in self.seen[stream]:
            ready = select.select(list(self.seen), [], [], PATIENCE)[0]
            if not ready or self.child.poll() is not None:
                sys.exit(f"never saw {text!r} in {self.seen}")
            for source in ready:
                self.seen[source] += os.read(source, 1 << 16)
        return time.monotonic() - began

    def press(self, keys: str) -> None:
        self.seen = dict.fromkeys(self.seen, b"")
        os.write(self.keyboard, keys.encode())

    def say(self, text: str, seconds: float) -> None:
        """Thinks for half the time, and types in the rest."""
        time.sleep(seconds / 2)
        for letter in text:
            self.press(letter)
            echo = self.expect(self.keyboard, b"")
            self.slowest_echo = max(self.slowest_echo, echo)
            time.sleep(max(0, seconds / 2 / len(text) - echo))
        self.press("\r")

    def close(self) -> None:
        self.child.kill()
        self.child.wait()
        for stream in self.seen:
            os.close(stream)


def play(decree: str, pace: Pace, model: str, original: str, request: str, question: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home:
        project = Path(shutil.copytree(original, Path(home, "project"), symlinks=True))
        user = Player([decree, "plan", "spec", "--agent=embedded", "--model", model, f"--threads={THREADS}", "--seed=1"], project, home)
        try:
            start = user.expect(user.keyboard, PROMPT)
            user.say(request, pace.request)
            waits = {FIRST_WORD: start + user.expect(user.replies, b"")}
            user.expect(user.keyboard, b"Say more")
            user.seen[user.keyboard] = user.seen[user.keyboard].partition(b"Say more")[2]
            user.expect(user.keyboard, PROMPT)
            user.say(question, pace.reading)
            waits[ANSWER] = user.expect(user.replies, b"")
            user.seen[user.keyboard] = b""
            waits[ANSWER] += user.expect(user.keyboard, PROMPT)
            user.say("/write", pace.reading)
            waits[FIRST_LIST], waits[OTHER_LISTS] = user.expect(user.keyboard, b"1/3 "), 0
            for page in (b"2/3 ", b"3/3 "):
                time.sleep(pace.ticking)
                user.press("\r")
                waits[OTHER_LISTS] += user.expect(user.keyboard, page)
            user.expect(user.keyboard, b"proposed by the model")
        finally:
            user.close()
    return waits | {ECHO: user.slowest_echo}


def main(decree: str, earlier: str, *scene: str) -> None:
    runs: dict[tuple[str, Pace], list[dict[str, float]]] = {(binary, pace): [] for pace in (THOUGHTFUL, HASTY) for binary in (decree, earlier)}
    loads = []
    for _ in range(ROUNDS):
        for (binary, pace), results in runs.items():
            results.append(play(binary, pace, *scene))
            loads.append(os.getloadavg()[0])
            print(Path(binary).name, pace, *(f"{wait:.2f}" for wait in results[-1].values()), file=sys.stderr)
    print(f"Waits in seconds, {THREADS} threads, load {min(loads):.1f} to {max(loads):.1f}\n")
    print("| Wait | With pauses | The earlier release | Share | With none | The earlier release | Share |\n|---|---|---|---|---|---|---|")
    misses = []
    for label in (FIRST_WORD, ANSWER, FIRST_LIST, OTHER_LISTS, ECHO):
        paused, paused_before, hasty, hasty_before = (min(result[label] for result in results) for results in runs.values())
        cells = [f"{now:.2f} | {before:.2f} | " + (f"{now / before:.0%}" if before > 0.1 else "") for now, before in ((paused, paused_before), (hasty, hasty_before))]
        print(f"| {label} | {' | '.join(cells)} |")
        is_too_long = paused > MOST_SECONDS.get(label, PATIENCE) or label in MOST_SHARE and paused > MOST_SHARE[label] * paused_before
        if is_too_long or label in (FIRST_WORD, ANSWER, FIRST_LIST) and hasty > hasty_before:
            misses.append(f"FAIL: too long a wait: {label}")
    sys.exit("\n".join(misses) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
