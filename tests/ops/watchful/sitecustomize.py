"""On PYTHONPATH, this has every Python process note and refuse any look-up or connection beyond loopback."""

import asyncio
import os
import socket
import sys
import types
from urllib.parse import urlsplit

import pycurl

LOCAL = (None, "", "localhost", "::1", socket.gethostname())


def watch(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    if host not in LOCAL and not host.startswith("127."):
        with open(os.environ["OUTSIDE_LOG"], "a") as log:
            print(host, sys.orig_argv, file=log)
        raise OSError(f"{host} is not on loopback")


def watched_transfer(pool, handle, start=pycurl.AsyncCurlMulti.add_handle):
    watch("socket.getaddrinfo", [urlsplit(handle.getinfo(pycurl.EFFECTIVE_URL)).hostname or "a URL with no host"])
    return start(pool, handle)


sys.addaudithook(watch)
# These three open sockets from C, where the hook would not see them.
pycurl.AsyncCurlMulti.add_handle = watched_transfer
sys.modules["aiodns"] = None
sys.modules["uvloop"] = types.ModuleType("uvloop")
sys.modules["uvloop"].new_event_loop = asyncio.new_event_loop
