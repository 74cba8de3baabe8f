#include "runtime/compiler/amd_metadata.hpp"

#include <elf.h>

#include <nlohmann/json.hpp>

#include "runtime/support/error.hpp"

namespace kiln {
namespace {

constexpr Elf64_Word metadata_note = 32;

template <class Record>
Record record_at(std::string_view elf, std::size_t offset) {
  Record record{};
  elf.copy(reinterpret_cast<char*>(&record), sizeof(record), offset);
  return record;
}

}  // namespace

nlohmann::json amd_metadata(std::string_view elf) {
  const auto padded = [](std::size_t bytes) { return (bytes + 3) / 4 * 4; };
  const auto header = record_at<Elf64_Ehdr>(elf, 0);
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = record_at<Elf64_Phdr>(elf, header.e_phoff + i * header.e_phentsize);
    if (segment.p_type != PT_NOTE) continue;
    for (std::size_t at = segment.p_offset; at < segment.p_offset + segment.p_filesz;) {
      const auto note = record_at<Elf64_Nhdr>(elf, at);
      at += sizeof(note) + padded(note.n_namesz);
      if (note.n_type == metadata_note) return nlohmann::json::from_msgpack(elf.substr(at, note.n_descsz));
      at += padded(note.n_descsz);
    }
  }
  fail(kiln_status_compile_error, "hipRTC's code object has no metadata");
}

}  // namespace kiln
