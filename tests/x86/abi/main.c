/* Links with the object compiled from functions.cl, and exits with status 0. Compiled by clang -O2,
 * widen_char relies on its caller's sign extension. */
typedef struct {
    int first, second;
} pair;
typedef struct {
    float x, y, z;
} point;

int pass_negative(void);
pair make_pair(int first);
point scale_point(point input, float factor);
int widen_char(signed char value);

int widen_char(signed char value)
{
    return value;
}

int main(void)
{
    point scaled = scale_point((point){1, 2, 3}, 2);
    return pass_negative() != -5 || make_pair(3).second != 4 || scaled.x != 2 || scaled.z != 6;
}
