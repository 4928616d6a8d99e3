// From OTF2's references, which are mostly small and dense but may be anything, to our ids.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

namespace commtrail::otf2 {

template <typename Value, Value missing = Value::none>
class RefMap {
public:
    void set(uint32_t ref, Value value) {
        constexpr size_t largest_hole = 1024;
        if (ref >= 2 * ++count_ + largest_hole) {
            sparse_[ref] = value;
        } else {
            if (ref >= dense_.size()) dense_.resize(ref + 1, missing);
            dense_[ref] = value;
        }
    }
    Value operator[](uint32_t ref) const {
        if (ref < dense_.size() && dense_[ref] != missing) return dense_[ref];
        return sparse_.empty() ? missing : find_sparse(ref);
    }

private:
    [[gnu::noinline]] Value find_sparse(uint32_t ref) const {
        const auto found = sparse_.find(ref);
        return found == sparse_.end() ? missing : found->second;
    }

    std::vector<Value> dense_;
    std::unordered_map<uint32_t, Value> sparse_;
    size_t count_ = 0;
};

}  // namespace commtrail::otf2
