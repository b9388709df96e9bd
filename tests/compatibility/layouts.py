"""For gdb: prints the size of each struct of ours in an object file, and each member's place and size."""

import re

import gdb

for line in gdb.execute("info types -q ^avdenoise", to_string=True).splitlines():
    # Templates are left out, since their names hold types that each system spells in its own way.
    if found := re.fullmatch(r"\d+:\s+(struct )?(avdenoise[\w:]+);", line):
        kind = gdb.lookup_type((found[1] or "") + found[2])
        if kind.code == gdb.TYPE_CODE_STRUCT:
            members = [field for field in kind.fields() if hasattr(field, "bitpos")]
            print(found[2], kind.sizeof, *(f"{each.name}@{each.bitpos}+{each.type.sizeof}" for each in members))
