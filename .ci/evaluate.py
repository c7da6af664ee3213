"""Count what the embedded model gets right. Run it through .ci/evaluate.

usage: evaluate.py DECREE CLONES MODEL OUTPUT [tuning|held-out] [change|revision|CASE...]

Whether a line is true cannot be counted. Each result is kept in OUTPUT, to be read beside the real commit.
"""

import difflib
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
SPEC = "specs/01-a.spec.md"
Counts = dict[str, float]


@dataclass
class Case:
    name: str
    request: str
    held_out: bool
    repo: str = ""
    commit: str = ""  # the real change, which is planned at its parent
    question: str = ""
    # A revision's spec is a file in specs/, or OWNER/NAME@COMMIT:PATH.
    spec: str = ""
    # Patterns that the result must have, must lack, and that a line which it changes must match.
    has: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    touches: str = "$^"


def all_cases() -> list[Case]:
    cases: list[Case] = []
    for n, line in enumerate((HERE / "changes.jsonl").read_text().splitlines()):
        cases.append(Case(name=f"change{n}", **json.loads(line)))
    revisions = (HERE / "revisions.jsonl").read_text().splitlines()
    return cases + [Case(name=f"revision{n}", **json.loads(line)) for n, line in enumerate(revisions)]


def git_directory(clones: Path, repo: str) -> Path:
    clone = clones / repo.replace("/", "+")
    return clone / "repo" if (clone / "repo").is_dir() else clone


def check_out(case: Case, clones: Path, tree: Path) -> None:
    """The tree has its history, and nothing later."""
    subprocess.run(["git", "init", "-q", tree], check=True)
    if not case.repo:
        return
    (tree / ".git/objects/info/alternates").write_text(f"{git_directory(clones, case.repo) / 'objects'}\n")
    subprocess.run(["git", "update-ref", "--no-deref", "HEAD", case.commit + "^"], cwd=tree, check=True)
    # A clone may lack its largest files, which git reports.
    subprocess.run(["git", "read-tree", "--reset", "-u", "HEAD"], cwd=tree, check=False, capture_output=True)


def spec_to_revise(case: Case, clones: Path) -> str:
    repo, _, place = case.spec.partition("@")
    if not place:
        return (HERE / "specs" / case.spec).read_text()
    text = subprocess.check_output(["git", "--git-dir", git_directory(clones, repo), "show", place], text=True)
    return text.replace("\nstatus: Done\n", "\nstatus: Finished\n")  # decree revises no spec that is done


def count_revision(case: Case, before: str, after: str) -> Counts:
    def found(pattern: str, text: str = after) -> bool:
        return bool(re.search(pattern, text, re.MULTILINE | re.IGNORECASE))

    lost = [line[2:] for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line[0] == "-" and line[2:].strip()]
    return {"obeyed": all(map(found, case.has)) and not any(map(found, case.lacks)),
            "damaged": not all(found(case.touches, line) for line in lost)}


def run(case: Case, decree: str, clones: Path, agent: list[str], output: Path) -> Counts:
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        check_out(case, clones, tree)
        command = [decree, "plan", "spec", *agent, "--seed=1", "--stats", "-m", case.request]
        environment = {"HOME": scratch, "PATH": "/usr/bin:/bin"}
        old = spec_to_revise(case, clones) if case.spec else ""
        if case.spec:
            (tree / "specs").mkdir()
            (tree / SPEC).write_text(old)
            command += ["--revise=1", "--yes", "--force"]
        began = time.monotonic()
        done = subprocess.run(command, cwd=tree, env=environment, input="" if case.spec else f"{case.question}\n/write\n\n\n\ny\n",
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        seconds = time.monotonic() - began
        (output / f"{case.name}.md").write_text(f"{case.request}\n{case.question}\n{case.spec or case.commit}\n\n{done.stdout}")
        if case.spec:
            return count_revision(case, old, (tree / SPEC).read_text()) | {"seconds to a revision": seconds}
        return {"written": done.returncode == 0, "proposals": done.stdout.count("proposed by the model"), "seconds to a spec": seconds}


def main(decree: str, clones: str, model: str, output: str, *chosen: str) -> None:
    Path(output).mkdir(parents=True, exist_ok=True)
    sets, names = set(chosen) & {"tuning", "held-out"}, set(chosen) - {"tuning", "held-out"}
    totals: dict[str, list[float]] = {}
    for case in all_cases():
        if sets and ("held-out" if case.held_out else "tuning") not in sets or names and not names & {case.name, case.name.rstrip("0123456789")}:
            continue
        counts = run(case, decree, Path(clones).resolve(), ["--agent=embedded", "--model", model], Path(output))
        print(case.name, json.dumps({name: value if isinstance(value, bool) else round(value, 1) for name, value in counts.items()}), flush=True)
        for name, value in counts.items():
            totals.setdefault(name, []).append(value)
    for name, values in totals.items():
        if isinstance(values[0], bool):
            print(f"{name:36} {sum(values)} of {len(values)}")
        elif name.startswith("seconds"):
            print(f"{name:36} {statistics.median(values):.1f} (median)")
        else:
            print(f"{name:36} {statistics.mean(values):.2f} a spec")
    print(f"The results are in {output}")


if __name__ == "__main__":
    main(*sys.argv[1:])
