// A command at work.

import type { Repairer } from "./attempt.js";
import { Process, type Invocation, type Message } from "./process.js";
import { Repairs } from "./repairs.js";
import type { Event, Result } from "./types.js";

/**
 * One command, from a method of `Client`. It starts at once.
 *
 * `for await` gives its events, and `await` its result, whatever the verdict. Leaving the loop early cancels it.
 */
export class Run implements Promise<Result>, AsyncIterable<Event> {
  readonly [Symbol.toStringTag] = "Run";
  readonly #result: Promise<Result>;
  #process: Process | undefined;
  #id: string | undefined;
  #hasEnded = false;
  readonly #events: Event[] = [];
  #isIterated = false;
  #isAwaited = false;
  readonly #watchers: (() => void)[] = [];

  /** @internal */
  constructor(invocation: Invocation, repairer: Repairer | undefined, signal: AbortSignal | undefined) {
    this.#result = this.#drive(invocation, repairer, signal);
    // A failure reaches whoever awaits or iterates, and is not unhandled while they are busy with an event.
    const end = (): void => {
      this.#hasEnded = true;
      this.#wake();
    };
    this.#result.then(end, end);
  }

  /** The run's id, once the program has told it. `Client.resume` takes it. */
  get id(): string | undefined {
    return this.#id;
  }

  /** Asks the run to end. Its result then has the status `error`, and can be resumed. */
  cancel(): void {
    this.#process?.stop();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Event> {
    this.#isIterated = true;
    try {
      for (;;) {
        const event = this.#events.shift();
        if (event !== undefined) yield event;
        else if (this.#hasEnded) break;
        else await new Promise<void>((resolve) => this.#watchers.push(resolve));
      }
    } finally {
      this.cancel();
      await Promise.allSettled([this.#result]);
    }
    await this.#result;
  }

  then<A = Result, B = never>(
    onResult?: ((result: Result) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.#isAwaited = true;
    return this.#result.then(onResult, onError);
  }

  catch<B = never>(onError?: ((error: unknown) => B | PromiseLike<B>) | null): Promise<Result | B> {
    return this.then(null, onError);
  }

  finally(onEnd?: (() => void) | null): Promise<Result> {
    return this.then().finally(onEnd);
  }

  async #drive(invocation: Invocation, repairer?: Repairer, signal?: AbortSignal): Promise<Result> {
    signal?.throwIfAborted();
    const repairs =
      repairer &&
      new Repairs(repairer, (call) => {
        child.send(call);
      });
    const child: Process = new Process(invocation, repairs !== undefined, (message) => {
      if (!repairs?.takes(message)) this.#hear(message);
    });
    this.#process = child;
    const cancel = this.cancel.bind(this);
    signal?.addEventListener("abort", cancel);
    const [outcome] = await Promise.allSettled([child.result]);
    signal?.removeEventListener("abort", cancel);
    repairs?.endAll();
    if (outcome.status === "fulfilled") this.#noteId(outcome.value);
    signal?.throwIfAborted();
    if (repairs?.errors.length) throw repairs.errors[0];
    return (await child.result) as unknown as Result;
  }

  #hear(message: Message): void {
    this.#noteId(message);
    // Events can be large, so they are dropped for a caller who waits only for the result.
    if (this.#isAwaited && !this.#isIterated) return;
    this.#events.push(message as unknown as Event);
    this.#wake();
  }

  #noteId({ run_id }: Message): void {
    if (typeof run_id === "string") this.#id = run_id;
  }

  #wake(): void {
    for (const watcher of this.#watchers.splice(0)) watcher();
  }
}
