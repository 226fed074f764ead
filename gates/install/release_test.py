"""The manual's ways to install, from a clone of a git URL. It builds everything again, and pip needs its index."""

import re
import shutil
import sys

import pytest
from user import ROOT, adopt, sh


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """A repository of this tree as it is now, committed or not."""
    origin = tmp_path_factory.mktemp("origin")
    sh(
        """git -C "$ROOT" ls-files -z --cached --others --exclude-standard |
             tar -C "$ROOT" -c --null --ignore-failed-read -T - | tar -x
           git init -q; git add -A; git commit -qm release""",
        origin,
    )
    return origin.as_uri()


def test_the_harness_installs_from_a_clone(url, tmp_path):
    script = f"""git clone -q {url} clone; cd clone; cmake --workflow --preset harness
        cmake --install build-harness --prefix ../prefix; cd ..; rm -rf clone"""
    sh(script, tmp_path)
    adopt(tmp_path / "prefix/bin", tmp_path)


def test_the_packages_hold_code_for_every_supported_card(url, tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("there is no CUDA toolkit")
    script = f"""git clone -q {url} clone; cd clone; cmake --workflow --preset package
        dpkg-deb -x build-package/assay_*.deb ..; ls build-package/assay-*.tar.gz; cd ..; rm -rf clone"""
    sh(script, tmp_path)
    noted = re.findall(rb"-arch sm_(\d+)", (tmp_path / "usr/bin/assay-model").read_bytes())  # By ptxas, in each cubin.
    assert set(map(int, noted)) == {86, 90, 120, 121}
    adopt(tmp_path / "usr/bin", tmp_path)


@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_the_report_installs_with_pip(source, url, tmp_path):
    install = {
        "wheel": f"git clone -q {url} clone; pip wheel --no-deps clone/tools/report; rm -rf clone; pip install *.whl",
        "git URL": f"pip install 'git+{url}#subdirectory=tools/report'",
    }
    sh(f"{sys.executable} -m venv venv; {install[source]}", tmp_path, tmp_path / "venv/bin")
    (schemas,) = tmp_path.glob("venv/lib/*/site-packages/assay_report/schemas")
    assert {file.name: file.read_bytes() for file in schemas.iterdir()} == {
        file.name: file.read_bytes() for file in (ROOT / "records/schemas").iterdir()
    }
    script = """"$BUILD/bin/assay" run --runner plain --pass-line ok --out r.jsonl -- echo ok
        echo '{"kind":"own","version":1,"arm":"a","gb_per_s":2,"samples_ms":[1,2]}' | tee 1.jsonl >2.jsonl
        assay-report ?.jsonl --out page.html; cat page.html"""
    page = sh(script, tmp_path, tmp_path / "venv/bin")
    assert "<title>pass" in page
    assert page.count("<img") == 2
