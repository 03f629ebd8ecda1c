#pragma once

#include <texspan/texspan.hpp>
#include <texspan/volume/bricks.hpp>
#include <texspan/volume/defaults.hpp>
#include <texspan/volume/dlpack.hpp>
#include <texspan/volume/hints.hpp>
#include <texspan/volume/planes.hpp>
#include <texspan/volume/regrid.hpp>
#include <texspan/volume/render.hpp>
#include <texspan/volume/resampler.hpp>
#include <texspan/volume/resize.hpp>
#include <texspan/volume/sampling.hpp>
