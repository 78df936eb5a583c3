/* Varies each field of an instruction over its values, and then many of them together. */
#include "tests/gen/forms.h"

#include "backend/gen/isa/encoding.h"

typedef struct {
    lw_gen_platform platform;
    GArray *instructions;
    GRand *random;
} form_generator;

#define PICK(generator, ...)                                                                       \
    ((const unsigned[]){__VA_ARGS__}[get_random_below(                                             \
        generator, G_N_ELEMENTS(((const unsigned[]){__VA_ARGS__})))])

static unsigned get_random_below(form_generator *generator, unsigned limit)
{
    return g_rand_int_range(generator->random, 0, (gint32)limit);
}

static bool is_rare_case(form_generator *generator)
{
    return get_random_below(generator, 8) == 0;
}

static void add_form(form_generator *generator, lw_gen_instruction instruction)
{
    bool is_out_of_order = lw_gen_is_out_of_order(&instruction);
    if (generator->platform == LW_GEN12LP) {
        lw_gen_scoreboard *annotation = &instruction.scoreboard;
        annotation->use = is_out_of_order ? LW_GEN_SET_TOKEN
                                          : PICK(generator, LW_GEN_NO_TOKEN, LW_GEN_WAIT_SOURCE,
                                                 LW_GEN_WAIT_RESULT);
        annotation->token = annotation->use == LW_GEN_NO_TOKEN
                                ? 0
                                : get_random_below(generator, LW_GEN_TOKEN_COUNT);
        annotation->distance =
            annotation->use == LW_GEN_WAIT_SOURCE ? 0 : get_random_below(generator, 8);
    }
    g_array_append_val(generator->instructions, instruction);
}

static lw_gen_operand make_packed_operand(form_generator *generator, lw_gen_type type)
{
    return lw_gen_make_region(type, get_random_below(generator, LW_GEN_REGISTER_COUNT), 0, 8, 8, 1);
}

static lw_gen_instruction make_basic_instruction(form_generator *generator, lw_gen_opcode opcode,
                                                 lw_gen_type type)
{
    lw_gen_instruction instruction = {.opcode = opcode, .lanes = PICK(generator, 8, 16)};
    instruction.destination =
        lw_gen_make_destination(type, get_random_below(generator, LW_GEN_REGISTER_COUNT), 0, 1);
    for (unsigned i = 0; i < lw_gen_opcodes[opcode].source_count; i++)
        instruction.sources[i] = make_packed_operand(generator, type);
    return instruction;
}

static void vary_predicate(form_generator *generator, lw_gen_instruction *instruction,
                           bool has_groups)
{
    instruction->no_mask = is_rare_case(generator);
    if (get_random_below(generator, 4) > 0)
        return;
    instruction->predicate = has_groups && is_rare_case(generator)
                                 ? LW_GEN_ANY8 + get_random_below(generator, 6)
                                 : LW_GEN_PER_LANE;
    instruction->invert_predicate = get_random_below(generator, 2);
    instruction->flag = get_random_below(generator, 4);
}

static void add_opcodes_and_types(form_generator *generator)
{
    for (lw_gen_opcode opcode = LW_GEN_MOV; opcode < LW_GEN_OPCODE_COUNT; opcode++) {
        const lw_gen_opcode_info *info = &lw_gen_opcodes[opcode];
        if (info->code[generator->platform] && info->kind <= LW_GEN_KIND_LOGIC) {
            lw_gen_instruction instruction = make_basic_instruction(generator, opcode, LW_GEN_UD);
            add_form(generator, instruction);
            instruction.sources[0].negate = info->kind == LW_GEN_KIND_LOGIC;
            instruction.writes_accumulator = true;
            add_form(generator, instruction);
        }
    }
    for (lw_gen_type to = LW_GEN_UD; to <= LW_GEN_DF; to++) {
        for (lw_gen_type from = LW_GEN_UD; from <= LW_GEN_DF; from++) {
            lw_gen_instruction move = make_basic_instruction(generator, LW_GEN_MOV, from),
                               sum = make_basic_instruction(generator, LW_GEN_ADD, from);
            move.destination.type = sum.sources[1].type = to;
            add_form(generator, move);
            add_form(generator, sum);
        }
    }
}

static void add_immediates(form_generator *generator)
{
    static const uint64_t values[] = {0,
                                      1,
                                      0x7ff,
                                      0x800,
                                      0xfff,
                                      0x1000,
                                      0x3c00,
                                      0x3f800000,
                                      0x7fc00001,
                                      0x80000000,
                                      -1,
                                      -2048,
                                      -2049,
                                      -4096,
                                      -4097,
                                      0x8000000000000000,
                                      0x0123456789abcdef};
    for (lw_gen_type type = LW_GEN_UD; type <= LW_GEN_VF; type++) {
        unsigned size = lw_gen_get_type_size(type);
        if (size == 1 || (size == 8 && generator->platform == LW_GEN12LP))
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(values) * 4; i++) {
            bool is_move = i % 2 || size == 8;
            lw_gen_type other = type == LW_GEN_VF ? LW_GEN_F : type >= LW_GEN_UV ? LW_GEN_W : type;
            if (i % 4 >= 2)
                other = lw_gen_type_is_float(type) ? LW_GEN_F : LW_GEN_D;
            lw_gen_instruction instruction =
                make_basic_instruction(generator, is_move ? LW_GEN_MOV : LW_GEN_ADD, other);
            instruction.sources[!is_move] = lw_gen_make_immediate(type, values[i / 4]);
            add_form(generator, instruction);
        }
    }
}

static void add_regions(form_generator *generator)
{
    for (unsigned code = 0; code < 7 * 5 * 4; code++) {
        lw_gen_instruction instruction = make_basic_instruction(generator, LW_GEN_ADD, LW_GEN_D);
        lw_gen_operand *source = &instruction.sources[0];
        *source = lw_gen_make_region(LW_GEN_D, 3, 0, (1U << code % 7) / 2, 1U << code / 7 % 5,
                                     (1U << code / 35) / 2);
        add_form(generator, instruction);
        instruction.sources[1] = *source;
        *source = make_packed_operand(generator, LW_GEN_D);
        add_form(generator, instruction);
    }
    for (unsigned i = 0; i < 96; i++) {
        lw_gen_instruction instruction = make_basic_instruction(generator, LW_GEN_ADD, LW_GEN_B);
        lw_gen_operand *operand =
            i % 3 ? &instruction.sources[i % 3 - 1] : &instruction.destination;
        operand->offset = i / 3;
        add_form(generator, instruction);
        operand->offset = 0;
        operand->indirect = true;
        operand->number = i % 16;
        operand->displacement =
            (int16_t)(i < 6 ? (i < 3 ? -512 : 511) : (int)get_random_below(generator, 1024) - 512);
        if (i % 6 == 1)
            *operand = (lw_gen_operand){.file = LW_GEN_GRF,
                                        .type = LW_GEN_D,
                                        .indirect = true,
                                        .vertical = LW_GEN_PER_LANE_ADDRESS,
                                        .width = PICK(generator, 1, 2, 4),
                                        .displacement = operand->displacement};
        add_form(generator, instruction);
    }
}

static void add_architecture_registers(form_generator *generator)
{
    static const struct {
        uint8_t number, type, offset;
    } registers[] = {
        {LW_GEN_NULL, LW_GEN_F, 0},
        {LW_GEN_ADDRESS, LW_GEN_UW, 6},
        {LW_GEN_ADDRESS, LW_GEN_UD, 8},
        {LW_GEN_ACCUMULATOR, LW_GEN_D, 0},
        {LW_GEN_ACCUMULATOR + 1, LW_GEN_F, 12},
        {LW_GEN_FLAG, LW_GEN_UW, 2},
        {LW_GEN_FLAG + 1, LW_GEN_UD, 0},
        {LW_GEN_CHANNEL_ENABLE, LW_GEN_UD, 0},
        {LW_GEN_STATE, LW_GEN_UD, 8},
        {LW_GEN_CONTROL, LW_GEN_UD, 0},
        {LW_GEN_NOTIFICATION, LW_GEN_UD, 0},
        {LW_GEN_INSTRUCTION_POINTER, LW_GEN_UD, 0},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(registers); i++) {
        lw_gen_instruction move =
            make_basic_instruction(generator, LW_GEN_MOV, registers[i / 2].type);
        lw_gen_operand *operand = i % 2 ? &move.sources[0] : &move.destination;
        operand->file = LW_GEN_ARF;
        operand->number = registers[i / 2].number;
        operand->offset = registers[i / 2].offset;
        add_form(generator, move);
    }
}

/* Mostly common values, so that rows of the compaction tables are both matched and narrowly
 * missed. */
static void add_random_alu_form(form_generator *generator)
{
    lw_gen_type type = PICK(generator, LW_GEN_F, LW_GEN_F, LW_GEN_D, LW_GEN_UD, LW_GEN_UW);
    lw_gen_instruction instruction = make_basic_instruction(
        generator, PICK(generator, LW_GEN_MOV, LW_GEN_ADD, LW_GEN_MUL), type);
    instruction.lanes = PICK(generator, 1, 1, 2, 4, 8, 8, 8, 16, 16, 16, 32);
    instruction.first_lane = is_rare_case(generator) ? get_random_below(generator, 8) * 4 : 0;
    vary_predicate(generator, &instruction, true);
    if (get_random_below(generator, 4) == 0) {
        instruction.condition =
            PICK(generator, 1, 2, 3, 4, 5, 6, LW_GEN_OVERFLOW, LW_GEN_UNORDERED);
        instruction.flag = PICK(generator, 0, 0, 1, 2, 3);
        instruction.destination =
            get_random_below(generator, 2) ? lw_gen_make_null(type) : instruction.destination;
    }
    instruction.saturate = is_rare_case(generator);
    if (generator->platform == LW_GEN9 && is_rare_case(generator))
        *(get_random_below(generator, 2)   ? &instruction.thread_switch
          : get_random_below(generator, 2) ? &instruction.no_check
                                           : &instruction.no_clear) = true;
    if (instruction.destination.file == LW_GEN_GRF && is_rare_case(generator))
        instruction.destination = lw_gen_make_destination(
            type, 9, 4 * get_random_below(generator, 8), PICK(generator, 1, 1, 2, 4));

    unsigned count = lw_gen_get_source_count(&instruction);
    for (unsigned i = 0; i < count; i++) {
        lw_gen_operand *source = &instruction.sources[i];
        if (get_random_below(generator, 3) == 0)
            *source = lw_gen_make_scalar(type, source->number, 4 * get_random_below(generator, 8));
        source->negate = is_rare_case(generator);
        source->absolute = is_rare_case(generator);
    }
    if (get_random_below(generator, 4) == 0)
        instruction.sources[count - 1] = lw_gen_make_immediate(
            type, get_random_below(generator, 2) ? get_random_below(generator, 4096) : 0);
    add_form(generator, instruction);
}

static void add_ternary(form_generator *generator, lw_gen_opcode opcode, lw_gen_type type)
{
    bool is_gen9 = generator->platform == LW_GEN9;
    unsigned size = lw_gen_get_type_size(type);
    lw_gen_instruction instruction = make_basic_instruction(generator, opcode, type);
    instruction.lanes = PICK(generator, 1, 4, 8, 8, 16, 16);
    if (is_gen9 && type == LW_GEN_HF)
        instruction.lanes = MAX(instruction.lanes, 8);
    instruction.saturate = opcode == LW_GEN_MAD && is_rare_case(generator);
    instruction.condition = opcode == LW_GEN_CSEL ? 1 + get_random_below(generator, 6) : 0;
    if (opcode != LW_GEN_CSEL)
        vary_predicate(generator, &instruction, !is_gen9);
    if (instruction.lanes == 1)
        instruction.destination.offset = is_gen9 ? get_random_below(generator, 32 / size) * size
                                                 : get_random_below(generator, 4) * 8;

    for (unsigned i = 0; i < 3; i++) {
        lw_gen_operand *source = &instruction.sources[i];
        if (instruction.lanes == 1 || get_random_below(generator, 3) == 0)
            *source = lw_gen_make_scalar(type, source->number,
                                         get_random_below(generator, 2) *
                                             get_random_below(generator, 32 / size) * size);
        else if (is_rare_case(generator))
            *source = lw_gen_make_strided(type, source->number, 16,
                                          is_gen9 ? 1 : PICK(generator, 1, 2, 4));
        source->negate = opcode == LW_GEN_MAD && is_rare_case(generator);
        source->absolute = opcode == LW_GEN_MAD && is_rare_case(generator);
        if (type == LW_GEN_F && opcode == LW_GEN_MAD && is_rare_case(generator))
            source->type = LW_GEN_HF;
    }
    if (!is_gen9 && is_rare_case(generator))
        instruction.sources[PICK(generator, 0, 2)] =
            lw_gen_make_immediate(lw_gen_type_is_float(type) ? LW_GEN_HF : LW_GEN_W,
                                  get_random_below(generator, 1 << 16));
    add_form(generator, instruction);
}

static void add_math(form_generator *generator, lw_gen_math_function function)
{
    bool is_integer = function >= LW_GEN_MATH_IDIV && function <= LW_GEN_MATH_IREM;
    lw_gen_instruction math =
        make_basic_instruction(generator, LW_GEN_MATH, is_integer ? LW_GEN_D : LW_GEN_F);
    math.function = function;
    if (lw_gen_get_source_count(&math) == 1)
        math.sources[1] = (lw_gen_operand){};
    add_form(generator, math);
}

static void add_macro(form_generator *generator, unsigned function)
{
    lw_gen_instruction macro = make_basic_instruction(
        generator, function ? LW_GEN_MATH : LW_GEN_MADM, PICK(generator, LW_GEN_F, LW_GEN_DF));
    macro.function = function;
    macro.lanes = macro.destination.type == LW_GEN_DF ? 4 : 8;
    macro.flag = function ? get_random_below(generator, 4) : 0;
    macro.destination.macro = get_random_below(generator, 9);
    for (unsigned i = 0; i < 3; i++) {
        macro.sources[i].macro = get_random_below(generator, 9);
        macro.sources[i].negate = is_rare_case(generator);
        if (i >= lw_gen_get_source_count(&macro))
            macro.sources[i] = (lw_gen_operand){};
    }
    add_form(generator, macro);
}

static void add_send(form_generator *generator, unsigned shared_function)
{
    lw_gen_instruction send = make_basic_instruction(generator, LW_GEN_SEND, LW_GEN_UD);
    send.function = shared_function;
    send.descriptor = g_rand_int(generator->random) >> 3;
    send.end_of_thread = shared_function == LW_GEN_SPAWNER;
    vary_predicate(generator, &send, true);
    if (send.end_of_thread || is_rare_case(generator))
        send.destination = lw_gen_make_null(LW_GEN_UD);
    if (generator->platform == LW_GEN9)
        send.destination.type = PICK(generator, LW_GEN_UD, LW_GEN_W);
    send.data_length = get_random_below(generator, 2) * get_random_below(generator, 16);
    if (!send.data_length)
        send.sources[1] = (lw_gen_operand){};
    add_form(generator, send);
}

static void add_branch(form_generator *generator, lw_gen_opcode opcode)
{
    lw_gen_instruction branch = {.opcode = opcode, .lanes = PICK(generator, 8, 16)};
    if (opcode != LW_GEN_ELSE && opcode != LW_GEN_ENDIF && opcode != LW_GEN_JOIN)
        vary_predicate(generator, &branch, true);
    if (opcode == LW_GEN_JMPI) {
        branch.lanes = 1;
        branch.no_mask = true;
    }
    branch.branch_control = opcode == LW_GEN_GOTO && get_random_below(generator, 2);
    branch.jip =
        lw_gen_opcodes[opcode].target_count > 0 ? PICK(generator, 0, LW_GEN_NATIVE_BYTES) : 0;
    branch.uip =
        lw_gen_opcodes[opcode].target_count > 1 ? PICK(generator, 0, LW_GEN_NATIVE_BYTES) : 0;
    if (opcode == LW_GEN_CALL || opcode == LW_GEN_RET)
        *(opcode == LW_GEN_CALL ? &branch.destination : branch.sources) =
            lw_gen_make_region(LW_GEN_D, get_random_below(generator, 128),
                               8 * get_random_below(generator, 4), 2, 2, 1);
    add_form(generator, branch);
}

static void add_gen9_forms(form_generator *generator)
{
    add_ternary(generator, LW_GEN_MAD, LW_GEN_DF);
    add_ternary(generator, LW_GEN_LRP, LW_GEN_F);
    add_math(generator, PICK(generator, LW_GEN_MATH_FDIV, LW_GEN_MATH_POW));
    add_macro(generator, PICK(generator, 0, LW_GEN_MATH_INVM, LW_GEN_MATH_RSQTM));
}

static void add_gen12_forms(form_generator *generator)
{
    add_ternary(generator, LW_GEN_MAD, PICK(generator, LW_GEN_D, LW_GEN_UD, LW_GEN_W, LW_GEN_UW));
    add_ternary(generator, LW_GEN_DP4A, PICK(generator, LW_GEN_D, LW_GEN_UD));
    lw_gen_instruction sync = {
        .opcode = LW_GEN_SYNC, .lanes = 1, .no_mask = get_random_below(generator, 2)};
    sync.function =
        PICK(generator, LW_GEN_SYNC_NOP, LW_GEN_SYNC_ALLRD, LW_GEN_SYNC_ALLWR, LW_GEN_SYNC_BAR);
    sync.sources[0] = lw_gen_make_arf(lw_gen_make_scalar(LW_GEN_UB, LW_GEN_NULL, 0));
    if ((sync.function == LW_GEN_SYNC_ALLRD || sync.function == LW_GEN_SYNC_ALLWR) &&
        !is_rare_case(generator))
        sync.sources[0] =
            lw_gen_make_immediate(LW_GEN_UD, 1 + get_random_below(generator, UINT16_MAX));
    add_form(generator, sync);
}

GArray *lw_test_generate_gen_forms(lw_gen_platform platform)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(platform);
    form_generator generator = {platform, g_array_new(false, false, sizeof(lw_gen_instruction)),
                                random};
    add_opcodes_and_types(&generator);
    add_immediates(&generator);
    add_regions(&generator);
    add_architecture_registers(&generator);
    for (unsigned round = 0; round < 200; round++) {
        for (unsigned i = 0; i < 40; i++)
            add_random_alu_form(&generator);
        for (unsigned i = 0; i < 8; i++)
            add_ternary(&generator, LW_GEN_MAD, i ? LW_GEN_F : LW_GEN_HF);
        add_ternary(&generator, LW_GEN_CSEL, LW_GEN_F);
        add_ternary(&generator, PICK(&generator, LW_GEN_BFE, LW_GEN_BFI2),
                    PICK(&generator, LW_GEN_D, LW_GEN_UD));
        add_math(&generator, PICK(&generator, 1, 2, 3, 4, 5, 6, 7, LW_GEN_MATH_IDIV,
                                  LW_GEN_MATH_IQOT, LW_GEN_MATH_IREM));
        add_send(&generator, PICK(&generator, LW_GEN_GATEWAY, LW_GEN_SPAWNER, LW_GEN_DATA_CACHE_0,
                                  LW_GEN_DATA_CACHE_1));
        add_branch(&generator, LW_GEN_JMPI + round % (LW_GEN_RET - LW_GEN_JMPI + 1));
        (platform == LW_GEN9 ? add_gen9_forms : add_gen12_forms)(&generator);
    }
    if (platform == LW_GEN9)
        add_form(&generator, (lw_gen_instruction){.opcode = LW_GEN_WAIT,
                                                  .lanes = 1,
                                                  .no_mask = true,
                                                  .sources = {lw_gen_make_arf(lw_gen_make_scalar(
                                                      LW_GEN_UD, LW_GEN_NOTIFICATION, 0))}});
    add_form(&generator, (lw_gen_instruction){.opcode = LW_GEN_NOP, .lanes = 1});
    return generator.instructions;
}
