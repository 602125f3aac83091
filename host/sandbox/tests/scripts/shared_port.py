"""Serves on a port that a stranger has at another address, and prints whom each connection reaches.

python3 shared_port.py PORT OWN_ADDRESS SOURCE,DESTINATION...
"""

import socket
import sys


def family(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


port, own = int(sys.argv[1]), sys.argv[2]
with socket.socket(family(own)) as server:
    server.bind((own, port))
    server.listen()
    for source, destination in (route.split(",") for route in sys.argv[3:]):
        with socket.socket(family(source)) as client:
            client.bind((source, 0))
            refused = client.connect_ex((destination, port))
            print("nobody" if refused else client.getpeername()[0])
