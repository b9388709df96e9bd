"""Names of image sequences, read as avdenoise reads them."""

import os
import re

EXTENSIONS = (".dpx", ".tif", ".tiff", ".exr", ".png", ".jpg", ".jpeg")
NUMBER = re.compile(r"%(0\d{1,2}|)d", re.ASCII)


def is_image(path: str) -> bool:
    return path.lower().endswith(EXTENSIONS)


def is_sequence(path: str) -> bool:
    """A file that really has such a name is that file."""
    return is_image(path) and bool(NUMBER.search(os.path.basename(path))) and not os.path.exists(path)


def images_by_number(sequence: str) -> dict[int, str]:
    """The images that exist, in the order of their names."""
    folder, name = os.path.split(sequence)
    *_, mark = NUMBER.finditer(name)
    before, digits, after = name[: mark.start()], mark[1], name[mark.end() :]
    numbered = re.compile(rf"{re.escape(before)}(\d+){re.escape(after)}", re.ASCII)
    return {
        int(found[1]): os.path.join(folder, found[0])
        for found in map(numbered.fullmatch, sorted(os.listdir(folder)))
        if found and found[1] == str(int(found[1])).zfill(int(digits or 1))
    }


def images_of(sequence: str) -> list[str]:
    return list(images_by_number(sequence).values())
