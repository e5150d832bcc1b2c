"""`dot-reflex hook PROGRAM`: one event on standard input, that program's reply on standard output, and status 0.

Only with `--strict`, a hook that cannot start ends with status 2, on which the programs block the call.
"""

import gc
import os
import sys


def main(arguments: list[str]) -> int:
    """Ends the process itself once it has replied."""
    gc.disable()  # the process is too short to need it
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
    from .._hooks._bytecode import keep_bytecode

    keep_bytecode()
    from .._hooks._deadline import Replier
    from .._hooks._resident._client import find_resident
    from .._hooks._timeouts import DEADLINE, deadline_in

    replier, seconds = Replier(output), deadline_in(arguments) or DEADLINE
    is_read = False
    replier.send_at(seconds, lambda: None if is_read else {})
    data = _input()
    resident = find_resident(seconds / 3)
    delivery = os.urandom(6).hex()  # by which the event is found on record, if the reply is lost
    if resident and (line := resident.ask(["event", delivery, str(os.getpid()), *sys.argv], data)):
        replier.send_line(line)

    from .._hooks._answering import Exchange, read_options

    exchange = Exchange(data, read_options(arguments), delivery, resident)
    seconds, is_read = exchange.seconds, True
    margin = min(seconds / 5, 5)
    replier.send_at(seconds - margin, exchange.cautious)
    replier.send_at(seconds, exchange.ready)
    try:
        replier.interrupt_at(seconds - 2.5 * margin)
        replier.send(exchange.judged())
    finally:
        replier.send(exchange.ready())


def _input() -> bytes:
    try:
        return b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    except OSError:
        return b""
