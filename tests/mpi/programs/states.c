/* Spends time in known ways, and does what could upset a sampler. The first argument names the case. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "expect.h"

#define APART static __attribute__((noinline))

static volatile double sink;

static double seconds_on_cpu(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline __attribute__((always_inline)) void compute_until(double end) {
    while (seconds_on_cpu() < end)
        for (int i = 0; i < 5000; ++i) sink = sink * 0.5 + i;
}

APART void larger_part(double end) { compute_until(end); }
APART void smaller_part(double end) { compute_until(end); }
APART void compute(double seconds) { compute_until(seconds_on_cpu() + seconds); }

/* 70% and 30%, in a loop whose period is the sampling period. */
APART void shares(char** words) {
    const double period = 1 / atof(words[0]);
    const double start = seconds_on_cpu();
    for (int round = 0; round < atoi(words[1]); ++round) {
        larger_part(start + (round + 0.7) * period);
        smaller_part(start + (round + 1) * period);
    }
}

APART void nap(void) {
    const struct timespec pause = {0, 300000000};
    EXPECT(nanosleep(&pause, NULL) == 0);
}

APART void read_slow_pipe(void) {
    char byte = 0;
    FILE* slow = popen("sleep 0.3; echo", "r");
    EXPECT(read(fileno(slow), &byte, 1) == 1);
    pclose(slow);
}

APART void* worker(void* unused) {
    compute(0.3);
    return unused;
}

APART void phases(void) {
    compute(0.3);
    MPI_Barrier(MPI_COMM_SELF);
    nap();
    MPI_Barrier(MPI_COMM_SELF);
    read_slow_pipe();
    MPI_Barrier(MPI_COMM_SELF);
    char* memory = malloc(64 << 20);
    memset(memory, 1, 64 << 20);
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    sink = memory[(int)sink & 0xffff];
    free(memory);
}

static cpu_set_t one_cpu;

static void* worker_on_one_cpu(void* unused) {
    sched_setaffinity(0, sizeof one_cpu, &one_cpu);
    return worker(unused);
}

APART void crowded(void) {
    pthread_t thread;
    const int cpu = sched_getcpu();
    CPU_SET(cpu, &one_cpu);
    pthread_create(&thread, NULL, worker_on_one_cpu, NULL);
    worker_on_one_cpu(NULL);
    pthread_join(thread, NULL);
    printf("%d\n", cpu);
}

static volatile sig_atomic_t timer_signals;
static void count_signal(int number) { timer_signals += number == SIGPROF; }
static void* brief(void* unused) { return unused; }

APART void upheaval(const char* library) {
    const struct itimerval often = {{0, 5000}, {0, 5000}};
    const struct itimerval never = {{0, 0}, {0, 0}};
    signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &often, NULL);
    compute(0.1);
    setitimer(ITIMER_PROF, &never, NULL);
    EXPECT(timer_signals > 0);

    const int lowest = open("/dev/null", O_RDONLY);
    for (int i = 0; i < 2000; ++i) {
        pthread_t thread;
        EXPECT(pthread_create(&thread, NULL, brief, NULL) == 0 && pthread_join(thread, NULL) == 0);
        close(lowest);
        EXPECT(open("/dev/null", O_RDONLY) == lowest);
    }
    for (int i = 0; i < 20; ++i) {
        void* handle = dlopen(library, RTLD_NOW);
        ((void (*)(void))dlsym(handle, "spin"))();
        dlclose(handle);

        int status = 0;
        const pid_t child = fork();
        if (child == 0 && i % 2) execlp("true", "true", NULL);
        if (child == 0) _exit(dlopen(library, RTLD_NOW) == NULL);
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
        EXPECT(usleep(1000) == 0);
    }
}

#ifdef LIBRARY
void spin(void) { compute(0.005); }
#endif

APART int overflow(volatile int depth) { return depth < 0 ? 0 : overflow(depth + 1) + depth; } /* NOLINT */
static void leave_at_once(int number) { _exit(number + 30); }

APART void crash(const char* how) {
    static int* volatile nowhere;
    static void (*volatile no_function)(void);
    compute(0.02);
    if (strcmp(how, "handled") == 0) signal(SIGSEGV, leave_at_once);
    if (strcmp(how, "abort") == 0) abort();
    if (strcmp(how, "sent") == 0) raise(SIGBUS);
    if (strcmp(how, "overflow") == 0) overflow(0);
    if (strcmp(how, "pointer") == 0) no_function();
    *nowhere = 1; /* SITE fault */
}

int main(int argc, char** argv) {
    int provided = 0;
    if (argc > 2 && strcmp(argv[2], "handled-early") == 0) signal(SIGSEGV, leave_at_once);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    if (strcmp(argv[1], "shares") == 0) shares(argv + 2);
    if (strcmp(argv[1], "phases") == 0) phases();
    if (strcmp(argv[1], "crowded") == 0) crowded();
    if (strcmp(argv[1], "upheaval") == 0) upheaval(argv[2]);
    if (strcmp(argv[1], "crash") == 0) crash(argv[2]);
    if (strcmp(argv[1], "brief") == 0) compute(0.2);
    if (strcmp(argv[1], "killed") == 0) {
        compute(0.3);
        nap();
        nap();
        raise(SIGKILL);
    }
    return MPI_Finalize();
}
