// The exported names, and the entry points of the routines that have a device form. Each puts its number in %r10 and
// jumps to code that saves a Frame (frame.hpp) and asks C++ where to go on. The arguments, the stack and the return
// address reach that place as the caller left them. x86-64 System V.

#include "fortran_abi/limits.h"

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
        .text
        .globl  \name
        .type   \name, @function
\name:  movl    $number, %r10d
        jmp     enter_export
        .size   \name, . - \name
        .p2align 4

        .section .rodata
        .asciz  "\name"
        .set    number, number + 1
        .org    hoist_export_names + 32 * number
.endm

#include "symbols.inc"

#if WHEEL_NAMES
// The names under which NumPy's and SciPy's wheels call the routines of the catalogue.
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
        private hoist_entry_points
        .set    number, 0
.rept MOST_ENTRY_POINTS
        movl    $number, %r10d
        jmp     enter_routine
        .p2align 4
        .set    number, number + 1
.endr

.macro move_register saving, name, place
.if \saving
        movq    %\name, 8 * \place(%rsp)
.else
        movq    8 * \place(%rsp), %\name
.endif
.endm

.macro move_arguments saving, reals:vararg
        move_register \saving, rdi, 7
        move_register \saving, rsi, 6
        move_register \saving, rdx, 2
        move_register \saving, rcx, 1
        move_register \saving, r8, 8
        move_register \saving, r9, 9
.irp real, \reals
        move_register \saving, xmm\real, (16 + \real)
.endr
.endm

// `handler` gets the frame and the number, and returns where to jump.
.macro ask handler, reals:vararg
        move_arguments 1, \reals
        movq    %rsp, %rdi
        movl    %r10d, %esi
        call    \handler
        move_arguments 0, \reals
        addq    $200, %rsp
        .cfi_adjust_cfa_offset -200
        jmp     *%rax
.endm

enter_export:
        .cfi_startproc
        subq    $200, %rsp
        .cfi_adjust_cfa_offset 200
        movq    %rax, 0(%rsp)
        movq    %rbx, 24(%rsp)
        movq    %rbp, 40(%rsp)
        movq    $0, 80(%rsp)
.irp number, 11, 12, 13, 14, 15
        movq    %r\number, 8 * \number(%rsp)
.endr
        ask     hoist_enter_export, 0, 1, 2, 3, 4, 5, 6, 7
        .cfi_endproc

enter_routine:
        .cfi_startproc
        subq    $200, %rsp
        .cfi_adjust_cfa_offset 200
        ask     hoist_enter_routine, 0, 1
        .cfi_endproc

// Where a call goes on that has been done.
        private hoist_return
        ret

        .section .note.GNU-stack, "", @progbits
