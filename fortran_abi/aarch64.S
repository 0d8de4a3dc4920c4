// The calling convention of 64-bit Arm, for trampolines.S. A stub's number travels in x15, and jumps go through x16,
// which is what a function that is built with branch protection expects.

#define FRAME_BYTES 320
#define REALS 256
#define RETURN_ADDRESS 240

.macro stub target
        mov     w15, #number
        b       \target
.endm

// x8 points at the place for a large result.
.macro move_arguments pair, frame
        \pair   x0, x1, [\frame]
        \pair   x2, x3, [\frame, 16]
        \pair   x4, x5, [\frame, 32]
        \pair   x6, x7, [\frame, 48]
        \pair   x8, x9, [\frame, 64]
        \pair   d0, d1, [\frame, REALS]
        \pair   d2, d3, [\frame, REALS + 16]
        \pair   d4, d5, [\frame, REALS + 32]
        \pair   d6, d7, [\frame, REALS + 48]
.endm

// `handler` gets the frame and the number, and returns where to jump.
.macro entry name, handler, saves_all
\name:
        .cfi_startproc
        sub     sp, sp, FRAME_BYTES
        .cfi_def_cfa_offset FRAME_BYTES
        stp     x29, x30, [sp, RETURN_ADDRESS - 8]
        .cfi_offset x30, RETURN_ADDRESS - FRAME_BYTES
        move_arguments stp, sp
.if \saves_all
        str     xzr, [sp, 8 * 15]
.irp place, 10, 11, 12, 13, 14, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
        str     x\place, [sp, 8 * \place]
.endr
.endif
        mov     x0, sp
        mov     w1, w15
        bl      \handler
        mov     x16, x0
        move_arguments ldp, sp
        ldr     x30, [sp, RETURN_ADDRESS]
        .cfi_restore x30
        add     sp, sp, FRAME_BYTES
        .cfi_def_cfa_offset 0
        br      x16
        .cfi_endproc
.endm

.macro define_entries
        entry   enter_export, hoist_enter_export, 1
        entry   enter_routine, hoist_enter_routine, 0
        entry   enter_meter, hoist_enter_meter, 0

        private hoist_forward
        .cfi_startproc
        stp     x19, x30, [sp, -16]!
        .cfi_def_cfa_offset 16
        .cfi_offset x19, -16
        .cfi_offset x30, -8
        sub     sp, sp, 8 * STACK_WORDS
        .cfi_adjust_cfa_offset 8 * STACK_WORDS
        mov     x19, x0
        mov     x16, x1
        .set    place, 0
.rept STACK_WORDS / 4
        ldp     q0, q1, [x19, FRAME_BYTES + place]
        stp     q0, q1, [sp, place]
        .set    place, place + 32
.endr
        move_arguments ldp, x19
        blr     x16
        private hoist_forwarded
        move_arguments stp, x19
        add     sp, sp, 8 * STACK_WORDS
        .cfi_adjust_cfa_offset -8 * STACK_WORDS
        ldp     x19, x30, [sp], 16
        .cfi_def_cfa_offset 0
        .cfi_restore x19
        .cfi_restore x30
        ret
        .cfi_endproc

// Where a call goes on that has been done.
        private hoist_return_forwarded
        private hoist_return
        ret
.endm
