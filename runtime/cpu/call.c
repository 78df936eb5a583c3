/* Loads plain functions into this process, and calls them with signatures that are known only at
 * run time, like libffi. */
#include "backend/x86/calling.h"
#include "ir/memory.h"
#include "runtime/cpu/variants.h"
#include "runtime/runner.h"

#include <pthread.h>
#include <string.h>

enum {
    MAX_STACK_ARGUMENT_BYTES = 4096,
    MAX_CALLER_FRAME_BYTES = 64 << 10, /* assumed to fit on any caller's stack */
    DEDICATED_STACK_BYTES = 1 << 30,   /* only touched pages are committed */
};

static bool supports_target(const char *target)
{
    lw_x86_level level = lw_x86_get_target_level(target);
    return level != LW_X86_UNSUPPORTED && level <= lw_x86_get_host_level();
}

lw_image *lw_image_from_program(const lw_program *program, GError **error)
{
    if (supports_target(lw_program_target(program)))
        return lw_image_load(lw_program_binary(program), error);
    lw_fail(error, LW_ERROR_UNSUPPORTED, "this processor cannot run code for %s",
            lw_program_target(program));
    return nullptr;
}

typedef struct {
    const lw_function *function;
    lw_image *image;
    void *entry;
    bool needs_dedicated_stack;
} native_function;

static void *open_function(const lw_function *function, const lw_options *options,
                           lw_image *globals, GError **error)
{
    lw_options function_options = *options;
    function_options.function = function->name;
    g_autoptr(lw_program) program = lw_compile(function->module, &function_options, error);
    lw_image *image =
        program ? lw_image_load_with_globals(lw_program_binary(program), globals, error) : nullptr;
    if (!image)
        return nullptr;
    native_function opened = {function, image, lw_image_symbol(image, function->name),
                              lw_get_total_frame_size(program) > MAX_CALLER_FRAME_BYTES};
    return g_memdup2(&opened, sizeof opened);
}

static void close_function(void *code)
{
    lw_image_free(((native_function *)code)->image);
    g_free(code);
}

/* One C signature fills every argument register and the stack area, so it can call any function. */
typedef float xmm __attribute__((vector_size(16)));

typedef struct {
    uint8_t bytes[MAX_STACK_ARGUMENT_BYTES];
} stack_area;

typedef struct {
    uint64_t general[LW_X86_GENERAL_ARGUMENTS];
    xmm vector[LW_X86_VECTOR_ARGUMENTS];
    stack_area stack;
} argument_locations;

#define CALL_WITH(result_type, entry, locations)                                                   \
    ((result_type (*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, xmm, xmm, xmm,   \
                      xmm, xmm, xmm, xmm, xmm, stack_area))(entry))(                               \
        (locations).general[0], (locations).general[1], (locations).general[2],                    \
        (locations).general[3], (locations).general[4], (locations).general[5],                    \
        (locations).vector[0], (locations).vector[1], (locations).vector[2],                       \
        (locations).vector[3], (locations).vector[4], (locations).vector[5],                       \
        (locations).vector[6], (locations).vector[7], (locations).stack)

typedef struct {
    const native_function *native;
    const lw_call *call;
    lw_x86_signature signature;
    argument_locations locations;
} pending_call;

static void *get_register(lw_x86_register_part part, uint64_t *general, xmm *vector)
{
    return part.register_class == LW_X86_CLASS_SSE ? (void *)&vector[part.index]
                                                   : (void *)&general[part.index];
}

static void write_argument(argument_locations *locations, const lw_x86_location *location,
                           const void *data, size_t size)
{
    if (location->is_on_stack)
        memcpy(locations->stack.bytes + location->stack_offset, data, MIN(size, location->size));
    for (unsigned i = 0; i < location->part_count; i++) {
        lw_x86_register_part part = location->parts[i];
        if (part.offset < size)
            memcpy(get_register(part, locations->general, locations->vector),
                   (const char *)data + part.offset, MIN(size - part.offset, part.size));
    }
}

/* A narrow integer is not extended: Lanewise's functions ignore the bits above it. */
static bool write_arguments(pending_call *self, GError **error)
{
    const lw_function *function = self->native->function;
    if (self->signature.stack_bytes > MAX_STACK_ARGUMENT_BYTES)
        return lw_fail_at(error, LW_ERROR_LIMIT, function, nullptr,
                          "the arguments of @%s need more than the limit of %d bytes on the stack",
                          function->name, MAX_STACK_ARGUMENT_BYTES);
    for (unsigned i = 0; i < self->call->argument_count; i++) {
        const lw_argument *argument = &self->call->arguments[i];
        const lw_x86_location *location = &self->signature.parameters[i];
        if (argument->kind == LW_ARGUMENT_LOCAL)
            return lw_fail_at(error, LW_ERROR_UNSUPPORTED, function, nullptr,
                              "argument %u of @%s is local memory, which exists only in a kernel",
                              i, function->name);
        if (i == 0 && argument->size < function->parameters.items[0].result_size)
            return lw_fail_at(
                error, LW_ERROR_INVALID, function, nullptr,
                "argument 0 of @%s has %zu bytes, expected at least %u for the result",
                function->name, argument->size, function->parameters.items[0].result_size);
        if (argument->kind == LW_ARGUMENT_BUFFER)
            write_argument(&self->locations, location, (const void *)&argument->data,
                           sizeof argument->data);
        else
            write_argument(&self->locations, location, argument->data, argument->size);
    }
    return true;
}

/* Calls the function through the C return type that reads the registers of its result. */
static void call_entry(const pending_call *self, uint64_t *general, xmm *vector)
{
    typedef struct {
        uint64_t rax, rdx;
    } general_pair;
    typedef struct {
        double xmm0, xmm1;
    } vector_pair;
    typedef struct {
        uint64_t rax;
        double xmm0;
    } mixed_pair;
    const lw_x86_location *result = &self->signature.result;
    unsigned vector_count = 0;
    for (unsigned i = 0; i < result->part_count; i++)
        vector_count += result->parts[i].register_class == LW_X86_CLASS_SSE;
    void *entry = self->native->entry;
    if (vector_count == 0) {
        general_pair pair = CALL_WITH(general_pair, entry, self->locations);
        memcpy(general, &pair, sizeof pair);
    } else if (result->part_count == 1) {
        vector[0] = CALL_WITH(xmm, entry, self->locations);
    } else if (vector_count == 1) {
        mixed_pair pair = CALL_WITH(mixed_pair, entry, self->locations);
        general[0] = pair.rax;
        memcpy(&vector[0], &pair.xmm0, sizeof pair.xmm0);
    } else {
        vector_pair pair = CALL_WITH(vector_pair, entry, self->locations);
        memcpy(&vector[0], &pair.xmm0, sizeof pair.xmm0);
        memcpy(&vector[1], &pair.xmm1, sizeof pair.xmm1);
    }
}

static void *perform_call(void *data)
{
    const pending_call *self = data;
    uint64_t general[LW_X86_MAX_PARTS] = {};
    xmm vector[LW_X86_MAX_PARTS] = {};
    unsigned mode = lw_swap_float_mode(LW_DEFAULT_FLOAT_MODE);
    call_entry(self, general, vector);
    lw_swap_float_mode(mode);

    lw_x86_result_kind kind = self->signature.result_kind;
    char *destination = kind == LW_X86_RESULT_VALUE       ? self->call->result
                        : kind == LW_X86_RESULT_AGGREGATE ? self->call->arguments[0].data
                                                          : nullptr;
    for (unsigned i = 0; destination && i < self->signature.result.part_count; i++) {
        lw_x86_register_part part = self->signature.result.parts[i];
        memcpy(destination + part.offset, get_register(part, general, vector), part.size);
    }
    return nullptr;
}

static bool perform_call_on_dedicated_stack(pending_call *self, GError **error)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, DEDICATED_STACK_BYTES);
    bool has_started = pthread_create(&thread, &attributes, perform_call, self) == 0;
    pthread_attr_destroy(&attributes);
    if (!has_started)
        return lw_fail_at(error, LW_ERROR_LIMIT, self->native->function, nullptr,
                          "cannot allocate a stack of %d MiB" LW_OUT_OF_MEMORY_SUFFIX,
                          DEDICATED_STACK_BYTES >> 20);
    pthread_join(thread, nullptr);
    return true;
}

static bool call_function(void *code, [[maybe_unused]] const char *name, const lw_call *call,
                          lw_statistics *, GError **error)
{
    pending_call self = {.native = code, .call = call};
    g_auto(lw_arena) arena = {};
    self.signature = lw_x86_assign_locations(self.native->function, &arena);
    if (!write_arguments(&self, error))
        return false;
    if (self.native->needs_dedicated_stack)
        return perform_call_on_dedicated_stack(&self, error);
    perform_call(&self);
    return true;
}

const lw_runner lw_cpu_function_runner = {
    .supports_target = supports_target,
    .open = open_function,
    .unload = close_function,
    .call = call_function,
};
