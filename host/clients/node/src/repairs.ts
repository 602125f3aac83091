// Calls a repairer function for each attempt that the program asks for, and hands in what it did.

import { OpenAttempt, type Repairer } from "./attempt.js";
import type { Message } from "./process.js";
import type { RepairRequest } from "./types.js";

/** Serves one process. */
export class Repairs {
  /** What the function threw in attempts that were still open. */
  readonly errors: unknown[] = [];
  readonly #repairer: Repairer;
  readonly #send: (call: Message) => void;
  readonly #open = new Map<unknown, OpenAttempt>();

  constructor(repairer: Repairer, send: (call: Message) => void) {
    this.#repairer = repairer;
    this.#send = send;
  }

  /** Acts on a line of the repairer's protocol. False for any other. */
  takes(message: Message): boolean {
    switch (message.event) {
      case "repair":
        void this.#attempt(message.attempt, message.request as RepairRequest);
        return true;
      case "answer":
        this.#open.get(message.attempt)?.hearAnswer(message);
        return true;
      case "repair_ended":
        this.#open.get(message.attempt)?.end();
        this.#open.delete(message.attempt);
        return true;
      default:
        return false;
    }
  }

  endAll(): void {
    for (const attempt of this.#open.values()) attempt.end();
    this.#open.clear();
  }

  async #attempt(number: unknown, request: RepairRequest): Promise<void> {
    const send = (call: Message): void => {
      if (!attempt.signal.aborted) this.#send({ ...call, attempt: number });
    };
    const attempt = new OpenAttempt(request, send);
    this.#open.set(number, attempt);
    try {
      attempt.propose(await this.#repairer(attempt));
    } catch (error) {
      if (!attempt.signal.aborted) this.errors.push(error);
      send({ call: "fail", message: String(error) });
    }
  }
}
