// What an emulated kernel sees of the scheduler that runs it. The library includes this file too.
#pragma once

namespace kiln::emulator {

struct Coordinates {
  unsigned x, y, z;
};

struct Host {
  Coordinates thread_index;
  Coordinates block_index;
  Coordinates block_size;
  Coordinates grid_size;
  void* dynamic_shared;

  void (*sync_block)();
  void (*sync_wave)();
  unsigned long long (*shuffle_xor)(unsigned long long bits, int mask);
  unsigned long long (*ballot)(bool condition);
  /// Lets other threads run, since the caller may be waiting for one of them.
  void (*poll)();
  /// Reports a write that could end such a wait.
  void (*publish)();
  /// From now on barriers and shuffles do not wait for the caller, which must return.
  void (*leave)();
};

/// Exported by each code object as `kiln_emulator_entry`.
struct Entry {
  const Host** host;
  void (*run)(const void* arguments);
  unsigned long argument_bytes;
};

}  // namespace kiln::emulator
