# FindCUDA's cuda_add_executable and cuda_add_library give nvcc a target's definitions, but not its options, and put the
# toolkit's headers first. So their nvcc becomes a script, which hands the files of each target that links
# texspan::legacy to texspan-nvcc.
function(texspan_serve_find_cuda stand_in)
    set(script ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/texspan/nvcc)
    if(NOT COMMAND cuda_add_executable OR CUDA_NVCC_EXECUTABLE MATCHES "/CMakeFiles/texspan/nvcc$")
        return()
    endif()
    string(REPLACE "'" "'\\''" nvcc "${CUDA_NVCC_EXECUTABLE}")
    string(REPLACE "'" "'\\''" stand_in "${stand_in}")
    file(CONFIGURE OUTPUT ${script} CONTENT [[#!/bin/sh
nvcc='${nvcc}' stand_in='${stand_in}'
case " $* " in
*" -DTEXSPAN_LEGACY_LINKED "* | *" -dlink "*)
    [ "$nvcc" -ef "$stand_in" ] || export TEXSPAN_NVCC="$nvcc"
    exec "$stand_in" "$@" ;;
esac
exec "$nvcc" "$@"
]])
    file(CHMOD ${script} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
    set(CUDA_NVCC_EXECUTABLE ${script} PARENT_SCOPE)
endfunction()

texspan_serve_find_cuda(${CMAKE_CURRENT_LIST_DIR}/@stand_in_from_here@)
