#pragma once

namespace hoist::dispatch {

// NVIDIA's driver takes its context apart when its files are last closed, which delays a process's end by over 0.1 s.
// After this call, hoist-helper is given those files at exit, and holds them until the process has ended.
void leave_driver_files_to_helper();

}  // namespace hoist::dispatch
