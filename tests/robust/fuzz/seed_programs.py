"""seed_programs.py DIRECTORY FILE.cl...: program binaries without checksums."""

import os
import sys
from pathlib import Path

import pyopencl as cl

CHECKSUM_BYTES = 16
LINKED = [
    "constant int base = 3; int twice(int x) { return 2 * x + base; }",
    "extern constant int base; int twice(int);"
    'kernel void k(global int *p) { printf("%d", twice(*p) + base); }',
]

os.environ["PYOPENCL_NO_CACHE"] = "1"
context = cl.create_some_context(interactive=False)
programs = [cl.Program(context, Path(name).read_text()).build() for name in sys.argv[2:]]
programs.append(cl.link_program(context, [cl.Program(context, s).compile() for s in LINKED]))
for index, program in enumerate(programs):
    Path(sys.argv[1], f"seed-{index}").write_bytes(program.binaries[0][CHECKSUM_BYTES:])
