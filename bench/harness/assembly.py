"""Counts instructions by kind in Lanewise's assembly listings."""

from __future__ import annotations

import re
from collections import Counter

_X86_INSTRUCTION = re.compile(r"^  [0-9a-f]{4,}  (.*)", re.MULTILINE)
_X86_MEMORY_OPERAND = re.compile(r"(\w+) ptr \[(.*?)\]")
_X86_VECTOR_OPERAND_SIZES = ("xmmword", "ymmword", "zmmword")
# Extending loads and truncating stores access a whole vector through a narrower memory operand.
_X86_CONVERTING_MOVE = re.compile(r"vpmov|vcvt(ph|ps|pd|u?dq)2")
_GEN_INSTRUCTION = re.compile(r"^(?:\(\S+\))? +([a-z].*)", re.MULTILINE)
_ARC_INSTRUCTION = re.compile(r"^\t([a-z].*)", re.MULTILINE)
_GLOBAL_LABEL = re.compile(r"^(\w+):$", re.MULTILINE)


def _classify_x86(instruction: str) -> str | None:
    if instruction.startswith(("push", "pop ")):
        return "spills"
    operand = _X86_MEMORY_OPERAND.search(instruction)
    if not operand or instruction.startswith("prefetch"):
        return None
    size, address = operand.groups()
    if re.search(r"[xyz]mm", address):
        return "gathers"
    if address.startswith("0x"):  # RIP-relative: the constant pool
        return None
    if address.startswith("rsp"):
        return "spills"
    if instruction.startswith(("vinsert", "vextract", "vbroadcast")):  # one lane's data
        return "scalarised"
    is_vector = size in _X86_VECTOR_OPERAND_SIZES or _X86_CONVERTING_MOVE.match(instruction)
    return "contiguous" if is_vector else "scalarised"


def _classify_gen(instruction: str) -> str | None:
    if not instruction.startswith("send"):
        return None
    return "spills" if "// scratch" in instruction else "sends"


def _classify_arc(instruction: str) -> str | None:
    if instruction.startswith(("push", "pop")) or "[sp" in instruction:
        return "spills"
    return "scalarised" if instruction.startswith(("ld", "st")) else None


def count_instructions(target: str, listing: str) -> Counter[str]:
    """Returns the total as "instructions", and the count of each kind of memory access."""
    if target.startswith("x86"):
        pattern, classify = _X86_INSTRUCTION, _classify_x86
    elif target.startswith("gen"):
        pattern, classify = _GEN_INSTRUCTION, _classify_gen
    else:
        pattern, classify = _ARC_INSTRUCTION, _classify_arc
    # Alignment padding varies with the size of the preceding code.
    instructions = [line for line in pattern.findall(listing) if not line.startswith("nop")]
    if not instructions:
        raise LookupError(f"no {target} instruction in the listing {listing[:200]!r}")
    counts = Counter(filter(None, map(classify, instructions)))
    counts["instructions"] = len(instructions)
    return counts


def split_functions(listing: str) -> dict[str, str]:
    """Splits an x86 or ARC listing at its labels, and leaves out data objects."""
    _, *parts = _GLOBAL_LABEL.split(listing)
    sections = zip(parts[::2], parts[1::2], strict=True)
    return {name: text for name, text in sections if f"\t{name},@object" not in listing}
