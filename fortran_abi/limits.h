// The sizes of the tables that trampolines.S and C++ share.
#pragma once

#define MOST_EXPORTS 4096
// One for each name in each CPU library. Past that, further libraries keep all their calls.
#define MOST_ENTRY_POINTS 4096
