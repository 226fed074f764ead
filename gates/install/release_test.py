"""The manual's ways to install, from a clone of a git URL. It builds everything again, and pip needs its index."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from user import ROOT, adopt, sh

TOOLCHAIN = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "assay/portable")
OLD_GLIBC = TOOLCHAIN / "x86_64-conda-linux-gnu/sysroot/lib64"
PYTEST_PROJECT = """mkdir project; cd project; git init -q; touch pytest.ini
    echo 'def test_sum(): assert 1 + 1 == 2' >test_sum.py
    assay init; assay run --out ../results.jsonl; assay evidence >../body.md
    git add pytest.ini test_sum.py assay.toml; git commit -qm adopt; assay verify ../body.md"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """A repository of this tree as it is now, committed or not."""
    origin = tmp_path_factory.mktemp("origin")
    sh('git init -q; git --work-tree="$ROOT" add -A; git commit -qm release', origin)
    return origin.as_uri()


@pytest.fixture(scope="module")
def dist(url, tmp_path_factory):
    """The portable wheel and tarball. Nothing is left of the clone that built them."""
    folder = tmp_path_factory.mktemp("portable")
    sh(f"git clone -q {url} clone; clone/ci/package; mv clone/dist/* .; rm -rf clone", folder)
    return folder


@pytest.fixture(scope="module")
def unpacked(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tar ball")
    sh(f"tar -xf {dist}/assay-*.tar.gz --strip-components=1", folder)
    return folder


def verify_a_pytest_project(programs, folder):
    """With git, bash and `programs` alone on the PATH, so with no compiler."""
    bare = folder / "bare"
    bare.mkdir()
    for name in ("git", "bash", "mkdir", "touch"):
        (bare / name).symlink_to(shutil.which(name))
    assert "fresh" in sh(f"PATH={programs}:{bare}; {PYTEST_PROJECT}", folder)
    assert (programs / "assay").read_bytes().startswith(b"\x7fELF")  # A wrapper would add Python's start to each call.
    assert "<title>pass" in sh("assay-report results.jsonl; cat report.html", folder, programs)


def test_the_wheel_verifies_a_pytest_project(dist, tmp_path):
    (wheel,) = dist.glob("*-py3-none-manylinux_2_28_x86_64.whl")
    sh(f"{sys.executable} -m venv venv; venv/bin/pip install {wheel} pytest", tmp_path)
    verify_a_pytest_project(tmp_path / "venv/bin", tmp_path)


def test_pip_builds_the_harness_from_a_git_url(url, tmp_path):
    sh(f"{sys.executable} -m venv venv; venv/bin/pip install git+{url} pytest", tmp_path)
    verify_a_pytest_project(tmp_path / "venv/bin", tmp_path)


@pytest.mark.parametrize("install", ["pipx install", "uv tool install"])
def test_the_wheel_installs_as_a_tool(install, dist, tmp_path):
    script = f"""{sys.executable} -m venv venv; pip install {install.split()[0]}
        export PIPX_HOME=$PWD/tools PIPX_BIN_DIR=$PWD/bin PIPX_MAN_DIR=$PWD/man
        export UV_TOOL_DIR=$PWD/tools UV_TOOL_BIN_DIR=$PWD/bin
        {install} --python {sys.executable} {dist}/*.whl; bin/assay doctor"""
    said = sh(script, tmp_path, tmp_path / "venv/bin")
    assert re.findall(r"^works +(libclang|report)", said, re.MULTILINE) == ["libclang", "report"]
    adopt(tmp_path / "bin", tmp_path)


def test_the_portable_programs_need_only_glibc_2_28(unpacked):
    for program in ("assay", "assay-mutgen"):
        start = f"{OLD_GLIBC}/ld-2.28.so --inhibit-cache --library-path {OLD_GLIBC}"
        assert "Example:" in sh(f"LD_BIND_NOW=1 {start} bin/{program} --help", unpacked)
        loaded = re.findall(r"(\S+)\.so\S* => (.+) \(", sh(f"ldd bin/{program}", unpacked))
        outside = {name for name, path in loaded if not path.startswith(str(unpacked))}
        assert outside <= {"libc", "libm", "libdl", "libpthread", "librt"}


def test_the_portable_card_library_watches_and_needs_only_glibc_2_28(unpacked, tmp_path):
    (tmp_path / "nvidia-smi").write_text(
        "#!/bin/sh\n[ $1 != ${1#--query-gpu} ] && echo '0, GPU-a, H100, 580, 9.0, 81559'; :\n"
    )
    (tmp_path / "nvidia-smi").chmod(0o755)
    script = """ln -s "$BUILD/samples/libstand_in_driver.so" libcuda.so.1
        unset CUDA_VISIBLE_DEVICES
        PATH=$PWD:$PATH LD_LIBRARY_PATH=$PWD assay run --gpus 1 --runner plain --pass-line ^ok -- \\
          sh -c 'cp ${LD_LIBRARY_PATH%%:*}/libcuda.so.1 library; "$BUILD/samples/sample_cuda" launch=k'
        readelf --dynamic --version-info library"""
    said = sh(script, tmp_path, unpacked / "bin")
    assert "1 launch" in said
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", said))) <= 28
    assert "libstdc++" not in said


def test_the_portable_tarball_ignores_the_hosts_libraries(unpacked, tmp_path):
    (tmp_path / "libstdc++.so.6").write_text("not a library")
    assert sh(f"LD_LIBRARY_PATH=$PWD '{unpacked}/bin/assay' --version", tmp_path).startswith("assay ")
    adopt(unpacked / "bin", tmp_path)
    page = sh(f"{sys.executable} '{unpacked}/bin/assay-report' results.jsonl; cat report.html", tmp_path)
    assert "<title>pass" in page


def test_the_portable_assay_sends_itself_to_another_host(unpacked, tmp_path):
    (tmp_path / "host").mkdir()
    (tmp_path / "ssh").write_text(f"#!/bin/sh\nexec env -i PATH=/usr/bin:/bin HOME={tmp_path}/host sh\n")
    (tmp_path / "ssh").chmod(0o755)
    adopt(unpacked / "bin", tmp_path)
    sh(f"ASSAY_SSH={tmp_path}/ssh assay run --on elsewhere", tmp_path / "project", unpacked / "bin")
    assert list(tmp_path.glob("host/.cache/assay/remote/programs/*/libpugixml.so*"))


def test_the_portable_tarball_has_the_licence_of_all_that_it_bundles(unpacked):
    licensed = {file.parent.name.rpartition("-")[0] for file in unpacked.glob("share/doc/assay/licenses/*/*")}
    compiled_in = {"cli11", "fmt", "nlohmann_json", "tomlplusplus"}
    assert licensed == compiled_in | {"libgcc", "libstdcxx", "libzlib", "openssl", "pcre2", "pugixml"}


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
