find_package(PkgConfig REQUIRED)
pkg_check_modules(viewer REQUIRED IMPORTED_TARGET imgui glfw3 epoxy)

# Debian 12 builds Dear ImGui's back ends into its library. Later packages ship only their sources.
include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::viewer ${CMAKE_DL_LIBS})
check_cxx_source_compiles("#include <backends/imgui_impl_glfw.h>
    int main() { ImGui_ImplGlfw_NewFrame(); }" imgui_has_backends)
if(NOT imgui_has_backends)
    find_path(TEXSPAN_IMGUI_BACKENDS imgui_impl_glfw.cpp PATHS /usr/share/doc/libimgui-dev/examples/backends
        DOC "The folder that holds Dear ImGui's imgui_impl_glfw.cpp and imgui_impl_opengl3.cpp")
    if(NOT TEXSPAN_IMGUI_BACKENDS)
        message(WARNING "`texspan view` is left out: Dear ImGui's back ends were not found. Container images often "
            "drop /usr/share/doc, where libimgui-dev keeps them. Set TEXSPAN_IMGUI_BACKENDS to their folder.")
        return()
    endif()
    add_library(imgui_backends STATIC
        ${TEXSPAN_IMGUI_BACKENDS}/imgui_impl_glfw.cpp ${TEXSPAN_IMGUI_BACKENDS}/imgui_impl_opengl3.cpp)
    list(TRANSFORM viewer_INCLUDE_DIRS APPEND /backends OUTPUT_VARIABLE backend_headers)
    target_include_directories(imgui_backends PRIVATE ${backend_headers})
    target_compile_definitions(imgui_backends PRIVATE GLFW_INCLUDE_NONE)
    target_link_libraries(imgui_backends PRIVATE PkgConfig::viewer)
endif()

target_sources(texspan_cli PRIVATE view.cpp)
# Linking texspan::gl would bring a second copy of the core. CUDA's static runtime cannot be exported, so it comes again.
texspan_add_module(view module.cpp pane.cpp viewer.cpp window.cpp $<TARGET_OBJECTS:texspan_gl>)
target_link_libraries(texspan_view PRIVATE $<TARGET_NAME_IF_EXISTS:imgui_backends> PkgConfig::viewer
    ${texspan_cuda_runtime} ${CMAKE_DL_LIBS})
