# A user's project. Alone, it finds an installed texspan; texspan's own tests also add it to their build.
cmake_minimum_required(VERSION 3.25)
project(uses_texspan_1_1 LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
    find_package(texspan REQUIRED COMPONENTS texspan OPTIONAL_COMPONENTS volume io cli)
    enable_testing()
endif()

# A program's name starts with the part that it links.
foreach(part texspan volume io)
    file(GLOB programs CONFIGURE_DEPENDS ${part}_*.cpp)
    foreach(file ${programs})
        if(TARGET texspan::${part})
            get_filename_component(name ${file} NAME_WE)
            add_executable(compatible_${name} ${file})
            target_link_libraries(compatible_${name} PRIVATE texspan::${part})
            add_test(NAME compatibility.1.1.${name} COMMAND compatible_${name})
        endif()
    endforeach()
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS *.sh)
foreach(file ${scripts})
    if(TARGET texspan::cli)
        get_filename_component(name ${file} NAME_WE)
        add_test(NAME compatibility.1.1.${name} COMMAND bash ${file} $<TARGET_FILE:texspan::cli>)
    endif()
endforeach()
