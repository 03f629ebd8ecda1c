find_package(BZip2 REQUIRED)
find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/dicom/jpeg\\.cpp$")
add_library(texspan_io STATIC ${sources})
texspan_part(texspan_io io)
texspan_defaults(texspan_io)
target_link_libraries(texspan_io PUBLIC texspan::volume
    PRIVATE fmt::fmt Threads::Threads BZip2::BZip2 PNG::PNG pugixml::pugixml TIFF::TIFF ZLIB::ZLIB ${CMAKE_DL_LIBS})

# Only a few files touch every voxel. The rest read and write headers, and take longer to optimize than to run.
list(FILTER sources EXCLUDE REGEX "/(codecs|layout|stream|values)\\.cpp$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

# texspan_load_library(NAME HEADER FOLDERS...): finds a library that one file loads through shared_library.hpp, and
# leaves that file's definitions in `definitions`.
function(texspan_load_library name header)
    find_path(TEXSPAN_${name}_INCLUDE ${header} PATH_SUFFIXES ${ARGN} REQUIRED)
    texspan_import_library(${name} REQUIRED)
    set(library ${TEXSPAN_${name}_LIBRARY})
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
    if(NOT headers MATCHES "SONAME +([^\n]+)")
        message(FATAL_ERROR "texspan::io loads ${name} at run time, and ${library} is not a shared library. "
            "Name one in TEXSPAN_${name}_LIBRARY.")
    endif()
    cmake_path(GET library PARENT_PATH folder)
    set(definitions TEXSPAN_SONAME="${CMAKE_MATCH_1}" TEXSPAN_LIBRARY_FOLDER="${folder}" PARENT_SCOPE)
    target_include_directories(texspan_io SYSTEM PRIVATE ${TEXSPAN_${name}_INCLUDE})
    set_property(TARGET texspan_io APPEND PROPERTY texspan_loads ${folder}/${CMAKE_MATCH_1})
endfunction()

foreach(bits 8 12 16)
    texspan_load_library(gdcmjpeg${bits} gdcmjpeg/${bits}/jpeglib.h gdcm-3.0 gdcm-3.2)
    add_library(texspan_io_jpeg${bits} OBJECT EXCLUDE_FROM_ALL dicom/jpeg.cpp)
    texspan_defaults(texspan_io_jpeg${bits})
    target_include_directories(texspan_io_jpeg${bits} SYSTEM PRIVATE ${TEXSPAN_gdcmjpeg${bits}_INCLUDE}/gdcmjpeg/${bits})
    target_compile_definitions(texspan_io_jpeg${bits} PRIVATE ${definitions})
    target_link_libraries(texspan_io_jpeg${bits} PRIVATE texspan::volume fmt::fmt)
    target_sources(texspan_io PRIVATE $<TARGET_OBJECTS:texspan_io_jpeg${bits}>)
endforeach()
texspan_link_library(texspan_io charls charls/charls.h)
texspan_link_library(texspan_io openjp2 openjpeg.h openjpeg-2.5)
texspan_link_library(texspan_io isal isa-l/igzip_lib.h)
texspan_link_library(texspan_io nifti2 nifti2_io.h nifti)
texspan_link_library(texspan_io teem teem/nrrd.h)

texspan_load_library(hdf5 hdf5.h hdf5/serial)
set_property(SOURCE transforms/itk_hdf5.cpp PROPERTY COMPILE_DEFINITIONS ${definitions})
texspan_load_library(matio matio.h)
set_property(SOURCE transforms/matlab.cpp PROPERTY COMPILE_DEFINITIONS ${definitions})
