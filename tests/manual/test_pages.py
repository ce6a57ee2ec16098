"""The README and the pages under docs/ are true: their examples run, and their links lead somewhere.

A page's blocks run in order, in one namespace and one empty folder. A `text` block straight after a block of
code is what that code prints. Of a shell block, the `sapwood` commands are run.
"""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from sapwood.cli.commands import command

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)


def run_python(code, name, namespace):
    if code.startswith(">>>"):
        example = doctest.DocTestParser().get_doctest(code, namespace, name, None, 0)
        report = []
        assert (
            not doctest.DocTestRunner(verbose=False).run(example, out=report.append, clear_globs=False).failed
        ), "".join(report)
        namespace.update(example.globs)
    else:
        exec(compile(code, name, "exec"), namespace)


def run_shell(code, name, namespace):
    for line in re.split(r"\n|&&", code.replace("\\\n", "")):
        words = shlex.split(line, comments=True)
        if words[:1] == ["sapwood"]:
            with pytest.raises(SystemExit) as stop:
                command(words[1:], prog_name="sapwood")
            assert stop.value.code == 0, f"{name}: {line}"


RUNNERS = {"python": run_python, "sh": run_shell}


def examples(page):
    text = page.read_text(encoding="utf-8")
    return [
        (f"{page.name}, line {len(text[: block.start()].splitlines()) + 1}", *block.groups())
        for block in BLOCK.finditer(text)
        if block[1] == "python"
        or (block[1] == "sh" and re.search(r"(^|&& )sapwood ", block[2], re.MULTILINE))
    ]


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """The file and the heading that each relative link names."""
    targets = [target.partition("#") for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))]
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in targets]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run_and_print_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for name, language, code, shown in examples(page):
        if "import onnxruntime" in code:
            pytest.importorskip("onnxruntime")
        RUNNERS[language](code, name, namespace)
        printed = capsys.readouterr().out
        assert shown is None or printed.rstrip() == shown.rstrip(), name


def test_the_readme_example_needs_no_data_frame_library(tmp_path):
    (code,) = [code for _, language, code, _ in examples(PAGES[0]) if language == "python"]
    hide = "import sys; sys.modules.update(dict.fromkeys(['pandas', 'polars', 'pyarrow', 'dask']))\n"
    ran = subprocess.run([sys.executable, "-c", hide + code], cwd=tmp_path, capture_output=True, text=True)
    assert "The model agrees with the reference" in ran.stdout, ran.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        (file.name, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {file for file, _ in links(PAGES[0])}
