// An array on the stack where it is short.
#pragma once

#include <array>
#include <memory>

namespace commtrail {

template <typename Element>
class Scratch {
public:
    Element* room_for(size_t count) {
        if (count <= few_.size()) [[likely]]
            return few_.data();
        many_.reset(new Element[count]);
        return many_.get();
    }

private:
    std::array<Element, 32> few_;
    std::unique_ptr<Element[]> many_;
};

}  // namespace commtrail
