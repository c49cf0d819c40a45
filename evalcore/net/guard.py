"""Keeps a plan that was saved through the web away from the server's own networks."""

import asyncio
import ipaddress
import shlex
import socket
from collections.abc import Iterable

from evalcore.net.errors import CallError
from evalcore.schema.plan import DEFAULT_WORKSPACE

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def allow_command(what: str, workspace: str) -> str:
    """What an operator types to allow something in a workspace."""
    return f"evalcore allow {what}" + f" --workspace {shlex.quote(workspace)}" * (workspace != DEFAULT_WORKSPACE)


class AddressGuard:
    """Lets public addresses through, and the private ones that an operator has allowed. Never a link-local one."""

    def __init__(self, allowed_networks: Iterable[str], workspace: str = DEFAULT_WORKSPACE) -> None:
        self.workspace = workspace
        self.allowed = [ipaddress.ip_network(network) for network in allowed_networks]

    def objection(self, text: str) -> str | None:
        """Why an IP address may not be reached, if it may not."""
        address = ipaddress.ip_address(text)
        if isinstance(address, ipaddress.IPv6Address):
            translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
            address = address.ipv4_mapped or address.sixtofour or translated or address
        if address.is_link_local:
            return f"{address} is a link-local address, which a plan saved through the web may never reach"
        if (address.is_global and not address.is_multicast) or any(address in network for network in self.allowed):
            return None
        command = allow_command(f"network {address}", self.workspace)
        return f"{address} is a private address; an operator can allow it with: {command}"

    async def check_host(self, host: str) -> None:
        """Raises if a name has a forbidden address. It is for calls whose sockets a proxy or a library opens."""
        try:
            found = await asyncio.to_thread(socket.getaddrinfo, host, None)
        except OSError as error:
            raise CallError(f"cannot look up {host}: {error.strerror}", transient=True, unsent=True) from None
        for info in found:
            if objection := self.objection(str(info[4][0])):
                raise CallError(f"cannot connect to {host}: {objection}")
