# Read by CPack. The package depends on the command's libraries alone. CPack's own search would add CUPTI, which only
# `texspan check` loads, and the package would then not install where there is no CUDA toolkit.
if(CPACK_GENERATOR STREQUAL "DEB")
    set(folder ${CPACK_PACKAGE_DIRECTORY}/_CPack_Packages/depends)
    file(WRITE ${folder}/debian/control "")
    execute_process(COMMAND dpkg-shlibdeps -O --ignore-missing-info --warnings=0 ${CPACK_TEXSPAN_COMMAND}
        WORKING_DIRECTORY ${folder} OUTPUT_VARIABLE line OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${line}")
endif()
