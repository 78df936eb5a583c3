/* One step of a bitonic sort: compare-exchange of elements whose indices differ in bit `j`. */
__kernel void bitonic(__global unsigned int *keys, unsigned int j, unsigned int k)
{
    unsigned int i = get_global_id(0);
    unsigned int partner = i ^ j;
    if (partner > i) {
        unsigned int a = keys[i], b = keys[partner];
        bool ascending = (i & k) == 0;
        if ((a > b) == ascending) {
            keys[i] = b;
            keys[partner] = a;
        }
    }
}
