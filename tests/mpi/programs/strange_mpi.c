/* With LIBRARY, an MPI that Commtrail has no back end for; without, a program that uses it. */
#include <stdio.h>

#ifdef LIBRARY
int PMPI_Init(int* argc, char*** argv) { return argv != NULL ? 10 + *argc : 0; }
int MPI_Init(int* argc, char*** argv) { return PMPI_Init(argc, argv); }
#else
int MPI_Init(int* argc, char*** argv);
int main(int argc, char** argv) { return printf("%d\n", MPI_Init(&argc, &argv)) < 0; }
#endif
