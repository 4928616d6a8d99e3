// Counted references to small objects that one thread makes and drops by the million.
#pragma once

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "output/base/prefetch.hpp"

namespace commtrail::analysis {

template <typename Object>
class Pool;

/// The base of what a Pool holds. The object has a `clear()` that makes it ready for another use and returns the
/// reference, if any, that links it into a chain. So a chain of any length is dropped without recursion.
template <typename Object>
struct Pooled {
    uint32_t references = 0;
    Pool<Object>* pool = nullptr;
};

template <typename Object>
class Shared {
public:
    Shared() = default;
    explicit Shared(Object& object) : object_(&object) { ++object.references; }
    Shared(const Shared& other) : object_(other.object_) {
        if (object_) ++object_->references;
    }
    Shared(Shared&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
    Shared& operator=(Shared other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~Shared() {
        if (object_ && --object_->references == 0) object_->pool->take_back(object_);
    }

    explicit operator bool() const { return object_ != nullptr; }
    Object* operator->() const { return object_; }
    Object& operator*() const { return *object_; }

private:
    friend class Pool<Object>;
    Object* object_ = nullptr;
};

/// Must outlive all references but those that its own objects hold.
template <typename Object>
class Pool {
public:
    Pool() = default;
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool() {
        for (Object& object : objects_) ++object.references;
        for (Object& object : objects_) object.clear();
    }

    Shared<Object> make() {
        if (!dropped_links_.empty()) follow_link();
        if (spare_.empty()) [[unlikely]] {
            spare_.push_back(&objects_.emplace_back());
            spare_.back()->pool = this;
        }
        Object* object = spare_.back();
        spare_.pop_back();
        if (constexpr size_t soon = 2; spare_.size() >= soon) prefetch(*spare_[spare_.size() - soon]);
        return Shared<Object>(*object);
    }

    /// Makes `in_use` and all counts of references exact.
    void sweep() {
        while (!dropped_links_.empty()) follow_link();
    }
    size_t in_use() const { return objects_.size() - spare_.size(); }
    /// Spare ones too, which have no references.
    std::deque<Object>& objects() { return objects_; }

private:
    friend class Shared<Object>;

    __attribute__((noinline)) void take_back(Object* object) {
        spare_.push_back(object);
        Shared<Object> link = object->clear();
        if (!link) return;
        prefetch(*link);
        dropped_links_.push_back(std::exchange(link.object_, nullptr));
    }
    /// A chain is dropped a link at a time, as objects are needed. Walking it all at once would miss the cache at each
    /// link.
    void follow_link() {
        Object* object = dropped_links_.back();
        dropped_links_.pop_back();
        if (--object->references == 0) take_back(object);
    }

    std::deque<Object> objects_;
    std::vector<Object*> spare_;
    std::vector<Object*> dropped_links_;  ///< Each still counts as a reference.
};

}  // namespace commtrail::analysis
