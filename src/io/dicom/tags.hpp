#pragma once

// The DICOM elements that are read: the group in the upper half, the element in the lower.

#include <array>
#include <cstdint>

namespace texspan::io::dicom_tag {

inline constexpr std::uint32_t transfer_syntax = 0x00020010;
inline constexpr std::uint32_t character_set = 0x00080005;
inline constexpr std::uint32_t image_type = 0x00080008;
inline constexpr std::uint32_t instance_id = 0x00080018;
inline constexpr std::uint32_t acquisition_date = 0x00080022;
inline constexpr std::uint32_t acquisition_date_time = 0x0008002a;
inline constexpr std::uint32_t acquisition_time = 0x00080032;
inline constexpr std::uint32_t modality = 0x00080060;
inline constexpr std::uint32_t series_description = 0x0008103e;
inline constexpr std::uint32_t complex_component = 0x00089208;
inline constexpr std::uint32_t slice_thickness = 0x00180050;
inline constexpr std::uint32_t repetition_time = 0x00180080;
inline constexpr std::uint32_t echo_time = 0x00180081;
inline constexpr std::uint32_t echo_number = 0x00180086;
inline constexpr std::uint32_t slice_spacing = 0x00180088;
inline constexpr std::uint32_t trigger_time = 0x00181060;
inline constexpr std::uint32_t film_frame_time = 0x00181063;
inline constexpr std::uint32_t imager_spacing = 0x00181164;
inline constexpr std::uint32_t frame_date_time = 0x00189074;
inline constexpr std::uint32_t effective_echo_time = 0x00189082;
inline constexpr std::uint32_t series = 0x0020000e;
inline constexpr std::uint32_t series_number = 0x00200011;
inline constexpr std::uint32_t acquisition_number = 0x00200012;
inline constexpr std::uint32_t instance_number = 0x00200013;
inline constexpr std::uint32_t position = 0x00200032;
inline constexpr std::uint32_t orientation = 0x00200037;
inline constexpr std::uint32_t temporal_position = 0x00200100;
inline constexpr std::uint32_t temporal_index = 0x00209128;
inline constexpr std::uint32_t cardiac_delay = 0x00209153;
inline constexpr std::uint32_t dimension_indices = 0x00209157;
inline constexpr std::uint32_t samples = 0x00280002;
inline constexpr std::uint32_t photometric = 0x00280004;
inline constexpr std::uint32_t planar = 0x00280006;
inline constexpr std::uint32_t frames = 0x00280008;
inline constexpr std::uint32_t rows = 0x00280010;
inline constexpr std::uint32_t columns = 0x00280011;
inline constexpr std::uint32_t pixel_spacing = 0x00280030;
inline constexpr std::uint32_t bits_allocated = 0x00280100;
inline constexpr std::uint32_t bits_stored = 0x00280101;
inline constexpr std::uint32_t high_bit = 0x00280102;
inline constexpr std::uint32_t is_signed = 0x00280103;
inline constexpr std::uint32_t intercept = 0x00281052;
inline constexpr std::uint32_t slope = 0x00281053;
inline constexpr std::uint32_t modality_table = 0x00283000;
inline constexpr std::uint32_t time_slots = 0x00540070;
inline constexpr std::uint32_t slice_numbers = 0x00540080;
inline constexpr std::uint32_t frame_reference_time = 0x00541300;
inline constexpr std::uint32_t frame_offsets = 0x3004000c;
inline constexpr std::uint32_t dose_scaling = 0x3004000e;

/// Those whose values the parser keeps.
inline constexpr std::array kept{transfer_syntax,
                                 character_set,
                                 image_type,
                                 instance_id,
                                 acquisition_date,
                                 acquisition_date_time,
                                 acquisition_time,
                                 modality,
                                 series_description,
                                 complex_component,
                                 slice_thickness,
                                 repetition_time,
                                 echo_time,
                                 echo_number,
                                 slice_spacing,
                                 trigger_time,
                                 film_frame_time,
                                 imager_spacing,
                                 frame_date_time,
                                 effective_echo_time,
                                 series,
                                 series_number,
                                 acquisition_number,
                                 instance_number,
                                 position,
                                 orientation,
                                 temporal_position,
                                 temporal_index,
                                 cardiac_delay,
                                 dimension_indices,
                                 samples,
                                 photometric,
                                 planar,
                                 frames,
                                 rows,
                                 columns,
                                 pixel_spacing,
                                 bits_allocated,
                                 bits_stored,
                                 high_bit,
                                 is_signed,
                                 intercept,
                                 slope,
                                 time_slots,
                                 slice_numbers,
                                 frame_reference_time,
                                 frame_offsets,
                                 dose_scaling};

} // namespace texspan::io::dicom_tag
