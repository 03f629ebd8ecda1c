#include "cli/view/window.hpp"

#include "cli/text.hpp"

#include <epoxy/gl.h>

#include <GLFW/glfw3.h>
#include <backends/imgui_impl_glfw.h>
#include <backends/imgui_impl_opengl3.h>
#include <imgui.h>

#include <algorithm>
#include <cmath>

namespace texspan::cli {
namespace {

[[noreturn]] void refuse(const char* lack) {
    const char* reason = nullptr;
    glfwGetError(&reason);
    fail<device_error>("view: there is {} ({}). `texspan render IN OUT.png` draws a picture without one.", lack,
                       reason != nullptr ? reason : "GLFW gave no reason");
}

void on_key(GLFWwindow* handle, int key, int /*scancode*/, int action, int /*modifiers*/) {
    if (key == GLFW_KEY_ESCAPE && action == GLFW_PRESS && !ImGui::GetIO().WantCaptureKeyboard) {
        glfwSetWindowShouldClose(handle, GLFW_TRUE);
    }
}

} // namespace

window::window() : handle_(nullptr, [](GLFWwindow*) { glfwTerminate(); }) {
    if (glfwInit() == GLFW_FALSE) {
        refuse("no display");
    }
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 5);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
    handle_.reset(glfwCreateWindow(1120, 840, "texspan", nullptr, nullptr));
    if (!handle_) {
        refuse("no display with OpenGL 4.5");
    }
    glfwMakeContextCurrent(handle_.get());
    glfwSwapInterval(1);
    // Dear ImGui passes keys on to the callback that it finds.
    glfwSetKeyCallback(handle_.get(), on_key);

    float scale = 1;
    glfwGetWindowContentScale(handle_.get(), &scale, nullptr);
    ImGui::CreateContext();
    ImGui::GetIO().IniFilename = nullptr;
    ImGui::GetIO().FontGlobalScale = std::max(std::round(scale), 1.0F);
    ImGui::GetStyle().ScaleAllSizes(ImGui::GetIO().FontGlobalScale);
    ImGui_ImplGlfw_InitForOpenGL(handle_.get(), true);
    ImGui_ImplOpenGL3_Init("#version 330");
}

window::~window() {
    ImGui_ImplOpenGL3_Shutdown();
    ImGui_ImplGlfw_Shutdown();
    ImGui::DestroyContext();
}

bool window::begin_frame(bool busy) {
    const bool idle = !busy && frames_owed_ == 0;
    if (idle) {
        glfwWaitEvents();
    } else {
        glfwWaitEventsTimeout(0.005);
    }
    if (glfwWindowShouldClose(handle_.get()) == GLFW_TRUE) {
        return false;
    }
    ImGui_ImplOpenGL3_NewFrame();
    ImGui_ImplGlfw_NewFrame();
    ImGui::NewFrame();
    const ImGuiIO& input = ImGui::GetIO();
    const bool in_use = ImGui::IsAnyMouseDown() || ImGui::IsAnyItemActive() || input.MouseWheel != 0 ||
                        input.MouseDelta.x != 0 || input.MouseDelta.y != 0;
    frames_owed_ = idle || busy || in_use ? frames_for_an_event : frames_owed_ - 1;
    return true;
}

void window::end_frame(const std::string& title) {
    ImGui::Render();
    glClear(GL_COLOR_BUFFER_BIT);
    ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
    glfwSwapBuffers(handle_.get());
    if (title != title_) {
        title_ = title;
        glfwSetWindowTitle(handle_.get(), title_.c_str());
    }
}

} // namespace texspan::cli
