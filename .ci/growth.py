"""How each command's time and memory grow with ten times the input. Run it through .ci/growth.

Time is CPU time, with that of git, so that other work on the machine matters little. It is the least of three runs.
"""

import argparse
import functools
import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from growth_inputs import Project, Writer, git, items, spec_path

RUNS, MOST_GROWTH, PATIENCE = 3, 12, 60
USUAL_SPECS, USUAL_SENTENCES, FEW_SPECS = 200, 1000, 20
SESSION = ".decree/sessions/20260101000000.yml"


@dataclass
class Call:
    arguments: str  # parted by spaces
    stdin: str = ""
    status: int = 0


@dataclass
class Row:
    label: str
    grows: str
    prepare: Callable[[Project, int], Call]  # gets a clean project, and a number of sentences


@dataclass
class Cost:
    seconds: float
    mebibytes: float


ROWS: list[Row] = []
PROJECT, CHANGE = "the project", "the project and the change"
GUIDED = "plan spec --agent none"


def row(label: str, grows: str, prepare: Callable[[Project, int], Call]) -> None:
    ROWS.append(Row(label=label, grows=grows, prepare=prepare))


def request(p: Project) -> str:
    return p.writer.sentence() + f" See {p.files[7]}."


def built(arguments: str, is_marked_done: bool = False, departs: bool = False, status: int = 0) -> Callable[[Project, int], Call]:
    def prepare(p: Project, _: int) -> Call:
        p.build_next_spec(is_marked_done, left_out=len(p.listed) // 2 if departs else 0)
        git(p.root, "add", "-N", ".")
        stdin = p.report() if "--tests" in arguments else git(p.root, "diff") if arguments.endswith(" -") else ""
        return Call(arguments.format(p.next), stdin, status)

    return prepare


def with_file(name: str, text: Callable[[Project, int], str], call: Callable[[Project, int], Call]) -> Callable[[Project, int], Call]:
    def prepare(p: Project, n: int) -> Call:
        p.write(name, text(p, n))
        return call(p, n)

    return prepare


def long_spec(p: Project, n: int) -> str:
    return Writer(seed=n).spec(n, p.files[:3])


def with_wrong_paths(p: Project, _: int) -> Call:
    for number in range(p.next + 1, p.specs + 1):
        p.write(spec_path(number), p.writer.spec(8, [p.files[number].replace(".go", "s.go")]))
    return Call("check --paths", status=1)


def revision(p: Project, n: int) -> Call:
    return Call("write --revise 999 --yes --force", long_spec(p, n).replace(" must ", " should ", n // 2) + "\n")


def many_specs(p: Project, n: int) -> Call:
    return Call("write --yes", "".join(f"````markdown\n{p.writer.spec(8, p.files[:3])}````\n\n" for _ in range(n // 200)))


LONG = spec_path(999)
REVISE = f"{GUIDED} --revise 999 --yes --force -"
row("plan --print-prompt", PROJECT, lambda p, _: Call("plan spec --print-prompt -", request(p)))
row("plan --print-prompt --one-shot", PROJECT, lambda p, _: Call("plan spec --print-prompt --one-shot -", request(p)))
row("plan --print-prompt", "the request", lambda p, n: Call("plan spec --print-prompt -", p.writer.issue(n)))
row("plan --agent none", PROJECT, lambda p, _: Call(f"{GUIDED} --yes -", request(p)))
row("plan --agent none", "an issue with headings", lambda p, n: Call(f"{GUIDED} --yes -", p.writer.issue(n)))
row("plan --agent none", "a list", lambda p, n: Call(f"{GUIDED} --yes -", items(p.writer.sentences(n))))
row("plan --agent none", "a list of paths", lambda p, n: Call(f"{GUIDED} --yes -", items(f"Change src/{p.writer.name()}.go." for _ in range(n))))
row("plan --agent none", "one line of English", lambda p, n: Call(f"{GUIDED} --yes -", " ".join(p.writer.sentences(n))))
row("plan --agent none", "one line of Chinese", lambda p, n: Call(f"{GUIDED} --yes -", p.writer.chinese(n)))
row("plan --agent none, with /split", "one message", lambda p, n: Call(GUIDED, " ".join(p.writer.sentences(n)) + "\n/split\n1,3\n/write\n" + "\n" * 6 + "y\n"))
row("plan basic --agent none", "a list", lambda p, n: Call("plan basic --agent none --yes -", items(p.writer.sentences(n))))
row("plan task --agent none", "an issue with headings", lambda p, n: Call("plan task --agent none --yes -", p.writer.issue(n)))
row("plan --revise", "the spec", with_file(LONG, long_spec, lambda p, n: Call(REVISE, "s/must/shall/")))
row("plan --revise", "the spec and the request", with_file(LONG, long_spec, lambda p, n: Call(REVISE, " ".join(p.writer.sentences(n)))))
row("plan --resume", "the conversation", with_file(SESSION, lambda p, n: p.writer.conversation(n),
    lambda p, _: Call("plan --resume 20260101000000 --agent none", request(p) + "\n")))
row("write", PROJECT, lambda p, _: Call("write --yes", long_spec(p, 8)))
row("write", "the spec", lambda p, n: Call("write --yes", long_spec(p, n)))
row("write", "the specs in the reply", many_specs)
row("write --revise", "the spec, half of it changed", with_file(LONG, long_spec, revision))
row("status", PROJECT, lambda p, _: Call("status"))
row("status --next", PROJECT, lambda p, _: Call("status --next"))
row("status PATH", PROJECT, lambda p, _: Call("status src/"))
row("check --strict", PROJECT, lambda p, _: Call("check --strict"))
row("check --paths", PROJECT, lambda p, _: Call("check --paths"))
row("check --paths", "the project and its wrong paths", with_wrong_paths)
row("check", "the spec", with_file(LONG, long_spec, lambda p, _: Call("check")))
row("check", "progress.md", with_file("progress.md", lambda p, n: p.writer.progress(n), lambda p, _: Call("check")))
row("check --base", CHANGE, built("check --base main", is_marked_done=True))
row("check --base --markdown", "the project and the departures", built("check --base main --markdown", is_marked_done=True, departs=True, status=1))
row("build --print-prompt", PROJECT, lambda p, _: Call("build --print-prompt"))
row("verify", CHANGE, built("verify {}"))
row("verify, with no spec named", CHANGE, built("verify"))
row("verify -", CHANGE, built("verify {} -"))
row("verify --tests", "the project and the report", built("verify {} --tests -"))
row("verify --print-prompt", CHANGE, built("verify {} --print-prompt"))
row("done -m", "the project and the departures", built("done {} -m Needed.", departs=True))
row("drop", PROJECT, lambda p, _: Call(f"drop {p.specs}"))
row("renumber", "the project and the specs that move", lambda p, _: Call(f"renumber {p.specs} {p.next}"))
row("map", PROJECT, lambda p, _: Call("map -", request(p)))
row("map", "the request", lambda p, n: Call("map -", p.writer.issue(n)))
row("map", "one file", with_file("src/long.go", lambda p, n: p.writer.code(n // 2), lambda p, _: Call("map -", request(p))))
row("ai", "the prompt", lambda p, n: Call("ai --model {model} --max-tokens 1 --threads 1", " ".join(p.writer.sentences(n // 250))))
row("ai --agent api", "the prompt", lambda p, n: Call("ai --agent api --url {url} --model m --ctx 4000000", p.writer.issue(n)))
row("ai --resume", "the conversation", with_file(SESSION, lambda p, n: p.writer.conversation(n),
    lambda p, _: Call("ai --agent api --url {url} --model m --ctx 8192 --resume 20260101000000 -p More")))
row("init", PROJECT, lambda p, _: Call("init"))
row("completion", PROJECT, lambda p, _: Call("completion bash"))
row("help", PROJECT, lambda p, _: Call("help"))
row("version", PROJECT, lambda p, _: Call("version"))


class Server(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'data: {"choices":[{"delta":{"content":"Yes."},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n')

    def log_message(self, format: str, *args: object) -> None:
        pass


def measure(options: argparse.Namespace, project: Project, call: Call) -> Cost:
    """A child's peak memory starts at its parent's, so the small GNU time stands between."""
    stdin, output, peak = (options.work / name for name in ("stdin", "output", "peak"))
    stdin.write_text(call.stdin)
    arguments = [word.format(model=options.model, url=options.url) for word in call.arguments.split()]
    command = ["/usr/bin/time", "-f", "%M", "-o", str(peak), "timeout", str(PATIENCE), str(options.decree), *arguments]
    with stdin.open() as source, output.open("w") as sink:
        child = subprocess.Popen(command, cwd=project.root, stdin=source, stdout=sink, stderr=sink, start_new_session=True,
                                 env={"PATH": "/usr/bin:/bin", "HOME": str(options.work)})
        _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) != call.status:
        raise RuntimeError(f"status {os.waitstatus_to_exitcode(status)}: {output.read_text(errors='replace')[-400:]}")
    return Cost(seconds=usage.ru_utime + usage.ru_stime, mebibytes=int(peak.read_text().split()[-1]) / 1024)


def least_cost(options: argparse.Namespace, row: Row, project: Project, sentences: int) -> Cost:
    costs: list[Cost] = []
    while len(costs) < RUNS and sum(cost.seconds for cost in costs) < PATIENCE / 10:
        project.reset()
        project.writer.random.seed(0)
        costs.append(measure(options, project, row.prepare(project, sentences)))
    return Cost(seconds=min(cost.seconds for cost in costs), mebibytes=min(cost.mebibytes for cost in costs))


def main() -> None:
    parser = argparse.ArgumentParser()
    for name in ("--decree", "--model", "--work"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--scale", type=int, default=1, help="multiplies the usual size")
    parser.add_argument("pattern", nargs="?", default="")
    options = parser.parse_args()
    server = HTTPServer(("127.0.0.1", 0), Server)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    options.url = f"http://127.0.0.1:{server.server_port}/v1"

    small = Project(options.work / "small", FEW_SPECS)
    grown = functools.cache(lambda times: Project(options.work / f"times{times}", times * options.scale * USUAL_SPECS))
    failures = []
    print("| Command | What grows | ms | At ten times | Growth | MiB | At ten times | Growth |\n|---|---|---|---|---|---|---|---|")
    for row in (row for row in ROWS if re.search(options.pattern, f"{row.label}: {row.grows}")):
        try:
            usual, large = (least_cost(options, row, grown(times) if row.grows.startswith(PROJECT) else small, times * options.scale * USUAL_SENTENCES)
                            for times in (1, 10))
        except RuntimeError as error:
            failures.append(f"{row.label}, with {row.grows}, ended with {error}")
            continue
        time, memory = large.seconds / usual.seconds, large.mebibytes / usual.mebibytes
        print(f"| `{row.label}` | {row.grows} | {1000 * usual.seconds:.0f} | {1000 * large.seconds:.0f} | {time:.1f} "
              f"| {usual.mebibytes:.0f} | {large.mebibytes:.0f} | {memory:.1f} |", flush=True)
        if max(time, memory) > MOST_GROWTH:
            failures.append(f"{row.label}, with {row.grows}, grows {max(time, memory):.1f} times")
    sys.exit("\n".join(f"FAIL: {failure}" for failure in failures) or None)


if __name__ == "__main__":
    main()
