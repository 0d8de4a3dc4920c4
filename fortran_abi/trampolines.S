// Every exported name is a jump through a slot. The first call fills the slot in (binding.cpp), and from then on the
// arguments, the stack and the return address reach the target as the caller left them. x86-64 System V.

.macro trampoline name
        .text
        .globl  \name
        .type   \name, @function
        .p2align 4
\name:  leaq    .Lslot_\name(%rip), %r11
        jmp     *(%r11)
        .size   \name, . - \name

        .data
        .p2align 3
.Lslot_\name:
        .quad   bind_and_jump
        .asciz  "\name"
.endm

#include "symbols.inc"

// Calls hoist_bind(slot) with the argument registers saved.
        .text
bind_and_jump:
        .cfi_startproc
        subq    $120, %rsp
        .cfi_adjust_cfa_offset 120
        .set    at, 0
.irp register, rdi, rsi, rdx, rcx, r8, r9, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
        movq    %\register, at(%rsp)
        .set    at, at + 8
.endr
        movq    %r11, %rdi
        call    hoist_bind
        movq    %rax, %r11
        .set    at, 0
.irp register, rdi, rsi, rdx, rcx, r8, r9, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
        movq    at(%rsp), %\register
        .set    at, at + 8
.endr
        addq    $120, %rsp
        .cfi_adjust_cfa_offset -120
        jmp     *%r11
        .cfi_endproc

        .section .note.GNU-stack, "", @progbits
