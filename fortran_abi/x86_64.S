// The calling convention of x86-64 System V, for trampolines.S. A stub's number travels in %r10.

.macro stub target
        movl    $number, %r10d
        jmp     \target
.endm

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

.macro define_entries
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
.endm
