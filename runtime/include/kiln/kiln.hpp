// kiln's C++ interface.
#pragma once

#include <kiln/buffer.hpp>
#include <kiln/error.hpp>
#include <kiln/handle.hpp>
#include <kiln/sddmm.hpp>
#include <kiln/views.hpp>
