"""Starts pytest from a warm interpreter, for sandbox/warm_python.cc. It is installed as sitecustomize.py.

Python imports that before it looks at its command line. So a server can stop here, and each fork of it that returns
from this import goes on to run pytest just as a fresh process would. A pytest is one of three things:

- The first one notes what it imports, and how it was started.
- The server is started in the same way. It imports the same, except for the project's code.
- A later one asks the server for a fork, and ends as that does. If the server says no, it runs by itself.

It runs in the project's Python, which may be as old as 3.7.
"""

from __future__ import annotations

import array
import atexit
import contextlib
import ctypes
import gc
import importlib
import json
import os
import select
import signal
import socket
import sys
import warnings

FOLDER = os.environ.pop("ASSAY_WARM_FOLDER", "")  # For the files argv, cwd, env, imports, socket and ready.
ROOT = os.environ.pop("ASSAY_WARM_ROOT", "")  # Of the project.
HERE = os.path.dirname(__file__)

# What may stand between the gate's supervisor and pytest. A fork would escape any other, such as compute-sanitizer.
PLAIN_PARENTS = ("bash", "sh", "dash", "make", "timeout", "uv")
# Code that seeds everything sets these, and no import depends on them.
UNREAD_BY_IMPORTS = ("PYTHONHASHSEED", "CUBLAS_WORKSPACE_CONFIG")
MOST_SECONDS_TO_START = 600
POLL_SECONDS = 0.005
PR_SET_CHILD_SUBREAPER = 36


def read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())


def write(name: str, text: str) -> None:
    path = os.path.join(FOLDER, name)
    with open(f"{path}.{os.getpid()}", "wb") as file:
        file.write(os.fsencode(text))
    os.rename(file.name, path)


def arguments() -> list[str]:
    return [sys.executable, *read("/proc/self/cmdline").split("\0")[1:-1]]


def first_environment() -> dict[str, str]:
    return {name: value for name, _, value in (each.partition("=") for each in read("/proc/self/environ").split("\0"))}


def is_of_one_run(variable: str) -> bool:
    return variable.startswith("ASSAY_") or variable in ("PYTEST_ADDOPTS", "PYTHONPATH", "TMPDIR")


def identity() -> list[object]:
    """All that a fork keeps from the server, and so must be the same."""
    return [
        arguments(),
        os.getcwd(),
        {name: value for name, value in first_environment().items() if not is_of_one_run(name)},
        [folder for folder in sys.path if folder != HERE],
        read("/proc/self/limits"),
        sorted(os.sched_getaffinity(0)),
        [os.readlink(f"/proc/self/ns/{name}") for name in ("mnt", "net", "user")],
    ]


def is_the_gates_pytest() -> bool:
    words = arguments()
    is_script = any(os.path.basename(word) in ("pytest", "py.test") for word in words[1:3])
    if not is_script and "-m pytest " not in " ".join([*words, ""]):
        return False
    pid = os.getppid()
    while read(f"/proc/{pid}/comm").strip() in PLAIN_PARENTS:
        pid = int(read(f"/proc/{pid}/stat").rpartition(")")[2].split()[1])
    return read(f"/proc/{pid}/comm").strip() == "gate-keeper"


def file_of(name: str) -> str:
    """Empty for a module that was not imported from a file under that name. It wakes no lazy module."""
    try:
        spec = object.__getattribute__(sys.modules[name], "__spec__")
    except (AttributeError, KeyError):
        return ""
    return str(spec.origin) if getattr(spec, "name", "") == name and spec.has_location else ""


def is_the_projects(path: str) -> bool:
    return os.path.isabs(path) and os.path.realpath(path).startswith(os.path.realpath(ROOT) + os.sep)


def is_rewritten(name: str) -> bool:
    """pytest rewrites the assertions of tests, and of every package that brings a plugin."""
    return type(object.__getattribute__(sys.modules[name], "__spec__").loader).__name__ == "AssertionRewritingHook"


class FirstRun:
    """A package may read a variable as it is imported, as Triton does TRITON_INTERPRET. So what is imported after the
    project has set one is left for each run to import."""

    def __init__(self) -> None:
        self.pid, self.cwd = os.getpid(), os.getcwd()
        self.early: list[str] | None = None
        kind = type(os.environ)
        set_variable = kind.__setitem__

        def note_and_set(environ: os._Environ[str], name: str, value: str) -> None:
            if self.early is None and name not in UNREAD_BY_IMPORTS and self.is_called_by_project():
                self.early = list(sys.modules)
            set_variable(environ, name, value)

        kind.__setitem__ = note_and_set  # type: ignore[method-assign]
        atexit.register(self.finish)

    @staticmethod
    def is_called_by_project() -> bool:
        frame = sys._getframe(2)
        helpers = ("os", "collections.abc", "_collections_abc", "_pytest.monkeypatch", "unittest.mock")
        while frame.f_back and frame.f_globals.get("__name__") in helpers:
            frame = frame.f_back
        return is_the_projects(frame.f_code.co_filename)

    def finish(self) -> None:
        if os.getpid() != self.pid or os.path.exists(os.path.join(FOLDER, "argv")):
            return
        files = {name: file_of(name) for name in list(sys.modules) if file_of(name) and name != __name__}
        barred = {name for name, path in files.items() if is_the_projects(path)}
        rewritten = set(filter(is_rewritten, files))
        others = files.keys() - barred - rewritten
        wanted = [[name, files[name]] for name in self.early or files if name in others]
        write("imports", json.dumps({"wanted": wanted, "barred": sorted(barred), "rewritten": sorted(rewritten)}))
        variables = first_environment()
        variables["PYTHONPATH"] = variables["PYTHONPATH"].replace(HERE, os.path.join(FOLDER, "path"))
        variables["TMPDIR"] = FOLDER
        write("env", "".join(f"{name}={value}\0" for name, value in variables.items() if name))
        write("cwd", self.cwd)
        write("argv", "".join(f"{word}\0" for word in arguments()))


def cannot_fork() -> bool:
    """A fork has none of the threads, and cannot use CUDA once that has been started."""
    threading = sys.modules.get("threading")
    opened = [os.path.realpath(f"/proc/self/fd/{fd}") for fd in os.listdir("/proc/self/fd")]
    return bool(threading and threading.active_count() > 1) or "/dev/nvidia-uvm" in opened


def excuse_from_rewriting(names: list[str]) -> None:
    """A library may import a package that also has a pytest plugin, as transformers does anyio. pytest would warn that
    it comes too late to rewrite that package's assertions, which only changes their messages."""
    for module in filter(None, map(sys.modules.get, names)):
        module.__doc__ = f"{module.__doc__ or ''}\nPYTEST_DONT_REWRITE"


def import_ahead() -> None:
    """Starts again with a shorter list, when an import does what a fork must not inherit."""
    imports = json.loads(read(os.path.join(FOLDER, "imports")))
    wanted, barred = imports["wanted"], set(imports["barred"]) - sys.modules.keys()
    for index, (name, path) in enumerate(wanted):
        if name in sys.modules:
            continue
        with contextlib.suppress(Exception, SystemExit):
            importlib.import_module(name)
        if cannot_fork() or file_of(name) not in (path, "") or any(each in sys.modules for each in barred):
            write("imports", json.dumps({**imports, "wanted": wanted[:index]}))
            os.execve(sys.executable, arguments(), {key: value for key, value in first_environment().items() if key})
    excuse_from_rewriting(imports["rewritten"])


def versions(paths: list[str]) -> list[int]:
    return [os.stat(path).st_ctime_ns for path in paths]


def reap() -> dict[int, int] | None:
    """The status of each child that has ended. None when there is no child."""
    ended: dict[int, int] = {}
    try:
        while True:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == 0:
                return ended
            ended[pid] = status
    except ChildProcessError:
        return ended or None


def socket_path() -> str:
    """FOLDER may be too long for the address of a socket."""
    return f"/proc/self/fd/{os.open(FOLDER, os.O_PATH)}/socket"


def skip_teardown() -> None:
    """Python frees every module as it exits, which with torch takes longer than most tests. The `pytest` script ends by
    sys.exit, and `python -m pytest` by raising SystemExit."""
    script = vars(sys.modules["__main__"])

    def leave(*status: object) -> SystemExit:
        code = status[0] if status else None
        if sys._getframe(1).f_globals is not script or not isinstance(code, int):
            raise SystemExit(*status)
        getattr(sys.modules.get("threading"), "_shutdown", lambda: None)()
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        ctypes.CDLL(None).fflush(None)
        os._exit(code)

    sys.exit = script["SystemExit"] = leave  # type: ignore[assignment]


class Server:
    def __init__(self) -> None:
        self.identity = identity()
        signal.alarm(MOST_SECONDS_TO_START)
        has_own_check = "PYTORCH_NVML_BASED_CUDA_CHECK" in os.environ
        os.environ.setdefault("PYTORCH_NVML_BASED_CUDA_CHECK", "1")  # Then torch.cuda.is_available() starts no CUDA.
        with warnings.catch_warnings():
            import_ahead()
        if not has_own_check:
            del os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"]
        signal.alarm(0)
        self.files = [path for path in map(file_of, list(sys.modules)) if os.path.isfile(path)]
        self.versions = versions(self.files)
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # So a run's orphans stay below this process.
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(socket_path())
        self.listener.listen()
        sys.stdout.flush()
        gc.freeze()  # Or each fork would copy every object, to see whether it is garbage.
        write("ready", str(os.getpid()))

    def serve(self) -> None:
        """Returns only in a fork."""
        while True:
            if not select.select([self.listener], [], [], None if reap() is None else POLL_SECONDS)[0]:
                continue
            with self.listener.accept()[0] as client, contextlib.suppress(ConnectionError, ValueError):
                if self.answer(client):
                    return

    def answer(self, client: socket.socket) -> bool:
        """Returns whether this is the fork."""
        streams = array.array("i")
        for _, _, data in client.recvmsg(1, socket.CMSG_SPACE(3 * streams.itemsize))[1]:
            streams.frombytes(data)
        try:
            with client.makefile("rb") as lines:
                request = json.loads(lines.readline())
            if versions(self.files) != self.versions:  # A build has installed something, perhaps the mutant.
                os._exit(0)
            if request["identity"] != self.identity:
                client.sendall(b"no")
                return False
            child = os.fork()
            if child == 0:
                self.become(request["variables"], request["here"], list(streams))
                return True
        finally:
            for stream in streams:
                os.close(stream)
        self.watch(child, client)
        return False

    def become(self, variables: dict[str, str], here: str, streams: list[int]) -> None:
        os.setpgid(0, 0)
        self.listener.close()
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        os.chdir(str(self.identity[1]))
        for name in filter(is_of_one_run, list(os.environ)):
            del os.environ[name]
        os.environ.update(variables)
        sys.path[:] = [here if folder == HERE else folder for folder in sys.path]
        sys.path_importer_cache.clear()
        skip_teardown()
        if "tempfile" in sys.modules:
            sys.modules["tempfile"].tempdir = None  # type: ignore[attr-defined]

    @staticmethod
    def watch(child: int, client: socket.socket) -> None:
        while True:
            ended = reap() or {}
            if child in ended:
                client.sendall(str(ended[child]).encode())
                return
            if select.select([client], [], [], POLL_SECONDS)[0]:  # It has gone, and so has its run.
                os.kill(child, signal.SIGKILL)
                return


def hand_over() -> None:
    """Returns only if the server does not take the run."""
    variables = {name: value for name, value in os.environ.items() if is_of_one_run(name)}
    with socket.socket(socket.AF_UNIX) as server:
        if server.connect_ex(socket_path()) != 0:
            return
        server.sendmsg([b"!"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [0, 1, 2]))])
        server.sendall(json.dumps({"identity": identity(), "variables": variables, "here": HERE}).encode() + b"\n")
        answer = server.recv(64)
    if not answer.isdigit():
        return
    status = int(answer)
    if os.WIFSIGNALED(status):
        with contextlib.suppress(OSError):
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        os.kill(os.getpid(), os.WTERMSIG(status))
    os._exit(os.WEXITSTATUS(status))


def import_the_shadowed() -> None:
    """The environment may have a sitecustomize of its own."""
    place, this = sys.path.index(HERE), sys.modules.pop(__name__)
    del sys.path[place]
    try:
        with contextlib.suppress(ImportError):
            importlib.import_module(__name__)
    finally:
        sys.path.insert(place, HERE)
        sys.modules.setdefault(__name__, this)


def main() -> None:
    if FOLDER and os.path.join(FOLDER, "path") == HERE:
        try:
            import_the_shadowed()
            Server().serve()
        except BaseException:  # Python would only print it, and go on to run the tests.
            sys.excepthook(*sys.exc_info())
            os._exit(1)
        return
    import_the_shadowed()
    if not FOLDER or not is_the_gates_pytest():
        return
    if os.path.exists(os.path.join(FOLDER, "ready")):
        hand_over()
    else:
        FirstRun()


main()
