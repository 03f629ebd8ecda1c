# Some of the Makefile's programs, as a project that uses FindCUDA builds them.
cmake_minimum_required(VERSION 3.10)
project(old_project C CXX)

find_package(CUDA REQUIRED)
find_package(texspan REQUIRED COMPONENTS legacy)
set(CUDA_NVCC_FLAGS -arch=sm_20)

cuda_add_executable(doubled_cube doubled_cube.cu)
target_link_libraries(doubled_cube texspan::legacy)

set(CUDA_SEPARABLE_COMPILATION ON)
cuda_add_library(separate_parts separate_main.cu separate_lookup.cu)
target_link_libraries(separate_parts texspan::legacy)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_executable(separate ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(separate separate_parts)

# A target that does not link texspan::legacy keeps the toolkit's own headers.
set(CUDA_SEPARABLE_COMPILATION OFF)
set(CUDA_NVCC_FLAGS "")
file(CONFIGURE OUTPUT untouched.cu CONTENT "int texture;")
cuda_add_library(untouched ${CMAKE_CURRENT_BINARY_DIR}/untouched.cu)
