"""Read an untrusted `.npz` from memory: no pickle, sizes checked first, and no copy of stored arrays.

`numpy.load` allocates whatever shape a file claims, and reads all of an array of which scoring needs a
twentieth.
"""

from __future__ import annotations

import io
import math
import mmap
import struct
import zipfile
import zlib
from tokenize import TokenError
from typing import IO, cast

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError

MAX_FRAME_BYTES = 1 << 30
MAX_ARRAYS = 64
DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError, OverflowError)
_HEADER_BYTES = 4096
_CHECKED_BYTES = 1 << 20


class _BufferFile(io.RawIOBase):
    """A seekable file over a buffer; `io.BytesIO` would copy it."""

    def __init__(self, buffer: memoryview) -> None:
        self._buffer, self._position = buffer, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        position = offset + (0, self._position, len(self._buffer))[whence]
        if position < 0:
            raise OSError("seek before the start")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        data = bytes(self._buffer[self._position : None if size < 0 else self._position + size])
        self._position += len(data)
        return data


def map_file(file: IO[bytes]) -> memoryview:
    """The whole of an open file, paged in on demand. The view outlives the file object."""
    if file.seek(0, io.SEEK_END) == 0:
        return memoryview(b"")
    return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def open_zip(buffer: memoryview) -> zipfile.ZipFile:
    """The zip archive that `buffer` holds."""
    return zipfile.ZipFile(cast("IO[bytes]", _BufferFile(buffer)))


def member_bytes(
    archive: zipfile.ZipFile, buffer: memoryview, member: zipfile.ZipInfo, *, checksum: bool
) -> memoryview:
    """One member of `archive`, which lies in `buffer`; never more than the size that it declares.

    A large stored member is returned in place and unread, unless `checksum` asks for its CRC to be tested.
    """
    if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("is encrypted, or compressed by something other than deflate")
    with archive.open(member) as file:
        if checksum or member.compress_type != zipfile.ZIP_STORED or member.file_size <= _CHECKED_BYTES:
            return memoryview(file.read(member.file_size))
    name_length, extra_length = struct.unpack_from("<HH", buffer, member.header_offset + 26)
    start = member.header_offset + 30 + name_length + extra_length
    return buffer[start : start + member.file_size]


def read_npz(buffer: memoryview, *, checksum: bool = False) -> dict[str, Array]:
    """The read-only arrays of an `.npz`. Raises InputError with the cause, but not the file's name."""
    try:
        with open_zip(buffer) as archive:
            members = archive.infolist()
            if len(members) > MAX_ARRAYS or sum(member.file_size for member in members) > MAX_FRAME_BYTES:
                raise InputError(f"holds more than {MAX_ARRAYS} arrays or {MAX_FRAME_BYTES >> 20} MiB")
            return {
                member.filename.removesuffix(".npy"): _read_npy(
                    member_bytes(archive, buffer, member, checksum=checksum)
                )
                for member in members
            }
    except InputError:
        raise
    except (*DAMAGE, OSError, ValueError, TypeError, SyntaxError, TokenError) as error:
        raise InputError(f"is damaged, or is not an .npz file ({error})") from error


def _read_npy(buffer: memoryview) -> Array:
    start = io.BytesIO(buffer[:_HEADER_BYTES])
    old = np.lib.format.read_magic(start) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    shape, fortran_order, dtype = read_header(start)
    if dtype.hasobject:
        raise InputError("holds pickled objects, which are never loaded; save plain arrays, and omit None")
    array = np.frombuffer(buffer, dtype, math.prod(shape), start.tell())
    return array.reshape(shape, order="F" if fortran_order else "C")
