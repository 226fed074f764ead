"""Turns a wheel that was built with the portable toolchain into the portable wheel and tarball.

It bundles every library but glibc's, with their licences, and refuses a file that needs a newer glibc than the wheel's
tag promises. auditwheel would move the programs behind Python wrappers, and leave libstdc++ and zlib to the host.

Usage: portable.py WHEEL TOOLCHAIN OUTPUT_FOLDER
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

GLIBC = (2, 28)
PLATFORM = f"manylinux_{GLIBC[0]}_{GLIBC[1]}_x86_64"
PART_OF_GLIBC = re.compile(r"(libc|libm|libdl|libpthread|librt|ld-linux-x86-64)\.so\.\d+")
COMPILED_IN = {"cli11", "fmt", "nlohmann_json", "tomlplusplus"}
LICENCE_FILES = ("info/licenses/*", "share/licenses/*/*", "share/doc/*/LICEN[CS]E*")
GPL = Path("/usr/share/common-licenses/GPL-3")  # GCC's packages carry only their exception to it.


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def is_binary(file: Path) -> bool:
    return file.read_bytes().startswith(b"\x7fELF")


def bundle_libraries(binary: Path, toolchain: Path, folder: Path) -> None:
    """Copies in what the binary needs, and what that needs in turn."""
    for name in re.findall(r"\(NEEDED\).*\[(.*)\]", output("readelf", "--dynamic", binary)):
        if not PART_OF_GLIBC.fullmatch(name) and not (folder / name).exists():
            shutil.copy(toolchain / "lib" / name, folder / name)
            output("strip", "--strip-unneeded", folder / name)
            bundle_libraries(folder / name, toolchain, folder)


def require_old_glibc(binary: Path) -> None:
    needs = output("readelf", "--version-info", binary).partition("Version needs section")[2]
    for version in re.findall(r"Name: GLIBC_(\S+)", needs):
        is_number = re.fullmatch(r"[\d.]+", version)
        if not is_number or tuple(map(int, version.split("."))) > GLIBC:
            sys.exit(f"{binary.name} needs GLIBC_{version}, which {PLATFORM} does not promise")


def copy_licence(package: dict[str, Any], folder: Path) -> None:
    unpacked = Path(package["extracted_package_dir"])
    files = [file for pattern in LICENCE_FILES for file in unpacked.glob(pattern)]
    if not files:
        sys.exit(f"{unpacked} has no licence; delete the toolchain's folder, so that ci/setup fetches it again")
    if package["license"].startswith("GPL-3"):
        files.append(GPL)
    target = folder / f"{package['name']}-{package['version']}"
    target.mkdir(parents=True)
    for file in files:
        shutil.copy(file, target)


def copy_licences(toolchain: Path, libraries: Path, folder: Path) -> None:
    bundled = {f"lib/{library.name}" for library in libraries.iterdir()}
    for record in (toolchain / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if package["name"] in COMPILED_IN or not bundled.isdisjoint(package["files"]):
            copy_licence(package, folder)


def make_portable(scripts: Path, prefix: Path, toolchain: Path) -> None:
    libraries = prefix / "lib/assay"
    shutil.rmtree(libraries)  # CMake put there only the few that other hosts of the builder's system lack.
    libraries.mkdir()
    programs = [file for file in scripts.iterdir() if is_binary(file)]
    for program in programs:
        bundle_libraries(program, toolchain, libraries)
    for binary in [*programs, *libraries.iterdir()]:
        require_old_glibc(binary)
        # Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH, which on GPU hosts often holds other versions.
        search_path = "$ORIGIN/../lib/assay" if binary in programs else "$ORIGIN"
        output(toolchain / "bin/patchelf", "--force-rpath", "--set-rpath", search_path, binary)
    copy_licences(toolchain, libraries, prefix / "share/doc/assay/licenses")


def pack_wheel(unpacked: Path, destination: Path) -> None:
    (metadata,) = unpacked.glob("*.dist-info/WHEEL")
    metadata.write_text(metadata.read_text().replace("linux_x86_64", PLATFORM))
    output(sys.executable, "-m", "wheel", "pack", "--dest-dir", destination, unpacked)


def pack_tarball(scripts: Path, prefix: Path, tarball: Path) -> None:
    """Lays the files out as pip would."""
    launcher = scripts / "assay-report"
    launcher.write_text(launcher.read_text().replace("#!python\n", "#!/usr/bin/env python3\n", 1))
    scripts.rename(prefix / "bin")
    top = prefix.rename(prefix.with_name(tarball.name.removesuffix(".tar.gz")))
    output("tar", "--owner=0", "--group=0", "-czf", tarball, "-C", top.parent, top.name)


def main() -> None:
    wheel, toolchain, destination = map(Path, sys.argv[1:])
    destination.mkdir(exist_ok=True)
    version = wheel.name.split("-")[1]
    with tempfile.TemporaryDirectory() as scratch:
        output(sys.executable, "-m", "wheel", "unpack", "--dest", scratch, wheel)
        (data,) = Path(scratch).glob("*/*.data")
        make_portable(data / "scripts", data / "data", toolchain)
        pack_wheel(data.parent, destination)
        pack_tarball(data / "scripts", data / "data", destination / f"assay-{version}-{PLATFORM}.tar.gz")
    print(*sorted(destination.glob(f"*-{version}-*{PLATFORM}*")), sep="\n")


if __name__ == "__main__":
    main()
