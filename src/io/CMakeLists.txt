find_package(BZip2 REQUIRED)
find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(texspan_io STATIC ${sources})
texspan_part(texspan_io io)
texspan_defaults(texspan_io)
target_link_libraries(texspan_io PUBLIC texspan::volume
    PRIVATE fmt::fmt Threads::Threads BZip2::BZip2 PNG::PNG pugixml::pugixml TIFF::TIFF ZLIB::ZLIB)

# Only a few files touch every voxel. The rest read and write headers, and take longer to optimize than to run.
list(FILTER sources EXCLUDE REGEX "/(layout|stream|values)\\.cpp$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

foreach(part MSFF DSED Common)
    texspan_link_library(texspan_io gdcm${part} gdcmBitmap.h gdcm-3.0 gdcm-3.2)
endforeach()
texspan_link_library(texspan_io isal isa-l/igzip_lib.h)
texspan_link_library(texspan_io matio matio.h)
texspan_link_library(texspan_io nifti2 nifti2_io.h nifti)
texspan_link_library(texspan_io teem teem/nrrd.h)
