/* The installed tree, used as a third-party project would. scripts/check-release goes further. */
#include "tests/cli/command.h"

/* A program must have the sanitizers that its library has. */
#ifdef __SANITIZE_ADDRESS__
#define SANITIZE "-fsanitize=address,undefined"
#else
#define SANITIZE ""
#endif

/* The tree is moved afterwards, to show that it is relocatable. Naming the component preserves the
 * manifest of a real installation. */
#define INSTALL                                                                                    \
    "cmake --install \"$build\" --component Unspecified --prefix first >/dev/null; mv first root;"
#define WITH_ROOT                                                                                  \
    "lib=$(dirname \"$(find \"$PWD/root\" -name liblanewise.so)\"); doc=root/share/doc/lanewise;"  \
    "export PKG_CONFIG_PATH=$lib/pkgconfig LD_LIBRARY_PATH=$lib CFLAGS=" SANITIZE ";"              \
    "PATH=$PWD/root/bin:$PATH;"

LW_TEST(programs_build_against_the_installed_tree)
{
    LW_CHECK_COMMANDS(
        {INSTALL WITH_ROOT
         "cc $CFLAGS $doc/examples/embed_in_driver.c $(pkg-config --cflags --libs lanewise);"
         "./a.out $doc/kernels/examples/saxpy.kir gen9; readelf -d a.out | grep -o "
         "'liblanewise[^]]*' >&2",
         0, "saxpy: SIMD16", "liblanewise.so.0.2\n"},
        {WITH_ROOT "flags=$(pkg-config --static --cflags --libs lanewise);"
                   "cc $CFLAGS $doc/examples/build_and_call.c ${flags/-llanewise/-l:liblanewise.a};"
                   "LD_LIBRARY_PATH= ./a.out gen9",
         0, "101 104 109 116 125\n", nullptr},
        {WITH_ROOT
         "cp -r $doc/examples mine; echo 'add_executable(alone build_and_call.c)\n"
         "target_link_libraries(alone lanewise::static)' >>mine/CMakeLists.txt;"
         "cmake -S mine -B made -DCMAKE_PREFIX_PATH=\"$PWD/root\" >/dev/null; cmake --build made "
         ">/dev/null;"
         "made/alone interpreter; lanewise test --plugin made/own_pass.so mine/own_pass.kir",
         0, "101 104 109 116 125\nok ", nullptr},
        {WITH_ROOT "! grep -rlF -e \"$source\" -e \"$build\" $lib/cmake $lib/pkgconfig "
                   "root/include root/share/man",
         0, nullptr, nullptr},
        {WITH_ROOT "test -s root/share/man/man1/lanewise.1; test -s "
                   "root/share/bash-completion/completions/lanewise;"
                   "[ ! -e $lib/liblanewise-opencl.so ] ||"
                   " grep -qxF \"${lib/\\/root\\/lib//first/lib}/liblanewise-opencl.so\" "
                   "root/etc/OpenCL/vendors/lanewise.icd",
         0, nullptr, nullptr});
}

/* The compiler's C++ library may be newer than the one that the system would load. */
LW_TEST(headers_are_self_contained_and_compile_as_cpp)
{
    if (!lw_test_needs_program("c++"))
        return;
    LW_CHECK_COMMANDS(
        {INSTALL WITH_ROOT "c++ $CFLAGS -std=c++23 -Wall -Wextra -Wpedantic -Werror "
                           "-static-libstdc++ \"$source/tests/toolkit/consumer.cpp\""
                           " $(pkg-config --cflags --libs lanewise); ./a.out",
         0, "1 instructions\nnothing\n", nullptr},
        {WITH_ROOT
         "for header in $(ls root/include/lanewise | grep '\\.h$' | grep -v shorthands); do"
         " echo \"#include <lanewise/$header>\" >$header.c;"
         " [ $header = lanewise.h ] || grep -q /$header root/include/lanewise/lanewise.h || echo "
         "$header; done;"
         "cc -std=c23 -Wall -Wextra -Wpedantic -Werror -fsyntax-only *.h.c $(pkg-config --cflags "
         "lanewise);"
         "c++ -x c++ -std=c++23 -Wall -Wextra -Werror -fsyntax-only lanewise.h.c $(pkg-config "
         "--cflags lanewise)",
         0, nullptr, nullptr});
}

/* Sanitizers add names of their own, which start with two underscores. -fexceptions adds one hidden
 * weak symbol. */
LW_TEST(only_public_symbols_are_exported)
{
    LW_CHECK_COMMANDS(
        {"nm -Dj --defined-only \"$build/liblanewise.so\" >names; grep -x lw_compile names;"
         "nm -gj --defined-only \"$build/liblanewise.a\" | grep -vx DW.ref.__gcc_personality_v0 |"
         " grep -v '^lw_\\|^__\\|:$\\|^$' >&2 ||:",
         0, "lw_compile", nullptr},
        {"cat \"$source\"/include/lanewise/*.h | grep -o '\\blw_\\w*' | sort -u >declared;"
         "grep -v ^__ names | sort | comm -23 - declared",
         0, nullptr, nullptr});
}

LW_TEST(the_man_page_has_every_option_of_every_command)
{
    if (!lw_test_needs_program("groff"))
        return;
    LW_CHECK_COMMANDS(
        {"lanewise --manual | groff -man -ww -Tascii -P-cbou -rLL=200n -rHY=0 >page;"
         "for command in $(lanewise --complete '' | grep -v ^-); do"
         " sed -n \"/^   lanewise $command$/,/^   lanewise/p\" page >part;"
         " for option in $(lanewise $command --help | grep -oP '^  (-\\w, )?\\K--[-\\w]+' | grep "
         "-v help); do"
         "  grep -qe $option part || echo $command $option >&2; echo $option; done; done",
         0, "--update", nullptr});
}

#define COMPLETE(words)                                                                            \
    ". \"$source/cli/completion.bash\"; COMP_WORDS=(lanewise " words ");"                          \
    "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _lanewise lanewise; echo \"<${COMPREPLY[*]}>\""

LW_TEST(bash_completes_commands_options_targets_and_passes)
{
    LW_CHECK_COMMANDS(
        {COMPLETE("co"), 0, "<compile>", nullptr},
        {COMPLETE("run k.cl --la"), 0, "<--launch>", nullptr},
        {COMPLETE("compile -t gen"), 0, "<gen9 gen12lp>", nullptr},
        {COMPLETE("run --target = int"), 0, "<interpreter>", nullptr},
        {COMPLETE("compile --emit ="), 0, "<binary asm spirv>", nullptr},
        {COMPLETE("opt --passes optimise,lower_ret"), 0, "<optimise,lower_return>", nullptr},
        {COMPLETE("opt --print-after al"), 0, "<all>", nullptr},
        {COMPLETE("opt -o ''"), 0, "<>", nullptr}, {COMPLETE("opt ker"), 0, "<>", nullptr},
        {COMPLETE("frob -"), 0, "<>", nullptr});
}
