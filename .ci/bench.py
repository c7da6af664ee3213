"""The measurements of .ci/bench. Other work on the machine only ever slows a run, so each figure
is the best of three rounds. The range is that of the ratios within a round.

usage: bench.py CACHE BIN MODEL PROJECT REQUEST QUESTION
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROUNDS, THREADS, WINDOW, PROMPT = 3, 2, 4096, 512
# What a token costs in the default model: gigabytes read when decoding, and billions of multiply-adds in prefill.
GIGABYTES, PRODUCTS = 1.544, 2.433
CACHE, BIN, MODEL, PROJECT = (Path(argument) for argument in sys.argv[1:5])
REQUEST, QUESTION = sys.argv[5:]
DIGITS = "".join(map(str, range(PROMPT)))[:PROMPT]  # a token each
# After the request: a question, /write, the three lists as they come, and a yes.
TYPED = f"{QUESTION}\n/write\n\n\n\ny\n".encode()

Figures = dict[str, float]


@dataclass
class Run:
    out: str
    err: str
    mebibytes: float


@dataclass
class Sample:
    ours: float
    other: float
    ceiling: float = 0


def run(*command: object, cwd: str | None = None, **env: str) -> Run:
    with tempfile.TemporaryFile("w+", errors="replace") as err:
        arguments = [str(c) for c in command]
        child = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=err, cwd=cwd, env=os.environ | env)
        assert child.stdout
        out = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        err.seek(0)
        result = Run(out=out.decode(errors="replace"), err=err.read(), mebibytes=usage.ru_maxrss / 1024)
    if status != 0:
        sys.exit(f"{command[0]} failed: {result.err}")
    return result


def stats_of(stderr: str) -> list[Figures]:
    return [{key: float(value) for key, value in re.findall(r"(\w+)=([\d.]+)", line)} for line in re.findall(r"stats:.*", stderr)]


def conversation() -> tuple[Figures, list[list[float]]]:
    """The seconds from the start to the first word and to the file, and the model's calls."""
    with tempfile.TemporaryDirectory() as home:
        project = shutil.copytree(PROJECT, Path(home, "project"), symlinks=True)
        command = [BIN / "decree", "plan", "spec", "-m", REQUEST, "--agent=embedded", "--model", MODEL, "--threads", THREADS, "--ctx", WINDOW, "--seed=1", "--stats"]
        began, pipe = time.monotonic(), subprocess.PIPE
        child = subprocess.Popen([str(c) for c in command], bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, cwd=project, env={"HOME": home})
        assert child.stdout
        child.stdout.read(1)
        first = time.monotonic() - began
        out, err = child.communicate(TYPED)
        total = time.monotonic() - began
    calls = [[stats["prompt"], stats["cached"], stats["generated"]] for stats in stats_of(err.decode())]
    if b"wrote specs/" not in out or len(calls) != 4 or calls[0][1]:
        sys.exit(f"not the conversation that was asked for: {err.decode()}")
    return {"first": first, "total": total}, calls


def decree(prompt: int, reply: int, **env: str) -> Figures:
    options = ["--model", MODEL, "--threads", THREADS, "--ctx", WINDOW, "--temp", 0, "--max-tokens", reply, "--stats"]
    with tempfile.TemporaryDirectory() as home:
        result = run(BIN / "decree", "ai", "--raw", "-p", DIGITS[:prompt], *options, cwd=home, HOME=home, **env)
    stats = stats_of(result.err)[0]
    if (stats["prompt"], stats["cached"], stats["generated"]) != (prompt, 0, reply):
        sys.exit(f"not the work that was asked for: {stats}")
    return stats | {"memory": result.mebibytes}


def tuned(folder: Path, calls: list[list[float]], *features: str) -> Figures:
    result = run("node", folder / "peer.mjs", MODEL, THREADS, WINDOW, json.dumps(calls), *features)
    figures: Figures = json.loads(result.out)
    return figures | {"memory": result.mebibytes}


def blas() -> Figures:
    result = run(CACHE / "llama/bin/llama-bench", "-m", MODEL, "-t", THREADS, "-p", PROMPT, "-n", 0, "-r", 1, "--no-warmup", "-o", "json")
    return {"prefill": json.loads(result.out)[0]["avg_ts"]}


class Peer:
    """llama.cpp at one job. The first round tries each way to run it, and later rounds the fastest."""

    def __init__(self, figure: str, *ways: Callable[[], Figures]) -> None:
        self.figure, self.ways = figure, ways

    def __call__(self) -> Figures:
        results = [(way(), way) for way in self.ways]
        print("llama.cpp:", *(f"{result[0][self.figure]:.1f}" for result in results), file=sys.stderr)
        figures, fastest = max(results, key=lambda result: result[0][self.figure])
        self.ways = (fastest,)
        return figures


CPU = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
# llama.cpp has kernels for the matrix unit of some Xeons, and decree has none. That gets a row of its own.
WITH_AMX, WITHOUT_AMX = CACHE / "peer", BIN / "peer"
# conda-forge's build decodes at a fifth of the tuned one's speed, so it competes only at prefill.
PEER_PREFILL = Peer("prefill", partial(tuned, WITHOUT_AMX, [[PROMPT, 0, 1]], "flash"), blas)
PEER_DECODE = Peer("decode", *(partial(tuned, folder, [[8, 0, 24]], *features)
                               for folder in (WITH_AMX, WITHOUT_AMX) for features in ([], ["flash"])))


def measure_kernels() -> Iterator[tuple[str, Sample]]:
    bandwidth, arithmetic, vnni = map(float, run(BIN / "ceilings").out.split())
    decree(1, 1)  # warms the page cache for everyone
    theirs, ours, narrow = PEER_PREFILL()["prefill"], decree(PROMPT, 1), decree(PROMPT, 1, DECREE_CPU="avx2")
    yield f"Prefill of {PROMPT}, tokens/s", Sample(ours=ours["prefill"], other=theirs, ceiling=vnni / PRODUCTS)
    yield "The same at `avx2`, tokens/s", Sample(ours=narrow["prefill"], other=theirs, ceiling=arithmetic / PRODUCTS)
    if "amx_int8" in CPU["flags"]:
        yield "Prefill, against llama.cpp with AMX, tokens/s", Sample(ours=ours["prefill"], other=tuned(WITH_AMX, [[PROMPT, 0, 1]], "flash")["prefill"])
    peer, writing = PEER_DECODE(), decree(8, 24)
    yield "Writing, tokens/s", Sample(ours=writing["decode"], other=peer["decode"], ceiling=bandwidth / GIGABYTES)
    yield "Peak memory, MiB", Sample(ours=ours["memory"], other=peer["memory"])


def measure_conversation() -> Iterator[tuple[str, Sample]]:
    ours, calls = conversation()
    print("calls:", calls, file=sys.stderr)
    theirs = [tuned(WITHOUT_AMX, calls, *features) for features in ([], ["flash"])]
    for label, figure in (("The wait for the first word, s", "first"), ("The whole conversation, s", "total")):
        yield label, Sample(ours=ours[figure], other=min(figures[figure] for figures in theirs))


def main() -> None:
    rows: dict[str, list[Sample]] = defaultdict(list)
    loads: list[float] = []
    for _ in range(ROUNDS):
        for measure in (measure_kernels, measure_conversation):
            for label, sample in measure():
                print(f"{label}: {sample}", file=sys.stderr)
                rows[label].append(sample)
            loads.append(os.getloadavg()[0])
    level = os.environ.get("DECREE_CPU") or "default"
    print(f"{CPU['model name']} (family {CPU['cpu family']}, model {CPU['model']}), {THREADS} threads, {level} level, load {min(loads):.1f} to {max(loads):.1f}\n")
    print("| | decree | llama.cpp | Times better | Range | Share of the ceiling |\n|---|---|---|---|---|---|")
    for label, samples in rows.items():
        best, power = (max, 1) if label.endswith("/s") else (min, -1)
        ratios = sorted((s.ours / s.other) ** power for s in samples)
        ours, other, ceiling = best(s.ours for s in samples), best(s.other for s in samples), max(s.ceiling for s in samples)
        share = f"{ours / ceiling:.0%}" if ceiling else ""
        print(f"| {label} | {ours:.1f} | {other:.1f} | {(ours / other) ** power:.2f} | {ratios[0]:.2f} to {ratios[-1]:.2f} | {share} |")


if __name__ == "__main__":
    main()
