"""Where others can find a server that listens on all of this machine's addresses."""

from ipaddress import ip_address

import ifaddr

_EVERYWHERE = ("0.0.0.0", "::", "[::]")
# Bridges to containers and virtual machines, which nobody in the room can reach.
_VIRTUAL_ADAPTERS = ("docker", "br-", "veth", "virbr", "vmnet", "vboxnet")


def network_urls(host: str, port: int) -> list[str]:
    if host not in _EVERYWHERE:
        return []
    wants_ipv4 = host == "0.0.0.0"
    addresses = [
        ip_address(found.ip if isinstance(found.ip, str) else found.ip[0])
        for adapter in ifaddr.get_adapters()
        if not adapter.name.startswith(_VIRTUAL_ADAPTERS)
        for found in adapter.ips
        if found.is_IPv4 == wants_ipv4
    ]
    return [
        f"http://{address}:{port}/" if wants_ipv4 else f"http://[{address}]:{port}/"
        for address in dict.fromkeys(addresses)
        if not address.is_loopback and not address.is_link_local
    ]
