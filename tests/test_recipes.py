import re
import runpy
import subprocess
import sys

from benchmarks.common import ROOT


def recipe(name):
    return runpy.run_path(ROOT / "examples" / f"{name}.py")["main"]


def test_the_torch_loop_learns(demo_path, capsys):
    recipe("torch_loop")(demo_path)
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", capsys.readouterr().out)]
    assert len(losses) == 5 and losses[-1] < losses[0]


def test_the_hugging_face_trainer_trains_and_evaluates(demo_path, tmp_path, capsys):
    recipe("hf_trainer")(demo_path, str(tmp_path))
    assert re.search(r"dev accuracy (0.000|0.333|0.667|1.000)", capsys.readouterr().out)


def test_pandas_polars_and_duckdb_read_the_same_links(demo, demo_path):
    script = ROOT / "examples" / "without_relgrid.py"
    code = "import runpy, sys; sys.modules['relgrid'] = None; "
    code += f"runpy.run_path({str(script)!r}, None, '__main__')"
    lines = subprocess.check_output([sys.executable, "-c", code, demo_path], text=True).splitlines()
    link = min(demo["dev"][0].links, key=lambda link: link.sentence)
    value = demo.vectors[demo.vector_ids.searchsorted(link.vector_id), 0]
    expected = (
        f"{demo.manifest['splits']['dev']['links']} links; dev-0: {link.sentence}, {value:.5f}"
    )
    assert [line.split(": ", 1)[1] for line in lines] == [expected] * 3
