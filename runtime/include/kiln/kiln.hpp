// kiln's C++ interface.
#pragma once

#include <kiln/bsrmm.hpp>
#include <kiln/bsrsm.hpp>
#include <kiln/buffer.hpp>
#include <kiln/error.hpp>
#include <kiln/half.hpp>
#include <kiln/handle.hpp>
#include <kiln/kernel.hpp>
#include <kiln/reductions.hpp>
#include <kiln/sddmm.hpp>
#include <kiln/views.hpp>
