/* All of Lanewise's public interface. */
#pragma once

#include <lanewise/analysis.h>
#include <lanewise/arena.h>
#include <lanewise/arguments.h>
#include <lanewise/base.h>
#include <lanewise/builder.h>
#include <lanewise/compile.h>
#include <lanewise/cpu.h>
#include <lanewise/gen.h>
#include <lanewise/golden.h>
#include <lanewise/input.h>
#include <lanewise/interpreter.h>
#include <lanewise/ir.h>
#include <lanewise/launch.h>
#include <lanewise/launch_file.h>
#include <lanewise/memory.h>
#include <lanewise/number.h>
#include <lanewise/opcode.h>
#include <lanewise/pass.h>
#include <lanewise/run.h>
#include <lanewise/shapes.h>
#include <lanewise/text.h>
#include <lanewise/type.h>
#include <lanewise/validate.h>
#include <lanewise/view.h>
