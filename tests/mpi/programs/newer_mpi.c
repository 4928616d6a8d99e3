/* With LIBRARY, functions that a later MPI might add. Without, a program that calls the one which CALL selects. */
#define TWELVE long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l

#ifdef LIBRARY
#define DEFINE(name)                                                                      \
    long P##name(TWELVE) {                                                                \
        const long arguments[] = {a, b, c, d, e, f, g, h, i, j, k, l};                    \
        long digits = 0;                                                                  \
        for (int place = 0; place < 12; ++place) digits = digits * 16 + arguments[place]; \
        return digits;                                                                    \
    }                                                                                     \
    long name(TWELVE) __attribute__((alias("P" #name)));
DEFINE(MPIX_Alltoallw_init)
DEFINE(MPIX_Unheard_of)
DEFINE(MPI_Buffer_flush)
#else
#include <mpi.h>
#include <stdio.h>

long CALL(TWELVE);

int main(void) {
    MPI_Init(NULL, NULL);
    printf("%lx\n", CALL(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
    return MPI_Finalize();
}
#endif
