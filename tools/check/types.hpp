// Compares the type signature of data that is sent with that of the buffer that receives it.
#pragma once

#include <optional>

#include "tools/check/evidence.hpp"

namespace commtrail::checking {

class TypeCheck {
public:
    struct Side {
        Occurrence call;
        NameId type;  ///< From an Argument. None agrees with all.
    };
    /// For where both types are repeated a whole number of times.
    static constexpr Bytes whole{UINT64_MAX};

    explicit TypeCheck(Evidence& evidence) : evidence_(evidence) {}

    bool differ(NameId a, NameId b) { return first_difference(a, b, whole).has_value(); }
    /// Reports a difference in the first `bytes`, and returns its kind.
    std::optional<Fault> compare(const Side& sender, const Side& receiver, Bytes bytes = whole);
    /// The same for the two types of a one-sided call.
    void compare(const Occurrence& call, NameId origin, NameId target, Bytes bytes);

private:
    struct Run {
        size_t type;  ///< An index into the basic types.
        uint64_t bytes;
    };
    struct Difference {
        Fault fault;
        size_t first_type;
        size_t second_type;
        uint64_t offset;
    };

    /// Empty if it is not known, or is packed.
    const std::vector<Run>& runs_of(NameId type);
    /// The first error, or else the first warning.
    std::optional<Difference> first_difference(NameId first, NameId second, Bytes bytes);
    std::string label(NameId type);
    static std::string remark(const Difference& difference);

    Evidence& evidence_;
    std::map<NameId, std::vector<Run>> runs_;
};

}  // namespace commtrail::checking
