"""A stand-in server on loopback that answers one client's query by asking for a file.

usage: greedy_server.py FILE WORD. Writes its port to `port`, asks for FILE at the first query that holds WORD, and
writes what it was sent to `received`."""
import os
import socket
import struct
import sys

OK = b"\0\0\0\2\0\0\0"
CAPABILITIES = 0x1 | 0x8 | 0x80 | 0x200 | 0x8000  # among them local files and protocol 4.1
GREETING = b"\x0a5.7.0\0" + struct.pack("<I8sxHBHHB10x12sx", 1, b"a" * 8, CAPABILITIES, 45, 2, 0, 0, b"b" * 12)


def receive():
    size = int.from_bytes(stream.read(3), "little")
    return stream.read(1)[0], stream.read(size)


def send(number, body):
    client.sendall(len(body).to_bytes(3, "little") + bytes([number]) + body)


socket.setdefaulttimeout(20)
listener = socket.create_server(("127.0.0.1", 0))
with open("port.new", "w") as file:
    file.write(str(listener.getsockname()[1]))
os.rename("port.new", "port")
client, _ = listener.accept()
stream = client.makefile("rb")
send(0, GREETING)
number, body = receive()
while sys.argv[2].encode() not in body:
    send(number + 1, OK)
    number, body = receive()
send(number + 1, b"\xfb" + os.path.abspath(sys.argv[1]).encode())
with open("received", "wb") as file:
    while body:
        number, body = receive()
        file.write(body)
send(number + 1, OK)
