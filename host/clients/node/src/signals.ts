/**
 * The signal that asks the program to cancel and tell its result, however often it is sent.
 *
 * Any signal cancels a run, but SIGINT or SIGTERM after another ends it with no result, and Ctrl-C reaches the
 * program too. Signals that wait together are taken lowest first, so this one has a higher number than those.
 */
export const CANCEL = "SIGVTALRM";
