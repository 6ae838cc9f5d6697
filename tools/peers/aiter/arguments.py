"""Lays out a kernel's arguments by the struct that AITER's launcher declares for them."""

import re
from collections.abc import Mapping

from ..description import Argument, PeerError

# A pointer's value is the name of a buffer, or None.
Values = Mapping[str, str | int | float | None]

PADDING_BYTES = {"p1": 4, "p2": 8, "p3": 12}
SCALAR_KEYS = {"unsigned int": "u32", "uint32_t": "u32", "int": "i32", "float": "f32"}


def struct_members(source: str, struct: str) -> list[tuple[str, str]]:
    """Each member's type and name."""
    source = re.sub(r"//.*|/\*(?s:.*?)\*/", "", source)
    body = re.search(rf"struct\b[^;{{]*\b{struct}\s*{{(.*?)}}", source, re.DOTALL)
    if not body:
        raise PeerError(f"the launcher declares no struct {struct}")
    return re.findall(r"\s*([^;]*?)\s*\b(\w+)\s*;", body[1])


def declared_argument_bytes(code_object: bytes) -> int:
    """Reads one MessagePack integer of the code object's metadata."""
    found = re.search(rb"\.kernarg_segment_size(?:([\0-\x7f])|\xcc(.)|\xcd(..))", code_object, re.S)
    if not found:
        raise PeerError("the kernel's file is not a code object; is it a Git LFS pointer?")
    return int.from_bytes(b"".join(found.groups(b"")), "big")


def lay_out(source: str, struct: str, values: Values, code_object: bytes) -> list[Argument]:
    """Members that have no value stay zero.

    One struct serves a whole family, so it can be longer than what this kernel declares. HIP
    drops the rest, and so does this.
    """
    arguments: list[Argument] = []
    offset, end = 0, declared_argument_bytes(code_object)
    for member_type, name in struct_members(source, struct):
        key = "buffer" if member_type.endswith("*") else SCALAR_KEYS.get(member_type)
        if not key and member_type not in PADDING_BYTES:
            raise PeerError(f"{struct}.{name} has the unknown type {member_type}")
        size = PADDING_BYTES.get(member_type, 8 if key == "buffer" else 4)
        if key and name in values and offset + size <= end:
            arguments.append({"name": name, "offset": offset, key: values[name]})
        offset += size
    return arguments
