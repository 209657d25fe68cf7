/** Numbers and times, as people read them. */

const PLAIN = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const PERCENT = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });

export const number = (value: number): string => PLAIN.format(value);
export const compact = (value: number): string => COMPACT.format(value);
export const percent = (share: number): string => PERCENT.format(share);
export const words = (name: string): string => name.replaceAll("_", " ");

export function counted(count: number, noun: string): string {
  const plural = noun.replace(/is$/, "e").replace(/y$/, "ie");
  return `${number(count)} ${count === 1 ? noun : `${plural}s`}`;
}

export function moment(time: string): string {
  return `${time.slice(0, 16).replace("T", " ")} UTC`;
}

function scaled(value: number, units: [size: number, name: string][]): string {
  const [size, name] = units.findLast(([size]) => value >= size) ?? units[0] ?? [1, ""];
  return `${compact(value / size)} ${name}`;
}

export function duration(seconds: number): string {
  return scaled(seconds, [
    [0.001, "ms"],
    [1, "s"],
    [60, "min"],
    [3600, "h"],
    [86_400, "d"],
  ]);
}

export function bytes(count: number): string {
  return scaled(
    count,
    ["B", "KiB", "MiB", "GiB", "TiB"].map((name, at) => [1024 ** at, name]),
  );
}
