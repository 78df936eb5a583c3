// A divergent switch in a loop, with fall-through, a default in the middle, and continue and return
// inside cases.

uint interpret(uint code)
{
    uint r = 1;

    for (uint k = 0; k < 8; k++) {
        uint op = (code >> (3 * k)) & 7;
        switch (op) {
        case 0:
            r += 5; /* falls through */
        case 1:
            r *= 3; /* falls through */
        case 2:
            r ^= 0x55;
            break;
        case 3:
            r += k;
            continue;
        default:
            r += op * 7; /* falls through */
        case 5:
            if (r & 1) {
                r += 2;
                continue;
            }
            break;
        case 7:
            return r + 1000000;
        }
        r = r * 2 + 1;
    }
    return r;
}

kernel void run(global uint *out, global const uint *code)
{
    out[get_global_id(0)] = interpret(code[get_global_id(0)]);
}
