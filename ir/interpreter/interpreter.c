/* Sets up the arguments and globals of a run, and executes each work-group one barrier interval at
 * a time. */
#include "ir/interpreter/interpreter.h"

#include "ir/float_mode.h"
#include "ir/interpreter/machine.h"
#include "ir/memory.h"
#include "ir/signature.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    lw_interpreter interpreter;
    const lw_function *function;
    const lw_global_memory *shared_globals; /* null if the run has its own */
    const lw_decoded_function *code;
    uint64_t (*arguments)[LW_MAX_ELEMENTS];
    LW_LIST(unsigned) local_ranges;
} run_state;

/* Adds memory that the run owns, initialised from `range.bytes` or else with zeroes. */
static bool add_owned_range(run_state *self, lw_memory_range range, bool is_local)
{
    lw_interpreter *interpreter = &self->interpreter;
    uint8_t *bytes = lw_allocate_interpreter_memory(interpreter, range.size);
    if (!bytes)
        return false;
    range.bytes = range.bytes ? memcpy(bytes, range.bytes, range.size) : bytes;
    unsigned index = lw_address_map_add(&interpreter->map, range);
    if (is_local)
        lw_list_push(&interpreter->arena, &self->local_ranges, index);
    return true;
}

static bool has_memory_range(const lw_parameter *parameter, const lw_argument *argument)
{
    return lw_is_pointer(parameter->value->type) &&
           (argument->data || argument->kind == LW_ARGUMENT_LOCAL);
}

static bool add_argument(run_state *self, unsigned index, const lw_argument *argument)
{
    const lw_parameter *parameter = &self->function->parameters.items[index];
    lw_type type = parameter->value->type;
    if (!lw_is_pointer(type))
        lw_unpack_value(self->interpreter.module, type, argument->data, self->arguments[index]);
    if (!has_memory_range(parameter, argument))
        return true;
    char name[32];
    g_snprintf(name, sizeof name, "argument %u", index);
    bool is_local = argument->kind == LW_ARGUMENT_LOCAL;
    lw_memory_range range = {
        .name = name,
        .bytes = is_local ? nullptr : argument->data,
        .size = parameter->by_value_size ? parameter->by_value_size : argument->size,
        .read_only = parameter->by_value_size || lw_pointer_space(type) == LW_SPACE_CONSTANT,
    };
    if (argument->kind != LW_ARGUMENT_BUFFER)
        return add_owned_range(self, range, is_local);
    lw_address_map_add(&self->interpreter.map, range);
    return true;
}

static bool add_globals(run_state *self)
{
    const lw_module *module = self->interpreter.module;
    self->interpreter.first_global_range = self->interpreter.map.ranges.count;
    for (unsigned i = 0; i < module->globals.count; i++) {
        const lw_global *global = module->globals.items[i];
        if (self->shared_globals && global->space != LW_SPACE_LOCAL) {
            lw_address_map_add(&self->interpreter.map, self->shared_globals->ranges[i]);
            continue;
        }
        g_autofree char *name = g_strconcat("@", global->name, nullptr);
        lw_memory_range range = {name, (uint8_t *)global->bytes, global->size,
                                 .read_only = global->space == LW_SPACE_CONSTANT};
        if (!add_owned_range(self, range, global->space == LW_SPACE_LOCAL))
            return false;
    }
    return true;
}

static void relocate_globals(lw_interpreter *interpreter)
{
    const lw_memory_range *ranges = interpreter->map.ranges.items + interpreter->first_global_range;
    for (unsigned i = 0; i < interpreter->module->globals.count; i++) {
        const lw_global *global = interpreter->module->globals.items[i];
        for (unsigned k = 0; k < global->relocations.count; k++) {
            const lw_relocation *relocation = &global->relocations.items[k];
            uint64_t address =
                ranges[relocation->target->index].address + (uint64_t)relocation->addend;
            lw_pack_value(interpreter->module, lw_pointer_type(LW_SPACE_GLOBAL), &address,
                          ranges[i].bytes + relocation->offset);
        }
    }
}

static void init_interpreter(lw_interpreter *interpreter, const lw_module *module,
                             uint64_t step_limit)
{
    bool is_64_bit = module->pointer_bits == 64;
    interpreter->module = module;
    interpreter->step_limit = step_limit ? step_limit : LW_DEFAULT_STEP_LIMIT;
    interpreter->callees =
        lw_arena_new(&interpreter->arena, const lw_decoded_function *, module->functions.count);
    interpreter->stack_start = UINT64_C(1) << (is_64_bit ? 40 : 28);
    interpreter->stack_size = UINT64_C(1) << (is_64_bit ? 56 : 29);
    interpreter->stack_guard_size = UINT64_C(1) << (is_64_bit ? 33 : 12);
    lw_address_map_init(&interpreter->map, &interpreter->arena, module->pointer_bits);
    /* The address map assigns all other addresses above this one. */
    lw_address_map_add(&interpreter->map,
                       (lw_memory_range){
                           .name = "the end of the stack",
                           .address = interpreter->stack_start + interpreter->stack_size,
                       });
}

static bool prepare_run(run_state *self, const lw_argument *arguments, unsigned count,
                        uint64_t step_limit)
{
    lw_interpreter *interpreter = &self->interpreter;
    const lw_function *function = self->function;
    if (!function->first_block)
        return lw_fail(&interpreter->failure, LW_ERROR_INVALID, "@%s has no body", function->name);
    if (!lw_check_arguments(function, arguments, count, &interpreter->failure))
        return false;
    init_interpreter(interpreter, function->module, step_limit);
    self->arguments = lw_arena_allocate(&interpreter->arena, count * sizeof *self->arguments);
    unsigned range_index = interpreter->map.ranges.count;
    for (unsigned i = 0; i < count; i++)
        if (!add_argument(self, i, &arguments[i]))
            return false;
    if (!add_globals(self) ||
        !lw_address_map_assign_addresses(&interpreter->map, &interpreter->failure))
        return false;
    for (unsigned i = 0; i < count; i++)
        if (has_memory_range(&function->parameters.items[i], &arguments[i]))
            self->arguments[i][0] = lw_address_map_get_address(&interpreter->map, range_index++);
    if (!self->shared_globals)
        relocate_globals(interpreter);
    self->code = lw_decode_function(interpreter, function);
    return true;
}

static void poison_local_memory(run_state *self)
{
    for (unsigned i = 0; i < self->local_ranges.count; i++) {
        const lw_memory_range *range =
            &self->interpreter.map.ranges.items[self->local_ranges.items[i]];
        memset(range->bytes, lw_get_poison_byte(&self->interpreter), range->size);
    }
}

/* Before a kernel is a work-group function, only work-items can fill its lanes. */
static unsigned get_vector_width(const lw_function *function)
{
    bool has_lanes = function->forms & LW_FORM_WHOLE_GROUP ||
                     (function->forms & LW_FORM_MASKED && function->plan.layout == LW_LAYOUT_ITEMS);
    return has_lanes ? MAX(function->plan.width, 1) : 1;
}

static bool resume_thread(run_state *self, lw_work_item *lanes)
{
    return get_vector_width(self->function) > 1 ? lw_run_vector(&self->interpreter, lanes)
                                                : lw_run_work_item(&self->interpreter, lanes);
}

static bool init_work_item(run_state *self, lw_work_item *item)
{
    uint64_t *registers = lw_push_call_frame(&self->interpreter, item, self->code);
    for (unsigned i = 0; registers && i < self->function->parameters.count; i++)
        memcpy(registers + self->code->parameters[i], self->arguments[i],
               lw_element_count(self->function->parameters.items[i].value->type) *
                   sizeof(uint64_t));
    return registers && lw_copy_by_value_arguments(&self->interpreter, item);
}

static bool are_at_same_barrier(const lw_work_item *first, const lw_work_item *second)
{
    bool is_same = first->frames.count == second->frames.count;
    for (unsigned i = 0; is_same && i < first->frames.count; i++)
        is_same = first->frames.items[i].decoded == second->frames.items[i].decoded;
    return is_same;
}

static bool check_barrier(lw_interpreter *interpreter, const lw_work_item *items, uint64_t count)
{
    const lw_work_item *waiting = items;
    while (waiting < items + count && !waiting->frames.count)
        waiting++;
    if (waiting == items + count)
        return true;
    uint64_t arrived_count = 0;
    for (uint64_t i = 0; i < count; i += items[i].lane_count)
        arrived_count += are_at_same_barrier(waiting, &items[i]) ? items[i].lane_count : 0;
    const lw_call_frame *frame = &lw_list_last(&waiting->frames);
    const uint64_t *group = interpreter->group_id;
    return arrived_count == interpreter->grid.group_size ||
           lw_fail_at(&interpreter->failure, LW_ERROR_FAULT, frame->code->function,
                      frame->decoded->source,
                      "only %" PRIu64 " of the %" PRIu64 " work-items of group (%" PRIu64
                      ", %" PRIu64 ", %" PRIu64 ") reach this barrier",
                      arrived_count, interpreter->grid.group_size, group[0], group[1], group[2]);
}

static bool run_group(run_state *self, lw_work_item *items)
{
    lw_interpreter *interpreter = &self->interpreter;
    poison_local_memory(self);
    interpreter->barrier_interval++;
    /* A thread is a work-item, or a vector of them in linear order. The state of one that reaches
     * no barrier is reused for the next. */
    uint64_t waiting_count = 0;
    unsigned width = get_vector_width(self->function);
    bool is_whole_group = self->function->forms & LW_FORM_WHOLE_GROUP;
    uint64_t count = is_whole_group ? width : interpreter->grid.group_size;
    for (uint64_t first = 0; first < count; first += width) {
        lw_work_item *lanes = &items[waiting_count];
        lanes->lane_count = MIN(width, count - first);
        for (unsigned lane = 0; lane < lanes->lane_count; lane++) {
            lw_delinearise_index(is_whole_group ? 0 : first + lane, interpreter->grid.local_size,
                                 lanes[lane].local_id);
            if (!init_work_item(self, &lanes[lane]))
                return false;
        }
        if (!resume_thread(self, lanes))
            return false;
        waiting_count += lanes->frames.count ? lanes->lane_count : 0;
    }
    while (check_barrier(interpreter, items, waiting_count) && items[0].frames.count) {
        interpreter->barrier_interval++;
        for (uint64_t i = 0; i < waiting_count; i += items[i].lane_count) {
            lw_list_last(&items[i].frames).decoded++;
            if (!resume_thread(self, &items[i]))
                return false;
        }
    }
    return !interpreter->failure;
}

static bool finish_run(lw_interpreter *interpreter, lw_statistics *statistics, GError **error)
{
    if (statistics)
        statistics->executed_instructions += interpreter->executed_count;
    g_autoptr(GError) failure = interpreter->failure;
    return !failure || lw_fail(error, failure->code, "%s", failure->message);
}

static bool run_kernel(run_state self, const lw_launch *launch, lw_statistics *statistics,
                       GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, false);
    LW_USE_DEFAULT_FLOAT_MODE;
    const lw_function *kernel = self.function;
    if (!kernel->is_kernel)
        return lw_fail(error, LW_ERROR_INVALID, "@%s is not a kernel", kernel->name);
    LW_DEFER_ARENA_CLEAR(&self.interpreter.arena);
    lw_interpreter *interpreter = &self.interpreter;
    lw_range_limits limits = {kernel->required_local_size,
                              .max_group_size = LW_MAX_INTERPRETED_GROUP};
    if (lw_resolve_range(&launch->range, &limits, &interpreter->grid, &interpreter->failure) &&
        prepare_run(&self, launch->arguments, launch->argument_count, launch->step_limit)) {
        lw_work_item *items = lw_arena_new(&interpreter->arena, lw_work_item,
                                           MAX(interpreter->grid.group_size, LW_LANES));
        lw_count_groups(statistics, interpreter->grid.groups, 0);
        for (uint64_t group = 0; group < interpreter->grid.groups && !interpreter->failure;
             group++) {
            lw_delinearise_index(group, interpreter->grid.group_count, interpreter->group_id);
            lw_count_groups(statistics, 0, run_group(&self, items));
        }
    }
    return finish_run(interpreter, statistics, error);
}

static bool run_function(run_state self, const lw_argument *arguments, unsigned argument_count,
                         void *result, uint64_t step_limit, lw_statistics *statistics,
                         GError **error)
{
    LW_RETURN_IF_OUT_OF_MEMORY(error, false);
    LW_USE_DEFAULT_FLOAT_MODE;
    const lw_function *function = self.function;
    if (function->is_kernel)
        return lw_fail(error, LW_ERROR_INVALID, "@%s is a kernel, and needs a range",
                       function->name);
    LW_DEFER_ARENA_CLEAR(&self.interpreter.arena);
    lw_work_item item = {};
    if (prepare_run(&self, arguments, argument_count, step_limit)) {
        poison_local_memory(&self);
        if (init_work_item(&self, &item) && resume_thread(&self, &item) && result)
            lw_pack_value(function->module, function->return_type, self.interpreter.return_value,
                          result);
    }
    return finish_run(&self.interpreter, statistics, error);
}

bool lw_interpret_kernel_with_globals(const lw_function *kernel, const lw_global_memory *globals,
                                      const lw_launch *launch, lw_statistics *statistics,
                                      GError **error)
{
    return run_kernel((run_state){.function = kernel, .shared_globals = globals}, launch,
                      statistics, error);
}

bool lw_interpret_function_with_globals(const lw_function *function,
                                        const lw_global_memory *globals,
                                        const lw_argument *arguments, unsigned argument_count,
                                        void *result, uint64_t step_limit,
                                        lw_statistics *statistics, GError **error)
{
    return run_function((run_state){.function = function, .shared_globals = globals}, arguments,
                        argument_count, result, step_limit, statistics, error);
}

bool lw_interpret_with_hooks(const lw_function *function, const lw_launch *launch, void *result,
                             const lw_execution_hooks *hooks, GError **error)
{
    run_state state = {.function = function,
                       .interpreter.hooks = hooks ? *hooks : (lw_execution_hooks){}};
    if (function->is_kernel)
        return run_kernel(state, launch, nullptr, error);
    return run_function(state, launch->arguments, launch->argument_count, result,
                        launch->step_limit, nullptr, error);
}

bool lw_interpret_kernel(const lw_function *kernel, const lw_launch *launch,
                         lw_statistics *statistics, GError **error)
{
    return lw_interpret_kernel_with_globals(kernel, nullptr, launch, statistics, error);
}

bool lw_interpret_function(const lw_function *function, const lw_argument *arguments,
                           unsigned argument_count, void *result, uint64_t step_limit,
                           lw_statistics *statistics, GError **error)
{
    return lw_interpret_function_with_globals(function, nullptr, arguments, argument_count, result,
                                              step_limit, statistics, error);
}
