"""The measurements of .ci/bench. Other work on the machine only ever slows a run, so each figure
is the best of three rounds. The range is that of the ratios within a round.

usage: bench.py CACHE BIN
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

ROUNDS, THREADS, WINDOW, PROMPT, REPLY = 5, 2, 4096, 512, 64
# What a token costs in the 1.5B shape: gigabytes read when decoding in Q5_K_M, and billions of multiply-adds in prefill.
GIGABYTES, PRODUCTS = 1.119, 1.31
CACHE, BIN = (Path(argument) for argument in sys.argv[1:3])
TWINS = {kind: CACHE / f"models/twin-{kind}.gguf" for kind in ("Q5_K_M", "Q4_K_M")}
REAL = CACHE / "models/SmolLM2-1.7B-Instruct-Q5_K_M.gguf"
DIGITS = "".join(map(str, range(PROMPT)))[:PROMPT]  # a token each
FREE = "Explain in detail how a compiler turns source code into machine code."
REQUEST = "Make `shellQuote` use double quotes on Windows, where cmd.exe does not know single ones"  # for decree's own code
PASSAGE = Path("testdata/llm/prose.txt").read_text()[:500]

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


def stats_of(result: Run) -> Figures:
    return {key: float(value) for key, value in re.findall(r"(\w+)=([\d.]+)", result.err.rpartition("stats:")[2])}


def plan() -> tuple[float, Figures]:
    """The seconds from a request to its file, with nothing in the prompt cache."""
    with tempfile.TemporaryDirectory() as home:
        project = Path(home, "project")
        (project / ".git").mkdir(parents=True)
        for file in [*Path().glob("*.go"), Path("go.mod")]:
            shutil.copy(file, project)
        options = ["--agent=embedded", "--model", REAL, "--threads", THREADS, "--ctx", WINDOW, "--seed=1", "--stats", "--yes"]
        began = time.monotonic()
        result = run(BIN / "decree", "plan", "spec", "-m", REQUEST, *options, cwd=str(project), HOME=home, XDG_CACHE_HOME=home)
        return time.monotonic() - began, stats_of(result)


def decree(model: Path, reply: int, *arguments: str, **env: str) -> tuple[Figures, str]:
    options = ["--model", model, "--threads", THREADS, "--ctx", WINDOW, "--temp", 0, "--max-tokens", reply, "--stats"]
    with tempfile.TemporaryDirectory() as home:
        result = run(BIN / "decree", "ai", *arguments, *options, cwd=home, HOME=home, XDG_CACHE_HOME=home, **env)
    stats = stats_of(result)
    if stats["cached"] or stats["generated"] != reply:
        sys.exit(f"not the work that was asked for: {stats}")
    return stats | {"memory": result.mebibytes}, result.out


def twin(kind: str, prompt: int, reply: int, **env: str) -> Figures:
    """Random weights soon repeat themselves, so guessing would flatter them."""
    stats, _ = decree(TWINS[kind], reply, "--raw", "-p", DIGITS[:prompt], DECREE_GUESS="0", **env)
    if stats["prompt"] != prompt:
        sys.exit(f"not the prompt that was asked for: {stats}")
    return stats


def tuned(model: Path, prompt: str, reply: int, *features: str) -> Figures:
    result = run("node", CACHE / "peer/peer.mjs", model, THREADS, WINDOW, prompt, reply, *features)
    figures: Figures = json.loads(result.out)
    return figures | {"memory": result.mebibytes}


def blas(model: Path) -> Figures:
    result = run(CACHE / "llama/bin/llama-bench", "-m", model, "-t", THREADS, "-p", PROMPT, "-n", 0, "-r", 1, "--no-warmup", "-o", "json")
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


def chat(text: str) -> str:
    system = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"
    return f"<|im_start|>system\n{system}<|im_end|>\n<|im_start|>user\n{text}<|im_end|>\n<|im_start|>assistant\n"


# conda-forge's build decodes at a fifth of the tuned one's speed, so it competes only at prefill.
PEER_PREFILL = {kind: Peer("prefill", partial(tuned, model, DIGITS, 1, "flash"), partial(blas, model)) for kind, model in TWINS.items()}
PEER_DECODE = Peer("decode", *(partial(tuned, TWINS["Q5_K_M"], DIGITS[:8], 24, *features) for features in ([], ["flash"])))
PEER_REAL_PREFILL = Peer("prefill", partial(tuned, REAL, DIGITS, 1, "flash"), partial(blas, REAL))
PEER_FREE = Peer("decode", *(partial(tuned, REAL, chat(FREE), REPLY, *features) for features in ([], ["flash"], ["flash", "guess"])))


def measure_shape() -> Iterator[tuple[str, Sample]]:
    bandwidth, arithmetic, vnni = map(float, run(BIN / "ceilings").out.split())
    for kind in TWINS:
        twin(kind, 1, 1)  # warms the page cache for everyone
        theirs, ours = PEER_PREFILL[kind]()["prefill"], twin(kind, PROMPT, 1)
        yield f"Prefill of {PROMPT} in {kind}, against llama.cpp, tokens/s", Sample(ours=ours["prefill"], other=theirs, ceiling=vnni / PRODUCTS)
        if kind == "Q5_K_M":
            memory, narrow = ours["memory"], twin(kind, PROMPT, 1, DECREE_CPU="avx2")
            yield "The same at `avx2`, tokens/s", Sample(ours=narrow["prefill"], other=theirs, ceiling=arithmetic / PRODUCTS)
    peer, ours = PEER_DECODE(), twin("Q5_K_M", 8, 24)
    yield "Writing with no guessing, against llama.cpp, tokens/s", Sample(ours=ours["decode"], other=peer["decode"], ceiling=bandwidth / GIGABYTES)
    yield "Peak memory, against llama.cpp, MiB", Sample(ours=memory, other=peer["memory"])
    out = run(BIN / "tests", "-test.run=^$", "-test.bench=LLMPass", "-test.benchtime=5x", DECREE_BENCH_MODEL=str(TWINS["Q5_K_M"])).out
    times = {int(tokens): float(ms) for ms, tokens in re.findall(r"([\d.]+) ms/(\d+)", out)}
    for tokens in (2, 4, 8):
        yield f"A pass of {tokens} tokens, against 1, ms", Sample(ours=times[tokens], other=times[1])


def measure_writing() -> Iterator[tuple[str, Sample]]:
    decree(REAL, 1, "-p", FREE)  # warms the page cache
    peer = PEER_FREE()
    free, text = decree(REAL, REPLY, "-p", FREE)
    plain, plain_text = decree(REAL, REPLY, "-p", FREE, DECREE_GUESS="0")
    copying, copy = decree(REAL, REPLY, "-p", f"Repeat this text exactly:\n\n{PASSAGE}")
    if text != plain_text:
        sys.exit(f"guessing changed the text: {text!r}, not {plain_text!r}")
    if " ".join(copy.split())[-100:] not in " ".join(PASSAGE.split()):
        sys.exit(f"the model did not repeat the text: {copy!r}")
    yield "1.7B: free text, against llama.cpp, tokens/s", Sample(ours=free["decode"], other=peer["decode"])
    yield "1.7B: free text, against no guessing, tokens/s", Sample(ours=free["decode"], other=plain["decode"])
    yield "1.7B: text that repeats the prompt, against free text, tokens/s", Sample(ours=copying["decode"], other=free["decode"])
    reading, (seconds, stats) = PEER_REAL_PREFILL()["prefill"], plan()
    theirs = (stats["prompt"] - stats["cached"]) / reading + stats["generated"] / peer["decode"]
    yield "1.7B: request to written spec, against llama.cpp on the same tokens, specs/min", Sample(ours=60 / seconds, other=60 / theirs)


def main() -> None:
    rows: dict[str, list[Sample]] = defaultdict(list)
    loads: list[float] = []
    for _ in range(ROUNDS):
        for measure in (measure_shape, measure_writing):
            for label, sample in measure():
                print(f"{label}: {sample}", file=sys.stderr)
                rows[label].append(sample)
            loads.append(os.getloadavg()[0])
    cpu = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    level = os.environ.get("DECREE_CPU") or "default"
    print(f"{cpu['model name']} (family {cpu['cpu family']}, model {cpu['model']}), {THREADS} threads, {level} level, load {min(loads):.1f} to {max(loads):.1f}\n")
    print("| | decree | Against | Ratio | Range | Share of the ceiling |\n|---|---|---|---|---|---|")
    for label, samples in rows.items():
        ratios = sorted(s.ours / s.other for s in samples)
        best = max if label.endswith(("/s", "/min")) else min
        ours, other, ceiling = best(s.ours for s in samples), best(s.other for s in samples), max(s.ceiling for s in samples)
        share = f"{ours / ceiling:.0%}" if ceiling else ""
        print(f"| {label} | {ours:.1f} | {other:.1f} | {ours / other:.2f} | {ratios[0]:.2f} to {ratios[-1]:.2f} | {share} |")


if __name__ == "__main__":
    main()
