#pragma once

#include <texspan/io/files.hpp>
#include <texspan/io/tables.hpp>
#include <texspan/io/transforms.hpp>
#include <texspan/volume/volume.hpp>
