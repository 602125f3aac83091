/**
 * The signal that asks the program to cancel and tell its result, however often it is sent.
 *
 * Any signal cancels a run, but a second SIGINT or SIGTERM ends it with no result. Ctrl-C reaches the program too,
 * so this one is neither of those.
 */
export const CANCEL = "SIGVTALRM";

/** Together these end the program with no result. Two of one kind could arrive as one. */
export const END = ["SIGINT", "SIGTERM"] as const;
