/* A second opinion on call paths, for x86-64. Preloaded after the tracer, it logs what libunwind sees at each call,
 * and then jumps on, so that it leaves no frame. */
#define _GNU_SOURCE
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* One line for each call: the function, then module and offset of each frame. */
__attribute__((used)) static void log_path(const char* function) {
    static FILE* log;
    char name[4096];
    snprintf(name, sizeof name, "%s.%d", getenv("PATH_LOG"), getpid());
    if (!log) log = fopen(name, "w");

    unw_context_t context;
    unw_cursor_t cursor;
    unw_getcontext(&context);
    unw_init_local(&cursor, &context);
    unw_step(&cursor);
    fputs(function, log);
    while (unw_step(&cursor) > 0) {
        unw_word_t address = 0;
        Dl_info symbol;
        struct link_map* module = NULL;
        unw_get_reg(&cursor, UNW_REG_IP, &address);
        if (!dladdr1((void*)address, &symbol, (void**)&module, RTLD_DL_LINKMAP)) break;
        fprintf(log, " %s+%#lx", module->l_name, address - module->l_addr);
    }
    fputc('\n', log);
}

__asm__(
    ".text\n"
    ".irp name, Allgather, Allreduce, Barrier, Bcast, Irecv, Isend, Recv, Reduce, Send, Sendrecv, Wait, Waitall\n"
    ".globl MPI_\\name\n"
    ".type MPI_\\name, @function\n"
    "MPI_\\name:\n"
    ".cfi_startproc\n"
    ".irp register, rax, rdi, rsi, rdx, rcx, r8, r9\n"
    "push %\\register\n"
    ".cfi_adjust_cfa_offset 8\n"
    ".endr\n"
    "lea 1f(%rip), %rdi\n"
    "call log_path\n"
    ".irp register, r9, r8, rcx, rdx, rsi, rdi, rax\n"
    "pop %\\register\n"
    ".cfi_adjust_cfa_offset -8\n"
    ".endr\n"
    "jmp PMPI_\\name@plt\n"
    ".cfi_endproc\n"
    "1: .asciz \"MPI_\\name\"\n"
    ".endr\n");
