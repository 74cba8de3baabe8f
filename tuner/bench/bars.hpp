// A group's figure beside its bar, in words.
#pragma once

#include "tuner/bench/bench.hpp"

namespace kiln::bench {

Summary speed_up_with_bar(double least_mean, double least);
Summary sddmm_with_bar(double least_mean);
Summary share_of_floor_with_bar(double least);
/// In microseconds.
Summary overhead_with_bar(double most);
/// For drawn cases. In any other group a case without a peer misses the bar.
Summary of_rows_with_a_peer(const Summary& summary);

std::string summarize_speed_up(const std::vector<Row>& rows);
std::string summarize_odd_k(const std::vector<Row>& rows);
std::string summarize_solves(const std::vector<Row>& rows);
std::string summarize_start(const std::vector<Row>& rows);
std::string summarize_cold_calls(const std::vector<Row>& rows);
std::string summarize_rate(const std::vector<Row>& rows);
std::string summarize_repeatability(const std::vector<Row>& rows);
std::string summarize_look_alike(const std::vector<Row>& rows);

}  // namespace kiln::bench
