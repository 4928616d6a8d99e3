#include "wrappers/paths/rebuilt_modules.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <map>

#include "output/merge/symbols.hpp"
#include "wrappers/paths/code_map.hpp"
#include "wrappers/runtime/background.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {
namespace {

namespace fs = std::filesystem;

/// Changes with the file. Empty if there is none.
std::string version_of(const std::string& path) {
    struct stat facts {};
    return stat(path.c_str(), &facts) == 0 ? substitute_build_id(facts) : "";
}

class Watch {
public:
    /// Maps the files of new modules while they are still there.
    void add_new_modules() {
        const QuietSignals held(true);
        const CodeMap code;
        for (const auto& module : code.modules()) {
            const bool is_of_system = module->name.starts_with("/usr/lib") || module->name.starts_with("/lib");
            if (is_of_system || module->is_tracer || module->image().empty()) continue;
            const Module& identity = module->identity();
            if (!files_.contains(identity.build_id)) files_[identity.build_id] = {module, version_of(identity.path)};
        }
    }

    void copy_changed_files() {
        for (auto& [build_id, file] : files_) {
            if (file.module == nullptr) continue;
            if (!file.version.empty() && version_of(file.module->identity().path) == file.version) continue;
            try {
                copy(*std::exchange(file.module, nullptr));
            } catch (const std::exception&) {
                continue;  // The trace will say that this module's sites are offsets.
            }
        }
    }

private:
    struct WatchedFile {
        std::shared_ptr<CodeModule> module;  ///< Null once it has been copied.
        std::string version;
    };

    static void copy(CodeModule& module) {
        const QuietSignals quiet;
        const fs::path kept = kept_copy(recorder().folder().binaries(), module.identity());
        const fs::path unfinished = kept.string() + ".new";
        fs::create_directory(kept.parent_path());
        fs::permissions(kept.parent_path(), fs::perms::owner_all);  // The program's own file may be private.
        File file(unfinished, O_WRONLY | O_CREAT | O_EXCL);
        SpaceWatch(tracer().settings.reserve).require(file, module.image().size());
        file.append({module.image().data(), module.image().size()});
        file.close();
        fs::rename(unfinished, kept);
    }

    std::map<std::string, WatchedFile> files_;  ///< By build id.
};

}  // namespace

void keep_rebuilt_modules() {
    constexpr std::chrono::seconds period(1);
    const auto watch = std::make_shared<Watch>();
    watch->add_new_modules();
    background::repeat(period, [=] {
        watch->add_new_modules();
        watch->copy_changed_files();
        return period;
    });
    background::at_stop([=] { watch->copy_changed_files(); });
}

}  // namespace commtrail
