/* Programs that would notice a tracer which touches what is theirs. */
#define _GNU_SOURCE
#include <commtrail/annotate.h>
#include <fcntl.h>
#include <fenv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "expect.h"

enum { stack_size = 1 << 20, paint = 0x5a };
static char* stack;
static const char* variant = "";
static char results[1000]; /* Printed at the end, when the rank is known. */

static void annotate(void) {
    commtrail_region_begin("setup");
    commtrail_value("cells", 7);
    commtrail_region_end();
}

static int on_finalize(MPI_Comm comm, int key, void* value, void* extra) {
    const char* frame = __builtin_frame_address(0);
    (void)comm, (void)key, (void)value, (void)extra;
    EXPECT(stack == NULL || (frame > stack && frame < stack + stack_size));
    return MPI_SUCCESS;
}

static void init(void) {
    int key = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static void exchange(void) {
    MPI_Request requests[100];
    for (int i = 0; i < 50; ++i) MPI_Irecv(in + i, 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]);
    for (int i = 0; i < 50; ++i) MPI_Isend(out, 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[50 + i]);
    MPI_Waitall(100, requests, MPI_STATUSES_IGNORE);
}

static void make_handles(void) {
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Comm_split(MPI_COMM_SELF, 0, 0, &comm);
    MPI_Comm_set_name(comm, "alone");
    MPI_Type_contiguous(3, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(out, 1, type, 0, comm);
    MPI_Type_free(&type);
    MPI_Comm_free(&comm);
}

static void fill_blocks(void) {
    for (int i = 0; i < 100000; ++i) MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
}

static void pause_and_resume(void) {
    MPI_Pcontrol(0);
    MPI_Pcontrol(1);
}

static void meet_write_error(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    const struct rlimit low = {1000, limit.rlim_max};
    setrlimit(RLIMIT_FSIZE, &low);
    fill_blocks();
    setrlimit(RLIMIT_FSIZE, &limit);
}

static void finalize(void) { MPI_Finalize(); }

static const struct Scenario steps[] = {{"annotate", annotate},
                                        {"init", init},
                                        {"exchange", exchange},
                                        {"handles", make_handles},
                                        {"blocks", fill_blocks},
                                        {"pause", pause_and_resume},
                                        {"write-error", meet_write_error},
                                        {"finalize", finalize},
                                        {NULL, NULL}};

static void run_on_fiber(void (*work)(void)) {
    ucontext_t back;
    ucontext_t fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = stack_size};
    fiber.uc_link = &back;
    makecontext(&fiber, work, 0);
    swapcontext(&back, &fiber);
}

/* Prints how many bytes of its stack each step needs. */
static void measure_stack(void) {
    stack = mmap(NULL, stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (const struct Scenario* step = steps; step->name != NULL; ++step) {
        memset(stack, paint, stack_size);
        run_on_fiber(step->play);
        int untouched = 0;
        while (stack[untouched] == paint) ++untouched;
        sprintf(strchr(results, 0), "%s %d\n", step->name, stack_size - untouched);
    }
}

#if MPI_VERSION >= 4
static void leave(void) { exit(0); }

/* A job with sessions is converted as its last process exits. */
static void exit_on_small_stack(void) {
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Session_finalize(&session);
    stack = mmap(NULL, stack_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack + stack_size - (16 << 10), 16 << 10, PROT_READ | PROT_WRITE);
    run_on_fiber(leave);
}
#endif

/* Prints the flags that each step leaves. MPI's own start and end raise some, and Open MPI's end survives traps. */
static void watch_floating_point(void) {
    for (const struct Scenario* step = steps; step->name != NULL; ++step) {
        const int traps = step->play != init && (step->play != finalize || strcmp(variant, "openmpi") == 0);
        feclearexcept(FE_ALL_EXCEPT);
        if (traps) feenableexcept(FE_ALL_EXCEPT);
        step->play();
        const int flags = fetestexcept(FE_ALL_EXCEPT);
        const int enabled = fedisableexcept(FE_ALL_EXCEPT);
        sprintf(strchr(results, 0), "%s %d %d\n", step->name, flags, enabled);
    }
}

static void reuse_descriptor_2(void) {
    const int is_early = strcmp(variant, "early") == 0;
    if (!is_early) init();
    close(STDERR_FILENO);
    EXPECT(open("data", O_CREAT | O_WRONLY, 0600) == STDERR_FILENO && write(STDERR_FILENO, "data", 4) == 4);
    if (is_early) init();
    meet_write_error();
    finalize();
}

static void write_error(void) {
    init();
    meet_write_error();
    finalize();
}

static void count_error(MPI_Comm* comm, int* code, ...) {
    (void)code;
    printf("handler of %s\n", *comm == WORLD ? "world" : "self");
}

static void pass_invalid_handles(void) {
    int provided = 0;
    int error_class = 0;
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Datatype types[] = {MPI_DATATYPE_NULL, MPI_Type_f2c(12345), MPI_Type_f2c(-1), MPI_DATATYPE_NULL};
    MPI_Type_contiguous(2, MPI_INT, &types[3]); /* It is not committed. */
    for (int i = 0; i < 4; ++i) {
        MPI_Error_class(MPI_Send(out, 1, types[i], 0, 0, comm), &error_class);
        printf("type %d\n", error_class);
    }
    MPI_Comm comms[] = {MPI_COMM_NULL, MPI_Comm_f2c(12345), MPI_Comm_f2c(-1), MPI_COMM_NULL};
    MPI_Comm_dup(comm, &comms[3]);
    const MPI_Fint freed = MPI_Comm_c2f(comms[3]);
    MPI_Comm_free(&comms[3]);
    comms[3] = MPI_Comm_f2c(freed);
    for (int i = 0; i < 4; ++i) {
        MPI_Error_class(MPI_Send(out, 1, MPI_INT, 0, 0, comms[i]), &error_class);
        printf("communicator %d\n", error_class);
    }
    MPI_Sendrecv(out, 3, MPI_SHORT, 0, 5, in, 3, MPI_SHORT, 0, 5, comm, IGNORE);
    finalize();
}

static void start_mpi_in_child(void) {
    int status = 0;
    for (int is_child = 0;; is_child = 1) {
        if (is_child) init();
        annotate(); /* The child has its parent's ids for this very place. */
        if (is_child) return finalize();
        if (fork() != 0) break;
    }
    wait(&status);
    EXPECT(status == 0);
}

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {
        {"stack", measure_stack},
#if MPI_VERSION >= 4
        {"exit", exit_on_small_stack},
#endif
        {"floating-point", watch_floating_point},
        {"descriptor", reuse_descriptor_2},
        {"write-error", write_error},
        {"invalid", pass_invalid_handles},
        {"fork", start_mpi_in_child}
    };
    if (argc > 2) variant = argv[2];
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; ++i) {
        if (strcmp(scenarios[i].name, argv[1]) == 0) scenarios[i].play();
    }
    if (rank == 0) fputs(results, stdout);
}
