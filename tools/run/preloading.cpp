#include "tools/run/preloading.hpp"

#include "output/base/error.hpp"
#include "output/base/host.hpp"
#include "output/folder/folder.hpp"
#include "output/folder/settings.hpp"
#include "tools/cli/installation.hpp"
#include "tools/run/launching.hpp"

namespace commtrail::cli {
namespace fs = std::filesystem;
namespace {

/// The loader splits LD_PRELOAD at spaces, with no way to quote one, but not LD_LIBRARY_PATH.
bool needs_search_path() { return preload_library().string().find(' ') != std::string::npos; }

}  // namespace

void preload_tracer() {
    const fs::path library = preload_library();
    if (!fs::exists(library)) throw Error("{} is missing. Install Commtrail with 'make install'.", library.string());
    if (library.string().find(':') != std::string::npos)
        throw Error("{} cannot be preloaded from a path with a colon", library.string());
    if (needs_search_path()) append_to("LD_LIBRARY_PATH", library.parent_path(), ':');
    // Last, since a sanitizer's runtime has to come before any library that replaces malloc.
    append_to("LD_PRELOAD", needs_search_path() ? library.filename() : library, ':');
    // The tracer replaces none of that, but a program that links AddressSanitizer would refuse to start behind it.
    append_to("ASAN_OPTIONS", "verify_asan_link_order=0", ':');
    // Up to GCC 13, its leak check crashes on some thread-local blocks of libraries that are opened late, as ours are.
    append_to("ASAN_OPTIONS", "intercept_tls_get_addr=0", ':');
}

std::vector<std::string> tracer_variables() {
    std::vector<std::string> variables{"LD_PRELOAD", "ASAN_OPTIONS", starter_variable};
    if (needs_search_path()) variables.emplace_back("LD_LIBRARY_PATH");
    for (const Setting& setting : all_settings()) {
        if (std::getenv(setting.variable().c_str()) != nullptr) variables.push_back(setting.variable());
    }
    return variables;
}

}  // namespace commtrail::cli
