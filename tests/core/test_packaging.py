import json
import os
import shutil
import site
import subprocess
import sys
import zipfile

import pytest

from tests.support.tools import ROOT

pytestmark = pytest.mark.slow


def sh(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, text=True, stdout=subprocess.PIPE, **options).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_outside_the_checkout(tmp_path, source):
    tracked = sh("git", "ls-files", cwd=ROOT).splitlines()
    for name in tracked:
        (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "source" / name, follow_symlinks=False)
    pip = (sys.executable, "-m", "uv", "pip", "install", "--quiet", "--no-deps", "--python", "env/bin/python")
    sh(sys.executable, "-m", "venv", "--without-pip", "env")
    if source == "wheel":
        sh(sys.executable, "-m", "uv", "build", "--quiet", "--out-dir", "dist", "source")
        (wheel,) = tmp_path.glob("dist/*.whl")
        packed = zipfile.ZipFile(wheel).namelist()
        assert {name.split("/")[0] for name in packed if "dist-info" not in name} == {"evalcore"}
        assert {name for name in tracked if name.startswith("evalcore/") and (ROOT / name).is_file()} <= set(packed)
        sh(*pip, wheel)
    else:
        author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        for step in (("init", "-q"), ("add", "."), (*author, "commit", "-qm", "test")):
            sh("git", *step, cwd="source")
        sh(*pip, f"git+file://{tmp_path}/source")
    shutil.rmtree("source")
    # Dependencies are borrowed from this environment, whose own editable evalcore a path entry does not bring along.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(
        "\n".join(site.getsitepackages() + [p for p in sys.path if "site-packages" in p])
    )
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    sh("env/bin/evalcore", "demo", *(["--engine", "inline"] if source == "git" else []), env=environment)

    assert str(packages) in sh("env/bin/python", "-c", "import evalcore.flows as f; print(f.__file__)", env=environment)
    summaries = json.loads(sh("env/bin/evalcore", "runs", "--json", env=environment))
    assert {(summary["status"], summary["errors"]) for summary in summaries} == {("completed", 0)}
    assert any(summary["failed"] for summary in summaries)
