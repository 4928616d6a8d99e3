// The functions that are recorded with enter and leave alone.
#include "wrappers/calls/call.hpp"
#include "wrappers/calls/families.hpp"
#include "wrappers/preload/fortran_routines.hpp"

namespace commtrail {
namespace {

void* real_routines[fortran_symbol_count];

#define COMMTRAIL_LIST(function, name) Function::function,
constexpr Function fortran_functions[] = {COMMTRAIL_FORTRAN_ROUTINES(COMMTRAIL_LIST)};

/// Fortran passes every argument by address, and none of these routines has more than five.
template <size_t symbol>
void fortran_entry(void* a, void* b, void* c, void* d, void* e) {
    const auto real = reinterpret_cast<void (*)(void*, void*, void*, void*, void*)>(real_routines[symbol]);
    constexpr Function function = fortran_functions[symbol / 2];
    Call call;
    if (!call.enter(function, COMMTRAIL_OWN_FRAME)) return real(a, b, c, d, e);
    const Function outer = std::exchange(call.thread().in_fortran, function);
    real(a, b, c, d, e);
    call.thread().in_fortran = outer;
    function_rows[raw(function)].kind == FunctionKind::local ? call.leave_local() : call.leave();
}

template <size_t... symbol>
void* fortran_entry_of(size_t routine, std::index_sequence<symbol...>) {
    return std::array{reinterpret_cast<void*>(fortran_entry<symbol>)...}[routine];
}

}  // namespace

void bind_plain(void** wrappers) { COMMTRAIL_ROWS_plain(COMMTRAIL_BIND) }

void bind_queries(void** wrappers) { COMMTRAIL_ROWS_queries(COMMTRAIL_BIND) }

void* wrap_fortran(size_t routine, void* real_routine) {
    real_routines[routine] = real_routine;
    return fortran_entry_of(routine, std::make_index_sequence<fortran_symbol_count>());
}

}  // namespace commtrail
