#pragma once

#include <texspan/texspan.hpp>
#include <texspan/vulkan/context.hpp>
#include <texspan/vulkan/mapping.hpp>
#include <texspan/vulkan/objects.hpp>
#include <texspan/vulkan/timeline.hpp>
