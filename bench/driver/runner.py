"""A contestant's process. It is stopped between its turns, so its idle threads cannot spin."""

import os
import signal
import socket
import subprocess
import tempfile

from bench.driver.arrays import SharedArrays
from bench.driver.problem import BenchError, Contestant, Problem

PATIENCE_SECONDS = 120
THREAD_VARIABLES = [
    f"{library}_NUM_THREADS"
    for library in ("OMP", "OPENBLAS", "BLIS", "MKL", "HL", "NUMBA", "COPT")
]


def _environment(contestant: Contestant) -> dict[str, str]:
    environment = dict(os.environ)
    environment.pop("OPENBLAS_CORETYPE", None)  # it would override OpenBLAS's own choice
    environment |= dict.fromkeys(THREAD_VARIABLES, str(contestant.threads))
    if contestant.threads > 1:
        environment |= {"OMP_WAIT_POLICY": "active", "OMP_PROC_BIND": "true"}
    return environment | contestant.environment


class Runner:
    def __init__(self, contestant: Contestant, problem: Problem, arrays: SharedArrays) -> None:
        self.contestant = contestant
        self.times: list[float] = []
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(PATIENCE_SECONDS)
        self._replies = self._socket.makefile()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the process)
        with theirs:
            self._process = subprocess.Popen(
                contestant.command + problem.arguments() + arrays.arguments(),
                stdin=theirs.fileno(),
                stdout=self._log,
                stderr=self._log,
                env=_environment(contestant),
                pass_fds=[arrays.descriptor],
            )

    def accepts(self) -> bool:
        """Waits for the contestant to get ready, or to decline."""
        if self._reply():
            self._stop()
            return True
        if self._process.wait() != 0:
            raise self._failure()
        return False

    def take_turn(self, seconds: float) -> float:
        """Seconds a call, timed for about `seconds`; 0 makes a single call."""
        self._process.send_signal(signal.SIGCONT)
        try:
            self._socket.sendall(f"{seconds}\n".encode())
        except OSError:
            raise self._failure() from None
        reply = self._reply()
        if not reply:
            raise self._failure()
        self._stop()
        return float(reply)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for stream in (self._replies, self._socket, self._log):
            stream.close()

    def _reply(self) -> str:
        try:
            return self._replies.readline()
        except TimeoutError:
            raise BenchError(f"gave no reply in {PATIENCE_SECONDS} s") from None
        except ConnectionError:
            return ""

    def _stop(self) -> None:
        os.kill(self._process.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, self._process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def _failure(self) -> BenchError:
        status = self._process.wait()
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
        return BenchError(": ".join([f"ended with status {status}", *last_words]))
