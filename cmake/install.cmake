# What is installed beside the targets of texspan_part(). No installed file holds the prefix, so a prefix can be moved.

include(CMakePackageConfigHelpers)
get_property(parts GLOBAL PROPERTY texspan_parts)
set(generated ${PROJECT_BINARY_DIR}/to_install)

install(DIRECTORY include/texspan TYPE INCLUDE COMPONENT texspan REGEX "/include/texspan/(volume|io|gl|legacy)$" EXCLUDE)
foreach(part volume io gl legacy)
    if(part IN_LIST parts)
        install(DIRECTORY include/texspan/${part} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/texspan COMPONENT ${part}
            PATTERN .clang-tidy EXCLUDE)
    endif()
endforeach()
install(FILES README.md CONTRIBUTING.md LICENSE TYPE DOC COMPONENT texspan)
install(DIRECTORY docs examples TYPE DOC COMPONENT texspan PATTERN CMakeLists.txt EXCLUDE)

# The libraries are static, so a user links all that they need.
foreach(part io gl)
    if(part IN_LIST parts)
        get_target_property(imports_of_${part} texspan_${part} texspan_imports)
    endif()
endforeach()
configure_file(cmake/texspan-config.cmake.in ${generated}/texspan-config.cmake @ONLY)
write_basic_package_version_file(${generated}/texspan-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/texspan-config.cmake ${generated}/texspan-config-version.cmake cmake/imports.cmake
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/texspan COMPONENT texspan)

# texspan_pkg_config(PART DESCRIPTION REQUIRES FLAGS...)
function(texspan_pkg_config part description requires)
    if(NOT part IN_LIST parts)
        return()
    endif()
    get_target_property(library texspan::${part} ALIASED_TARGET)
    string(REPLACE _ - name ${library})
    list(TRANSFORM imports_of_${part} PREPEND -l OUTPUT_VARIABLE imports)
    string(JOIN " " libraries -l${library} ${imports} ${ARGN})
    file(RELATIVE_PATH include_from_here ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(cmake/texspan.pc.in ${generated}/${name}.pc @ONLY)
    install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT ${part})
endfunction()

if(TEXSPAN_CUDA)
    string(REPLACE CUDA:: -l runtime ${texspan_cuda_runtime})
    set(cuda_flags -L${CUDAToolkit_LIBRARY_DIR} ${runtime} -lrt)
endif()
texspan_pkg_config(texspan "${PROJECT_DESCRIPTION}" fmt ${cuda_flags} -ldl -lpthread)
texspan_pkg_config(volume "Resampling and rendering of volumes" "texspan libhwy")
texspan_pkg_config(io "Volume files" "texspan-volume libpng libtiff-4 pugixml zlib" -lbz2)
texspan_pkg_config(gl "OpenGL objects as sides of a copy" texspan)
