/* A program that does what a tracer may get in the way of. */
#include <commtrail/annotate.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "expect.h"

static char** words;

static void children(void) {
    int status = 0;
    const pid_t child = fork();
    if (child == 0) {
        commtrail_mark("in the child");
        exit(5);
    }
    EXPECT(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 5);
    EXPECT(WEXITSTATUS(system("ls / >/dev/null && exit 6")) == 6);
    MPI_Barrier(WORLD);
}

/* The compiler makes a jump of this call, so that it returns straight into MPI. */
static int free_inner(MPI_Comm comm, int key, void* inner, void* state) {
    (void)comm, (void)key, (void)state;
    return MPI_Comm_free(inner);
}

static int say_goodbye(MPI_Comm comm, int key, void* value, void* state) {
    (void)comm, (void)key, (void)value, (void)state;
    MPI_Sendrecv(out, 1, MPI_INT, 1 - rank, 9, in, 1, MPI_INT, 1 - rank, 9, WORLD, IGNORE);
    return MPI_SUCCESS;
}

static void on_error(MPI_Comm* comm, int* code, ...) {
    char text[MPI_MAX_ERROR_STRING];
    (void)comm;
    MPI_Error_string(*code, text, in);
}

static void callbacks(void) {
    static MPI_Comm inner;
    MPI_Comm outer;
    MPI_Errhandler handler;
    int key = 0;
    MPI_Comm_dup(WORLD, &outer);
    MPI_Comm_dup(WORLD, &inner);
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(outer, handler);
    EXPECT(MPI_Send(NULL, 1, MPI_INT, 1 - rank, 0, outer) != MPI_SUCCESS);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_inner, &key, NULL);
    MPI_Comm_set_attr(outer, key, &inner);
    MPI_Comm_free(&outer);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, say_goodbye, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

/* Opens, runs and closes each plugin that the arguments name. */
static void plugins(void) {
    int (*close_plugin)(void*) = dlclose;
    if (getenv("LIBC_CLOSES")) close_plugin = (int (*)(void*))dlsym(dlopen("libc.so.6", RTLD_NOW), "dlclose");
    for (char** path = words + 2; *path; ++path) {
        void* plugin = dlopen(*path, RTLD_NOW);
        EXPECT(plugin != NULL);
        EXPECT(((int (*)(void))dlsym(plugin, "work"))() == 42);
        close_plugin(plugin);
    }
}

/* No handler or mask is the tracer's, `errno` survives a call, and a wildcard finds none of the tracer's messages. */
static void state(void) {
    sigset_t blocked;
    int found = 1;
    for (int number = 1; number < 32; ++number) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        /* The tracer watches these; test_samples.py shows that they end a program as they would. */
        const int is_fatal =
            number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGABRT;
        if (rank == 0 && !is_fatal) printf("%d", action.sa_handler != SIG_DFL);
    }
    for (int i = 0; i < 100000; ++i) {
        errno = 1234;
        MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
        EXPECT(errno == 1234);
    }
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    EXPECT(!sigismember(&blocked, SIGXFSZ) && !sigismember(&blocked, SIGPIPE));
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, IGNORE);
    EXPECT(!found);
}

static atomic_int sending;

/* /proc/self shows the main thread. */
static void* watch_mask(void* unused) {
    char line[256];
    while (sending == 0) sched_yield(); /* pthread_create blocks all signals. */
    while (sending == 1) {
        FILE* status = fopen("/proc/self/status", "r");
        while (fgets(line, sizeof line, status) && strncmp(line, "SigBlk:", 7) != 0) continue;
        EXPECT(!feof(status) && (strtoull(line + 7, NULL, 16) >> (SIGALRM - 1) & 1) == 0);
        fclose(status);
    }
    return unused;
}

/* A signal that the main thread blocks would go to another. The first sends have their definitions written out. */
static void mask(void) {
    pthread_t watcher;
    null_sends(100000);
    EXPECT(pthread_create(&watcher, NULL, watch_mask, NULL) == 0);
    sending = 1;
    null_sends(3000000);
    sending = 2;
    pthread_join(watcher, NULL);
}

static void paused(void) {
    MPI_Comm hidden;
    commtrail_region_begin("whole");
    MPI_Barrier(WORLD);
    MPI_Pcontrol(0);
    MPI_Comm_dup(WORLD, &hidden);
    MPI_Comm_set_name(hidden, "hidden");
    MPI_Bcast(out, 1, MPI_INT, 0, hidden);
    commtrail_region_end();
    commtrail_region_begin("unseen");
    MPI_Pcontrol(1);
    commtrail_region_end();
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, hidden);
}

__attribute__((noinline)) static void inner_step(void) {
    MPI_Barrier(WORLD); /* SITE inner */
    ++in[0];
}

__attribute__((noinline)) static void outer_step(void) {
    inner_step(); /* SITE outer */
    ++in[0];
}

static void paths(void) {
    outer_step(); /* SITE first */
    inner_step(); /* SITE second */
    ++in[0];
}

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {
        {"children", children}, {"callbacks", callbacks}, {"plugins", plugins}, {"state", state},
        {"paused", paused},     {"paths", paths},         {"mask", mask},       {NULL, NULL}};
    int flag = 0;
    int level = 0;
    words = argv;
    if (getenv("GO_TO")) EXPECT(chdir(getenv("GO_TO")) == 0);
    /* There is no MPI_T_finalize: MPICH 4 crashes if it comes before MPI_Init, and Open MPI 4 if it comes last. */
    MPI_Initialized(&flag);
    EXPECT(!flag && MPI_T_init_thread(MPI_THREAD_SINGLE, &level) == MPI_SUCCESS);
    if (strcmp(argv[1], "never-starts") == 0) return 0;
    play(argc, argv, scenarios, MPI_THREAD_SINGLE);
    MPI_Finalized(&flag);
    EXPECT(flag && MPI_Get_version(&flag, &level) == MPI_SUCCESS);
    return getenv("STATUS") ? 3 : 0;
}
