"""Count what the embedded model gets right. Run it through .ci/evaluate.

usage: evaluate.py DECREE CLONES MODEL OUTPUT [tuning|held-out|CASE...]
"""

import difflib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
SHARED = HERE.parent.parent / "shared" / "map"
Counts = dict[str, float]

NEW_PROJECTS = [
    "Add a --verbose flag to the CLI that prints each HTTP request",
    "Add a deleted_at column to the users table and hide soft-deleted users from all queries",
    "Rate limit the public API to 100 requests a minute for each API key, answering 429",
    "Store notes in SQLite, in a file called jot.db. Searching with `jot find WORD` ignores case.",
    "Replace the log package with log/slog and emit JSON logs",
    "Cache avatar thumbnails of 128 pixels on disk for 24 hours, so the profile page loads faster",
    "Export invoices as CSV with `billing export --month 2026-01`, one row for each line item",
    "Lock an account for 15 minutes after 5 failed logins, and email its owner",
    "Serve GET /healthz on port 8081. It answers 503 while the database is unreachable.",
]
TUNED_NEW_PROJECTS = 6
NAME = re.compile(r"--\w[\w-]*|\b\w+(?:[_./]\w+)+\b|\b[A-Za-z]*[a-z][A-Z]\w*")
VALUE = re.compile(r"\b\d+\b|\b[A-Z]{2,}\w*")


@dataclass
class Case:
    name: str
    request: str
    held_out: bool
    repo: str = ""
    commit: str = ""
    file: str = ""
    # For a revision: patterns that the result must have, must lack, and that a line which it changes must match.
    has: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    touches: str = "$^"


def all_cases() -> list[Case]:
    """Requests are taken at even steps through the shared sets."""
    cases = []
    for kind, first, step, held_out in (("commit", 2, 6, False), ("issue", 2, 34, False), ("commit", 5, 12, True), ("issue", 19, 34, True)):
        for line in (SHARED / f"{kind}s.jsonl").read_text().splitlines()[first::step]:
            c = json.loads(line)
            cases.append(Case(f"{kind}{len(cases)}", c["request"], held_out, c["repo"], c["commit"], c["file"]))
    cases += [Case(f"empty{n}", request, n >= TUNED_NEW_PROJECTS) for n, request in enumerate(NEW_PROJECTS)]
    revisions = (HERE / "revisions.jsonl").read_text().splitlines()
    return cases + [Case(name=f"revision{n}", **json.loads(line)) for n, line in enumerate(revisions)]


def prepare(case: Case, clones: Path, tree: Path) -> None:
    (tree / ".git").mkdir(parents=True)
    if case.repo:
        clone = clones / case.repo.replace("/", "+")
        clone = clone / "repo" if (clone / "repo").is_dir() else clone
        subprocess.run(["git", "--git-dir", clone, "--work-tree", tree, "read-tree", "--reset", "-u", case.commit],
                       env={"GIT_INDEX_FILE": f"{tree}.index", "PATH": "/usr/bin:/bin"}, cwd=tree, check=False, capture_output=True)
        if not (tree / case.file).exists():  # a clone may lack its largest files, which git reports
            sys.exit(f"cannot check out {case.repo} at {case.commit}")
    if case.name.startswith("revision"):
        (tree / "specs").mkdir()
        (tree / "specs/01-a.spec.md").write_text((HERE / "revisions.md").read_text())


def is_in_code(word: str, tree: Path) -> bool:
    found = subprocess.run(["grep", "-rqiF", "--exclude-dir=specs", "--exclude-dir=.decree", "--", word, tree], check=False)
    return found.returncode == 0 or (tree / word).exists() or any(tree.rglob(word))


def count_spec(case: Case, spec: str, tree: Path) -> Counts:
    def words(text: str) -> set[str]:
        return set(re.findall(r"\w+", text.lower()))

    lines = [line for line in spec.split("---\n", 2)[2].splitlines() if line]
    title = words(lines[0])
    new = re.findall(r"`([^`]+)` \(new\)", spec)
    prose = re.sub(r"`([^`]+)`", lambda code: "" if code[1] in new or os.path.exists(tree / code[1]) else code[0], spec)
    names = {name for name in NAME.findall(prose) if name.lower() not in (case.request + " e.g i.e and/or " + " ".join(new)).lower()}
    invented = [name for name in names if not all(is_in_code(part, tree) for part in ([name] if "/" in name else name.split(".")))]
    items = [frozenset(words(line)) for line in lines if not line.startswith(("#", ">"))]
    counts = {
        "title from the request": len(title & words(case.request)) >= 0.8 * len(title) > 0,
        "names and values kept": all(name.lower() in spec.lower() for name in NAME.findall(case.request) + VALUE.findall(case.request)),
        "invented identifiers": len(invented),
        "repeated or empty lines": len(items) - len(set(items)) + sum(len(item) < 2 for item in items),
    }
    if case.file:
        listed = re.findall(r"^- `([^`]+)`(?: \(new\))?:", spec, re.MULTILINE)
        counts |= {"changed file named": case.file in listed, "changed file named first": listed[:1] == [case.file], "files named": len(listed)}
    return counts


def count_revision(case: Case, spec: str) -> Counts:
    changes = list(difflib.ndiff((HERE / "revisions.md").read_text().splitlines(), spec.splitlines()))
    removed = [line[2:] for line in changes if line.startswith("- ") and line[2:]]
    added = [line[2:] for line in changes if line.startswith("+ ") and line[2:]]
    obeyed = all(re.search(p, spec, re.MULTILINE) for p in case.has) and not any(re.search(p, spec, re.MULTILINE) for p in case.lacks)
    rest_kept = all(re.search(case.touches, line) for line in removed) and len(added) <= len(removed) + len(case.has) + 1
    return {"revision obeyed, rest untouched": obeyed and rest_kept}


def run(case: Case, decree: str, clones: Path, model: str, output: Path) -> Counts:
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        prepare(case, clones, tree)
        revises = case.name.startswith("revision")
        before = set(tree.glob("specs/*"))
        # The prompt cache lasts from case to case, as it does for a user.
        environment = {"HOME": scratch, "XDG_CACHE_HOME": str(output / "cache")}
        command = [decree, "plan", "spec", "--agent=embedded", "--model", model, "--yes", "--seed=1", "--stats", "-m", case.request]
        began = time.monotonic()
        done = subprocess.run(command + ["--revise=1", "--force"] * revises, cwd=tree, env=environment, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, check=False)
        seconds = time.monotonic() - began
        spec = "".join(file.read_text() for file in sorted(before if revises else set(tree.glob("specs/*")) - before))
        (output / f"{case.name}.md").write_text(f"{case.request}\n\n{case.repo} {case.commit} {case.file}\n\n{spec}\n{done.stderr}")
        if revises:
            return count_revision(case, spec) | {"seconds to a revision": seconds}
        if done.returncode or not spec:
            return {"written": False}
        checked = subprocess.run([decree, "check", "--paths"], cwd=tree, env=environment, capture_output=True, check=False)
        return {"written": True, "passes check --paths": checked.returncode == 0, "seconds to the file": seconds} | count_spec(case, spec, tree)


def main(decree: str, clones: str, model: str, output: str, *chosen: str) -> None:
    Path(output).mkdir(parents=True, exist_ok=True)
    totals: dict[str, list[float]] = {}
    for case in all_cases():
        if chosen and case.name not in chosen and ("held-out" if case.held_out else "tuning") not in chosen:
            continue
        counts = run(case, decree, Path(clones).resolve(), model, Path(output))
        print(case.name, json.dumps({name: value if isinstance(value, bool) else round(value) for name, value in counts.items()}), flush=True)
        for name, value in counts.items():
            totals.setdefault(name, []).append(value)
    for name, values in totals.items():
        if isinstance(values[0], bool):
            print(f"{name:32} {sum(values)} of {len(values)}")
        elif name.startswith("seconds"):
            print(f"{name:32} {statistics.median(values):.0f} (median)")
        else:
            print(f"{name:32} {statistics.mean(values):.1f} a spec")
    print(f"The specs are in {output}")


if __name__ == "__main__":
    main(*sys.argv[1:])
