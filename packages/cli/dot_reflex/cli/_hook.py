"""`dot-reflex hook PROGRAM`: one event on standard input, that program's reply on standard output, and status 0.

Only with `--strict`, a hook that cannot start ends with status 2, on which the programs block the call.
"""

import gc
import os
import sys


def main(arguments: list[str]) -> int:
    """Ends the process itself once it has replied."""
    gc.disable()  # the process is too short to need it
    sys.dont_write_bytecode = not _has_room()
    if sys.stdout is None:  # nobody is there to take a reply
        return 0
    output = os.dup(1)
    os.dup2(2, 1)  # nothing that a decider prints may get into the reply
    sys.stdout = sys.stderr
    try:
        _answer(arguments, output)
    except Exception as error:  # such as an upgrade that is half done
        print(f"dot-reflex: the hook cannot start: {error!r}", file=sys.stderr)
        if "--strict" in arguments:
            return 2
        os.write(output, b"{}\n")
    return 0


def _answer(arguments: list[str], output: int) -> None:
    from .._hooks._answering import Exchange, read_options
    from .._hooks._deadline import interrupt_after, reply_after, reply_and_exit
    from .._hooks._timeouts import DEADLINE

    options = read_options(arguments)
    exchange: Exchange | None = None
    reply_after(options.deadline or DEADLINE, output, lambda: None if exchange else {})
    exchange = Exchange(_input(), options)
    seconds = exchange.seconds
    margin = min(seconds / 5, 5)
    reply_after(seconds - margin, output, exchange.cautious)
    reply_after(seconds, output, exchange.ready)
    try:
        interrupt_after(seconds - 2.5 * margin)
        reply_and_exit(output, exchange.judged())
    finally:
        reply_and_exit(output, exchange.ready())


def _input() -> bytes:
    try:
        return b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    except OSError:
        return b""


def _has_room() -> bool:
    """For bytecode, which is wanted whatever the agent's environment says: compiling takes longer than five hooks.

    Python leaves a file that it could only half write, and then fails to import it.
    """
    if sys.platform == "win32":
        return True
    import resource

    disk = os.statvfs(os.path.dirname(__file__))
    return (
        disk.f_bavail * disk.f_frsize > 2**24 and resource.getrlimit(resource.RLIMIT_FSIZE)[0] == resource.RLIM_INFINITY
    )
