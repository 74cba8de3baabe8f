// For what the emulator cannot show, since its streams do their work at once.
#pragma once

#include <gmock/gmock.h>

#include "runtime/device/device.hpp"

namespace kiln::test {

class MockDevice : public Device {
 public:
  MOCK_METHOD(const DeviceInfo&, info, (), (const, override));
  MOCK_METHOD(void*, allocate, (std::size_t), (override));
  MOCK_METHOD(void, release, (void*), (override));
  MOCK_METHOD(Resource, allocate_mapped, (std::size_t), (override));
  MOCK_METHOD(void, copy, (void*, const void*, std::size_t, Stream), (override));
  MOCK_METHOD(void, fill, (void*, unsigned char, std::size_t, Stream), (override));
  MOCK_METHOD(Resource, create_stream, (), (override));
  MOCK_METHOD(std::uint64_t, queue_of, (Stream), (override));
  MOCK_METHOD(void, synchronize, (Stream), (override));
  MOCK_METHOD(Resource, create_event, (), (override));
  MOCK_METHOD(void, record, (const Resource&, Stream), (override));
  MOCK_METHOD(double, microseconds_between, (const Resource&, const Resource&), (override));
  MOCK_METHOD(bool, is_capturing, (Stream), (override));
  MOCK_METHOD(Resource, capture, (Stream, const std::function<void()>&), (override));
  MOCK_METHOD(void, replay, (const Resource&, Stream), (override));
  MOCK_METHOD(Resource, load, (std::string_view, const std::string&), (override));
  MOCK_METHOD(void, launch, (const Resource&, const LaunchShape&, std::span<const std::byte>, Stream),
              (override));
};

}  // namespace kiln::test
