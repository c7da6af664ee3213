"""The measurements of .ci/bench. Each ratio is the median of three rounds, taken back to back.

usage: bench.py CACHE BIN TYPE...
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROUNDS, THREADS, WINDOW, PROMPT, REPLY = 3, 2, 4096, 512, 64
# What a token costs in the 1.5B shape: gigabytes read when decoding, and billions of multiply-adds in prefill.
GIGABYTES = {"Q5_K_M": 1.119, "Q4_K_M": 0.980}
PRODUCTS = 1.31
CACHE, BIN = (Path(argument) for argument in sys.argv[1:3])


@dataclass
class Run:
    out: str
    err: str
    seconds: float  # until the first byte of out
    mebibytes: float


@dataclass
class Sample:
    ours: float
    other: float
    ceiling: float = 0


def run(*command: object, home: str | None = None) -> Run:
    env = dict(os.environ, HOME=home, XDG_CACHE_HOME=home) if home else None
    with tempfile.TemporaryFile("w+", errors="replace") as err:
        start = time.monotonic()
        child = subprocess.Popen([str(c) for c in command], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=err, cwd=home, env=env)
        assert child.stdout
        out, seconds = child.stdout.read(1), time.monotonic() - start
        out += child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        err.seek(0)
        result = Run(out.decode(errors="replace"), err.read(), seconds, usage.ru_maxrss / 1024)
    if status != 0:
        sys.exit(f"{command[0]} failed: {result.err}")
    return result


def decree(model: Path, home: str, *arguments: object) -> dict[str, float]:
    result = run(BIN / "decree", *arguments, "--model", model, "--threads", THREADS, "--ctx", WINDOW, "--temp", 0, "--stats", home=home)
    stats = {key: float(value) for key, value in re.findall(r"(\w+)=([\d.]+)", result.err.rpartition("stats:")[2])}
    return stats | {"memory": result.mebibytes, "seconds": result.seconds}


def complete(model: Path, home: str, tokens: int) -> dict[str, float]:
    digits = "".join(map(str, range(tokens)))[:tokens]  # a token each
    stats = decree(model, home, "ai", "--raw", "-p", digits, "--max-tokens", REPLY)
    if stats["prompt"] != tokens or stats["cached"] or stats["generated"] != REPLY:
        sys.exit(f"not the work that was asked for: {stats}")
    return stats


def plan(model: Path, home: str) -> float:
    """A plan prints whole lines. The time to the first, less that spent decoding, bounds the time to its first token."""
    stats = decree(model, home, "plan", "spec", "--agent", "embedded", "-m", "Add a --verbose flag", "--max-tokens", 1)
    return 1000 * (stats["seconds"] - stats["generated"] / stats["decode"])


def peer(model: Path) -> dict[str, float]:
    """The better of llama.cpp's two builds, column by column. The tuned one goes last, next to decree."""
    blas = run(CACHE / "llama/bin/llama-bench", "-m", model, "-t", THREADS, "-p", PROMPT, "-n", 4, "-r", 1, "--no-warmup", "-o", "json")
    prefill, decode = (test["avg_ts"] for test in json.loads(blas.out))
    tuned = run("node", CACHE / "peer/peer.mjs", model, THREADS, WINDOW, PROMPT, REPLY)
    speeds = json.loads(tuned.out)
    return {
        "prefill": max(prefill, speeds["prefill"]),
        "decode": max(decode, speeds["decode"]),
        "memory": min(blas.mebibytes, tuned.mebibytes),
    }


def measure(kind: str, home: str) -> Iterator[tuple[str, Sample]]:
    model = CACHE / f"models/twin-{kind}.gguf"
    complete(model, home, 1)  # warms the page cache for everyone
    theirs, ours = peer(model), complete(model, home, PROMPT)
    bandwidth, arithmetic = map(float, run(BIN / "ceilings").out.split())
    yield f"{kind} decode, tokens/s", Sample(ours["decode"], theirs["decode"], bandwidth / GIGABYTES[kind])
    yield f"{kind} prefill of {PROMPT}, tokens/s", Sample(ours["prefill"], theirs["prefill"], arithmetic / PRODUCTS)
    yield f"{kind} peak memory, MiB", Sample(ours["memory"], theirs["memory"])
    if kind != "Q5_K_M":
        return
    late, early = complete(model, home, 2048), complete(model, home, 64)
    yield "Decode at position 2,048, against decree at 64, tokens/s", Sample(late["decode"], early["decode"])
    first, again = plan(model, home), plan(model, home)
    yield "`decree plan`, at most this to its first token, repeated against first, ms", Sample(again, first)


def main() -> None:
    rows: dict[str, list[Sample]] = defaultdict(list)
    for kind in sys.argv[3:]:
        if kind not in GIGABYTES:
            sys.exit(f"the types are {', '.join(GIGABYTES)}")
        for _ in range(ROUNDS):
            with tempfile.TemporaryDirectory() as home:
                for label, sample in measure(kind, home):
                    print(f"{label}: {sample}", file=sys.stderr)
                    rows[label].append(sample)
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    level = os.environ.get("DECREE_CPU") or "default"
    print(f"{cpu['model name']} (family {cpu['cpu family']}, model {cpu['model']}), {THREADS} threads, {level} level\n")
    print("| | decree | Against | Ratio | Range | Share of the ceiling |\n|---|---|---|---|---|---|")
    for label, samples in rows.items():
        ratios = sorted(s.ours / s.other for s in samples)
        share = f"{median(s.ours / s.ceiling for s in samples):.0%}" if samples[0].ceiling else ""
        ours, other = median(s.ours for s in samples), median(s.other for s in samples)
        print(f"| {label} | {ours:.1f} | {other:.1f} | {median(ratios):.3g} | {ratios[0]:.3g} to {ratios[-1]:.3g} | {share} |")


if __name__ == "__main__":
    main()
