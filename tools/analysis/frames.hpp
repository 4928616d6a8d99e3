// Tells which function a frame of a call path is in, and whether that is the program's own code.
#pragma once

#include <unordered_map>

#include "output/model/definitions.hpp"

namespace commtrail::analysis {

enum class FunctionId : uint32_t { none = UINT32_MAX };

class Frames {
public:
    explicit Frames(const Definitions& definitions) : definitions_(definitions) {}

    /// Functions with one name have one id.
    FunctionId function(SiteId site) const { return facts(site).function; }
    std::string_view name(FunctionId function) const { return names_.contains(function) ? names_[function] : ""; }
    /// The name of its function. Code without one is told apart by its first caller that has one.
    std::string_view telling_name(SiteId site) const;
    /// In the library of a language, such as `write`, `exp` or `std::sort`. A user looks for its caller.
    bool is_runtime(SiteId site) const { return facts(site).is_runtime; }
    /// Somewhere on the path is the OpenMP runtime.
    bool is_under_openmp(SiteId site) const;
    /// The OpenMP runtime has no work of the program to do here.
    bool is_idle_in_openmp(SiteId site) const;
    SiteId caller(SiteId site) const { return definitions_.sites[site].caller; }
    /// The next frame outwards that is in another function of the program, or none.
    SiteId calling_function(SiteId site) const;

private:
    struct Facts {
        FunctionId function = FunctionId::none;
        bool is_runtime = false;
        bool is_openmp = false;
    };

    Facts facts(SiteId site) const;
    FunctionId id_of(std::string name) const;

    const Definitions& definitions_;
    // Filled on demand: most sites of a large trace are never asked for.
    mutable Table<SiteId, Facts> facts_;
    mutable std::unordered_map<std::string, FunctionId> ids_;
    mutable Table<FunctionId, std::string_view> names_;
};

}  // namespace commtrail::analysis
