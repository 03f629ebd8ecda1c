// texspan._core. The package checks shapes and types before it calls here; _core.pyi says what each name takes.

#include "python/operators.hpp"
#include "python/resampling.hpp"
#include "python/texture_object.hpp"

#include <texspan/any_buffer.hpp>
#include <texspan/error.hpp>
#include <texspan/resources.hpp>
#include <texspan/volume/bricks.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <unordered_map>

namespace nb = nanobind;

namespace texspan::python {
namespace {

device device_of(int ordinal) {
    return ordinal < 0 ? device::cpu() : device::cuda(ordinal);
}

scalar type_named(const std::string& name) {
    static const auto types = [] {
        std::unordered_map<std::string, scalar> named{{"bool", scalar::uint8}};
        for (const scalar type : detail::number_types) {
            named[to_string(type)] = type;
        }
        return named;
    }();
    const auto found = types.find(name);
    return found != types.end() ? found->second : throw nb::type_error(("there is no type " + name).c_str());
}

/// From a texspan._memory.Memory.
strided strided_of(const nb::tuple& memory) {
    const auto type = nb::cast<std::string>(memory[1]);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python's libraries give addresses as integers
    return {reinterpret_cast<std::byte*>(nb::cast<std::uintptr_t>(memory[0])),
            type_named(type),
            type == "bool",
            nb::cast<int>(memory[4]) < 0 ? memory_space::host : memory_space::device,
            nb::cast<indices>(memory[2]),
            nb::cast<indices>(memory[3])};
}

/// The same, with strides that count elements.
strided strided_of_tensor(const nb::tuple& memory) {
    strided array = strided_of(memory);
    for (std::int64_t& stride : array.strides) {
        stride *= detail::size_of(array.type);
    }
    return array;
}

/// From a texspan._sampling.Spline.
spline spline_of(const nb::tuple& how) {
    return {nb::cast<int>(how[0]), nb::cast<address>(how[1]), nb::cast<double>(how[2]), nb::cast<contents>(how[3])};
}

// NOLINTBEGIN(performance-no-int-to-ptr): as above
/// From a texspan._places.Place.
workplace workplace_of(nb::handle place) {
    const device on = device_of(nb::cast<int>(place.attr("device")));
    const auto native = nb::cast<std::uintptr_t>(place.attr("stream"));
    return {native == 0 ? stream::default_of(on) : stream{reinterpret_cast<CUstream_st*>(native)},
            [place](std::int64_t size) {
                const nb::gil_scoped_acquire lock;
                return reinterpret_cast<std::byte*>(nb::cast<std::uintptr_t>(place.attr("allocate")(size)));
            },
            [] {
                const nb::gil_scoped_acquire lock;
                if (PyErr_CheckSignals() != 0) {
                    throw nb::python_error{};
                }
            }};
}
// NOLINTEND(performance-no-int-to-ptr)

template <class Function, class... Arguments>
void without_gil(const Function& function, const Arguments&... arguments) {
    const nb::gil_scoped_release unlocked;
    std::invoke(function, arguments...);
}

void bind_devices(nb::module_& module) {
    module.def("devices", [] {
        nb::list found;
        for (const device on : device::all()) {
            found.append(nb::make_tuple(on.name(), on.description(), on.total_memory().count()));
        }
        return found;
    });
    module.def("best_device", [] { return device::best().ordinal(); });
    module.def("usable_memory", [](int ordinal) { return volume::usable_memory(device_of(ordinal)).count(); });
    module.def("thread_count", &thread_count);
    module.def("set_thread_count",
               [](int count) { without_gil(set_resource_limits, resource_limits{.threads = count}); });
    module.def("synchronize", [](nb::handle place) { without_gil(&stream::synchronize, workplace_of(place).in); });
}

void bind_memory(nb::module_& module) {
    nb::class_<any_buffer>(module, "Buffer")
        .def("__init__", [](any_buffer* self, int ordinal,
                            std::int64_t size) { new (self) any_buffer{device_of(ordinal), {scalar::uint8}, {size}}; })
        .def_prop_ro("address", [](const any_buffer& self) { return reinterpret_cast<std::uintptr_t>(self.data()); });
    module.def("copy", [](const nb::tuple& from, const nb::tuple& to, nb::handle place) {
        without_gil(copy_strided, strided_of(from), strided_of(to), workplace_of(place).in, conversion{});
    });
    module.def("may_overlap",
               [](const nb::tuple& a, const nb::tuple& b) { return may_overlap(strided_of(a), strided_of(b)); });
    module.def("read_dlpack", [](const nb::capsule& capsule) {
        // The capsule is not consumed: it keeps the tensor, and its destructor lets go of it.
        const auto& tensor = *static_cast<const nb::dlpack::dltensor*>(capsule.data("dltensor"));
        const auto listed = [&](const std::int64_t* first) {
            return first ? indices(first, first + tensor.ndim) : indices{};
        };
        return nb::make_tuple(reinterpret_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset, tensor.dtype.code,
                              tensor.dtype.bits * tensor.dtype.lanes, listed(tensor.shape), listed(tensor.strides));
    });
    module.def("export_dlpack",
               [](nb::handle buffer, const std::vector<std::size_t>& shape, std::uint8_t code, std::uint8_t bits) {
                   auto& memory = nb::cast<any_buffer&>(buffer);
                   return nb::ndarray<nb::array_api>{memory.data(),
                                                     shape.size(),
                                                     shape.data(),
                                                     buffer,
                                                     nullptr,
                                                     {code, bits, 1},
                                                     nb::device::cuda::value,
                                                     memory.device().ordinal()};
               });
}

void bind_sampling(nb::module_& module) {
    nb::enum_<address>(module, "Address")
        .value("clamp", address::clamp)
        .value("wrap", address::wrap)
        .value("mirror", address::mirror)
        .value("border", address::border)
        .value("reflect", address::reflect)
        .value("center_clamp", address::center_clamp)
        .value("center_wrap", address::center_wrap)
        .value("center_mirror", address::center_mirror)
        .value("center_inside", address::center_inside);
    nb::enum_<contents>(module, "Contents")
        .value("values", contents::values)
        .value("coefficients", contents::coefficients)
        .value("bare_coefficients", contents::bare_coefficients);
    module.def("working_type", [](const std::string& input, const std::string& output) {
        return to_string(working_type(type_named(input), type_named(output)));
    });
    module.def(
        "sample_points",
        [](const nb::tuple& input, const nb::tuple& points, const nb::tuple& output, const nb::tuple& how,
           nb::handle place, nb::handle direction) {
            without_gil(sample_points, strided_of(input), strided_of(points),
                        direction.is_none() ? std::nullopt : std::optional{strided_of(nb::cast<nb::tuple>(direction))},
                        strided_of(output), spline_of(how), workplace_of(place));
        },
        nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg("direction") = nb::none());
    module.def("prefilter", [](const nb::tuple& input, const std::vector<int>& axes, const nb::tuple& output,
                               const nb::tuple& how, nb::handle place) {
        without_gil(prefilter_axes, strided_of(input), axes, strided_of(output), spline_of(how), workplace_of(place));
    });
}

void bind_resampling(nb::module_& module) {
    nb::class_<resampling>(module, "Resampling")
        .def("__init__",
             [](resampling* self, const nb::tuple& map, const nb::tuple& how, const std::string& input_type,
                const std::string& output_type) {
                 using numbers = std::vector<double>;
                 new (self) resampling{{nb::cast<std::vector<numbers>>(map[2]), nb::cast<numbers>(map[3]),
                                        nb::cast<numbers>(map[4]), nb::cast<double>(map[5]),
                                        nb::cast<std::vector<int>>(map[6])},
                                       nb::cast<indices>(map[0]),
                                       nb::cast<indices>(map[1]),
                                       spline_of(how),
                                       working_type(type_named(input_type), type_named(output_type))};
             })
        .def("window",
             [](const resampling& self, const indices& origin, const indices& shape) {
                 nb::list ranges;
                 indices shifts;
                 for (const axis_window& window : self.window_of({origin, shape})) {
                     ranges.append(window.ranges);
                     shifts.push_back(window.shift);
                 }
                 return nb::make_tuple(ranges, shifts);
             })
        .def("largest_window", &resampling::largest_window)
        .def("workspace",
             [](const resampling& self, const nb::tuple& input, const nb::tuple& output, int ordinal) {
                 std::int64_t total = 0;
                 const auto count = [&](std::int64_t size) {
                     total += size;
                     return nullptr;
                 };
                 const strided from = strided_of(input);
                 const strided to = strided_of(output);
                 self.run(from, indices(from.rank()), to, indices(to.rank()),
                          {stream::default_of(device_of(ordinal)), count, {}, true});
                 return total;
             })
        .def("run", [](const resampling& self, const nb::tuple& input, const indices& shifts, const nb::tuple& output,
                       const indices& origin, nb::handle place) {
            without_gil(&resampling::run, self, strided_of(input), shifts, strided_of(output), origin,
                        workplace_of(place));
        });
}

/// From a texspan._operators.Method.
method method_of(const nb::tuple& how, double fill) {
    return {nb::cast<place_kind>(how[0]), nb::cast<filter_mode>(how[1]), nb::cast<address>(how[2]),
            nb::cast<bool>(how[3]), fill};
}

void bind_operators(nb::module_& module) {
    nb::enum_<filter_mode>(module, "Filter")
        .value("nearest", filter_mode::nearest_even)
        .value("bilinear", filter_mode::linear)
        .value("bicubic", filter_mode::keys)
        .value("bspline2", filter_mode::quadratic)
        .value("bspline3", filter_mode::cubic)
        .value("bspline4", filter_mode::quartic)
        .value("bspline5", filter_mode::quintic)
        .value("label", filter_mode::label);
    nb::enum_<place_kind>(module, "PlaceKind")
        .value("grid", place_kind::grid)
        .value("theta", place_kind::theta)
        .value("displacement", place_kind::displacement);
    using optional_tuple = std::optional<nb::tuple>;
    for (const auto& [name, run] : {std::pair{"gather", &gather}, {"scatter", &scatter}, {"gradient", &gradient}}) {
        module.def(name, [run = run](const nb::tuple& voxels, const nb::tuple& places, const optional_tuple& direction,
                                     const nb::tuple& samples, const optional_tuple& slopes, const nb::tuple& how,
                                     double fill, nb::handle place) {
            const auto given = [](const optional_tuple& memory) {
                return memory ? std::optional{strided_of_tensor(*memory)} : std::nullopt;
            };
            without_gil(run,
                        operands{strided_of_tensor(voxels), strided_of_tensor(places), given(direction),
                                 strided_of_tensor(samples), given(slopes)},
                        method_of(how, fill), workplace_of(place));
        });
    }
    module.def("resize", [](const nb::tuple& from, const nb::tuple& to, const std::vector<int>& orders, bool antialias,
                            bool adjoint, nb::handle place) {
        without_gil(resize, strided_of(from), strided_of(to), orders, antialias, adjoint, workplace_of(place));
    });
    module.def("resize_labels", [](const nb::tuple& from, const nb::tuple& to, int axes, nb::handle place) {
        without_gil(resize_labels, strided_of(from), strided_of(to), axes, workplace_of(place));
    });
    module.def("resize_argmax", [](const nb::tuple& scores, const nb::tuple& labels, std::optional<std::int64_t> memory,
                                   nb::handle place) {
        without_gil(resize_argmax, strided_of(scores), strided_of(labels), memory, workplace_of(place));
    });
}

void bind_texture(nb::module_& module) {
    nb::class_<texture_object>(module, "TextureObject")
        .def("__init__",
             [](texture_object* self, int ordinal, const indices& shape, bool layered, const std::string& type,
                int channels, const nb::tuple& how, bool normalized) {
                 const format texel{type_named(type), channels};
                 new (self) texture_object{device_of(ordinal), shape, layered, texel, spline_of(how), normalized};
             })
        .def("load",
             [](texture_object& self, const nb::tuple& texels, nb::handle place) {
                 without_gil(&texture_object::load, &self, strided_of(texels), workplace_of(place).in);
             })
        .def_prop_ro("handle", [](const texture_object& self) { return self.native_handle(); })
        .def_prop_ro("sampler", [](const texture_object& self) {
            const std::vector<std::byte> bits = self.exact_sampler();
            return nb::bytes{bits.data(), bits.size()};
        });
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const usage_error& refusal) {
        PyErr_SetString(PyExc_ValueError, refusal.what());
    } catch (const out_of_memory& lack) {
        PyErr_SetString(PyExc_MemoryError, lack.what());
    }
}

} // namespace
} // namespace texspan::python

NB_MODULE(_core, module) { // NOLINT(performance-unnecessary-value-param): nanobind's macro
    // Other libraries' caches keep objects of ours to the end.
    nb::set_leak_warnings(false);
    nb::register_exception_translator(texspan::python::translate);
    module.attr("version") = TEXSPAN_PYTHON_VERSION;
    texspan::python::bind_devices(module);
    texspan::python::bind_memory(module);
    texspan::python::bind_sampling(module);
    texspan::python::bind_resampling(module);
    texspan::python::bind_operators(module);
    texspan::python::bind_texture(module);
}
