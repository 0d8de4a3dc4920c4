// The exported names, the entry points of the routines that have a device form, and the meters. Each puts its number in
// %r10 and jumps to code that saves a Frame (frame.hpp) and asks C++ where to go on. The arguments, the stack and the
// return address reach that place as the caller left them. x86-64 System V.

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
.ifndef \name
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
        movl    $number, %r10d
        jmp     \target
        .p2align 4
        .set    number, number + 1
.endr
.endm

        numbered_stubs hoist_entry_points, MOST_ENTRY_POINTS, enter_routine
        numbered_stubs hoist_meters, MOST_METERS, enter_meter

.macro move_register saving, frame, name, place
.if \saving
        movq    %\name, 8 * \place(%\frame)
.else
        movq    8 * \place(%\frame), %\name
.endif
.endm

.macro move_arguments saving, frame, reals:vararg
        move_register \saving, \frame, rdi, 7
        move_register \saving, \frame, rsi, 6
        move_register \saving, \frame, rdx, 2
        move_register \saving, \frame, rcx, 1
        move_register \saving, \frame, r8, 8
        move_register \saving, \frame, r9, 9
.irp real, \reals
        move_register \saving, \frame, xmm\real, (16 + \real)
.endr
.endm

// `handler` gets the frame and the number, and returns where to jump.
.macro ask handler, reals:vararg
        move_arguments 1, rsp, \reals
        movq    %rsp, %rdi
        movl    %r10d, %esi
        call    \handler
        move_arguments 0, rsp, \reals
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

enter_meter:
        .cfi_startproc
        subq    $200, %rsp
        .cfi_adjust_cfa_offset 200
        ask     hoist_enter_meter, 0, 1, 2, 3
        .cfi_endproc

// No routine has more arguments on the stack, with the lengths of its flags.
#define STACK_WORDS 40

        private hoist_forward
        .cfi_startproc
        pushq   %rbx
        .cfi_adjust_cfa_offset 8
        .cfi_offset %rbx, -16
        subq    $8 * STACK_WORDS, %rsp
        .cfi_adjust_cfa_offset 8 * STACK_WORDS
        movq    %rdi, %rbx
        movq    %rsi, %r11
        .set    place, 0
.rept STACK_WORDS / 2
        movups  208 + place(%rbx), %xmm0
        movaps  %xmm0, place(%rsp)
        .set    place, place + 16
.endr
        move_arguments 0, rbx, 0, 1, 2, 3
        call    *%r11
        private hoist_forwarded
        movq    %rax, %r8
        move_arguments 1, rbx, 0, 1
        addq    $8 * STACK_WORDS, %rsp
        .cfi_adjust_cfa_offset -8 * STACK_WORDS
        popq    %rbx
        .cfi_adjust_cfa_offset -8
        .cfi_restore %rbx
        ret
        .cfi_endproc

// Where a call goes on that has been done.
        private hoist_return_forwarded
        movq    %r8, %rax
        private hoist_return
        ret

        .section .note.GNU-stack, "", @progbits
