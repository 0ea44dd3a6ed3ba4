/** Starts the name of the budget that `doctor --end-to-end` makes. With a guard's prefix, the sink would drop its entry. */
export const SELF_TEST_PREFIX = 'doctor-self-test-';
