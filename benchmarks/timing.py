"""Wall time and peak memory of a call or a command, mostly in a process of its own."""

import multiprocessing
import os
import subprocess
import sys
import time
import timeit
from dataclasses import dataclass
from pathlib import Path

from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_limits

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
KIRC = [DATA / "cohorts" / "kirc_stage" / name for name in ("expression.csv.gz", "samples.csv")]
R_ON_ONE_THREAD = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "TZ": "UTC"}
_REPORT_MEMORY = """import atexit, sys
atexit.register(lambda: sys.stderr.write(open("/proc/self/status").read()))
"""
_REPEAT_FOR = 2.0  # seconds; a quicker job is run again, and its best time kept


@dataclass(frozen=True)
class Timed:
    seconds: float
    megabytes: float | None = None
    answer: object = None
    finished: bool = True  # False: stopped after ``seconds``

    def scaled(self, factor):
        return Timed(self.seconds * factor, self.megabytes, self.answer, self.finished)


@dataclass(frozen=True)
class Row:
    job: str
    input: str
    ours: Timed
    peer: str = ""
    theirs: Timed | None = None
    remark: str = ""

    HEADER = (
        "| Job | Input | mirsieve | Peer | Peer's time | Peer / mirsieve | Remarks |\n"
        + "|---" * 7
        + "|"
    )

    def __str__(self):
        theirs = ratio = ""
        if self.theirs:
            over = "" if self.theirs.finished else "over "
            times = self.theirs.seconds / self.ours.seconds
            theirs = over + duration(self.theirs.seconds)
            ratio = over + (f"{times:,.0f}x" if times >= 10 else f"{times:.2g}x")
            ratio = f"**{ratio}**" if times < 1 else ratio
        cells = self.job, self.input, duration(self.ours.seconds), self.peer, theirs, ratio
        memory = f"Peak memory {self.ours.megabytes:,.0f} MB" if self.ours.megabytes else ""
        return f"| {' | '.join([*cells, self.remark or memory])} |"


def duration(seconds):
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:,.{int(seconds < 100)}f} s"


def best_of(work, runs=None):
    """The least time of ``runs``, or of as many as fit in two seconds, and the last answer."""
    times = []
    while len(times) < (runs or 20) and (runs or sum(times) < _REPEAT_FOR):
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer


def cpu_seconds(work, runs=3):
    """The least processor time of ``runs``."""
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=runs))


def on_one_thread(work):
    """Time a call in this process. A first, quick run may only have loaded code, so it is extra."""
    with threadpool_limits(1):
        seconds, answer = best_of(work, runs=1)
        if seconds < 2 * _REPEAT_FOR:
            seconds, answer = best_of(work)
    return Timed(seconds, answer=answer)


def in_turns(ours, theirs, rounds=3):
    """The best time of each, taken by turns, since a shared machine's speed drifts."""
    timed = [(on_one_thread(ours), on_one_thread(theirs)) for _ in range(rounds)]
    return [min(side, key=lambda run: run.seconds) for side in zip(*timed, strict=True)]


def peak_megabytes():
    """Linux's high-water mark, which unlike getrusage owes nothing to the parent process."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def call(prepare, *arguments, limit=None):
    """Time the function that ``prepare(*arguments)`` returns, without imports or loading."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("spawn").Process(
        target=_serve, args=(sender, prepare, arguments)
    )
    process.start()
    sender.close()
    receiver.recv()
    if receiver.poll(limit):
        timed = receiver.recv()
    else:
        timed = Timed(limit, finished=False)
        process.terminate()
    process.join()
    return timed


def _serve(sender, prepare, arguments):
    work = prepare(*arguments)
    sender.send("ready")
    seconds, answer = best_of(work)
    sender.send(Timed(seconds, peak_megabytes(), answer))
    get_reusable_executor(reuse=True).shutdown()  # a peer's idle pool would keep this process alive


def cold(code, *words, env=None, runs=None):
    """Time a new Python process from start to exit."""
    command = [sys.executable, "-c", _REPORT_MEMORY + code, *map(str, words)]
    seconds, done = best_of(
        lambda: subprocess.run(command, capture_output=True, text=True, env=env), runs
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Timed(seconds, int(done.stderr.split("VmHWM:")[1].split()[0]) / 1024, done.stdout)


def command(*words, **options):
    """Time the command line from a cold start."""
    return cold(
        "import runpy; runpy.run_module('mirsieve', run_name='__main__')", *words, **options
    )


def in_r(script, folder, limit=None):
    """Run a script that prints its own seconds; ``limit`` also covers its start and reading."""
    Path(folder, "peer.R").write_text(script)
    try:
        printed = subprocess.check_output(
            ["Rscript", "peer.R"], cwd=folder, timeout=limit and limit + 10
        )
    except subprocess.TimeoutExpired:
        return Timed(limit, finished=False)
    return Timed(float(printed))
