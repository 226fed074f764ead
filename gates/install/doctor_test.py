"""`assay doctor` says that a thing works only when it does."""

import json
import shutil
import sys

import pytest
from user import BUILD, ROOT, sh

CARD = "echo '0, GPU-aaaa, NVIDIA H100, 580.65, 9.0, 81559'"


@pytest.fixture
def machine(tmp_path):
    """A folder that is the whole PATH, and holds only git and bash."""
    for name in ("git", "bash"):
        (tmp_path / name).symlink_to(shutil.which(name))
    return tmp_path


def add_program(machine, name, body):
    (machine / name).write_text(f"#!/bin/sh\n{body}\n")
    (machine / name).chmod(0o755)


def doctor(machine, variables="", code=0):
    said = sh(f'env -i PATH="$PWD" {variables} "$BUILD/bin/assay" doctor --json', machine, code=code)
    return {record["name"]: record for record in map(json.loads, said.splitlines())}


def test_a_bare_machine_is_told_how_to_get_the_rest(machine):
    found = doctor(machine)
    assert found["git"]["detail"].startswith("git version ")
    assert {name for name, record in found.items() if record["works"]} - {"watching"} == {
        "git",
        "bash",
        "observation",
        "libclang",
    }
    assert all(bool(record["remedy"]) != record["works"] for record in found.values())
    text = sh('env -i PATH="$PWD" "$BUILD/bin/assay" doctor', machine)
    assert "missing  ssh          ssh is not installed\n" in text
    assert found["ssh"]["remedy"] in text


@pytest.mark.parametrize("name", ["git", "bash"])
def test_the_lack_of_a_required_program_fails(name, machine):
    (machine / name).unlink()
    assert not doctor(machine, code=1)[name]["works"]


def test_a_program_that_is_installed_but_fails_does_not_work(machine):
    add_program(machine, "gh", "echo 'libfoo.so is missing' >&2; exit 127")
    add_program(machine, "cuobjdump", "echo 13.0")
    add_program(machine, "ssh", "echo OpenSSH_9 >&2")
    found = doctor(machine)
    assert [(found[name]["works"], found[name]["detail"]) for name in ("gh", "cuobjdump", "ssh")] == [
        (False, "libfoo.so is missing"),
        (False, "nvdisasm is not installed"),
        (True, "OpenSSH_9"),
    ]


def test_watching_works_where_the_card_library_loads_in_front_of_a_driver(machine):
    (machine / "libcuda.so.1").symlink_to(BUILD / "samples/libstand_in_driver.so")
    found = doctor(machine, 'LD_LIBRARY_PATH="$PWD"')["watching"]
    assert found["works"]
    assert found["detail"].endswith(f"in front of {machine}/libcuda.so.1")


def test_cards_count_only_when_they_are_visible(machine):
    add_program(machine, "nvidia-smi", CARD)
    assert doctor(machine)["cards"]["detail"] == "NVIDIA H100 (compute 9.0, 81559 MiB, driver 580.65)"
    assert not doctor(machine, "CUDA_VISIBLE_DEVICES=")["cards"]["works"]


def test_an_old_kernel_cannot_observe(machine):
    said = sh('setarch --uname-2.6 "$BUILD/bin/assay" doctor', machine)
    assert "missing  observation  this system does not allow it" in said


def test_the_report_works_only_if_it_can_write_a_page(machine):
    start = f'PYTHONPATH="{ROOT}/tools/report" exec {sys.executable} -B'
    add_program(machine, "assay-report", f'{start} -m assay_report "$@"')
    assert doctor(machine)["report"]["works"]
    add_program(machine, "assay-report", f'{start} -S -m assay_report "$@"')
    assert "No module named" in doctor(machine)["report"]["detail"]


def test_libclang_is_loaded_from_the_chosen_prefix_and_needs_its_headers(machine):
    prefix = machine / "llvm"
    (prefix / "lib").mkdir(parents=True)
    (prefix / "lib/libclang.so.13").symlink_to("/usr/lib/llvm-19/lib/libclang-19.so.1")
    assert (
        f"no libclang 19 with clang's headers in {prefix}"
        in doctor(machine, f"ASSAY_LLVM={prefix}")["libclang"]["detail"]
    )
    (prefix / "lib/clang").symlink_to("/usr/lib/llvm-19/lib/clang")
    found = doctor(machine, f"ASSAY_LLVM={prefix}")["libclang"]
    assert found["works"]
    assert found["detail"].startswith(f"{prefix}/lib/libclang.so.13 (")
    assert "libclang" not in sh(f"ldd {BUILD}/bin/assay-mutgen", machine)
