#pragma once

#include "runtime/ops/bsrsm_info.hpp"

struct kiln_mat_info_data : kiln::ops::bsrsm::Info {};
