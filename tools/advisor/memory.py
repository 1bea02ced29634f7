"""How much main memory this process can still use. This needs only Python's own library."""
import re
import resource
from contextlib import suppress
from pathlib import Path

from job import InputError

GIB = 1 << 30


def size_in(file: str, field: str) -> int:
    [kibibytes] = re.findall(rf"^{field}:\s*(\d+)", Path(file).read_text(), re.MULTILINE)
    return int(kibibytes) << 10


def group_limits() -> list[int]:
    """Those of the process's control groups and the groups above them, such as a container's."""
    limits = []
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controller, group = line.split(":", 2)
        name = "memory.limit_in_bytes" if controller else "memory.max"
        for directory in (Path(group), *Path(group).parents):
            with suppress(OSError, ValueError):
                limits.append(int(Path(f"/sys/fs/cgroup/{controller}{directory}/{name}").read_text()))
    return limits


def free(yet_to_map: int = 0) -> int:
    """`yet_to_map` is the size of the libraries that will be loaded, which counts only against `ulimit -v`."""
    limits = [size_in("/proc/meminfo", "MemAvailable"), *group_limits()]
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(max(0, address_space - size_in("/proc/self/status", "VmSize") - yet_to_map))
    return min(limits)


def require(needed: float, available: int, where: str, remedy: str) -> None:
    if needed > available:
        raise InputError(f"this needs about {needed / GIB:.1f} GiB of {where}, and {available / GIB:.1f} GiB is free; {remedy}")
