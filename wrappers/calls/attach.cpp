// Where the preload attaches a back end.
#include "output/base/tell_user.hpp"
#include "wrappers/calls/families.hpp"
#include "wrappers/calls/unknown_functions.hpp"
#include "wrappers/handles/requests.hpp"
#include "wrappers/preload/backend.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {
namespace {

void forget_unloaded_code() {
    if (tracer().detached) return;

    tracer().change_state([](Tracer& all) { ++all.unloads; });
}

void read_settings(const std::filesystem::path& starting_directory) {
    Settings& settings = tracer().settings = Settings::from_environment(tracer().complaints);
    settings.output = (starting_directory / settings.output).lexically_normal();
    if (!settings.scratch.empty()) settings.scratch = starting_directory / settings.scratch;
    if (!settings.tag_names.empty()) settings.tag_names = starting_directory / settings.tag_names;
}

}  // namespace
}  // namespace commtrail

extern "C" [[gnu::visibility("default")]] bool commtrail_attach_backend(commtrail::Backend& backend) {
    using namespace commtrail;
    if (std::string_view(backend.version) != VERSION) return false;
    find_standard_error = backend.standard_error;
    RequestTable::new_slot = [] { return recorder().add_slot(); };
    read_settings(backend.starting_directory);
    std::copy(std::begin(backend.real), std::end(backend.real), real_functions);
    for (const auto bind :
         {bind_collectives, bind_completion, bind_constructors, bind_datatypes, bind_dynamic_processes, bind_file_io,
          bind_lifecycle, bind_neighbourhood, bind_one_sided, bind_plain, bind_point_to_point}) {
        bind(backend.wrappers);
    }
    if (tracer().settings.queries) bind_queries(backend.wrappers);
    bind_undeclared(backend.wrappers, backend.library);
    backend.annotations = annotation_functions();
    backend.module_unloaded = forget_unloaded_code;
    backend.wrap_fortran = wrap_fortran;
    return true;
}
