// A message between work-groups is three words and a stamp. It travels whole, so a reader needs no barrier, only to
// wait for the right stamp. Without WHOLE_MESSAGES, the end of a launch has to come between the two.

#include "scalar.cl"

typedef uint4 Message;

INLINE void post_at(volatile __global Message* place, Message message) {
#if WHOLE_MESSAGES
  // As one 128-bit word: the parts of a vector may travel apart.
  asm volatile("{ .reg .b128 whole; mov.b128 whole, {%1, %2}; st.relaxed.gpu.global.b128 [%0], whole; }"
               :
               : "l"(place), "l"(as_ulong(message.xy)), "l"(as_ulong(message.zw)));
#else
  *place = message;
#endif
}

// The message that is there now. Peeking at several before waiting for any keeps their reads in flight together.
INLINE Message peek_at(volatile __global Message* place) {
#if WHOLE_MESSAGES
  ulong low, high;
  asm volatile("{ .reg .b128 whole; ld.relaxed.gpu.global.b128 whole, [%2]; mov.b128 {%0, %1}, whole; }"
               : "=l"(low), "=l"(high)
               : "l"(place));
  return (Message)(as_uint2(low), as_uint2(high));
#else
  return *place;
#endif
}

#if IS_DOUBLE
INLINE uint2 words_of(Real x) { return as_uint2(x); }
INLINE Real real_in(Message message) { return as_double(message.xy); }
#else
INLINE uint2 words_of(Real x) { return (uint2)(as_uint(x), 0); }
INLINE Real real_in(Message message) { return as_float(message.x); }
#endif
