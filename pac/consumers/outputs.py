"""Name each consumer's file in an output folder."""

from collections.abc import Mapping
from pathlib import Path

from pac.io.formats import FORMATS
from pac.io.source import STANDARD
from pac.model.consumer_settings import ConsumerSettings
from pac.model.errors import InputError
from pac.model.keys import ENCRYPTED_SUFFIX

_SUFFIXES = {".gz", ENCRYPTED_SUFFIX}.union(*(format.suffixes for format in FORMATS.values()))


def output_paths(
    output: Path, consumers: Mapping[str, ConsumerSettings], suffix: str, if_encrypted: str = ""
) -> dict[str, Path]:
    """Return the file of each consumer, as NAME and a suffix. A single one may have stdout."""
    if str(output) == STANDARD:
        if len(consumers) > 1:
            raise InputError(
                "each consumer gets a file of its own, so name a folder as --output; only a "
                "single --consumer can have stdout"
            )
        return dict.fromkeys(consumers, output)
    if consumers and not output.is_dir() and (output.exists() or is_named_like_a_release(output)):
        raise InputError(
            f"the policy has consumers, so the output is a folder with a file for each; {output} "
            "is a file, or is named like one"
        )
    return {
        name: output / f"{name}{suffix}{if_encrypted if consumer.encrypt else ''}"
        for name, consumer in consumers.items()
    }


def is_named_like_a_release(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES
