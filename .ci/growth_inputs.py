"""Made-up projects and texts of any size, for growth.py. A seed gives the same bytes."""

import itertools
import json
import random
import subprocess
from collections.abc import Iterable
from pathlib import Path

GIT_ENVIRONMENT = {"PATH": "/usr/bin:/bin", "GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}


def git(root: Path, *arguments: str, stdin: str = "") -> str:
    return subprocess.run(["git", *arguments], cwd=root, env=GIT_ENVIRONMENT, input=stdin, text=True, check=True, capture_output=True).stdout


def items(lines: Iterable[str]) -> str:
    return "".join(f"- {line}\n" for line in lines)


class Writer:
    """Its words follow Zipf's law, so that a longer text also has more different ones."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
        self.vocabulary = ["".join(self.random.choices(syllables, k=self.random.randint(2, 4))) for _ in range(20_000)]
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, len(self.vocabulary) + 1)))

    def words(self, count: int) -> list[str]:
        return self.random.choices(self.vocabulary, cum_weights=self.weights, k=count)

    def name(self) -> str:
        return "".join(word.title() for word in self.words(3))

    def sentence(self) -> str:
        return f"The {' '.join(self.words(3))} must {' '.join(self.words(4))} in `{self.name()}`."

    def sentences(self, count: int) -> list[str]:
        return [self.sentence() for _ in range(count)]

    def chinese(self, sentences: int) -> str:
        return "".join("".join(chr(0x4E00 + self.random.randrange(3000)) for _ in range(20)) + "。" for _ in range(sentences))

    def issue(self, sentences: int) -> str:
        section = "## {}\n\n{}\n\n- {}\n  - {}\n\n```\n{}\n```\n\n> {}\n\n"
        return "# Rework the store\n\n" + "".join(section.format(self.name(), *self.sentences(5)) for _ in range(sentences // 5))

    def code(self, functions: int) -> str:
        function = "\n// {}\nfunc {}({} string) error {{\n\treturn {}({})\n}}\n"
        return "package part\n" + "".join(function.format(self.sentence(), self.name(), *self.words(3)) for _ in range(functions))

    def spec(self, requirements: int, files: Iterable[str], front: str = "", tests: Iterable[str] = ()) -> str:
        criteria = [f"{self.sentence()} (test: `{test}`)" for test in tests] or self.sentences(2)
        return (f"---\nroutine: develop\n{front}---\n# Add {' '.join(self.words(4))}\n\n## Overview\n\n{self.sentence()}\n\n"
                f"## Requirements\n\n{items(self.sentences(requirements))}\n## Files to Change\n\n{items(f'`{file}`' for file in files)}\n"
                f"## Acceptance Criteria\n\n{items(criteria)}")

    def progress(self, tasks: int) -> str:
        phases = (f"### Phase {n + 1}: {self.name()}\n\n{items('[ ] ' + task for task in self.sentences(5))}\n" for n in range(tasks // 5))
        return "# Progress: Store\n\n## Status\n\nIn Progress\n\n## Tasks\n\n" + "".join(phases)

    def conversation(self, messages: int) -> str:
        history = "".join(f"  - role: {('user', 'assistant')[n % 2]}\n    content: {json.dumps(' '.join(self.sentences(3)))}\n" for n in range(messages))
        return f'id: "20260101000000"\ncreated: "2026-01-01T00:00:00Z"\nupdated: "2026-01-01T00:00:00Z"\nhistory:\n{history}'


def spec_path(number: int) -> str:
    return f"specs/{number:05}-change-{number}.spec.md"


class Project:
    """A repository with five files for two specs, and a commit for each spec. The first half of the specs is done."""

    def __init__(self, root: Path, specs: int) -> None:
        self.root, self.specs, self.writer = root, specs, Writer(seed=specs)
        self.next = specs // 2 + 1  # the first pending spec, which lists a tenth of the files
        writer, choose = self.writer, self.writer.random.sample
        self.files = [f"src/part{n // 20}/{'_'.join(writer.words(2))}{n}.go" for n in range(specs * 5 // 2)]
        self.listed = choose(self.files, len(self.files) // 10)
        self.tests = [f"Test{writer.name()}{n}" for n in range(len(self.listed))]
        commits = [{"go.mod": "module example.com/store\n"} | {file: writer.code(8) for file in self.files}]
        for number in range(1, specs + 1):
            front, files = f"depends_on: [{number - 1}]\n" if number > 1 else "", choose(self.files, 3)
            if number < self.next:
                commits.append({spec_path(number): writer.spec(8, files, front + "status: done\n")} | {file: writer.code(8) for file in files})
            elif number == self.next:
                commits.append({spec_path(number): writer.spec(8, self.listed, front, self.tests)})
            else:
                commits.append({spec_path(number): writer.spec(8, files, front)})
        root.mkdir(parents=True)
        git(root, "init", "-q", "-b", "main")
        git(root, "fast-import", "--quiet", stdin="".join(self.commit("main", n, files) for n, files in enumerate(commits)))
        git(root, "repack", "-qadf")  # as a clone is packed
        self.reset()

    def commit(self, branch: str, age: int, files: dict[str, str]) -> str:
        def data(text: str) -> str:
            return f"data {len(text.encode())}\n{text}\n"

        changes = "".join(f"M 644 inline {name}\n{data(text)}" for name, text in files.items())
        return f"commit refs/heads/{branch}\ncommitter a <a@example.com> {1_700_000_000 + 3600 * age} +0000\n{data(self.writer.sentence())}{changes}\n"

    def reset(self) -> None:
        git(self.root, "reset", "-q", "--hard")
        git(self.root, "clean", "-qfdx")

    def write(self, name: str, text: str) -> str:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return name

    def build_next_spec(self, is_marked_done: bool = False, left_out: int = 0) -> None:
        """Changes the files that the spec lists, and adds its tests. It departs from the list in left_out files, each way."""
        listed = set(self.listed)
        unlisted = [file for file in self.files if file not in listed]
        for file in self.listed[left_out:] + unlisted[:left_out]:
            self.write(file, (self.root / file).read_text() + "\nvar changed = true\n")
        for n, test in enumerate(self.tests):
            self.write(f"src/tests/new{n}_test.go", f"package part\n\nfunc {test}(t *testing.T) {{}}\n")
        if is_marked_done:
            self.write(spec_path(self.next), (self.root / spec_path(self.next)).read_text().replace("routine:", "status: done\nroutine:", 1))

    def report(self) -> str:
        names = self.tests + [f"TestOld{n}" for n in range(9 * len(self.tests))]
        return "<testsuite>\n" + "".join(f'<testcase classname="part" name="{name}"/>\n' for name in names) + "</testsuite>\n"
