"""Label the groups of keys so that Spark spreads them evenly over any number of partitions.

Spark puts a row into the partition `hash(label) % partitions`. With the labels 0 to 31, one of two
partitions would get 20 groups. Its hash of an INT is MurmurHash3, which can be inverted, so the
groups get labels with consecutive hashes. Under another hash, only the balance would be lost.
"""

from functools import cache

_MODULUS = 2**32
_SPARK_SEED = 42
_BYTES = 4
_HASH_OF_ZERO = 933_211_791


@cache
def label_of(group: int) -> int:
    """Return the signed 32-bit number whose hash lies `group` above that of 0."""
    bits = _unshift(_HASH_OF_ZERO + group, 16)
    bits = _unshift(_divide(bits, 0xC2B2AE35), 13)
    bits = _unshift(_divide(bits, 0x85EBCA6B), 16) ^ _BYTES
    bits = _rotate_right(_divide(bits - 0xE6546B64, 5), 13) ^ _SPARK_SEED
    bits = _divide(_rotate_right(_divide(bits, 0x1B873593), 15), 0xCC9E2D51)
    return bits - _MODULUS if bits >= _MODULUS // 2 else bits


def largest_share(groups: int, partitions: int) -> float:
    """Return the share of the groups that the fullest partition gets."""
    return -(-groups // partitions) / groups


def _unshift(bits: int, places: int) -> int:
    """Undo `bits ^= bits >> places`, for 11 or more places."""
    return bits ^ (bits >> places) ^ (bits >> 2 * places)


def _divide(bits: int, factor: int) -> int:
    return bits * pow(factor, -1, _MODULUS) % _MODULUS


def _rotate_right(bits: int, places: int) -> int:
    return (bits >> places | bits << (32 - places)) % _MODULUS
