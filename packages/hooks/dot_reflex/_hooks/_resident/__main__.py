"""Takes a listening socket as its standard input, and that socket's path and inode as its arguments."""

import os
import socket
import sys

from .._bytecode import keep_bytecode

if __name__ == "__main__":
    os.chdir("/")
    listener = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    keep_bytecode()

    from ._pool import Pool

    Pool(listener, sys.argv[1], int(sys.argv[2])).serve()
