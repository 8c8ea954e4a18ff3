"""What the benchmarks share: the cost of a process, and a network with nothing but loopback."""

import os
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import psutil

# A child's peak memory starts from its parent's, so this small process starts it. It also adopts the
# browsers that outlive the child by a moment (prctl 36), whose CPU time would otherwise go to init.
WAITER = """
import ctypes, os, resource, subprocess, sys, time
ctypes.CDLL(None).prctl(36, 1)
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
wall = time.perf_counter() - started
try:
    while True:
        os.wait()
except ChildProcessError:
    print(wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""
SAMPLING_SECONDS = 0.1


class Cost(NamedTuple):
    """CPU time covers all descendants, and unlike wall time it stays comparable on a busy machine."""

    wall: float
    cpu: float
    megabytes: float  # The peak of the largest process.

    def __str__(self):
        return f"{self.wall:6.2f} s, {self.cpu:6.2f} s of CPU, {self.megabytes:4.0f} MB"

    def times_as_fast_as(self, other):
        return f"{other.wall / self.wall:.2f}× as fast, {other.cpu / self.cpu:.2f}× by CPU"

    def times_as_slow_as(self, other):
        return f"{self.wall / other.wall:.2f}× the time, {self.cpu / other.cpu:.2f}× the CPU"


def show(label, cost, remark=""):
    print(f"{label:<44}{cost}  {remark}".rstrip(), flush=True)


def measured(command, environment=None, *, by_program=False):
    """With `by_program`, it also prints which programs the CPU time went to."""
    waiter = [sys.executable, "-Sc", WAITER, *map(str, command)]
    with psutil.Popen(waiter, env=environment, stdout=subprocess.PIPE) as process:
        if by_program:
            print(f"  CPU seconds: {_by_program(process)}")
        printed, _ = process.communicate()
    assert process.returncode == 0, command
    return Cost(*map(float, printed.split()))


def _by_program(process):
    """Sampled, so it misses each process's last moment."""
    latest, totals = {}, Counter()
    while process.poll() is None:
        with suppress(psutil.Error):
            for child in process.children(recursive=True):
                if command := " ".join(child.cmdline()):  # A process that has ended has none.
                    latest[child.pid] = _role(command), sum(child.cpu_times()[:2])
        time.sleep(SAMPLING_SECONDS)
    for role, seconds in latest.values():
        totals[role] += seconds
    return ", ".join(f"{role} {seconds:.1f}" for role, seconds in totals.most_common())


def _role(command):
    roles = {
        "chrom": "Chromium",
        "run-driver": "Playwright's driver",
        "ffmpeg": "ffmpeg",
        "worker": "workers",
    }
    return next((role for word, role in roles.items() if word in command.partition(" -c ")[0]), "other")


def only_loopback():
    """Starts the benchmark again where other makers' programs can reach nothing else. Install them first."""
    if [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))]:
        inner = ["sh", "-c", 'ip link set lo up && exec "$@"', "-", *sys.orig_argv]
        os.execvp("unshare", ["unshare", "--net", "--map-root-user", *inner])
