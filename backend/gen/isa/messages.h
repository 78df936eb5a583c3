/* Message descriptors for the data port, the gateway and the thread spawner. They are the same on
 * Gen9 and Gen12LP.
 *
 * A payload is a header or per-lane addresses, followed by the data. Data and results are in SoA
 * order: each element for all lanes, in slots of at least four bytes. */
#pragma once

#include "backend/gen/isa/instruction.h"

enum {
    LW_GEN_SURFACE_LOCAL = 254,     /* shared local memory; lower numbers index the binding table */
    LW_GEN_SURFACE_STATELESS = 255, /* any memory with A64; with 32-bit addresses, scratch */
    LW_GEN_SCRATCH_OFFSET_LIMIT = 4096 * LW_GEN_REGISTER_BYTES,
};

typedef enum {
    /* One address per lane. */
    LW_GEN_MESSAGE_BYTES,     /* one element of 1, 2 or 4 bytes, at any alignment */
    LW_GEN_MESSAGE_SCATTERED, /* A64 only: 1, 2, 4 or 8 elements of 4 bytes, or up to 4 of 8 */
    LW_GEN_MESSAGE_UNTYPED,   /* 1 to 4 elements of 4 bytes */
    LW_GEN_MESSAGE_ATOMIC,    /* 4 bytes, or 8 with A64; A64 has 8 lanes only */

    /* One address, in a header: its first qword with A64, else its third dword. The address is in
     * bytes, except that an aligned 32-bit block counts in owords. */
    LW_GEN_MESSAGE_BLOCK, /* 1, 2, 4 or 8 owords of 16 bytes */

    /* The header is r0. */
    LW_GEN_MESSAGE_SCRATCH, /* 1, 2, 4 or 8 registers at `offset` */
    LW_GEN_MESSAGE_FENCE,
    LW_GEN_MESSAGE_BARRIER, /* the third dword of its payload is the barrier id from r0.2 */
    LW_GEN_MESSAGE_END_OF_THREAD,
} lw_gen_message_kind;

/* The hardware's values. */
typedef enum {
    LW_GEN_ATOMIC_AND = 1,
    LW_GEN_ATOMIC_OR,
    LW_GEN_ATOMIC_XOR,
    LW_GEN_ATOMIC_EXCHANGE,
    LW_GEN_ATOMIC_INCREMENT,
    LW_GEN_ATOMIC_DECREMENT,
    LW_GEN_ATOMIC_ADD,
    LW_GEN_ATOMIC_SUBTRACT,
    LW_GEN_ATOMIC_REVERSE_SUBTRACT,
    LW_GEN_ATOMIC_SIGNED_MAX,
    LW_GEN_ATOMIC_SIGNED_MIN,
    LW_GEN_ATOMIC_UNSIGNED_MAX,
    LW_GEN_ATOMIC_UNSIGNED_MIN,
    LW_GEN_ATOMIC_COMPARE_EXCHANGE, /* the data is the expected value, then the new one */
    LW_GEN_ATOMIC_PREDECREMENT,
} lw_gen_atomic;

typedef struct {
    /* The request. Fields that `kind` does not use are zero. */
    uint8_t kind;          /* lw_gen_message_kind */
    uint8_t lanes;         /* 8 or 16; the send itself may have fewer */
    uint8_t surface;       /* of a fence: LW_GEN_SURFACE_LOCAL, or 0 for global memory */
    uint8_t element_bytes; /* implied for untyped, block and scratch messages */
    uint8_t count;         /* of elements; implied for bytes and atomics */
    uint8_t skipped;       /* untyped: the disabled channels below the last enabled one */
    uint8_t atomic;        /* lw_gen_atomic */
    bool a64;              /* addresses have 64 bits; the surface is then the stateless one */
    bool writes;           /* a store, not a load */
    bool returns;          /* an atomic returns the old value; a fence commits */
    bool unaligned;        /* a block read at a multiple of 4 bytes, not of 16 */
    uint32_t offset;       /* bytes into the thread's scratch space, a multiple of 32 */

    /* Derived from the request. Lengths are in registers. */
    uint8_t shared_function; /* lw_gen_shared_function */
    uint8_t address_length;  /* the header, if there is one, and the addresses */
    uint8_t data_length, result_length;
    bool has_header;
    uint32_t descriptor; /* for a send with the data in its second source */
} lw_gen_message;

/* Fills in the implied and the derived fields. Returns false if the hardware has no such
 * message. */
bool lw_gen_encode_message(lw_gen_message *message);

/* Returns false for an unknown message. The lengths are those that the message requires;
 * lw_gen_has_message_lengths compares them with the send's. */
bool lw_gen_decode_message(const lw_gen_instruction *send, lw_gen_message *message);
bool lw_gen_has_message_lengths(const lw_gen_instruction *send, const lw_gen_message *message);

/* Appends a summary, such as "a64 untyped read, 16 lanes, 2 x 4 bytes". */
void lw_gen_describe_message(const lw_gen_message *message, GString *text);

/* The lengths, in registers, of a send's first source (mlen) and of its result (rlen). */
static inline unsigned lw_gen_get_message_length(uint32_t descriptor)
{
    return descriptor >> 25 & 0xf;
}

static inline unsigned lw_gen_get_response_length(uint32_t descriptor)
{
    return descriptor >> 20 & 0x1f;
}
