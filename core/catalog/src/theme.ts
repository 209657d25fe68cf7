/** Light or dark: the system's, until the reader chooses. */

import { createContext } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

const KEY = "weirline-theme";

export const Theme = createContext("light");

export function useTheme(): [theme: string, toggle: () => void] {
  const [theme, setTheme] = useState(
    () =>
      localStorage.getItem(KEY) ??
      (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"),
  );
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  const toggle = (): void => {
    const other = theme === "dark" ? "light" : "dark";
    localStorage.setItem(KEY, other);
    setTheme(other);
  };
  return [theme, toggle];
}
