"""What the benchmarks share: the input files, and timing whole processes that each write out/result.csv."""

import hashlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENV = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}


def make_data(folder: Path, rows: int, seed: int, shape: str = "plain") -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "complete").exists():
        subprocess.run(["luajit", HERE / "generate.lua", str(rows), str(seed), shape], cwd=folder, check=True)
        (folder / "complete").touch()


def run_once(command: list, folder: Path, cpu: bool = False) -> tuple[float, float]:
    """Returns seconds, on the wall or else of CPU time, and peak memory in MB."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=ENV, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{command[-1]} failed: {log.read().strip()}")
    return usage.ru_utime + usage.ru_stime if cpu else seconds, usage.ru_maxrss / 1024


def digest(path: Path, ordered: bool) -> str:
    """Hashes the file's lines, in their order only where the workload promises one."""
    with path.open("rb") as lines:
        if ordered:
            return hashlib.file_digest(lines, "sha1").hexdigest()
        return str(sum(map(hash, lines)))


def measure(entrants: dict[str, list], ordered: bool, folder: Path, runs: int,
            cpu: bool = False) -> tuple[dict, dict, bool]:
    """Returns median seconds and peak MB by entrant, and whether all wrote the same rows."""
    answers, results = set(), {name: [] for name in entrants}
    for run in range(runs):
        for name, command in entrants.items():
            results[name].append(run_once(command, folder, cpu))
            if run == 0:
                answers.add(digest(folder / "out/result.csv", ordered))
    seconds = {name: statistics.median(s for s, _ in timings) for name, timings in results.items()}
    memory = {name: max(mb for _, mb in timings) for name, timings in results.items()}
    return seconds, memory, len(answers) == 1
