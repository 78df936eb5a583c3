"""Dispatches zebins through Intel's OpenCL runtime into an AUB capture file, without a GPU.

Usage: capture_dispatches.py PRODUCT PLAN.json CAPTURE.aub

PLAN.json lists launches: {"zebin": path, "kernel": name, "global": [...], "local": [...],
"offset": [...], "arguments": [[kind, value], ...]}. A kind is "buffer", "svm" or "value", with the
bytes in hexadecimal, "local" with a size, or "null". An "svm" argument points into the middle of
its allocation.
"""

import ctypes
import json
import os
import sys
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

CL_DEVICE_TYPE_GPU = 4
CL_MEM_READ_WRITE = 1
CL_MEM_COPY_HOST_PTR = 32
SVM_OFFSET = 256


def load_runtime(product, capture_path):
    os.environ.update(
        OCL_ICD_VENDORS="/etc/OpenCL/vendors/intel.icd",
        NEOReadDebugKeys="1",
        SetCommandStreamReceiver="1",  # AUB file only; the simulation modes open a socket
        UseAubStream="0",
        ProductFamilyOverride=product,
        AUBDumpCaptureFileName=capture_path,
    )
    if product in ("adlp", "adln"):
        # The runtime has no default topology or thread count for these; a real GPU reports them.
        os.environ.update(HardwareInfoOverride="1x2x16", OverrideMaxWorkgroupSize="256")
    return ctypes.CDLL("libOpenCL.so.1")


def check_status(function, status):
    if status:
        raise RuntimeError(f"{function.__name__} returned {status}")


def call_checked(function, *arguments):
    check_status(function, function(*arguments))


def create_object(function, *arguments):
    status = c_int()
    function.restype = c_void_p
    handle = c_void_p(function(*arguments, byref(status)))
    check_status(function, status.value)
    return handle


def create_interior_pointer(opencl, context, contents):
    opencl.clSVMAlloc.restype = c_void_p
    size = c_size_t(SVM_OFFSET + len(contents))
    pointer = c_void_p(
        opencl.clSVMAlloc(context, c_uint64(CL_MEM_READ_WRITE), size, 0) + SVM_OFFSET
    )
    ctypes.memmove(pointer, contents, len(contents))
    return pointer


def set_argument(opencl, context, kernel, index, kind, value):
    if kind == "svm":
        pointer = create_interior_pointer(opencl, context, bytes.fromhex(value))
        call_checked(opencl.clSetKernelArgSVMPointer, kernel, index, pointer)
        return
    if kind == "local":
        size, data = value, None
    elif kind == "value":
        size, data = len(value) // 2, bytes.fromhex(value)
    else:
        buffer = c_void_p()
        if kind == "buffer":
            contents = bytes.fromhex(value)
            flags, length = c_uint64(CL_MEM_COPY_HOST_PTR), c_size_t(len(contents))
            buffer = create_object(opencl.clCreateBuffer, context, flags, length, contents)
        size, data = ctypes.sizeof(buffer), byref(buffer)
    call_checked(opencl.clSetKernelArg, kernel, index, c_size_t(size), data)


def dispatch_kernel(opencl, device, context, queue, launch):
    binary = Path(launch["zebin"]).read_bytes()
    size, data = byref(c_size_t(len(binary))), byref(c_char_p(binary))
    program = create_object(
        opencl.clCreateProgramWithBinary, context, 1, byref(device), size, data, None
    )
    call_checked(opencl.clBuildProgram, program, 0, None, None, None, None)
    kernel = create_object(opencl.clCreateKernel, program, launch["kernel"].encode())
    for index, (kind, value) in enumerate(launch["arguments"]):
        set_argument(opencl, context, kernel, index, kind, value)
    dimensions = len(launch["global"])
    sizes = [(c_size_t * dimensions)(*launch[key]) for key in ("offset", "global", "local")]
    call_checked(opencl.clEnqueueNDRangeKernel, queue, kernel, dimensions, *sizes, 0, None, None)
    call_checked(opencl.clFinish, queue)


def main(product, plan_path, capture_path):
    opencl = load_runtime(product, capture_path)
    platform, device = c_void_p(), c_void_p()
    call_checked(opencl.clGetPlatformIDs, 1, byref(platform), None)
    device_type = c_uint64(CL_DEVICE_TYPE_GPU)
    call_checked(opencl.clGetDeviceIDs, platform, device_type, 1, byref(device), None)
    context = create_object(opencl.clCreateContext, None, 1, byref(device), None, None)
    queue = create_object(opencl.clCreateCommandQueue, context, device, c_uint64(0))
    for launch in json.loads(Path(plan_path).read_text()):
        try:
            dispatch_kernel(opencl, device, context, queue, launch)
        except RuntimeError as error:
            sys.exit(f"kernel {launch['kernel']} on {product}: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
