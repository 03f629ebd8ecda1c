#include <texspan/gl/mapping.hpp>

#include "core/text.hpp"
#include "gl/loan.hpp"

#include <algorithm>

namespace texspan::gl {
namespace {

using namespace detail;

constexpr const char* what = "gl::mapping";

const resource& held_by(const std::unique_ptr<loan>& held, const object& wanted) {
    const resource& wrapped = *resource_of(wanted);
    if (!held) {
        fail("{}: it has ended, so {} is OpenGL's again.\nMake a new mapping.", what, name_of(wrapped.object));
    }
    if (!held->holds(wrapped)) {
        fail("{}: {} is not one of its objects.\nName it where the mapping is made.", what, name_of(wrapped.object));
    }
    return wrapped;
}

} // namespace

mapping::mapping(const stream* in, const object_list& objects) {
    std::vector<request> requests;
    for (const object& wanted : objects) {
        const std::shared_ptr<resource>& wrapped = resource_of(wanted);
        if (std::ranges::find(requests, wrapped, &request::wrapped) == requests.end()) {
            requests.push_back({.wrapped = wrapped, .part = wrapped->whole(), .writes = !wrapped->read_only});
        }
    }
    loan_ = std::make_unique<loan>(what, requests, in);
}

mapping::~mapping() {
    try {
        end();
    } catch (const std::exception& failure) {
        loan_->record_failure(failure.what());
    }
}

void mapping::tie_to(const stream& in) {
    if (!loan_) {
        fail("{}: it has ended, so there is nothing to tie.\nMake a new mapping.", what);
    }
    loan_->tie_to(in);
}

void mapping::end() {
    if (loan_) {
        loan_->settle();
        loan_.reset();
    }
}

any_array mapping::untyped_array(const image& mapped, std::optional<format> texel) const {
    const resource& wrapped = held_by(loan_, mapped);
    if (texel) {
        check_texel(what, wrapped, *texel, "the array that was asked for holds", "Make the two agree.");
    }
    return any_array{wrapped.lent->array};
}

any_view mapping::untyped_view(const object& mapped, extent3 extent, bool writable) const {
    const resource& wrapped = held_by(loan_, mapped);
    if (writable) {
        check_writable(what, wrapped);
    }
    const operand& texels = *wrapped.lent;
    const any_view shaped{texels.first, texels.texel, extent, texels.space};
    check_count(static_cast<std::size_t>(texels.extent.width), extent);
    return shaped;
}

} // namespace texspan::gl
