/* With -DPLUGIN a plugin that calls MPI, and else a program that opens ./plugin.so with RTLD_DEEPBIND. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stddef.h>

#ifdef PLUGIN
static int starts_mpi;

__attribute__((constructor)) static void start(void) {
    int is_running = 0;
    MPI_Initialized(&is_running);
    if ((starts_mpi = !is_running)) MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
}

void work(void) {
    int value = 0;
    int (*volatile pointer)(MPI_Comm) = MPI_Barrier;
    pointer(MPI_COMM_WORLD);
    PMPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD); /* As Fortran's bindings call it. */
    if (starts_mpi) MPI_Finalize();
}
#else
int main(int argc, char** argv) {
    (void)argv;
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
#endif
    void* plugin = dlopen("./plugin.so", RTLD_DEEPBIND | (argc > 1 ? RTLD_NOW : RTLD_LAZY));
    if (plugin == NULL || dlerror() != NULL) return 1;
    ((void (*)(void))dlsym(plugin, "work"))();
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}
#endif
