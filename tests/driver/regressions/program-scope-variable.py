"""The kernels of a SPIR-V program share its variables, even if one cannot be translated."""

import subprocess

from support import cl, context, create_buffer, np, queue, read_buffer

STORE_KERNEL = """%{name} = OpFunction %void None %kernel_type
%{name}_out = OpFunctionParameter %pointer
%{name}_entry = OpLabel
%{name}_old = OpLoad %int %variable
%{name}_new = {opcode} %int %{name}_old %three
OpStore %variable %{name}_new
OpStore %{name}_out %{name}_new
OpReturn
OpFunctionEnd
"""
ASSEMBLY = (
    """OpCapability Addresses
OpCapability Kernel
OpCapability Pipes
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %add "add"
OpEntryPoint Kernel %multiply "multiply"
OpEntryPoint Kernel %unsupported "unsupported"
%void = OpTypeVoid
%int = OpTypeInt 32 0
%three = OpConstant %int 3
%pointer = OpTypePointer CrossWorkgroup %int
%kernel_type = OpTypeFunction %void %pointer
%variable = OpVariable %pointer CrossWorkgroup %three
%pipe = OpTypePipe ReadOnly
%pipe_kernel_type = OpTypeFunction %void %pipe
%unsupported = OpFunction %void None %pipe_kernel_type
%input = OpFunctionParameter %pipe
%entry = OpLabel
%count = OpGetNumPipePackets %int %input %three %three
OpStore %variable %count
OpReturn
OpFunctionEnd
"""
    + STORE_KERNEL.format(name="add", opcode="OpIAdd")
    + STORE_KERNEL.format(name="multiply", opcode="OpIMul")
)
command = ["spirv-as", "--target-env", "spv1.0", "-o", "-", "-"]
spirv = subprocess.run(command, input=ASSEMBLY.encode(), capture_output=True, check=True).stdout
program = cl.Program(context, spirv).build()
out = create_buffer(np.zeros(1, np.int32))
for name, expected in [("add", 6), ("multiply", 18), ("add", 21)]:
    cl.Kernel(program, name)(queue, (1,), None, out)
    observed = read_buffer(out, np.int32)[0]
    assert observed == expected, f"{name} stored {observed}, expected {expected}"
