/** One call into the engine, as a promise. */

import { WeirlineError } from "./errors.js";
import type { Diagnostic, Event } from "./generated/results.js";
import { decode } from "./json.js";
import { type Controls, native, type Receiver } from "./native.js";

/** Hears events in order. If it throws or rejects, the call is cancelled and rejects with that. */
export type OnEvent = (event: Event) => unknown;

/** How to watch and stop a call. */
export interface CallControls {
  /** Hears each event, on the event loop, before the call's promise settles. */
  onEvent?: OnEvent | undefined;
  /** Cancels the call: running statements are interrupted, and the other nodes are skipped. */
  signal?: AbortSignal | undefined;
}

/** What a call sent back. */
export interface Reply {
  /** Its result, or its error, as JSON. */
  text: string;
  failed: boolean;
  /** The pieces of an Arrow IPC stream. */
  rows: Uint8Array[];
}

/** Makes a native call, and settles once it has ended and every event has been heard. */
export async function call(
  start: (...controls: Controls) => void,
  { onEvent, signal }: CallControls = {},
): Promise<Reply> {
  const token = new native.Cancel();
  const cancel = (): void => token.cancel();
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);

  let heard: Promise<unknown> = Promise.resolve();
  const hear = (text: string): void => {
    if (!onEvent) return;
    heard = heard.then(() => onEvent(decode(text, { type: "Event" })));
    heard.catch(cancel);
  };

  try {
    const reply = await receive((receiver) => start(token, receiver), hear);
    await heard;
    if (reply.failed) throw engineError(reply.text, signal);
    return reply;
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
}

function receive(
  start: (receiver: Receiver) => void,
  hear: (text: string) => void,
): Promise<Reply> {
  const rows: Uint8Array[] = [];
  return new Promise((resolve) => {
    start((kind, content) => {
      if (kind === "rows") rows.push(content);
      else if (kind === "event") hear(content);
      else resolve({ text: content, failed: kind === "error", rows });
    });
  });
}

export function engineError(text: string, signal: AbortSignal | undefined): WeirlineError {
  const error: { message: string; diagnostics: unknown } = JSON.parse(text);
  const shape = { list: { type: "Diagnostic" } };
  const diagnostics = decode<Diagnostic[]>(JSON.stringify(error.diagnostics), shape);
  const options = signal?.aborted ? { cause: signal.reason } : undefined;
  return new WeirlineError(error.message, diagnostics, options);
}
