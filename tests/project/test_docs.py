import re
import runpy
import shlex
import subprocess

import pytest

from relgrid_cli.app import app
from tests.helpers.corpus import MINI
from tests.helpers.places import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_settings_page_is_current():
    page = runpy.run_path(str(ROOT / "docs" / "settings.py"))["page"]()
    assert (ROOT / "docs" / "settings.md").read_text() == page, "Run `make docs`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        if line.startswith("relgrid "):
            app.parse_args(shlex.split(line, comments=True)[1:], exit_on_error=False)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


@pytest.mark.slow
def test_getting_started_runs_as_written(tmp_path, monkeypatch, capsys):
    page = ROOT / "docs" / "getting-started.md"
    monkeypatch.chdir(tmp_path)
    files, *commands = blocks(page, "sh")
    subprocess.check_call(["bash", "-ec", files])
    for line in "".join(commands).replace("--epochs", f"--backbone {MINI} --epochs").splitlines():
        app(shlex.split(line)[1:], exit_on_error=False)
    exec(blocks(page, "python")[0], {})
    printed = capsys.readouterr().out
    for expected in ("aspirin treats headache", "Accuracy on dev", "(3, 4, 384)"):
        assert expected in printed


@pytest.mark.slow
def test_the_readmes_main_job_runs_and_its_python_opens_that_bundle(tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    app(shlex.split(blocks(PAGES[0], "sh")[0].splitlines()[-1])[1:], exit_on_error=False)
    exec(blocks(PAGES[0], "python")[0], {})
    assert "Italy is part of Europe" in capsys.readouterr().out
