"""Makes a long recording of a short one, the same run again and again, or several short ones."""

import struct
from array import array
from pathlib import Path

EXIT, FORK, SAMPLE, FIRST_USER_RECORD = 4, 7, 9, 64
ATTRIBUTES_AT, DATA_SIZE_AT, FEATURES_AT = 24, 48, 72
IDENTIFIER = 1 << 16
IP_TID, ID_STREAM_CPU = 0x3, 0x2c0


def ones(bits):
    return bin(bits).count("1")


def time_words(words, sample_type):
    """The index of each word that holds a time."""
    in_sample = 1 + ones(sample_type & (IDENTIFIER | IP_TID))
    from_end = 1 + ones(sample_type & (IDENTIFIER | ID_STREAM_CPU))
    found, at = [], 0
    while at < len(words):
        kind, length = words[at] & 0xffffffff, words[at] >> 51
        if kind == SAMPLE:
            found.append(at + in_sample)
        elif kind < FIRST_USER_RECORD:
            found += [at + length - from_end] + [at + 3] * (kind in (EXIT, FORK))
        at += length
    return found


def around(whole: bytes, new_size: int) -> tuple[bytearray, bytearray]:
    """What stands before and after the records, once those have another size."""
    _, _, start, size = struct.unpack_from("<4Q", whole, ATTRIBUTES_AT)
    head, tail = bytearray(whole[:start]), bytearray(whole[start + size:])
    struct.pack_into("<Q", head, DATA_SIZE_AT, new_size)
    for feature in range(ones(int.from_bytes(head[FEATURES_AT:FEATURES_AT + 32], "little"))):
        offset, = struct.unpack_from("<Q", tail, 16 * feature)
        struct.pack_into("<Q", tail, 16 * feature, offset + new_size - size)
    return head, tail


def split(source: str, count: int) -> list[bytes]:
    """Recordings that share out the samples. Each also has all other records up to its end."""
    whole = Path(source).read_bytes()
    _, _, at, size = struct.unpack_from("<4Q", whole, ATTRIBUTES_AT)
    start, others, parts = at, bytearray(), []
    for part in range(1, count + 1):
        records = bytearray(others)
        while at < start + size * part // count:
            kind, _, length = struct.unpack_from("<IHH", whole, at)
            records += whole[at:at + length]
            if kind != SAMPLE:
                others += whole[at:at + length]
            at += length
        head, tail = around(whole, len(records))
        parts.append(bytes(head + records + tail))
    return parts


def repeat(source, target, copies):
    whole = Path(source).read_bytes()
    attributes, _, start, size = struct.unpack_from("<4Q", whole, ATTRIBUTES_AT)
    sample_type, = struct.unpack_from("<Q", whole, attributes + 24)
    head, tail = around(whole, size * copies)
    words = array("Q", whole[start:start + size])
    indexes = time_words(words, sample_type)
    times = [words[index] for index in indexes if words[index]]
    first = min(times)
    step = max(times) - first + 1_000_000
    # What perf found before it started has no time, but must not reach into the copy before.
    for index in indexes:
        words[index] = words[index] or first - 1
    with open(target, "wb") as file:
        file.write(head)
        for _ in range(copies):
            words.tofile(file)
            for index in indexes:
                words[index] += step
        file.write(tail)
