# Read by CPack. The package depends on the libraries that read and write files, and recommends those of the viewer and
# of MPI. CPack's own search would add CUPTI, which only `texspan check` loads, and the package would then not install
# where there is no CUDA toolkit.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()

# Gives the list of packages that hold what the binaries link.
function(texspan_linked_packages result)
    set(folder ${CPACK_PACKAGE_DIRECTORY}/_CPack_Packages/depends)
    file(WRITE ${folder}/debian/control "")
    execute_process(COMMAND dpkg-shlibdeps -O --ignore-missing-info --warnings=0 ${ARGN}
        WORKING_DIRECTORY ${folder} OUTPUT_VARIABLE line OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    string(REPLACE "shlibs:Depends=" "" line "${line}")
    string(REPLACE ", " ";" line "${line}")
    set(${result} ${line} PARENT_SCOPE)
endfunction()

texspan_linked_packages(depends ${CPACK_TEXSPAN_COMMAND})
foreach(library ${CPACK_TEXSPAN_LOADED})
    file(REAL_PATH ${library} library)
    execute_process(COMMAND dpkg-query --search ${library} OUTPUT_VARIABLE owner ERROR_QUIET)
    string(REGEX REPLACE ":.*" "" owner "${owner}")
    list(APPEND depends ${owner})
endforeach()
list(REMOVE_DUPLICATES depends)
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

if(CPACK_TEXSPAN_MODULES)
    texspan_linked_packages(recommends ${CPACK_TEXSPAN_MODULES})
    list(FILTER recommends EXCLUDE REGEX "^lib(c6|gcc|stdc|fmt)")
    string(JOIN ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS ${CPACK_DEBIAN_PACKAGE_RECOMMENDS} ${recommends})
endif()
