/** The error that every call rejects with. */

import type { Code, Diagnostic } from "./generated/results.js";

/** A call could not be made. A node that fails is a result, and rejects nothing. */
export class WeirlineError extends Error {
  override readonly name = "WeirlineError";
  /** The kind of the first problem. */
  readonly code: Code;
  /** Every problem found, each with its code, message, place and hint. */
  readonly diagnostics: readonly Diagnostic[];

  constructor(message: string, diagnostics: readonly Diagnostic[], options?: { cause: unknown }) {
    super(message, options);
    this.code = diagnostics[0]?.code ?? "internal";
    this.diagnostics = diagnostics;
  }
}
