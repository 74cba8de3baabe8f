#include "tuner/cli/commands.hpp"

int main(int argc, char** argv) {
  return kiln::cli::run_command_line(argc, argv, kiln::tuner::built_in_catalog());
}
