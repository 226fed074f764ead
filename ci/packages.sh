# shellcheck shell=bash disable=SC2034
# What the scripts beside this one share: the Debian packages that they install or bundle, and where other tools are.

compilers=(g++ cmake ninja-build make git ccache dpkg-dev file)
harness_libraries=(nlohmann-json3-dev libcli11-dev libtomlplusplus-dev libfmt-dev libpugixml-dev libpcre2-dev libssl-dev
  zlib1g-dev)
mutgen_libraries=(libclang-19-dev) # Too large for the bundle.
other_libraries=(liburing-dev libunistring-dev libgtest-dev libgmock-dev libbenchmark-dev librapidcheck-dev libvalijson-dev)
gate_tools=(python3-pytest python3-pytest-rerunfailures python3-yaml jq cmark-gfm time openssh-client openssh-server
  python3-jinja2 python3-jsonschema python3-matplotlib python3-selenium python3-venv chromium-driver
  catch2 doctest-dev meson valgrind)
shells=(zsh fish)
# From conda-forge: Ubuntu 22.04's compiler and libraries, or the nearest, with an older glibc.
portable_toolchain=(gxx_linux-64=11 sysroot_linux-64=2.28 fmt=8.1 nlohmann_json=3.10 cli11=2.3 tomlplusplus=3.3 pugixml=1.11
  pcre2 openssl=3.0 zlib patchelf)
aarch64_tools=(g++-aarch64-linux-gnu qemu-user)
cluster_tools=(slurmctld slurmd slurm-client munge iproute2)
linters=(clang-19 libclang-rt-19-dev clang-format-19 clang-tidy-22 shellcheck python3-venv)

# Programs that Debian lacks live here. Gates find the newer Catch2 and pytest in its folders of those names.
tool_cache=${XDG_CACHE_HOME:-$HOME/.cache}/assay
PATH=$tool_cache/actionlint/bin:$PATH:$tool_cache/cuobjdump/bin:$tool_cache/nextest/bin

have_card() { nvidia-smi -L 2>/dev/null | grep '^GPU ' >/dev/null; }
