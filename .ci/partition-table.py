"""Writes an ESP partition table to standard output, with one application from 64 KiB to the end of 4 MiB."""

import hashlib
import struct
import sys

APPLICATION, FACTORY, START, END = 0, 0, 0x10000, 0x400000

entry = struct.pack("<2sBBII16sI", b"\xaa\x50", APPLICATION, FACTORY, START, END - START, b"factory", 0)
checksum = b"\xeb\xeb".ljust(16, b"\xff") + hashlib.md5(entry).digest()
sys.stdout.buffer.write((entry + checksum).ljust(0xC00, b"\xff"))
