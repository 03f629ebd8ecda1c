#pragma once

#include <texspan/array.hpp>
#include <texspan/buffer.hpp>

namespace texspan::detail {

/// The library's own way into its owners.
struct access {
    template <class Owner, class Storage>
    static Owner owner_of(const Storage& storage) {
        return Owner{storage};
    }
    template <class Owner>
    static const auto& storage(const Owner& owner) {
        return owner.storage_;
    }
    template <class Box>
    static const box3& box(const Box& part) {
        return part.box_;
    }
    template <class T>
    static const std::shared_ptr<void>& memory(const buffer<T>& owner) {
        return owner.memory_;
    }
    template <class Owner>
    static const auto& state(const Owner& owner) {
        return owner.state_;
    }
};

} // namespace texspan::detail
