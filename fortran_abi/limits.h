// The sizes of the tables that trampolines.S and C++ share.
#pragma once

#define MOST_EXPORTS 12288
// One for each name in each CPU library. Past that, further libraries keep all their calls.
#define MOST_ENTRY_POINTS 4096
// One for each name that a program with a summary imports from each library. Past that, calls are not counted.
#define MOST_METERS 16384
