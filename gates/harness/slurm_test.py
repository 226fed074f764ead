"""ci/slurm/submit against a real Slurm.

The test starts munged, slurmctld and slurmd in a temporary folder and stops them. They listen on loopback, in a network
namespace that has nothing else. The cards are a stand-in nvidia-smi's, and Slurm hands them out.
"""

import contextlib
import ctypes
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CLONE_NEWUTS, CLONE_NEWNET = 0x04000000, 0x40000000

SLURM_CONF = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={0}/munge.socket
SlurmUser=root
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 Gres=gpu:4
PartitionName=all Nodes=localhost Default=YES State=UP
"""

NVIDIA_SMI = """#!/bin/bash
[[ $1 != --query-gpu* ]] || for i in 0 1 2 3; do echo "$i, GPU-$i, H100, 580, 9.0, 80000"; done
"""

# It notes its card. With $HANG, it stays in that shard once a mutant is in.
GATE = """#!/bin/bash
echo "$SLURM_JOB_GPUS $CUDA_VISIBLE_DEVICES" >>"$NOTES/cards"
if grep -q wrong checked/* && [[ $HANG && $SLURM_ARRAY_TASK_ID == "$HANG" ]]; then
  echo "${SLURM_ARRAY_JOB_ID}_$HANG" >"$NOTES/draft" && mv "$NOTES/draft" "$NOTES/hangs"
  exec sleep 100
fi
grep -q wrong checked/* && echo FAIL || echo ok
"""

CONFIG = """
[mutants]
min_timeout = 100
[gate.kernel]
command = ["./gate"]
runner = "plain"
pass_line = "^ok"
gpus = 1
watch = false
[lane.gpu]
gates = ["kernel"]
max_age = "1d"
"""


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def output(command, env):
    return subprocess.run(command, env=env, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def slurm():
    """The environment of the cluster's users."""
    path = f"{ROOT}/build/bin:{os.environ['PATH']}:/usr/sbin"
    for program in ("munged", "slurmctld", "slurmd", "sbatch", "ip", "ss"):
        if not shutil.which(program, path=path):
            pytest.skip(f"{program} is not installed")
    if os.geteuid() != 0 or ctypes.CDLL(None).unshare(CLONE_NEWNET | CLONE_NEWUTS) != 0:
        pytest.skip("slurmd and its network namespace need root")
    socket.sethostname("localhost")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))  # Socket paths must be short.
        env = {"PATH": f"{folder}:{path}", "SLURM_CONF": f"{folder}/slurm.conf", "ASSAY_LOCK_DIR": f"{folder}/locks"}
        # getaddrinfo gives Slurm no IPv4 address while 127.0.0.1 is the only one.
        subprocess.run("ip link set lo up && ip address add 127.0.0.2/8 dev lo", shell=True, env=env, check=True)
        folder.chmod(0o755)
        for name in ("state", "spool"):
            (folder / name).mkdir()
        (folder / "slurm.conf").write_text(SLURM_CONF.format(folder))
        for i in range(4):
            (folder / f"nvidia{i}").symlink_to(f"/dev/{('null', 'zero', 'full', 'urandom')[i]}")
        (folder / "gres.conf").write_text(f"Name=gpu File={folder}/nvidia[0-3]\n")
        (folder / "nvidia-smi").write_text(NVIDIA_SMI)
        (folder / "nvidia-smi").chmod(0o755)
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)

        def start(*command):
            daemon = stack.enter_context(subprocess.Popen(command, env=env, cwd=folder))
            stack.callback(daemon.terminate)

        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        start("munged", "--foreground", *(f"--{flag}={folder}/munge.{end}" for flag, end in files.items()))
        wait_for((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: output(["sinfo", "-ho", "%t"], env).strip() == "idle")
        stack.callback(wait_for, lambda: not output(["squeue", "-h"], env))
        stack.callback(output, ["scancel", "--partition=all"], env)
        listening = {line.split()[3] for line in output(["ss", "-Hltn"], env).splitlines()}
        assert listening == {"127.0.0.1:6817", "127.0.0.1:6818"}
        yield env


class Project:
    """One GPU gate and eight mutants: six that it kills, one that survives, and one that no longer applies."""

    def __init__(self, folder, env):
        self.notes, self.root = folder, folder / "a project"
        self.env = env | {"NOTES": str(folder), "SUBMIT": f"{ROOT}/ci/slurm/submit", "GIT_CONFIG_GLOBAL": os.devnull}
        files = {"assay.toml": CONFIG, "gate": GATE, "unchecked": "right\n", "rotted": "other\n"}
        files |= {f"checked/{i}": "right\n" for i in range(6)}
        for path in list(files)[2:]:
            diff = f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-right\n+wrong\n"
            files[f"mutants/{path.replace('/', '')}.patch"] = f"Defect: wrong\nGate: kernel\n\n{diff}"
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        assert self.run("chmod +x gate; git init -q; git add -A").returncode == 0

    def start(self, script):
        return subprocess.Popen(["bash", "-ec", script], cwd=self.root, env=self.env, stdout=subprocess.PIPE, text=True)

    def run(self, script):
        process = self.start(script)
        process.out = process.communicate(timeout=200)[0]
        return process

    def merged(self):
        (file,) = self.root.glob(".assay/slurm/*/merged.jsonl")
        return file.read_text()


def fields(text, kind, *names):
    records = [json.loads(line) for line in text.splitlines()]
    return sorted(tuple(record[name] for name in names) for record in records if record["kind"] == kind)


@pytest.fixture
def project(tmp_path, slurm):
    return Project(tmp_path, slurm)


def test_four_shards_give_the_verdicts_of_one_process_on_the_cards_that_slurm_assigns(project):
    alone = project.run("assay mutate --json")
    assert project.run("rm -r .assay $NOTES/cards").returncode == 0
    sharded = project.run("CUDA_VISIBLE_DEVICES=3 $SUBMIT 4 --gres=gpu:1 -- mutate")
    assert sharded.returncode == alone.returncode == 1, sharded.out
    compared = ("mutant_result", "mutant", "outcome", "digest", "killed_by", "baseline")
    assert fields(project.merged(), *compared) == fields(alone.out, *compared)
    assert fields(alone.out, "mutant_result", "outcome") == [("killed",)] * 6 + [("not_applied",), ("survived",)]
    assert fields(project.merged(), "shard_status", "shard", "state") == [(k, "whole") for k in (1, 2, 3, 4)]
    used = {tuple(line.split()) for line in (project.notes / "cards").read_text().splitlines()}
    assert len(used) > 1 and all(held == f"GPU-{assigned}" for assigned, held in used), used


def test_a_cancelled_shard_is_not_measured_and_kills_no_mutant(project):
    submit = project.start("rm mutants/{rotted,unchecked}.patch; HANG=2 $SUBMIT 4 --gres=gpu:1 -- mutate")
    wait_for((project.notes / "hangs").exists)
    assert project.run("scancel $(<$NOTES/hangs)").returncode == 0
    out = submit.communicate(timeout=200)[0]
    assert submit.returncode == 3, out
    assert fields(project.merged(), "merged_run", "verdict") == [("not_measured",)]
    assert fields(project.merged(), "shard_status", "shard", "state")[1] == (2, "cancelled")
    outcomes = [(f"checked{i}", "not_measured" if i % 4 == 1 else "killed") for i in range(6)]
    assert fields(project.merged(), "mutant_result", "mutant", "outcome") == outcomes


def test_a_lane_is_kept_and_a_job_that_asked_for_no_card_gets_none(project):
    submit = "rm -f mutants/{rotted,unchecked}.patch; CUDA_VISIBLE_DEVICES=0 $SUBMIT --history '../past runs' 2"
    without = project.run(f"{submit} -- nightly gpu")
    assert without.returncode == 3 and "no card" in without.out
    assert project.run("assay history '../past runs'").returncode == 1
    assert project.run(f"{submit} --gres=gpu:1 -- nightly gpu; assay history '../past runs'").returncode == 0


def test_a_refused_job_or_a_slip_is_no_pass(project):
    assert project.run("$SUBMIT 2 --partition=none -- run").returncode == 3
    for slip in ("", "2", "0 -- run", "2 run", "2 --", "-- run", "--history"):
        assert project.run(f"$SUBMIT {slip}").returncode == 2, slip
