#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "output/model/definition_labels.hpp"
#include "output/model/function_names.hpp"

namespace commtrail {
namespace {

void expect_short(std::initializer_list<std::pair<std::string_view, std::string_view>> names) {
    for (const auto& [full, shortened] : names) EXPECT_EQ(short_function_name(full), shortened) << full;
}

TEST(FunctionNames, KeepTheInnermostScopeAlone) {
    expect_short({
        {"LAMMPS_NS::CommBrick::reverse_comm()", "CommBrick::reverse_comm"},
        {"(anonymous namespace)::relax(double*, int)", "relax"},
        {"sim::(anonymous namespace)::Grid::~Grid()", "Grid::~Grid"},
        {"void sim::Grid<std::pair<int, int> >::resize<3>(int) const && [clone .isra.0] [clone .cold]", "Grid::resize"},
        {"std::map<int, char const*> const& sim::find<(3>2)>(void (*)(int))", "sim::find"},
        {"decltype ({parm#1}->size()) size_of<Mesh*>(Mesh*)", "size_of"},
        {"decltype(auto) call<int>(int)", "call"},
        {"sim::Mesh::name[abi:cxx11]() const", "Mesh::name"},
        {"non-virtual thunk to Solver::step()", "Solver::step"},
        {"solve(int)::Local::run()", "Local::run"},
        {"exchange<double>", "exchange"},
        {"operators::cooperator(int)", "operators::cooperator"},
    });
}

TEST(FunctionNames, KeepTheSymbolsOfOperators) {
    expect_short({
        {"a::Key::operator<(a::Key const&) const", "Key::operator<"},
        {"bool operator< <int>(Key<int> const&, Key<int> const&)", "operator<"},
        {"Log& Log::operator<< <int>(int const&)", "Log::operator<<"},
        {"Key::operator<=>(Key const&) const", "Key::operator<=>"},
        {"Handle<Mesh>::operator->() const", "Handle::operator->"},
        {"Kernel::operator()(int) const", "Kernel::operator()"},
        {"Field::operator[](unsigned long)", "Field::operator[]"},
        {"Field& Field::operator+=<double>(double)", "Field::operator+="},
        {"operator new[](unsigned long)", "operator new[]"},
        {"Count::operator unsigned long() const", "Count::operator unsigned long"},
        {"Field::operator std::vector<int, std::allocator<int> >() const", "Field::operator vector"},
        {"void sort_by<&Key::operator<>(Key*)", "sort_by"},
        {"operator()", "operator()"},
    });
}

TEST(FunctionNames, NameALambdaByTheFunctionAroundIt) {
    expect_short({
        {"main::{lambda(int)#1}::operator()(int) const", "lambda in main"},
        {"auto a::Solver::run(a::Mesh&) const::{lambda(auto:1)#2}::operator()<int>(int) const",
         "lambda in Solver::run"},
        {"step()::{lambda()#1}::operator()() const::{lambda()#1}::operator()() const", "lambda in step"},
        {"Kernel::operator()(int)::$_3::operator()() const", "lambda in Kernel::operator()"},
        {"{lambda()#1}::_FUN()", "lambda"},
        {"std::_Function_handler<void (), main::{lambda()#1}>::_M_invoke(std::_Any_data const&)",
         "_Function_handler::_M_invoke"},
    });
}

TEST(FunctionNames, OfOtherLanguages) {
    expect_short({
        {"__mesh_tools_MOD_refine", "mesh_tools::refine"},
        {"__mesh_MOD_refine._omp_fn.0", "mesh::refine"},
        {"relax.constprop.0.isra.0", "relax"},
        {"relax.cold", "relax"},
        {"clock_nanosleep@@GLIBC_2.17", "clock_nanosleep"},
        {".omp_outlined.", ".omp_outlined."},
        {"<module>", "<module>"},
        {"main.<locals>.step", "main.<locals>.step"},
        {"Solver.größe", "Solver.größe"},
    });
}

RC_GTEST_PROP(FunctionNames, AnyTextKeepsAName, ()) {
    const auto part = rc::gen::element<std::string>("operator", "<", ">", "(", ")", "[", "]", "{lambda", "}", "::", " ",
                                                    "a", "__", "_MOD_", ".cold", "@", "$_");
    std::string name;
    for (const std::string& each : *rc::gen::container<std::vector<std::string>>(part)) name += each;
    RC_ASSERT(short_function_name(name).empty() == name.empty());
}

TEST(SiteLabels, NameTheFunctionFirst) {
    Definitions defined;
    const SiteId outer = defined.sites.add({.function = "main", .file = "/src/solver.c", .line = 9});
    const SiteId unnamed = defined.sites.add({.caller = outer, .file = "/lib/libfoo.so+0x1a"});
    const SiteId inner = defined.sites.add({.caller = unnamed, .function = "a::B::c()", .file = "/lib/libfoo.so+0x2b"});
    EXPECT_EQ(site_label(defined, outer), "main (solver.c:9)");
    EXPECT_EQ(place_label(defined, outer), "solver.c:9");
    EXPECT_EQ(site_label(defined, inner), "B::c (libfoo.so+0x2b)");
    EXPECT_EQ(site_label(defined, unnamed), "libfoo.so+0x1a");
    EXPECT_EQ(function_label(defined, unnamed), "code in libfoo.so");
    EXPECT_EQ(site_label(defined, SiteId::none), "");
    EXPECT_EQ(path_of(defined, inner), (std::vector{inner, unnamed, outer}));
}

}  // namespace
}  // namespace commtrail
