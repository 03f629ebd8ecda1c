#pragma once

// Turns each thing that can be a side of a copy into one run-time description. Foreign types are recognized by their
// members, so that their headers, which take seconds to compile, are never included.

#include <texspan/detail/access.hpp>
#include <texspan/rows.hpp>

#include <iterator>
#include <vector>

struct cudaMipmappedArray;

namespace texspan::detail {

class lender;

struct operand {
    enum class layout {
        strided, ///< `first`, `strides` and `space`
        flat,    ///< dense, and shaped like the other side
        rows,    ///< `row_pointers`
        array    ///< the box at `origin` of `array`
    };

    layout kind = layout::strided;
    format texel{};
    extent3 extent{};
    std::byte* first = nullptr;
    strides3 strides{};
    memory_space space = memory_space::host;
    std::vector<std::byte*> row_pointers{};
    std::shared_ptr<array_storage> array{};
    index3 origin{};
    bool read_only = false;
    /// The array was wrapped for this call alone.
    bool borrowed = false;
    /// For memory that another API has between copies. An array knows its own.
    lender* lent_by = nullptr;
};

/// An operand and its texel type: void if only `texel` tells it, and const if it cannot be written.
template <class T>
struct typed_operand : operand {
    using element = T;
};

operand operand_of(const any_view& memory);
operand operand_of(std::shared_ptr<array_storage> array, const box3& part);
operand borrowed_operand(cudaArray* native);
operand borrowed_operand(cudaMipmappedArray* native);

struct tensor_description {
    void* data;
    std::uint64_t byte_offset;
    int device_type;
    int rank;
    int type_code;
    int bits;
    int lanes;
    const std::int64_t* shape;
    const std::int64_t* strides;
};
any_view view_of(const tensor_description& tensor);

/// Appends a row of a nested range, or throws if it is not as long as the first.
void add_row(operand& table, const void* row, std::size_t width);
/// Counts a slice of a nested range, or throws if it has not as many rows as the first.
void add_slice(operand& table, std::size_t height);

template <class T>
concept dlpack_tensor = requires(const T& t) {
    t.dtype.lanes;
    t.byte_offset;
};

template <dlpack_tensor Tensor>
tensor_description describe_tensor(const Tensor& tensor) {
    return {tensor.data,        tensor.byte_offset, static_cast<int>(tensor.device.device_type),
            tensor.ndim,        tensor.dtype.code,  tensor.dtype.bits,
            tensor.dtype.lanes, tensor.shape,       tensor.strides};
}

template <class T>
concept mdspan_like = requires(const T& t) {
    t.data_handle();
    t.stride(0);
    T::rank();
};

template <class T>
concept owning_range = contiguous_range<T> && requires { typename T::allocator_type; };

template <class T>
typed_operand<T> typed(const view<T>& memory) {
    return {operand_of(any_view{memory})};
}

template <class T>
typed_operand<T> typed(const array_box<T>& part) {
    return {operand_of(access::storage(part), access::box(part))};
}

template <class T>
typed_operand<T> typed(const rows<T>& table) {
    operand side{.kind = operand::layout::rows,
                 .texel = format_of<T>,
                 .extent = checked_extent("rows", table.extent, sizeof(T))};
    for (std::int64_t row = 0; row < table.extent.height * table.extent.depth; ++row) {
        add_row(side, table.pointers[row], static_cast<std::size_t>(table.extent.width));
    }
    return {std::move(side)};
}

template <class T>
typed_operand<T> flat_operand(T* first, std::size_t count, memory_space space) {
    typed_operand<T> side = typed(view<T>{first, extent3{static_cast<std::int64_t>(count)}, space});
    side.kind = operand::layout::flat;
    return side;
}

template <class CArray>
auto c_array_operand(CArray& array) {
    using element = std::remove_all_extents_t<CArray>;
    constexpr int rank = std::rank_v<CArray>;
    static_assert(rank <= 3, "texspan: a C array has at most three dimensions, [depth][height][width]. "
                             "For channels, make its element a vec.");
    auto* first = reinterpret_cast<element*>(&array);
    if constexpr (rank == 1) {
        return flat_operand(first, std::extent_v<CArray>, memory_space::detect);
    } else {
        constexpr extent3 extent{std::extent_v<CArray, rank - 1>, std::extent_v<CArray, rank - 2>,
                                 rank == 3 ? std::extent_v<CArray> : 1};
        return typed(view<element>{first, extent});
    }
}

template <class Mdspan>
auto mdspan_operand(const Mdspan& span) {
    using element = typename Mdspan::element_type;
    constexpr int rank = Mdspan::rank();
    static_assert(rank >= 1 && rank <= 3, "texspan: an mdspan has one to three dimensions; its last index is x.");
    extent3 extent;
    strides3 strides;
    for (int a = 0; a < rank; ++a) {
        const auto dimension = static_cast<std::size_t>(rank - 1 - a);
        extent[a] = static_cast<std::int64_t>(span.extent(dimension));
        strides[a] = bytes{static_cast<std::int64_t>(span.stride(dimension)) * std::int64_t{sizeof(element)}};
    }
    return typed(view<element>{span.data_handle(), extent, strides});
}

template <class Range>
auto nested_operand(Range& outer) {
    using inner = std::remove_reference_t<decltype(*outer.begin())>;
    operand side{.kind = operand::layout::rows, .extent = {0, 0, 0}};
    const auto add_rows = [&side](auto& slice) {
        add_slice(side, slice.size());
        for (auto& row : slice) {
            static_assert(std::is_pointer_v<decltype(row.data())>, "texspan: separate rows must be in host memory.");
            add_row(side, row.data(), row.size());
        }
    };
    if constexpr (owning_range<range_element_t<inner>>) {
        using element = range_element_t<range_element_t<inner>>;
        side.texel = format_of<element>;
        for (auto& slice : outer) {
            add_rows(slice);
        }
        return typed_operand<element>{std::move(side)};
    } else {
        side.texel = format_of<range_element_t<inner>>;
        add_rows(outer);
        return typed_operand<range_element_t<inner>>{std::move(side)};
    }
}

template <class Side>
auto describe(Side& side) {
    using plain = std::remove_const_t<Side>;
    if constexpr (requires { typed(side); }) {
        return typed(side);
    } else if constexpr (std::is_same_v<plain, any_view>) {
        return typed_operand<void>{operand_of(side)};
    } else if constexpr (std::is_base_of_v<any_array, plain>) {
        return typed(side.box({{}, side.extent()}));
    } else if constexpr (requires { typed(side.view()); }) {
        return typed(side.view());
    } else if constexpr (requires { requires std::is_same_v<decltype(side.view()), any_view>; }) {
        return typed_operand<void>{operand_of(side.view())};
    } else if constexpr (std::is_same_v<plain, cudaArray*> || std::is_same_v<plain, cudaMipmappedArray*>) {
        return typed_operand<void>{borrowed_operand(side)};
    } else if constexpr (std::is_array_v<plain>) {
        return c_array_operand(side);
    } else if constexpr (mdspan_like<plain>) {
        return mdspan_operand(side);
    } else if constexpr (dlpack_tensor<plain>) {
        return typed_operand<void>{operand_of(view_of(describe_tensor(side)))};
    } else if constexpr (contiguous_range<Side>) {
        if constexpr (owning_range<range_element_t<Side>>) {
            return nested_operand(side);
        } else {
            return flat_operand(raw_pointer(side.data()), side.size(), space_of_range<plain>);
        }
    } else {
        static_assert(!std::is_pointer_v<plain>, "texspan: a pointer has no extent. Pass view{pointer, extent}.");
        static_assert(std::is_pointer_v<plain>,
                      "texspan: this is not something to copy. Pass a view, buffer, array, box, mipmap level, "
                      "contiguous range, C array, mdspan or DLTensor.");
        return typed_operand<void>{};
    }
}

template <class Side>
auto describe_destination(Side&& side) {
    static_assert(std::is_lvalue_reference_v<Side> || !owning_range<std::remove_cvref_t<Side>>,
                  "texspan: the destination is a temporary container, so the result would be lost.");
    auto described = describe(side);
    static_assert(!std::is_const_v<typename decltype(described)::element>,
                  "texspan: the destination is const. The order is copy(from, to).");
    return described;
}

template <class A, class B>
constexpr bool formats_may_agree() {
    if constexpr (std::is_void_v<A> || std::is_void_v<B>) {
        return true;
    } else {
        return format_of<A> == format_of<B>;
    }
}

} // namespace texspan::detail
