#pragma once

#include <texspan/io/files.hpp>
#include <texspan/io/outputs.hpp>
#include <texspan/io/series.hpp>
#include <texspan/io/statistics.hpp>
#include <texspan/io/tables.hpp>
#include <texspan/io/transforms.hpp>
#include <texspan/io/units.hpp>
#include <texspan/volume/volume.hpp>
