// The exported names, the entry points of the routines that have a device form, and the meters. Each takes its number to
// code that saves a Frame (frame.hpp) and asks C++ where to go on. The arguments, the stack and the return address reach
// that place as the caller left them.

#include "fortran_abi/limits.h"

// No routine has more arguments on the stack, with the lengths of its flags.
#define STACK_WORDS 40

#ifdef __x86_64__
#include "fortran_abi/x86_64.S"
#else
#include "fortran_abi/aarch64.S"
#endif

.macro private name
        .globl  \name
        .hidden \name
\name:
.endm

        .section .rodata
        private hoist_export_names
        .text
        .p2align 4
        private hoist_exports
        .set    number, 0

.macro trampoline name
.ifndef \name
        .text
        .globl  \name
        .type   \name, %function
\name:  stub    enter_export
        .size   \name, . - \name
        .p2align 4

        .section .rodata
        .asciz  "\name"
        .set    number, number + 1
        .org    hoist_export_names + 32 * number
.endif
.endm

#include "symbols.inc"

#if WHEEL_NAMES
// The names under which NumPy's and SciPy's wheels call the routines of the catalogue, which OpenBLAS may lack.
.macro wheel_names level, name
        trampoline scipy_\name\()_
        trampoline scipy_\name\()_64_
.ifnc \level, lapack
        trampoline scipy_cblas_\name
        trampoline scipy_cblas_\name\()64_
.endif
.endm
#define COMPLEX_ROUTINE(family, level, name) wheel_names level, c##name; wheel_names level, z##name
#define ROUTINE(family, level, name, complex_name) \
        wheel_names level, s##name; wheel_names level, d##name; COMPLEX_ROUTINE(family, level, complex_name)
#include "dispatch/catalogue.def"
#endif

.if number > MOST_EXPORTS
        .error  "there are more names than MOST_EXPORTS"
.endif

        .text
        private hoist_exports_end

.macro numbered_stubs name, count, target
        private \name
        .set    number, 0
.rept \count
        stub    \target
        .p2align 4
        .set    number, number + 1
.endr
.endm

        numbered_stubs hoist_entry_points, MOST_ENTRY_POINTS, enter_routine
        numbered_stubs hoist_meters, MOST_METERS, enter_meter

        define_entries

        .section .note.GNU-stack, "", %progbits
