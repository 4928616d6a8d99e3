#include "output/journal/liveness.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "commset/uuid.hpp"
#include "output/base/clock.hpp"
#include "output/base/file.hpp"
#include "output/base/host.hpp"

namespace commtrail::journal {
namespace fs = std::filesystem;
namespace {

constexpr size_t random_digits = 8;

/// Process ids mean the same only within one namespace.
std::string pid_namespace() {
    struct stat facts {};
    stat("/proc/self/ns/pid", &facts);
    return fmt::format("{:08x}", static_cast<uint32_t>(facts.st_ino));
}

/// What a journal's name says. The host is empty if the name has another form.
struct Owner {
    std::string host;
    std::string pid;
    std::string pid_namespace;  ///< Empty in version 1.

    explicit Owner(const std::string& name) {
        const size_t second = name.rfind('-');
        const size_t first = name.substr(0, second).rfind('-');
        if (first == std::string::npos || name.size() - second <= random_digits) return;
        host = name.substr(0, first);
        pid = name.substr(first + 1, second - first - 1);
        pid_namespace = name.substr(second + 1, name.size() - second - 1 - random_digits);
    }
};

/// Whether the process has the live file mapped, which a later process with its id has not. Empty if it is hidden.
std::optional<bool> maps_live_file(const std::string& pid, const Files& journal) {
    const std::string name = journal.live().filename();
    std::error_code error;
    // A thread that has ended shows no mappings.
    for (fs::directory_iterator thread("/proc/" + pid + "/task", error); !error && thread != fs::directory_iterator();
         thread.increment(error)) {
        std::ifstream maps(thread->path() / "maps");
        if (!maps && errno == EACCES) return std::nullopt;
        if (std::string text; std::getline(maps, text, '\0')) return text.find(name) != std::string::npos;
    }
    return false;
}

/// The date of the newest heartbeat that counts, or 0.
uint64_t recent_heartbeat(const std::vector<Files>& journals, const std::vector<Life>& proven,
                          std::optional<uint64_t> end_ns) {
    uint64_t newest = 0;
    for (size_t i = 0; i < journals.size(); ++i) {
        if (proven[i] != Life::ended) newest = std::max(newest, modified_at_ns(journals[i].definitions()));
    }
    // The clocks of the file server and of this host may differ a little, in either direction.
    const auto since = [&](uint64_t date) { return std::chrono::nanoseconds(static_cast<int64_t>(newest - date)); };
    const bool is_recent = std::chrono::abs(since(date_now_ns())) < heartbeat_timeout;
    return is_recent && (!end_ns || since(*end_ns) > heartbeat_period) ? newest : 0;
}

std::vector<Life> proven_lives(const std::vector<Files>& journals) {
    std::vector<Life> lives(journals.size());
    std::transform(journals.begin(), journals.end(), lives.begin(), proven_life);
    return lives;
}

bool has(const std::vector<Life>& lives, Life life) { return std::count(lives.begin(), lives.end(), life) != 0; }

}  // namespace

std::string new_journal_name() {
    return fmt::format("{}-{}-{}{:08x}", host_name(), getpid(), pid_namespace(),
                       static_cast<uint32_t>(Uuid::random().low));
}

Life proven_life(const Files& journal) {
    if (fs::exists(journal.end_mark())) return Life::ended;
    const std::optional<File> live = File::open_to_read(journal.live());
    const std::optional<bool> locked = live ? live->is_locked() : std::optional(false);
    if (locked.value_or(false)) return Life::running;
    const Owner owner(journal.name());
    if (!owner.host.empty() && owner.host != host_name()) return Life::unknown;
    if (!owner.host.empty() && (owner.pid_namespace.empty() || owner.pid_namespace == pid_namespace())) {
        if (const auto mapped = maps_live_file(owner.pid, journal)) return *mapped ? Life::running : Life::ended;
    }
    return locked.has_value() ? Life::ended : Life::unknown;
}

std::vector<Life> lives_of(const std::vector<Files>& journals, std::optional<uint64_t> end_ns) {
    std::vector<Life> lives = proven_lives(journals);
    if (has(lives, Life::unknown) && recent_heartbeat(journals, lives, end_ns) != 0)
        std::replace(lives.begin(), lives.end(), Life::unknown, Life::running);
    return lives;
}

void wait_for_next_heartbeat(const std::vector<Files>& journals, std::optional<uint64_t> end_ns) {
    const std::vector<Life> lives = proven_lives(journals);
    if (has(lives, Life::running)) return;
    for (const uint64_t last = recent_heartbeat(journals, lives, end_ns);
         last != 0 && recent_heartbeat(journals, lives, end_ns) == last;)
        std::this_thread::sleep_for(std::chrono::milliseconds(500));
}

void mark_local_ends(const std::vector<Files>& journals) {
    const std::string host = host_name();
    for (const Files& journal : journals) {
        if (Owner(journal.name()).host == host && proven_life(journal) == Life::ended) journal.mark_end();
    }
}

uint64_t modified_at_ns(const fs::path& file) {
    // Opening the file makes NFS ask its server, and not answer from its cache.
    if (std::error_code absent; !fs::is_symlink(file, absent)) File::open_to_read(file);
    struct stat facts {};
    if (lstat(file.c_str(), &facts) != 0) return 0;
    return static_cast<uint64_t>(facts.st_mtim.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(facts.st_mtim.tv_nsec);
}

}  // namespace commtrail::journal
