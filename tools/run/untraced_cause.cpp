#include "tools/run/untraced_cause.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <cstring>
#include <span>

#include "output/base/error.hpp"
#include "output/base/file.hpp"
#include "output/base/host.hpp"

namespace commtrail::cli {
namespace {

/// Whether `word` names a program that starts without the dynamic loader.
bool is_static_program(const std::string& word) try {
    const File file(find_program(word, environment_value("PATH") + ":."), O_RDONLY);
    Elf64_Ehdr header{};
    if (!file.read(0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return false;
    for (uint64_t i = 0; i < header.e_phnum; ++i) {
        Elf64_Phdr segment{};
        if (!file.read(header.e_phoff + i * sizeof segment, segment) || segment.p_type == PT_INTERP) return false;
    }
    // A shared library has no loader either, but it has no entry point.
    return header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_entry != 0 && word.find(".so") == std::string::npos;
} catch (const Error&) {
    return false;
}

/// What the first of `words` does to LD_PRELOAD. Empty if nothing.
std::string loss_of_preload(std::span<const std::string> words, bool follows_env) {
    const std::string& word = words[0];
    const auto word_at = [&](size_t index) { return index < words.size() ? words[index] : ""; };
    const bool names_it = word_at(1) == "LD_PRELOAD";
    const bool sets_it = word.starts_with("LD_PRELOAD=") || ((word == "-env" || word == "-genv") && names_it);
    if (sets_it && (names_it ? word_at(2) : word).find("libcommtrail") == std::string::npos)
        return "the command replaces LD_PRELOAD";
    const bool env_removes_it = word == "-i" || word == "-" || word == "--ignore-environment" ||
                                word == "--unset=LD_PRELOAD" || (word == "-u" && names_it);
    if (follows_env && env_removes_it) return fmt::format("the option '{}' removes LD_PRELOAD", word);
    return {};
}

}  // namespace

std::string untraced_cause(const std::vector<std::string>& command) {
    if (std::filesystem::path(command.front()).filename() == "sbatch")
        return "sbatch only queues the job. Put 'commtrail run' into the batch script, before the launcher.";
    for (size_t i = 0; i < command.size(); ++i) {
        const bool follows_env = i > 0 && std::filesystem::path(command[i - 1]).filename() == "env";
        if (const std::string loss = loss_of_preload(std::span(command).subspan(i), follows_env); !loss.empty())
            return loss + ", which loads the tracer. Put 'commtrail run' directly before the program.";
        if (is_static_program(command[i]))
            return command[i] + " is linked statically, and cannot load the tracer. Link it with a shared MPI library.";
    }
    return "no MPI call reached the tracer. The likely causes: the command started no MPI program; a script, a "
           "container or a remote shell did not pass LD_PRELOAD on (put 'commtrail run' directly before the program); "
           "the MPI is linked statically; or it has no back end ('commtrail --version' lists those).";
}

}  // namespace commtrail::cli
