"""A PostgreSQL server of our own: a new cluster in a temporary folder, on a free loopback port."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from glob import glob
from pathlib import Path

import psycopg

PASSWORD = "s3cret-of-the-store"
_NOBODY = 65534


def _programs():
    found = [f"{sys.prefix}/postgresql/bin/initdb", shutil.which("initdb"), *glob("/usr/lib/postgresql/*/bin/initdb")]
    initdb = next((path for path in found if path and os.path.exists(path)), None)
    assert initdb, "PostgreSQL's server is not installed: run tests/postgres/setup, or put initdb on PATH"
    return Path(initdb).resolve().parent


class Postgres:
    def __init__(self, *, fsync=False):
        """Only a power cut needs `fsync`. A crash of the server does not, and recovery with it takes a minute."""
        self._settings = ["-N", "200", "-c", f"fsync={fsync}"]

    def __enter__(self):
        self._programs, self._folder = _programs(), Path(tempfile.mkdtemp(prefix="postgres-"))
        self._options = {"cwd": self._folder, "env": {"LC_ALL": "C"}}
        (self._folder / "password").write_text(PASSWORD)
        if os.getuid() == 0:  # it refuses to run as root
            self._options |= {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
            os.chown(self._folder, _NOBODY, _NOBODY)
        options = ["-U", "owner", "-E", "UTF8", "--auth=scram-sha-256", "--pwfile=password", "--no-sync", "data"]
        subprocess.run([self._programs / "initdb", *options], check=True, stdout=subprocess.DEVNULL, **self._options)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def url(self, database="postgres", user="owner"):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def start(self):
        command = [self._programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        with open(self._folder / "log", "a") as log:
            self._process = subprocess.Popen([*command, *self._settings], stdout=log, stderr=log, **self._options)
        while True:
            assert self._process.poll() is None, (self._folder / "log").read_text()
            try:
                return psycopg.connect(self.url()).close()
            except psycopg.OperationalError:
                time.sleep(0.05)

    def crash(self):
        """With no checkpoint, so that the next start must recover from the log."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    @contextmanager
    def frozen(self):
        """Its sockets stay open, and the kernel still accepts connections."""
        self._process.send_signal(signal.SIGSTOP)
        listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid="], text=True)
        children = [
            int(pid) for pid, parent in map(str.split, listing.splitlines()) if int(parent) == self._process.pid
        ]

        def tell(number):
            for process in (*children, self._process.pid):
                with suppress(ProcessLookupError):
                    os.kill(process, number)

        tell(signal.SIGSTOP)
        try:
            yield
        finally:
            tell(signal.SIGCONT)

    def new_database(self):
        name = f"test_{secrets.token_hex(6)}"
        execute(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)


def execute(url, query, *values):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(query, values or None)
        return cursor.fetchall() if cursor.description else None
