"""What this job was given, and which job it is."""

import math
import multiprocessing
import os
import socket
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# These count the cores on this host, each scheduler's most specific variable first.
_CORES_ON_THIS_HOST = (
    "SLURM_CPUS_PER_TASK",
    "SLURM_CPUS_ON_NODE",
    "PBS_NUM_PPN",  # Torque
    "NCPUS",  # PBS Pro
)
# These count a job's slots over all of its hosts, and serve only where the hosts are not listed.
_SLOTS_ON_ALL_HOSTS = (
    "PBS_NP",
    "NSLOTS",  # Grid Engine
    "LSB_DJOB_NUMPROC",  # LSF
    "LSB_MAX_NUM_PROCESSORS",
)
_HOST_COUNTS = ("PBS_NUM_NODES", "NHOSTS")


@dataclass(frozen=True)
class Job:
    id: str  # with its cluster and its array task
    restart: int


def slurm_job() -> Job | None:
    """SLURM is the one scheduler that tells a job how often it was requeued."""
    if "SLURM_JOB_ID" not in os.environ:
        return None
    names = ("SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_ARRAY_TASK_ID")
    parts = [os.environ[name] for name in names if name in os.environ]
    return Job(id="/".join(parts), restart=_count("SLURM_RESTART_COUNT"))


def can_start_processes() -> bool:
    """A worker of the caller's own multiprocessing pool may start none."""
    return not multiprocessing.current_process().daemon


def can_fork() -> bool:
    """A forked worker has nothing to import, but only a Linux process with one thread forks safely."""
    threads = Path("/proc/self/task")
    return threads.is_dir() and len(list(threads.iterdir())) == 1


def allowed_cores(root: Path = Path("/")) -> int:
    """The least of the affinity mask, the cgroup quotas and the scheduler's grant."""
    usable = _usable_cores()
    return min(usable, _granted_cores() or usable, *_quotas(root))


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _granted_cores() -> int:
    """What the scheduler gave this job on this host, or 0 outside a job."""
    # Tasks that srun starts side by side have one core each, unless they asked for more.
    if _count("SLURM_STEP_NUM_TASKS") > 1:
        return _count("SLURM_CPUS_PER_TASK") or 1
    if cores := _first_count(_CORES_ON_THIS_HOST):
        return cores
    if slots := _slots_by_host():
        # A host can be listed under another name. A job's script runs on the first.
        first_host = next(iter(slots))
        return slots[_short_name(socket.gethostname())] or slots[first_host]
    hosts = _first_count(_HOST_COUNTS) or 1
    return math.ceil(_first_count(_SLOTS_ON_ALL_HOSTS) / hosts)


def _slots_by_host() -> Counter[str]:
    slots: Counter[str] = Counter()
    for host, count in _listed_slots():
        if count.isdecimal():
            slots[_short_name(host)] += int(count)
    return slots


def _listed_slots() -> list[tuple[str, str]]:
    """Hosts with their numbers of slots, from the list that LSF, Grid Engine or PBS gives a job."""
    if words := os.environ.get("LSB_MCPU_HOSTS", "").split():  # hostA 4 hostB 2
        return list(zip(words[::2], words[1::2], strict=False))
    if lines := _lines_of("PE_HOSTFILE"):  # hostA 4 queue processors
        return [(words[0], words[1]) for words in map(str.split, lines) if len(words) > 1]
    # These name a host once for each slot.
    hosts = (
        os.environ.get("LSB_HOSTS", "").split() or _lines_of("LSB_DJOB_HOSTFILE") or _lines_of("PBS_NODEFILE")
    )
    return [(host, "1") for host in hosts]


def _lines_of(variable: str) -> list[str]:
    """Of the file that the variable names. Other hosts than the job's first may not have it."""
    try:
        text = Path(os.environ[variable]).read_text(encoding="utf-8")
    except (KeyError, OSError):
        return []
    return [line.strip() for line in text.splitlines() if line.strip()]


def _short_name(host: str) -> str:
    return host.partition(".")[0].lower()


def _first_count(variables: tuple[str, ...]) -> int:
    return next(filter(None, map(_count, variables)), 0)


def _count(variable: str) -> int:
    text = os.environ.get(variable, "").strip()
    return int(text) if text.isdecimal() else 0


def _quotas(root: Path) -> Iterator[int]:
    """In cores. joblib reads only the topmost cgroup, which misses a quota that systemd or a queue set."""
    for mount, group, files in _cpu_groups(root):
        for level in (group, *group.parents):
            # A level may have no such file, or `max` for no quota.
            with suppress(OSError, ValueError):
                text = " ".join((mount / level / name).read_text() for name in files)
                quota, period = map(int, text.split())
                if quota > 0:
                    yield math.ceil(quota / period)


def _cpu_groups(root: Path) -> Iterator[tuple[Path, Path, tuple[str, ...]]]:
    """For each cgroup of this process: where it is mounted, its path, and its files of quota and period."""
    listing = root / "proc/self/cgroup"
    mount = root / "sys/fs/cgroup"
    if not listing.exists():
        return
    for line in listing.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:  # version 2
            yield mount, Path(group.lstrip("/")), ("cpu.max",)
        elif "cpu" in controllers.split(","):  # version 1
            yield mount / "cpu", Path(group.lstrip("/")), ("cpu.cfs_quota_us", "cpu.cfs_period_us")
