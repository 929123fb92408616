import { effect, signal } from "@preact/signals";
import { persistent } from "./storage";

const chosen = persistent<"light" | "dark">("theme");
const system = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(system.matches);
system.addEventListener("change", () => (systemIsDark.value = system.matches));

export const theme = () => chosen.get() ?? (systemIsDark.value ? "dark" : "light");
export const toggleTheme = () => chosen.set(theme() === "dark" ? "light" : "dark");

effect(() => {
  document.documentElement.dataset.theme = theme();
});
