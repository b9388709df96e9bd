"""What decides a part's bits besides its plan, as a text that maker.json holds and that messages show."""

import re

# The only version that did not name itself in a maker, nor put the maker into the records of its parts.
FIRST_VERSION = "0.1.0"


def describe_maker(kind: str, model: str, build: str, version: str) -> str:
    return f"{kind} ({model}) with build {build}" + ("" if version == FIRST_VERSION else f" of version {version}")


def version_of(maker: str) -> str:
    named = re.search(r" of version ([\d.]+)$", maker)
    return named[1] if named else FIRST_VERSION


def is_older(version: str, other: str) -> bool:
    return [*map(int, version.split("."))] < [*map(int, other.split("."))]
