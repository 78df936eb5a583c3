"""Modules shared by the tools in bench/ and the workloads in kernels/workloads/."""
