// The name of an MPI function at compile time, by which the hooks choose its checks.
#pragma once

#include <concepts>
#include <string_view>

#include "output/mpi/function.hpp"
#include "wrappers/arguments/examiner.hpp"

namespace commtrail::arguments {

class FunctionName {
public:
    consteval explicit FunctionName(Function function) : whole_(names[raw(function)]) {
        whole_.remove_prefix(whole_.find('_') + 1);
        if (whole_.ends_with("_c")) whole_.remove_suffix(2);
    }

    /// Without `MPI_` and `_c`.
    constexpr std::string_view whole() const { return whole_; }
    constexpr bool is(std::same_as<const char*> auto... others) const { return ((whole_ == others) || ...); }
    /// Whether it is one of the `blocking` functions, or its nonblocking or persistent form.
    constexpr bool is_form_of(std::same_as<const char*> auto... blocking) const { return (has_stem(blocking) || ...); }
    /// For a function that has such forms.
    constexpr Form form() const {
        return whole_.ends_with("_init") ? Form::persistent : whole_[0] == 'I' ? Form::nonblocking : Form::blocking;
    }

private:
#define COMMTRAIL_SPELL(name, ...) #name,
    static constexpr std::string_view names[] = {COMMTRAIL_FUNCTIONS(COMMTRAIL_SPELL)};
#undef COMMTRAIL_SPELL

    constexpr bool has_stem(std::string_view stem) const {
        if (form() != Form::nonblocking) return whole_.substr(0, whole_.rfind("_init")) == stem;
        return whole_[1] == stem[0] - 'A' + 'a' && whole_.substr(2) == stem.substr(1);
    }

    std::string_view whole_;
};

}  // namespace commtrail::arguments
