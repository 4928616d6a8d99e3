// commtrail run
#include <fcntl.h>

#include <map>

#include "output/base/error.hpp"
#include "output/base/file.hpp"
#include "output/base/host.hpp"
#include "output/base/launcher.hpp"
#include "output/base/terminal.hpp"
#include "output/folder/settings.hpp"
#include "output/model/tag_names.hpp"
#include "tools/cli/command.hpp"
#include "tools/run/forwarding.hpp"
#include "tools/run/launching.hpp"
#include "tools/run/preloading.hpp"
#include "tools/run/run_folders.hpp"
#include "tools/run/untraced_cause.hpp"

namespace commtrail::cli {
namespace fs = std::filesystem;
namespace {

void require_writable(const TraceFolder& folder) {
    fs::path existing = folder.path();
    while (!fs::exists(fs::symlink_status(existing))) existing = existing.parent_path();
    try {
        // Permissions do not tell: root may write everywhere but in /proc.
        const fs::path probe = existing / (".commtrail-" + Uuid::random().text());
        const File created(probe, O_WRONLY | O_CREAT | O_EXCL);
        fs::remove(probe);
    } catch (const Error& error) {
        const std::string_view what = error.what();
        throw Error("cannot write the trace folder {}: {}. Name another with -o.", folder.path().string(),
                    what.substr(what.rfind(": ") + 2));
    }
}

class Run : public Command {
public:
    std::vector<Option> options() override {
        std::vector<Option> declared;
        for (const Setting& setting : all_settings()) {
            const Option::Target target =
                setting.value.empty() ? Option::Target(&switches_[&setting]) : &values_[&setting];
            declared.push_back({fmt::format("{}--{}", setting.name == "output" ? "-o," : "", setting.name),
                                std::string(setting.value), std::string(setting.help), target});
        }
        return declared;
    }

    std::vector<std::string>* rest() override { return &command_; }

    int run() override {
        if (command_.empty()) throw Error("nothing to run. For example: {}", example_of_run);
        const bool is_a_rank = launcher_rank() && !is_only_task_of_step() && !has_name_of_launcher(command_.front());
        read_settings();
        const TraceFolder folder = choose_folder(is_a_rank);
        setenv("COMMTRAIL_OUTPUT", folder.path().c_str(), 1);
        preload_tracer();
        if (is_a_rank) become(command_);
        RunFolders folders(folder);
        const ChildStatus status = run_to_end(forwarding(tracer_variables(), command_), [&] { folders.hold_new(); });
        attempt([&] {
            if (!folders.settle(settings_) && !status.never_ran())
                print_message(stderr, "commtrail: nothing was traced: {}\n", why_untraced(status));
        });
        return status.pass_on();
    }

private:
    /// The flags become variables, which is all that the tracer reads.
    void read_settings() {
        for (const Setting& setting : all_settings()) {
            const std::string variable = setting.variable();
            std::string value = switches_[&setting] ? "1" : values_[&setting];
            if (value.empty()) value = environment_value(variable.c_str());
            if (!value.empty())
                setenv(variable.c_str(), setting.is_path() ? fs::absolute(value).c_str() : value.c_str(), 1);
        }
        unsetenv(parent_variable);
        std::vector<std::string> complaints;
        settings_ = Settings::from_environment(complaints);
        if (!complaints.empty()) throw Error("{}", complaints.front());
        if (!settings_.tag_names.empty()) read_tag_names(settings_.tag_names);
        if (launcher_rank().value_or(LauncherRank{}).rank != 0) return;
        for (const std::string& doubt : doubtful_variables()) print_message(stderr, "commtrail: ignored: {}\n", doubt);
    }

    TraceFolder choose_folder(bool is_a_rank) const {
        TraceFolder folder(fs::absolute(settings_.output).lexically_normal());
        // With scratch only collectors touch the folder, and some ranks may not reach it.
        const bool may_be_cut_off = is_a_rank && !settings_.scratch.empty();
        if (may_be_cut_off && launcher_rank()->rank != 0) return folder;
        if (!settings_.output.is_absolute()) {
            // The default. Ranks cannot choose alike here, and leave it to the tracer.
            if (!is_a_rank) folder = folder.first_free();
        } else if (is_a_rank ? folder.is_taken() && !folder.has_rank_slots() : is_used(folder)) {
            throw Error("{}. Remove it, or name another folder with -o.", folder.why_taken());
        }
        if (!may_be_cut_off) require_writable(folder);
        return folder;
    }

    std::string why_untraced(const ChildStatus& status) const {
        if (status.failure().empty()) return untraced_cause(command_);
        return fmt::format(
            "{} {} before any MPI call was recorded.{}", command_.front(), status.failure(),
            settings_.scratch.empty() ? "" : " A job that died inside MPI_Init has left its journals in --scratch.");
    }

    std::map<const Setting*, std::string> values_;
    std::map<const Setting*, bool> switches_;
    std::vector<std::string> command_;
    Settings settings_;
} command;

const Registration registration("run", "Trace an MPI job: put it before the launcher, or between launcher and program",
                                command);

}  // namespace
}  // namespace commtrail::cli
