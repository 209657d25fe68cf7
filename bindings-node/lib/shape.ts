/** Says where in a JSON value the engine's own names and times are. */

export type Shape =
  /** Nothing of the engine's is inside: a plain value, or the user's own data. */
  | "plain"
  | "time"
  /** A struct or a tagged union, by name. */
  | { readonly type: string }
  | { readonly list: Shape }
  /** An object whose keys are the user's. */
  | { readonly map: Shape }
  | { readonly tuple: readonly Shape[] };

/** For each field, by its name in JavaScript: the engine's name for it, and its shape. */
export type Fields = Readonly<Record<string, readonly [string, Shape]>>;

export type Definition =
  | { readonly fields: Fields }
  /** The tag's two names, and the struct for each of its values. */
  | { readonly tag: readonly [string, string]; readonly variants: Record<string, string> };
