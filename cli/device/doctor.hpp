#pragma once

#include "cli/device/drivers.hpp"
#include "cli/device/machine.hpp"
#include "cli/status.hpp"

namespace hoist::cli {

struct DoctorOptions {
  bool measure = false;
  bool retry = false;
  bool json = false;
};

struct Diagnosis {
  Machine machine;
  std::optional<Index> chosen;  // the index of the device
  std::string why;
  std::vector<FamilyReport> families;
  std::vector<Fault> faults;
  std::vector<Fault> limits;  // what works as it should, but less well than it might
};

Status doctor(const DoctorOptions& options);

}  // namespace hoist::cli
