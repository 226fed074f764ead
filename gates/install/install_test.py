"""This build, installed and packaged, works away from the checkout; and other projects can build on it."""

import json
import re
import shutil
import tomllib

import pytest
from user import BUILD, ROOT, adopt, sh

PROGRAMS = sorted([file.name for file in (BUILD / "bin").glob("assay*")] + ["assay-slurm"])


def names(folder):
    return sorted(file.name for file in folder.iterdir())


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    sh('cmake --install "$BUILD" --prefix "$PWD/first"; mv first "then moved"', folder)
    return folder / "then moved"


def test_an_installation_can_be_moved_and_adopts_a_project(prefix, tmp_path):
    assert names(prefix / "bin") == PROGRAMS
    assert names(prefix / "share/assay/schemas") == names(ROOT / "records/schemas")
    adopt(prefix / "bin", tmp_path)


def test_each_shell_finds_its_completions_installed(prefix):
    scripts = {
        "bash": "bash-completion/completions/assay",
        "zsh": "zsh/site-functions/_assay",
        "fish": "fish/vendor_completions.d/assay.fish",
    }
    for shell, path in scripts.items():
        assert (prefix / "share" / path).read_text() == sh(f"assay completions {shell}", prefix, prefix / "bin")


def test_the_wheel_depends_on_what_the_report_does():
    wheel, report = (
        tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"] for folder in (".", "tools/report")
    )
    marker = f"; python_version >= '{report['requires-python'].removeprefix('>=')}'"
    assert wheel["dependencies"] == [dependency + marker for dependency in report["dependencies"]]


def test_no_library_is_loaded_from_the_current_folder(prefix, tmp_path):
    (tmp_path / "libstdc++.so.6").write_text("not a library")
    for programs in (BUILD / "bin", prefix / "bin"):
        assert sh("assay --version", tmp_path, programs).startswith("assay ")


def test_the_tarball_brings_the_libraries_that_hosts_lack(tmp_path):
    sh('cpack --config "$BUILD/CPackConfig.cmake" -G TGZ -B .; tar -xf assay-*.tar.gz --strip-components=1', tmp_path)
    assert names(tmp_path / "bin") == PROGRAMS
    loaded = dict(re.findall(r"lib(\S+?)\.so\S* => (\S+)", sh("ldd bin/assay", tmp_path)))
    outside = {name for name, path in loaded.items() if not path.startswith(str(tmp_path))}
    assert outside <= {"c", "m", "stdc++", "gcc_s", "crypto", "pcre2-8", "z"}
    adopt(tmp_path / "bin", tmp_path)


def test_the_deb_depends_on_those_libraries(tmp_path):
    sh('cpack --config "$BUILD/CPackConfig.cmake" -G DEB -B .; dpkg-deb -x assay_*.deb .', tmp_path)
    fields = sh("dpkg-deb -f assay_*.deb Package Depends", tmp_path)
    for needed in ("Package: assay\n", " git", " libfmt", " libpugixml", " libssl"):
        assert needed in fields
    assert names(tmp_path / "usr/bin") == PROGRAMS
    assert not (tmp_path / "usr/lib/assay").exists()
    adopt(tmp_path / "usr/bin", tmp_path)


@pytest.mark.parametrize("way", ["find_package", "FetchContent"])
def test_another_project_emits_typed_records(way, prefix, tmp_path):
    shutil.copytree(ROOT / "gates/install/consumer", tmp_path, dirs_exist_ok=True)
    flag = f'-DCMAKE_PREFIX_PATH="{prefix}"' if way == "find_package" else '-DASSAY_SOURCE="$ROOT"'
    lacking = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("CLI11", "tomlplusplus", "OpenSSL")]
    sh(
        f"cmake -B b -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache {flag} {' '.join(lacking)}; cmake --build b",
        tmp_path,
    )
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (tmp_path / "b/CMakeCache.txt").read_text()

    speed = {"kind": "decode_speed", "version": 1, "tokens_per_s": 142.5}
    assert json.loads(sh("b/records", tmp_path)) == speed
    assert '"title":"decode_speed"' in sh("b/decode_gate --records-schema", tmp_path)
    sh("b/decode_gate", tmp_path, code=3)
    ran = sh("assay run --json --runner gtest -- b/decode_gate --gtest_filter=*Knows*", tmp_path, prefix / "bin")
    assert speed | {"gate": "decode_gate"} in map(json.loads, ran.splitlines())
